"""The simulated Crazyflie's hull: a box of 0.10 x 0.10 x 0.03 m about its position."""

from math import hypot

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.samples import Quaternion

HALF_WIDTH, HALF_HEIGHT = 0.05, 0.015
FARTHEST_TOUCH = 0.1
"""The hull cannot have met anything that stayed this far from the path."""
_MEAN_RADIUS = 0.06
"""Between the middle of a side and a corner, for a UAV whose heading is unknown."""


def is_orientation(orientation: Quaternion) -> bool:
    """False for a quaternion that is missing, unset or no rotation."""
    return 0.5 < hypot(*orientation) < 1.5


def uprightness(orientation: Quaternion) -> float:
    """The cosine of the tilt; 1 where the orientation is unknown."""
    x, y, _, _ = orientation
    return 1 - 2 * (x**2 + y**2) / hypot(*orientation) ** 2 if is_orientation(orientation) else 1.0


def is_upside_down(orientation: Quaternion) -> bool:
    """Whether the tilt is over 90 degrees."""
    x, y, z, w = orientation
    return x * x + y * y > z * z + w * w and is_orientation(orientation)


def reach(orientation: Quaternion, direction: Point) -> float:
    """How far the hull sticks out along a unit vector."""
    u, v, w = direction
    if not is_orientation(orientation):
        return _MEAN_RADIUS * hypot(u, v) + HALF_HEIGHT * abs(w)
    x, y, z, s = (part / hypot(*orientation) for part in orientation)
    forward = u * (1 - 2 * (y * y + z * z)) + 2 * v * (x * y + z * s) + 2 * w * (x * z - y * s)
    left = 2 * u * (x * y - z * s) + v * (1 - 2 * (x * x + z * z)) + 2 * w * (y * z + x * s)
    up = 2 * u * (x * z + y * s) + 2 * v * (y * z - x * s) + w * (1 - 2 * (x * x + y * y))
    return HALF_WIDTH * (abs(forward) + abs(left)) + HALF_HEIGHT * abs(up)
