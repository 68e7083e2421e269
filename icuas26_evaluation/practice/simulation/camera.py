"""Which markers the UAVs see.

A camera looks level along its UAV's yaw, with a square view. It reads a marker that is in that
view, within range, facing it closely enough and not hidden by the mesh. A marker with a zero normal
faces every way. The position and the normal that it reads have Gaussian noise, in proportion to
the distance.
"""

import math
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.geometry.kernels import kernel, specialise
from icuas26_evaluation.geometry.kernels.primitives import along, dot, minus, point_in
from icuas26_evaluation.practice.interface import Sighting
from icuas26_evaluation.practice.simulation.motion import StretchedMesh, is_hidden
from icuas26_evaluation.practice.simulation.state import Damage, Records, as_point, length
from icuas26_evaluation.practice.simulation.world import SimulatedWorld

_NEAR_CLIP = 0.1


class Optics(NamedTuple):
    """The cameras, and what there is to see."""

    reach: float
    half_width: float
    """Of the view, one metre ahead."""
    least_facing: float
    """The cosine of the largest slant."""
    marker_depth: float
    """The wall that a marker is sunk this far into does not hide it."""
    markers: Floats
    """(markers, 6): the position and the normal."""


def optics_of(world: SimulatedWorld) -> Optics:
    settings = world.scenario.simulator
    rows = [(*marker.position, *marker.normal) for marker in world.markers.values()]
    return Optics(
        reach=float(settings.camera_range),
        half_width=math.tan(math.radians(settings.camera_fov / 2)),
        least_facing=math.cos(math.radians(settings.camera_slant)),
        marker_depth=world.marker_depth,
        markers=np.array(rows, dtype=float).reshape(-1, 6),
    )


@kernel
def find_visible(obstacles: StretchedMesh, optics: Optics, uavs: Records, found: Floats) -> int:
    """Fill rows of `found` with the UAV, the marker's row and their distance, and count them."""
    count = 0
    for index in range(len(uavs)):
        uav = uavs[index]
        if uav.damage != Damage.NONE:
            continue
        camera = as_point(uav.position)
        for row in range(len(optics.markers)):
            ray = minus(point_in(optics.markers, row, 0), camera)
            distance = length(ray)
            if distance > optics.reach:
                continue
            sine, cosine = math.sin(uav.yaw), math.cos(uav.yaw)
            ahead, aside = ray[0] * cosine + ray[1] * sine, ray[1] * cosine - ray[0] * sine
            normal = point_in(optics.markers, row, 3)
            if (
                ahead >= _NEAR_CLIP
                and max(abs(aside), abs(ray[2])) <= optics.half_width * ahead
                and -dot(ray, normal) >= optics.least_facing * distance * dot(normal, normal)
            ):
                end = along(camera, ray, max(1 - optics.marker_depth / distance, 0.0))
                if not is_hidden(obstacles, camera, end):
                    found[count, 0], found[count, 1], found[count, 2] = index, row, distance
                    count += 1
    return count


class Cameras:
    """The cameras of one swarm in one world."""

    def __init__(self, world: SimulatedWorld, uavs: Records, random: np.random.Generator) -> None:
        settings = world.scenario.simulator
        self._uavs, self._random, self._noise = uavs, random, settings.camera_noise
        self._ids = list(world.markers)
        optics = optics_of(world)
        self._markers = optics.markers
        self._found = np.empty((len(uavs) * len(self._ids), 3))
        self._arguments = (world.obstacles, optics, uavs, self._found)
        self._find = specialise(find_visible, *self._arguments)

    def look(self) -> tuple[Sighting, ...]:
        """What they see now."""
        sightings = []
        for uav_number, row_number, distance in self._found[
            : self._find(*self._arguments)
        ].tolist():
            uav, row = int(uav_number), int(row_number)
            marker, normal = self._markers[row, :3], self._markers[row, 3:]
            to_camera = (self._uavs["position"][uav] - marker) / distance
            shift, tilt = self._random.normal(0.0, self._noise * distance, (2, 3))
            facing = (normal if normal.any() else to_camera) + tilt
            facing /= math.hypot(*facing)
            sightings.append(Sighting(uav, self._ids[row], marker + shift, facing))
        return tuple(sightings)
