"""What was judged: all that it takes to name a run and to judge it again."""

import hashlib
import json
import re
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TypeAlias

from icuas26_evaluation.common.codec import Sparse, encode
from icuas26_evaluation.record.score import Scoring

SettingValue: TypeAlias = str | bool | float | list[str | float] | None
SettingValues: TypeAlias = dict[str, SettingValue]
"""By name, as the judging release knew them. `settings.layers.stored` makes them `Settings`."""
_ENDLESS_JUMPS = 500


def calls_collisions(settings: SettingValues) -> bool:
    """False for the original package's two ways to turn all collision calls off."""
    method, jumps = settings.get("collision_method"), settings.get("glitch_threshold")
    by_proximity = method != "glitch" and settings.get("collision_radius") != 0
    is_endless = isinstance(jumps, int | float) and jumps >= _ENDLESS_JUMPS
    return by_proximity or not (method == "proximity" or is_endless)


@dataclass(frozen=True)
class SettingChange:
    """A setting or a world file that a judging does not share with the one that counts."""

    name: str
    flown: SettingValue
    judged: SettingValue

    @property
    def before(self) -> str:
        """The setting as it was."""
        return f"{self.name} {_shown(self.flown)}"

    def __str__(self) -> str:
        return f"{self.name} {_shown(self.judged)} in place of {_shown(self.flown)}"


def _shown(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class SuiteScenario:
    """Which scenario of a benchmark suite an episode played."""

    name: str
    """The suite's."""
    family: str
    seed: int
    split: str
    """`test` or `training`."""
    changed: tuple[str, ...] = ()
    """The settings that the user overrode. With any, the task is not the suite's."""

    @property
    def title(self) -> str:
        """The suite's bare name only for one of its test scenarios, unchanged."""
        name = f"a variant of {self.name}" if self.changed else self.name
        return name if self.split == "test" else f"{name} on {self.split} seeds"

    def title_of(self, played: int, total: int) -> str:
        """For a mean over `played` scenarios like this one, of the `total` that are for testing."""
        return f"part of {self.title}" if self.split == "test" and played < total else self.title


@dataclass(frozen=True)
class Practice:
    """How an episode of the practice simulator was played."""

    seed: int | None
    settings: SettingValues
    """The simulator's own, by name."""
    suite: SuiteScenario | None = None
    parameters: SettingValues = field(default_factory=dict)
    """Those of the algorithm that were set."""


@dataclass(frozen=True)
class FlightFile:
    """The bag or the table that a flight was first judged from."""

    path: str
    checksum: int | None
    """None in format 1."""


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
class Origin:
    """Where a run's ticks came from."""

    source: str
    """`live`, or the name of the judged file."""
    flight: str
    """The id that the live referee made, or for a file that carries none, a hash of the file."""
    started_at: str
    """ISO 8601, in UTC."""
    what_if: tuple[SettingChange, ...] = ()
    choices: tuple[str, ...] = ()
    practice: Practice | None = None
    flight_file: FlightFile | None = None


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
    """What loading the world did on its own, or left out. They can give a marker away."""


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
    settings: SettingValues = field(default_factory=dict)
    world_files: dict[str, FileHash] = field(default_factory=dict)
    recording: RecordingHash | None = None
    arena: Arena | None = None
    scoring: Scoring = field(default_factory=Scoring)
    notes: tuple[str, ...] = ()
    """What was amiss with the source, such as a cut bag."""
    practice: Practice | None = None
    what_if: tuple[SettingChange, ...] = ()
    """The rules that were changed since the recording. `Run.what_if` also heeds the ledger."""
    entered_as: str | None = None
    """The team's name at the time of judging, where the jury has corrected it."""
    choices: tuple[str, ...] = ()
    """What reading the source settled on its own, such as the topic with the poses."""
    flight_file: FlightFile | None = None
    """None for a flight that a referee heard, also when its recording is judged again."""
    parent: RecordingHash | None = None
    """The recording that was judged again. Releases before 3.0.0 kept only its name."""
    judged_at: str | None = None
    """In UTC. None before release 3.0.0."""
    layout: dict[str, str] = field(default_factory=dict)
    """A digest of what each part of the world is, however its files spell it."""

    def nulls(self) -> tuple[str, ...]:
        """Only an episode's log has `practice`."""
        return tuple(key.name for key in fields(self) if key.name != "practice")

    @property
    def dated(self) -> str:
        """`started_at`, or empty for a flight with no clock, such as a table that starts at 0."""
        started_at = self.started_at or ""
        return "" if started_at.startswith("1970") else started_at

    @property
    def release(self) -> tuple[int, ...]:
        """The numbers in `version`."""
        return tuple(map(int, re.findall(r"\d{1,9}", self.version)))

    @cached_property
    def capture(self) -> str:
        """An id of what one referee heard, or of one bag or table. All its judgings share it."""
        return _digest(self.flight or (self.source, self.machine_team), self.flight_file)

    @cached_property
    def judging(self) -> str:
        """An id of this judging of the capture. Copies of the log share it."""
        judged = self.judged_at, self.version, self.source, self.machine_team
        return _digest(self.capture, judged, sorted(self.settings.items()))

    @property
    def run_name(self) -> str:
        """What people call the run. It is the flight's, so no other run or ruling changes it."""
        return f"Run {_digest(self.flight or self.capture)[:6]}"

    @property
    def machine_team(self) -> str:
        """The name that the run was judged under, whatever the jury made of it."""
        return self.entered_as or self.team

    @property
    def settings_and_hashes(self) -> SettingValues:
        """The settings, the world's name, and its layout or else the hashes of its files."""
        files = {f"{role} file": file.sha256[:12] for role, file in self.world_files.items()}
        return {**self.settings, "world": self.world, "mode": self.mode, **(self.layout or files)}

    def changes_from(self, conditions: SettingValues) -> tuple[SettingChange, ...]:
        """`conditions` are some of another log's `settings_and_hashes`. One unknown here agrees."""
        own = self.settings_and_hashes
        return tuple(
            SettingChange(name, value, own[name])
            for name, value in conditions.items()
            if own.get(name, value) != value
        )

    @property
    def hardware(self) -> bool:
        """Whether the drones were real."""
        return self.mode == "hardware"

    @property
    def battery_unit(self) -> str:
        """Volts or percent."""
        return "V" if self.hardware else "%"


def _digest(*parts: object) -> str:
    """Ledgers store these ids, so what goes into one must never change."""
    return hashlib.sha256(json.dumps(encode(parts)).encode()).hexdigest()[:16]
