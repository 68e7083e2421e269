"""A run as a comparison sees it, and the figures that are compared."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TypeAlias

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.settings import DEFAULTS, SIMULATOR_PARAMETERS
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.summary import Summary
from icuas26_evaluation.settings.schema import PARAMETERS, SIM_MIN_BATTERY

Setup: TypeAlias = tuple[tuple[str, object], ...]
"""The settings that can change a run, by name. Runs are averaged only within one."""

_DECIDING = [name for name, each in (PARAMETERS | SIMULATOR_PARAMETERS).items() if each.decides]
_USUAL = DEFAULTS | {"min_battery": SIM_MIN_BATTERY, "comm_range": None}
_LEFT_OUT = ("annulled", "not_played", "missing")


@dataclass(frozen=True)
class Curve:
    """The swarm's lowest battery in each `step` seconds."""

    step: float
    levels: Floats


@dataclass(frozen=True)
class Trial:
    """One flight, or one that was planned."""

    contender: str
    setup: Setup
    world: str
    """Its name, and its files where two worlds share a name."""
    seed: int | None
    status: str
    """The verdict's, or `annulled`, `lost`, `not_played` or `missing`."""
    why: str
    path: Path
    """The log, or the folder that should hold one."""
    summary: Summary | None = None
    """With the comparison's score."""
    battery: Curve | None = None
    marks: Sequence[str] = ()
    """As in a ranking."""

    @property
    def counts(self) -> bool:
        """False only where the contender is not to blame."""
        return self.status not in _LEFT_OUT


@dataclass(frozen=True)
class Figure:
    """Something that is measured of each run."""

    name: str
    title: str
    most: float
    form: str
    """A format for its values."""
    measure: Callable[[Summary], float]
    only_if_valid: bool = False

    def of(self, trial: Trial) -> float:
        """A run that is lost or never starts earns nothing, or a swarm that stays at home would be the best linked."""
        earns = trial.status == "valid" if self.only_if_valid else trial.status != "no_start"
        return self.measure(trial.summary) if trial.summary and earns else 0.0


VALID = Figure("valid_share", "Valid", 1.0, ".0%", lambda _: 1.0, only_if_valid=True)
CONNECTED = Figure("connected_share", "Connected", 1.0, ".1%", lambda each: each.connectivity.connected_share or 0.0)
MISSION_TIME = Figure("mission_time", "Mission (s)", inf, ".0f", lambda each: each.mission.mission_time)
TARGETS = Figure("targets_found", "Targets", inf, ".1f", lambda each: len(each.markers.targets_found))
SCORE = Figure("score", "Score", inf, ".1f", lambda each: each.score.total, only_if_valid=True)
FIGURES = (VALID, CONNECTED, MISSION_TIME, TARGETS, SCORE)


def setup_of(header: Header) -> Setup:
    """A setting that the log lacks is at its default, but the range is then unknown."""
    simulator = header.practice.settings if header.practice else {}
    values = _USUAL | header.settings | simulator | {"mode": header.mode, "num_robots": len(header.uavs)}
    return tuple((name, _plain(values[name])) for name in _DECIDING)


def varied(setups: Iterable[Setup]) -> list[str]:
    """The names of the settings in which they differ."""
    return [values[0][0] for values in zip(*set(setups), strict=True) if len(set(values)) > 1]


def setting_text(value: object) -> str:
    """As one would type it."""
    return "unset" if value is None else str(value).removesuffix(".0")


def setup_text(setup: Setup, names: Iterable[str]) -> str:
    """These of its settings."""
    values = dict(setup)
    return ", ".join(f"{name}={setting_text(values[name])}" for name in names)


def _plain(value: object) -> object:
    return value if value is None or isinstance(value, (int, float, str)) else str(value)
