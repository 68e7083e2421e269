"""What tells this flight from any other, and this AGV from another. No call depends on either."""

from math import dist, floor, inf
from statistics import median_high

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.edges.samples import POSE
from icuas26_evaluation.record.measured import TRACE_LENGTH, AgvRoute, Trace

_AIRBORNE = 0.15
"""Parked UAVs are left out: the end of one flight's bag may hold them as the next flight's beginning does."""
_FARTHEST = 1e6
_TICKS_AT_ONCE = 500
_FIRST_POSES = 30
_FEWEST_TURNS = 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BETWEEN_SPEEDS = 2.0
_STANDING = 0.02
_MOST_CELLS = 1000


class TraceBuilder:
    """Keeps the poses with the lowest hashes. Whoever hears the same messages picks the same poses."""

    def __init__(self, uav_count: int) -> None:
        self._uav_count = uav_count
        self._first_tick: float | None = None
        self._batches: list[Floats] = []
        self._moments: list[tuple[float, float]] = []
        self._kept = np.empty((0, 3))
        """Rows of digest, mission time, and real time since the first tick."""
        self._first_poses = np.empty((0, 4))
        """Rows of agent and position, of the UAV that was heard first."""

    def add(self, time: float, wall: float, samples: Floats) -> None:
        if self._first_tick is None:
            self._first_tick = wall
        self._batches.append(samples)
        self._moments.append((time, wall - self._first_tick))
        if len(self._batches) == _TICKS_AT_ONCE:
            self._sift()

    def build(self) -> Trace:
        self._sift()
        digests, times, heard_after = self._kept.T.tolist()
        return Trace(
            tuple(map(int, digests)),
            tuple(round(each, 2) for each in times),
            tuple(round(each, 2) for each in heard_after),
            jitters=_jitters(self._first_poses[:, 1:]),
        )

    def _sift(self) -> None:
        if not self._batches:
            return
        samples = np.concatenate(self._batches)
        moments = np.repeat(self._moments, [len(each) for each in self._batches], axis=0)
        self._batches, self._moments = [], []
        is_uav = (samples[:, 1] == POSE) & (samples[:, 2] < self._uav_count)
        is_uav &= (np.abs(samples[:, 3:6]) < _FARTHEST).all(axis=1)
        positions, moments = samples[is_uav, 3:6], moments[is_uav]
        if len(self._first_poses) < _FIRST_POSES:
            poses = np.concatenate([self._first_poses, samples[is_uav, 2:6]])
            self._first_poses = poses[poses[:, 0] == poses[:1, 0]][:_FIRST_POSES]
        airborne = positions[:, 2] > _AIRBORNE
        rows = np.concatenate([self._kept, np.column_stack([_digests(positions[airborne]), moments[airborne]])])
        self._kept = rows[np.unique(rows[:, 0], return_index=True)[1][:TRACE_LENGTH]]


def _jitters(positions: Floats) -> bool:
    """A script repeats a pose or moves smoothly. An estimate does neither."""
    steps = np.diff(positions, axis=0)
    turns = (steps[1:] * steps[:-1] < 0).any(axis=1).sum()
    return len(np.unique(positions, axis=0)) == _FIRST_POSES and bool(turns >= _FEWEST_TURNS)


def _digests(positions: Floats) -> Floats:
    """48 bits, which a float holds exactly, of the float32 values that the firmware sends."""
    mixed = np.zeros(len(positions), dtype=np.uint64)
    for bits in positions.astype(np.float32).view(np.uint32).T:
        mixed = (mixed ^ bits ^ (mixed >> np.uint64(29))) * _MIXER
    return np.asarray(mixed >> np.uint64(16), dtype=np.float64)


class AgvRouteBuilder:
    """The AGV drives by real time, however slow the simulator is, so its speed is taken in real time."""

    def __init__(self) -> None:
        self._cells: set[tuple[int, int]] = set()
        self._speeds: list[float] = []
        self._timed_at, self._timed_from = -inf, (0.0, 0.0, 0.0)

    def add(self, wall: float, position: Point | None) -> None:
        if position is None:
            return
        if len(self._cells) < _MOST_CELLS:
            self._cells.add((floor(position[0]), floor(position[1])))
        if wall - self._timed_at >= _BETWEEN_SPEEDS:
            if (speed := dist(position, self._timed_from) / (wall - self._timed_at)) > _STANDING:
                self._speeds.append(speed)
            self._timed_at, self._timed_from = wall, position

    def build(self) -> AgvRoute | None:
        speed = round(median_high(self._speeds), 2) if self._speeds else 0.0
        return AgvRoute(speed, tuple(sorted(self._cells))) if self._cells else None
