"""The unofficial score: the rulebook names three benchmarks but publishes no points."""

from dataclasses import dataclass
from math import exp

from icuas26_evaluation.common.codec import MalformedError
from icuas26_evaluation.record.tally import MarkerFigures, MissionFigures

ONE_BATTERY = 600.0
"""Seconds. A run on its own is scored against this mission time."""


@dataclass(frozen=True)
class Scoring:
    """The keys of config/scoring.yaml."""

    connectivity_points: float = 30.0
    mission_time_points: float = 30.0
    target_points: float = 40.0
    error_decay: float = 2.0
    infraction_factor: float = 0.9
    reference_time: float | None = None
    best_runs: int = 3
    share_time: float = 60.0
    """The connected share is of at least this many seconds, so a hop earns next to nothing."""

    def __post_init__(self) -> None:
        are_positive = self.best_runs > 0 and self.share_time > 0
        if not (self.error_decay >= 0 and 0 <= self.infraction_factor <= 1 and are_positive):
            raise MalformedError(": a value is out of range")

    @property
    def most_points(self) -> float:
        return self.connectivity_points + self.mission_time_points + self.target_points


@dataclass(frozen=True)
class ScoreItem:
    """One benchmark: the share that was reached, the points for all of it, and their product."""

    name: str
    quantity: float
    points_each: float
    points: float


@dataclass(frozen=True)
class Score:
    """The total is the sum of the items, times `factor`, less `deduction`, and never below zero."""

    label: str
    total: float
    items: tuple[ScoreItem, ...]
    infractions: int
    factor: float
    deduction: float
    """The points that the jury took off."""
    reference_time: float
    provisional: bool
    """Whether `reference_time` only stands in for the scenario's longest mission."""


def score(
    mission: MissionFigures,
    markers: MarkerFigures,
    infractions: int,
    scoring: Scoring,
    longest: float | None = None,
    deduction: float = 0.0,
) -> Score:
    """`longest` is the mission time of the scenario's longest valid run, where that is known."""
    known = scoring.reference_time or longest
    reference = known or max(ONE_BATTERY, mission.mission_time)
    targets = len(markers.targets_found) + len(markers.targets_missed)
    errors = [abs(find.error or 0.0) for find in markers.targets_found]
    precision = sum(exp(-scoring.error_decay * error) for error in errors)
    connected = connected_share(mission, scoring.share_time)
    items = (
        _item("Connected share", connected, scoring.connectivity_points),
        _item("Mission time", mission.mission_time / reference, scoring.mission_time_points),
        _item("Targets, by precision", precision / max(targets, 1), scoring.target_points),
    )
    factor = scoring.infraction_factor**infractions
    total = max(sum(item.points for item in items) * factor - deduction, 0.0)
    return Score(
        label="unofficial",
        total=round(total, 2),
        items=items,
        infractions=infractions,
        factor=round(factor, 4),
        deduction=deduction,
        reference_time=reference,
        provisional=not known,
    )


def connected_share(mission: MissionFigures, shortest: float) -> float:
    """Of the mission's whole span, so that hiding in the base during an outage gains nothing.

    Waiting there while connected must gain nothing either, so the share of the time out caps it.
    """
    of_span = mission.connected_in_span / max(mission.span, shortest)
    return min(of_span, mission.connected_time / max(mission.time_out, shortest))


def _item(name: str, share: float, points: float) -> ScoreItem:
    share = min(share, 1.0)
    return ScoreItem(name, round(share, 4), points, round(share * points, 2))
