"""Line of sight through a voxel grid, and the nearest voxel to a segment.

Line of sight walks along the segment from voxel to voxel, and leaps over free cubes whose sizes
were worked out beforehand. The nearest voxel is found by a search of an octree.
"""

import math
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import (
    NOWHERE,
    Closest,
    along,
    box_around,
    box_gap,
    closest_on_box,
    is_finite,
    maximum,
    minus,
    point_in,
    put_point,
)

_LEAST_STEP = 1e-300


class Grid(NamedTuple):
    """A voxel map as flat tables."""

    masks: Ints
    """A dense octree, level after level. A node is one byte, whose bit 4x + 2y + z says that this
    child is occupied."""
    levels: Ints
    """Per level, its start in `masks` and its shape. Level 0, the voxels, has only a shape."""
    leaps: Ints
    """[heading, x, y, z]: the side, in blocks, of the free cube ahead of a block. Heading is
    2 * (to -x) + (to -y), and always upward. Row z = 0 stands for the whole floor."""
    origin: Point
    resolution: float
    block_bits: int
    floor_layers: int


@subroutine
def _children(grid: Grid, level: int, x: int, y: int, z: int) -> int:
    start, depth, height = grid.levels[level, 0], grid.levels[level, 2], grid.levels[level, 3]
    return int(grid.masks[np.uint64(start + (x * depth + y) * height + z)])


@subroutine
def _occupied(grid: Grid, x: int, y: int, z: int) -> bool:
    child = (x & 1) * 4 + (y & 1) * 2 + (z & 1)
    return (_children(grid, 1, x >> 1, y >> 1, z >> 1) >> child) & 1 == 1


@subroutine
def in_voxels(grid: Grid, point: Point) -> Point:
    """A point in metres as voxels from the grid's origin."""
    x, y, z = minus(point, grid.origin)
    return x / grid.resolution, y / grid.resolution, z / grid.resolution


@subroutine
def is_occupied(grid: Grid, point: Point) -> bool:
    """Whether a point in metres is in an occupied voxel."""
    x, y, z = in_voxels(grid, point)
    size_x, size_y, size_z = grid.levels[0, 1], grid.levels[0, 2], grid.levels[0, 3]
    inside = 0.0 <= x < size_x and 0.0 <= y < size_y and 0.0 <= z < size_z
    return inside and _occupied(grid, int(x), int(y), int(z))


@subroutine
def _enter(a: Point, b: Point, low: Point) -> tuple[Point, float]:
    """Where a segment that rises on every axis has passed `low`, and the fraction; NaN if never."""
    passed = 0.0
    for axis in range(3):
        if a[axis] < low[axis]:
            if b[axis] <= low[axis]:
                return a, math.nan
            step = minus(b, a)
            t = (low[axis] - a[axis]) / step[axis]
            # Measured from the nearer end, since the other may be too far away to be precise.
            t_from_b = (low[axis] - b[axis]) / step[axis]
            x, y, z = along(a, step, t) if t < 0.5 else along(b, step, t_from_b)
            a = (low[0] if axis == 0 else x, low[1] if axis == 1 else y, low[2] if axis == 2 else z)
            passed += (1.0 - passed) * t
    return maximum(a, low), passed


@subroutine
def _advance(cell: int, reached: int, beyond: int, leaves: int) -> int:
    """`beyond` if `leaves` is 1, else `reached` held within the free cube. A branch is slower."""
    return max(cell + (beyond - cell) * leaves, min(reached, beyond - 1))


@subroutine
def first_hit_upward(grid: Grid, a: Point, b: Point) -> float:
    """The hit nearest to a, on a segment that does not descend. x and y are mirrored to rise."""
    flip_x, flip_y = -int(b[0] < a[0]), -int(b[1] < a[1])
    sign_x, sign_y = 1.0 + 2 * flip_x, 1.0 + 2 * flip_y
    a, b = (a[0] * sign_x, a[1] * sign_y, a[2]), (b[0] * sign_x, b[1] * sign_y, b[2])
    size_x, size_y, end_z = grid.levels[0, 1], grid.levels[0, 2], grid.levels[0, 3]
    end_x, end_y = size_x & ~flip_x, size_y & ~flip_y
    passed, low = 0.0, (float(end_x - size_x), float(end_y - size_y), 0.0)
    if (a[0] < low[0]) | (a[1] < low[1]) | (a[2] < 0.0):
        a, passed = _enter(a, b, low)
    if not ((a[0] < end_x) & (a[1] < end_y) & (a[2] < end_z) & (passed >= 0.0)):
        return math.nan
    step = minus(b, a)
    per_x, per_y = 1.0 / max(step[0], _LEAST_STEP), 1.0 / max(step[1], _LEAST_STEP)
    per_z = 1.0 / max(step[2], _LEAST_STEP)
    leaps = grid.leaps[(flip_x & 2) | (flip_y & 1)]
    bits, floor = grid.block_bits & 15, grid.floor_layers
    t, x, y, z = 0.0, math.floor(a[0]), math.floor(a[1]), math.floor(a[2])
    while (x < end_x) & (y < end_y) & (z < end_z):
        block_x, block_y, block_z = x >> bits, y >> bits, (z - floor) >> bits
        row, column = np.uint64(block_x ^ flip_x), np.uint64(block_y ^ flip_y)
        leap = int(leaps[row, column, np.uint64(max(block_z + 1, 0))])
        next_x, next_y = (block_x + leap) << bits, (block_y + leap) << bits
        next_z = ((block_z + leap) << bits) + floor
        if leap == 0:
            if _occupied(grid, x ^ flip_x, y ^ flip_y, z):
                return passed + (1.0 - passed) * t
            next_x, next_y, next_z = x + 1, y + 1, z + 1
        t_x, t_y, t_z = (next_x - a[0]) * per_x, (next_y - a[1]) * per_y, (next_z - a[2]) * per_z
        t = min(t_x, t_y, t_z)
        if not t < 1.0:
            break
        # One face at a time, so that a segment cannot slip between voxels that share only an edge.
        by_x, by_y, by_z = int(t_x <= t), int(t_y <= t) & int(t_x > t), int(t_x > t) & int(t_y > t)
        x = _advance(x, math.floor(a[0] + t * step[0]), next_x, by_x)
        y = _advance(y, math.floor(a[1] + t * step[1]), next_y, by_y)
        z = _advance(z, int(a[2] + t * step[2]), next_z, by_z)
    return math.nan


@subroutine
def first_hit(grid: Grid, a: Point, b: Point) -> float:
    """The fraction from a to b of a point on an occupied voxel, or NaN.

    Both ends are finite and `in_voxels`. They are put in one order, so both directions run the same
    arithmetic.
    """
    swap = (b[2] < a[2]) | ((b[2] == a[2]) & ((b[1] < a[1]) | ((b[1] == a[1]) & (b[0] < a[0]))))
    t = first_hit_upward(grid, b if swap else a, a if swap else b)
    return 1.0 - t if swap else t


@subroutine
def _surely_free(grid: Grid, low: Point, high: Point, reach: float) -> bool:
    """Whether one free cube holds all above the floor that is within `reach` voxels of the box."""
    x, y = max(low[0] - reach, 0.0), max(low[1] - reach, 0.0)
    z = max(low[2] - reach, grid.floor_layers)
    if x >= grid.levels[0, 1] or y >= grid.levels[0, 2] or z >= grid.levels[0, 3]:
        return True
    bits = grid.block_bits
    leap = int(
        grid.leaps[0, int(x) >> bits, int(y) >> bits, ((int(z) - grid.floor_layers) >> bits) + 1]
    )
    return max(high[0] - x, high[1] - y, high[2] - z) + reach <= (leap - 1) << bits and leap > 0


@subroutine
def nearest_voxel(grid: Grid, start: Point, end: Point, first_layer: int, reach: float) -> Closest:
    """The closest approach to a voxel from `first_layer` up; infinite if none is in `reach`.

    A depth-first walk of the octree that tries the child on the segment's side first.
    """
    a, b = in_voxels(grid, start), in_voxels(grid, end)
    step = minus(b, a)
    low, high = box_around(a, b)
    middle = along(a, step, 0.5)
    best, limit = (math.inf, 0.0, NOWHERE), (reach / grid.resolution) ** 2
    if first_layer >= grid.floor_layers and _surely_free(grid, low, high, reach / grid.resolution):
        return best
    root = len(grid.levels) - 1
    level, x, y, z, came_from = root, 0, 0, 0, -1
    while level <= root:
        half = 1 << (level - 1)
        near = 4 * (middle[0] >= (2 * x + 1) * half) + 2 * (middle[1] >= (2 * y + 1) * half)
        near += middle[2] >= (2 * z + 1) * half
        children, descended = _children(grid, level, x, y, z), False
        for rank in range(0 if came_from < 0 else (came_from ^ near) + 1, 8):
            child = rank ^ near
            i, j, k = 2 * x + (child >> 2), 2 * y + (child >> 1 & 1), 2 * z + (child & 1)
            if not children >> child & 1 or (k + 1) * half <= first_layer:
                continue
            corner = (float(i * half), float(j * half), float(max(k * half, first_layer)))
            opposite = (float((i + 1) * half), float((j + 1) * half), float((k + 1) * half))
            if not box_gap(low, high, corner, opposite) < limit:
                continue
            found = closest_on_box(a, step, corner, opposite)
            if found[0] < limit and level == 1:
                best, limit = found, found[0]
            elif found[0] < limit:
                level, x, y, z, came_from, descended = level - 1, i, j, k, -1, True
                break
        if not descended:
            came_from = (x & 1) * 4 + (y & 1) * 2 + (z & 1)
            level, x, y, z = level + 1, x >> 1, y >> 1, z >> 1
    return best[0] * grid.resolution**2, best[1], along(grid.origin, best[2], grid.resolution)


@kernel
def cast_segments(grid: Grid, starts: Floats, ends: Floats, hits: Floats) -> None:
    """Fill `hits` with each segment's `first_hit`, or NaN if it is not finite."""
    for row in range(len(starts)):
        a, b = in_voxels(grid, point_in(starts, row, 0)), in_voxels(grid, point_in(ends, row, 0))
        hits[row] = first_hit(grid, a, b) if is_finite(minus(b, a)) else math.nan


@kernel
def measure_points(grid: Grid, points: Floats, first_layer: int, found: Floats) -> None:
    """Fill each finite point's row of `found` with the distance and the nearest voxel point."""
    for row in range(len(points)):
        point = point_in(points, row, 0)
        if is_finite(point):
            squared, _, nearest = nearest_voxel(grid, point, point, first_layer, math.inf)
            found[row, 0] = math.sqrt(squared)
            put_point(found, row, 1, nearest)
