"""The demo's flight in the world `pillars_1`, as functions of time. It needs no ROS."""

from collections.abc import Sequence

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.world.generation.generator import generate_arena

SEED = 1
DONE_AT = 55.0
"""When the team sends `mission_done`, shortly before the last touchdown."""
DURATION = 59.0
"""By then every UAV rests in the base."""

_AGV_SPEED = 0.5
_PARKED = 0.02
_PERCENT_PER_SECOND = 0.13
_PAD = (4.73, -0.185)

# Seconds, then x, y and z. A UAV starts and ends on its spawn point, and flies straight lines.
_ESCORT = [
    (2, 0, 0, _PARKED), (4, 0, 0, 1.2), (9, 3, 2, 1.2), (17, 3, 2, 1.2), (22, 3.9, -1.2, 1.2),
    (44, 3.9, -1.2, 1.2), (48, 0.6, -1, 1.2), (50, 0, 0, 1.2), (53, 0, 0, _PARKED),
]  # fmt: skip
_LATE_RELAY = [
    (2, -0.5, 0, _PARKED), (3, -0.5, 0, 1), (6, -0.6, -0.8, 3), (37, -0.6, -0.8, 3),
    (42, -0.4, -5.2, 1.6), (47, -0.4, -5.2, 1.6), (53, -0.5, 0, 1.6), (56, -0.5, 0, _PARKED),
]  # fmt: skip
_SCOUT = [
    (2, 0.5, 0, _PARKED), (5, 0.5, 0, 2.4), (12, 0.6, 6.5, 3), (17, 0.6, 6.5, 3),
    (21, 0.8, 3.6, 2.4), (26, 4.6, 3.4, 1.8), (32, 4.6, 3.4, 1.8), (37, 1, 1.6, 2),
    (41, 0.5, 0, 2), (45, 0.5, 0, _PARKED),
]  # fmt: skip
_SCOUT_RELAY = [
    (2, -1, 0, _PARKED), (4, -1, 0, 2), (8, -0.6, 2.4, 2), (35, -0.6, 2.4, 2), (40, -1.8, -1.4, 2),
    (44, -3.6, -3.2, 2), (50.5, -3.6, -3.2, 2), (55, -1, 0, 2), (57.5, -1, 0, _PARKED),
]  # fmt: skip
_LANDER = [
    (2, 1, 0, _PARKED), (5, 1, 0, 2.6), (8, 2, -1.1, 2.6), (11, 2, -1.1, 2.6),
    (15, 4.73, -1.2, 3.1), (18, 4.73, -1.2, 3.1), (20, *_PAD, 3.1), (22, *_PAD, 2.55),
    (30, *_PAD, 2.55), (32, *_PAD, 3.1), (34, 4.4, -0.7, 3.1), (40, 1, 0, 2.6),
    (44, 1, 0, _PARKED),
]  # fmt: skip
_ROUTES = [np.array(route) for route in (_ESCORT, _LATE_RELAY, _SCOUT, _SCOUT_RELAY, _LANDER)]

# When a UAV sees a marker, its id, and how far off the estimate is.
_SIGHTINGS = (
    (9.0, 29, (0.06, -0.04, 0.03)),
    (13.0, 9, (-0.21, 0.14, -0.09)),
    (16.0, 9, (-0.03, 0.02, -0.02)),
    (17.0, 18, (0.02, -0.05, 0.01)),
    (29.0, 42, (-0.08, -0.05, 0.04)),
    (47.0, 16, (-0.07, 0.09, 0.03)),
    (50.0, 6, (0.16, 0.11, -0.06)),
)


class DemoPlan:
    """Times are seconds from the script's start. Before and after it, the UAVs are parked."""

    def __init__(self) -> None:
        arena = generate_arena(SEED)
        route = np.array(arena.route)
        travelled = np.cumsum(np.linalg.norm(np.diff(route, axis=0, prepend=route[:1]), axis=1))
        self._agv_route = np.column_stack([travelled / _AGV_SPEED, route])
        self._reports = [
            (time, marker_id, _point(np.add(arena.markers[marker_id].position, error)))
            for time, marker_id, error in _SIGHTINGS
        ]

    def uavs(self, time: float) -> list[Point]:
        """Where each UAV is."""
        return [_along(route, time) for route in _ROUTES]

    def agv(self, time: float) -> Point:
        """Where the AGV is."""
        return _along(self._agv_route, time)

    def batteries(self, time: float) -> list[float]:
        """Percent. Each drains from its take-off to its last touchdown."""
        levels = []
        for uav, route in enumerate(_ROUTES):
            take_off, touchdown = route[0, 0], route[-1, 0]
            flown = min(max(time, take_off), touchdown) - take_off
            levels.append(float(90 - 6 * uav - _PERCENT_PER_SECOND * flown))
        return levels

    def reports(self, after: float, until: float) -> list[tuple[int, Point]]:
        """The ids and places that the team sends in this stretch of time."""
        return [(marker, place) for time, marker, place in self._reports if after < time <= until]


def _along(route: Floats, time: float) -> Point:
    return _point([np.interp(time, route[:, 0], route[:, axis]) for axis in (1, 2, 3)])


def _point(values: "Sequence[float] | Floats") -> Point:
    x, y, z = map(float, values)
    return x, y, z
