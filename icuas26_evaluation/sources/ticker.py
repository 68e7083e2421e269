"""Deals timed messages, from a bag or a table, into ticks."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.samples import CLOCK, IMAGE, POSE, STRANGER, Batch, Notice, Report, Tick, sample_array
from icuas26_evaluation.settings import Settings

ROW = np.dtype([("time", "<f8"), ("topic", "<i8"), ("marker", "<i8"), ("values", "<f8", 7)])
"""One message. The values are a sample's, a report's position, or a flag in x."""
Rows: TypeAlias = NDArray[np.void]

Route: TypeAlias = tuple[int, int]
"""What a topic's rows become: a `SampleKind` or one of the four below, and the agent."""
IGNORED, REPORT, DONE, STALE = -1, -2, -3, -4

LONGEST_STALL = 60.0
LONGEST_SILENCE = 600.0
"""A blackout, when no topic at all is heard, is taken for a step of the clock if it outlasts these seconds."""

_STEP_COUNTS = 6.0  # s; it may have been no step, so a UAV in flight must count as unseen
_POSE_PERIOD = 0.25  # s, with room for jitter
_TICKS_IN_A_GAP = 4  # more than the referee lets pass without logging one
_CLOCK_SAMPLES_A_SECOND = 50
_NO_SAMPLES = sample_array([])


class Gap(NamedTuple):
    """A stretch in which the recorder heard nothing and is itself to blame."""

    start: float
    length: float
    counted: float
    """How far the ticks' clock moved on."""

    def __str__(self) -> str:
        counted = f" (counted as {self.counted:.1f} s)" if self.counted != self.length else ""
        return f"{self.length:,.1f} s from {self.start:.1f} s on{counted}"


class Ticker:
    """Gives the ticks that a live referee would have had. `routes` are by the rows' topic numbers."""

    def __init__(self, settings: Settings, routes: list[Route]) -> None:
        self._rate = settings.eval_rate
        # An agent's silence began up to a pose period before the blackout did.
        self._shortest_blackout = min(max(1.0, settings.timeout_threshold - _POSE_PERIOD), LONGEST_STALL)
        self._kinds, self._agents = np.array(routes).T
        self._begins_run = ~np.isin(self._kinds, (IGNORED, CLOCK, STRANGER))
        self._clock_slot = -math.inf
        self._last_heard = np.full(len(settings.uavs) + 1, -math.inf)
        self._number = 0  # of the tick that is being filled
        self._fresh = True
        self._samples: list[Floats] = []
        self._reports: list[Report] = []
        self._mission_done = False
        self._notices: tuple[Notice, ...] = ()
        self._stale_noticed = False
        self.rows_done = 0
        self.gaps: list[Gap] = []

    def ticks(self, blocks: Iterable[Rows]) -> Iterator[Tick]:
        """`blocks` must be in order of time. The first tick is at the first row that the referee uses."""
        zero = latest = math.nan
        for rows in self._stretches(blocks):
            start = float(rows["time"][0])
            if math.isnan(zero):
                zero = start
            elif gap := self._gap(latest, start - latest, zero):
                self.gaps.append(gap)
                zero += gap.length - gap.counted
                yield self._close()
                self._number = max(self._number, int(self._tick_numbers(np.round([start - zero], 6))[0]))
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
                yield from np.split(
                    rows[first:], np.flatnonzero(np.diff(rows["time"][first:]) > self._shortest_blackout) + 1
                )

    def _gap(self, start: float, length: float, zero: float) -> Gap | None:
        """Two agents do not fall silent in the same instant, but one may."""
        several = np.count_nonzero(self._last_heard >= start - self._shortest_blackout) >= 2
        if length > (LONGEST_STALL if several else LONGEST_SILENCE):
            return Gap(start - zero, length, max(self._shortest_blackout + _TICKS_IN_A_GAP / self._rate, _STEP_COUNTS))
        return Gap(start - zero, length, length) if several and length > self._shortest_blackout else None

    def _tick_numbers(self, times: Floats) -> Floats:
        return np.ceil(times * self._rate - 1e-7)

    def _deal(self, rows: Rows, times: Floats) -> Iterator[Tick]:
        topics = np.ascontiguousarray(rows["topic"])
        kinds, agents = self._kinds[topics], self._agents[topics]
        # Only the last moments can matter to a blackout.
        late = slice(np.searchsorted(times, times[-1] - self._shortest_blackout - 1), None)
        of_agent = (kinds[late] >= POSE) & (kinds[late] <= IMAGE)
        np.maximum.at(self._last_heard, agents[late][of_agent], rows["time"][late][of_agent])
        is_sample = kinds >= 0
        is_sample[kinds == CLOCK] = self._thinned(times[kinds == CLOCK])
        samples = np.column_stack([times, kinds, agents, rows["values"]]).compress(is_sample, axis=0)
        claims = np.flatnonzero(kinds < IGNORED).tolist()[::-1]
        numbers = self._tick_numbers(times)
        stops = np.append(np.flatnonzero(np.diff(numbers)) + 1, len(rows))
        ends = zip(numbers[stops - 1].tolist(), stops.tolist(), np.cumsum(is_sample)[stops - 1].tolist(), strict=True)
        done_before, first_sample = self.rows_done, 0
        for number, stop, last_sample in ends:
            while self._number < number:
                yield self._close()
            self._samples.append(samples[first_sample:last_sample])
            while claims and claims[-1] < stop:
                self._take_claim(*rows[claims.pop()].tolist()[1:])
            self.rows_done, first_sample = done_before + stop, last_sample

    def _thinned(self, times: Floats) -> NDArray[np.bool_]:
        """Which messages of the clock to keep: the first in each fiftieth of a second."""
        slots = np.append(self._clock_slot, np.floor(times * _CLOCK_SAMPLES_A_SECOND))
        self._clock_slot = slots[-1]
        return np.asarray(np.diff(slots), dtype=np.bool_)

    def _take_claim(self, topic: int, marker_id: int, values: Floats) -> None:
        x, y, z = values[:3].tolist()
        if self._kinds[topic] == REPORT:
            self._reports.append(Report(marker_id, (x, y, z)))
        elif self._kinds[topic] == STALE:
            if not self._stale_noticed:
                self._notices, self._stale_noticed = (Notice.STALE_MESSAGE,), True
        elif x:
            self._mission_done = True

    def _close(self) -> Tick:
        time = self._number / self._rate
        samples = self._samples[0] if len(self._samples) == 1 else np.concatenate([_NO_SAMPLES, *self._samples])
        batch = Batch(time, samples, self._fresh)
        tick = Tick(time, batch, tuple(self._reports), self._mission_done, self._notices)
        self._number += 1
        self._samples, self._reports, self._notices = [], [], ()
        self._mission_done = self._fresh = False
        return tick
