"""A fingerprint of the flight, by which two logs of it are known to be of the same flight.

Each airborne position is hashed, and the lowest hashes are kept. So whoever hears the same
messages picks the same poses, wherever the recording began.
"""

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.messages import LARGEST_VALUE
from icuas26_evaluation.edges.samples import POSE, SAMPLE_WIDTH, Column
from icuas26_evaluation.record.measured import TRACE_LENGTH, Trace

_AIRBORNE = 0.15
"""Parked UAVs are left out: they may stand alike at one flight's end and the next one's start."""
_TICKS_AT_ONCE = 500
_FIRST_POSES = 30
_FEWEST_TURNS = 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class TraceBuilder:
    def __init__(self, uav_count: int) -> None:
        self._uav_count = uav_count
        self._first_tick: float | None = None
        self._batches: list[Floats] = []
        self._moments: list[tuple[float, float]] = []
        self._kept = np.empty((0, 3))
        """Rows of digest, mission time, and real time since the first tick."""
        self._first_poses = np.empty((0, SAMPLE_WIDTH))
        """The first samples of the UAV that was heard first."""

    def add(self, time: float, real_time: float, samples: Floats) -> None:
        if self._first_tick is None:
            self._first_tick = real_time
        self._batches.append(samples)
        self._moments.append((time, real_time - self._first_tick))
        if len(self._batches) == _TICKS_AT_ONCE:
            self._keep_lowest()

    def build(self) -> Trace:
        self._keep_lowest()
        digests, times, heard_after = self._kept.T.tolist()
        return Trace(
            tuple(map(int, digests)),
            tuple(round(time, 2) for time in times),
            tuple(round(seconds, 2) for seconds in heard_after),
            jitters=_jitters(self._first_poses[:, Column.POSITION]),
        )

    def _keep_lowest(self) -> None:
        if not self._batches:
            return
        samples = np.concatenate(self._batches)
        moments = np.repeat(self._moments, [len(batch) for batch in self._batches], axis=0)
        self._batches, self._moments = [], []
        positions, agents = samples[:, Column.POSITION], samples[:, Column.AGENT]
        is_uav = (samples[:, Column.KIND] == POSE) & (agents < self._uav_count)
        is_uav &= (np.abs(positions) < LARGEST_VALUE).all(axis=1)
        if len(self._first_poses) < _FIRST_POSES:
            poses = np.concatenate([self._first_poses, samples[is_uav]])
            of_first_uav = poses[:, Column.AGENT] == poses[:1, Column.AGENT]
            self._first_poses = poses[of_first_uav][:_FIRST_POSES]
        airborne = is_uav & (positions[:, 2] > _AIRBORNE)
        new = np.column_stack([_digests(positions[airborne]), moments[airborne]])
        rows = np.concatenate([self._kept, new])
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
