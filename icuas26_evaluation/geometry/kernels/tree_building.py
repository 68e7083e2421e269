"""Sorting triangles into a tree of boxes."""

import math

from icuas26_evaluation.common.arrays import Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import (
    along,
    maximum,
    minimum,
    minus,
    point_in,
    put_point,
)
from icuas26_evaluation.geometry.kernels.triangles import CHILD, FIRST, LAST, PARENT

_EMPTY = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf)
_CUTS = 4
_LEAF = 4
_DEEPEST_CUT = 30
"""Below this depth nodes are simply halved, so that a search's path fits into one integer."""


@subroutine
def _joined(box: tuple[Point, Point], low: Point, high: Point) -> tuple[Point, Point]:
    return minimum(box[0], low), maximum(box[1], high)


@subroutine
def _centre(items: Floats, row: int) -> Point:
    """Twice the centre of a row's box, which sorts alike."""
    return along(point_in(items, row, 0), point_in(items, row, 3), 1.0)


@subroutine
def _cost(items: Floats, first: int, last: int, axis: int, plane: float) -> float:
    """The surface area heuristic: a search enters a box about as often as the box is large."""
    total = 0.0
    for side in (False, True):
        box, count = _EMPTY, 0
        for row in range(first, last):
            if (items[row, axis] + items[row, axis + 3] > plane) == side:
                box = _joined(box, point_in(items, row, 0), point_in(items, row, 3))
                count += 1
        x, y, z = minus(box[1], box[0])
        total += count * (x * y + y * z + z * x) if count else math.inf
    return total


@subroutine
def _split(items: Floats, first: int, last: int, centres: tuple[Point, Point]) -> int:
    """Reorder the rows at the cheapest of a few planes, and return where the second part starts."""
    cheapest, best_axis, best_plane = math.inf, 0, 0.0
    for axis in range(3):
        for cut in range(1, _CUTS):
            plane = centres[0][axis] + (centres[1][axis] - centres[0][axis]) * cut / _CUTS
            cost = _cost(items, first, last, axis, plane)
            if cost < cheapest:
                cheapest, best_axis, best_plane = cost, axis, plane
    if cheapest == math.inf:
        return (first + last) // 2
    middle = first
    for row in range(first, last):
        if not items[row, best_axis] + items[row, best_axis + 3] > best_plane:
            one, other = items[row], items[middle]
            for column in range(len(one)):
                one[column], other[column] = other[column], one[column]
            middle += 1
    return middle


@kernel
def grow_tree(items: Floats, boxes: Floats, links: Ints) -> int:
    """Fill a `Tree`'s boxes and zeroed links, a level at a time. Returns the number of nodes.

    `items` has a row a triangle: its box, then its number. The rows end up in the order that the
    leaves refer to.
    """
    links[1, LAST] = len(items)
    node, count, depth, level_end = 1, 2, 0, 2
    while node < count:
        first, last = links[node, FIRST], links[node, LAST]
        box = centres = _EMPTY
        for row in range(first, last):
            box = _joined(box, point_in(items, row, 0), point_in(items, row, 3))
            centres = _joined(centres, _centre(items, row), _centre(items, row))
        put_point(boxes, node, 0, box[0])
        put_point(boxes, node, 3, box[1])
        if last - first > _LEAF:
            halfway = (first + last) // 2
            middle = _split(items, first, last, centres) if depth < _DEEPEST_CUT else halfway
            links[node, CHILD] = count
            links[count, FIRST], links[count, LAST] = first, middle
            links[count + 1, FIRST], links[count + 1, LAST] = middle, last
            links[count, PARENT] = links[count + 1, PARENT] = node
            count += 2
        node += 1
        if node == level_end:
            depth, level_end = depth + 1, count
    return count
