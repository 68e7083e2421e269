"""The voxels that triangles touch."""

import math

from icuas26_evaluation.common.arrays import Bools, Floats, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import (
    corners_in,
    cross,
    dot,
    maximum,
    minimum,
    minus,
)

_GRAZE = 1e-3
"""A triangle that ends this little inside a voxel does not touch it."""


@subroutine
def _apart(axis: Point, a: Point, b: Point, c: Point, half: float) -> bool:
    """Whether an axis separates a triangle from the cube around the origin."""
    reach = half * (abs(axis[0]) + abs(axis[1]) + abs(axis[2]))
    at_a, at_b, at_c = dot(axis, a), dot(axis, b), dot(axis, c)
    return min(at_a, at_b, at_c) > reach or max(at_a, at_b, at_c) < -reach


@subroutine
def _touches(a: Point, b: Point, c: Point, half: float) -> bool:
    """The separating-axis test across the edges. The caller has tried the faces and the plane."""
    for x, y, z in (minus(b, a), minus(c, b), minus(a, c)):
        for axis in ((0.0, -z, y), (z, 0.0, -x), (-y, x, 0.0)):
            if _apart(axis, a, b, c, half):
                return False
    return True


@subroutine
def _cells(low: float, high: float, margin: float, size: int) -> tuple[int, int]:
    first = math.floor(low - margin + _GRAZE)
    return max(first, 0), min(max(math.ceil(high + margin - _GRAZE), first + 1), size)


@subroutine
def _y_span(a: Point, b: Point, c: Point, left: float, right: float) -> tuple[float, float]:
    """The least and the greatest y of the triangle between two values of x."""
    low, high = max(a[1], b[1], c[1]), min(a[1], b[1], c[1])
    for start, end in ((a, b), (b, c), (c, a)):
        if left <= start[0] <= right:
            low, high = min(low, start[1]), max(high, start[1])
        for x in (left, right):
            if (start[0] < x) != (end[0] < x):
                y = start[1] + (x - start[0]) / (end[0] - start[0]) * (end[1] - start[1])
                low, high = min(low, y), max(high, y)
    return low, high


@kernel
def mark_touched(triangles: Floats, margin: float, voxels: Bools) -> None:
    """Set each voxel whose cube, grown by `margin`, a triangle touches. The unit is the voxel.

    A row of `triangles` holds three corners. A triangle should face along z more than along x or
    y, since only then does each column hold just a few voxels of its plane. The caller turns the
    axes to make it so.
    """
    half = 0.5 + margin + 2 * _GRAZE
    for row in range(len(triangles)):
        a, b, c = corners_in(triangles, row)
        normal = cross(minus(b, a), minus(c, a))
        if normal[2] == 0.0:
            continue
        slope_x, slope_y = -normal[0] / normal[2], -normal[1] / normal[2]
        spread = half * (abs(slope_x) + abs(slope_y))
        least, greatest = minimum(minimum(a, b), c), maximum(maximum(a, b), c)
        x_first, x_end = _cells(least[0], greatest[0], margin, voxels.shape[0])
        y_first, y_end = _cells(least[1], greatest[1], margin, voxels.shape[1])
        bottom, top = _cells(least[2], greatest[2], margin, voxels.shape[2])
        for x in range(x_first, x_end):
            low, high = _y_span(a, b, c, x + 0.5 - half, x + 0.5 + half)
            first, end = _cells(low, high, margin + 4 * _GRAZE, y_end)
            z_first = z_end = 0
            for y in range(max(first, y_first), end):
                if slope_y != 0.0 or z_end == 0:
                    height = a[2] + slope_x * (x + 0.5 - a[0]) + slope_y * (y + 0.5 - a[1])
                    z_first, z_end = _cells(height - spread, height + spread, margin, top)
                for z in range(max(z_first, bottom), z_end):
                    centre = (x + 0.5, y + 0.5, z + 0.5)
                    if not voxels[x, y, z]:
                        voxels[x, y, z] = _touches(
                            minus(a, centre), minus(b, centre), minus(c, centre), half
                        )
