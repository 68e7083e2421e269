"""A world as the simulator needs it: solid surfaces, markers that face somewhere, and places to start from."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.geometry.mesh import Mesh, build_tree
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.geometry.voxelising import box_triangles
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.motion import HULL_HALF_HEIGHT, STRETCH, Walls
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.markers import Marker

_SPAWN_SPACINGS = (0.5, 0.35, 0.25)
_SPAWN_CLEARANCE = 0.4
_SPAWN_INSET = 0.15
_MARKER_DEPTH = 0.03
"""How far a marker may be sunk into the mesh."""
_DROP_HEIGHT = 0.25


class Stage:
    """The truth of a scenario. It does not change, so episodes share it; no algorithm gets it."""

    def __init__(self, scenario: Scenario) -> None:
        self.files = scenario.world_files()
        self.world = world = load_world(self.files, scenario.settings)
        self.map = world.voxels or VoxelMap.open_space()
        self.walls = world.mesh or Mesh(box_triangles(self.map.boxes()))
        stretched = self.walls.triangles * (1, 1, STRETCH)
        self.obstacles = Walls(build_tree(stretched, np.zeros(len(stretched), bool)), np.empty((0, 6)))
        self.marker_depth = _MARKER_DEPTH if world.mesh else 3 * self.map.resolution
        self.markers = {each: Marker(place, world.marker_normals[each]) for each, place in world.markers.items()}
        if "sdf" not in self.files.files:  # a table of markers does not say which way they face
            self.markers = {number: replace(each, normal=(0.0, 0.0, 0.0)) for number, each in self.markers.items()}
        self.route = np.array(world.agv_route).reshape(-1, 3)
        self.spawns = self._spawns(scenario.settings.num_robots)

    def _spawns(self, count: int) -> Floats:
        """The free points of a grid that are nearest to the base's centre."""
        base, eye_level = self.world.base, self.map.floor_top + _DROP_HEIGHT
        centre = np.array([*base.centre, eye_level])
        for spacing in _SPAWN_SPACINGS:
            steps = range(-count, count + 1) if count < 20 else range(-20, 21)
            grid = [centre + np.multiply((x, y, 0), spacing) for x, y in product(steps, steps)]
            grid.sort(key=lambda point: round(math.dist(point, centre), 6))
            points = np.array([each for each in grid if base.overshoot(*each[:2]) <= -_SPAWN_INSET]).reshape(-1, 3)
            points = points[self.map.clearance(points, above_z=eye_level) >= _SPAWN_CLEARANCE]
            hidden = self.map.blocked(points, np.broadcast_to(centre, points.shape))
            if len(points) >= count:
                return self._on_ground(points[np.argsort(hidden, kind="stable")[:count]])
        raise InputError(f"num_robots: the base of {self.world.name} has room for {len(points)} UAVs, not {count}")

    def _on_ground(self, points: Floats) -> Floats:
        below = points * (1, 1, 0)
        ground = self.walls.nearest(points, points).on_surface
        is_underfoot = np.isclose(ground[:, :2], points[:, :2]).all(axis=1) & (ground[:, 2] < points[:, 2])
        below[:, 2] = np.where(is_underfoot, ground[:, 2], 0.0).clip(min=0) + HULL_HALF_HEIGHT
        return below
