"""Maps and meshes made of boxes. A box is (x0, y0, z0, x1, y1, z1)."""

from itertools import product

import numpy as np

from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.world.model import Rectangle, World

# Corner 4x + 2y + z; each face runs anticlockwise seen from outside.
_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
_TRIANGLES = [triangle for a, b, c, d in _FACES for triangle in ((a, b, c), (a, c, d))]


def voxels_of(boxes, resolution=0.1):
    """The smallest map in which every voxel that a box reaches into is occupied."""
    corners = np.array(boxes, dtype=float).reshape(-1, 2, 3) / resolution
    lows = np.floor(corners[:, 0] + 1e-6).astype(int)
    highs = np.maximum(np.ceil(corners[:, 1] - 1e-6).astype(int), lows + 1)
    origin = lows.min(axis=0)
    occupied = np.zeros(highs.max(axis=0) - origin, dtype=bool)
    for low, high in zip(lows - origin, highs - origin, strict=True):
        occupied[tuple(map(slice, low, high))] = True
    return VoxelMap(occupied, origin * resolution, resolution)


def mesh_of(boxes):
    """Twelve triangles a box, facing outward."""
    corners = [list(product(*zip(box[:3], box[3:], strict=True))) for box in boxes]
    return Mesh(np.array(corners, dtype=float).reshape(-1, 8, 3)[:, _TRIANGLES])


def world_of(boxes, pads=(), resolution=0.1, mesh=True):
    """Its map and mesh show the boxes. The base is the square metre around the origin."""
    voxels = voxels_of(boxes, resolution)
    return World(
        "boxes",
        Rectangle(-0.5, -0.5, 0.5, 0.5),
        tuple(pads),
        voxels=voxels,
        mesh=mesh_of(boxes) if mesh else None,
    )
