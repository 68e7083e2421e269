"""The AGV drives its route at one speed, and from the last point back to the first, for ever."""

import math
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.geometry.kernels import kernel
from icuas26_evaluation.geometry.kernels.primitives import along, minus, point_in
from icuas26_evaluation.practice.settings import SimulatorSettings
from icuas26_evaluation.world.model import World


class Route(NamedTuple):
    """The corners, with the first one again at the end, and how far along each lies."""

    corners: Floats
    distances: Floats
    speed: float


def route_of(world: World, settings: SimulatorSettings) -> Route:
    """It stands at the base in a world that has no AGV."""
    corners = list(world.agv_route or [world.base_position])
    corners.append(corners[0])
    distances = [0.0, *accumulate(math.dist(*leg) for leg in pairwise(corners))]
    return Route(np.array(corners, float), np.array(distances), float(settings.agv_speed))


@kernel
def agv_position(route: Route, time: float) -> Point:
    """Where it is, this many seconds after the start."""
    distances = route.distances
    if not distances[-1]:
        return point_in(route.corners, 0, 0)
    driven = route.speed * time % distances[-1]
    leg = int(np.searchsorted(distances, driven, side="right")) - 1
    share = (driven - distances[leg]) / (distances[leg + 1] - distances[leg])
    start = point_in(route.corners, leg, 0)
    return along(start, minus(point_in(route.corners, leg + 1, 0), start), share)
