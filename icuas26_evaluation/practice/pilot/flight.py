"""One flight of an algorithm, from the first observation until the firmware is told to land."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.samples import Report
from icuas26_evaluation.practice.interface import Briefing, Observation
from icuas26_evaluation.practice.pilot.algorithm_process import AlgorithmProcess, Answer
from icuas26_evaluation.practice.pilot.homing import Homing
from icuas26_evaluation.practice.pilot.telemetry import Telemetry
from icuas26_evaluation.practice.scenario import Scenario
from icuas26_evaluation.practice.simulation.shaping import PERIOD, Shaper
from icuas26_evaluation.practice.simulation.state import SETPOINT, Mode
from icuas26_evaluation.practice.simulation.world import SimulatedWorld
from icuas26_evaluation.settings.schema import SIM_MIN_BATTERY

_LATE_POSE = 2.5 * PERIOD
"""Well before the shaper would take the frozen pose of a descending UAV for a touch-down."""
_LATE_ANSWER = 0.5
_ANSWER_WAIT = PERIOD / 2
_SETTLING_TIME = 0.6
_SHARE_OF_MAX_VEL = 0.7
"""Both in the plane and upwards, so that their sum is still allowed."""
_BELOW_FLOOR = 0.05
_LANDING_TIME, _LANDING_TIME_PER_METRE = 2.0, 2.5
"""The planner peaks at 2.19 times its mean speed, and a UAV can descend at 1.1 m/s."""


class Phase(Enum):
    """Who commands. A flight may skip phases, but never goes back."""

    ALGORITHM = auto()
    HOMING = auto()
    BRAKING = auto()
    ENDED = auto()


def pilot_briefing(scenario: Scenario, seed: int) -> Briefing:
    """As in practice, but with a step of whole setpoints, and on hardware with its limits."""
    briefing = SimulatedWorld(scenario).briefing(seed)
    briefing = replace(briefing, step_time=max(round(briefing.step_time / PERIOD), 1) * PERIOD)
    if not scenario.settings.hardware:
        return briefing
    limits, allowed = briefing.simulator, _SHARE_OF_MAX_VEL * scenario.settings.max_vel
    speed, climb_speed = min(limits.uav_speed, allowed), min(limits.uav_climb_speed, allowed)
    limits = replace(limits, uav_speed=speed, uav_climb_speed=climb_speed)
    return replace(briefing, simulator=limits, min_battery=SIM_MIN_BATTERY)


class Flight:
    """Turns telemetry into setpoints, of which none waits for the algorithm.

    While a pose or the algorithm's answer is late, the swarm hovers. If that lasts, the flight
    brakes and ends, and what is still in the air needs its `landings`.
    """

    def __init__(
        self,
        briefing: Briefing,
        algorithm: AlgorithmProcess,
        telemetry: list[Telemetry],
        stall_timeout: float,
        pose_timeout: float,
        say: Callable[[str], None],
    ) -> None:
        """Every UAV must be on the ground, and have sent a pose."""
        self.phase = Phase.ALGORITHM
        self.failed = False
        self.done = False
        """Whether `mission_done` is due."""
        self.reports: list[Report] = []
        """Those that have not been sent yet."""
        self.setpoints = np.zeros(len(telemetry), SETPOINT)
        self._briefing, self._algorithm, self._telemetry = briefing, algorithm, telemetry
        self._stall_timeout, self._pose_timeout, self._say = stall_timeout, pose_timeout, say
        self._shaper = Shaper(len(telemetry), "velocity", briefing.simulator, self.setpoints)
        self._starts = np.array([uav.motion()[:3] for uav in telemetry])
        self._homing = Homing(briefing, self._starts)
        self._answer: Answer | None = None
        self._started_at: float | None = None
        self._time, self._asked_at, self._deadline = 0.0, -math.inf, briefing.time_limit

    def step(self, now: float, agv: Floats) -> None:
        """Call every `PERIOD`. It fills in `setpoints`."""
        if self._started_at is None:
            self._started_at = now
        before, self._time = self._time, now - self._started_at
        observation = self._observe(agv)
        flying = [self._telemetry[uav] for uav in np.flatnonzero(~observation.resting)]
        silence = max((now - uav.heard_at for uav in flying), default=0.0)
        if silence > self._pose_timeout:
            quiet = min(flying, key=lambda uav: uav.heard_at)
            self.fail(f"No pose of {quiet.name} for {self._pose_timeout:g} s")
        self._advance_phase(observation)

        hover = np.column_stack([np.zeros((len(observation.yaws), 3)), observation.yaws])
        self._shaper.command(hover, "velocity")
        if silence < _LATE_POSE and self.phase is Phase.ALGORITHM:
            self._homing.record(observation.positions)
            if answer := self._consult(observation):
                self._shaper.command(answer.commands, answer.control)
        elif silence < _LATE_POSE and self.phase is Phase.HOMING:
            self._shaper.command(self._homing.velocities(observation))
        self._shaper.shape(observation.positions, observation.yaws, self._time - before or PERIOD)

    def recall(self, cause: str) -> None:
        """Take over from the algorithm, and fly home."""
        if self.phase is Phase.ALGORITHM:
            self._enter(Phase.HOMING, self._homing.time_allowed(), f"{cause}: flying home.")

    def stop(self, cause: str) -> None:
        """Brake, since the firmware's `land` assumes a UAV at rest."""
        if self.phase in (Phase.ALGORITHM, Phase.HOMING):
            limits = self._briefing.simulator
            seconds = limits.uav_speed / limits.uav_acceleration + _SETTLING_TIME
            self._enter(Phase.BRAKING, seconds, f"{cause}: landing each UAV where it is.")

    def fail(self, cause: str) -> None:
        self.failed = True
        self.stop(cause)

    def landings(self) -> dict[int, tuple[float, float]]:
        """For each UAV in the air, the height and the duration of a `land` that ends below it."""
        landings = {}
        for uav in np.flatnonzero(self.setpoints["mode"] != Mode.OFF).tolist():
            height = float(self._starts[uav, 2]) - _BELOW_FLOOR
            drop = abs(float(self._telemetry[uav].motion()[2]) - height)
            landings[uav] = height, _LANDING_TIME + _LANDING_TIME_PER_METRE * drop
        return landings

    def _enter(self, phase: Phase, seconds: float, message: str) -> None:
        self.phase, self._deadline = phase, self._time + seconds
        self._algorithm.close()
        self._say(message)

    def _advance_phase(self, observation: Observation) -> None:
        is_overdue = self._time > self._deadline
        if self.phase is Phase.BRAKING:
            if is_overdue or observation.resting.all():
                self.phase = Phase.ENDED
        elif (self.done or self.phase is Phase.HOMING) and self._homing.arrived(observation).all():
            self.done = True
            self._enter(Phase.ENDED, 0.0, "Every UAV is home.")
        elif is_overdue and self.phase is Phase.HOMING:
            self.fail("The way home takes too long")
        elif is_overdue:
            self.recall("The time limit has passed")

    def _observe(self, agv: Floats) -> Observation:
        motions = np.array([uav.motion() for uav in self._telemetry])
        return Observation(
            time=np.array(self._time),
            positions=motions[:, :3],
            velocities=motions[:, 3:6],
            yaws=motions[:, 6],
            batteries=np.array([uav.battery for uav in self._telemetry]),
            resting=self.setpoints["mode"] == Mode.OFF,
            agv=agv,
            sightings=(),
        )

    def _consult(self, observation: Observation) -> Answer | None:
        """Ask the algorithm if its step is due, and give its last answer unless that is too old."""
        algorithm = self._algorithm
        try:
            if (
                algorithm.idle
                and self._time - self._asked_at > self._briefing.step_time - PERIOD / 2
            ):
                sightings = [seen for uav in self._telemetry for seen in uav.take_sightings()]
                algorithm.ask(observation._replace(sightings=tuple(sightings)))
                self._asked_at = self._time
            answer = algorithm.receive(_ANSWER_WAIT)
        except (EOFError, OSError):
            self.fail("The algorithm has failed")
            return None
        if answer:
            self._answer = answer
            self.reports += answer.reports
            self.done |= answer.done
        if algorithm.idle or self._time - self._asked_at < _LATE_ANSWER:
            return self._answer
        is_stalled = time.monotonic() - algorithm.asked_at > self._stall_timeout
        if is_stalled and not observation.resting.all():
            self.fail(f"The algorithm has not answered for {self._stall_timeout:g} s")
        return None
