"""How close a run came, and what that is worth.

The distance is measured from above, between the thinned path and an obstacle's footprint. Where the
path crosses a footprint, Aerialist 1.0 takes the height above the obstacle. Later versions take 0
there, and elsewhere subtract half the vehicle's width.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import shapely

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, Obstacle
from icuas26_evaluation.rulebooks.uav_testing.rules import points_at, verdict_at
from icuas26_evaluation.rulebooks.uav_testing.trajectory import (
    UNFINISHED,
    Trajectory,
    read_trajectory,
)

_HALF_VEHICLE_WIDTH = 0.125
_MIN_FLIGHT = 1.0  # metres from the start


@dataclass(frozen=True)
class ClosestApproach:
    """Where a flight came closest to a test's obstacles."""

    trajectory: Trajectory
    min_distance: float
    obstacle: int
    """Counted from 1."""
    time: float
    position: Floats
    obstacle_point: Floats

    @property
    def points(self) -> int:
        """What the run is worth."""
        return points_at(self.min_distance)

    @property
    def verdict(self) -> str:
        """Hard fail, soft fail or pass."""
        return verdict_at(self.min_distance)


def judge_log(layout: Layout, log: Path, aerialist: str) -> ClosestApproach:
    """A failure that the log shows stands. A pass needs positions up to the mission's end."""
    trajectory = read_trajectory(log)
    approach = judge_run(layout, trajectory, aerialist)
    if approach.points:
        return approach
    if trajectory.dropouts:
        raise InputError(f"{log}: cannot show a pass: {trajectory.dropouts[0]}")
    if np.linalg.norm(trajectory.points[:, :2], axis=1).max() < _MIN_FLIGHT:
        raise InputError(
            f"{log}: holds no flight: the position stays within {_MIN_FLIGHT:g} m of the start"
        )
    if not trajectory.finished:
        raise InputError(f"{log}: cannot show a pass: {UNFINISHED}; fly the test again")
    return approach


def judge_run(layout: Layout, trajectory: Trajectory, aerialist: str = "1.0") -> ClosestApproach:
    """The closest approach to any obstacle, as that version of Aerialist measures it."""
    approaches = [
        _approach(obstacle, number, trajectory, aerialist)
        for number, obstacle in enumerate(layout, 1)
    ]
    return min(approaches, key=lambda approach: (approach.min_distance, approach.time))


def score_test(layout: Layout, runs: Sequence[ClosestApproach]) -> float:
    """The organisers' test score, over all its runs."""
    return 10 * mean_points(runs) / (len(layout) ** 2 * mean_minutes(runs))


def mean_points(runs: Sequence[ClosestApproach]) -> float:
    return fmean(run.points for run in runs)


def mean_minutes(runs: Sequence[ClosestApproach]) -> float:
    return fmean(run.trajectory.minutes for run in runs)


def _approach(
    obstacle: Obstacle, number: int, trajectory: Trajectory, aerialist: str
) -> ClosestApproach:
    starts, ends = _steps(trajectory)
    steps = shapely.linestrings(np.stack([starts[:, :2], ends[:, :2]], axis=1))
    gaps = shapely.distance(steps, obstacle.footprint)
    distance = float(gaps.min())
    if distance > 0:
        step = int(gaps.argmin())
        near, on_obstacle = shapely.get_coordinates(
            shapely.shortest_line(steps[step], obstacle.footprint)
        )
        sample = _along(starts[step], ends[step], near)
    else:
        over = np.vstack(
            [_crossing(starts[step], ends[step], obstacle) for step in np.flatnonzero(gaps == 0)]
        )
        distance = (
            max(float(over[:, 2].min()) - obstacle.height, 0.0) if aerialist == "1.0" else 0.0
        )
        sample = over[over[:, 2].argmin() if distance else (over[:, 2] <= obstacle.height).argmax()]
        on_obstacle = sample[:2]
    if aerialist != "1.0":
        distance = max(distance - _HALF_VEHICLE_WIDTH, 0.0)
    distance = round(distance, 9)  # so that exactly 1 m is not a hair below it
    return ClosestApproach(trajectory, distance, number, float(sample[3]), sample[:3], on_obstacle)


def _steps(trajectory: Trajectory) -> tuple[Floats, Floats]:
    """Each sample (x, y, z, time) and the next, or itself again if no position follows."""
    starts = np.column_stack([trajectory.points, trajectory.times])
    ends = np.vstack([starts[1:], starts[-1:]])
    for dropout in trajectory.dropouts:
        before = np.searchsorted(trajectory.times, (dropout.start + dropout.end) / 2) - 1
        ends[before] = starts[before]
    return starts, ends


def _crossing(start: Floats, end: Floats, obstacle: Obstacle) -> Floats:
    """The samples at which a step enters the footprint and leaves it, in that order."""
    if (start[:2] == end[:2]).all():
        return np.array([start, end])
    step = shapely.LineString([start[:2], end[:2]])
    shared = step.intersection(obstacle.footprint)
    corners = shapely.get_coordinates(
        shapely.shortest_line(step, obstacle.footprint) if shared.is_empty else shared
    )
    return np.array(
        sorted((_along(start, end, corner) for corner in corners), key=lambda sample: sample[3])
    )


def _along(start: Floats, end: Floats, point: Floats) -> Floats:
    length = np.linalg.norm(end[:2] - start[:2])
    share = float(np.linalg.norm(point - start[:2]) / length) if length else 0.0
    return start + share * (end - start)
