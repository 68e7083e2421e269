"""What a UAV could stand on, or have flown through."""

from collections.abc import Iterable, Sequence
from itertools import chain, product
from math import dist, floor
from typing import NamedTuple

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.hull import HALF_HEIGHT
from icuas26_evaluation.edges.proximity import APRON, shelf_box
from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.geometry.surfaces import level_ones
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import Pad, World

ON_SURFACE = 0.06
"""A UAV is on a surface when it is at most this far above where it would stand."""
PAD_HEIGHT_TOLERANCE = 0.2
_BELOW = HALF_HEIGHT + ON_SURFACE
_SUNKEN = 0.01  # an estimate dips into a surface after a hard landing
_NEAR_SHELF = 0.5  # a step that touched a shelf ends no farther from it


class Shelf(NamedTuple):
    """The part of the mesh that a pad's zone leaves out."""

    mesh: Mesh
    top: float
    centre: Point
    radius: float
    """Of a sphere that holds it."""


class Surfaces:
    """The mesh where that is in use, else the map above its floor."""

    def __init__(self, world: World, settings: Settings) -> None:
        self._mesh = world.mesh if settings.collision_geometry == "mesh" else None
        self._voxels = world.voxels
        self._pads = world.pads
        self._lowest = settings.min_obstacle_z
        if self._voxels and not self._mesh:
            self._lowest = max(self._lowest, self._voxels.floor_top + 1e-3)
        self._shelves: dict[Pad, Shelf] = {}
        self._shelves_by_metre: dict[tuple[float, float], list[Shelf]] = {}
        if self._mesh and self._pads:
            self._find_shelves(self._mesh, settings)
        # Loading a kernel in mid-run would stall the referee.
        self.top_under(world.base_position, 0.0)
        self.between(world.base_position, world.base_position)

    def _find_shelves(self, mesh: Mesh, settings: Settings) -> None:
        level = level_ones(mesh.triangles)
        low, high = mesh.triangles.min(axis=1), mesh.triangles.max(axis=1)
        for pad in self._pads:
            x_min, y_min, bottom, x_max, y_max, top = shelf_box(pad, level)
            is_over = (low[:, :2] <= (x_max, y_max)) & (high[:, :2] >= (x_min, y_min))
            chosen = is_over.all(axis=1) & (bottom <= high[:, 2]) & (high[:, 2] <= top)
            if not chosen.any():
                continue
            lowest, highest = low[chosen].min(axis=0), high[chosen].max(axis=0)
            sphere = tuple(((lowest + highest) / 2).tolist()), dist(lowest, highest) / 2
            shelf = Shelf(Mesh(mesh.triangles[chosen]), float(highest[2]), *sphere)
            self._shelves[pad] = shelf
            if settings.collision_method != "glitch" and settings.collision_radius > 0:
                for cell in product(_metres(x_min, x_max), _metres(y_min, y_max)):
                    self._shelves_by_metre.setdefault(cell, []).append(shelf)

    def shelves_near(self, pose: Point) -> Sequence[Shelf]:
        """Those that a step to this pose could have touched, if touches are judged."""
        x, y, z = pose
        shelves = self._shelves_by_metre.get((x // 1, y // 1))
        return [shelf for shelf in shelves if abs(z - shelf.top) <= _NEAR_SHELF] if shelves else ()

    def top_under(self, pose: Point, clearance: float) -> float | None:
        """The height of the obstacle that the UAV is on, if it is on one."""
        x, y, z = pose
        if clearance > 2 * _BELOW and z > self._lowest + _BELOW:
            return None
        if self._mesh:
            found = self._mesh.nearest([(x, y, z + _SUNKEN)], [(x, y, z - _BELOW)])
            return float(found.on_surface[0, 2]) if found.distance[0] == 0 else None
        if self._voxels:
            distance, nearest = self._voxels.nearest([pose], self._lowest)
            if 0 < distance[0] <= _BELOW and z - nearest[0, 2] >= distance[0] - 1e-6:
                return float(nearest[0, 2])
        return None

    def pad_at(self, pose: Point) -> Pad | None:
        """The pad near whose height the UAV is: in its square, or on its shelf just beside it."""
        for pad in self._pads:
            if abs(pose[2] - pad.height) <= PAD_HEIGHT_TOLERANCE:
                beside = pad.square.overshoot(pose[0], pose[1])
                may_be_on_shelf = beside <= APRON and self._mesh
                if beside <= 0 or (may_be_on_shelf and self.top_under(pose, 0.0) is not None):
                    return pad
        return None

    def landing_pad_at(self, pose: Point, earlier: Iterable[Point] = ()) -> Pad | None:
        """`pad_at`, unless the UAV is beside or under that pad's shelf.

        A real shelf may read lower than the mesh's, so a UAV whose `earlier` poses, newest first,
        came down through the mesh's shelf is on it.
        """
        pad = self.pad_at(pose)
        shelf = self._shelves.get(pad) if pad else None
        if not (pad and shelf):
            return pad
        for x, y, z in chain([pose], earlier):
            if pad.square.overshoot(x, y) > APRON or z < pad.height - PAD_HEIGHT_TOLERANCE:
                break
            if z >= shelf.top - 2 * _SUNKEN:
                return pad
        return None

    def between(self, start: Point, end: Point) -> bool:
        """Whether the straight way from one point to another leads through an obstacle."""
        ends = [[(x, y, max(z, self._lowest))] for x, y, z in (start, end)]
        if self._mesh:
            return bool(self._mesh.nearest(*ends).distance[0] == 0)
        return bool(self._voxels and self._voxels.blocked(*ends)[0])


def _metres(low: float, high: float) -> range:
    return range(floor(low - _NEAR_SHELF), floor(high + _NEAR_SHELF) + 1)
