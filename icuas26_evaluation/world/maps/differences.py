"""Obstacles that only the map has, and those that only the collision bodies have.

The last axis of every array is height.
"""

import math
from dataclasses import dataclass

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Ints
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.geometry.packed_voxels import (
    count_voxels,
    exposed,
    filled_downwards,
    grown,
    pack,
    spread,
    unpack,
)
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.geometry.voxelising import voxelise
from icuas26_evaluation.world.model import Pad, Rectangle

_MARGIN = 0.75
"""In voxels, around the middle of where a shifted map may have put a surface."""
_ARENA_GAP, _OTHER_GAP = 3, 1
"""A surface is in the map if an occupied voxel is within this many voxels of it. The arena's gap
is wider, because a voxeliser drops its finest parts."""
_AROUND_PAD, _BELOW_PAD = 0.15, 0.3
"""In metres."""
_JOINT = 3
"""How many voxels an obstacle is followed towards one that both have, so that no gap opens."""


@dataclass(frozen=True)
class VoxelDifference:
    """Voxels on the map's lattice."""

    voxels: Bools
    origin: Floats
    resolution: float

    def places(self) -> str:
        """Where its connected parts stand, for a note."""
        from scipy import ndimage

        parts = ndimage.find_objects(ndimage.label(self.voxels.any(axis=2), np.ones((3, 3)))[0])
        middles = np.array([[(span.start + span.stop) / 2 for span in part] for part in parts])
        places = (middles * self.resolution + self.origin[:2]).round(1) + 0.0  # no -0.0
        return shortlist([f"({x:.1f}, {y:.1f})" for x, y in places])


def only_in_map(
    voxels: VoxelMap, triangles: Floats, floor: float
) -> tuple[VoxelDifference | None, float]:
    """The map's obstacles above `floor` that no triangle explains, and their share of surface."""
    first, resolution = voxels.first_layer_above(floor), voxels.resolution
    shape = (*voxels.shape[:2], voxels.shape[2] - first)
    origin = np.add(voxels.origin, (0, 0, first * resolution))
    occupied = pack(voxels.occupied()[:, :, first:])
    touched = voxelise(triangles, origin + resolution / 2, resolution, shape, _MARGIN)
    explained = occupied & pack(touched)
    # A voxel that leans on an explained one is padding, as some voxelisers add.
    unexplained = occupied & ~grown(explained)
    # The inside of a filled obstacle is far from its mesh too, but has no surface.
    surface = exposed(occupied)
    lacking = unexplained & surface
    if not lacking.any():
        return None, 0.0
    alone = spread(filled_downwards(lacking, unexplained), occupied, _JOINT)
    share = count_voxels(lacking) / count_voxels(surface)
    return _cropped(alone, shape[2], origin, resolution), share


def only_in_bodies(
    voxels: VoxelMap,
    arena: Floats,
    others: Floats,
    floor: float,
    padding: Ints,
    pads: tuple[Pad, ...],
) -> tuple[VoxelMap, VoxelDifference | None]:
    """The padded map with the surfaces above `floor` that it lacks; and those alone."""
    resolution, triangles = voxels.resolution, np.concatenate([arena, others])
    occupied = np.pad(voxels.occupied(), padding)
    origin = voxels.origin - padding[:, 0] * resolution

    first = max(math.floor((floor - origin[2]) / resolution + 0.5 + 1e-9), 0)
    above, above_origin = occupied[:, :, first:], origin + np.array([0, 0, first * resolution])
    mapped = pack(above)
    added = np.zeros_like(mapped)
    # The pads' shelves are kept out of the map on purpose, since teams have to find them.
    for part, gap, hidden in ((arena, _ARENA_GAP, pads), (others, _OTHER_GAP, ())):
        if len(part):
            surface = voxelise(part, above_origin, resolution, above.shape)
            touched = pack(surface)
            lacking = pack(without_pads(surface, above_origin, resolution, hidden)) & ~grown(
                mapped, gap
            )
            if lacking.any():
                added = added | spread(lacking, touched, gap + 1)
    if not added.any():
        return voxels, None

    # An obstacle goes on down to the floor, so that no link passes beneath it.
    floor_layers = int(voxels.floor_layers + padding[2, 0]) if voxels.floor_layers else 0
    feet = occupied[:, :, floor_layers:first]
    feet_origin = origin + np.array([0, 0, floor_layers * resolution])
    feet |= voxelise(triangles, feet_origin, resolution, feet.shape) & unpack(added, 1)
    above |= unpack(added, above.shape[2])
    completed = VoxelMap(occupied, origin, resolution, voxels.extent, floor_layers)
    return completed, _cropped(added, above.shape[2], above_origin, resolution)


def padding_for(triangles: Floats, voxels: VoxelMap, floor: float, bounds: Rectangle) -> Ints:
    """For each axis, how many voxels the map needs before and after its own.

    Outside `bounds` nothing cuts a link.
    """
    low = np.maximum(triangles.min(axis=(0, 1)), (bounds.x_min, bounds.y_min, floor))
    high = np.minimum(triangles.max(axis=(0, 1)), (bounds.x_max, bounds.y_max, math.inf))
    beyond = np.column_stack([voxels.origin - low, high - voxels.origin]) / voxels.resolution
    beyond[:, 1] -= voxels.shape
    padding: Ints = np.ceil(beyond - 1e-6).clip(0).astype(int)
    return padding


def _cropped(packed: Ints, layers: int, origin: Floats, resolution: float) -> VoxelDifference:
    xs, ys = packed.any(axis=2).nonzero()
    x, y = xs.min(), ys.min()
    voxels = unpack(packed[x : xs.max() + 1, y : ys.max() + 1], layers)
    return VoxelDifference(voxels, origin + np.array([x, y, 0]) * resolution, resolution)


def without_pads(voxels: Bools, origin: Floats, resolution: float, pads: tuple[Pad, ...]) -> Bools:
    """The same array, emptied at each pad's shelf and above it."""
    for pad in pads:
        low = (
            pad.square.x_min - _AROUND_PAD,
            pad.square.y_min - _AROUND_PAD,
            pad.height - _BELOW_PAD,
        )
        high = (pad.square.x_max + _AROUND_PAD, pad.square.y_max + _AROUND_PAD)
        x, y, z = np.floor((low - origin) / resolution + 1e-6).clip(0).astype(int)
        x_end, y_end = np.ceil((high - origin[:2]) / resolution - 1e-6).clip(0).astype(int)
        voxels[x:x_end, y:y_end, z:] = False
    return voxels
