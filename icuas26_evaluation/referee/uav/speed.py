"""On hardware only: W1 for speeding, from arrival times that jitter and bunch.

At each tick, the speed is taken from every pose 0.15 to 0.6 s old to the newest. A late pose
inflates only some of these, so all must be over the limit, and stay so for 0.15 s. The episode
ends once the speed over the longest baseline has been within the limit for a second.
"""

from collections import deque
from math import dist, inf

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.track import MOST_POSES
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.referee.event_queue import EventQueue

_SHORTEST_BASELINE = 0.15
_LONGEST_BASELINE = 0.6
_SUSTAINED = 0.15
_CALM = 1.0
_SAME_BUNCH = 0.03


class SpeedRule:
    def __init__(self, uav: str, limit: float, queue: EventQueue) -> None:
        self._uav = uav
        self._limit = limit
        self._queue = queue
        self._poses: deque[tuple[float, Point]] = deque(maxlen=MOST_POSES)
        self._is_new = False
        self._speeding = False
        self._changing_since: float | None = None
        self._judged_at = -inf
        self._changing_since_before: float | None = None
        """As it was before the last tick, to take that tick back."""

    def add(self, arrival: float, pose: Point) -> None:
        poses = self._poses
        poses.append((arrival, pose))
        while len(poses) > 1 and arrival - poses[1][0] >= _LONGEST_BASELINE:
            poses.popleft()
        self._is_new = True

    def forget(self) -> None:
        self._poses.clear()
        self._is_new, self._changing_since, self._judged_at = False, None, -inf

    def judge(self, time: float) -> None:
        """Once a tick, on the newest pose, which is the least delayed of a bunch."""
        is_new, self._is_new = self._is_new, False
        if not is_new or self._poses[-1][0] - self._poses[0][0] < _LONGEST_BASELINE:
            return
        now, here = self._poses[-1]
        if now - self._judged_at < _SAME_BUNCH:  # the last tick saw a stale pose of this bunch
            self._changing_since = self._changing_since_before
        self._judged_at, self._changing_since_before = now, self._changing_since

        speeds = [
            dist(here, pose) / (now - then)
            for then, pose in self._poses
            if now - then >= _SHORTEST_BASELINE
        ]
        speed = speeds[0] if self._speeding else min(speeds)
        too_fast = speed > self._limit * (1 + 1e-6)
        if too_fast == self._speeding:
            self._changing_since = None
        elif self._changing_since is None:
            self._changing_since = now
        elif now - self._changing_since >= (_SUSTAINED if too_fast else _CALM):
            self._speeding = too_fast
            self._changing_since = self._changing_since_before = None
            if too_fast:
                finding = Finding(time, self._uav, here)
                finding = finding.measuring("speed", speed, self._limit, "m/s")
                self._queue.add(Kind.TOO_FAST, finding, uav=self._uav, speed=speed)
