"""Which markers the UAVs see.

A camera looks level along its UAV's yaw, with a square view. It reads a marker that is in that
view, within range, facing it closely enough and not hidden by the mesh. A marker with a zero normal
faces every way. The position and the normal that it reads have Gaussian noise, in proportion to
the distance.
"""

import math
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.geometry.kernels import kernel, specialise
from icuas26_evaluation.geometry.kernels.primitives import dot, minus, point_in
from icuas26_evaluation.practice.interface import Sighting
from icuas26_evaluation.practice.simulation.world import SimulatedWorld

_NEAR_CLIP = 0.1
_GRAZING = 1e-9


class _Optics(NamedTuple):
    reach: float
    half_width: float
    """Of the view, one metre ahead."""
    least_facing: float
    """The cosine of the largest slant."""


@kernel
def _find_in_view(
    optics: _Optics, markers: Floats, positions: Floats, yaws: Floats, found: Floats
) -> int:
    """Fill rows of `found` with the UAV, the marker's row and their distance, and count them."""
    count = 0
    for uav in range(len(positions)):
        sine, cosine = math.sin(yaws[uav]), math.cos(yaws[uav])
        for row in range(len(markers)):
            ray = minus(point_in(markers, row, 0), point_in(positions, uav, 0))
            ahead, aside = ray[0] * cosine + ray[1] * sine, ray[1] * cosine - ray[0] * sine
            distance, normal = math.sqrt(dot(ray, ray)), point_in(markers, row, 3)
            if (
                ahead >= _NEAR_CLIP
                and max(abs(aside), abs(ray[2])) <= optics.half_width * ahead
                and distance <= optics.reach
                and -dot(ray, normal) >= optics.least_facing * distance * dot(normal, normal)
            ):
                found[count, 0], found[count, 1], found[count, 2] = uav, row, distance
                count += 1
    return count


class Cameras:
    """The cameras of one swarm in one world."""

    def __init__(self, world: SimulatedWorld, random: np.random.Generator) -> None:
        settings = world.scenario.simulator
        self._world, self._random, self._noise = world, random, settings.camera_noise
        self._ids = list(world.markers)
        rows = [(*marker.position, *marker.normal) for marker in world.markers.values()]
        self._markers = np.array(rows, dtype=float).reshape(-1, 6)
        self._optics = _Optics(
            reach=float(settings.camera_range),
            half_width=math.tan(math.radians(settings.camera_fov / 2)),
            least_facing=math.cos(math.radians(settings.camera_slant)),
        )
        self._found = table = np.empty((len(world.spawns) * len(rows), 3))
        self._find = specialise(_find_in_view, self._optics, table, table, np.empty(0), table)

    def look(self, positions: Floats, yaws: Floats, working: Bools) -> tuple[Sighting, ...]:
        """What the `working` cameras see now."""
        count = self._find(self._optics, self._markers, positions, yaws, self._found)
        sightings = []
        for uav_number, row_number, distance in self._found[:count].tolist():
            uav, row = int(uav_number), int(row_number)
            marker, normal = self._markers[row, :3], self._markers[row, 3:]
            to_camera = (positions[uav] - marker) / distance
            # The wall that a marker is sunk into does not hide it.
            ray_end = marker + to_camera * min(self._world.marker_depth, distance)
            clearance = self._world.mesh.nearest([positions[uav]], [ray_end]).distance[0]
            if working[uav] and clearance > _GRAZING:
                shift, tilt = self._random.normal(0.0, self._noise * distance, (2, 3))
                facing = (normal if normal.any() else to_camera) + tilt
                facing /= math.hypot(*facing)
                sightings.append(Sighting(uav, self._ids[row], marker + shift, facing))
        return tuple(sightings)
