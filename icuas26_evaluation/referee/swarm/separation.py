"""How close UAVs come to each other: X3 when they touch and, on hardware, W1 when too close.

Two UAVs can cross between ticks, so a kernel follows each along its move and gives the pairs that
could have met. Those are then compared pose by pose. A pair is called once until it has parted.

Their hulls touch if no gap between them is wider than what the estimate and a bounce between two
poses could hide. Any touch deflects them, so in a steady pass they must clearly overlap.
"""

from collections.abc import Sequence
from math import hypot, inf, isfinite
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges import hull
from icuas26_evaluation.edges.snapshot import UNHEARD
from icuas26_evaluation.edges.track import LONGEST_STEP_TIME
from icuas26_evaluation.geometry.kernels import specialise
from icuas26_evaluation.geometry.kernels.hulls import AXES, Hull, first_touch
from icuas26_evaluation.geometry.kernels.pairs import follow_pairs
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import PairFinding
from icuas26_evaluation.record.header import calls_collisions
from icuas26_evaluation.record.measured import Closest
from icuas26_evaluation.referee.agents import Uav
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings

_HULL = Hull(hull.HALF_WIDTH, hull.HALF_HEIGHT, hull.MEAN_RADIUS, hull.ESTIMATE_ERROR, hull.BOUNCE)
_REACH = hypot(hull.HALF_WIDTH, hull.HALF_WIDTH, hull.HALF_HEIGHT) + hull.ESTIMATE_ERROR
_APART_AGAIN = 0.1
_PARTED = 0.225  # between centres
_PARTED_FOR = 0.7
_EARLIER_POSES = 3  # to show a change of speed
_LONGEST_MOVE = 1.0
_REACH_COLUMN = 4  # of the bodies that `follow_pairs` takes
_Pair = tuple[int, int]


class _Path(NamedTuple):
    """A UAV's last poses, and the times between which they are to be compared."""

    uav: str
    poses: Floats
    start: float
    end: float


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
        self._calls_touches = calls_collisions(vars(settings))
        self._touching: dict[_Pair, float] = {}
        """When each pair that has touched, and not parted since, was last close."""
        self._followed_until = 0.0
        """The paths of all flying UAVs were known up to this time at the last tick."""
        self._axes = table = np.empty((AXES, 5))
        self._first_touch = specialise(first_touch, table, table, 0.0, 0.0, _HULL, table)

    def closest(self, uav: int) -> Closest | None:
        """The least distance from that UAV to any other."""
        distance, other, time = self._closest[uav].tolist()
        if not isfinite(distance):
            return None
        return Closest(distance, time, other=self._uavs[int(other)].name)

    def judge(self, time: float, *, continuous: bool) -> None:
        """`continuous` is False after a gap, when the UAVs' moves are unknown."""
        values: list[float] = []
        known_until = time
        for uav in self._uavs:
            is_known = uav.track.trusted and not uav.lost
            values += uav.position if uav.position and is_known else UNHEARD
            values += (flying := uav.flying), _REACH + uav.tick_distance, self._limit / 2
            uav.tick_distance = 0.0
            if flying and uav.path[-1].time < known_until:
                known_until = uav.path[-1].time
        bodies = np.array(values, np.float64).reshape(len(self._uavs), -1)
        longest_move = _LONGEST_MOVE if continuous else 0.0
        count = self._follow(
            bodies, self._before, longest_move, time, self._closest, self._gaps, self._near
        )
        if count or self._touching or self._too_close:
            near = {(first, second) for first, second in self._near[:count].tolist()}
            if self._calls_touches:
                self._look_for_touches(time, near, bodies[:, _REACH_COLUMN].tolist())
            if self._limit:
                self._warn_if_too_close(time, near)
        self._followed_until = max(known_until, time - LONGEST_STEP_TIME)

    def _look_for_touches(self, time: float, near: set[_Pair], reaches: list[float]) -> None:
        distances, touching = self._distances.tolist(), self._touching
        for (first, second), close_at in list(touching.items()):
            if not _PARTED < distances[first][second] < inf:
                touching[first, second] = time
            elif time - close_at > _PARTED_FOR:
                del touching[first, second]
        paths: dict[int, _Path] = {}
        for pair in sorted(near - touching.keys()):
            if distances[pair[0]][pair[1]] > reaches[pair[0]] + reaches[pair[1]]:
                continue
            for uav in pair:
                paths[uav] = paths.get(uav) or _path_of(self._uavs[uav], self._followed_until)
            if self._call_touch(paths[pair[0]], paths[pair[1]]):
                touching[pair] = time

    def _call_touch(self, one: _Path, other: _Path) -> bool:
        end = min(one.end, other.end)
        start = min(max(one.start, other.start), end)
        time, gap, margin, here, there = self._first_touch(
            one.poses, other.poses, start, end, _HULL, self._axes
        )
        if time < inf:
            finding = PairFinding(time, one.uav, here, other=other.uav, nearest=there)
            finding = finding.measuring("gap between hulls", gap, margin, "m")
            self._queue.add(Kind.UAVS_TOUCHED, finding, agents=[one.uav, other.uav])
        return time < inf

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


def _path_of(uav: Uav, since: float) -> _Path:
    values: list[float] = []
    earlier = 0
    for seen in reversed(uav.path):
        values += seen.time, *seen.pose, *seen.orientation
        earlier += seen.time <= since
        if earlier == _EARLIER_POSES:
            break
    poses = np.array(values, np.float64).reshape(-1, 8)[::-1].copy()
    if not uav.flying:  # it may be silent, as in a battery swap, and is where it was last heard
        return _Path(uav.name, poses, since, inf)
    return _Path(uav.name, poses, max(since, values[-8]), values[0])
