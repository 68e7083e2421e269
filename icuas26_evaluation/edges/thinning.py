"""Reading a batch quickly. Most of it is battery readings, and most of those tell nothing."""

from collections.abc import Callable
from functools import lru_cache
from math import inf

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.edges.messages import LARGEST_VALUE, Message, read_messages
from icuas26_evaluation.edges.samples import BATTERY, Batch, Column
from icuas26_evaluation.geometry.kernels import kernel, specialise
from icuas26_evaluation.settings.schema import MAX_UAVS, Settings

_BATTERY = int(BATTERY)  # a kernel can read only plain numbers
_KIND, _AGENT, _LEVEL = Column.KIND, Column.AGENT, Column.LEVEL
_SURELY_LOWER = 2e-5  # also once rounded


class Thinning:
    """Leaves out readings above the threshold in the middle of a steady or falling series."""

    def __init__(self, settings: Settings) -> None:
        # A real UAV's readings are few, and each carries its status.
        self._above = inf if settings.hardware else settings.critical_battery + _SURELY_LOWER
        table = np.empty((0, 0))
        self._choose = specialise(_choose_rows, table, 0.0, table, np.empty(0, np.int64))

    def messages(self, batch: Batch) -> list[Message]:
        """The samples that are left."""
        return _messages(batch, self._above, self._choose)


@lru_cache(maxsize=1)  # offline, the evaluator and the logger ask for the same batch
def _messages(batch: Batch, above: float, choose: Callable[..., int]) -> list[Message]:
    samples = np.ascontiguousarray(batch.samples, np.float64)
    rows = np.empty(len(samples), np.int64)
    rows = rows[: choose(samples, above, np.empty((MAX_UAVS, 2)), rows)]
    return read_messages(rows.tolist(), samples.take(rows, axis=0).tolist())


@kernel
def _choose_rows(samples: Floats, above: float, latest: Floats, kept: Ints) -> int:
    """Put the rows to keep at the start of `kept`, and count them.

    `latest` is room for each UAV's last reading: its row, and the level before it.
    """
    for uav in range(len(latest)):
        latest[uav, 0] = -1
    for row in range(len(samples)):
        kept[row] = row
        if samples[row, _KIND] != _BATTERY or not 0 <= samples[row, _AGENT] < len(latest):
            continue
        uav, after, level = int(samples[row, _AGENT]), samples[row, _LEVEL], -inf
        middle = int(latest[uav, 0])
        if middle >= 0:
            before, level = latest[uav, 1], samples[middle, _LEVEL]
            is_plain = above < after <= level <= before < LARGEST_VALUE
            if is_plain and (level == before or after < level - _SURELY_LOWER):
                kept[middle] = -1
        latest[uav, 0], latest[uav, 1] = row, level

    count = 0
    for row in range(len(samples)):
        if kept[row] >= 0:
            kept[count] = row
            count += 1
    return count
