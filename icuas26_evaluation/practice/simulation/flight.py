"""How a Crazyflie answers a setpoint: the firmware's PID cascade, on a simple airframe.

The outer loops have the firmware's gains and limits, on each axis of the body:

    position error -> velocity, at most 1.1 m/s -> tilt, at most 20 degrees

`Airframe` stands for the inner loops, the estimator and the physics. The tilt and the yaw follow
their goals as second-order systems, and the climb rate as a first-order one. Moving air rolls the
body, so a UAV swerves to the left as it speeds up, and keeps drifting there when it is fast.

A flip is an envelope, not a mechanism: speed and turning load the attitude control, which fails
when that load, smoothed, reaches 1.
"""

import math
from typing import NamedTuple

from icuas26_evaluation.geometry.kernels import subroutine
from icuas26_evaluation.practice.simulation.state import Damage, Mode, Record, clipped, wrapped

GRAVITY = 9.81
POSITION_GAIN = 2.0
HEIGHT_INTEGRAL_GAIN = 0.5
_TOP_SPEED = 1.1
_VELOCITY_GAIN = math.radians(25)
_TOP_TILT = math.radians(20)
_TOP_SINKING, _TOP_RISING = 5.5, 7.0
"""Vertical accelerations at the least and at the most thrust."""


class Airframe(NamedTuple):
    """The defaults are what scripts/benchmarks/practice_fit.py finds in the firmware's flights."""

    tilt_gain: float = 6.0
    """The tilt's rate for each radian of error."""
    tilt_lag: float = 0.04
    """The time constant of that rate."""
    yaw_gain: float = 4.4
    yaw_lag: float = 0.1
    yaw_acceleration: float = 6.0
    """The most that the rotors' torque gives."""
    climb_lag: float = 0.06
    speed_ratio: float = 1.06
    """The true horizontal speed over the one that the firmware believes."""
    climb_ratio: float = 1.12
    drag: float = 0.05
    """Per second."""
    swerve: float = 0.03
    """Tilt to the left, for each m/s^2 by which the velocity changes in the body's frame."""
    drift: float = 0.2
    """Tilt to the left, for each m/s above `drift_speed`."""
    drift_speed: float = 1.3
    flip_speed: float = 1.9
    """Flying straight at this speed is a load of 1."""
    flip_turning: float = 0.2
    """The share by which each rad/s of yaw rate adds to the load."""
    flip_lag: float = 0.3


@subroutine
def _share(seconds: float, lag: float) -> float:
    """How much of a gap a first-order lag closes: 1 - exp(-x), without the cost of `exp`."""
    x = seconds / lag
    return 1.0 - 1.0 / (1.0 + x * (1.0 + x * (0.5 + x / 6)))


@subroutine
def _clipped_axes(vector: complex, limit: float) -> complex:
    return complex(clipped(vector.real, limit), clipped(vector.imag, limit))


@subroutine
def _climb(airframe: Airframe, uav: Record, height: float, seconds: float) -> None:
    error = height - uav.position[2]
    uav.height_integral += error * seconds
    wanted = clipped(POSITION_GAIN * error + HEIGHT_INTEGRAL_GAIN * uav.height_integral, _TOP_SPEED)
    change = (wanted * airframe.climb_ratio - uav.velocity[2]) * _share(seconds, airframe.climb_lag)
    uav.velocity[2] += min(max(change, -_TOP_SINKING * seconds), _TOP_RISING * seconds)


@subroutine
def _turn(airframe: Airframe, uav: Record, setpoint: Record, seconds: float) -> None:
    if setpoint.mode == Mode.POSITION:
        uav.yaw_goal = setpoint.values[3]
    elif setpoint.mode == Mode.HOVER:
        uav.yaw_goal += setpoint.values[3] * seconds
    wanted = airframe.yaw_gain * wrapped(uav.yaw_goal - uav.yaw)
    change = (wanted - uav.yaw_rate) * _share(seconds, airframe.yaw_lag)
    uav.yaw_rate += clipped(change, airframe.yaw_acceleration * seconds)
    uav.yaw = wrapped(uav.yaw + uav.yaw_rate * seconds)


@subroutine
def _wanted_tilt(uav: Record, setpoint: Record, believed_velocity: complex) -> complex:
    if setpoint.mode == Mode.LEVEL:
        return 0j
    heading = complex(math.cos(uav.yaw), math.sin(uav.yaw))
    wanted = complex(setpoint.values[0], setpoint.values[1])
    if setpoint.mode == Mode.POSITION:
        error = (wanted - complex(uav.position[0], uav.position[1])) * heading.conjugate()
        wanted = _clipped_axes(POSITION_GAIN * error, _TOP_SPEED)
    error = wanted - believed_velocity * heading.conjugate()
    return _clipped_axes(_VELOCITY_GAIN * error, _TOP_TILT) * heading


@subroutine
def _lean(airframe: Airframe, uav: Record, setpoint: Record, seconds: float) -> None:
    """Goals are taken at the middle of the step, so that its length hardly matters."""
    velocity, half = complex(uav.velocity[0], uav.velocity[1]), seconds / 2
    tilt = uav.tilt + uav.tilt_rate * half
    acceleration = GRAVITY * tilt - airframe.drag * velocity
    midway = velocity + acceleration * half
    speed = math.sqrt(midway.real**2 + midway.imag**2)
    goal = _wanted_tilt(uav, setpoint, midway * (1 / airframe.speed_ratio))
    goal += 1j * airframe.swerve * (acceleration - 1j * uav.yaw_rate * midway)
    if speed > airframe.drift_speed:
        goal += 1j * airframe.drift * (1 - airframe.drift_speed / speed) * midway
    change = (airframe.tilt_gain * (goal - tilt) - uav.tilt_rate) * _share(
        seconds, airframe.tilt_lag
    )
    uav.tilt += (uav.tilt_rate + change * 0.5) * seconds
    uav.tilt_rate += change
    velocity += acceleration * seconds
    uav.velocity[0], uav.velocity[1] = velocity.real, velocity.imag

    load = speed / airframe.flip_speed * (1 + airframe.flip_turning * abs(uav.yaw_rate))
    uav.load += (load - uav.load) * _share(seconds, airframe.flip_lag)
    if uav.load >= 1:
        uav.damage = Damage.FLIPPED.value


@subroutine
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
