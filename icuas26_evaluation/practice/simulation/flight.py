"""How a Crazyflie answers a setpoint: the firmware's PID cascade, on a simple airframe.

The outer loops have the firmware's gains and limits, on each axis of the body:

    position error -> velocity, at most 1.1 m/s -> tilt, at most 20 degrees

`Airframe` stands for the inner loops, the estimator and the physics. The tilt follows its goal as a
second-order system, and the yaw and the climb rate as first-order ones with limits. Moving air puts
a torque on the body, which the firmware's rate loop trims out with a lag and up to a limit. So a
UAV swerves to the left as it speeds up, and keeps drifting there when it is fast.

A flip is an envelope, not a mechanism: speed and turning load the attitude control, which fails
when that load, smoothed, reaches 1.
"""

import math
from typing import NamedTuple

from icuas26_evaluation.geometry.kernels import subroutine
from icuas26_evaluation.practice.simulation.state import (
    Damage,
    Mode,
    Record,
    clipped,
    inlined,
    wrapped,
)

GRAVITY = 9.81
POSITION_GAIN = 2.0
HEIGHT_INTEGRAL_GAIN = 0.5
_TOP_SPEED = 1.1
_VELOCITY_GAIN = math.radians(25)
_TOP_TILT = math.radians(20)
_TOP_SINKING, _TOP_RISING = 5.5, 7.0
"""Vertical accelerations at the least and at the most thrust."""


class Airframe(NamedTuple):
    """The defaults are from the real firmware's flights: see scripts/benchmarks/practice_fit.py."""

    tilt_gain: float = 5.7
    """The tilt's rate for each radian of error."""
    tilt_lag: float = 0.033
    """The time constant of that rate."""
    yaw_gain: float = 5.5
    yaw_acceleration: float = 9.2
    """The most that the rotors' torque gives."""
    climb_lag: float = 0.139
    climb_ratio: float = 1.122
    """The true climb rate over the one that the firmware believes."""
    slip: float = 0.069
    """The share of a steady horizontal velocity that the firmware comes to overlook."""
    slip_lag: float = 1.93
    swerve: float = 0.255
    """Tilt to the left, for each m/s that is not trimmed out."""
    rearing: float = 0.069
    """The same, backwards."""
    trim_lag: float = 0.238
    trim_limit: float = 1.49
    """The most speed that can be trimmed out, on each axis."""
    flip_speed: float = 1.85
    """Flying straight at this speed is a load of 1."""
    flip_turning: float = 0.15
    """The share by which each rad/s of yaw rate adds to the load."""
    flip_lag: float = 0.7


@subroutine
def _share(seconds: float, lag: float) -> float:
    """How much of a gap a first-order lag closes: 1 - exp(-x), without the cost of `exp`."""
    x = seconds / lag
    return 1.0 - 1.0 / (1.0 + x * (1.0 + x * (0.5 + x / 6)))


@subroutine
def _clipped_axes(vector: complex, limit: float) -> complex:
    return complex(clipped(vector.real, limit), clipped(vector.imag, limit))


@inlined
def _climb(airframe: Airframe, uav: Record, height: float, seconds: float) -> None:
    error = height - uav.position[2]
    uav.height_integral += error * seconds
    wanted = clipped(POSITION_GAIN * error + HEIGHT_INTEGRAL_GAIN * uav.height_integral, _TOP_SPEED)
    change = (wanted * airframe.climb_ratio - uav.velocity[2]) * _share(seconds, airframe.climb_lag)
    uav.velocity[2] += min(max(change, -_TOP_SINKING * seconds), _TOP_RISING * seconds)


@inlined
def _turn(airframe: Airframe, uav: Record, setpoint: Record, seconds: float) -> None:
    if setpoint.mode == Mode.POSITION:
        uav.yaw_goal = setpoint.values[3]
    elif setpoint.mode == Mode.HOVER:
        uav.yaw_goal += setpoint.values[3] * seconds
    wanted = airframe.yaw_gain * wrapped(uav.yaw_goal - uav.yaw)
    uav.yaw_rate += clipped(wanted - uav.yaw_rate, airframe.yaw_acceleration * seconds)
    uav.yaw = wrapped(uav.yaw + uav.yaw_rate * seconds)


@subroutine
def _wanted_tilt(uav: Record, setpoint: Record, velocity: complex, to_body: complex) -> complex:
    """In the body's frame. `velocity` is the one that the firmware believes."""
    if setpoint.mode == Mode.LEVEL:
        return 0j
    wanted = complex(setpoint.values[0], setpoint.values[1])
    if setpoint.mode == Mode.POSITION:
        error = (wanted - complex(uav.position[0], uav.position[1])) * to_body
        wanted = _clipped_axes(POSITION_GAIN * error, _TOP_SPEED)
    return _clipped_axes(_VELOCITY_GAIN * (wanted - velocity * to_body), _TOP_TILT)


@inlined
def _lean(airframe: Airframe, uav: Record, setpoint: Record, seconds: float) -> None:
    """Goals are taken at the middle of the step, so that its length hardly matters."""
    velocity, half = complex(uav.velocity[0], uav.velocity[1]), seconds / 2
    tilt = uav.tilt + uav.tilt_rate * half
    acceleration = GRAVITY * tilt
    midway = velocity + acceleration * half
    to_body = complex(math.cos(uav.yaw), -math.sin(uav.yaw))
    uav.slip += (airframe.slip * midway - uav.slip) * _share(seconds, airframe.slip_lag)
    untrimmed = midway * to_body - uav.trim
    trim = uav.trim + untrimmed * _share(seconds, airframe.trim_lag)
    uav.trim = _clipped_axes(trim, airframe.trim_limit)
    goal = _wanted_tilt(uav, setpoint, midway - uav.slip, to_body)
    goal = (goal + untrimmed * complex(-airframe.rearing, airframe.swerve)) * to_body.conjugate()
    change = (airframe.tilt_gain * (goal - tilt) - uav.tilt_rate) * _share(
        seconds, airframe.tilt_lag
    )
    uav.tilt += (uav.tilt_rate + change * 0.5) * seconds
    uav.tilt_rate += change
    velocity += acceleration * seconds
    uav.velocity[0], uav.velocity[1] = velocity.real, velocity.imag

    speed = math.sqrt(midway.real**2 + midway.imag**2)
    load = speed / airframe.flip_speed * (1 + airframe.flip_turning * abs(uav.yaw_rate))
    uav.load += (load - uav.load) * _share(seconds, airframe.flip_lag)
    if uav.load >= 1:
        uav.damage = Damage.FLIPPED.value


@inlined
def steer(airframe: Airframe, uav: Record, setpoint: Record, seconds: float) -> None:
    """Change the velocity and the attitude of a UAV whose motors turn."""
    _climb(airframe, uav, setpoint.values[2], seconds)
    if uav.grounded and uav.velocity[2] <= 0:
        uav.velocity[2] = 0.0
        return
    uav.grounded = False
    _turn(airframe, uav, setpoint, seconds)
    _lean(airframe, uav, setpoint, seconds)


@subroutine
def coast(uav: Record, seconds: float) -> None:
    """With its motors off, a UAV falls, and the firmware resets its controllers."""
    uav.height_integral, uav.yaw_goal = 0.0, uav.yaw
    if not uav.grounded:
        uav.velocity[2] -= GRAVITY * seconds
