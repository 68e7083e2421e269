"""Puts a bag's messages in the order in which they arrived.

Sorting by time is right for messages that were written out of order, and wrong across a step back of the recorder's
clock. So the steps are found in the file's order and undone first.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.sources.bags.messages import BLOCK
from icuas26_evaluation.sources.bags.spool import Spool
from icuas26_evaluation.sources.ticker import ROW, Rows

_SMALLEST_STEP = 0.2  # s
_LONGEST_DISORDER = 5.0  # s by which a thread of the recorder may write a message late
_PAUSE_AT_STEP = 0.1  # s. The true pause is unknown; one pose period makes no UAV look faster than it was.
_NEAR = 8  # rows on each side of a step that show its shape
_FAR = 1024  # rows on each side in which a topic must be seen to go back


class Step(NamedTuple):
    """A step back of the clock: the first row after it, and the times on each side."""

    row: int
    before: float
    after: float


class OrderedRows:
    """A spool's rows in order of time, with the steps back undone."""

    def __init__(self, spool: Spool) -> None:
        self._spool, self.length = spool, spool.length
        self.started_at = (spool.origin or 0) / 1e9
        """Seconds since 1970, on the recorder's clock."""
        self.steps_back = list(_steps_back(spool))
        self._step_rows = np.array([step.row for step in self.steps_back], dtype=np.int64)
        self._shifts = np.cumsum([0.0, *(step.before - step.after + _PAUSE_AT_STEP for step in self.steps_back)])
        blocks = ((start, self._block(start)["time"]) for start in range(0, self.length, BLOCK))
        self._blocks = sorted((times.min(), start, times.max()) for start, times in blocks)
        self.earliest = float(self._blocks[0][0])
        self.span = float(max(latest for *_, latest in self._blocks)) - self.earliest

    def __iter__(self) -> Iterator[Rows]:
        """Blocks of rows, none empty, in order of time. Only blocks whose times overlap are in memory together."""
        waiting: Rows = np.empty(0, ROW)
        for earliest, start, _ in self._blocks:
            ready = int(np.searchsorted(waiting["time"], earliest))
            if ready:
                yield waiting[:ready]
            block = self._block(start)
            waiting = np.concatenate([waiting[ready:], block]) if ready < len(waiting) else block
            if (np.diff(waiting["time"]) < 0).any():
                waiting = waiting.take(np.argsort(waiting["time"], kind="stable"))
        if len(waiting):
            yield waiting

    def _block(self, start: int) -> Rows:
        rows = self._spool.read(start, start + BLOCK)
        times = rows["time"]
        times += self._shifts[np.searchsorted(self._step_rows, start + np.arange(len(rows)), side="right")]
        for index in range(*np.searchsorted(self._step_rows, (start - _NEAR, start + BLOCK + _NEAR))):
            # A message stamped on one side of the step may have been written on the other.
            step = self.steps_back[index]
            near = times[max(0, step.row - _NEAR - start) : step.row + _NEAR - start]
            moment, size = step.before + self._shifts[index], step.before - step.after
            near[np.abs(near - moment) > max(size / 2, _LONGEST_DISORDER)] = moment
        return rows


def _steps_back(spool: Spool) -> Iterator[Step]:
    latest = -_NEAR
    for start in range(0, spool.length, BLOCK):
        first = max(0, start - _FAR)
        rows = spool.read(first, start + BLOCK + _FAR)
        for index in (np.flatnonzero(np.diff(rows["time"]) < -_SMALLEST_STEP) + 1).tolist():
            row = first + index
            is_new = max(start, latest + _NEAR) <= row < start + BLOCK
            if is_new and _is_step(rows[max(0, index - _FAR) : index], rows[index : index + _FAR]):
                latest = row
                yield Step(row, float(rows["time"][index - 1]), float(rows["time"][index]))


def _is_step(before: Rows, after: Rows) -> bool:
    """After a step, time stays behind, and for each topic. A late message or a topic written apart is none."""
    earlier, later = before["time"][-_NEAR:], after["time"][:_NEAR]
    size = earlier[-1] - later[0]
    alone = np.count_nonzero(np.abs(np.diff(np.concatenate([earlier, later]))) > size / 2) == 1
    if not alone and (size < _LONGEST_DISORDER or np.median(earlier) - np.median(later) < size / 2):
        return False
    reached = dict(zip(before["topic"].tolist(), before["time"].tolist(), strict=True))
    resumed = dict(zip(after["topic"][::-1].tolist(), after["time"][::-1].tolist(), strict=True))
    return any(reached[topic] - resumed[topic] > size / 4 for topic in reached.keys() & resumed.keys())
