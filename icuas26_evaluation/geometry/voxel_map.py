"""A map of occupied voxels, with exact line of sight and exact clearance."""

import hashlib
import math
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Point
from icuas26_evaluation.geometry.kernels.blocks import merge_cells
from icuas26_evaluation.geometry.kernels.voxels import cast_segments, measure_points
from icuas26_evaluation.geometry.packed_voxels import pack, unpack
from icuas26_evaluation.geometry.points import as_points, as_segments
from icuas26_evaluation.geometry.voxel_grid import bits_to_fit, build_grid, coarsen

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MOST_BOXES = 20_000
_MOST_CELLS_TO_MERGE = 40_000_000
_FLOOR_COVER = 0.75
_FLOOR_STARTS_BELOW = 1.0
_FLOOR_FLATNESS = 3.0


class VoxelMap:
    """Lengths are metres. Unknown space, and all space outside the map, is free."""

    def __init__(
        self,
        occupied: Bools,
        origin: "ArrayLike",
        resolution: float,
        extent: "tuple[ArrayLike, ArrayLike] | None" = None,
        floor_layers: int | None = None,
    ) -> None:
        """`origin` is the low corner of `occupied[0, 0, 0]`.

        `extent` and `floor_layers` are worked out unless they are given.
        """
        occupied = np.asarray(occupied, dtype=bool)
        if occupied.ndim != 3 or occupied.size == 0 or not 0 < resolution < math.inf:
            raise ValueError(
                "a map needs a 3-D array with at least one voxel, and a positive resolution"
            )
        self.resolution = float(resolution)
        self.origin = _point(origin)
        self.shape = occupied.shape
        low, high = extent or (origin, np.add(origin, np.multiply(occupied.shape, resolution)))
        self.extent = (_point(np.round(low, 9)), _point(np.round(high, 9)))
        """The low and the high corner of the map."""
        self._packed = pack(occupied)
        if floor_layers is None:
            floor_layers = self._count_floor_layers(occupied)
        self.floor_layers = floor_layers
        """How many of the lowest layers are the floor slab."""
        self.floor_top = (
            self.layer_bottom(floor_layers) if floor_layers else min(self.origin[2], 0.0)
        )
        """The top of the floor slab. Without one, the lower of zero and the map's bottom."""
        self.grid = build_grid(occupied, self._packed, self.origin, self.resolution, floor_layers)
        """The tables that the kernels search."""

    @classmethod
    def open_space(cls) -> "VoxelMap":
        """A map with no obstacle."""
        return cls(np.zeros((1, 1, 1), dtype=bool), (0.0, 0.0, 0.0), 1.0)

    def digest(self) -> str:
        """The same for maps with the same voxels, whichever file they came from."""
        place = repr((self.shape, self.resolution, np.round(self.origin, 6).tolist())).encode()
        return hashlib.sha256(place + self._packed.tobytes()).hexdigest()

    def occupied(self) -> Bools:
        """A copy of the array that the map was made from."""
        return unpack(self._packed, self.shape[2])

    def blocked(self, starts: "ArrayLike", ends: "ArrayLike") -> Bools:
        """For two (n, 3) arrays, whether each segment is finite and meets an occupied voxel."""
        first, second = as_segments(starts, ends)
        hits = np.empty(len(first))
        cast_segments(self.grid, first, second, hits)
        return hits >= 0

    def clearance(self, points: "ArrayLike", above_z: float = 0.3) -> Floats:
        """Each point's distance to the nearest occupied voxel whose centre is above `above_z`.

        0 inside one, infinite if there is none, and NaN for a point that is not finite.
        """
        return self.nearest(points, above_z)[0]

    def nearest(self, points: "ArrayLike", above_z: float = 0.3) -> tuple[Floats, Floats]:
        """`clearance`, and the (n, 3) points on the voxels to which it is measured."""
        queries = as_points(points)
        found = np.full((len(queries), 4), np.nan)
        measure_points(self.grid, queries, self.first_layer_above(above_z), found)
        return found[:, 0].copy(), found[:, 1:]

    def boxes(self, most: int = MOST_BOXES) -> Floats:
        """The obstacles above the floor as disjoint boxes, in rows of low and high corner.

        They are exact where `most` boxes suffice. Otherwise they are made of larger voxels, and
        cover a little more.
        """
        rows = np.empty((max(most, 1), 6), dtype=np.int64)
        for bits in count(bits_to_fit(self.shape, _MOST_CELLS_TO_MERGE)):
            used = merge_cells(
                coarsen(self._packed, range(self.floor_layers, self.shape[2]), bits), rows
            )
            if used >= 0:
                break
        corners = np.minimum(
            (rows[:used].reshape(-1, 2, 3) << bits) + np.array([0, 0, self.floor_layers]),
            self.shape,
        )
        boxes: Floats = np.round(corners * self.resolution + self.origin, 9).reshape(-1, 6)
        return boxes

    def first_layer_above(self, z: float) -> int:
        """The lowest layer whose centre is above `z`. A rounding error is not above."""
        layer = (z - self.origin[2]) / self.resolution + 0.5 + 1e-9
        return int(min(max(layer, 0), self.shape[2]))

    def layer_bottom(self, layer: int) -> float:
        """The height at which a layer of voxels starts."""
        return round(self.origin[2] + layer * self.resolution, 9)

    def _count_floor_layers(self, occupied: Bools) -> int:
        """A floor is a wide, low slab under most of the map.

        It may be hollow, so its highest full layer counts.
        """
        columns = self._packed.any(axis=2)
        if not columns.any():
            return 0
        width, depth = (np.ptp(np.flatnonzero(columns.any(axis=axis))) + 1 for axis in (1, 0))
        cover = np.count_nonzero(occupied, axis=(0, 1)) / (width * depth)
        low = cover[: self.first_layer_above(_FLOOR_STARTS_BELOW + self.resolution / 2)]
        if low.max(initial=0) < _FLOOR_COVER:
            return 0
        full = np.append(cover >= 0.95 * low.max(), False)
        layers = int(np.flatnonzero(full[: len(low)])[-1])
        layers += int(np.argmin(full[layers:]))
        is_flat = self.layer_bottom(layers) * _FLOOR_FLATNESS <= min(width, depth) * self.resolution
        return layers if is_flat else 0


def _point(values: "ArrayLike") -> Point:
    x, y, z = np.asarray(values, dtype=np.float64).tolist()
    return x, y, z
