"""Turning an algorithm's commands into setpoints that the firmware can follow.

A command drives a reference, whose speed, acceleration and yaw rate are limited. Under position
control the reference's place is streamed, and under velocity control its velocity. Either way the
firmware wants a height, which is chosen so that its height loop climbs at the reference's rate and
does not overshoot.

A UAV takes off when it is told to climb. One that is told to descend, and stays still, is pressed
down harder and harder. If it does not sink even then, it stands on something, and its motors stop.
Only poses are needed, so the same code flies the simulator and real UAVs.
"""

import math
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.geometry.kernels import kernel, specialise, subroutine
from icuas26_evaluation.geometry.kernels.primitives import along, minus
from icuas26_evaluation.practice.interface import Control
from icuas26_evaluation.practice.settings import SimulatorSettings
from icuas26_evaluation.practice.simulation.flight import HEIGHT_INTEGRAL_GAIN, POSITION_GAIN
from icuas26_evaluation.practice.simulation.state import (
    SETPOINT,
    Mode,
    Record,
    Records,
    as_point,
    assign,
    clipped,
    inlined,
    length,
    scaled,
    wrapped,
)

PERIOD = 0.1
"""Seconds from one setpoint to the next."""
_FIRMWARE_SPEED = 1.0
"""What the firmware's position loops can keep up with."""
_YAW_GAIN = 2.0
_TURNING_SPEED = 1.0
"""Above this speed a UAV turns more slowly, since both at once flip it."""
_LIFT_OFF = 0.02
"""A resting UAV takes off when it is told to be this much higher, or to climb this fast."""
_LEASH = 0.5
"""How far the height may run ahead of a UAV that is held back."""
_STILL = 0.01
_PRESSING_TIME = 0.95
"""Long enough for a UAV in the air to sink, even if its poses are half a second late."""

REFERENCE = np.dtype(
    [
        ("command", "f8", 4),  # a position or a velocity, and the yaw
        ("by_position", "?"),
        ("pose", "f8", 4),  # the UAV's latest position and yaw
        ("position", "f8", 3),
        ("velocity", "f8", 3),
        ("yaw", "f8"),
        ("height", "f8"),  # where the UAV should be by now
        ("height_integral", "f8"),  # what the firmware's should be by now
        ("pressed_for", "f8"),  # seconds
        ("pressed_at", "f8"),  # the UAV's height when that began
    ],
    align=True,
)


class Limits(NamedTuple):
    """The simulator's settings that bear on commands."""

    speed: float
    climb_speed: float
    acceleration: float
    lag: float
    yaw_rate: float


def limits_of(settings: SimulatorSettings) -> Limits:
    return Limits(
        speed=float(settings.uav_speed),
        climb_speed=float(settings.uav_climb_speed),
        acceleration=float(settings.uav_acceleration),
        lag=float(settings.uav_lag),
        yaw_rate=float(settings.uav_yaw_rate),
    )


def rounds_per_step(step_time: float) -> int:
    """A step is cut into equal rounds of at most `PERIOD`, each with new setpoints."""
    return math.ceil(step_time / PERIOD - 1e-9)


@inlined
def _accelerate(limits: Limits, reference: Record, seconds: float) -> Point:
    """Advance the reference, and give its velocity."""
    wanted, top_speed = as_point(reference.command), limits.speed
    if reference.by_position:
        # The gain is too low to overshoot, and from afar it is no faster than it can brake.
        error = minus(wanted, as_point(reference.position))
        braking = math.sqrt(limits.acceleration / max(length(error), 1e-9))
        wanted = scaled(error, min(POSITION_GAIN, 0.25 / limits.lag, braking))
        top_speed = min(top_speed, _FIRMWARE_SPEED)
    horizontal = math.sqrt(wanted[0] ** 2 + wanted[1] ** 2) / top_speed
    vertical = abs(wanted[2]) / min(limits.climb_speed, _FIRMWARE_SPEED)
    velocity = as_point(reference.velocity)
    change = minus(scaled(wanted, 1 / max(horizontal, vertical, 1.0)), velocity)
    share = min(1 - math.exp(-seconds / limits.lag), limits.acceleration * seconds / length(change))
    velocity = along(velocity, change, share)
    assign(reference.velocity, velocity)
    assign(reference.position, along(as_point(reference.position), velocity, seconds))
    return velocity


@subroutine
def _told_to_climb(reference: Record) -> float:
    return float(reference.command[2] - reference.pose[2] * reference.by_position)


@subroutine
def _height(reference: Record, climb: float, seconds: float) -> float:
    """The setpoint at which the firmware's height loop asks for this climb rate."""
    z = reference.pose[2]
    reference.height = z + clipped(reference.height + climb * seconds - z, _LEASH)
    lead = (climb - HEIGHT_INTEGRAL_GAIN * reference.height_integral) / POSITION_GAIN
    reference.height_integral += lead * seconds
    is_held_up = _told_to_climb(reference) < 0 and reference.height < z - _STILL
    if is_held_up and abs(z - reference.pressed_at) < _STILL:
        reference.pressed_for += seconds
    else:
        reference.pressed_for, reference.pressed_at = 0.0, z
    return float(reference.height - climb * seconds / 2 + lead - reference.pressed_for**2 / 2)


@subroutine
def _restart(reference: Record) -> None:
    assign(reference.position, as_point(reference.pose))
    assign(reference.velocity, (0.0, 0.0, 0.0))
    reference.height, reference.yaw = reference.pose[2], reference.pose[3]
    reference.height_integral, reference.pressed_for = 0.0, 0.0


@inlined
def _shape_one(limits: Limits, reference: Record, setpoint: Record, seconds: float) -> None:
    if setpoint.mode == Mode.OFF:
        if _told_to_climb(reference) <= _LIFT_OFF:
            return
        _restart(reference)
    vx, vy, climb = velocity = _accelerate(limits, reference, seconds)
    top_yaw_rate = limits.yaw_rate / max((vx**2 + vy**2) / _TURNING_SPEED**2, 1.0) ** 2
    values = setpoint.values
    if reference.by_position:
        turn = clipped(wrapped(reference.command[3] - reference.yaw), top_yaw_rate * seconds)
        reference.yaw = wrapped(reference.yaw + turn)
        # The height trails the reference as x and y do, so that the path is straight.
        climb = POSITION_GAIN * (reference.position[2] - reference.height)
        climb = clipped(climb, _FIRMWARE_SPEED)
        setpoint.mode = Mode.POSITION.value
        values[0], values[1], values[3] = (
            reference.position[0],
            reference.position[1],
            reference.yaw,
        )
    else:
        rate = clipped(_YAW_GAIN * wrapped(reference.command[3] - reference.pose[3]), top_yaw_rate)
        yaw = reference.pose[3] + rate * seconds / 2
        sine, cosine = math.sin(yaw), math.cos(yaw)
        # Position control can go on from here.
        assign(reference.position, along(as_point(reference.pose), velocity, 1 / POSITION_GAIN))
        reference.yaw = yaw
        setpoint.mode = Mode.HOVER.value
        values[0], values[1], values[3] = vx * cosine + vy * sine, vy * cosine - vx * sine, rate
    values[2] = _height(reference, climb, seconds)
    if reference.pressed_for > _PRESSING_TIME:
        setpoint.mode = Mode.OFF.value


@kernel
def shape_commands(limits: Limits, references: Records, setpoints: Records, seconds: float) -> None:
    """Fill in the setpoints of one world's UAVs for the next `seconds`."""
    for index in range(len(references)):
        _shape_one(limits, references[index], setpoints[index], seconds)


class Shaper:
    """Shapes the commands of one swarm, whose UAVs rest at first."""

    def __init__(
        self,
        uavs: int,
        control: Control,
        settings: SimulatorSettings,
        setpoints: Records | None = None,
    ) -> None:
        """It writes into `setpoints`, if they are given."""
        self._references = np.zeros(uavs, REFERENCE)
        self._references["by_position"] = control == "position"
        self._commands, self._poses = self._references["command"], self._references["pose"]
        self._setpoints = np.zeros(uavs, SETPOINT) if setpoints is None else setpoints
        self._arguments = (limits_of(settings), self._references, self._setpoints)
        self._shape = specialise(shape_commands, *self._arguments, 0.0)

    def command(self, commands: Floats, control: Control | None = None) -> None:
        """A row for each UAV, which holds until the next. A yaw or `control` left out stays."""
        self._commands[:, : commands.shape[1]] = commands
        if control:
            self._references["by_position"] = control == "position"

    def shape(self, positions: Floats, yaws: Floats, seconds: float) -> Records:
        """The next setpoints, `seconds` after the last. The array is used again."""
        self._poses[:, :3], self._poses[:, 3] = positions, yaws
        # After a stall, one long step would be a jump, and could pass for a landing.
        self._shape(*self._arguments, min(max(seconds, 1e-6), 2 * PERIOD))
        return self._setpoints
