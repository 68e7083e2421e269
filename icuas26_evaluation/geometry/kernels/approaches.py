"""Whether a straight stretch of a UAV's path is clear, a near miss or a crash.

Other distances apply over a pad and near the floor, so a stretch is cut wherever the rule changes,
and it gets the call of its worst piece. Where there is a mesh, a piece within the radius of it, or
inside a solid, is a crash, and one that is only within the radius of a voxel is a near miss.
Where there is none, the voxels decide.
"""

import math
from typing import NamedTuple

from icuas26_evaluation.common.arrays import Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import (
    NOWHERE,
    along,
    is_finite,
    minus,
    point_in,
    put_point,
)
from icuas26_evaluation.geometry.kernels.triangles import Tree, nearest_triangle, solids_around
from icuas26_evaluation.geometry.kernels.voxels import Grid, nearest_voxel
from icuas26_evaluation.geometry.kernels.zones import SHELF, in_zone, next_border

# The columns of `found`. The two points take three each.
CLEARANCE, VOXEL_DISTANCE, MESH_DISTANCE, THRESHOLD, POSITION = range(5)
NEAREST, COLUMNS = 7, 10
_CLOSE_CALL = 1.25
"""Within this many radii of the mesh, the distance to the voxels is measured however large."""
_DEEP_INSIDE = 4.0
"""A point in a voxel and this many voxels from the mesh is in a solid, even one with holes."""


class CollisionRules(NamedTuple):
    """The distances and heights by which a path is judged, in metres."""

    radius: float
    apron: float
    hull_radius: float
    use_mesh: bool
    first_layer: int
    lowest_for_voxels: float
    lowest_for_mesh: float
    solids_around_base: int
    """A hall around the whole arena is a closed surface too."""
    calls: tuple[int, int, int]
    """The codes for clear, near miss and crash, in rising order."""


@subroutine
def _lifted(point: Point, lowest: float) -> Point:
    return point[0], point[1], max(point[2], lowest)


@subroutine
def _piece_end(
    zones: Floats, rules: CollisionRules, start: Point, step: Point, after: float
) -> float:
    end = next_border(zones, rules.apron, start, step, after)
    for height in (rules.lowest_for_voxels, rules.lowest_for_mesh):
        crossing = (height - start[2]) / step[2]
        if after < crossing < end:
            end = crossing
    return end


@subroutine
def _pads_at(zones: Floats, apron: float, point: Point, shelves: Floats) -> tuple[bool, int]:
    """Whether the point is over a pad, and how many shelves to ignore, which fill `shelves`."""
    over_pad, count = False, 0
    for pad in range(len(zones)):
        if in_zone(zones, pad, point, apron):
            over_pad |= in_zone(zones, pad, point, 0.0)
            for column in range(6):
                shelves[count, column] = zones[pad, SHELF + column]
            count += 1
    return over_pad, count


@subroutine
def _inside_solid(
    tree: Tree, rules: CollisionRules, point: Point, room: float, shelves: Floats
) -> bool:
    """For a point that is `room` from any surface. Two rays, as one might go through a crack."""
    for shift in (0.0, 0.7 * room):
        ray_start = (point[0] + shift, point[1] + shift, point[2])
        if abs(solids_around(tree, ray_start, shelves)) <= rules.solids_around_base:
            return False
    return True


@subroutine
def _judge_piece(
    grid: Grid,
    tree: Tree,
    rules: CollisionRules,
    a: Point,
    b: Point,
    over_pad: bool,
    shelves: Floats,
) -> tuple[int, float, float, float, float, Point]:
    """The call, threshold, clearance and distance to the voxels; then t and the nearest point."""
    clear, near_miss, crash = rules.calls
    to_mesh, t, nearest, reach = math.inf, 0.0, NOWHERE, math.inf
    if rules.use_mesh:
        start, end = _lifted(a, rules.lowest_for_mesh), _lifted(b, rules.lowest_for_mesh)
        squared, t, nearest = nearest_triangle(tree, start, end, shelves)
        to_mesh = math.sqrt(squared)
        # A building may hover just over the ground, so a low path can have one end inside it and
        # touch nothing.
        is_low = min(a[2], b[2]) < rules.lowest_for_voxels
        if _inside_solid(tree, rules, end, to_mesh, shelves) or (
            is_low and _inside_solid(tree, rules, start, to_mesh, shelves)
        ):
            to_mesh = 0.0
        if to_mesh > _CLOSE_CALL * rules.radius:
            reach = _CLOSE_CALL * rules.radius
    lowest = rules.lowest_for_voxels
    start, end = _lifted(a, lowest), _lifted(b, lowest)
    squared, voxel_t, on_voxel = nearest_voxel(grid, start, end, rules.first_layer, reach)
    to_voxels = math.sqrt(squared)
    alarm = rules.radius > 0.0 and to_voxels <= rules.radius and not over_pad
    if not rules.use_mesh:
        threshold = 0.0 if over_pad else rules.radius
        return crash if alarm else clear, threshold, to_voxels, to_voxels, voxel_t, on_voxel
    if alarm and to_voxels == 0.0 and to_mesh > _DEEP_INSIDE * grid.resolution:
        to_mesh, t = 0.0, voxel_t
    threshold = rules.hull_radius if over_pad else rules.radius
    call = crash if rules.radius > 0.0 and to_mesh <= threshold else near_miss if alarm else clear
    return call, threshold, to_mesh, to_voxels, t, nearest


@kernel
def check_stretches(
    grid: Grid,
    tree: Tree,
    zones: Floats,
    rules: CollisionRules,
    starts: Floats,
    ends: Floats,
    shelves: Floats,
    calls: Ints,
    found: Floats,
) -> None:
    """Fill `calls` and `found`, a row a stretch. `shelves` is scratch, a row a pad."""
    for row in range(len(calls)):
        start = point_in(starts, row, 0)
        step = minus(point_in(ends, row, 0), start)
        calls[row] = rules.calls[0]
        for column in range(COLUMNS):
            found[row, column] = math.nan
        begin, worst = 0.0 if is_finite(step) else 1.0, (-1, 0.0, 0.0)
        while begin < 1.0:
            end = _piece_end(zones, rules, start, step, begin)
            over_pad, count = _pads_at(
                zones, rules.apron, along(start, step, (begin + end) / 2), shelves
            )
            a, b = along(start, step, begin), along(start, step, end)
            call, threshold, clearance, to_voxels, t, nearest = _judge_piece(
                grid, tree, rules, a, b, over_pad, shelves[:count]
            )
            severity = (call, -clearance / threshold if threshold > 0.0 else -math.inf, -clearance)
            if severity > worst:
                worst, calls[row] = severity, call
                found[row, CLEARANCE], found[row, VOXEL_DISTANCE] = clearance, to_voxels
                found[row, MESH_DISTANCE] = clearance if rules.use_mesh else math.nan
                found[row, THRESHOLD] = threshold
                put_point(found, row, POSITION, along(a, minus(b, a), t))
                put_point(found, row, NEAREST, nearest)
            begin = end
