"""How close UAVs come to each other, X3 when they touch, and W1 when two fly too close on hardware."""

from collections.abc import Sequence
from itertools import takewhile
from math import isfinite

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.evaluator import UNHEARD
from icuas26_evaluation.geometry.kernels import specialise
from icuas26_evaluation.geometry.kernels.pairs import follow_pairs
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.measured import Closest
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.uav.agents import Uav
from icuas26_evaluation.settings import Settings

TOUCH_DISTANCE = 0.125
"""Between centres. Two hulls can meet at up to this, corner to side."""
_APART_AGAIN = 0.1
_REACH = (TOUCH_DISTANCE + _APART_AGAIN) / 2
_LONGEST_MOVE = 1.0
_PATH_TIME = 0.7
_Pair = tuple[int, int]


class Separation:
    """Two UAVs can cross between ticks, so each is followed along its move."""

    def __init__(self, uavs: Sequence[Uav], settings: Settings, queue: EventQueue) -> None:
        count = len(uavs)
        self._uavs = uavs
        self._limit = settings.min_hor_dist if settings.hardware else 0.0
        self._queue = queue
        self._before = np.full((count, 3), np.nan)
        self._closest = np.full((count, 3), np.inf)
        self._gaps = np.empty((2, count, count))
        self._near = np.empty((count * count, 2), np.int64)
        self._follow = specialise(
            follow_pairs, self._before, self._before, 0.0, 0.0, self._closest, self._gaps, self._near
        )
        self._too_close: set[_Pair] = set()
        self._touching: set[_Pair] = set()

    def closest(self, uav: int) -> Closest | None:
        """The least distance from that UAV to any other."""
        distance, other, time = self._closest[uav].tolist()
        return Closest(distance, time, other=self._uavs[int(other)].name) if isfinite(distance) else None

    def judge(self, time: float, *, continuous: bool) -> None:
        bodies: list[float] = []
        flat_reach = self._limit / 2
        for uav in self._uavs:
            bodies += uav.position if uav.position and uav.track.trusted and not uav.lost else UNHEARD
            bodies += uav.flying, _REACH + uav.travelled, flat_reach
            uav.travelled = 0.0
        table, longest_move = np.array(bodies, np.float64).reshape(-1, 6), _LONGEST_MOVE * continuous
        count = self._follow(table, self._before, longest_move, time, self._closest, self._gaps, self._near)
        if count or self._touching or self._too_close:
            near = {(first, second) for first, second in self._near[:count].tolist()}
            self._look_for_touches(near, table[:, 4])
            self._warn(time, near)

    def _look_for_touches(self, near: set[_Pair], reaches: Floats) -> None:
        """A bounce can fall between two ticks, so pairs that could have met are followed pose by pose."""
        for pair in sorted(near | self._touching):
            (first, second), gap = pair, self._gaps[0][pair]
            if not (isfinite(gap) if pair in self._touching else gap <= reaches[first] + reaches[second]):
                continue
            uav, other = self._uavs[first], self._uavs[second]
            if (finding := _least_distance(uav, other)) is None:
                self._touching.discard(pair)
            elif (finding.measured or 0.0) <= TOUCH_DISTANCE and pair not in self._touching:
                self._touching.add(pair)
                self._queue.add(Kind.UAVS_TOUCHED, finding, agents=[uav.name, other.name])

    def _warn(self, time: float, near: set[_Pair]) -> None:
        gaps = self._gaps[1]
        new = {pair for pair in near - self._too_close if gaps[pair] < self._limit - 1e-9}
        self._too_close = new | {pair for pair in self._too_close if gaps[pair] < self._limit + _APART_AGAIN}
        for first, second in sorted(new):
            uav, other, gap = self._uavs[first], self._uavs[second], float(gaps[first, second])
            finding = Finding(time, uav.name, uav.position, other=other.name, nearest=other.position)
            finding = finding.measuring("horizontal distance", gap, self._limit, "m")
            self._queue.add(Kind.TOO_CLOSE, finding, uav=uav.name, other=other.name, distance=gap)


def _recent_path(uav: Uav) -> Floats:
    """Rows of time, x, y and z."""
    end = uav.path[-1].time
    recent = takewhile(lambda each: end - each.time <= _PATH_TIME, reversed(uav.path))
    return np.array([(each.time, *each.pose) for each in recent][::-1])


def _least_distance(uav: Uav, other: Uav) -> Finding | None:
    """Over the time that both recent paths cover. None if the two stayed well apart."""
    paths = [_recent_path(uav), _recent_path(other)]
    # One that stands may be silent, as in a battery swap, and is where it was last heard.
    moving = [path for each, path in zip((uav, other), paths, strict=True) if each.flying]
    start, end = max(path[0, 0] for path in moving), min(path[-1, 0] for path in moving)
    times = np.unique(np.clip(np.concatenate([path[:, 0] for path in paths]), min(start, end), end))
    here, there = (np.array([np.interp(times, path[:, 0], axis) for axis in path.T[1:]]).T for path in paths)
    apart = here - there
    change = np.diff(apart, axis=0, append=apart[-1:])
    share = np.clip(-(apart * change).sum(axis=1) / ((change * change).sum(axis=1) + 1e-18), 0.0, 1.0)
    distances = np.linalg.norm(apart + share[:, None] * change, axis=1)
    if distances.min() > TOUCH_DISTANCE + _APART_AGAIN:
        return None
    at = len(times) - 1 - int(distances[::-1].argmin())
    places = tuple(here[at].tolist()), tuple(there[at].tolist())
    finding = Finding(float(times[at]), uav.name, places[0], other=other.name, nearest=places[1])
    return finding.measuring("distance between centres", float(distances[at]), TOUCH_DISTANCE, "m")
