"""How close UAVs come to each other: X3 when they touch and, on hardware, W1 when too close.

Two UAVs can cross between ticks, so a kernel follows each along its move and gives the pairs that
could have met. Those are then compared pose by pose. A pair is called once until it has parted.
"""

from collections.abc import Sequence
from itertools import takewhile
from math import isfinite

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.snapshot import UNHEARD
from icuas26_evaluation.geometry.kernels import specialise
from icuas26_evaluation.geometry.kernels.pairs import follow_pairs
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding, PairFinding
from icuas26_evaluation.record.measured import Closest
from icuas26_evaluation.referee.agents import Uav
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings

TOUCH_DISTANCE = 0.125
"""Between centres. Two hulls can meet at up to this, corner to side."""
_APART_AGAIN = 0.1
_REACH = (TOUCH_DISTANCE + _APART_AGAIN) / 2
_LONGEST_MOVE = 1.0
_PATH_TIME = 0.7
_REACH_COLUMN = 4  # of the bodies that `follow_pairs` takes
_Pair = tuple[int, int]


class SeparationRule:
    def __init__(self, uavs: Sequence[Uav], settings: Settings, queue: EventQueue) -> None:
        count = len(uavs)
        self._uavs = uavs
        self._limit = settings.min_hor_dist if settings.hardware else 0.0
        self._queue = queue
        self._before = np.full((count, 3), np.nan)
        self._closest = np.full((count, 3), np.inf)
        self._gaps = np.empty((2, count, count))
        self._distances, self._horizontal_distances = self._gaps
        self._near = np.empty((count * count, 2), np.int64)
        self._follow = specialise(
            follow_pairs,
            self._before,
            self._before,
            0.0,
            0.0,
            self._closest,
            self._gaps,
            self._near,
        )
        self._too_close: set[_Pair] = set()
        self._touching: set[_Pair] = set()

    def closest(self, uav: int) -> Closest | None:
        """The least distance from that UAV to any other."""
        distance, other, time = self._closest[uav].tolist()
        if not isfinite(distance):
            return None
        return Closest(distance, time, other=self._uavs[int(other)].name)

    def judge(self, time: float, *, continuous: bool) -> None:
        """`continuous` is False after a gap, when the UAVs' moves are unknown."""
        values: list[float] = []
        for uav in self._uavs:
            is_known = uav.track.trusted and not uav.lost
            values += uav.position if uav.position and is_known else UNHEARD
            values += uav.flying, _REACH + uav.tick_distance, self._limit / 2
            uav.tick_distance = 0.0
        bodies = np.array(values, np.float64).reshape(len(self._uavs), -1)
        longest_move = _LONGEST_MOVE if continuous else 0.0
        count = self._follow(
            bodies, self._before, longest_move, time, self._closest, self._gaps, self._near
        )
        if count or self._touching or self._too_close:
            near = {(first, second) for first, second in self._near[:count].tolist()}
            self._look_for_touches(near, bodies[:, _REACH_COLUMN])
            self._warn_if_too_close(time, near)

    def _look_for_touches(self, near: set[_Pair], reaches: Floats) -> None:
        for pair in sorted(near | self._touching):
            (first, second), distance = pair, self._distances[pair]
            could_meet = distance <= reaches[first] + reaches[second]
            if not (isfinite(distance) if pair in self._touching else could_meet):
                continue
            uav, other = self._uavs[first], self._uavs[second]
            if (finding := _least_distance(uav, other)) is None:
                self._touching.discard(pair)
            elif (finding.measured or 0.0) <= TOUCH_DISTANCE and pair not in self._touching:
                self._touching.add(pair)
                self._queue.add(Kind.UAVS_TOUCHED, finding, agents=[uav.name, other.name])

    def _warn_if_too_close(self, time: float, near: set[_Pair]) -> None:
        distances, limit = self._horizontal_distances, self._limit
        new = {pair for pair in near - self._too_close if distances[pair] < limit - 1e-9}
        lasting = {pair for pair in self._too_close if distances[pair] < limit + _APART_AGAIN}
        self._too_close = new | lasting
        for first, second in sorted(new):
            uav, other, gap = self._uavs[first], self._uavs[second], float(distances[first, second])
            finding = PairFinding(
                time, uav.name, uav.position, other=other.name, nearest=other.position
            ).measuring("horizontal distance", gap, limit, "m")
            self._queue.add(Kind.TOO_CLOSE, finding, uav=uav.name, other=other.name, distance=gap)


class _RecentPath:
    """A UAV's last poses, as straight steps."""

    def __init__(self, uav: Uav) -> None:
        end = uav.path[-1].time
        recent = [*takewhile(lambda seen: end - seen.time <= _PATH_TIME, reversed(uav.path))][::-1]
        self.flying = uav.flying
        self.times = np.array([seen.time for seen in recent])
        self._axes = np.array([seen.pose for seen in recent]).T

    def at(self, times: Floats) -> Floats:
        return np.array([np.interp(times, self.times, axis) for axis in self._axes]).T


def _least_distance(uav: Uav, other: Uav) -> Finding | None:
    """Over the time that both recent paths cover. None if the two stayed well apart."""
    paths = _RecentPath(uav), _RecentPath(other)
    # One that stands may be silent, as in a battery swap, and is where it was last heard.
    moving = [path.times for path in paths if path.flying]
    start, end = max(times[0] for times in moving), min(times[-1] for times in moving)
    times = np.unique(np.clip(np.concatenate([path.times for path in paths]), min(start, end), end))
    here, there = (path.at(times) for path in paths)
    apart = here - there
    change = np.diff(apart, axis=0, append=apart[-1:])
    closest_share = -(apart * change).sum(axis=1) / ((change * change).sum(axis=1) + 1e-18)
    distances = np.linalg.norm(apart + np.clip(closest_share, 0.0, 1.0)[:, None] * change, axis=1)
    if distances.min() > TOUCH_DISTANCE + _APART_AGAIN:
        return None
    at = len(times) - 1 - int(distances[::-1].argmin())
    position, nearest = tuple(here[at].tolist()), tuple(there[at].tolist())
    finding = PairFinding(float(times[at]), uav.name, position, other=other.name, nearest=nearest)
    return finding.measuring("distance between centres", float(distances[at]), TOUCH_DISTANCE, "m")
