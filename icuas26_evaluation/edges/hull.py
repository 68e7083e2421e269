"""The simulated Crazyflie's hull: a box of 0.10 x 0.10 x 0.03 m about its position."""

from collections.abc import Sequence
from functools import lru_cache
from math import dist, hypot, sqrt
from statistics import fmean

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.samples import Quaternion

HALF_WIDTH, HALF_HEIGHT = 0.05, 0.015
FARTHEST_TOUCH = 0.1
"""The hull cannot have met anything that stayed this far from the path."""
ESTIMATE_ERROR = 0.003
"""A hull that comes this close to something has touched it."""
BOUNCE = 0.25
"""A bounce goes beyond the straight step between two poses by up to this share of its advance."""
MEAN_RADIUS = 0.06
"""Between the middle of a side and a corner, for a UAV whose heading is unknown."""
_REMEMBERED = 4096  # a low hover is judged at every pose, by all orientations of the last second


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


def axes(orientation: Quaternion) -> tuple[Point, Point, Point]:
    """The hull's forward, left and up, as unit vectors; the world's if they are unknown."""
    size, known = hypot(*orientation), is_orientation(orientation)
    x, y, z, s = (part / size for part in orientation) if known else (0, 0, 0, 1)
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y + z * s), 2 * (x * z - y * s)),
        (2 * (x * y - z * s), 1 - 2 * (x * x + z * z), 2 * (y * z + x * s)),
        (2 * (x * z + y * s), 2 * (y * z - x * s), 1 - 2 * (x * x + y * y)),
    )


@lru_cache(maxsize=_REMEMBERED)
def _up(orientation: Quaternion) -> Point:
    return axes(orientation)[2]


def sway(orientations: Sequence[Quaternion]) -> float:
    """How far the tilt strays from its mean: the root mean square, in radians."""
    ups = list(map(_up, orientations))
    mean = [fmean(axis) for axis in zip(*ups, strict=True)]
    return sqrt(fmean([dist(up, mean) ** 2 for up in ups]))


def reach(orientation: Quaternion, direction: Point) -> float:
    """How far the hull sticks out along a unit vector."""
    u, v, w = direction
    if not is_orientation(orientation):
        return MEAN_RADIUS * hypot(u, v) + HALF_HEIGHT * abs(w)
    forward, left, up = (abs(u * x + v * y + w * z) for x, y, z in axes(orientation))
    return HALF_WIDTH * (forward + left) + HALF_HEIGHT * up


@lru_cache(maxsize=_REMEMBERED)
def reach_down(orientation: Quaternion) -> float:
    """How far the hull's lowest point is below its position."""
    return reach(orientation, (0.0, 0.0, -1.0))
