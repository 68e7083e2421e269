"""Refuses poses that no drone can have flown in metres and seconds, with z up.

A wreck's estimate also does impossible things, so each test asks for a sign that a wreck does not
give, such as holding its height.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats

_OFF_THE_FLOOR = 0.3  # m; a real floor reads up to 0.23 m off
_STEP = 0.5  # s
_FASTEST_CLIMB = 15.0  # m/s
_LOWEST_HOVER = 25.0  # 25 cm, read as metres
_LONGEST_PERIOD = 5.0  # s between poses
_SPARSE_PERIOD = 0.3
_CREEPING = 0.02  # m/s, which is 20 m/s if the times are milliseconds
_CRASHING_DROP = 0.45  # m, which ends at 3 m/s
_SLOW_GRAVITY = 0.75 * 9.81
_MISFIT = 0.02  # of the drop


class Track(NamedTuple):
    """One UAV's poses, in order of time."""

    times: Floats
    positions: Floats

    def heights(self) -> Floats:
        """The first in each half second that has one."""
        return self.positions[:, 2].take(np.unique(self.times // _STEP, return_index=True)[1])


def check_units(tracks: Sequence[Track]) -> None:
    """Raises ValueError with the likely cause and the remedy."""
    if _is_too_slow(tracks) or _period(tracks[0]) >= _LONGEST_PERIOD:
        raise ValueError(
            f"its poses are {_period(tracks[0]):.3g} apart in t, as if that were milliseconds or "
            "less; t must be in seconds, or its name must end in _ms, _us or _ns"
        )
    check_positions(tracks)


def check_positions(tracks: Sequence[Track]) -> None:
    """As `check_units`, for times that are known to be seconds."""
    heights = [track.heights() for track in tracks]
    if any(_flies_above(-z, _OFF_THE_FLOOR) for z in heights) and not any(map(_rises, heights)):
        raise ValueError(
            "its UAVs fly below the floor and never above it, as if z pointed down; give z up, "
            "with the floor at 0 (from north-east-down, swap x and y, and negate z)"
        )
    if any(_climbs_too_fast(z) and _flies_above(z, _LOWEST_HOVER) for z in heights):
        raise ValueError(
            "a UAV climbs faster than a drone can, as if the positions were millimetres or "
            "centimetres; give metres"
        )


def slow_fall_times(track: Track) -> Iterator[float]:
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
            if _CRASHING_DROP < from_rest < 1.5 * drop:
                yield float(times[bottom])


def _period(track: Track) -> float:
    steps = np.diff(np.unique(track.times))
    return float(np.median(steps)) if len(steps) else 0.0


def _is_too_slow(tracks: Sequence[Track]) -> bool:
    """Milliseconds look like rare poses of a UAV that gets far, but only ever creeps."""
    for track in tracks:
        if _period(track) > _SPARSE_PERIOD and np.ptp(track.positions, 0).max() > _OFF_THE_FLOOR:
            times, rows = np.unique(track.times, return_index=True)
            speeds = np.abs(np.diff(track.positions[rows], axis=0)).max(axis=1) / np.diff(times)
            return bool(np.mean(speeds > _CREEPING) < 0.001)  # a few may be spikes
    return False


def _rises(heights: Floats) -> bool:
    """Above the floor, and for longer than a spike."""
    return np.count_nonzero(heights > _OFF_THE_FLOOR / 2) > 1


def _climbs_too_fast(heights: Floats) -> bool:
    """Twice in a row, which a jump of the estimate does not."""
    fast = np.diff(heights) > _FASTEST_CLIMB * _STEP
    return bool((fast[1:] & fast[:-1]).any())


def _flies_above(heights: Floats, least: float) -> bool:
    """Whether it keeps such a height for half a second. An estimate that runs away does not."""
    steady = np.abs(np.diff(heights)) < heights[1:] / 10
    return bool((steady & (heights[1:] > least)).any())
