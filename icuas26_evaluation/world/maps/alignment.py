"""Whether the arena's mesh stands where its map does.

Random points on the mesh are matched with the map's voxels. Either file may have obstacles that
the other lacks. A mesh is misplaced when both do, or when its surface runs beside the map's
obstacles instead of on them.
"""

from itertools import product

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.geometry.surfaces import areas, cut_below
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.world.problems import WorldFileError

_PROBES = 2000
_TOLERANCE, _MIN_TOLERANCE = 0.51, 0.03
"""In voxels, and in metres."""
_SHIFTS = [(0.0, 0.0, 0.0), *product((0.25, 0.75), repeat=3)]
"""In voxels. `binvox2bt` inserts each voxel's corner, which shifts a map by up to one voxel."""
_BESIDE = 8
"""Within this many tolerances of an obstacle of the map, a surface belongs to that obstacle."""
_MAX_MESH_ONLY = 0.05
_MAX_MAP_ONLY = 0.01


def check_alignment(triangles: Floats, voxels: VoxelMap, map_only: float, name: str) -> None:
    """Raises WorldFileError. `map_only` is the share of the map's surface that no body explains."""
    # The floor is left out: it is most of the surface, and looks the same however it is moved.
    above = voxels.floor_top + voxels.resolution
    probes = _points_on(cut_below(triangles, above))
    tolerance = max(_TOLERANCE * voxels.resolution, _MIN_TOLERANCE)
    unmatched = probes
    for shift in np.multiply(_SHIFTS, voxels.resolution):
        missed = probes[voxels.clearance(probes - shift, above_z=-np.inf) > tolerance]
        unmatched = min(unmatched, missed, key=len)
        if not len(unmatched):
            break
    matched = len(probes) - len(unmatched)
    beside = np.count_nonzero(voxels.clearance(unmatched, above_z=above) <= _BESIDE * tolerance)
    mesh_only = len(unmatched) / len(probes) if len(probes) else 1.0
    is_shifted = beside > _MAX_MESH_ONLY * (beside + matched)
    if mesh_only > _MAX_MESH_ONLY and (is_shifted or map_only > _MAX_MAP_ONLY):
        cause = (
            f"the mesh does not line up with the map: {mesh_only:.0%} of its surface is over "
            f"{tolerance:.2f} m from any voxel"
        )
        raise WorldFileError(name, cause, "check the model's pose and scale")


def _points_on(triangles: Floats) -> Floats:
    weights = areas(triangles)
    if not weights.sum() > 0:
        return np.empty((0, 3))
    random = np.random.RandomState(0)
    chosen = triangles[random.choice(len(triangles), _PROBES, p=weights / weights.sum())]
    points: Floats = np.einsum("nc,nca->na", random.dirichlet(np.ones(3), _PROBES), chosen)
    return points
