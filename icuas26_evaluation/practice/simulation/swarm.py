"""The simulator as an algorithm flies it, and the samples that a referee would hear from it."""

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.edges.samples import (
    Batch,
    Column,
    battery_sample,
    failure_sample,
    pose_sample,
    sample_array,
)
from icuas26_evaluation.practice.interface import Control, Observation
from icuas26_evaluation.practice.simulation.failures import draw_failures, fail_one
from icuas26_evaluation.practice.simulation.radio import Radio
from icuas26_evaluation.practice.simulation.shaping import Shaper, rounds_per_step
from icuas26_evaluation.practice.simulation.simulator import PracticeSimulator
from icuas26_evaluation.practice.simulation.state import Mode
from icuas26_evaluation.practice.simulation.world import SimulatedWorld

_STAMP_AT_START = 1.0
"""A stamp of zero would mean that there is no clock."""


class SimulatedSwarm:
    """A step lasts one of the referee's ticks.

    It is cut into equal rounds of at most 0.1 s. Each begins with new setpoints, and ends with a
    pose of every UAV and of the AGV. The batteries are read once, at the step's end.
    """

    def __init__(
        self, world: SimulatedWorld, control: Control, random: np.random.Generator
    ) -> None:
        self._simulator = PracticeSimulator(world, random)
        self._uavs, uavs = self._simulator.uavs, len(world.spawns)
        self._positions, self._yaws = self._uavs["position"], self._uavs["yaw"]
        self._batteries, self._damage = self._uavs["battery"], self._uavs["damage"]
        self._shaper = Shaper(uavs, control, world.scenario.simulator, self._simulator.setpoints)
        self._steps, self._rate = 0, world.scenario.settings.eval_rate
        self._rounds = rounds_per_step(1 / self._rate)
        self._agents = uavs + 1 if world.model.agv_route else uavs
        poses = [pose_sample(0, agent, (0, 0, 0)) for agent in range(self._agents)]
        batteries = [battery_sample(0, uav, 0) for uav in range(uavs)]
        self._blank_step = sample_array(poses * self._rounds + batteries)
        self._random, self._noise = random, world.scenario.simulator.pose_noise
        self._failures = draw_failures(world.scenario, random).tolist()
        self.failed: set[int] = set()
        has_radio = world.scenario.simulator.has_radio
        self.radio = Radio(world, self._simulator, random) if has_radio else None

    def start(self) -> Batch:
        """What is heard at time zero: one round of poses, and the batteries."""
        samples = self._blank_step[(self._rounds - 1) * self._agents :].copy()
        self._put_poses(samples[: self._agents])
        return self._with_batteries(samples)

    def step(self, commands: Floats) -> Batch:
        """`commands` has three columns, or four with the yaw."""
        self._shaper.command(commands)
        samples, seconds = self._blank_step.copy(), 1 / self._rate / self._rounds
        for index in range(self._rounds):
            self._shaper.shape(self._positions, self._yaws, seconds)
            self._simulator.advance(seconds)
            # A sum of rounds would drift off the referee's ticks.
            self._simulator.time = (self._steps + (index + 1) / self._rounds) / self._rate
            self._put_poses(samples[index * self._agents : (index + 1) * self._agents])
        if self.radio:
            self.radio.exchange(self._steps)
        self._steps += 1
        batch = self._with_batteries(samples)
        return self._with_failures(batch) if self._failures or self.failed else batch

    def is_stranded(self, *, mission_done: bool) -> bool:
        """Whether there is a wreck, and no other UAV will fly again."""
        if not any(self._damage.tolist()):
            return False
        wrecked = (self._damage > 0) & self._uavs["grounded"]
        is_down = wrecked | (self._resting() & mission_done)
        return bool(wrecked.sum() > len(self.failed) and is_down.all())

    def observe(self) -> Observation:
        """What the UAVs sense now. Nothing in it is shared with the simulator."""
        positions, sightings = self._positions.copy(), self._simulator.sightings()
        if self._noise:
            errors = self._random.normal(0.0, self._noise, positions.shape)
            positions += errors
            sightings = tuple(
                seen._replace(position=seen.position + errors[seen.uav]) for seen in sightings
            )
        return Observation(
            time=np.array(self._simulator.time),
            positions=positions,
            velocities=self._uavs["velocity"].copy(),
            yaws=self._yaws.copy(),
            batteries=self._batteries.copy(),
            resting=self._resting(),
            agv=np.array(self._simulator.agv_position()),
            sightings=sightings,
        )

    def _with_failures(self, batch: Batch) -> Batch:
        """Without the samples of the UAVs that had failed, and with word of one that fails now."""
        samples = batch.samples
        for uav in self.failed:
            samples = samples[samples[:, Column.AGENT] != uav]
        if self._failures and batch.time >= self._failures[0]:
            uav = fail_one(self._uavs, self._random.random())
            if uav >= 0:
                self._failures.pop(0)
                self.failed.add(uav)
                samples = np.vstack([samples, failure_sample(batch.time, uav)])
        return Batch(batch.time, samples)

    def _resting(self) -> Bools:
        is_off = self._simulator.setpoints["mode"] == Mode.OFF.value
        resting: Bools = is_off & (self._damage == 0)
        return resting

    def _put_poses(self, rows: Floats) -> None:
        rows[:, Column.ARRIVAL] = self._simulator.time
        rows[: len(self._uavs), Column.VALUES] = self._simulator.poses
        if len(rows) > len(self._uavs):
            rows[-1, Column.POSITION] = self._simulator.agv_position()

    def _with_batteries(self, samples: Floats) -> Batch:
        rows, time = samples[-len(self._uavs) :], self._simulator.time
        rows[:, Column.ARRIVAL] = time
        rows[:, Column.LEVEL] = self._batteries
        rows[:, Column.STAMP] = _STAMP_AT_START + time
        return Batch(time, samples)
