"""How fast a UAV came down on a surface, from poses whose arrival times jitter and bunch."""

from collections import deque
from itertools import pairwise
from math import ceil, dist, hypot, sqrt

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.track import JUMP_FROM

FALL_SPEED = 3.0
HARD_LANDING_SPEED = 2.0
"""Ordinary real landings reach 2.6 m/s between poses."""
FREE_FALL_SPEED = 3.1
"""Poses at 10 Hz can show a free fall that ends at 4 m/s as 2.8 m/s, so such a fall is followed to the surface."""
ROUGH_FALL_SPEED = 3.9
"""For rougher estimates: of a fall whose acceleration is in doubt, and of a slanting descent along its path."""

_POSE_PERIOD = 0.1
_SHORTEST_BASELINE = 0.075
_HISTORY = 2.0
_FAST = 1.5
_LEAST_DROP = 0.3
_GRAVITY = 9.81
_UNPOWERED = 7.0  # m/s²
_GRAVITY_ERROR = 1.5


class Descent:
    """One UAV's recent poses."""

    def __init__(self) -> None:
        self._poses: deque[tuple[float, float, Point]] = deque(maxlen=2000)
        self._fast_at: float | None = None
        self._paused = False

    @property
    def plunging(self) -> bool:
        """Whether the last step was a fast descent that has not ended on a surface."""
        return self._fast_at is not None and self._fast_at == self._poses[-1][0]

    def note_pause(self) -> None:
        """A simulator that restarts puts the UAV back on the floor, and no mission time passes."""
        self._paused = True

    def add(self, time: float, pose: Point) -> bool:
        """Whether the UAV is coming down fast enough for a surface to matter."""
        z = pose[2]
        then, before, _ = self._poses[-1] if self._poses else (time - 1, z, pose)
        if time == then and z == before:
            return False
        if self._paused:
            self._paused = False
            if before - z >= JUMP_FROM:
                self._poses.clear()
                before = z
        self._poses.append((time, z, pose))
        if before - z > _FAST * (time - then):
            self._fast_at = time
        return self._fast_at is not None and then - self._fast_at <= _POSE_PERIOD

    def impact(self, surface: float) -> tuple[float, float]:
        """With the last pose on a surface of that height: the speed of the descent, and that of a fall."""
        while len(self._poses) > 4 and self._poses[-1][0] - self._poses[0][0] > _HISTORY:
            self._poses.popleft()
        times, heights, poses = zip(*self._poses, strict=True)
        self._poses.clear()
        self._fast_at = None
        last = len(times) - 1
        recent = [
            z for time, z in zip(times, heights, strict=True) if time >= min(times[-1] - 1, times[max(last - 2, 0)])
        ]
        drop = max(recent) - heights[-1]
        # A whole descent in one step is a jump of the estimate: nothing falls like that.
        if drop < _LEAST_DROP or any(a - b > 0.95 * drop for a, b in pairwise(recent)):
            return 0.0, FALL_SPEED
        # A late pose shortens the next step, so no step counts as shorter than the usual one.
        period = max(min((times[-1] - times[0]) / last, _POSE_PERIOD), 1e-3)
        steps = ceil(_SHORTEST_BASELINE / period)
        baseline = steps * period

        def speed_at(index: int) -> float:
            start = max(index - steps, 0)
            return float((heights[start] - heights[max(index, 0)]) / max(times[max(index, 0)] - times[start], baseline))

        def sideways_speed_at(index: int) -> float:
            start, end = max(index - steps, 0), max(index, 0)
            return dist(poses[start][:2], poses[end][:2]) / float(max(times[end] - times[start], baseline))

        def most_speed_at(index: int) -> float:
            return float((heights[max(index - steps, 0)] - heights[max(index, 0)]) / baseline)

        def final_speed(acceleration: float) -> float:
            reached = speed_at(last - 1) + acceleration * baseline / 2
            return sqrt(reached**2 + 2 * acceleration * max(heights[-2] - surface, 0.0))

        measured = max(map(speed_at, range(last - steps, last + 1)))
        if measured > FALL_SPEED:
            return measured, FALL_SPEED
        # No late or lost pose can make a steady descent look like this, and no instant start either.
        earlier = most_speed_at(last - 1 - steps)
        least = (speed_at(last - 1) - earlier) / baseline
        before = (earlier - most_speed_at(last - 1 - 2 * steps)) / baseline
        is_free = least >= _GRAVITY - _GRAVITY_ERROR and max(least, before) <= _GRAVITY + _GRAVITY_ERROR
        if is_free and (final := final_speed(_GRAVITY)) > FREE_FALL_SPEED:
            return final, FREE_FALL_SPEED
        acceleration = min((speed_at(last - 1) - speed_at(last - 1 - steps)) / baseline, _GRAVITY)
        is_unpowered = acceleration >= _UNPOWERED and speed_at(last - 1 - steps) > _FAST / 2
        if is_unpowered and (final := final_speed(acceleration)) > ROUGH_FALL_SPEED:
            return final, ROUGH_FALL_SPEED
        sideways = min(sideways_speed_at(last - 1), sideways_speed_at(last - 1 - steps))
        if measured > _FAST and (slanting := hypot(measured, sideways)) > ROUGH_FALL_SPEED:
            return slanting, ROUGH_FALL_SPEED
        return measured, FALL_SPEED
