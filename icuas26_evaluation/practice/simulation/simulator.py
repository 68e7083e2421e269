"""The UAVs, their batteries and cameras, and the AGV of one world."""

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.geometry.kernels import kernel, specialise
from icuas26_evaluation.practice.interface import Sighting
from icuas26_evaluation.practice.settings import SimulatorSettings
from icuas26_evaluation.practice.simulation.agv import agv_position, route_of
from icuas26_evaluation.practice.simulation.batteries import Power, power_of, run_batteries
from icuas26_evaluation.practice.simulation.camera import Cameras
from icuas26_evaluation.practice.simulation.flight import Airframe
from icuas26_evaluation.practice.simulation.motion import Physics, StretchedMesh, fly, put_pose
from icuas26_evaluation.practice.simulation.state import SETPOINT, Records, parked_uavs
from icuas26_evaluation.practice.simulation.world import SimulatedWorld

_FITTED = Airframe()


def physics_of(settings: SimulatorSettings, airframe: Airframe = _FITTED) -> Physics:
    return Physics(airframe, float(settings.wreck_speed), float(settings.bump_speed))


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
        self._route = route_of(world.model, settings)
        self._agv_position = specialise(agv_position, self._route, 0.0)
        constants = (
            world.obstacles,
            physics_of(settings, airframe),
            power_of(world.model, settings),
        )
        self._arguments = (*constants, self.uavs, self.setpoints, self.poses)
        self._advance = specialise(_advance, *self._arguments, 0.0, 0.0)
        self.advance(0.0)

    def advance(self, seconds: float) -> None:
        """Let any time pass, with the same setpoints. The batteries are advanced at its end."""
        self._advance(*self._arguments, self.time, seconds)
        self.time += seconds

    def agv_position(self) -> Point:
        """The base's in a world that has no AGV."""
        return self._agv_position(self._route, self.time)

    def sightings(self) -> tuple[Sighting, ...]:
        """The markers that each camera sees now."""
        return self._cameras.look()
