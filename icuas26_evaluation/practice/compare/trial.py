"""A run as a comparison sees it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.codec import StrEnum
from icuas26_evaluation.practice.settings import ALL_PARAMETERS, DEFAULTS
from icuas26_evaluation.ranking.marks import Mark
from icuas26_evaluation.record.header import Header, SuiteScenario
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.run_status import RunStatus
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings.schema import SIM_MIN_BATTERY

Setup: TypeAlias = tuple[tuple[str, object], ...]
"""The name and value of each setting that can change a run. Runs are averaged only within one.

A suite's runs share a setup: `suite` has its title, and what the suite decides is `BY_SUITE`.
"""
BY_SUITE = "suite's"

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
    """The swarm's lowest battery in each `step` seconds of the time that the link was held."""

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

    @property
    def suite(self) -> SuiteScenario | None:
        """A what-if was judged by other rules than the suite's."""
        if not (suite := self.header.practice and self.header.practice.suite):
            return None
        what_if = [change.name for change in self.run.what_if] if self.run else []
        return replace(suite, changed=(*suite.changed, *what_if))

    @property
    def settings(self) -> dict[str, object]:
        """Those that decide. One that the log lacks is at its default, but the range is unknown."""
        header = self.header
        simulator = header.practice.settings if header.practice else {}
        flown = {"mode": header.mode, "num_robots": len(header.uavs)}
        values = _IF_NOT_LOGGED | header.settings | simulator | flown
        return {name: _hashable(values[name]) for name in _DECIDING}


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
    scoring: Scoring
    """The comparison's or the suite's, with its `reference_time`."""
    values: Mapping[str, float]
    """By the metrics' names. NaN where a user's metric has no value."""

    @property
    def counts(self) -> bool:
        return self.status not in LEFT_OUT


def setup_of(found: FoundRun) -> Setup:
    suite, settings = found.suite, found.settings
    if suite:
        settings |= dict.fromkeys(settings.keys() - suite.changed, BY_SUITE)
    return (("suite", suite.title if suite else None), *settings.items())


def varied(setups: Iterable[Setup]) -> list[str]:
    """The names of the settings in which they differ."""
    tables = [dict(setup) for setup in set(setups)]
    return [
        name for name in ("suite", *_DECIDING) if len({table.get(name) for table in tables}) > 1
    ]


def _hashable(value: object) -> object:
    return value if value is None or isinstance(value, (int, float, str)) else str(value)
