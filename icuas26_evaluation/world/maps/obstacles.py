"""A map for line of sight and a mesh for collisions that show the same obstacles.

A world with no map gets one by voxelising its collision bodies. In a world with both, whatever
only one of them has is added to the other.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.geometry.voxelising import box_triangles, voxelise, voxels_covered
from icuas26_evaluation.world.maps.alignment import check_alignment
from icuas26_evaluation.world.maps.differences import (
    VoxelDifference,
    only_in_bodies,
    only_in_map,
    padding_for,
    without_pads,
)
from icuas26_evaluation.world.maps.octomap_file import MAX_VOXELS
from icuas26_evaluation.world.model import Pad, Rectangle, World
from icuas26_evaluation.world.problems import LoadProblems, WorldFileError
from icuas26_evaluation.world.sdf.bodies import Body

FINEST_VOXEL = 0.1
MAX_GENERATED_VOXELS = 64_000_000
MAX_COVERED_VOXELS = 250_000_000
_MOSTLY = 0.5


def with_voxelised_obstacles(
    world: World, bodies: list[Body], lowest: float, problems: LoadProblems
) -> World:
    """Give obstacles to a world that has no map. Bodies no higher than `lowest` are ground."""
    standing = _triangles_of([body for body in bodies if body.triangles[:, :, 2].max() > lowest])
    if not len(standing):
        return world
    low, high = standing.min(axis=(0, 1)), standing.max(axis=(0, 1))
    # A floor of no thickness is in the voxels below it.
    low[2] -= FINEST_VOXEL / 2
    resolution = FINEST_VOXEL
    while math.prod(np.maximum((high - low) / resolution + 2, 8)) > MAX_GENERATED_VOXELS:
        resolution *= 2
    while voxels_covered(standing, resolution, low, high) > MAX_COVERED_VOXELS:
        resolution *= 2
    first, end = np.floor(low / resolution + 1e-3), np.ceil(high / resolution - 1e-3)
    # A sheet on the border of the box may fall on either side of it.
    origin, shape = (first - 1) * resolution, tuple((end - first + 2).astype(int))
    occupied = voxelise(standing, origin, resolution, shape)

    # A wide slab is the floor only if the base is on it.
    holds_base = Rectangle(*low[:2], *high[:2]).overshoot(*world.base.centre) < 0
    extent = (first * resolution, end * resolution)
    voxels = VoxelMap(occupied, origin, resolution, extent, None if holds_base else 0)
    problems.note(
        f"The world has no map, so its collision bodies were voxelised at {resolution:g} m."
    )
    return replace(world, voxels=voxels, mesh=Mesh(_triangles_of(bodies)))


def with_mapped_obstacles(
    world: World,
    voxels: VoxelMap,
    map_path: str,
    bodies: list[Body],
    lowest: float,
    problems: LoadProblems,
) -> World:
    """Give obstacles to a world that has a map and bounds. Nothing at or below `lowest` is one.

    It gets no mesh where the map alone must decide collisions.
    """
    assert world.bounds
    if not bodies:
        return replace(world, voxels=voxels)
    floor = max(lowest, voxels.floor_top)
    triangles = _triangles_of(bodies)
    _check_limits(triangles, voxels, np.zeros((3, 2), dtype=int), map_path)
    map_only, map_only_share = only_in_map(voxels, triangles, floor)

    arena = _arena_bodies([body for body in bodies if body.arena_mesh], voxels)
    in_arena = set(arena)
    others = [body for body in bodies if body not in in_arena]
    if arena:
        try:
            check_alignment(_triangles_of(arena), voxels, map_only_share, arena[0].arena_mesh)
        except WorldFileError as error:
            problems.unusable_obstacle(error)
            return with_mapped_obstacles(world, voxels, map_path, others, lowest, problems)

    padding = padding_for(triangles, voxels, floor, world.bounds)
    _check_limits(triangles, voxels, padding, map_path)
    completed, sdf_only = only_in_bodies(
        voxels, _triangles_of(arena), _triangles_of(others), floor, padding, world.pads
    )
    if sdf_only:
        places = sdf_only.places()
        problems.note(f"The map lacks obstacles that the SDF has, at {places}. They cut links too.")
    if not arena and map_only_share > _MOSTLY:
        return replace(world, voxels=completed)
    if map_only:
        problems.note(
            f"The map has obstacles that the SDF lacks, at {map_only.places()}. "
            "Their voxels count as solid."
        )
        triangles = np.concatenate([triangles, _as_triangles(map_only, world.pads)])
    return replace(world, voxels=completed, mesh=Mesh(triangles))


def _check_limits(triangles: Floats, voxels: VoxelMap, padding: Ints, map_path: str) -> None:
    """Raise InputError if the bodies are too much to compare with the map, grown by `padding`."""
    resolution = voxels.resolution
    shape, low = padding.sum(axis=1) + voxels.shape, voxels.origin - padding[:, 0] * resolution
    if math.prod(shape.tolist()) > MAX_VOXELS:
        what, limit = "with the SDF's obstacles, the map would span", MAX_VOXELS
    elif voxels_covered(triangles, resolution, low, low + shape * resolution) > MAX_COVERED_VOXELS:
        what, limit = "the surfaces of the SDF's obstacles add up to", MAX_COVERED_VOXELS
    else:
        return
    cause = f"{what} more than the limit of {limit:,} voxels"
    raise WorldFileError(map_path, cause, "use larger voxels or smaller bounds")


def _arena_bodies(candidates: list[Body], voxels: VoxelMap) -> list[Body]:
    """The meshes that the map was made from: those named so, or that span much of it."""
    least = _MOSTLY * max(voxels.shape[:2]) * voxels.resolution

    def is_wide(bodies: list[Body]) -> bool:
        return bool(bodies) and np.ptp(_triangles_of(bodies)[:, :, :2], axis=(0, 1)).max() >= least

    sure = [body for body in candidates if body.named_like_world or is_wide([body])]
    return sure or (candidates if is_wide(candidates) else [])


def _triangles_of(bodies: Iterable[Body]) -> Floats:
    triangles: Floats = np.concatenate([np.empty((0, 3, 3)), *(body.triangles for body in bodies)])
    return triangles


def _as_triangles(difference: VoxelDifference, pads: tuple[Pad, ...]) -> Floats:
    """Voxels are too coarse to judge a landing, so those at a pad are left out."""
    origin, resolution = difference.origin, difference.resolution
    solid = without_pads(difference.voxels.copy(), origin, resolution, pads)
    return box_triangles(VoxelMap(solid, origin, resolution, floor_layers=0).boxes())
