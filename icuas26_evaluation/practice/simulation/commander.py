"""The firmware's commander, as a team meets it through the competition's server.

A UAV follows its planner, or streamed setpoints. A streamed one stops the planner and outranks it
until `notify_setpoints_stop`, and a watchdog then wants a steady stream. An idle planner stops the
motors. Where the firmware would ignore a command in silence, a `Problem` says why.
"""

import math
from collections.abc import Sequence
from enum import Enum

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.simulation.motion import LONGEST_STEP
from icuas26_evaluation.practice.simulation.planner import (
    COEFFICIENTS,
    FlightPlan,
    Piece,
    plan_move,
)
from icuas26_evaluation.practice.simulation.simulator import PracticeSimulator
from icuas26_evaluation.practice.simulation.state import Damage, Mode

_LEVEL_AFTER, _LOCK_AFTER = 0.5, 2.0
_TRAJECTORY_IDS, _MOST_PIECES = 10, 31
_LARGEST = 1e6
_LARGEST_PACKED = 32.767


class Problem(Enum):
    """Why a command does not do what it seems to, or what befell a UAV."""

    BAD_NUMBER = "ignored: a number is not finite, or is beyond a million"
    BAD_DURATION = "ignored: a duration is negative, or a timescale is not positive"
    BAD_PIECES = "ignored: a trajectory has 1 to 31 pieces, each with 8 coefficients an axis"
    BAD_TRAJECTORY_ID = "ignored: a trajectory's id is 0 to 9"
    UNKNOWN_TRAJECTORY = "ignored: no trajectory with this id was uploaded"
    PIECE_OFFSET = "unusable: the server writes at 0 whatever piece_offset is, so it must be 0"
    OVERWRITES = "this overwrites the other trajectories, since the server writes each at address 0"
    TOO_LARGE_TO_PACK = "ignored: a full state is sent as 16-bit millimetres, so within 32.767"
    GROUP_MASK = "ignored: a group_mask other than 0 matches no UAV"
    NOT_IDLE = "ignored: a take-off needs an idle planner; use go_to in the air"
    LANDING = "ignored: the UAV is landing already"
    OUTRANKED = "this cancels the command to the planner, which needed notify_setpoints_stop"
    ARMS_ITSELF = "ignored: on the ground the UAV arms itself again"
    LOCKED = "ignored: the UAV is locked or wrecked, until the simulator is started again"
    WATCHDOG_LEVELS = (
        "no setpoint for 0.5 s, and no notify_setpoints_stop: the UAV levels and drifts"
    )
    WATCHDOG_LOCKS = "no setpoint for 2 s, and no notify_setpoints_stop: motors off and locked"
    FLIPPED = "flipped: it flew too fast, or turned at speed"
    COLLIDED = "wrecked in a collision"
    DROPPED = "wrecked by a fall: motors stop when a landing's time is up, or the planner is idle"
    EMPTY_BATTERY = "its battery is empty"


def _are_sound(*numbers: float) -> bool:
    return all(abs(number) <= _LARGEST for number in numbers)


class Commander:
    """One UAV's. Lengths are metres, times are seconds, and angles are radians unless named."""

    def __init__(self, simulator: PracticeSimulator, index: int) -> None:
        self._simulator = simulator
        self._uav, self._setpoint = simulator.uavs[index], simulator.setpoints[index]
        self._plan: FlightPlan | None = None
        self._landing = self._locked = self._known_wreck = False
        self._streamed_at: float | None = None
        self._memory: list[Piece] = []
        self._piece_counts: dict[int, int] = {}

    def takeoff(self, height: float, duration: float) -> Problem | None:
        """Straight to an absolute height, turning to yaw 0."""
        problem = self._refusal(0, duration, height) or (Problem.NOT_IDLE if self._plan else None)
        if not problem:
            self._plan, self._landing = self._vertical_move(height, duration), False
        return problem

    def land(self, height: float, duration: float, group_mask: int = 0) -> Problem | None:
        """As `takeoff`. The motors stop when the duration ends, wherever the UAV is."""
        if problem := self._refusal(group_mask, duration, height):
            return problem
        if self._plan and self._landing:
            return Problem.LANDING
        self._plan, self._landing = self._vertical_move(height, duration), True
        return None

    def go_to(
        self,
        goal: Sequence[float],
        yaw: float,
        duration: float,
        relative: bool,
        group_mask: int = 0,
    ) -> Problem | None:
        """It goes on from the plan's motion, and `relative` is to the plan, not to the UAV."""
        if problem := self._refusal(group_mask, duration, *goal, yaw):
            return problem
        motion = self._motion()
        target = np.array([*goal, yaw]) + motion[0] * relative
        self._plan, self._landing = plan_move(motion, target, self._simulator.time, duration), False
        return None

    def upload_trajectory(
        self,
        trajectory_id: int,
        piece_offset: int,
        durations: Sequence[float],
        coefficients: Sequence[Sequence[Sequence[float]]],
    ) -> Problem | None:
        """Each piece has the coefficients of x, y, z and the yaw."""
        axes = [axis for piece in coefficients for axis in piece]
        if not 0 <= trajectory_id < _TRAJECTORY_IDS:
            return Problem.BAD_TRAJECTORY_ID
        if len(durations) > _MOST_PIECES or set(map(len, axes)) != {COEFFICIENTS}:
            return Problem.BAD_PIECES
        if problem := self._refusal(0, min(durations), *durations, *np.ravel(axes)):
            return problem
        pieces = np.array(coefficients, dtype=float)
        self._memory[: len(pieces)] = map(Piece, map(float, durations), pieces)
        self._piece_counts.pop(trajectory_id, None)
        if piece_offset:
            return Problem.PIECE_OFFSET
        self._piece_counts[trajectory_id] = len(pieces)
        return Problem.OVERWRITES if len(self._piece_counts) > 1 else None

    def start_trajectory(
        self,
        trajectory_id: int,
        timescale: float,
        reverse: bool,
        relative: bool,
        group_mask: int = 0,
    ) -> Problem | None:
        """`relative` shifts its start to the present setpoint, and does not turn it."""
        if problem := self._refusal(group_mask, timescale or -1):
            return problem
        if trajectory_id not in self._piece_counts:
            return Problem.UNKNOWN_TRAJECTORY
        pieces, now = self._memory[: self._piece_counts[trajectory_id]], self._simulator.time
        plan = FlightPlan(pieces, now, timescale, reverse)
        if relative:
            plan.shift = (self._motion()[0] - plan.at(now)) * (1, 1, 1, 0)
        self._plan, self._landing = plan, False
        return None

    def cmd_position(self, position: Sequence[float], yaw_degrees: float) -> Problem | None:
        """A streamed position."""
        return self._stream(Mode.POSITION, *position, math.radians(yaw_degrees))

    def cmd_hover(self, vx: float, vy: float, yaw_rate: float, height: float) -> Problem | None:
        """A streamed velocity in the body's frame, at an absolute height."""
        return self._stream(Mode.HOVER, vx, vy, height, yaw_rate)

    def cmd_full_state(
        self,
        position: Sequence[float],
        quaternion: Sequence[float],
        velocity: Sequence[float],
        acceleration: Sequence[float],
    ) -> Problem | None:
        """The PID controller uses only its position and its yaw."""
        packed = (*position, *velocity, *acceleration)
        if not _are_sound(*packed, *quaternion):
            return Problem.BAD_NUMBER
        if max(map(abs, packed)) > _LARGEST_PACKED:
            return Problem.TOO_LARGE_TO_PACK
        x, y, z, w = quaternion
        yaw = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
        return self._stream(Mode.POSITION, *position, yaw)

    def notify_setpoints_stop(self) -> Problem | None:
        """Hand control back to the planner. If that is idle, the motors stop."""
        self._streamed_at = None
        return None

    def arm(self, armed: bool) -> Problem | None:
        """Arming is automatic. Disarming in flight is an emergency stop."""
        if armed or self._locked:
            return self._refusal(0, 0)
        is_flying = self._plan or self._streamed_at is not None
        return self.emergency() if is_flying else Problem.ARMS_ITSELF

    def emergency(self) -> Problem | None:
        """Stop the motors for good."""
        self._locked, self._plan, self._streamed_at = True, None, None
        return None

    def update(self, time: float) -> Problem | None:
        """Write the setpoint for this moment, and say what has newly befallen the UAV."""
        if self._uav["damage"] and not self._known_wreck:
            self._known_wreck = True
            self.emergency()
            return Problem[Damage(self._uav["damage"]).name]
        if self._plan and self._landing and time >= self._plan.end:
            self._plan = None
        if self._streamed_at is None:
            self._setpoint["mode"] = Mode.POSITION if self._plan else Mode.OFF
            if self._plan:
                self._setpoint["values"] = self._plan.at(time)
        elif time - self._streamed_at > _LOCK_AFTER:
            self.emergency()
            return Problem.WATCHDOG_LOCKS
        elif time - self._streamed_at > _LEVEL_AFTER and self._setpoint["mode"] != Mode.LEVEL:
            self._setpoint["mode"] = Mode.LEVEL
            return Problem.WATCHDOG_LEVELS
        return None

    def _refusal(self, group_mask: int, duration: float, *numbers: float) -> Problem | None:
        if not _are_sound(duration, *numbers):
            return Problem.BAD_NUMBER
        if duration < 0:
            return Problem.BAD_DURATION
        if group_mask:
            return Problem.GROUP_MASK
        return Problem.LOCKED if self._locked else None

    def _motion(self) -> Floats:
        """Where a new plan starts: the old plan's motion, or else the UAV's."""
        if self._plan:
            return np.array([self._plan.at(self._simulator.time, order) for order in range(3)])
        uav = self._uav
        return np.array([(*uav["position"], uav["yaw"]), (*uav["velocity"], 0), (0, 0, 0, 0)])

    def _vertical_move(self, height: float, duration: float) -> FlightPlan:
        at_rest = self._motion() * [[1], [0], [0]]
        goal = np.array([*at_rest[0, :2], height, 0.0])
        return plan_move(at_rest, goal, self._simulator.time, duration)

    def _stream(self, mode: Mode, *values: float) -> Problem | None:
        if problem := self._refusal(0, 0, *values):
            return problem
        outranked = self._plan and self._streamed_at is not None
        self._plan, self._streamed_at = None, self._simulator.time
        self._setpoint["mode"], self._setpoint["values"] = mode, values
        return Problem.OUTRANKED if outranked else None


class Firmware:
    """The commanders of a simulator's UAVs."""

    def __init__(self, simulator: PracticeSimulator) -> None:
        self._simulator = simulator
        self.commanders = [Commander(simulator, index) for index in range(len(simulator.uavs))]

    def advance(self, seconds: float) -> list[tuple[int, Problem]]:
        """Let any time pass in the simulator, and give what befell the UAVs, by their index."""
        problems = []
        steps = math.ceil(seconds / LONGEST_STEP - 1e-9)
        for _ in range(steps):
            midway = self._simulator.time + seconds / steps / 2
            for index, commander in enumerate(self.commanders):
                if problem := commander.update(midway):
                    problems.append((index, problem))
            self._simulator.advance(seconds / steps)
        return problems
