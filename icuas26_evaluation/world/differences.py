"""Obstacles that only the map has, and those that only the bodies have. The last axis of every array is height."""

import math
from dataclasses import dataclass

import numpy as np

from icuas26_evaluation.arrays import Bools, Floats
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.geometry.voxelising import grown, spread, voxelise
from icuas26_evaluation.world.model import Pad, Rectangle
from icuas26_evaluation.world.octomap_file import MAX_VOXELS
from icuas26_evaluation.world.remarks import listed

_MARGIN = 0.75
"""In voxels, around the middle of where a shifted map may have put a surface."""
_ARENA_GAP, _OTHER_GAP = 3, 1
"""A surface is in the map if a voxel is this many voxels from it. A voxeliser drops the arena's finest parts."""
_AROUND_PAD, _BELOW_PAD = 0.15, 0.3
"""In metres."""
_JOINT = 3
"""How many voxels an obstacle is followed towards one that both have, so that no gap opens between them."""


@dataclass(frozen=True)
class Difference:
    """Voxels on the map's lattice."""

    voxels: Bools
    origin: Floats
    resolution: float

    def places(self) -> str:
        """Where its connected parts stand, for a note."""
        from scipy import ndimage

        parts = ndimage.find_objects(ndimage.label(self.voxels.any(axis=2), np.ones((3, 3)))[0])
        middles = np.array([[(each.start + each.stop) / 2 for each in part] for part in parts])
        return listed([f"({x:.1f}, {y:.1f})" for x, y in (middles * self.resolution + self.origin[:2]).round(1) + 0.0])


def only_in_map(voxels: VoxelMap, triangles: Floats, floor: float) -> tuple[Difference | None, float]:
    """The map's obstacles above `floor` that no triangle explains, and their share of its surface."""
    first, resolution = voxels.first_layer_above(floor), voxels.resolution
    occupied = voxels.occupied()[:, :, first:]
    origin = np.add(voxels.origin, (0, 0, first * resolution))
    explained = occupied & voxelise(triangles, origin + resolution / 2, resolution, occupied.shape, _MARGIN)
    # A voxel that leans on an explained one is padding, as some voxelisers add.
    unexplained = occupied & ~grown(explained)
    if not unexplained.any():
        return None, 0.0
    # The inside of a filled obstacle is far from its mesh too, but has no surface.
    free = np.pad(~occupied, ((1, 1), (1, 1), (0, 1)), constant_values=True)
    surface = occupied & grown(free)[1:-1, 1:-1, :-1]
    exposed = unexplained & surface
    if not exposed.any():
        return None, 0.0

    from scipy import ndimage

    labels, count = ndimage.label(unexplained)
    is_exposed = np.zeros(count + 1, dtype=bool)
    is_exposed[labels[exposed]] = True
    alone = spread(is_exposed[labels], occupied, _JOINT)
    return Difference(alone, origin, resolution), np.count_nonzero(exposed) / np.count_nonzero(surface)


def only_in_bodies(
    voxels: VoxelMap, arena: Floats, others: Floats, floor: float, bounds: Rectangle, pads: tuple[Pad, ...]
) -> tuple[VoxelMap, Difference | None]:
    """The map with the surfaces above `floor` that it lacks, and those alone. Outside `bounds` they cut no link."""
    resolution, occupied = voxels.resolution, voxels.occupied()
    corners = np.concatenate([arena, others]).reshape(-1, 3)
    low = np.maximum(corners.min(axis=0), (bounds.x_min, bounds.y_min, floor))
    high = np.minimum(corners.max(axis=0), (bounds.x_max, bounds.y_max, math.inf))
    before = np.ceil((voxels.origin - low) / resolution - 1e-6).clip(0).astype(int)
    after = np.ceil((high - voxels.origin) / resolution - occupied.shape - 1e-6).clip(0).astype(int)
    if math.prod((before + after + occupied.shape).tolist()) > MAX_VOXELS:
        raise InputError(
            f"with the SDF's obstacles, the map would span more than the limit of {MAX_VOXELS:,} voxels; "
            "use larger voxels or smaller bounds"
        )
    occupied = np.pad(occupied, np.column_stack([before, after]))
    origin = voxels.origin - before * resolution

    first = max(math.floor((floor - origin[2]) / resolution + 0.5 + 1e-9), 0)
    above, above_origin = occupied[:, :, first:], origin + np.array([0, 0, first * resolution])
    added = np.zeros_like(above)
    for triangles, gap in ((arena, _ARENA_GAP), (others, _OTHER_GAP)):
        if len(triangles):
            touched = voxelise(triangles, above_origin, resolution, above.shape)
            lacking = touched & ~grown(above, gap)
            # The pads' shelves are kept out of the map on purpose, since teams have to find them.
            clear_pads(lacking, above_origin, resolution, pads if triangles is arena else ())
            if lacking.any():
                added |= spread(lacking, touched, gap + 1)
    if not added.any():
        return voxels, None

    # An obstacle goes on down to the floor, so that no link passes beneath it.
    floor_layers = voxels.floor_layers + before[2] if voxels.floor_layers else 0
    feet = occupied[:, :, floor_layers:first]
    touched = voxelise(
        np.concatenate([arena, others]), origin + np.array([0, 0, floor_layers * resolution]), resolution, feet.shape
    )
    feet |= touched & added[:, :, :1]
    above |= added
    completed = VoxelMap(occupied, origin, resolution, voxels.extent, int(floor_layers))
    return completed, Difference(added, above_origin, resolution)


def clear_pads(voxels: Bools, origin: Floats, resolution: float, pads: tuple[Pad, ...]) -> None:
    """Empty the voxels of each pad's shelf, and all above them."""
    for pad in pads:
        low = (pad.square.x_min - _AROUND_PAD, pad.square.y_min - _AROUND_PAD, pad.height - _BELOW_PAD)
        high = (pad.square.x_max + _AROUND_PAD, pad.square.y_max + _AROUND_PAD)
        x, y, z = np.floor((low - origin) / resolution + 1e-6).clip(0).astype(int)
        x_end, y_end = np.ceil((high - origin[:2]) / resolution - 1e-6).clip(0).astype(int)
        voxels[x:x_end, y:y_end, z:] = False
