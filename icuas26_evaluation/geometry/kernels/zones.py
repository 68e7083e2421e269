"""The space over a landing pad, as a row of a table."""

import math

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.geometry.kernels import subroutine

X_MIN, Y_MIN, X_MAX, Y_MAX, BOTTOM = range(5)
ANCHOR = 5
"""For links: x, y and z of the point from which a UAV inside a voxel links."""
SHELF = 5
"""For collisions: the low and high corner of the box that holds the shelf's top."""


@subroutine
def in_zone(zones: Floats, pad: int, point: Point, margin: float) -> bool:
    """Whether the point is in a pad's zone, widened by `margin`."""
    within_x = zones[pad, X_MIN] - margin <= point[0] <= zones[pad, X_MAX] + margin
    within_y = zones[pad, Y_MIN] - margin <= point[1] <= zones[pad, Y_MAX] + margin
    return bool(within_x and within_y and point[2] >= zones[pad, BOTTOM])


@subroutine
def next_border(zones: Floats, apron: float, start: Point, step: Point, after: float) -> float:
    """The first fraction beyond `after` at a border of a zone or of its apron; at most 1."""
    first = 1.0
    for pad in range(len(zones)):
        for margin in (apron, 0.0):
            low = (zones[pad, X_MIN] - margin, zones[pad, Y_MIN] - margin, zones[pad, BOTTOM])
            high = (zones[pad, X_MAX] + margin, zones[pad, Y_MAX] + margin, math.inf)
            enters, leaves = 0.0, 1.0
            for axis in range(3):
                if step[axis] != 0.0:
                    at_low = (low[axis] - start[axis]) / step[axis]
                    at_high = (high[axis] - start[axis]) / step[axis]
                    enters = max(enters, min(at_low, at_high))
                    leaves = min(leaves, max(at_low, at_high))
                elif not low[axis] <= start[axis] <= high[axis]:
                    leaves = 0.0
            if enters >= leaves or leaves <= after:
                break
            first = min(first, enters if enters > after else leaves)
    return first
