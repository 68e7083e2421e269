"""Refuses poses that no drone can have flown in metres and seconds, with z up.

A wreck's estimate also does impossible things, so each test asks for a sign that a wreck does not
give, such as holding its height.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats

_OFF_THE_FLOOR = 0.25  # m; a real floor reads up to 0.23 m off
_HOP, _SKIMMING = 0.3, 0.01  # m
STEP = 0.5
"""Seconds between the poses that show the unit of length."""
_FASTEST_LANDING = 2.6 * STEP
_FASTEST = (40.0, 40.0, 15.0)  # m/s, the last upwards
_LOWEST_HOVER = 15.0  # 15 cm, read as metres
_CEILING = 150.0  # m
_LONGEST_PERIOD = 5.0  # s between poses
_SPARSE_PERIOD = 0.3
_CREEPING = 0.02  # m/s, which is 20 m/s if the times are milliseconds
_CRASHING_DROP = 0.45  # m, which ends at 3 m/s
_SLOW_GRAVITY = 0.75 * 9.81
_MISFIT = 0.02  # of the drop


class TimedPath(NamedTuple):
    """One UAV's poses, in order of time."""

    times: Floats
    positions: Floats

    def thinned(self, step: float) -> "TimedPath":
        """The first pose in each `step` seconds that have one."""
        rows = np.unique(self.times // step, return_index=True)[1]
        return TimedPath(self.times[rows], self.positions[rows])

    def velocities(self) -> Floats:
        return np.asarray(np.diff(self.positions, axis=0) / np.diff(self.times)[:, None])


def check_units(tracks: Sequence[TimedPath]) -> None:
    """Raises ValueError with the likely cause and the remedy."""
    busiest = max(tracks, key=lambda track: np.ptp(track.positions, 0).max())
    if _is_too_slow(busiest) or _period(busiest) >= _LONGEST_PERIOD:
        raise ValueError(
            f"its poses are {_period(busiest):.4g} apart in t, as if that were milliseconds or "
            "less; t must be in seconds, or its name must end in _ms, _us or _ns"
        )
    check_positions(tracks)


def check_positions(
    tracks: Sequence[TimedPath], of: Callable[[Iterable[bool]], bool] = any
) -> None:
    """As `check_units`, for times in seconds. `of` says how many tracks must be too large."""
    tracks = [track.thinned(STEP) for track in tracks if len(track.times)]
    heights = [track.positions[:, 2] for track in tracks]
    moving = [track.positions for track in tracks if np.ptp(track.positions, 0).max() > _HOP]
    if moving and all(map(_hops_along_y, moving)) and min(z[0] for z in heights) < _OFF_THE_FLOOR:
        raise ValueError(
            "its UAVs leave and arrive along y, as if y pointed up; give z up, with the floor at 0 "
            "(from y up, negate z, and swap y and z)"
        )
    if any(map(_flies_below, heights)) and not any(map(_rises, heights)):
        raise ValueError(
            "its UAVs fly below the floor and never above it, as if z pointed down; give z up, "
            "with the floor at 0 (from north-east-down, swap x and y, and negate z)"
        )
    if tracks and of(map(_is_too_large, tracks)):
        raise ValueError(
            "a UAV flies faster or higher than a drone does, as if the positions were millimetres "
            "or centimetres; give metres, with the floor at 0"
        )


def slow_fall_times(track: TimedPath) -> Iterator[float]:
    """When drops end that would be crashes if the clock was a slow simulator's.

    A landing slows down before the end. A free fall speeds up evenly until it is stopped,
    and keeps that shape on any clock: only its acceleration shrinks, by the square of the rate.
    """
    times, heights = track.times, track.positions[:, 2]
    sinking = np.diff(heights, prepend=-np.inf, append=np.inf) < 0
    tops, bottoms = np.flatnonzero(np.diff(sinking)).reshape(-1, 2).T
    deep = heights[tops] - heights[bottoms] > _CRASHING_DROP
    for top, bottom in zip(tops[deep], bottoms[deep], strict=True):
        drop = heights[top] - max(heights[bottom], 0.0)
        left = heights[top:bottom] - heights[top] + drop
        # Only its lower part, since it may have begun during an orderly descent.
        low = (left > 0.03 * drop) & (left < 0.7 * drop)
        seconds = times[top:bottom][low] - times[bottom]
        if len(np.unique(seconds)) < 3:
            continue
        fit = np.polyfit(seconds, left[low], 2)
        gravity, misfit = -2 * fit[0], np.abs(np.polyval(fit, seconds) - left[low]).max()
        if 0 < gravity < _SLOW_GRAVITY and misfit < _MISFIT * drop:
            from_rest = fit[2] + fit[1] ** 2 / (2 * gravity)  # the top of the parabola
            if _CRASHING_DROP < from_rest < 1.1 * drop:  # a braked descent seems to start higher
                yield float(times[bottom])


def _period(track: TimedPath) -> float:
    steps = np.diff(np.unique(track.times))
    return float(np.median(steps)) if len(steps) else 0.0


def _is_too_slow(track: TimedPath) -> bool:
    """Milliseconds look like rare poses of a UAV that gets far, but only ever creeps."""
    if _period(track) <= _SPARSE_PERIOD or np.ptp(track.positions, 0).max() <= _OFF_THE_FLOOR:
        return False
    speeds = np.abs(track.thinned(_LONGEST_PERIOD).velocities()).max(axis=1, initial=0)
    return np.count_nonzero(speeds > _CREEPING) < 0.001 * len(speeds)  # a few may be spikes


def _hops_along_y(positions: Floats) -> bool:
    """Whether it takes off and lands along y, or after such a take-off flies below the floor.

    A flight that only skims along y is a little above where it stood.
    """
    for path in [positions] if _flies_below(positions[:, 2]) else [positions, positions[::-1]]:
        offsets = path - path[0]
        x, y, z = offsets[np.argmax(np.abs(offsets).max(axis=1) > _OFF_THE_FLOOR)]
        if y <= 2 * np.hypot(x, z):
            return False
    _, y, z = positions.T
    skims = np.median(z[y >= y.mean()]) - z[0] > _SKIMMING and np.ptp(z) < _OFF_THE_FLOOR
    return bool(abs(y[0]) < _OFF_THE_FLOOR and y.min() > -_OFF_THE_FLOOR and not skims)


def _flies_below(heights: Floats) -> bool:
    """It stops under the floor, or comes back by degrees, as an estimate that is reset does not."""
    depths = -heights
    was_down = depths.max() > _OFF_THE_FLOOR and _rises(depths)
    is_back = abs(depths[-1]) < _OFF_THE_FLOOR / 2 and (np.diff(heights) < _FASTEST_LANDING).all()
    return _flies_above(depths, _OFF_THE_FLOOR) or bool(was_down and is_back)


def _rises(heights: Floats) -> bool:
    """Above the floor, and for longer than a spike."""
    floor = np.clip(heights[:1], 0, _OFF_THE_FLOOR / 2)
    return np.count_nonzero(heights > floor + _OFF_THE_FLOOR / 2) > 1


def _is_too_large(track: TimedPath) -> bool:
    """Too fast twice in a row, which a jump of the estimate is not, or too high for long."""
    heights, velocities = track.positions[:, 2], track.velocities()
    fast = np.column_stack([velocities > _FASTEST, velocities < -_FASTEST[0]])
    is_high = np.count_nonzero(heights > _CEILING) > len(heights) / 5
    return bool(is_high or (fast[1:] & fast[:-1]).any()) and _flies_above(heights, _LOWEST_HOVER)


def _flies_above(heights: Floats, least: float) -> bool:
    """Whether it stops at such a height for half a second. An estimate that runs away does not."""
    loss = -np.diff(heights)
    return bool(((loss >= 0) & (loss < heights[1:] / 10) & (heights[1:] > least)).any())
