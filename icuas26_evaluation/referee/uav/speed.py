"""W1 for speeding, from arrival times that jitter and bunch."""

from collections import deque
from math import dist, inf

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.referee.event_queue import EventQueue

_SHORTEST_BASELINE = 0.15
_LONGEST_BASELINE = 0.6
_SUSTAINED = 0.15
_CALM = 1.0
_SAME_BUNCH = 0.03
_MOST_POSES = 2000


class Speed:
    """A late pose makes the UAV look faster when used as a baseline, so every baseline must show the excess."""

    def __init__(self, uav: str, limit: float, queue: EventQueue) -> None:
        self._uav = uav
        self._limit = limit
        self._queue = queue
        self._poses: deque[tuple[float, Point]] = deque(maxlen=_MOST_POSES)
        self._is_new = False
        self._speeding = False
        self._changing_since: float | None = None
        self._before_last_look: tuple[float, float | None] = (-inf, None)

    def add(self, arrival: float, pose: Point) -> None:
        poses = self._poses
        poses.append((arrival, pose))
        while len(poses) > 1 and arrival - poses[1][0] >= _LONGEST_BASELINE:
            poses.popleft()
        self._is_new = True

    def forget(self) -> None:
        self._poses.clear()
        self._is_new, self._changing_since = False, None
        self._before_last_look = -inf, None

    def judge(self, time: float) -> None:
        """Once a tick, on the newest pose, which is the least delayed of a bunch."""
        is_new, self._is_new = self._is_new, False
        if not is_new or self._poses[-1][0] - self._poses[0][0] < _LONGEST_BASELINE:
            return
        now, here = self._poses[-1]
        looked_at, changing_since = self._before_last_look
        if now - looked_at < _SAME_BUNCH:  # the last tick fell inside this bunch, and saw a stale pose
            self._changing_since = changing_since
        self._before_last_look = now, self._changing_since
        speeds = [dist(here, pose) / (now - then) for then, pose in self._poses if now - then >= _SHORTEST_BASELINE]
        if (speeds[0] if self._speeding else min(speeds)) > self._limit * (1 + 1e-6):
            changing = not self._speeding
        else:
            changing = self._speeding
        if not changing:
            self._changing_since = None
        elif self._changing_since is None:
            self._changing_since = now
        elif now - self._changing_since >= (_CALM if self._speeding else _SUSTAINED):
            self._speeding, self._changing_since = not self._speeding, None
            self._before_last_look = now, None
            if self._speeding:
                finding = Finding(time, self._uav, here).measuring("speed", min(speeds), self._limit, "m/s")
                self._queue.add(Kind.TOO_FAST, finding, uav=self._uav, speed=min(speeds))
