"""Deals a bag's messages into ticks."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.edges.samples import BATTERY, IMAGE, POSE, Batch, Report, Tick
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.bags.spool import Rows
from icuas26_evaluation.sources.bags.topics import Topic

LONGEST_STALL = 60.0
LONGEST_SILENCE = 600.0
"""A hush that lasts longer than these, in seconds, is taken for a step of the clock."""

_POSE_PERIOD = 0.25  # s, with room for jitter
_TICKS_IN_A_GAP = 4  # more than the referee lets pass without logging one
_IGNORED, _REPORT, _MISSION_DONE = -1, -2, -3
_NO_SAMPLES: Floats = np.empty((0, 6))


class Gap(NamedTuple):
    """A stretch in which the recorder heard nothing and is itself to blame."""

    start: float
    length: float
    counted: float
    """How far the ticks' clock moved on."""


class Ticker:
    def __init__(self, settings: Settings, topics: list[Topic]) -> None:
        self._rate = settings.eval_rate
        # An agent's silence began up to a pose period before the hush did.
        self._hush = min(max(1.0, settings.timeout_threshold - _POSE_PERIOD), LONGEST_STALL)
        self._kinds, self._agents = np.array([(_IGNORED, 0), *(_route(topic, settings) for topic in topics)]).T
        self._last_heard = np.full(len(settings.uavs) + 1, -math.inf)
        self._number = 0  # of the tick that is being filled
        self._fresh = True
        self._samples: list[Floats] = []
        self._reports: list[Report] = []
        self._mission_done = False
        self.rows_done = 0
        self.gaps: list[Gap] = []

    def ticks(self, blocks: Iterable[Rows]) -> Iterator[Tick]:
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
        """The rows from the first relevant one on, divided at each hush."""
        begun = False
        for rows in blocks:
            first = 0 if begun else int(np.argmax(np.append(self._kinds[rows["topic"]] != _IGNORED, True)))
            self.rows_done += first
            if first < len(rows):
                begun = True
                yield from np.split(rows[first:], np.flatnonzero(np.diff(rows["time"][first:]) > self._hush) + 1)

    def _gap(self, start: float, length: float, zero: float) -> Gap | None:
        """Two agents do not fall silent in the same instant, but one may."""
        several = np.count_nonzero(self._last_heard >= start - self._hush) >= 2
        if length > (LONGEST_STALL if several else LONGEST_SILENCE):
            return Gap(start - zero, length, self._hush + _TICKS_IN_A_GAP / self._rate)
        return Gap(start - zero, length, length) if several and length > self._hush else None

    def _tick_numbers(self, times: Floats) -> Floats:
        return np.ceil(times * self._rate - 1e-7)

    def _deal(self, rows: Rows, times: Floats) -> Iterator[Tick]:
        kinds, agents = self._kinds[rows["topic"]], self._agents[rows["topic"]]
        is_sample = kinds >= 0
        np.maximum.at(self._last_heard, agents[is_sample], rows["time"][is_sample])
        samples = np.column_stack([times, kinds, agents, rows["xyz"]])[is_sample]
        samples_before = [0, *np.cumsum(is_sample).tolist()]
        claims = np.flatnonzero(kinds < _IGNORED).tolist()[::-1]
        numbers = self._tick_numbers(times)
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(rows)]):
            while self._number < numbers[start]:
                yield self._close()
            self._samples.append(samples[samples_before[start] : samples_before[stop]])
            while claims and claims[-1] < stop:
                self._take_claim(*rows[claims.pop()].tolist()[1:])
            self.rows_done += stop - start

    def _take_claim(self, topic: int, marker_id: int, xyz: Floats) -> None:
        x, y, z = xyz.tolist()
        if self._kinds[topic] == _REPORT:
            self._reports.append(Report(marker_id, (x, y, z)))
        elif x:
            self._mission_done = True

    def _close(self) -> Tick:
        time = self._number / self._rate
        batch = Batch(time, np.concatenate([_NO_SAMPLES, *self._samples]), self._fresh)
        tick = Tick(time, batch, tuple(self._reports), self._mission_done)
        self._number += 1
        self._samples, self._reports, self._mission_done, self._fresh = [], [], False, False
        return tick


def _route(topic: Topic, settings: Settings) -> tuple[int, int]:
    """The kind of the topic's messages, and whose they are."""
    kinds = {"pose_topic": POSE, "agv_topic": POSE, "target_topic": _REPORT, "mission_done_topic": _MISSION_DONE}
    kinds |= {"status_topic": BATTERY, "image_topic": IMAGE} if settings.hardware else {"battery_topic": BATTERY}
    owners = (*settings.uavs, "")
    if not topic.usable or topic.role not in kinds or topic.uav not in owners:
        return _IGNORED, 0
    return kinds[topic.role], owners.index(topic.uav)
