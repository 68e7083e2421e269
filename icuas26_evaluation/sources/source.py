"""What judging needs of any file that holds a flight."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.header import Origin
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import WorldFiles


class Source(Protocol):
    """A file, opened with the user's request. `opening.open_source` gives one."""

    settings: Settings
    world_files: WorldFiles
    origin: Origin
    scoring: Scoring | None
    """The points that the file holds, if any."""
    ticks: Iterator[Tick]

    @property
    def progress(self) -> float:
        """The share of the ticks that has been taken."""

    @property
    def notes(self) -> list[str]:
        """What the user should know of the file, as far as it has been read."""

    def close(self) -> None:
        """No more ticks are wanted."""

    def remarks(self, events: Sequence[Event]) -> Iterator[str]:
        """After `close`, how the result compares with one that the file holds."""
