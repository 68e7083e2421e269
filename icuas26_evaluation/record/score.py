"""The unofficial score: the rulebook names three benchmarks but publishes no points."""

from dataclasses import dataclass

from icuas26_evaluation.record.measured import Measured
from icuas26_evaluation.record.tally import ConnectivityFigures, MarkerFigures


@dataclass(frozen=True)
class Scoring:
    """The keys of config/scoring.yaml."""

    target_found: float = 10.0
    target_accuracy: float = 5.0
    target_error_limit: float = 1.0
    decoy_reported: float = -2.0
    unknown_id_reported: float = -2.0
    fully_connected: float = 30.0
    agv_connected_minute: float = 3.0
    extra_recharge: float = 0.0
    best_runs: int = 3


@dataclass(frozen=True)
class ScoreItem:
    """One line of the score."""

    name: str
    quantity: float
    points_each: float
    points: float


@dataclass(frozen=True)
class Score:
    """The total, and how it came about."""

    label: str
    total: float
    items: tuple[ScoreItem, ...]


def score(measured: Measured, connectivity: ConnectivityFigures, markers: MarkerFigures, points: Scoring) -> Score:
    limit = points.target_error_limit
    errors = [each.error for each in markers.targets_found if each.error is not None and each.error <= limit]
    extra_recharges = sum(max((uav.recharges or 0) - 1, 0) for uav in measured.uavs.values())
    lines = [
        (f"Targets within {limit:g} m", len(errors), points.target_found),
        ("Accuracy of those targets", sum(1 - error / limit for error in errors), points.target_accuracy),
        ("Decoys reported", len(markers.decoys_reported), points.decoy_reported),
        ("Unknown ids reported", len(markers.unknown_ids_reported), points.unknown_id_reported),
        ("Share of time connected", connectivity.connected_share or 0.0, points.fully_connected),
        ("Minutes with the AGV connected", (connectivity.agv_connected_time or 0) / 60, points.agv_connected_minute),
        ("Recharges after the first", extra_recharges, points.extra_recharge),
    ]
    items = tuple(ScoreItem(name, round(count, 3), each, round(count * each, 2) + 0.0) for name, count, each in lines)
    return Score("unofficial", round(sum(item.points for item in items), 2) + 0.0, items)
