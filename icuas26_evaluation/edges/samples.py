"""What the referee hears. A recording is a sequence of `Tick`s, and a bag is turned into one."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from math import nan
from typing import NamedTuple, TypeAlias

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point


class SampleKind(IntEnum):
    """What a sample is, and so what its agent and its x, y and z hold. Recordings store the numbers."""

    POSE = 0
    """Agents are the UAVs from 0, then the AGV. The quaternion is as received, even if all zeros."""
    BATTERY = 1
    """x: the level. y: in simulation, the stamp in seconds, or 0. z: on hardware, `supervisor_info`."""
    IMAGE = 2
    """Only its arrival."""
    CLOCK = 3
    """x: the seconds of `/clock`, in simulation. The agent is 0."""
    STRANGER = 4
    """A pose of a UAV that the settings leave out. The agent is the number in its name."""


class Notice(IntEnum):
    """Something that happened around the referee and belongs in the log. Recordings store the numbers."""

    STALE_MESSAGE = 0
    """A report or `mission_done` from before the referee started was dropped. Once in a run."""
    RECALL_RAISED = 1
    RECALL_CLEARED = 2


POSE, BATTERY, IMAGE, CLOCK, STRANGER = SampleKind
AGV, BASE = "AGV", "base"

Quaternion: TypeAlias = tuple[float, float, float, float]
NO_ORIENTATION: Quaternion = (nan, nan, nan, nan)

Sample: TypeAlias = tuple[float, int, int, float, float, float, float, float, float, float]
"""Arrival time, kind, agent, x, y, z, qx, qy, qz, qw."""
SAMPLE_WIDTH = 10


def sample(
    time: float, kind: SampleKind, agent: int, xyz: Point = (0, 0, 0), orientation: Quaternion = NO_ORIENTATION
) -> Sample:
    """One row of a batch."""
    return (time, kind, agent, *xyz, *orientation)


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
    """Shape (n, 10), rows as `Sample`."""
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
