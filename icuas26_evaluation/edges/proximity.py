"""How close a UAV's path comes to the obstacles, and whether that is a collision.

A path collides when it comes within `collision_radius` of the mesh or, without one, of the map's
voxels. The floor is no obstacle. Over each landing pad is a zone in which its shelf is none either.
The zone is the pad's square grown by `collision_radius`, from `ZONE_DEPTH` below the pad upward.
A path that crosses its border is cut there, and each part is judged by its own rule.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.geometry import surfaces
from icuas26_evaluation.geometry.points import as_segments
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.model import Pad, World

CLOSE_CALL = 1.1
"""A pass within this many crash distances is worth reporting."""
ZONE_DEPTH = 0.3
APRON = 0.1
"""A shelf may be turned, or wider than its pad, by this much. It is no obstacle this far around."""
_HIGHEST_SHELF = 0.2
"""Above the pad's configured height."""


class Call(IntEnum):
    """How close a stretch of path came, numbered as in Contact.msg."""

    CLEAR = 0
    NEAR_MISS = 1
    """A voxel alarm that the mesh cleared."""
    COLLISION = 2
    """Within the collision radius."""


class Approaches(NamedTuple):
    """A row for each stretch of path, or for its worst part where the rule changes along it.

    A stretch that is not finite is CLEAR, with NaN for all else.
    """

    call: Ints
    clearance: Floats
    """To the mesh if in use, else to the voxels. 0 inside a solid; infinite with no obstacle."""
    voxel_distance: Floats
    """May be infinite where the call is Call.CLEAR and the clearance is over 1.25 thresholds."""
    mesh_distance: Floats
    """NaN where the mesh is not in use."""
    threshold: Floats
    """The crash distance; 0 where the check is off, as in a pad's zone without a mesh."""
    position: Floats
    """Shape (n, 3): where the UAV really was when closest, also if it was checked as if higher."""
    nearest: Floats
    """Shape (n, 3): the closest point of the obstacle; NaN with no obstacle."""


class Proximity:
    def __init__(self, world: World, settings: Settings) -> None:
        # Imported late, so that reading a log does not load the compiler.
        from icuas26_evaluation.geometry.kernels import specialise
        from icuas26_evaluation.geometry.kernels.approaches import CollisionRules, check_stretches
        from icuas26_evaluation.geometry.kernels.triangles import count_solids
        from icuas26_evaluation.geometry.mesh import build_tree
        from icuas26_evaluation.geometry.voxel_map import VoxelMap

        voxels = world.voxels or VoxelMap.open_space()
        mesh = world.mesh if settings.collision_geometry == "mesh" else None
        triangles = mesh.triangles if mesh else np.empty((0, 3, 3))
        lowest = float(settings.min_obstacle_z)
        voxel_floor = max(lowest, voxels.floor_top)
        floor = surfaces.floor_height(triangles, voxels, lowest)
        obstacles = surfaces.cut_below(triangles, floor)
        tree = build_tree(obstacles, surfaces.bounds_a_solid(obstacles, max(floor, voxel_floor)))
        first_layer = voxels.first_layer_above(voxel_floor)
        radius = 0.0 if settings.collision_method == "glitch" else float(settings.collision_radius)
        first_layer_bottom = max(lowest, voxels.layer_bottom(first_layer))
        base_solids = count_solids(tree, (*world.base.centre, floor), np.empty((0, 6)))
        rules = CollisionRules(
            radius=radius,
            apron=APRON,
            hull_radius=min(float(settings.hull_radius), radius),
            use_mesh=mesh is not None,
            first_layer=first_layer,
            lowest_for_voxels=min(first_layer_bottom, voxel_floor + voxels.resolution / 2),
            lowest_for_mesh=floor,
            solids_around_base=abs(base_solids),
            calls=(int(Call.CLEAR), int(Call.NEAR_MISS), int(Call.COLLISION)),
        )
        level = surfaces.level_ones(obstacles)
        zones = [
            (*zone_of(pad, settings.collision_radius), *shelf_box(pad, level)) for pad in world.pads
        ]
        self._arena = (voxels.grid, tree, np.array(zones, dtype=np.float64).reshape(-1, 11), rules)
        self._shelves = table = np.empty((len(zones), 6))
        arguments = table, table, table, np.empty(0, np.uint8), table
        self._kernel = specialise(check_stretches, *self._arena, *arguments)

    def check(self, starts: Floats, ends: Floats) -> Approaches:
        """Judge the straight stretches between two (n, 3) arrays. A lone pose is start and end."""
        starts, ends = as_segments(starts, ends)
        calls, found = np.empty(len(starts), np.uint8), np.empty((len(starts), 10))
        self._kernel(*self._arena, starts, ends, self._shelves, calls, found)
        columns = found.T
        distances = columns[0], columns[1], columns[2], columns[3]
        return Approaches(calls, *distances, found[:, 4:7], found[:, 7:])


def zone_of(pad: Pad, margin: float) -> tuple[float, float, float, float, float]:
    """x and y of the low corner, x and y of the high corner, and the bottom. A zone has no top."""
    square = pad.square
    low = square.x_min - margin, square.y_min - margin
    return *low, square.x_max + margin, square.y_max + margin, pad.height - ZONE_DEPTH


def shelf_box(pad: Pad, level: Floats) -> tuple[float, ...]:
    """The box around the pad's square, from the zone's bottom up to the mesh's real surface."""
    low, high = level.min(axis=1), level.max(axis=1)
    centre = pad.square.centre
    under_centre = ((low[:, :2] <= centre) & (high[:, :2] >= centre)).all(axis=1)
    tops = high[under_centre & (high[:, 2] <= pad.height + _HIGHEST_SHELF + surfaces.ROUNDING), 2]
    x_min, y_min, x_max, y_max, bottom = zone_of(pad, APRON)
    return x_min, y_min, bottom, x_max, y_max, tops.max(initial=bottom) + surfaces.ROUNDING
