"""Deals a bag's messages into ticks."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.edges.samples import BATTERY, CLOCK, IMAGE, POSE, STRANGER, Batch, Report, Tick, sample_array
from icuas26_evaluation.settings.schema import Settings, uav_number
from icuas26_evaluation.sources.bags.spool import Rows
from icuas26_evaluation.sources.bags.topics import Topic
from icuas26_evaluation.sources.names import is_stranger

LONGEST_STALL = 60.0
LONGEST_SILENCE = 600.0
"""A hush that lasts longer than these, in seconds, is taken for a step of the clock."""

_POSE_PERIOD = 0.25  # s, with room for jitter
_TICKS_IN_A_GAP = 4  # more than the referee lets pass without logging one
_IGNORED, _REPORT, _MISSION_DONE = -1, -2, -3
_CLOCK_SAMPLES_A_SECOND = 50
_NO_SAMPLES = sample_array([])


class Gap(NamedTuple):
    """A stretch in which the recorder heard nothing and is itself to blame."""

    start: float
    length: float
    counted: float
    """How far the ticks' clock moved on."""


class Ticker:
    def __init__(self, settings: Settings, topics: list[Topic], found: tuple[str, ...]) -> None:
        """Those of the `found` UAVs that the settings leave out are strangers."""
        self._rate = settings.eval_rate
        # An agent's silence began up to a pose period before the hush did.
        self._hush = min(max(1.0, settings.timeout_threshold - _POSE_PERIOD), LONGEST_STALL)
        routes = [(_IGNORED, 0), *(_route(topic, settings, found) for topic in topics)]
        self._kinds, self._agents = np.array(routes).T
        self._begins_run = ~np.isin(self._kinds, (_IGNORED, CLOCK, STRANGER))
        self._clock_slot = -math.inf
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
            first = 0 if begun else int(np.argmax(np.append(self._begins_run[rows["topic"]], True)))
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
        of_agent = (kinds >= POSE) & (kinds <= IMAGE)
        np.maximum.at(self._last_heard, agents[of_agent], rows["time"][of_agent])
        is_sample = kinds >= 0
        is_sample[kinds == CLOCK] = self._thinned(times[kinds == CLOCK])
        samples = np.column_stack([times, kinds, agents, rows["values"]])[is_sample]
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

    def _thinned(self, times: Floats) -> NDArray[np.bool_]:
        """Which messages of the clock to keep: the first in each fiftieth of a second."""
        slots = np.append(self._clock_slot, np.floor(times * _CLOCK_SAMPLES_A_SECOND))
        self._clock_slot = slots[-1]
        return np.asarray(np.diff(slots), dtype=np.bool_)

    def _take_claim(self, topic: int, marker_id: int, values: Floats) -> None:
        x, y, z = values[:3].tolist()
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


def _route(topic: Topic, settings: Settings, found: tuple[str, ...]) -> tuple[int, int]:
    """The kind of the topic's messages, and whose they are."""
    kinds = {"pose_topic": POSE, "agv_topic": POSE, "target_topic": _REPORT, "mission_done_topic": _MISSION_DONE}
    if settings.hardware:
        kinds |= {"status_topic": BATTERY, "image_topic": IMAGE}
    else:
        kinds |= {"battery_topic": BATTERY, "clock_topic": CLOCK}
    if topic.usable and topic.role == "pose_topic" and topic.uav in found and is_stranger(topic.uav, settings.uavs):
        return STRANGER, uav_number(topic.uav)
    owners = (*settings.uavs, "")
    if not topic.usable or topic.role not in kinds or topic.uav not in owners:
        return _IGNORED, 0
    return kinds[topic.role], 0 if topic.role == "clock_topic" else owners.index(topic.uav)
