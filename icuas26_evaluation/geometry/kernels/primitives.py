"""Exact distances from a segment to a box and to a triangle.

A segment is a start and a step, and t runs from 0 to 1 along it.
"""

import math
from typing import TypeAlias

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.geometry.kernels import subroutine

Closest: TypeAlias = tuple[float, float, Point]
"""The squared distance, the fraction t along the segment, and the point on the obstacle."""

NOWHERE = (math.nan, math.nan, math.nan)
_TOUCHING = 1e-24
_SLIVER = 1e-20


@subroutine
def point_in(rows: Floats, row: int, column: int) -> Point:
    """Three values of a row, from `column` on."""
    at = np.uint64(row)  # numba tests a signed index for being negative.
    return rows[at, column], rows[at, column + 1], rows[at, column + 2]


@subroutine
def corners_in(rows: Floats, row: int) -> tuple[Point, Point, Point]:
    """The triangle that a row begins with."""
    return point_in(rows, row, 0), point_in(rows, row, 3), point_in(rows, row, 6)


@subroutine
def put_point(rows: Floats, row: int, column: int, point: Point) -> None:
    """The inverse of `point_in`."""
    rows[row, column], rows[row, column + 1], rows[row, column + 2] = point


@subroutine
def minus(a: Point, b: Point) -> Point:
    """The step from b to a."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@subroutine
def along(start: Point, step: Point, t: float) -> Point:
    """The point t steps from the start."""
    return start[0] + t * step[0], start[1] + t * step[1], start[2] + t * step[2]


@subroutine
def dot(a: Point, b: Point) -> float:
    """The scalar product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@subroutine
def cross(a: Point, b: Point) -> Point:
    """The vector product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@subroutine
def is_finite(point: Point) -> bool:
    """Whether no coordinate is NaN or infinite."""
    return math.isfinite(point[0] + point[1] + point[2])


@subroutine
def minimum(a: Point, b: Point) -> Point:
    """The lesser value on each axis."""
    return min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2])


@subroutine
def maximum(a: Point, b: Point) -> Point:
    """The greater value on each axis."""
    return max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2])


@subroutine
def box_around(a: Point, b: Point) -> tuple[Point, Point]:
    """The low and the high corner of the box that holds both."""
    return minimum(a, b), maximum(a, b)


@subroutine
def box_gap(low: Point, high: Point, other_low: Point, other_high: Point) -> float:
    """The squared distance between two boxes."""
    x = max(low[0] - other_high[0], other_low[0] - high[0], 0.0)
    y = max(low[1] - other_high[1], other_low[1] - high[1], 0.0)
    z = max(low[2] - other_high[2], other_low[2] - high[2], 0.0)
    return x * x + y * y + z * z


@subroutine
def _clamp(point: Point, low: Point, high: Point) -> Point:
    return minimum(maximum(point, low), high)


@subroutine
def _measured(start: Point, step: Point, t: float, target: Point) -> Closest:
    offset = minus(along(start, step, t), target)
    squared = dot(offset, offset)
    return 0.0 if squared < _TOUCHING else squared, t, target


@subroutine
def _slope(start: Point, step: Point, t: float, low: Point, high: Point) -> float:
    point = along(start, step, t)
    return dot(minus(point, _clamp(point, low, high)), step)


@subroutine
def closest_on_box(start: Point, step: Point, low: Point, high: Point) -> Closest:
    """The squared distance is convex in t, and its slope is linear between the faces' planes."""
    t, before = 0.0, _slope(start, step, 0.0, low, high)
    if before < 0.0:
        last, after = 1.0, _slope(start, step, 1.0, low, high)
        for axis in range(3):
            for face in (low[axis], high[axis]):
                at_face = (face - start[axis]) / step[axis]
                if t < at_face < last:
                    slope = _slope(start, step, at_face, low, high)
                    if slope < 0.0:
                        t, before = at_face, slope
                    else:
                        last, after = at_face, slope
        t = last if after <= 0.0 else t + (last - t) * before / (before - after)
    return _measured(start, step, t, _clamp(along(start, step, t), low, high))


@subroutine
def _fraction(part: float, whole: float) -> float:
    return min(max(part / whole, 0.0), 1.0) if whole > 0.0 else 0.0


@subroutine
def _closest_on_edge(start: Point, step: Point, corner: Point, edge: Point) -> Closest:
    offset = minus(corner, start)
    t, step_squared = 0.0, dot(step, step)
    if step_squared > 0.0:
        normal = cross(step, edge)
        t = _fraction(dot(cross(offset, edge), normal), dot(normal, normal))
    target = along(
        corner, edge, _fraction(t * dot(step, edge) - dot(offset, edge), dot(edge, edge))
    )
    return _measured(start, step, _fraction(dot(minus(target, start), step), step_squared), target)


@subroutine
def closest_on_triangle(
    start: Point, step: Point, a: Point, b: Point, c: Point, best: Closest
) -> Closest:
    """The closest approach to the triangle if it beats `best`, else `best`."""
    corners, edges = (a, b, c), (minus(b, a), minus(c, b), minus(a, c))
    normal = cross(edges[0], edges[1])
    area = dot(normal, normal)
    if area > _SLIVER * dot(edges[0], edges[0]) * dot(edges[1], edges[1]):
        first, rise = dot(minus(start, a), normal), dot(step, normal)
        t = _fraction(-first * rise, rise * rise)
        height = first + t * rise
        if height * height >= best[0] * area:
            return best
        foot = along(along(start, step, t), normal, -height / area)
        on_face = True
        for side in range(3):
            on_face &= dot(cross(edges[side], minus(foot, corners[side])), normal) >= 0.0
        if on_face:
            found = _measured(start, step, t, foot)
            return found if found[0] < best[0] else best
    for side in range(3):
        found = _closest_on_edge(start, step, corners[side], edges[side])
        if found[0] < best[0]:
            best = found
    return best
