"""Samples as the rules read them: a typed record for each kind, and which values are usable."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.samples import (
    BATTERY,
    CLOCK,
    FAILURE,
    IMAGE,
    INTRUSION,
    POSE,
    Quaternion,
)

LARGEST_VALUE = 1e6
_SMALLEST_VALUE = -LARGEST_VALUE
_POSE, _BATTERY = float(POSE), float(BATTERY)  # quicker to compare with a row's floats


@dataclass(slots=True)
class PoseMessage:
    row: int
    """In its batch."""
    arrival: float
    agent: int
    position: Point
    orientation: Quaternion
    usable: bool
    occluded: bool
    """Motion capture gives all zeros, the quaternion too, for a body that it does not see."""


@dataclass(slots=True)
class BatteryMessage:
    arrival: float
    uav: int
    level: float
    stamp: float
    status_bits: float


@dataclass(slots=True)
class ImageMessage:
    arrival: float
    uav: int


@dataclass(slots=True)
class ClockMessage:
    arrival: float
    seconds: float
    foreign: bool


@dataclass(slots=True)
class IntrusionMessage:
    """A stream has another publisher."""

    arrival: float
    agent: int
    stream: float
    intrusion: float


@dataclass(slots=True)
class StrangerMessage:
    """A pose of a UAV that the settings leave out."""

    arrival: float
    number: int
    position: Point


@dataclass(slots=True)
class FailureMessage:
    arrival: float
    uav: int


Message: TypeAlias = (
    PoseMessage
    | BatteryMessage
    | ImageMessage
    | ClockMessage
    | StrangerMessage
    | IntrusionMessage
    | FailureMessage
)


def read_messages(rows: Iterable[int], samples: Iterable[Sequence[float]]) -> list[Message]:
    """The samples, which are in these rows of their batch."""
    messages: list[Message] = []
    for row, (arrival, kind, agent, x, y, z, qx, qy, qz, qw) in zip(rows, samples, strict=True):
        if kind == _POSE:
            position, orientation = (x, y, z), (qx, qy, qz, qw)
            valid, occluded = usable(x, y, z), not (qw or x or y or z or qx or qy or qz)
            messages.append(
                PoseMessage(row, arrival, int(agent), position, orientation, valid, occluded)
            )
        elif kind == _BATTERY:
            messages.append(BatteryMessage(arrival, int(agent), x, y, z))
        elif kind == IMAGE:
            messages.append(ImageMessage(arrival, int(agent)))
        elif kind == CLOCK:
            messages.append(ClockMessage(arrival, x, y == 1))
        elif kind == INTRUSION:
            messages.append(IntrusionMessage(arrival, int(agent), x, y))
        elif kind == FAILURE:
            messages.append(FailureMessage(arrival, int(agent)))
        else:
            messages.append(StrangerMessage(arrival, int(agent), (x, y, z)))
    return messages


def usable(x: float, y: float = 0.0, z: float = 0.0) -> bool:
    """False for NaN, infinity and magnitudes that no sensor means."""
    return (
        _SMALLEST_VALUE < x < LARGEST_VALUE
        and _SMALLEST_VALUE < y < LARGEST_VALUE
        and _SMALLEST_VALUE < z < LARGEST_VALUE
    )


def is_reading(value: float, hardware: bool) -> bool:
    """For "unknown", a Crazyflie reports 0 V and a ROS driver a negative percentage."""
    return (value > 0 if hardware else value >= 0) and value < LARGEST_VALUE


def level_of(reading: float) -> float:
    """The wire's float32 turns 3.1 into 3.0999999, which is not below 3.1."""
    return round(reading * 1e5) / 1e5
