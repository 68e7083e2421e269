"""One episode's UAVs, batteries and AGV, and the samples that a referee would hear from them."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.edges.samples import (
    Batch,
    Column,
    battery_sample,
    pose_sample,
    sample_array,
)
from icuas26_evaluation.geometry.kernels import specialise
from icuas26_evaluation.practice.interface import Control, Observation
from icuas26_evaluation.practice.simulation import motion
from icuas26_evaluation.practice.simulation.batteries import Batteries
from icuas26_evaluation.practice.simulation.camera import Cameras
from icuas26_evaluation.practice.simulation.world import SimulatedWorld

_LONGEST_POSE_PERIOD = 0.1
_STAMP_AT_START = 1.0
"""A stamp of zero would mean that there is no clock."""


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


class PracticeSimulator:
    """A step lasts one of the referee's ticks.

    It is cut into equal rounds of at most 0.1 s, each of which ends with a pose of every UAV and of
    the AGV. The batteries are advanced and read once, at the step's end.
    """

    def __init__(
        self, world: SimulatedWorld, control: Control, random: np.random.Generator
    ) -> None:
        settings, uavs = world.scenario.simulator, len(world.spawns)
        self.time = 0.0
        self._steps, self._rate = 0, world.scenario.settings.eval_rate
        self._state = np.zeros((uavs, motion.STATE_WIDTH))
        self._state[:, motion.POSITION : motion.POSITION + 3] = world.spawns
        self._phases = np.full(uavs, motion.RESTING)
        self._commands = np.zeros((uavs, 4))
        self._poses = np.empty((uavs, 7))
        self._batteries = Batteries(uavs, world.model, settings)
        self._cameras = Cameras(world, random)
        self._base, route = world.model.base_position, world.model.agv_route
        self._agv = DrivenAgv(route, settings.agv_speed) if route else None

        limits = motion.MotionLimits(
            speed=settings.uav_speed,
            climb_speed=settings.uav_climb_speed,
            acceleration=settings.uav_acceleration,
            lag=settings.uav_lag,
            wreck_speed=settings.wreck_speed,
            bump_speed=settings.bump_speed,
            by_position=control == "position",
        )
        self._fly_arguments = (world.obstacles, limits, self._state, self._phases, self._commands)
        self._fly = specialise(motion.fly, *self._fly_arguments, 0.0, self._poses)

        self._rounds = math.ceil(1 / self._rate / _LONGEST_POSE_PERIOD - 1e-9)
        self._agents = uavs + 1 if self._agv else uavs
        poses = [pose_sample(0, agent, (0, 0, 0)) for agent in range(self._agents)]
        batteries = [battery_sample(0, uav, 0) for uav in range(uavs)]
        self._blank_step = sample_array(poses * self._rounds + batteries)

    def start(self) -> Batch:
        """What is heard at time zero: one round of poses, and the batteries."""
        samples = self._blank_step[(self._rounds - 1) * self._agents :].copy()
        self._fly_round(0.0, samples[: self._agents])
        return self._with_batteries(samples)

    def step(self, commands: Floats) -> Batch:
        """`commands` has three columns, or four with the yaw."""
        self._commands[:, : commands.shape[1]] = commands
        samples, seconds = self._blank_step.copy(), 1 / self._rate / self._rounds
        for index in range(self._rounds):
            self.time = (self._steps + (index + 1) / self._rounds) / self._rate
            self._fly_round(seconds, samples[index * self._agents : (index + 1) * self._agents])
        self._steps += 1
        motors_on = (self._phases == motion.FLYING).tolist()
        self._batteries.advance(self._poses[:, :3].tolist(), motors_on, 1 / self._rate)
        if not all(self._batteries.levels):
            self._phases[np.equal(self._batteries.levels, 0) & motors_on] = motion.FALLING
        return self._with_batteries(samples)

    def is_stranded(self, *, mission_done: bool) -> bool:
        """Whether there is a wreck, and no other UAV will fly again."""
        phases = set(self._phases.tolist())
        if mission_done:
            phases.discard(motion.RESTING)
        return phases == {motion.WRECKED}

    def observe(self) -> Observation:
        """What a team would know now. Nothing in it is shared with the simulator."""
        positions = self._state[:, motion.POSITION : motion.POSITION + 3].copy()
        yaws = self._state[:, motion.YAW].copy()
        return Observation(
            time=np.array(self.time),
            positions=positions,
            velocities=self._state[:, motion.VELOCITY : motion.VELOCITY + 3].copy(),
            yaws=yaws,
            batteries=np.array(self._batteries.levels),
            resting=self._phases == motion.RESTING,
            agv=np.array(self._agv.position(self.time) if self._agv else self._base),
            sightings=self._cameras.look(positions, yaws, working=self._phases <= motion.FLYING),
        )

    def _fly_round(self, seconds: float, pose_rows: Floats) -> None:
        self._fly(*self._fly_arguments, seconds, self._poses)
        pose_rows[:, Column.ARRIVAL] = self.time
        pose_rows[: len(self._poses), Column.VALUES] = self._poses
        if self._agv:
            pose_rows[-1, Column.POSITION] = self._agv.position(self.time)

    def _with_batteries(self, samples: Floats) -> Batch:
        rows = samples[-len(self._poses) :]
        rows[:, Column.ARRIVAL] = self.time
        rows[:, Column.LEVEL] = self._batteries.levels
        rows[:, Column.STAMP] = _STAMP_AT_START + self.time
        return Batch(self.time, samples)
