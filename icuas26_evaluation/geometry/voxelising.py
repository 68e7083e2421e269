"""Between triangles and arrays of voxels."""

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Point
from icuas26_evaluation.geometry.kernels.rasterising import mark_touched
from icuas26_evaluation.geometry.surfaces import areas, normals

_INWARD = 0.01
"""In voxels. A face that lies on the border of two voxels belongs to the one inside its solid."""
_BOX_FACES = ("130", "410", "032", "240", "173", "514", "571", "372", "642", "276", "654", "756")
"""The corners of a box's triangles, which face outwards. Corner (x, y, z) is 4x + 2y + z."""


def voxelise(
    triangles: Floats,
    origin: "Point | Floats",
    resolution: float,
    shape: tuple[int, ...],
    margin: float = 0.0,
) -> Bools:
    """Which voxels the surface touches, or comes within `margin` voxels of on every axis."""
    facing = normals(triangles)
    lengths = np.maximum(np.linalg.norm(facing, axis=1, keepdims=True), 1e-300)
    corners = (triangles - origin) / resolution - _INWARD * (facing / lengths)[:, None]
    main_axis = np.abs(facing).argmax(axis=1)
    # In a bordered copy every turn of the axes is strided alike, so the kernel is compiled once.
    bordered = np.zeros(np.add(shape, 2), dtype=bool)
    voxels: Bools = bordered[1:-1, 1:-1, 1:-1]
    for axis in range(3):
        order = [(axis + 1) % 3, (axis + 2) % 3, axis]
        rows = np.ascontiguousarray(corners[main_axis == axis][:, :, order].reshape(-1, 9))
        mark_touched(rows, float(margin), voxels.transpose(order))
    return voxels


def voxels_covered(triangles: Floats, resolution: float, low: Floats, high: Floats) -> float:
    """The work of voxelising: about how many voxels each triangle touches in a box, summed."""
    sides = np.sort(np.ptp(triangles.clip(low, high), axis=1), axis=1) / resolution
    return float(
        (
            np.minimum(areas(triangles) / resolution**2, sides[:, 1] * sides[:, 2]) + sides[:, 2]
        ).sum()
    )


def box_triangles(boxes: Floats) -> Floats:
    """The closed surfaces of boxes, which are rows of low and high corner."""
    corners = boxes.reshape(-1, 2, 1, 3)
    is_high = [(corner & 4, corner & 2, corner & 1) for corner in map(int, "".join(_BOX_FACES))]
    triangles: Floats = np.where(is_high, corners[:, 1], corners[:, 0]).reshape(-1, 3, 3)
    return triangles
