"""The UAVs, their batteries and cameras, and the AGV of one world."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.geometry.kernels import kernel, specialise
from icuas26_evaluation.practice.interface import Sighting
from icuas26_evaluation.practice.simulation.batteries import Power, power_of, run_batteries
from icuas26_evaluation.practice.simulation.camera import Cameras
from icuas26_evaluation.practice.simulation.flight import Airframe
from icuas26_evaluation.practice.simulation.motion import Physics, StretchedMesh, fly, put_pose
from icuas26_evaluation.practice.simulation.state import SETPOINT, Records, parked_uavs
from icuas26_evaluation.practice.simulation.world import SimulatedWorld

_FITTED = Airframe()


class DrivenAgv:
    """It drives its route at one speed, and from the last point back to the first, for ever."""

    def __init__(self, route: Sequence[Point], speed: float) -> None:
        self._legs = list(pairwise([*route, route[0]]))
        self._leg_starts = [0.0, *accumulate(math.dist(*leg) for leg in self._legs)]
        self._speed = speed

    def position(self, time: float) -> Point:
        """Where it is, this many seconds after the start."""
        starts = self._leg_starts
        if not starts[-1]:
            return self._legs[0][0]
        driven = self._speed * time % starts[-1]
        leg = bisect_right(starts, driven) - 1
        share = (driven - starts[leg]) / (starts[leg + 1] - starts[leg])
        x, y, z = (a + share * (b - a) for a, b in zip(*self._legs[leg], strict=True))
        return x, y, z


@kernel
def _advance(
    obstacles: StretchedMesh,
    physics: Physics,
    power: Power,
    uavs: Records,
    setpoints: Records,
    poses: Floats,
    time: float,
    seconds: float,
) -> None:
    fly(obstacles, physics, uavs, setpoints, seconds)
    run_batteries(power, uavs, setpoints, time, seconds)
    for index in range(len(uavs)):
        put_pose(uavs[index], poses[index])


class PracticeSimulator:
    """Write into `setpoints`, call `advance`, and read `uavs` and `poses`.

    The first two are described in `state`. `poses` has a position and a quaternion for each UAV.
    """

    def __init__(
        self, world: SimulatedWorld, random: np.random.Generator, airframe: Airframe = _FITTED
    ) -> None:
        settings = world.scenario.simulator
        self.time = 0.0
        self.uavs = parked_uavs(world.spawns)
        self.setpoints = np.zeros(len(self.uavs), SETPOINT)
        self.poses = np.empty((len(self.uavs), 7))
        self._cameras = Cameras(world, self.uavs, random)
        route = world.model.agv_route or [world.model.base_position]
        self._agv = DrivenAgv(route, settings.agv_speed)
        physics = Physics(airframe, float(settings.wreck_speed), float(settings.bump_speed))
        constants = (world.obstacles, physics, power_of(world.model, settings))
        self._arguments = (*constants, self.uavs, self.setpoints, self.poses)
        self._advance = specialise(_advance, *self._arguments, 0.0, 0.0)
        self.advance(0.0)

    def advance(self, seconds: float) -> None:
        """Let any time pass, with the same setpoints. The batteries are advanced at its end."""
        self._advance(*self._arguments, self.time, seconds)
        self.time += seconds

    def agv_position(self) -> Point:
        """The base's in a world that has no AGV."""
        return self._agv.position(self.time)

    def sightings(self) -> tuple[Sighting, ...]:
        """The markers that each camera sees now."""
        return self._cameras.look()
