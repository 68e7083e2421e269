"""How close PX4-Avoidance is likely to come to a test's obstacles."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import shapely

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import Case
from icuas26_evaluation.rulebooks.uav_testing.forecasting.avoidance import Drone, Places, fly_path
from icuas26_evaluation.rulebooks.uav_testing.mission import read_mission
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, covered_area

MAX_MISSION_METRES = 10_000
FLIGHT_HEIGHT = 10.0
"""Of the competition's missions. The pilot stays there, and goes around every obstacle."""
_ROUNDNESS = 0.1  # metres by which the walls that the camera sees may miss a cylinder

# From scripts/benchmarks/uav_pilot.py.
FITTED_LOW = Drone(
    view_left=35.44,
    view_right=11.76,
    wall_weight=4.51,
    speed=0.89,
    turn_lag=0.46,
    velocity_lag=0.33,
)
FITTED_HIGH = Drone(
    view_left=51.91,
    view_right=20.05,
    wall_weight=9.26,
    speed=1.95,
    turn_lag=1.13,
    velocity_lag=1.15,
)


def drones_between(low: Drone, high: Drone, count: int = 15) -> list[Drone]:
    """Always the same ones, with each figure spread evenly over its range (a Latin hypercube)."""
    random = np.random.RandomState(0)
    shares = (np.column_stack([random.permutation(count) for _ in low]) + 0.5) / count
    return [Drone(*figures) for figures in (low + shares * np.subtract(high, low)).tolist()]


DRONES = tuple(drones_between(FITTED_LOW, FITTED_HIGH))
"""Two real runs of one test differ, so a forecast takes many slightly different drones."""


@dataclass(frozen=True)
class PilotForecast:
    """What each of the drones did in one test."""

    paths: list[Floats]
    """(n, 2) each."""
    distances: Floats
    """The least distance of each path from the obstacles."""
    stuck: int
    """How many did not finish the mission."""

    @property
    def min_distance(self) -> float:
        """The median over the drones."""
        return float(np.median(self.distances))

    @property
    def typical_path(self) -> Floats:
        """Of the drone whose distance is the median."""
        return self.paths[int(np.argsort(self.distances)[len(self.paths) // 2])]


def forecast_test(
    layout: Layout, waypoints: Floats, drones: Sequence[Drone] = DRONES
) -> PilotForecast:
    """Flies the mission with each drone. With no obstacle, the distances are NaN."""
    outlines = [
        obstacle.footprint.simplify(_ROUNDNESS) if obstacle.radius else obstacle.footprint
        for obstacle in layout
    ]
    rings = [_places(shapely.get_coordinates(outline)) for outline in outlines]
    walls = np.array([wall for ring in rings for wall in pairwise(ring)], complex).reshape(-1, 2)
    goals = _places(waypoints)
    flights = [fly_path(walls, goals, drone) for drone in drones]

    paths = [places.view(float).reshape(-1, 2) for places, _ in flights]
    # A line needs two points, so the first is doubled.
    lines = [shapely.linestrings(np.vstack([path[0], path])) for path in paths]
    stuck = sum(not finished for _, finished in flights)
    return PilotForecast(paths, shapely.distance(lines, covered_area(layout)), stuck)


def mission_to_fly(
    case: Case, plan: Path | None = None, advice: str = "give its path from the working folder"
) -> Floats:
    """The waypoints of the given plan, or else of the test's own."""
    plan = plan or case.find_mission()
    if plan is None:
        named = case.mission_file or "not given"
        raise InputError(
            f"{case.path}: its mission_file ({named}) is no .plan that can be found; {advice}"
        )

    waypoints = read_mission(plan, case.home)
    metres = shapely.LineString(waypoints).length
    if metres > MAX_MISSION_METRES:
        raise InputError(
            f"{plan}: is {metres:,.0f} m long, past the pilot's limit of {MAX_MISSION_METRES:,} m"
        )
    return waypoints


def _places(points: Floats) -> Places:
    return np.asarray(points[:, 0] + 1j * points[:, 1])
