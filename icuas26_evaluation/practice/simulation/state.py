"""The arrays that the simulator's kernels work on.

Each is a numpy structured array with a record for each UAV. So `uavs["position"]` has the shape
(UAVs, 3), and many worlds are one array of the shape (worlds, UAVs). Lengths are metres in the
frame `world`, and angles are radians. A complex number is the horizontal vector x + iy.
"""

import math
from enum import IntEnum
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from icuas26_evaluation.common.arrays import Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import Function, subroutine
from icuas26_evaluation.geometry.kernels.primitives import dot

Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of `Records`. In a kernel, its fields are attributes."""


class Mode(IntEnum):
    """What the four values of a setpoint mean."""

    OFF = 0
    """Nothing: the motors stand still."""
    POSITION = 1
    """x, y, z and the yaw."""
    HOVER = 2
    """The velocity ahead and to the left, z, and the yaw rate."""
    LEVEL = 3
    """Only z counts: the UAV levels and drifts."""


class Damage(IntEnum):
    """Why a UAV is a wreck."""

    NONE = 0
    FLIPPED = 1
    COLLIDED = 2
    DROPPED = 3
    EMPTY_BATTERY = 4
    FAILED = 5
    """The scenario has taken it out: it is in nothing's way, and nobody hears it."""


SETPOINT = np.dtype([("mode", "i8"), ("values", "f8", 4)])
"""What a UAV's flight controller is told."""

UAV = np.dtype(
    [
        ("position", "f8", 3),
        ("velocity", "f8", 3),
        ("tilt", "c16"),  # the way that the thrust leans, as long as the angle
        ("tilt_rate", "c16"),
        ("trim", "c16"),  # the velocity whose torque is trimmed out, in the body's frame
        ("slip", "c16"),  # the true velocity less the one that the firmware believes
        ("yaw", "f8"),
        ("yaw_rate", "f8"),
        ("yaw_goal", "f8"),  # a commanded yaw rate moves it
        ("height_integral", "f8"),  # of the height's error, in metre seconds
        ("load", "f8"),  # on the attitude control, which fails at 1
        ("clearance", "f8"),  # a stretched distance within which it meets nothing
        ("battery", "f8"),  # percent
        ("damage", "i8"),
        ("grounded", "?"),  # it stands or lies on a level surface
        ("charging", "?"),
        ("draining", "?"),
    ],
    align=True,
)


def inlined(function: Function) -> Function:
    """A subroutine that is compiled into its callers, since a call copies all of its constants."""
    compiled = subroutine(function)
    cast(Any, compiled).targetoptions["forceinline"] = True
    return compiled


def parked_uavs(spawns: Floats) -> Records:
    """On the ground at `spawns`, of the shape (..., 3), with full batteries."""
    uavs = np.zeros(spawns.shape[:-1], UAV)
    uavs["position"], uavs["battery"], uavs["grounded"] = spawns, 100.0, True
    return uavs


@subroutine
def is_powered(uav: Record, setpoint: Record) -> bool:
    """Whether its motors turn."""
    return bool(setpoint.mode != Mode.OFF and uav.damage == Damage.NONE)


@subroutine
def as_point(field: Floats) -> Point:
    """The first three values."""
    return field[0], field[1], field[2]


@subroutine
def assign(field: Floats, point: Point) -> None:
    """The inverse of `as_point`."""
    field[0], field[1], field[2] = point


@subroutine
def scaled(vector: Point, factor: float) -> Point:
    """The vector times a number."""
    return vector[0] * factor, vector[1] * factor, vector[2] * factor


@subroutine
def length(vector: Point) -> float:
    """The Euclidean norm."""
    return math.sqrt(dot(vector, vector))


@subroutine
def clipped(value: float, limit: float) -> float:
    """Within the limit either way."""
    return min(max(value, -limit), limit)


@subroutine
def wrapped(angle: float) -> float:
    """The same direction, from -pi to pi."""
    return angle - math.tau * float(np.floor(angle / math.tau + 0.5))


@subroutine
def uniform(stream: Ints) -> float:
    """The next number from 0 to 1, by SplitMix64. `stream` holds its state, as one uint64."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@subroutine
def jittered(point: Point, deviation: float, stream: Ints) -> Point:
    """With Gaussian noise on each axis, by Box and Muller."""
    if deviation == 0.0:
        return point
    radius = deviation * math.sqrt(-2 * math.log(1.0 - uniform(stream)))
    height = deviation * math.sqrt(-2 * math.log(1.0 - uniform(stream)))
    angle = math.tau * uniform(stream)
    x, y = point[0] + radius * math.cos(angle), point[1] + radius * math.sin(angle)
    return x, y, point[2] + height * math.cos(math.tau * uniform(stream))
