"""What judging needs of a file, and what the reader of a kind of pose file must give."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.edges.samples import Notice, Tick
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Header, Origin
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.request import Window
from icuas26_evaluation.sources.ticker import Rows, Ticker, TopicRoute
from icuas26_evaluation.world.files import WorldFiles


class HeardFlight(NamedTuple):
    """A flight's id that a live referee published while a bag was recorded."""

    id: str
    seconds: float
    """When it was first heard, from the start of the whole bag, as a window counts them."""


class Source(ABC):
    """A file, opened with the user's request. `opening.open_source` gives one."""

    settings: Settings
    world_files: WorldFiles
    origin: Origin
    ticks: Iterator[Tick]
    scoring: Scoring | None = None
    """The points that a recording holds."""
    recorded_header: Header | None = None
    """The header that a recording holds."""
    heard_flights: tuple[HeardFlight, ...] = ()
    """The distinct ids in a bag, in the order in which they were heard."""

    @property
    @abstractmethod
    def progress(self) -> float:
        """The share of the ticks that has been taken."""

    @property
    @abstractmethod
    def notes(self) -> list[str]:
        """What the user should know of the file, as far as it has been read."""

    def close(self) -> None:  # noqa: B027 - only a recording has more to read
        """No more ticks are wanted."""

    def remarks(self, events: Sequence[Event]) -> Iterator[str]:
        """After `close`, how the result compares with one that the file holds."""
        return iter(())


class PoseFile(ABC):
    """A bag or a table that has been read. It holds a flight, but no settings and no world.

    The settings depend on what the file holds, so reading has two steps. The constructor reads the
    file and sets the attributes. `ticks` then deals its rows to the agents of the final settings.
    """

    GAP_CAUSE: ClassVar[str]
    """The start of the note that lists the gaps."""
    uavs: tuple[str, ...]
    suggested_mode: str | None
    """The mode that the batteries' unit shows, if any."""
    started_at: float
    """Seconds since 1970, or 0 if the file has no date."""
    row_count: int
    part: Window | None = None
    """The seconds of the first and the last row, if a window left any row out."""
    heard_flights: tuple[HeardFlight, ...] = ()

    def __init__(self) -> None:
        self.files: list[Path] = []
        self.choices: list[str] = []
        """What the reader decided on its own, such as the unit of the angles."""
        self._notes: list[str] = []
        self._doubts: dict[Notice, float] = {}
        """By the rows' time at which each arises. As notices, they stay in a recording."""
        self._ticker: Ticker | None = None

    @abstractmethod
    def _rows(self) -> Iterable[Rows]:
        """Blocks of rows, in order of time."""

    @abstractmethod
    def _routes(self, settings: Settings) -> Iterable[TopicRoute]:
        """What the rows of each topic number become."""

    def ticks(self, settings: Settings) -> Iterator[Tick]:
        """The ticks that a live referee with these settings would have had."""
        self._ticker = Ticker(settings, list(self._routes(settings)), self._doubts)
        return self._ticker.ticks(self._rows())

    @property
    def progress(self) -> float:
        """The share of the rows that `ticks` has given out."""
        return self._ticker.rows_done / self.row_count if self._ticker else 0.0

    @property
    def notes(self) -> list[str]:
        """What was amiss with the file. Gaps are listed as far as `ticks` has come."""
        if not self._ticker or not self._ticker.gaps:
            return list(self._notes)
        gaps = shortlist([str(gap) for gap in self._ticker.gaps])
        return [*self._notes, f"{self.GAP_CAUSE} for {gaps}."]
