"""One episode's UAVs, batteries and AGV, and the samples that a referee would hear from them."""

import math
from bisect import bisect_right
from itertools import accumulate, pairwise

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.edges.samples import BATTERY, POSE, Batch, sample, sample_array
from icuas26_evaluation.geometry.kernels import specialise
from icuas26_evaluation.practice.interface import Control, Observation
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation import motion
from icuas26_evaluation.practice.simulation.batteries import Batteries
from icuas26_evaluation.practice.simulation.camera import Cameras
from icuas26_evaluation.practice.simulation.stage import Stage

_POSE_PERIOD = 0.1
_STAMP_AT_START = 1.0
"""A stamp of zero means that there is no clock."""


class DrivenAgv:
    """It drives its route at one speed from the start on, and then from the last point to the first, for ever."""

    def __init__(self, route: list[Point], speed: float) -> None:
        self._corners = [*route, route[0]]
        self._passed = [0.0, *accumulate(math.dist(*leg) for leg in pairwise(self._corners))]
        self._speed = speed

    def position(self, time: float) -> Point:
        """Where it is, this many seconds after the start."""
        if not self._passed[-1]:
            return self._corners[0]
        driven = self._speed * time % self._passed[-1]
        leg = bisect_right(self._passed, driven) - 1
        share = (driven - self._passed[leg]) / (self._passed[leg + 1] - self._passed[leg])
        x, y, z = (a + share * (b - a) for a, b in zip(self._corners[leg], self._corners[leg + 1], strict=True))
        return x, y, z


class Simulator:
    """A step lasts one of the referee's ticks."""

    def __init__(self, scenario: Scenario, stage: Stage, control: Control, random: np.random.Generator) -> None:
        settings, uavs = scenario.simulator, scenario.settings.num_robots
        self.time = 0.0
        self._steps, self._rate = 0, scenario.settings.eval_rate
        self._random = random
        self._state = np.zeros((uavs, motion.STATE_WIDTH))
        self._state[:, :3] = stage.spawns
        self._phases = np.full(uavs, motion.RESTING)
        self._commands = np.zeros((uavs, 4))
        self._poses = np.empty((uavs, 7))
        self._batteries = Batteries(uavs, stage.world, settings)
        self._cameras = Cameras(stage.markers, stage.walls, stage.marker_depth, uavs, settings)
        self._base = stage.world.base_position
        self._agv = DrivenAgv([(x, y, z) for x, y, z in stage.route], settings.agv_speed) if len(stage.route) else None

        speeds = settings.uav_speed, settings.uav_climb_speed, settings.uav_acceleration
        wrecking = settings.wreck_speed, settings.bump_speed
        limits = motion.MotionLimits(*speeds, settings.uav_lag, *wrecking, by_position=control == "position")
        self._flight = (stage.obstacles, limits, self._state, self._phases, self._commands)
        self._fly = specialise(motion.fly, *self._flight, 0.0, self._poses)

        self._rounds = math.ceil(1 / self._rate / _POSE_PERIOD - 1e-9)
        self._agents = uavs + (self._agv is not None)
        poses = [sample(0, POSE, agent) for agent in range(self._agents)]
        self._blank = sample_array(poses * self._rounds + [sample(0, BATTERY, uav) for uav in range(uavs)])

    def start(self) -> Batch:
        """What is heard at time zero."""
        samples = self._blank[(self._rounds - 1) * self._agents :].copy()
        self._advance(0.0, samples[: self._agents])
        return self._close(samples)

    def step(self, commands: Floats) -> Batch:
        """`commands` has three columns, or four with the yaw."""
        self._commands[:, : commands.shape[1]] = commands
        samples, seconds = self._blank.copy(), 1 / self._rate / self._rounds
        for done in range(self._rounds):
            self.time = (self._steps + (done + 1) / self._rounds) / self._rate
            self._advance(seconds, samples[done * self._agents : (done + 1) * self._agents])
        self._steps += 1
        motors_on = (self._phases == motion.FLYING).tolist()
        self._batteries.run(self._poses[:, :3].tolist(), motors_on, 1 / self._rate)
        if not all(self._batteries.levels):
            flat = np.equal(self._batteries.levels, 0)
            self._phases[flat & motors_on] = motion.FALLING
        return self._close(samples)

    def is_stranded(self, *, done: bool) -> bool:
        """Whether there is a wreck, and no other UAV will fly again. `done` is the team's word for that."""
        phases = set(self._phases.tolist())
        return phases == {motion.WRECKED} or (done and phases == {motion.WRECKED, motion.RESTING})

    def observe(self) -> Observation:
        """What a team would know now. Nothing in it is shared with the simulator."""
        positions, yaws = self._state[:, :3].copy(), self._state[:, motion.YAW].copy()
        return Observation(
            time=np.array(self.time),
            positions=positions,
            velocities=self._state[:, motion.VELOCITY : motion.VELOCITY + 3].copy(),
            yaws=yaws,
            batteries=np.array(self._batteries.levels),
            resting=self._phases == motion.RESTING,
            agv=np.array(self._agv.position(self.time) if self._agv else self._base),
            sightings=tuple(self._cameras.look(positions, yaws, self._phases <= motion.FLYING, self._random)),
        )

    def _advance(self, seconds: float, rows: Floats) -> None:
        self._fly(*self._flight, seconds, self._poses)
        rows[:, 0] = self.time
        rows[: len(self._poses), 3:] = self._poses
        if self._agv:
            rows[-1, 3:6] = self._agv.position(self.time)

    def _close(self, samples: Floats) -> Batch:
        readings = samples[-len(self._poses) :]
        readings[:, 0], readings[:, 3], readings[:, 4] = self.time, self._batteries.levels, _STAMP_AT_START + self.time
        return Batch(self.time, samples)
