"""A collision mesh, with exact distances to paths."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from icuas26_evaluation.arrays import Bools, Floats
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.geometry.kernels.tree_building import grow_tree
from icuas26_evaluation.geometry.kernels.triangles import Tree, measure_segments
from icuas26_evaluation.geometry.points import as_segments
from icuas26_evaluation.geometry.surfaces import areas, cut_below

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from icuas26_evaluation.geometry.voxel_map import VoxelMap

_PROBES = 2000
_LEAST_SLACK = 0.03
_MOST_MESH_ASTRAY = 0.05
_MOST_VOXELS_ASTRAY = 0.01


class Nearest(NamedTuple):
    """Where segments come closest to a surface."""

    distance: Floats
    """Shape (n,): 0 where the segment meets the surface, infinite without triangles, NaN if it is not finite."""
    on_path: Floats
    """Shape (n, 3)."""
    on_surface: Floats
    """Shape (n, 3)."""


class Mesh:
    """A surface of triangles, in metres."""

    def __init__(self, triangles: "ArrayLike") -> None:
        """`triangles` has the shape (n, 3, 3): triangle, corner, axis."""
        self.triangles: Floats = np.array(triangles, dtype=np.float64).reshape(-1, 3, 3)

    def nearest(self, starts: "ArrayLike", ends: "ArrayLike") -> Nearest:
        """For two (n, 3) arrays, the closest approach of each segment to the surface."""
        first, second = as_segments(starts, ends)
        found = np.full((len(first), 7), np.nan)
        measure_segments(self._tree, first, second, np.empty((0, 6)), found)
        return Nearest(found[:, 0], found[:, 1:4], found[:, 4:])

    @cached_property
    def _tree(self) -> Tree:
        return build_tree(self.triangles, np.zeros(len(self.triangles), dtype=bool))


def build_tree(triangles: Floats, closed: Bools) -> Tree:
    """`closed` says which triangles bound a solid."""
    items = np.empty((len(triangles), 7))
    items[:, :3], items[:, 3:6], items[:, 6] = triangles.min(axis=1), triangles.max(axis=1), np.arange(len(items))
    boxes, links = np.zeros((2 * len(items) + 2, 6)), np.zeros((2 * len(items) + 2, 4), dtype=np.int32)
    nodes = grow_tree(items, boxes, links)
    rows = np.column_stack([triangles.reshape(-1, 9), closed])[items[:, 6].astype(int)]
    return Tree(boxes[:nodes], links[:nodes], np.ascontiguousarray(rows))


def check_alignment(mesh: Mesh, voxels: "VoxelMap", name: str) -> None:
    """Raise InputError unless the mesh and the map show the same obstacles in the same places."""
    random = np.random.RandomState(0)
    # The floor is left out: it is most of the surface, and looks the same however it is shifted or turned.
    above = voxels.floor_top + voxels.resolution
    slack = max(0.51 * voxels.resolution, _LEAST_SLACK)
    mesh_to_map = voxels.clearance(_points_on(cut_below(mesh.triangles, above), random), above_z=-np.inf)
    _require_close(mesh_to_map, slack, _MOST_MESH_ASTRAY, name, "of its surface is over {:.2f} m from any voxel")

    distance, on_voxels = voxels.nearest(random.uniform(*voxels.extent, (_PROBES, 3)), above_z=above)
    exposed = on_voxels[(distance > 0) & np.isfinite(distance)]
    slack = max(2.5 * voxels.resolution, _LEAST_SLACK)
    map_to_mesh = mesh.nearest(exposed, exposed).distance
    _require_close(map_to_mesh, slack, _MOST_VOXELS_ASTRAY, name, "of the map's surface is over {:.2f} m from it")


def _points_on(triangles: Floats, random: np.random.RandomState) -> Floats:
    weights = areas(triangles)
    if not weights.sum() > 0:
        return np.empty((0, 3))
    chosen = triangles[random.choice(len(triangles), _PROBES, p=weights / weights.sum())]
    points: Floats = np.einsum("nc,nca->na", random.dirichlet(np.ones(3), _PROBES), chosen)
    return points


def _require_close(distances: Floats, slack: float, most: float, name: str, finding: str) -> None:
    astray = np.count_nonzero(distances > slack) / max(len(distances), 1)
    if astray > most:
        raise InputError(
            f"{name}: the mesh does not line up with the map: {astray:.0%} {finding.format(slack)}; "
            "check the model's pose and scale, or set collision_geometry to octomap"
        )
