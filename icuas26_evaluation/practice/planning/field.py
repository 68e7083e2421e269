"""How far points and lines of sight are from the walls, seen from above."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.geometry.kernels import kernel
from icuas26_evaluation.geometry.kernels.primitives import is_finite, minus, put_point
from icuas26_evaluation.geometry.kernels.voxels import Grid, nearest_voxel
from icuas26_evaluation.geometry.points import as_points, as_segments
from icuas26_evaluation.geometry.voxel_map import VoxelMap

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class SightMargins(NamedTuple):
    """Each array has a row for each line."""

    margins: Floats
    """The distance from the line to the nearest wall, and 0 if it meets one."""
    shares: Floats
    """Where the line is nearest to that wall: 0 at its start, and 1 at its end."""
    walls: Floats
    """The nearest point of that wall, with z = 0. NaN if there is none within `most`."""


class DistanceField:
    """A wall is any column of the map that is occupied between `low` and `high` above the floor.

    Distances are exact and in the plane, so the z of a point is ignored.
    """

    def __init__(self, voxels: VoxelMap, low: float = 0.3, high: float = 4.0) -> None:
        self.floor = max(voxels.floor_top, 0.0)
        first, last = map(voxels.first_layer_above, (self.floor + low, self.floor + high))
        columns = np.asarray(voxels.occupied()[:, :, first:last].any(axis=2, keepdims=True))
        origin = (*voxels.origin[:2], -voxels.resolution / 2)
        self._plan = VoxelMap(columns, origin, voxels.resolution, floor_layers=0)

    def nearest(self, points: "ArrayLike") -> tuple[Floats, Floats]:
        """For (n, 3) points, the distance to the nearest wall, and the nearest point on it."""
        return self._plan.nearest(as_points(points) * (1, 1, 0), above_z=-math.inf)

    def sight(self, starts: "ArrayLike", ends: "ArrayLike", most: float = math.inf) -> SightMargins:
        """The margins of the lines between two (n, 3) arrays.

        It looks no further than `most`, which is faster, and gives a margin of `most` beyond that.
        """
        first, second = as_segments(starts, ends)
        found = np.full((len(first), 5), np.nan)
        _measure_lines(self._plan.grid, first, second, float(most), found)
        return SightMargins(found[:, 0], found[:, 1], found[:, 2:])


@kernel
def _measure_lines(grid: Grid, starts: Floats, ends: Floats, most: float, found: Floats) -> None:
    for row in range(len(starts)):
        start, end = (starts[row, 0], starts[row, 1], 0.0), (ends[row, 0], ends[row, 1], 0.0)
        if is_finite(minus(end, start)):
            squared, share, wall = nearest_voxel(grid, start, end, 0, most)
            found[row, 0], found[row, 1] = min(math.sqrt(squared), most), share
            put_point(found, row, 2, wall)
