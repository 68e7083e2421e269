"""What is measured of each run. By none of the built-in metrics does doing nothing pay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, isinf, nan

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.practice.algorithms import import_users_module, plain_name
from icuas26_evaluation.practice.compare.trial import FoundRun, TrialStatus
from icuas26_evaluation.record.score import connected_share

SUCCESS_POINTS = 0.25
"""The share of the points that makes a valid run a success. Idling is valid, but earns less."""


@dataclass(frozen=True)
class Metric:
    """A column of the tables. Its intervals are cut off at `least` and `most`."""

    name: str
    title: str
    format_spec: str
    most: float = inf
    least: float = 0.0


SUCCESS = Metric("success_share", "Success", ".0%", 1.0)
CONNECTED = Metric("connected_share", "Connected", ".1%", 1.0)
MISSION_TIME = Metric("mission_time", "Mission (s)", ".0f")
TARGETS = Metric("targets_found", "Targets", ".1f")
SCORE = Metric("score", "Score", ".1f")
BUILT_IN = (SUCCESS, CONNECTED, MISSION_TIME, TARGETS, SCORE)

OwnMetrics = dict[Metric, Callable[[object], float | None]]
"""The user's functions of a `RunArrays`."""


def measure(found: FoundRun, own: OwnMetrics) -> dict[str, float]:
    """By the metrics' names. The run must have the comparison's score."""
    values = dict.fromkeys(BUILT_IN, 0.0) | dict.fromkeys(own, nan)
    if found.run and found.status is not TrialStatus.NO_START:
        summary, scoring = found.run.summary, found.run.header.scoring
        score = summary.score.total if found.status is TrialStatus.VALID else 0.0
        # Of the reference time at least, or a short hop would be the best connected.
        shortest = max(summary.score.reference_time, scoring.share_time)
        values |= {
            SUCCESS: float(score > SUCCESS_POINTS * scoring.most_points),
            CONNECTED: round(connected_share(summary.mission, shortest), 4),
            MISSION_TIME: summary.mission.mission_time,
            TARGETS: summary.markers.targets_located,
            SCORE: score,
        }
        if own:
            from icuas26_evaluation.practice.arrays import arrays_of

            arrays = arrays_of(found.path, found.run)
            values |= {metric: _call(metric, own, arrays, found) for metric in own}
    return {metric.name: value for metric, value in values.items()}


def load_metrics(names: Sequence[str]) -> OwnMetrics:
    """Each name is `module:function`. Its column is `own_function`, which no other can be."""
    own: OwnMetrics = {}
    for name in names:
        module_name, _, title = plain_name(name).rpartition(":")
        function = module_name and getattr(import_users_module(module_name, name), title, None)
        if not callable(function):
            cause = "no such function; give module:function, like mine:distance for ./mine.py"
            raise InputError(printable(f"--metric {name}: {cause}"))
        if own.setdefault(Metric(f"own_{title}", title, ".4g", least=-inf), function) != function:
            raise InputError(f"--metric {name}: two metrics are called {title}")
    return own


def _call(metric: Metric, own: OwnMetrics, arrays: object, found: FoundRun) -> float:
    try:
        value = own[metric](arrays)
        number = nan if value is None else float(value)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(printable(f"--metric {metric.title}: {cause}, on {found.path}")) from error
    if isinf(number):
        raise InputError(f"--metric {metric.title}: is infinite for {found.path}")
    return number
