"""What the referee hears. A recording is a sequence of `Tick`s, and a bag is turned into one.

A sample is one message, stored as a row of ten floats: its arrival time, its kind, its agent, and
seven values whose meaning depends on the kind. Make a row with the constructor of its kind, such
as `battery_sample`, and read an array of rows through `Column`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from math import nan
from typing import Final, NamedTuple, TypeAlias

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point


class SampleKind(IntEnum):
    """What a sample is. Recordings store the numbers."""

    POSE = 0
    """Agents are the UAVs from 0, then the AGV."""
    BATTERY = 1
    IMAGE = 2
    """Only its arrival."""
    CLOCK = 3
    """A message of `/clock`, in simulation. The agent is 0."""
    STRANGER = 4
    """A pose of a UAV that the settings leave out. The agent is the number in its name, or is
    negative if the name has none."""
    INTRUSION = 5
    """No message: a stream of this agent has another publisher."""
    FAILURE = 6
    """No message: the practice simulator has taken this UAV out. No topic and no bag gives one."""


class Intrusion(IntEnum):
    """What came of another publisher. Recordings store the numbers."""

    IGNORED = 0
    MIXED = 1
    """There is no telling which is the real one."""


class Column:
    """Where a row holds what: `samples[samples[:, Column.KIND] == POSE, Column.POSITION]`."""

    ARRIVAL: Final = 0
    KIND: Final = 1
    AGENT: Final = 2
    VALUES: Final = slice(3, 10)

    POSITION: Final = slice(3, 6)
    """Of a POSE or a STRANGER."""
    ORIENTATION: Final = slice(6, 10)
    """Of a POSE or a STRANGER: the quaternion as received, even if all zeros; NaN if none."""

    LEVEL: Final = 3
    """Of a BATTERY: percent in simulation, volts on hardware."""
    STAMP: Final = 4
    """Of a BATTERY in simulation: the header's stamp in seconds, or 0."""
    STATUS_BITS: Final = 5
    """Of a BATTERY on hardware: `supervisor_info`."""

    CLOCK_SECONDS: Final = 3
    """Of a CLOCK."""
    FOREIGN: Final = 4
    """Of a CLOCK: 1 if its process is known to publish no UAV's pose or battery."""

    STREAM: Final = 3
    """Of an INTRUSION: the `SampleKind` of the stream."""
    INTRUSION: Final = 4


class Notice(IntEnum):
    """Something that happened around the referee, for the log. Recordings store the numbers."""

    STALE_MESSAGE = 0
    """A report or `mission_done` from before the referee started was dropped. Once in a run."""
    RECALL_RAISED = 1
    RECALL_CLEARED = 2
    SLOW_FALL = 3
    """A table shows a drop that is shaped like a free fall, but slower than gravity."""
    REFEREE_STARTED = 4
    """In a live referee's first tick, so that a recording without the next shows a kill."""
    REFEREE_STOPPED = 5
    """On purpose."""
    MIXED_PUBLISHERS = 6
    """A topic of a bag has two publishers, and a bag does not say who sent what."""
    EXACT_POSES = 7
    """In an episode's first tick: the poses are the practice simulator's truth, with no noise."""


POSE, BATTERY, IMAGE, CLOCK, STRANGER, INTRUSION, FAILURE = SampleKind
AGV, BASE = "AGV", "base"
ANY_BODY = -(2**32)
"""A stranger whose number is below this may as well be a goal, a marker or someone's hat."""

Quaternion: TypeAlias = tuple[float, float, float, float]
NO_ORIENTATION: Quaternion = (nan, nan, nan, nan)

Values: TypeAlias = tuple[float, float, float, float, float, float, float]
"""The `Column.VALUES` of a row."""
NO_VALUES: Values = (0.0, 0.0, 0.0, *NO_ORIENTATION)

Sample: TypeAlias = tuple[float, int, int, float, float, float, float, float, float, float]
"""One row."""
SAMPLE_WIDTH = 10


def pose_values(position: Point, orientation: Quaternion = NO_ORIENTATION) -> Values:
    return position + orientation


def battery_values(level: float, stamp: float = 0.0, status_bits: float = 0.0) -> Values:
    return (level, stamp, status_bits, nan, nan, nan, nan)


def clock_values(seconds: float, *, foreign: bool = False) -> Values:
    return (seconds, float(foreign), 0.0, nan, nan, nan, nan)


def pose_sample(
    arrival: float, agent: int, position: Point, orientation: Quaternion = NO_ORIENTATION
) -> Sample:
    return (arrival, POSE, agent, *position, *orientation)


def battery_sample(
    arrival: float, uav: int, level: float, stamp: float = 0.0, status_bits: float = 0.0
) -> Sample:
    return (arrival, BATTERY, uav, *battery_values(level, stamp, status_bits))


def image_sample(arrival: float, uav: int) -> Sample:
    return (arrival, IMAGE, uav, *NO_VALUES)


def clock_sample(arrival: float, seconds: float, *, foreign: bool = False) -> Sample:
    return (arrival, CLOCK, 0, *clock_values(seconds, foreign=foreign))


def intrusion_sample(arrival: float, agent: int, stream: SampleKind, what: Intrusion) -> Sample:
    return (arrival, INTRUSION, agent, stream, what, 0.0, *NO_ORIENTATION)


def failure_sample(arrival: float, uav: int) -> Sample:
    return (arrival, FAILURE, uav, *NO_VALUES)


def stranger_sample(
    arrival: float, number: int, position: Point, orientation: Quaternion = NO_ORIENTATION
) -> Sample:
    return (arrival, STRANGER, number, *position, *orientation)


def sample_array(samples: Sequence[Sample]) -> Floats:
    """The rows as `Batch.samples`."""
    return np.array(samples, dtype=np.float64).reshape(len(samples), SAMPLE_WIDTH)


class Report(NamedTuple):
    """A team's claim to have found a marker."""

    marker_id: int
    position: Point


@dataclass(frozen=True, eq=False)
class Batch:
    """The samples that arrived since the batch before, in their order of arrival."""

    time: float
    """When the batch was closed, on the samples' clock."""
    samples: Floats
    """Shape (n, 10): a `Sample` in each row, with the columns of `Column`."""
    fresh: bool = False
    """True when the edge evaluator starts anew with this batch, as after a restart."""


@dataclass(frozen=True)
class Tick:
    """Everything that one step of judging depends on."""

    time: float
    """Seconds on a clock that never goes back."""
    batch: Batch | None
    """None when the edge evaluator did not answer."""
    reports: tuple[Report, ...] = ()
    mission_done: bool = False
    notices: tuple[Notice, ...] = ()
