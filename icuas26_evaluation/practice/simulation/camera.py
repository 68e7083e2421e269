"""Which markers the UAVs see. Each camera looks ahead, level, with a square view."""

import math

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.geometry.kernels import kernel, specialise
from icuas26_evaluation.geometry.kernels.primitives import dot, minus, point_in
from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.practice.interface import Sighting
from icuas26_evaluation.practice.settings import SimulatorSettings
from icuas26_evaluation.world.markers import Marker

_NEAR_CLIP = 0.1
_GRAZING = 1e-9


@kernel
def _find_in_view(
    optics: tuple[float, float, float], markers: Floats, positions: Floats, yaws: Floats, found: Floats
) -> int:
    """Fill rows of `found` with the UAV, the marker's row and their distance, and count them."""
    reach, half_width, least_facing = optics
    count = 0
    for uav in range(len(positions)):
        sine, cosine = math.sin(yaws[uav]), math.cos(yaws[uav])
        for row in range(len(markers)):
            ray = minus(point_in(markers, row, 0), point_in(positions, uav, 0))
            ahead, aside = ray[0] * cosine + ray[1] * sine, ray[1] * cosine - ray[0] * sine
            distance, normal = math.sqrt(dot(ray, ray)), point_in(markers, row, 3)
            in_view = ahead >= _NEAR_CLIP and max(abs(aside), abs(ray[2])) <= half_width * ahead
            if in_view and distance <= reach and -dot(ray, normal) >= least_facing * distance * dot(normal, normal):
                found[count, 0], found[count, 1], found[count, 2] = uav, row, distance
                count += 1
    return count


class Cameras:
    """The cameras of one swarm in one world."""

    def __init__(
        self, markers: dict[int, Marker], walls: Mesh, stand_off: float, uavs: int, settings: SimulatorSettings
    ) -> None:
        """A marker with a zero normal faces every way. A wall within `stand_off` of a marker does not hide it."""
        self._ids = list(markers)
        self._markers = np.array([(*each.position, *each.normal) for each in markers.values()]).reshape(-1, 6)
        self._walls, self._stand_off, self._noise = walls, stand_off, settings.camera_noise
        half_view, slant = math.radians(settings.camera_fov / 2), math.radians(settings.camera_slant)
        self._optics = (float(settings.camera_range), math.tan(half_view), math.cos(slant))
        self._found = table = np.empty((uavs * len(markers), 3))
        self._find = specialise(_find_in_view, self._optics, table, table, np.empty(0), table)

    def look(self, positions: Floats, yaws: Floats, working: Bools, random: np.random.Generator) -> list[Sighting]:
        """What the `working` cameras see now."""
        count = self._find(self._optics, self._markers, positions, yaws, self._found)
        sightings = []
        for number, row, distance in self._found[:count].tolist():
            uav, place, normal = int(number), self._markers[int(row), :3], self._markers[int(row), 3:]
            back = (positions[uav] - place) / distance
            before = place + back * min(self._stand_off, distance)
            if working[uav] and self._walls.nearest([positions[uav]], [before]).distance[0] > _GRAZING:
                noise = random.normal(0.0, self._noise * distance, (2, 3))
                facing = (normal if normal.any() else back) + noise[1]
                sightings.append(Sighting(uav, self._ids[int(row)], place + noise[0], facing / math.hypot(*facing)))
        return sightings
