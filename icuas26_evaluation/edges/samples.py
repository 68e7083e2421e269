"""What the referee hears. A recording is a sequence of `Tick`s, and a bag is turned into one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from icuas26_evaluation.arrays import Floats, Point

POSE, BATTERY, IMAGE = 0, 1, 2
Sample: TypeAlias = tuple[float, int, int, float, float, float]
"""Arrival time, kind, agent, x, y, z. The agents are the UAVs from 0, then the AGV. A battery's level is in x."""

AGV, BASE = "AGV", "base"


def sample_array(samples: Sequence[Sample]) -> Floats:
    return np.array(samples, dtype=np.float64).reshape(-1, 6)


class Report(NamedTuple):
    """A team's claim to have found a marker."""

    marker_id: int
    position: Point


@dataclass(frozen=True)
class Batch:
    """The samples that arrived since the batch before, each stream in its order of arrival."""

    time: float
    """When the batch was closed, on the samples' clock."""
    samples: Floats
    """Shape (n, 6), rows as `Sample`."""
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
