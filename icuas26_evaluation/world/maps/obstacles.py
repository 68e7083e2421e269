"""A map for line of sight and a mesh for collisions that show the same obstacles, whichever file had them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.geometry.voxelising import box_triangles, voxelise, voxels_covered
from icuas26_evaluation.world.maps.alignment import check_alignment
from icuas26_evaluation.world.maps.differences import (
    VoxelDifference,
    only_in_bodies,
    only_in_map,
    room_for,
    without_pads,
)
from icuas26_evaluation.world.maps.octomap_file import MAX_VOXELS
from icuas26_evaluation.world.model import Pad, Rectangle
from icuas26_evaluation.world.remarks import Remarks
from icuas26_evaluation.world.sdf.bodies import Body

FINEST_VOXEL = 0.1
MOST_MADE_VOXELS = 64_000_000
MOST_COVERED_VOXELS = 250_000_000
_MOSTLY = 0.5


@dataclass(frozen=True)
class WorldObstacles:
    """`triangles` is None where the map alone decides collisions."""

    voxels: VoxelMap | None
    triangles: "Floats | None"


def voxelised(bodies: list[Body], base: Rectangle, lowest: float, remarks: Remarks) -> WorldObstacles:
    """The obstacles of a world that has no map. Bodies no higher than `lowest` are ground."""
    standing = _joined([body for body in bodies if body.triangles[:, :, 2].max() > lowest])
    if not len(standing):
        return WorldObstacles(None, None)
    low, high = standing.min(axis=(0, 1)), standing.max(axis=(0, 1))
    # A floor of no thickness is in the voxels below it.
    low[2] -= FINEST_VOXEL / 2
    resolution = FINEST_VOXEL
    while math.prod(np.maximum((high - low) / resolution + 2, 8)) > MOST_MADE_VOXELS:
        resolution *= 2
    while voxels_covered(standing, resolution, low, high) > MOST_COVERED_VOXELS:
        resolution *= 2
    first, end = np.floor(low / resolution + 1e-3), np.ceil(high / resolution - 1e-3)
    # A sheet on the border of the box may fall on either side of it.
    origin, shape = (first - 1) * resolution, tuple((end - first + 2).astype(int))
    occupied = voxelise(standing, origin, resolution, shape)

    # A wide slab is the floor only if the base is on it.
    holds_base = Rectangle(*low[:2], *high[:2]).overshoot(*base.centre) < 0
    voxels = VoxelMap(occupied, origin, resolution, (first * resolution, end * resolution), None if holds_base else 0)
    remarks.note(f"The world has no map, so its collision bodies were voxelised at {resolution:g} m.")
    return WorldObstacles(voxels, _joined(bodies))


def reconciled(
    voxels: VoxelMap,
    name: str,
    bodies: list[Body],
    pads: tuple[Pad, ...],
    bounds: Rectangle,
    lowest: float,
    remarks: Remarks,
    on_unreadable: Callable[[InputError], None],
) -> WorldObstacles:
    """The obstacles of a world that has a map of this name. Nothing at or below `lowest` is one."""
    if not bodies:
        return WorldObstacles(voxels, None)
    floor = max(lowest, voxels.floor_top)
    triangles = _joined(bodies)
    _check_work(triangles, voxels, np.zeros((3, 2), dtype=int), name)
    unmeshed, share = only_in_map(voxels, triangles, floor)

    arena = _without_props([body for body in bodies if body.arena_mesh], voxels)
    others = [body for body in bodies if body not in arena]
    if arena:
        try:
            check_alignment(_joined(arena), voxels, share, next(iter(arena)).arena_mesh)
        except InputError as error:
            on_unreadable(error)
            return reconciled(voxels, name, others, pads, bounds, lowest, remarks, on_unreadable)

    room = room_for(triangles, voxels, floor, bounds)
    _check_work(triangles, voxels, room, name)
    completed, unmapped = only_in_bodies(voxels, _joined(arena), _joined(others), floor, room, pads)
    if unmapped:
        remarks.note(f"The map lacks obstacles that the SDF has, at {unmapped.places()}. They cut links too.")
    if not arena and share > _MOSTLY:
        return WorldObstacles(completed, None)
    if unmeshed:
        remarks.note(f"The map has obstacles that the SDF lacks, at {unmeshed.places()}. Their voxels count as solid.")
        triangles = np.concatenate([triangles, _as_triangles(unmeshed, pads)])
    return WorldObstacles(completed, triangles)


def _check_work(triangles: Floats, voxels: VoxelMap, room: Ints, name: str) -> None:
    """Raise InputError if the bodies are too much to compare with the map, grown by `room`."""
    resolution = voxels.resolution
    shape, low = room.sum(axis=1) + voxels.shape, voxels.origin - room[:, 0] * resolution
    if math.prod(shape.tolist()) > MAX_VOXELS:
        cause = f"with the SDF's obstacles, the map would span more than the limit of {MAX_VOXELS:,} voxels"
    elif voxels_covered(triangles, resolution, low, low + shape * resolution) > MOST_COVERED_VOXELS:
        cause = f"the surfaces of the SDF's obstacles add up to more than the limit of {MOST_COVERED_VOXELS:,} voxels"
    else:
        return
    raise InputError(f"{name}: {cause}; use larger voxels or smaller bounds")


def _without_props(candidates: list[Body], voxels: VoxelMap) -> dict[Body, None]:
    """The meshes that the map was made from. Where no name says so, they are those that span much of it."""
    least = _MOSTLY * max(voxels.shape[:2]) * voxels.resolution

    def is_wide(bodies: list[Body]) -> bool:
        return bool(bodies) and np.ptp(_joined(bodies)[:, :, :2], axis=(0, 1)).max() >= least

    sure = [body for body in candidates if body.named_like_world or is_wide([body])]
    return dict.fromkeys(sure or (candidates if is_wide(candidates) else []))


def _joined(bodies: Iterable[Body]) -> Floats:
    triangles: Floats = np.concatenate([np.empty((0, 3, 3)), *(body.triangles for body in bodies)])
    return triangles


def _as_triangles(difference: VoxelDifference, pads: tuple[Pad, ...]) -> Floats:
    """Voxels are too coarse to judge a landing, so those at a pad are left out."""
    origin, resolution = difference.origin, difference.resolution
    solid = without_pads(difference.voxels.copy(), origin, resolution, pads)
    return box_triangles(VoxelMap(solid, origin, resolution, floor_layers=0).boxes())
