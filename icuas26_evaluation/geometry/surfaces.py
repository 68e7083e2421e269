"""What the parts of a mesh are: floor, solid or shelf. Triangles have the shape (n, 3, 3)."""

from typing import TYPE_CHECKING

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from icuas26_evaluation.geometry.voxel_map import VoxelMap

ROUNDING = 1e-4
"""More than single precision moves a corner, in metres."""
_LEVEL = 0.9
_RAISED_FLOOR = 0.05
_CRACK = 0.1
"""The mean width, in metres, of a hole that no UAV gets through."""


def areas(triangles: Floats) -> Floats:
    """Each triangle's area."""
    result: Floats = np.linalg.norm(normals(triangles), axis=1) / 2
    return result


def level_ones(triangles: Floats) -> Floats:
    """The triangles that something could stand on."""
    level: Floats = triangles[np.abs(normals(triangles)[:, 2]) > _LEVEL * 2 * areas(triangles)]
    return level


def floor_height(triangles: Floats, voxels: "VoxelMap", at_least: float) -> float:
    """The height up to which the mesh is floor. The map's slab can be much thicker."""
    level = level_ones(triangles)
    tops = level[:, :, 2].max(axis=1)
    in_slab = (tops > at_least) & (tops <= voxels.floor_top + voxels.resolution / 2 + ROUNDING)
    width, depth, _ = np.subtract(voxels.extent[1], voxels.extent[0])
    is_raised = areas(level[in_slab]).sum() > _RAISED_FLOOR * width * depth
    return float(tops[in_slab].max()) if is_raised else at_least


def cut_below(triangles: Floats, height: float) -> Floats:
    """The part of the surface that is above `height`, facing as before."""
    above = triangles[:, :, 2] > height + ROUNDING
    corners_above = above.sum(axis=1)
    a, b, c = _starting_at(triangles[corners_above == 1], above[corners_above == 1].argmax(axis=1))
    tips = np.stack([a, _descend(a, b, height), _descend(a, c, height)], axis=1)
    a, b, c = _starting_at(triangles[corners_above == 2], above[corners_above == 2].argmin(axis=1))
    under_b, under_c = _descend(b, a, height), _descend(c, a, height)
    stumps = np.stack([under_b, b, c], axis=1), np.stack([under_b, c, under_c], axis=1)
    kept: Floats = np.concatenate([triangles[corners_above == 3], tips, *stumps])
    return kept


def bounds_a_solid(triangles: Floats, floor: float) -> Bools:
    """Which triangles are in a connected surface with no opening above `floor` but cracks."""
    corners = _numbered(np.rint(triangles.reshape(-1, 3) / (ROUNDING / 10)))
    tails, heads = corners, np.roll(corners.reshape(-1, 3), -1, axis=1).ravel()
    edges = _numbered(np.column_stack([np.minimum(tails, heads), np.maximum(tails, heads)]))
    # A closed surface runs along each of its edges as often one way as the other.
    unmatched = np.bincount(edges, weights=np.sign(heads - tails))[edges] != 0
    aloft = triangles[:, :, 2] > floor + ROUNDING
    is_rim = unmatched & (aloft | np.roll(aloft, -1, axis=1)).ravel()
    surface = _components(tails, heads)[tails]
    rims = np.flatnonzero(is_rim)
    points, following = triangles.reshape(-1, 3), rims - rims % 3 + (rims + 1) % 3
    rim_labels = _components(tails[rims], heads[rims])[tails[rims]]
    first, area, perimeter = _holes(rim_labels, points[rims], points[following])
    holed = surface[rims[first]]
    # The border of a narrow sheet looks like a crack too, but is as large as the sheet.
    surface_area = np.bincount(surface[::3], areas(triangles))[holed]
    is_crack = (2 * area <= _CRACK * perimeter) & (100 * area <= surface_area)
    closed: Bools = np.isin(surface[::3], holed[~is_crack], invert=True)
    return closed


def _holes(labels: Ints, starts: Floats, ends: Floats) -> tuple[Ints, Floats, Floats]:
    """For each label's edges: the first of them, the area that they span, and their length."""
    _, first, hole = np.unique(labels, return_index=True, return_inverse=True)
    fans = np.stack([starts[first][hole], starts, ends], axis=1)
    return (
        first,
        np.bincount(hole, areas(fans)),
        np.bincount(hole, np.linalg.norm(ends - starts, axis=1)),
    )


def normals(triangles: Floats) -> Floats:
    """Each triangle's normal, as long as twice its area."""
    crossed: Floats = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return crossed


def _starting_at(triangles: Floats, first: Ints) -> list[Floats]:
    return [triangles[np.arange(len(triangles)), (first + turn) % 3] for turn in range(3)]


def _descend(upper: Floats, lower: Floats, height: float) -> Floats:
    fraction = np.minimum((upper[:, 2:] - height) / (upper[:, 2:] - lower[:, 2:]), 1.0)
    points: Floats = upper + fraction * (lower - upper)
    return points


def _numbered(rows: "Floats | Ints") -> Ints:
    """A number for each row, the same for equal rows."""
    order = np.lexsort(rows.T)
    numbers = np.zeros(len(rows), dtype=np.int64)
    numbers[order[1:]] = np.cumsum(np.diff(rows[order], axis=0).any(axis=1))
    return numbers


def _components(tails: Ints, heads: Ints) -> Ints:
    from scipy.sparse import coo_matrix, csgraph

    size = int(tails.max(initial=0)) + 1
    graph = coo_matrix((np.ones(len(tails), dtype=bool), (tails, heads)), shape=(size, size))
    labels: Ints = csgraph.connected_components(graph, directed=False)[1]
    return labels
