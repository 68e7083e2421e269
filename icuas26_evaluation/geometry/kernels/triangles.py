"""Queries on a tree of boxes around triangles."""

import math
from typing import NamedTuple

from icuas26_evaluation.common.arrays import Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import (
    NOWHERE,
    Closest,
    along,
    box_around,
    box_gap,
    closest_on_triangle,
    corners_in,
    cross,
    dot,
    is_finite,
    minus,
    point_in,
    put_point,
)

CLOSED = 9
FIRST, LAST, CHILD, PARENT = range(4)
_AS_NEAR = 1.0 - 1e-12
"""Triangles that share the closest corner tie. Rounding must not make each worth a full test."""


class Tree(NamedTuple):
    """Triangles in a binary tree of boxes."""

    boxes: Floats
    """Low and high corner per node. Node 1 is the root, and siblings differ in their last bit."""
    links: Ints
    """Per node: its rows in `triangles`, its first child or 0 for a leaf, and its parent."""
    triangles: Floats
    """Three corners, then at `CLOSED` 1 if it bounds a solid."""


@subroutine
def _is_ignored(a: Point, b: Point, c: Point, ignored: Floats) -> bool:
    """Whether the triangle reaches over one of the boxes, and its top is at that box's height."""
    for box in range(len(ignored)):
        low, high = point_in(ignored, box, 0), point_in(ignored, box, 3)
        over_x = min(a[0], b[0], c[0]) <= high[0] and max(a[0], b[0], c[0]) >= low[0]
        over_y = min(a[1], b[1], c[1]) <= high[1] and max(a[1], b[1], c[1]) >= low[1]
        if over_x and over_y and low[2] <= max(a[2], b[2], c[2]) <= high[2]:
            return True
    return False


@subroutine
def _gap(tree: Tree, node: int, low: Point, high: Point) -> float:
    return box_gap(low, high, point_in(tree.boxes, node, 0), point_in(tree.boxes, node, 3))


@subroutine
def _box_behind(tree: Tree, node: int, normal: Point, level: float) -> bool:
    low, high = point_in(tree.boxes, node, 0), point_in(tree.boxes, node, 3)
    x = min(normal[0] * low[0], normal[0] * high[0])
    y = min(normal[1] * low[1], normal[1] * high[1])
    return x + y + min(normal[2] * low[2], normal[2] * high[2]) >= level


@subroutine
def nearest_triangle(tree: Tree, start: Point, end: Point, ignored: Floats) -> Closest:
    """The closest approach to a triangle that is not ignored; infinite if there is none.

    A plane through the best point so far faces the segment, and nothing behind it can be closer.
    """
    step = minus(end, start)
    low, high = box_around(start, end)
    best, normal, level = (math.inf, 0.0, NOWHERE), (0.0, 0.0, 0.0), math.inf
    # One bit per level of `waiting` says that the sibling there is still to be searched.
    node, waiting, gap = 1, 0, 0.0
    while True:
        child = int(tree.links[node, CHILD])
        if gap < best[0] and not _box_behind(tree, node, normal, level):
            if child:
                left, right = _gap(tree, child, low, high), _gap(tree, child + 1, low, high)
                node, gap = child + (right < left), min(left, right)
                waiting = 2 * waiting + (max(left, right) < best[0])
                continue
            for row in range(tree.links[node, FIRST], tree.links[node, LAST]):
                a, b, c = corners_in(tree.triangles, row)
                is_behind = min(dot(a, normal), dot(b, normal), dot(c, normal)) >= level
                if is_behind or _is_ignored(a, b, c, ignored):
                    continue
                best = closest_on_triangle(start, step, a, b, c, best)
                normal = minus(best[2], along(start, step, best[1]))
                level = max(dot(start, normal), dot(end, normal)) + _AS_NEAR * best[0]
        if waiting == 0:
            return best
        while waiting & 1 == 0:
            node, waiting = int(tree.links[node, PARENT]), waiting >> 1
        node, waiting = node ^ 1, waiting ^ 1
        gap = _gap(tree, node, low, high)


@subroutine
def _winding(a: Point, b: Point, point: Point) -> int:
    """An edge's part in the winding number seen from above; opposite for its two triangles."""
    if (a[1] > point[1]) == (b[1] > point[1]):
        return 0
    south, north, sign = (a, b, 1) if a[1] < b[1] else (b, a, -1)
    edge, offset = minus(north, south), minus(point, south)
    return sign * (edge[0] * offset[1] > offset[0] * edge[1])


@subroutine
def solids_around(tree: Tree, point: Point, ignored: Floats) -> int:
    """How many closed surfaces a ray straight up leaves, less those that it enters."""
    sky = (point[0], point[1], math.inf)
    count, node = 0, 1
    while node:
        touched = _gap(tree, node, point, sky) == 0.0
        if touched and tree.links[node, CHILD]:
            node = int(tree.links[node, CHILD])
            continue
        if touched:
            for row in range(tree.links[node, FIRST], tree.links[node, LAST]):
                a, b, c = corners_in(tree.triangles, row)
                turn = _winding(a, b, point) + _winding(b, c, point) + _winding(c, a, point)
                above = turn * dot(minus(a, point), cross(minus(b, a), minus(c, a))) > 0.0
                if above and tree.triangles[row, CLOSED] and not _is_ignored(a, b, c, ignored):
                    count += turn
        while node & 1:
            node = int(tree.links[node, PARENT])
        node += node > 0
    return count


@kernel
def measure_segments(
    tree: Tree, starts: Floats, ends: Floats, ignored: Floats, found: Floats
) -> None:
    """Fill each finite segment's row of `found`: the distance, then its and the mesh's points."""
    for row in range(len(starts)):
        start, end = point_in(starts, row, 0), point_in(ends, row, 0)
        if is_finite(minus(end, start)):
            squared, t, nearest = nearest_triangle(tree, start, end, ignored)
            found[row, 0] = math.sqrt(squared)
            put_point(found, row, 1, along(start, minus(end, start), t))
            put_point(found, row, 4, nearest)


@kernel
def count_solids(tree: Tree, point: Point, ignored: Floats) -> int:
    """`solids_around`, for callers in Python."""
    return solids_around(tree, point, ignored)
