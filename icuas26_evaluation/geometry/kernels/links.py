"""The length and the line of sight of each link.

A link runs between two anchors. A node's anchor is its position, lifted clear of the floor. A UAV
on a pad links from the pad's centre if the pillar's voxels cover it or hide it from that centre.
"""

import math

from icuas26_evaluation.common.arrays import Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import (
    NOWHERE,
    dot,
    is_finite,
    minus,
    point_in,
    put_point,
)
from icuas26_evaluation.geometry.kernels.voxels import Grid, first_hit, in_voxels, is_occupied
from icuas26_evaluation.geometry.kernels.zones import ANCHOR, in_zone

_ON_PAD = 0.3
"""A UAV at rest on a pad is at most this far from its centre."""


@subroutine
def anchor_of(grid: Grid, zones: Floats, lowest: float, position: Point, is_uav: bool) -> Point:
    """The point from which a node links."""
    if not is_finite(position):
        return NOWHERE
    anchor = lifted = (position[0], position[1], max(position[2], lowest))
    closest = math.inf
    for pad in range(len(zones) if is_uav else 0):
        centre = point_in(zones, pad, ANCHOR)
        squared = dot(minus(centre, lifted), minus(centre, lifted))
        if squared < closest and in_zone(zones, pad, position, 0.0):
            a, b = in_voxels(grid, lifted), in_voxels(grid, centre)
            is_hidden = squared <= _ON_PAD**2 and first_hit(grid, a, b) >= 0
            if is_hidden or is_occupied(grid, lifted):
                anchor, closest = centre, squared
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
        put_point(
            nodes, node, 0, anchor_of(grid, zones, lowest, point_in(nodes, node, 0), node < uavs)
        )
    pair = 0
    for source in range(len(nodes)):
        start = point_in(nodes, source, 0)
        a = in_voxels(grid, start)
        for target in range(source + 1, len(nodes)):
            end = point_in(nodes, target, 0)
            b, step = in_voxels(grid, end), minus(end, start)
            distance = math.sqrt(dot(step, step))
            hit = first_hit(grid, a, b) if is_finite(minus(b, a)) else math.nan
            beyond_range = out_of_range if distance > comm_range else unknown
            unobstructed = valid if distance <= comm_range else beyond_range
            status[pair] = obstructed if hit >= 0.0 else unobstructed
            length[pair], blocked_at[pair] = distance, hit
            pair += 1
