"""A collision mesh, with exact distances to paths."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.geometry.kernels.tree_building import grow_tree
from icuas26_evaluation.geometry.kernels.triangles import Tree, measure_segments
from icuas26_evaluation.geometry.points import as_segments

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Nearest(NamedTuple):
    """Where segments come closest to a surface."""

    distance: Floats
    """Shape (n,). Infinite without triangles, and NaN for a segment that is not finite."""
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
    items[:, :3], items[:, 3:6] = triangles.min(axis=1), triangles.max(axis=1)
    items[:, 6] = np.arange(len(items))
    most_nodes = 2 * len(items) + 2
    boxes, links = np.zeros((most_nodes, 6)), np.zeros((most_nodes, 4), dtype=np.int32)
    nodes = grow_tree(items, boxes, links)
    rows = np.column_stack([triangles.reshape(-1, 9), closed])[items[:, 6].astype(int)]
    return Tree(boxes[:nodes], links[:nodes], np.ascontiguousarray(rows))
