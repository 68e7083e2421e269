"""A world as the simulator needs it, and the part of it that a team may know."""

import math
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.links import LinkFinder, LinkState, pairs
from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.geometry.points import as_points
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.geometry.voxelising import box_triangles
from icuas26_evaluation.practice.interface import Briefing
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.motion import HULL_HALF_HEIGHT, stretched_mesh
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.markers import Marker
from icuas26_evaluation.world.model import World

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_SPAWN_SPACINGS = (0.5, 0.35, 0.25)
_SPAWN_CLEARANCE = 0.4
_SPAWN_INSET = 0.15
_SPAWN_PROBE_HEIGHT = 0.25
_MOST_SPAWN_RINGS = 20
_MARKER_DEPTH = 0.03


class SimulatedWorld:
    """Solid surfaces, markers and spawn points. Episodes share it; no algorithm gets it."""

    def __init__(self, scenario: Scenario, model: World | None = None) -> None:
        """With its `model` given, it has no `files`, which only the referee needs."""
        self.scenario, has_normals = scenario, True
        if model is None:
            self.files = scenario.world_files()
            model = load_world(self.files, scenario.settings)
            has_normals = "sdf" in self.files.files  # a table does not say where markers face
        self.model = model
        self.map = model.voxels or VoxelMap.open_space()
        self.mesh = model.mesh or Mesh(box_triangles(self.map.boxes()))
        self.obstacles = stretched_mesh(self.mesh.triangles)
        self.marker_depth = _MARKER_DEPTH if model.mesh else 3 * self.map.resolution
        """How far a marker may be sunk into the mesh."""
        self.markers = {
            number: Marker(position, model.marker_normals[number] if has_normals else (0, 0, 0))
            for number, position in model.markers.items()
        }
        self.links = LinkFinder(model, scenario.settings)
        self.spawns = self._spawns(scenario.settings.num_robots)

    def briefing(self, seed: int) -> Briefing:
        """What a team may know. Nothing in it leads back to this world."""
        settings, model = self.scenario.settings, self.model
        link_finder = LinkFinder(World("", model.base, voxels=model.voxels), settings)
        return Briefing(
            uav_count=settings.num_robots,
            comm_range=settings.comm_range,
            map=self.map,
            links=partial(_link_table, link_finder),
            base=model.base,
            bounds=model.bounds,
            ceiling=settings.ceiling,
            has_agv=len(model.agv_route) > 0,
            min_battery=settings.critical_battery,
            time_limit=settings.mission_timeout,
            step_time=1 / settings.eval_rate,
            target_ids=range(settings.target_id_min, settings.target_id_max + 1),
            landing_ids=range(settings.landing_id_min, settings.landing_id_max + 1),
            simulator=self.scenario.simulator,
            seed=seed,
        )

    def _spawns(self, count: int) -> Floats:
        """The spawn list, if it is long enough.

        Otherwise the free grid points nearest to the base's centre, and first those in sight of it.
        """
        base, height = self.model.base, self.map.floor_top + _SPAWN_PROBE_HEIGHT
        if len(listed := self.scenario.spawn_list[:count]) == count:
            return self._on_ground(np.array([(x, y, height) for x, y in listed]))
        centre, rings = np.array([*base.centre, height]), min(count, _MOST_SPAWN_RINGS)
        cells = np.array([(x, y, 0) for x, y in product(range(-rings, rings + 1), repeat=2)])
        for spacing in _SPAWN_SPACINGS:
            grid = sorted(centre + cells * spacing, key=lambda at: round(math.dist(at, centre), 6))
            points = np.array(grid)[[base.overshoot(x, y) <= -_SPAWN_INSET for x, y, _ in grid]]
            points = points[self.map.clearance(points, above_z=height) >= _SPAWN_CLEARANCE]
            if len(points) >= count:
                hidden = self.map.blocked(points, np.broadcast_to(centre, points.shape))
                return self._on_ground(points[np.argsort(hidden, kind="stable")[:count]])
        room = f"has room for {len(points)} UAVs, not {count}"
        raise InputError(f"num_robots: the base of {self.model.name} {room}")

    def _on_ground(self, points: Floats) -> Floats:
        nearest = self.mesh.nearest(points, points).on_surface
        is_plumb = np.isclose(nearest[:, :2], points[:, :2]).all(axis=1)
        ground = np.where(is_plumb & (nearest[:, 2] < points[:, 2]), nearest[:, 2], 0.0)
        points[:, 2] = ground.clip(min=0) + HULL_HALF_HEIGHT
        return points


def _link_table(finder: LinkFinder, positions: "ArrayLike") -> Bools:
    points = as_points(positions)
    table = np.zeros((len(points), len(points)), dtype=bool)
    table[pairs(len(points))] = finder.find(points).status == LinkState.VALID
    table |= table.T
    return table
