"""How fast a UAV came down on a surface, from poses whose arrival times jitter and bunch.

The model. A descent is a fall, and so a crash, if it ends on a surface at over 3 m/s. Poses come
at about 10 Hz, so the fastest part of a fall may lie between the last two, and a late pose can
make a gentle descent look fast. Four estimates of the final speed are tried in turn. The rougher
one is, the higher the limit that it must pass:

1. The measured speed: the fastest descent over the last baseline of at least 75 ms.
2. A free fall: if the UAV surely accelerated at 1 g, its speed is carried on to the surface.
3. An unpowered fall: the same, with a measured acceleration of at least 7 m/s².
4. A slanting descent: the measured speed together with the speed sideways.

If none passes its limit, the measured speed stands, and may make a hard landing.

No pose may show the impact, because the floor reads high or because poses were lost. The UAV may
then have fallen, if it stays down: if one of those estimates passes its limit just above the floor,
or if it was gaining speed while it was lost and a free fall from there would be a crash. So may one
whose poses show a fall only if their uneven arrivals are taken for even.
"""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from math import ceil, dist, hypot, sqrt
from statistics import fmean
from typing import NamedTuple

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.track import MOST_POSES, REST_RADIUS
from icuas26_evaluation.record.measured import BlindSpot
from icuas26_evaluation.record.review import ReviewReason

HARD_LANDING_SPEED = 2.0
"""Ordinary real landings reach 2.6 m/s between poses."""
_FALL_SPEED = 3.0
_FREE_FALL_SPEED = 3.1  # poses at 10 Hz can show a free fall that ends at 4 m/s as 2.8 m/s
_ROUGH_FALL_SPEED = 3.9

_POSE_PERIOD = 0.1
_SHORTEST_BASELINE = 0.075
_HISTORY = 2.0
_FAST = 1.5  # m/s
_LEAST_DROP = 0.3
_TIME_TO_CLIMB = 1.0
_GRAVITY, _GRAVITY_ERROR = 9.81, 1.5
_UNPOWERED, _GAINING = 7.0, 4.0  # m/s²
_GAP = 0.14  # longer than a late pose makes a step


class Impact(NamedTuple):
    speed: float
    limit: float
    """Above this, the estimate shows a fall."""

    @property
    def is_fall(self) -> bool:
        return self.speed > self.limit + 1e-6


class UnseenImpact:
    """A descent that may have been a fall, though no pose shows it hit a surface."""

    def __init__(self, uav: str) -> None:
        self.blind_spot: BlindSpot | None = None
        self._uav = uav
        self._height = 0.0

    def note(self, time: float, height: float, impact: Impact) -> None:
        if impact.is_fall and not self.blind_spot:
            self.blind_spot = ReviewReason.UNSEEN_IMPACT.at(time, self._uav, speed=impact.speed)
            self._height = height

    def follow(self, time: float, height: float) -> None:
        """A bounce is over by then, and a dive that was caught is up again."""
        since = time - self.blind_spot.timestamp if self.blind_spot else 0.0
        if height > self._height + REST_RADIUS and _TIME_TO_CLIMB / 2 <= since <= _TIME_TO_CLIMB:
            self.blind_spot = None


class Descent:
    """One UAV's recent poses."""

    def __init__(self) -> None:
        self._poses: deque[tuple[float, Point]] = deque(maxlen=MOST_POSES)
        self._fast_at: float | None = None

    @property
    def plunging(self) -> bool:
        """Whether the last step was a fast descent that has not ended on a surface."""
        return self._fast_at is not None and self._fast_at == self._poses[-1][0]

    @property
    def is_fast(self) -> bool:
        """Whether it came down fast in the last step, or just before that."""
        return self._fast_at is not None and self._poses[-2][0] - self._fast_at <= _POSE_PERIOD

    def add(self, time: float, pose: Point, teleported: bool) -> bool:
        """Whether the UAV is coming down fast or unseen, so that a surface matters."""
        then, before = self._poses[-1] if self._poses else (time - 1, pose)
        drop = before[2] - pose[2]
        if time == then and drop == 0:
            return False
        if teleported:
            self.end()
            drop = 0.0
        self._poses.append((time, pose))
        if drop > _FAST * (time - then):
            self._fast_at = time
        return self.is_fast or (time - then > _GAP and drop > REST_RADIUS)

    def impact(self, surface: float) -> Impact:
        """If the last pose is on a surface of this height."""
        times, poses = self._history()
        if not _is_real_drop(times, poses):
            return Impact(0.0, _FALL_SPEED)
        return _SpeedProfile(times, poses).impact(surface)

    def possible_impact(self) -> Impact:
        """If there is a surface at the last pose, and poses that were lost hid the worst."""
        times, poses = self._history()
        seen, surface = self.impact(poses[-1][2]), poses[-1][2]
        for end in range(len(times), 1, -1):
            if seen.is_fall or times[-1] - times[end - 1] > _GAP:  # its last stretch was seen
                break
            if times[end - 1] - times[end - 2] > _GAP:
                return _SpeedProfile(times[:end], poses[:end]).unseen_fall(surface)
        return seen if seen.is_fall else _evenly_timed(times, poses) or seen

    def _history(self) -> tuple[Sequence[float], Sequence[Point]]:
        while len(self._poses) > 4 and self._poses[-2][0] - self._poses[0][0] > _HISTORY:
            self._poses.popleft()
        times, poses = zip(*self._poses, strict=True)
        return times, poses

    def end(self) -> None:
        self._poses.clear()
        self._fast_at = None


def _evenly_timed(times: Sequence[float], poses: Sequence[Point]) -> Impact | None:
    """A fall that the last poses show if they were sent a period apart, however they arrived."""
    steps = [after - before for before, after in pairwise(times[-5:])]
    period = min((times[-1] - times[0]) / max(len(times) - 1, 1), _POSE_PERIOD)
    if period < _SHORTEST_BASELINE or max(steps) > _GAP or not _is_real_drop(times, poses):
        return None
    even = [index * period for index in range(len(poses))]
    return _SpeedProfile(even, poses).impact(poses[-1][2])


def _is_real_drop(times: Sequence[float], poses: Sequence[Point]) -> bool:
    """A whole descent in one step is a jump of the estimate: nothing falls like that."""
    since = min(times[-1] - 1, times[max(len(times) - 3, 0)])
    heights = [pose[2] for time, pose in zip(times, poses, strict=True) if time >= since]
    drop = max(heights) - poses[-1][2]
    return drop >= _LEAST_DROP and all(high - low <= 0.95 * drop for high, low in pairwise(heights))


class _SpeedProfile:
    """The speeds of a descent, each over the baseline that ends at a given pose."""

    def __init__(self, times: Sequence[float], poses: Sequence[Point]) -> None:
        self._times, self._poses = times, poses
        steps = sorted(after - before for before, after in pairwise(times))
        if len(steps) > 1 and steps[-1] > _GAP + _POSE_PERIOD:  # a dropout is no period
            steps.pop()
        period = max(min(fmean(steps), _POSE_PERIOD), 1e-3)
        self._steps = ceil(_SHORTEST_BASELINE / period)
        self._baseline = self._steps * period
        self._last_in_air = len(times) - 2

    def impact(self, surface: float) -> Impact:
        last = self._last_in_air + 1
        measured = max(map(self._sinking, range(last - self._steps, last + 1)))
        if measured > _FALL_SPEED:
            return Impact(measured, _FALL_SPEED)
        estimates = (
            Impact(self._free_fall(surface), _FREE_FALL_SPEED),
            Impact(self._unpowered_fall(surface), _ROUGH_FALL_SPEED),
            Impact(self._slanting(measured), _ROUGH_FALL_SPEED),
        )
        falls = (estimate for estimate in estimates if estimate.is_fall)
        return next(falls, Impact(measured, _FALL_SPEED))

    def unseen_fall(self, surface: float) -> Impact:
        """The last step is a gap. The UAV may have gained speed before it, or on average in it."""
        end, gap = self._last_in_air, self._times[-1] - self._times[-2]
        speed, in_gap = self._sinking(end), (self._poses[-2][2] - self._poses[-1][2]) / gap
        before = (speed - self._most_sinking(end - self._steps)) / self._baseline
        is_gaining = max(before, 2 * (in_gap - speed) / gap) >= _GAINING
        return Impact(self._speed_at_surface(surface, _GRAVITY) * is_gaining, _FREE_FALL_SPEED)

    def _free_fall(self, surface: float) -> float:
        """No late or lost pose can make a steady descent look like this, nor an instant start."""
        end, steps = self._last_in_air, self._steps
        before, earliest = self._most_sinking(end - steps), self._most_sinking(end - 2 * steps)
        least = (self._sinking(end) - before) / self._baseline
        most = max(least, (before - earliest) / self._baseline)
        is_free = least >= _GRAVITY - _GRAVITY_ERROR and most <= _GRAVITY + _GRAVITY_ERROR
        return self._speed_at_surface(surface, _GRAVITY) if is_free else 0.0

    def _unpowered_fall(self, surface: float) -> float:
        before = self._sinking(self._last_in_air - self._steps)
        acceleration = min((self._sinking(self._last_in_air) - before) / self._baseline, _GRAVITY)
        is_unpowered = acceleration >= _UNPOWERED and before > _FAST / 2
        return self._speed_at_surface(surface, acceleration) if is_unpowered else 0.0

    def _slanting(self, sinking: float) -> float:
        end = self._last_in_air
        sideways = min(self._sideways(end), self._sideways(end - self._steps))
        return hypot(sinking, sideways) if sinking > _FAST else 0.0

    def _speed_at_surface(self, surface: float, acceleration: float) -> float:
        reached = self._sinking(self._last_in_air) + acceleration * self._baseline / 2
        height = max(self._poses[self._last_in_air][2] - surface, 0.0)
        return sqrt(reached**2 + 2 * acceleration * height)

    def _sinking(self, index: int) -> float:
        start, end, seconds = self._stretch(index)
        return (start[2] - end[2]) / seconds

    def _most_sinking(self, index: int) -> float:
        """If the poses were sent at their usual period, however late they arrived."""
        start, end, _ = self._stretch(index)
        return (start[2] - end[2]) / self._baseline

    def _sideways(self, index: int) -> float:
        start, end, seconds = self._stretch(index)
        return dist(start[:2], end[:2]) / seconds

    def _stretch(self, index: int) -> tuple[Point, Point, float]:
        """A late pose shortens the next step, so no stretch counts as shorter than the baseline."""
        start, end = max(index - self._steps, 0), max(index, 0)
        seconds = max(self._times[end] - self._times[start], self._baseline)
        return self._poses[start], self._poses[end], seconds
