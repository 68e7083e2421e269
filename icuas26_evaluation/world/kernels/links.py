"""The geometry of links."""

import math

from icuas26_evaluation.arrays import Floats, Ints, Point
from icuas26_evaluation.world.kernels import kernel, subroutine
from icuas26_evaluation.world.kernels.primitives import NOWHERE, dot, is_finite, minus, point_in, put_point
from icuas26_evaluation.world.kernels.voxels import Grid, first_hit, in_voxels, is_occupied
from icuas26_evaluation.world.kernels.zones import ANCHOR, in_zone


@subroutine
def _anchor(grid: Grid, zones: Floats, lowest: float, position: Point, is_uav: bool) -> Point:
    if not is_finite(position):
        return NOWHERE
    anchor = lifted = (position[0], position[1], max(position[2], lowest))
    if is_uav and is_occupied(grid, lifted):
        closest = math.inf
        for pad in range(len(zones)):
            offset = minus(point_in(zones, pad, ANCHOR), lifted)
            if in_zone(zones, pad, position, 0.0) and dot(offset, offset) < closest:
                anchor, closest = point_in(zones, pad, ANCHOR), dot(offset, offset)
    return anchor


@kernel
def find_links(
    grid: Grid,
    zones: Floats,
    rules: tuple[float, float, int, int, int, int, int],
    nodes: Floats,
    status: Ints,
    length: Floats,
    blocked_at: Floats,
) -> None:
    """Turn the positions in `nodes` into anchors, and fill in every pair."""
    lowest, comm_range, uavs, valid, out_of_range, obstructed, unknown = rules
    for node in range(len(nodes)):
        put_point(nodes, node, 0, _anchor(grid, zones, lowest, point_in(nodes, node, 0), node < uavs))
    pair = 0
    for source in range(len(nodes)):
        start = point_in(nodes, source, 0)
        a = in_voxels(grid, start)
        for target in range(source + 1, len(nodes)):
            end = point_in(nodes, target, 0)
            b, step = in_voxels(grid, end), minus(end, start)
            distance = math.sqrt(dot(step, step))
            hit = first_hit(grid, a, b) if is_finite(minus(b, a)) else math.nan
            unobstructed = valid if distance <= comm_range else out_of_range if distance > comm_range else unknown
            status[pair], length[pair], blocked_at[pair] = obstructed if hit >= 0.0 else unobstructed, distance, hit
            pair += 1
