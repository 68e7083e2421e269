"""Sorting triangles into a tree of boxes."""

import math

from icuas26_evaluation.common.arrays import Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import box_around, minus, point_in, put_point
from icuas26_evaluation.geometry.kernels.triangles import CHILD, FIRST, LAST, PARENT

_EMPTY = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf)
_CUTS = 4
_LEAF = 4
_DEEPEST_CUT = 30
"""Below this depth nodes are simply halved, so that a search's path always fits into one integer."""


@subroutine
def _joined(box: tuple[Point, Point], low: Point, high: Point) -> tuple[Point, Point]:
    return box_around(box[0], low)[0], box_around(box[1], high)[1]


@subroutine
def _centre(items: Floats, row: int) -> Point:
    return items[row, 0] + items[row, 3], items[row, 1] + items[row, 4], items[row, 2] + items[row, 5]


@subroutine
def _cost(items: Floats, first: int, last: int, axis: int, plane: float) -> float:
    """The surface area heuristic: a search enters a box about as often as the box is large."""
    total = 0.0
    for side in (False, True):
        box, count = _EMPTY, 0
        for row in range(first, last):
            if (items[row, axis] + items[row, axis + 3] > plane) == side:
                box, count = _joined(box, point_in(items, row, 0), point_in(items, row, 3)), count + 1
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
            for column in range(items.shape[1]):
                items[row, column], items[middle, column] = items[middle, column], items[row, column]
            middle += 1
    return middle


@kernel
def grow_tree(items: Floats, boxes: Floats, links: Ints) -> int:
    """Fill a `Tree`'s boxes and its zeroed links, a level at a time, and return how many nodes it has.

    `items` has a row a triangle: its box, then its number. The rows end in the order that the leaves refer to.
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
            middle = _split(items, first, last, centres) if depth < _DEEPEST_CUT else (first + last) // 2
            links[node, CHILD] = count
            links[count, FIRST], links[count, LAST], links[count, PARENT] = first, middle, node
            links[count + 1, FIRST], links[count + 1, LAST], links[count + 1, PARENT] = middle, last, node
            count += 2
        node += 1
        if node == level_end:
            depth, level_end = depth + 1, count
    return count
