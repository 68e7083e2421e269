"""How fast a UAV came down on a surface, from poses whose arrival times jitter and bunch."""

from collections import deque
from itertools import pairwise
from math import ceil, sqrt

FALL_SPEED = 3.0
HARD_LANDING_SPEED = 2.0
"""Ordinary real landings reach 2.6 m/s between poses."""
FREE_FALL_SPEED = 3.9
"""Poses at 10 Hz can show a free fall that ends at 4 m/s as 2.8 m/s, so such a fall is followed to the surface."""

_POSE_PERIOD = 0.1
_SHORTEST_BASELINE = 0.075
_HISTORY = 2.0
_FAST = 1.5
_LEAST_DROP = 0.3
_GRAVITY = 9.81
_UNPOWERED = 7.0  # m/s²


class Descent:
    """One UAV's recent heights."""

    def __init__(self) -> None:
        self._heights: deque[tuple[float, float]] = deque(maxlen=2000)
        self._fast_at: float | None = None

    def add(self, time: float, z: float) -> bool:
        """Whether the UAV is coming down fast enough for a surface to matter."""
        then, before = self._heights[-1] if self._heights else (time - 1, z)
        if time == then and z == before:
            return False
        self._heights.append((time, z))
        if before - z > _FAST * (time - then):
            self._fast_at = time
        return self._fast_at is not None and then - self._fast_at <= _POSE_PERIOD

    def impact(self) -> tuple[float, float]:
        """With the last pose on a surface: the speed of the descent, and the speed above which it is a fall."""
        while len(self._heights) > 4 and self._heights[-1][0] - self._heights[0][0] > _HISTORY:
            self._heights.popleft()
        times, heights = zip(*self._heights, strict=True)
        self._heights.clear()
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

        measured = max(map(speed_at, range(last - steps, last + 1)))
        acceleration = min((speed_at(last - 1) - speed_at(last - 1 - steps)) / baseline, _GRAVITY)
        if measured <= FALL_SPEED and acceleration >= _UNPOWERED and speed_at(last - 1 - steps) > _FAST / 2:
            reached = speed_at(last - 1) + acceleration * baseline / 2
            final = sqrt(reached**2 + 2 * acceleration * max(heights[-2] - heights[-1], 0.0))
            if final > FREE_FALL_SPEED:
                return final, FREE_FALL_SPEED
        return measured, FALL_SPEED
