"""The simulated Crazyflie's hull: a box of 0.10 x 0.10 x 0.03 m about its position."""

from math import hypot

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.samples import Quaternion

HALF_WIDTH, HALF_HEIGHT = 0.05, 0.015
FARTHEST_TOUCH = 0.1
"""The hull cannot have met anything that stayed this far from the path."""
_MEAN_RADIUS = 0.06
"""Between the middle of a side and a corner, for a UAV whose heading is unknown."""


def is_orientation(turn: Quaternion) -> bool:
    """False for a quaternion that is missing, unset or no rotation."""
    return 0.5 < hypot(*turn) < 1.5


def uprightness(turn: Quaternion) -> float:
    """The cosine of the tilt; 1 where the orientation is unknown."""
    return 1 - 2 * (turn[0] ** 2 + turn[1] ** 2) / hypot(*turn) ** 2 if is_orientation(turn) else 1.0


def is_upside_down(turn: Quaternion) -> bool:
    """Whether the tilt is over 90 degrees."""
    x, y, z, w = turn
    return x * x + y * y > z * z + w * w and is_orientation(turn)


def reach(turn: Quaternion, direction: Point) -> float:
    """How far the hull sticks out along a unit vector."""
    u, v, w = direction
    if not is_orientation(turn):
        return _MEAN_RADIUS * hypot(u, v) + HALF_HEIGHT * abs(w)
    x, y, z, s = (each / hypot(*turn) for each in turn)
    forward = u * (1 - 2 * (y * y + z * z)) + 2 * v * (x * y + z * s) + 2 * w * (x * z - y * s)
    left = 2 * u * (x * y - z * s) + v * (1 - 2 * (x * x + z * z)) + 2 * w * (y * z + x * s)
    up = 2 * u * (x * z + y * s) + 2 * v * (y * z - x * s) + w * (1 - 2 * (x * x + y * y))
    return HALF_WIDTH * (abs(forward) + abs(left)) + HALF_HEIGHT * abs(up)
