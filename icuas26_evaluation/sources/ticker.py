"""Deals the timed rows of a bag or a table into the ticks that a live referee would have had.

Ticks come at `eval_rate`, from the first row that the referee uses. A blackout is a stretch in
which the file has no row at all. If several agents fell silent together, the recorder stalled, and
the blackout is a gap with no ticks. A very long one is taken for a step of the recorder's clock,
and is shortened to a few seconds.
"""

import math
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.edges.samples import (
    CLOCK,
    IMAGE,
    POSE,
    STRANGER,
    Batch,
    Notice,
    Report,
    SampleKind,
    Tick,
    sample_array,
)
from icuas26_evaluation.settings import Settings

ROW = np.dtype(
    [
        ("time", "<f8"),
        ("topic", "<i4"),  # the index of its route
        ("recorded_topic", "<i4"),  # in a bag, that of its message; 0 on a message's further rows
        ("marker_id", "<i8"),  # of a report
        ("values", "<f8", 7),  # a sample's values, a report's position, or a flag in the first
    ]
)
Rows: TypeAlias = NDArray[np.void]

_LONGEST_STALL = 60.0  # s; a longer blackout of several agents is a step of the clock
_LONGEST_SILENCE = 600.0  # s; the same for a lone agent, which may just be silent
_SECONDS_FOR_A_STEP = 6.0  # it may have been no step, so a UAV in flight must count as unseen
_POSE_PERIOD = 0.25  # s, with room for jitter
_TICKS_IN_A_GAP = 4  # more than the referee lets pass without logging one
_CLOCK_SAMPLES_A_SECOND = 50
_NO_SAMPLES = sample_array([])


class NonSample(IntEnum):
    """What a row becomes if not a sample. Negative, to share an array with `SampleKind`."""

    IGNORED = -1
    REPORT = -2
    MISSION_DONE = -3
    STALE = -4
    """A report or `mission_done` of an earlier run."""


class TopicRoute(NamedTuple):
    """What a topic's rows become."""

    kind: SampleKind | NonSample
    agent: int = 0


IGNORE = TopicRoute(NonSample.IGNORED)


class RecorderGap(NamedTuple):
    """A stretch in which the recorder heard nothing and is itself to blame."""

    start: float
    length: float
    counted: float
    """How far the ticks' clock moved on."""

    def __str__(self) -> str:
        counted = f" (counted as {self.counted:.1f} s)" if self.counted != self.length else ""
        return f"{self.length:,.1f} s from {self.start:.1f} s on{counted}"


class Ticker:
    """`routes` are by the rows' topic numbers. `doubts` are due at these times of the rows."""

    def __init__(
        self, settings: Settings, routes: list[TopicRoute], doubts: dict[Notice, float]
    ) -> None:
        self._doubts = dict(doubts)
        self._rate = settings.eval_rate
        # An agent's silence began up to a pose period before the blackout did.
        timeout = settings.timeout_threshold - _POSE_PERIOD
        self._shortest_blackout = min(max(1.0, timeout), _LONGEST_STALL)
        self._kinds, self._agents = np.array(routes).T
        self._begins_run = ~np.isin(self._kinds, (NonSample.IGNORED, CLOCK, STRANGER))
        self._clock_slot = -math.inf
        self._last_heard = np.full(len(settings.uavs) + 1, -math.inf)
        self._number = 0  # of the tick that is being filled
        self._samples: list[Floats] = []
        self._reports: list[Report] = []
        self._mission_done = False
        self._notices: tuple[Notice, ...] = ()
        self._stale_noticed = False
        self.rows_done = 0
        self.gaps: list[RecorderGap] = []

    def ticks(self, blocks: Iterable[Rows]) -> Iterator[Tick]:
        """`blocks` must be in order of time."""
        zero = latest = math.nan
        for rows in self._stretches(blocks):
            start = float(rows["time"][0])
            if math.isnan(zero):
                zero = start
            elif gap := self._gap(latest, start - latest, zero):
                self.gaps.append(gap)
                zero += gap.length - gap.counted
                yield self._close()
                resumed = self._tick_numbers(np.round([start - zero], 6))[0]
                self._number = max(self._number, int(resumed))
            latest = float(rows["time"][-1])
            yield from self._deal(rows, np.round(rows["time"] - zero, 6))
        if not math.isnan(zero):
            yield self._close()

    def _stretches(self, blocks: Iterable[Rows]) -> Iterator[Rows]:
        """The rows from the first relevant one on, divided at each blackout."""
        begun = False
        for rows in blocks:
            first = 0 if begun else int(np.argmax(np.append(self._begins_run[rows["topic"]], True)))
            self.rows_done += first
            if first < len(rows):
                begun = True
                is_blackout = np.diff(rows["time"][first:]) > self._shortest_blackout
                yield from np.split(rows[first:], np.flatnonzero(is_blackout) + 1)

    def _gap(self, start: float, length: float, zero: float) -> RecorderGap | None:
        """Two agents do not fall silent in the same instant, but one may."""
        several = np.count_nonzero(self._last_heard >= start - self._shortest_blackout) >= 2
        if length > (_LONGEST_STALL if several else _LONGEST_SILENCE):
            counted = max(
                self._shortest_blackout + _TICKS_IN_A_GAP / self._rate, _SECONDS_FOR_A_STEP
            )
            return RecorderGap(start - zero, length, counted)
        if several and length > self._shortest_blackout:
            return RecorderGap(start - zero, length, length)
        return None

    def _tick_numbers(self, times: Floats) -> Floats:
        return np.ceil(times * self._rate - 1e-7)

    def _deal(self, rows: Rows, times: Floats) -> Iterator[Tick]:
        """Adds the rows to the ticks, and gives each tick that a later row closes."""
        topics = rows["topic"].astype(np.intp)
        kinds, agents = self._kinds[topics], self._agents[topics]
        # Only the last moments can matter to a blackout.
        late = slice(np.searchsorted(times, times[-1] - self._shortest_blackout - 1), None)
        of_agent = (kinds[late] >= POSE) & (kinds[late] <= IMAGE)
        np.maximum.at(self._last_heard, agents[late][of_agent], rows["time"][late][of_agent])

        is_sample = kinds >= 0
        is_sample[kinds == CLOCK] = self._thinned(times[kinds == CLOCK])
        samples = np.column_stack([times, kinds, agents, rows["values"]])
        samples = samples.compress(is_sample, axis=0)
        announcements = np.flatnonzero(kinds < NonSample.IGNORED).tolist()[::-1]

        numbers = self._tick_numbers(times)
        row_stops = np.append(np.flatnonzero(np.diff(numbers)) + 1, len(rows))
        sample_stops = np.cumsum(is_sample)[row_stops - 1]
        by_tick = np.column_stack([numbers[row_stops - 1], row_stops, sample_stops]).astype(int)
        done_before, sample_start = self.rows_done, 0
        for number, row_stop, sample_stop in by_tick.tolist():
            while self._number < number:
                yield self._close()
            self._samples.append(samples[sample_start:sample_stop])
            if self._doubts:
                self._raise_doubts(rows["time"][row_stop - 1])
            while announcements and announcements[-1] < row_stop:
                self._take_announcement(rows[announcements.pop()])
            self.rows_done, sample_start = done_before + row_stop, sample_stop

    def _raise_doubts(self, row_time: float) -> None:
        for notice in [notice for notice, due in self._doubts.items() if due <= row_time]:
            self._notices += (notice,)
            del self._doubts[notice]

    def _thinned(self, times: Floats) -> Bools:
        """Which messages of the clock to keep: the first in each fiftieth of a second."""
        slots = np.append(self._clock_slot, np.floor(times * _CLOCK_SAMPLES_A_SECOND))
        self._clock_slot = slots[-1]
        return np.asarray(np.diff(slots), dtype=np.bool_)

    def _take_announcement(self, row: Rows) -> None:
        kind = self._kinds[row["topic"]]
        x, y, z = row["values"][:3].tolist()
        if kind == NonSample.REPORT:
            self._reports.append(Report(int(row["marker_id"]), (x, y, z)))
        elif kind == NonSample.MISSION_DONE:
            self._mission_done |= bool(x)
        elif not self._stale_noticed:
            self._notices, self._stale_noticed = (*self._notices, Notice.STALE_MESSAGE), True

    def _close(self) -> Tick:
        time, parts = self._number / self._rate, self._samples
        samples = parts[0] if len(parts) == 1 else np.concatenate([_NO_SAMPLES, *parts])
        batch = Batch(time, samples, fresh=self._number == 0)
        tick = Tick(time, batch, tuple(self._reports), self._mission_done, self._notices)
        self._number += 1
        self._samples, self._reports, self._mission_done, self._notices = [], [], False, ()
        return tick
