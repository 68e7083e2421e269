"""A run as a comparison sees it, and the metrics that are compared."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TypeAlias

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.codec import StrEnum
from icuas26_evaluation.practice.settings import ALL_PARAMETERS, DEFAULTS
from icuas26_evaluation.ranking.marks import Mark
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.run_status import RunStatus
from icuas26_evaluation.record.summary import Summary
from icuas26_evaluation.settings.schema import SIM_MIN_BATTERY

Setup: TypeAlias = tuple[tuple[str, object], ...]
"""The name and value of each setting that can change a run. Runs are averaged only within one."""

_DECIDING = [name for name, parameter in ALL_PARAMETERS.items() if parameter.decides]
_IF_NOT_LOGGED = DEFAULTS | {"min_battery": SIM_MIN_BATTERY, "comm_range": None}


class TrialStatus(StrEnum):
    """A verdict's status, or why there is no verdict that counts."""

    VALID = "valid"
    VOID = "void"
    REVIEW = "review"
    NO_START = "no_start"
    LOST = "lost"
    ANNULLED = "annulled"
    NOT_PLAYED = "not_played"
    MISSING = "missing"


LEFT_OUT = (TrialStatus.ANNULLED, TrialStatus.NOT_PLAYED, TrialStatus.MISSING)
"""The contender is not to blame for these."""


@dataclass(frozen=True)
class LowestBattery:
    """The swarm's lowest battery in each `step` seconds."""

    step: float
    levels: Floats

    @property
    def times(self) -> Floats:
        return np.asarray(np.arange(len(self.levels)) * self.step)


@dataclass(frozen=True)
class FoundRun:
    """A log that counts for its flight, or a planned run that has no log."""

    root: Path
    """The folder that was given."""
    path: Path
    """The log, or the folder that should hold one."""
    header: Header
    status: TrialStatus
    why: str
    episode: RunStatus | None
    """What `bench` noted of it."""
    run: Run | None = None
    battery: LowestBattery | None = None

    @property
    def seed(self) -> int | None:
        return self.header.practice.seed if self.header.practice else None


@dataclass(frozen=True, kw_only=True)
class Trial(FoundRun):
    """A run among the others of a comparison. It has the comparison's score."""

    name: str
    """The team's, the algorithm's or the folder's."""
    contender: str
    """The name, with what tells it from others of that name."""
    setup: Setup
    world: str
    """Its name, and its files where two worlds share a name."""
    marks: Sequence[Mark]
    """As in a ranking."""

    @property
    def counts(self) -> bool:
        return self.status not in LEFT_OUT


@dataclass(frozen=True)
class Metric:
    """Something that is measured of each run."""

    name: str
    title: str
    most: float
    format_spec: str
    measure: Callable[[Summary], float]
    only_if_valid: bool = False

    def of(self, trial: Trial) -> float:
        """A run that never starts gets 0, or a swarm that stays home would be the best linked."""
        if trial.run is None or trial.status == TrialStatus.NO_START:
            return 0.0
        if self.only_if_valid and trial.status != TrialStatus.VALID:
            return 0.0
        return self.measure(trial.run.summary)


VALID = Metric("valid_share", "Valid", 1.0, ".0%", lambda _: 1.0, only_if_valid=True)
CONNECTED = Metric(
    "connected_share", "Connected", 1.0, ".1%", lambda run: run.connectivity.connected_share or 0.0
)
MISSION_TIME = Metric(
    "mission_time", "Mission (s)", inf, ".0f", lambda run: run.mission.mission_time
)
TARGETS = Metric("targets_found", "Targets", inf, ".1f", lambda run: len(run.markers.targets_found))
SCORE = Metric("score", "Score", inf, ".1f", lambda run: run.score.total, only_if_valid=True)
METRICS = (VALID, CONNECTED, MISSION_TIME, TARGETS, SCORE)


def setup_of(header: Header) -> Setup:
    """A setting that the log lacks is at its default, but the range is then unknown."""
    simulator = header.practice.settings if header.practice else {}
    flown = {"mode": header.mode, "num_robots": len(header.uavs)}
    values = _IF_NOT_LOGGED | header.settings | simulator | flown
    return tuple((name, _hashable(values[name])) for name in _DECIDING)


def varied(setups: Iterable[Setup]) -> list[str]:
    """The names of the settings in which they differ."""
    tables = [dict(setup) for setup in set(setups)]
    return [name for name in _DECIDING if len({table.get(name) for table in tables}) > 1]


def _hashable(value: object) -> object:
    return value if value is None or isinstance(value, (int, float, str)) else str(value)
