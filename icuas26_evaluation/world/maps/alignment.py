"""Whether the arena's mesh stands where its map does."""

from itertools import product

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.geometry.surfaces import areas, cut_below
from icuas26_evaluation.geometry.voxel_map import VoxelMap

_PROBES = 2000
_SLACK, _LEAST_SLACK = 0.51, 0.03
"""In voxels, and in metres."""
_SHIFTS = [(0.0, 0.0, 0.0), *product((0.25, 0.75), repeat=3)]
"""In voxels. `binvox2bt` inserts each voxel's corner, which lowers a map by up to one voxel on each axis."""
_BESIDE = 8
"""Within this many slacks of an obstacle of the map, a surface is that obstacle's and not another one's."""
_MOST_MESH_ASTRAY = 0.05
_MOST_MAP_ASTRAY = 0.01


def check_alignment(triangles: Floats, voxels: VoxelMap, map_astray: float, name: str) -> None:
    """Raise InputError for a misplaced mesh. `map_astray` is the share of the map's surface that no body explains.

    Either may have obstacles that the other lacks. A mesh is misplaced when both do, or when its surface runs beside
    the map's obstacles instead of on them.
    """
    # The floor is left out: it is most of the surface, and looks the same however it is shifted or turned.
    above = voxels.floor_top + voxels.resolution
    probes = _points_on(cut_below(triangles, above))
    slack = max(_SLACK * voxels.resolution, _LEAST_SLACK)
    astray = probes
    for shift in np.multiply(_SHIFTS, voxels.resolution):
        missed = probes[voxels.clearance(probes - shift, above_z=-np.inf) > slack]
        astray = min(astray, missed, key=len)
        if not len(astray):
            break
    matched = len(probes) - len(astray)
    beside = np.count_nonzero(voxels.clearance(astray, above_z=above) <= _BESIDE * slack)
    mesh_astray = len(astray) / len(probes) if len(probes) else 1.0
    is_shifted = beside > _MOST_MESH_ASTRAY * (beside + matched) and mesh_astray > _MOST_MESH_ASTRAY
    if is_shifted or (mesh_astray > _MOST_MESH_ASTRAY and map_astray > _MOST_MAP_ASTRAY):
        raise InputError(
            f"{name}: the mesh does not line up with the map: {mesh_astray:.0%} of its surface is over "
            f"{slack:.2f} m from any voxel; check the model's pose and scale"
        )


def _points_on(triangles: Floats) -> Floats:
    weights = areas(triangles)
    if not weights.sum() > 0:
        return np.empty((0, 3))
    random = np.random.RandomState(0)
    chosen = triangles[random.choice(len(triangles), _PROBES, p=weights / weights.sum())]
    points: Floats = np.einsum("nc,nca->na", random.dirichlet(np.ones(3), _PROBES), chosen)
    return points
