"""How close UAVs come to each other, X3 when they touch, and W1 when two fly too close on hardware."""

from collections.abc import Sequence

import numpy as np

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.edges.evaluator import UNHEARD
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.measured import Closest
from icuas26_evaluation.referee.agents import Uav
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings

TOUCH_DISTANCE = 0.125
"""Between centres. Two hulls can meet at up to this, corner to side."""
_APART_AGAIN = 0.1
_LONGEST_MOVE = 1.0


class Separation:
    def __init__(self, uavs: Sequence[Uav], settings: Settings, queue: EventQueue) -> None:
        self._uavs = uavs
        self._limit = settings.min_hor_dist if settings.hardware else 0.0
        self._queue = queue
        self._before = np.full((len(uavs), 3), np.nan)
        self._least = np.full(len(uavs), np.inf)
        self._others = ~np.eye(len(uavs), dtype=bool)
        self._too_close = np.zeros_like(self._others)
        self._touching: set[tuple[int, int]] = set()

    def judge(self, time: float, *, continuous: bool) -> None:
        flying = np.array([uav.flying for uav in self._uavs])
        places = [uav.position if uav.track.trusted and not uav.lost else None for uav in self._uavs]
        now = np.array([place or UNHEARD for place in places])
        # Two UAVs can cross between ticks, so each is followed along its move.
        followed = np.abs(now - self._before).max(axis=1, keepdims=True) <= (_LONGEST_MOVE if continuous else 0.0)
        before, self._before = np.where(followed, self._before, now), now
        if flying.any():
            gaps = np.where(self._others & (flying | flying[:, None]), _gaps(before, now), np.inf)
            self._note_closest(time, gaps)
            self._look_for_touches(gaps)
        for uav in self._uavs:
            uav.travelled = 0.0
        if self._limit:
            gaps = _gaps(before[:, :2], now[:, :2])
            self._warn(time, np.where(self._others & flying & flying[:, None], gaps, np.inf))

    def _note_closest(self, time: float, gaps: Floats) -> None:
        least = np.fmin.reduce(gaps, axis=1)
        for index in np.flatnonzero(least < self._least).tolist():
            self._least[index] = least[index]
            other = self._uavs[int(np.flatnonzero(gaps[index] == least[index])[0])]
            self._uavs[index].closest_uav = Closest(float(least[index]), time, other=other.name)

    def _look_for_touches(self, gaps: Floats) -> None:
        """A bounce can fall between two ticks, so pairs that could have met are followed pose by pose."""
        travelled = np.array([uav.travelled for uav in self._uavs])
        near = np.triu(gaps <= TOUCH_DISTANCE + _APART_AGAIN + travelled + travelled[:, None])
        for first, second in sorted({*map(tuple, np.argwhere(near).tolist()), *self._touching}):
            uav, other = self._uavs[first], self._uavs[second]
            if not np.isfinite(gaps[first, second]):
                continue
            if (finding := _least_distance(uav, other)) is None:
                self._touching.discard((first, second))
            elif (finding.measured or 0.0) <= TOUCH_DISTANCE and (first, second) not in self._touching:
                self._touching.add((first, second))
                self._queue.add(Kind.UAVS_TOUCHED, finding, agents=[uav.name, other.name])

    def _warn(self, time: float, gaps: Floats) -> None:
        new = (gaps < self._limit - 1e-9) & ~self._too_close
        self._too_close = new | (self._too_close & (gaps < self._limit + _APART_AGAIN))
        for first, second in np.argwhere(np.triu(new)).tolist():
            uav, other, gap = self._uavs[first], self._uavs[second], float(gaps[first, second])
            finding = Finding(time, uav.name, uav.position, other=other.name, nearest=other.position)
            finding = finding.measuring("horizontal distance", gap, self._limit, "m")
            self._queue.add(Kind.TOO_CLOSE, finding, uav=uav.name, other=other.name, distance=gap)


def _least_distance(uav: Uav, other: Uav) -> Finding | None:
    """Over the time that both recent paths cover. None if the two stayed well apart."""
    paths = [np.array(each.path) for each in (uav, other)]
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


def _gaps(before: Floats, now: Floats) -> Floats:
    """For each two UAVs that move straight from `before` to `now`, their least distance."""
    start = before - before[:, None]
    change = now - now[:, None] - start
    share = -(start * change).sum(axis=2) / ((change * change).sum(axis=2) + 1e-18)
    nearest = start + np.minimum(np.maximum(share, 0.0), 1.0)[..., None] * change
    gaps: Floats = np.sqrt((nearest * nearest).sum(axis=2))
    return gaps
