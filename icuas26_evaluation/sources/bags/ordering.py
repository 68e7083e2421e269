"""Keeps a bag's rows in a temporary file, and gives them in the order in which they arrived.

Sorting by time is right for messages that were written out of order, and wrong across a step back
of the recorder's clock. So the steps are found in the file's order and undone first.
"""

import weakref
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.sources.bags.decoding import decode
from icuas26_evaluation.sources.bags.messages import BLOCK, MessageBlock, in_blocks
from icuas26_evaluation.sources.bags.topics import TopicIndex
from icuas26_evaluation.sources.request import Window, in_window
from icuas26_evaluation.sources.ticker import ROW, Rows

_SMALLEST_STEP = 0.2  # s
_LONGEST_DISORDER = 5.0  # s by which a thread of the recorder may write a message late
_PAUSE_AT_STEP = 0.1  # s; the true pause is unknown, and one pose period makes no UAV look faster
_NEAR = 8  # rows on each side of a step that show its shape
_FAR = 1024  # rows on each side in which a topic must be seen to go back


class Spool:
    """The rows as they were written, in a file, so that memory does not grow with the bag."""

    def __init__(self, topics: TopicIndex) -> None:
        self._topics = topics
        self._file = TemporaryFile()  # noqa: SIM115 - it lives as long as the spool
        weakref.finalize(self, self._file.close)
        self.origin = 0
        """The first message's nanoseconds on the recorder's clock. Rows' times count from it."""
        self.length = 0

    def extend(self, pieces: Iterable[MessageBlock]) -> None:
        """Decode, count and add these. All must be added before any is read."""
        for messages in in_blocks(pieces):
            if not self.length:
                self.origin = int(messages.received[0])
            rows = decode(messages, self._topics, self.origin)
            self._topics.count(rows)
            self._file.write(rows.data)
            self.length += len(rows)

    def read(self, start: int, stop: int) -> Rows:
        """A copy of these rows, or of as many as there are."""
        rows = np.empty(min(stop, self.length) - start, ROW)
        self._file.seek(start * ROW.itemsize)
        self._file.readinto(rows.data)
        return rows


class StepBack(NamedTuple):
    """A step back of the recorder's clock."""

    row: int
    """The first one after the step."""
    time_before: float
    size: float


class _BlockExtent(NamedTuple):
    earliest: float
    first_row: int
    latest: float
    length: int


class OrderedRows:
    """A spool's rows within `window`, in order of time, with the steps back undone."""

    def __init__(self, spool: Spool, window: Window | None) -> None:
        self._spool = spool
        self._steps = self.steps_back = list(_steps_back(spool))
        self._step_rows = np.array([step.row for step in self._steps], dtype=np.int64)
        self._shifts = np.cumsum([0.0, *(step.size + _PAUSE_AT_STEP for step in self._steps)])
        self._step_times = self._shifts[:-1] + [step.time_before for step in self._steps]
        self.started_at = spool.origin / 1e9
        """Seconds since 1970, on the recorder's clock."""
        self.part: Window | None = None
        self._measure(None)
        self.file_start, self.file_duration = self.start, self.duration
        if window:
            self._measure(window)
        if self.length < spool.length:
            offset, end = self.start - self.file_start, self.start + self.duration
            self.part = offset, offset + self.duration
            earlier = np.count_nonzero(self._step_times < self.start)
            self.steps_back = self._steps[earlier : np.count_nonzero(self._step_times < end)]
            self.started_at += self.start - self._shifts[earlier]

    def _measure(self, window: Window | None) -> None:
        """Find the blocks that have rows within `window`, and how far they reach."""
        self._window = window
        self._blocks: list[_BlockExtent] = []
        for row in range(0, self._spool.length, BLOCK):
            if len(times := self._block(row)["time"]):
                self._blocks.append(_BlockExtent(times.min(), row, times.max(), len(times)))
        self._blocks.sort()
        self.length = sum(block.length for block in self._blocks)
        self.start = float(min((block.earliest for block in self._blocks), default=0))
        self.duration = float(max((block.latest for block in self._blocks), default=0)) - self.start

    def __iter__(self) -> Iterator[Rows]:
        """Blocks of rows, none empty. Only blocks whose times overlap are in memory together."""
        waiting: Rows = np.empty(0, ROW)
        for extent in self._blocks:
            ready = int(np.searchsorted(waiting["time"], extent.earliest))
            if ready:
                yield waiting[:ready]
            block = self._block(extent.first_row)
            waiting = np.concatenate([waiting[ready:], block]) if ready < len(waiting) else block
            if (np.diff(waiting["time"]) < 0).any():
                waiting = waiting.take(np.argsort(waiting["time"], kind="stable"))
        if len(waiting):
            yield waiting

    def _block(self, start: int) -> Rows:
        rows = self._spool.read(start, start + BLOCK)
        times = rows["time"]
        steps_passed = np.searchsorted(self._step_rows, start + np.arange(len(rows)), side="right")
        times += self._shifts[steps_passed]
        first, stop = np.searchsorted(self._step_rows, (start - _NEAR, start + BLOCK + _NEAR))
        for step, moment in zip(self._steps[first:stop], self._step_times[first:stop], strict=True):
            # A message stamped on one side of the step may have been written on the other.
            near = times[max(0, step.row - _NEAR - start) : step.row + _NEAR - start]
            near[np.abs(near - moment) > max(step.size / 2, _LONGEST_DISORDER)] = moment
        return rows[in_window(times - self.file_start, self._window)] if self._window else rows


def _steps_back(spool: Spool) -> Iterator[StepBack]:
    latest = -_NEAR
    for start in range(0, spool.length, BLOCK):
        first = max(0, start - _FAR)
        rows = spool.read(first, start + BLOCK + _FAR)
        for index in (np.flatnonzero(np.diff(rows["time"]) < -_SMALLEST_STEP) + 1).tolist():
            row = first + index
            is_new = max(start, latest + _NEAR) <= row < start + BLOCK
            before, after = rows[max(0, index - _FAR) : index], rows[index : index + _FAR]
            if is_new and _is_step(before, after):
                latest, time = row, float(before["time"][-1])
                yield StepBack(row, time, time - float(after["time"][0]))


def _is_step(before: Rows, after: Rows) -> bool:
    """After a step, time stays behind within a topic. After a late message, it does not."""
    earlier, later = before["time"][-_NEAR:], after["time"][:_NEAR]
    size = earlier[-1] - later[0]
    jumps = np.count_nonzero(np.abs(np.diff(np.concatenate([earlier, later]))) > size / 2)
    if jumps != 1 and (
        size < _LONGEST_DISORDER or np.median(earlier) - np.median(later) < size / 2
    ):
        return False
    reached = dict(zip(before["topic"].tolist(), before["time"].tolist(), strict=True))
    resumed = dict(zip(after["topic"][::-1].tolist(), after["time"][::-1].tolist(), strict=True))
    shared = reached.keys() & resumed.keys()
    return any(reached[topic] - resumed[topic] > size / 4 for topic in shared)
