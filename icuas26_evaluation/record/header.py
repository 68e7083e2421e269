"""What was judged: all that it takes to name a run and to judge it again."""

import re
from dataclasses import dataclass, field, fields

from icuas26_evaluation.common.codec import Sparse
from icuas26_evaluation.record.score import Scoring


@dataclass(frozen=True)
class SettingChange:
    """A setting or a world file that a judging does not share with the one that counts."""

    name: str
    flown: object
    judged: object

    def __str__(self) -> str:
        return f"{self.name} {_shown(self.judged)} in place of {_shown(self.flown)}"


def _shown(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Practice:
    """How an episode of the practice simulator was played."""

    seed: int | None
    settings: dict[str, object]
    """The simulator's own, by name."""


@dataclass(frozen=True)
class FlightFile:
    """The bag or the table that a flight was first judged from."""

    path: str
    checksum: int | None
    """None in format 1."""


@dataclass(frozen=True)
class Origin:
    """Where a run's ticks came from."""

    source: str
    """`live`, or the name of the judged file."""
    flight: str
    """The same for every judging of one flight, so that a ranking counts it once."""
    started_at: str
    """ISO 8601, in UTC."""
    what_if: tuple[SettingChange, ...] = ()
    choices: tuple[str, ...] = ()
    practice: Practice | None = None
    flight_file: FlightFile | None = None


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
    notes: tuple[str, ...] = ()
    """What loading the world did on its own, or left out. They can give away where a pad or a marker is."""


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
    what_if: tuple[SettingChange, ...] = ()
    """The rules that were changed since the flight was recorded. `Run.what_if` also heeds the jury."""
    entered_as: str | None = None
    """The team's name at the time of judging, where the jury has corrected it."""
    choices: tuple[str, ...] = ()
    """What reading the source settled on its own, such as the topic with the poses. Nothing went unchecked by it."""
    flight_file: FlightFile | None = None

    def nulls(self) -> tuple[str, ...]:
        """Only an episode's log has `practice`."""
        return tuple(each.name for each in fields(self) if each.name != "practice")

    @property
    def dated(self) -> str:
        """`started_at`, or empty for a flight with no clock, such as a table that counts from zero."""
        return self.started_at if self.started_at and not self.started_at.startswith("1970") else ""

    @property
    def release(self) -> tuple[int, ...]:
        """The numbers in `version`."""
        return tuple(map(int, re.findall(r"\d{1,9}", self.version)))

    @property
    def source_file(self) -> FlightFile | None:
        """The flight's bag or table. None for a flight that a referee heard, also when that is judged again."""
        if self.release[:1] == (1,) and self.source != "live":
            return FlightFile(self.source, None)
        return self.flight_file

    @property
    def settings_and_hashes(self) -> dict[str, object]:
        """The settings, the world's name, and the beginning of each world file's hash."""
        files = {f"{role} file": each.sha256[:12] for role, each in self.world_files.items()}
        return {**self.settings, "world": self.world, "mode": self.mode, **files}

    def changes_from(self, conditions: dict[str, object]) -> tuple[SettingChange, ...]:
        """`conditions` are some of another judging's particulars. One that this log's release lacked agrees."""
        own = self.settings_and_hashes
        return tuple(
            SettingChange(name, value, own[name]) for name, value in conditions.items() if own.get(name, value) != value
        )

    @property
    def hardware(self) -> bool:
        """Whether the drones were real."""
        return self.mode == "hardware"

    @property
    def battery_unit(self) -> str:
        """Volts or percent."""
        return "V" if self.hardware else "%"
