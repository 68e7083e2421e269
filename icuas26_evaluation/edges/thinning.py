"""Batteries are most of what the referee hears, and most of their readings tell it nothing."""

from collections.abc import Callable
from functools import lru_cache
from math import inf

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.edges.samples import BATTERY, Batch
from icuas26_evaluation.edges.track import LARGEST_VALUE
from icuas26_evaluation.geometry.kernels import kernel, specialise
from icuas26_evaluation.settings.schema import MAX_UAVS, Settings

_BATTERY = int(BATTERY)
_SURELY_LOWER = 2e-5  # also once rounded


class Thinning:
    """Leaves out the readings above the threshold that stand in the middle of a steady or falling run."""

    def __init__(self, settings: Settings) -> None:
        # A real UAV's readings are few, and each carries its status.
        self._above = inf if settings.hardware else settings.critical_battery + _SURELY_LOWER
        self._choose = specialise(_choose, np.empty((0, 0)), 0.0, np.empty((0, 0)), np.empty(0, np.int64))

    def rows(self, batch: Batch) -> tuple[list[int], list[list[float]]]:
        """The numbers and the values of the samples that are left."""
        return _rows(batch, self._above, self._choose)


@lru_cache(maxsize=1)  # offline, the evaluator and the logger ask for the same batch
def _rows(batch: Batch, above: float, choose: Callable[..., int]) -> tuple[list[int], list[list[float]]]:
    samples = np.ascontiguousarray(batch.samples, np.float64)
    numbers = np.empty(len(samples), np.int64)
    numbers = numbers[: choose(samples, above, np.empty((MAX_UAVS, 2)), numbers)]
    return numbers.tolist(), samples.take(numbers, axis=0).tolist()


@kernel
def _choose(samples: Floats, above: float, latest: Floats, numbers: Ints) -> int:
    """`latest` is room for each UAV's last reading: its row, and the level before it."""
    for uav in range(len(latest)):
        latest[uav, 0] = -1
    for row in range(len(samples)):
        numbers[row] = row
        if samples[row, 1] != _BATTERY or not (samples[row, 2] >= 0 and samples[row, 2] < len(latest)):
            continue
        uav, after, level = int(samples[row, 2]), samples[row, 3], -inf
        middle = int(latest[uav, 0])
        if middle >= 0:
            before, level = latest[uav, 1], samples[middle, 3]
            is_plain = above < after <= level <= before < LARGEST_VALUE
            if is_plain and (level == before or after < level - _SURELY_LOWER):
                numbers[middle] = -1
        latest[uav, 0], latest[uav, 1] = row, level

    count = 0
    for row in range(len(samples)):
        if numbers[row] >= 0:
            numbers[count] = row
            count += 1
    return count
