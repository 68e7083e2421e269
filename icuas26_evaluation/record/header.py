"""What was judged: all that it takes to name a run and to judge it again."""

from dataclasses import dataclass, field, fields

from icuas26_evaluation.record.codec import Sparse
from icuas26_evaluation.record.score import Scoring


@dataclass(frozen=True)
class Origin:
    """Where a run's ticks came from."""

    source: str
    """`live`, or the name of the judged file."""
    flight: str
    """The same for every judging of one flight, so that a ranking counts it once."""
    started_at: str
    """ISO 8601, in UTC."""


@dataclass(frozen=True)
class FileHash:
    """A file's name and digest."""

    file: str
    sha256: str


@dataclass(frozen=True)
class RecordingHash(FileHash):
    """The digest is of the first `bytes` bytes: after a kill, the file may be longer."""

    bytes: int


@dataclass(frozen=True)
class Arena:
    """What the world had to judge by. Rectangles are (x1, y1, x2, y2)."""

    has_map: bool
    has_mesh: bool
    base: tuple[float, float, float, float]
    bounds: tuple[float, float, float, float] | None
    marker_count: int
    target_ids: tuple[int, ...]


@dataclass(frozen=True)
class Practice:
    """How an episode of the practice simulator was played."""

    seed: int | None
    settings: dict[str, object]
    """The simulator's own, by name."""


@dataclass(frozen=True)
class Header(Sparse):
    """The `run` part of the JSON log."""

    version: str
    team: str
    world: str
    mode: str
    uavs: tuple[str, ...]
    source: str
    flight: str | None = None
    started_at: str | None = None
    settings: dict[str, object] = field(default_factory=dict)
    """By name, as the judging release knew them. `settings.layers.stored` makes them typed."""
    world_files: dict[str, FileHash] = field(default_factory=dict)
    recording: RecordingHash | None = None
    arena: Arena | None = None
    scoring: Scoring = field(default_factory=Scoring)
    notes: tuple[str, ...] = ()
    """What was amiss with the source, such as a cut bag."""
    practice: Practice | None = None

    def nulls(self) -> tuple[str, ...]:
        """Only an episode's log has `practice`."""
        return tuple(each.name for each in fields(self) if each.name != "practice")

    @property
    def hardware(self) -> bool:
        """Whether the drones were real."""
        return self.mode == "hardware"

    @property
    def battery_unit(self) -> str:
        """Volts or percent."""
        return "V" if self.hardware else "%"
