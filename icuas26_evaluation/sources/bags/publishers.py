"""Tells whether a stream of a bag has two publishers. A bag does not say who sent a message.

Their messages alternate, so the stream goes to and fro, as one publisher's cannot. Stamps go back
only at a restart, and a battery does not drop and refill from one moment to the next. An estimate
may jump a few times, but a UAV does not turn round twenty times in ten seconds.
"""

from math import inf

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.edges.messages import LARGEST_VALUE
from icuas26_evaluation.edges.samples import BATTERY, POSE

_JUMP_METRES, _JUMP_PERCENT, _JUMP_SECONDS = 0.3, 5.0, 0.5
_POSE_TURNS = 20
_ORIGIN = 0.05  # m
_MOST_ROWS = 4096  # kept from one block for the next, so that a flood takes linear time
_MOMENT, _MEMORY = 1.5, 10.0  # s


class StreamWatch:
    """Of one agent's poses or batteries, or of the clock."""

    def __init__(self, kind: int) -> None:
        self.since = inf
        """When a second publisher showed."""
        self.highest = -inf
        """Of the first value, which is a battery's level."""
        self._kind = kind
        self._recent = np.empty((0, 4))

    def add(self, rows: Floats) -> Floats:
        """Takes the next messages, each as its time and three values. Gives the usable ones."""
        if self._kind == POSE:  # all zeros are an occlusion
            sizes = np.abs(rows[:, 1]) + np.abs(rows[:, 2]) + np.abs(rows[:, 3])
            rows = rows.compress((sizes > 0) & (sizes < LARGEST_VALUE), axis=0)
        else:
            rows = rows.compress((rows[:, 1] >= 0) & (rows[:, 1] < inf), axis=0)
        self.highest = rows[:, 1].max(initial=self.highest)
        if len(rows) and self.since == inf:
            recent = np.concatenate([self._recent, rows])
            self._recent = recent[recent[:, 0].searchsorted(rows[-1, 0] - _MEMORY) :][-_MOST_ROWS:]
            self.since = self._mixed_from(recent)
        return rows

    def _mixed_from(self, rows: Floats) -> float:
        if self._kind == POSE:  # a wreck's estimate goes to and fro as well, but to the origin
            rows = rows.compress(np.einsum("ij,ij->i", rows[:, 1:], rows[:, 1:]) > _ORIGIN**2, 0)
        times, steps = rows[1:, 0], np.diff(rows[:, 1:], axis=0)
        if self._kind == POSE:
            return _first_burst(_turns(times, steps, _JUMP_METRES), _POSE_TURNS)
        if self._kind == BATTERY:
            refill = _first_burst(_turns(times, steps[:, :1], _JUMP_PERCENT), 1)
            return min(refill, _first_burst(times[steps[:, 1] < -_JUMP_SECONDS], 2))
        return _first_burst(times[steps[:, 0] < -_JUMP_SECONDS], 2)


def _turns(times: Floats, steps: Floats, jump: float) -> Floats:
    """The times of the jumps that the next jump undoes within a moment."""
    is_jump = np.einsum("ij,ij->i", steps, steps) > jump**2
    times, steps = times[is_jump], steps[is_jump]
    is_undone = ((steps[1:] * steps[:-1]).sum(axis=1) < 0) & (np.diff(times) < _MOMENT)
    return np.asarray(times[:-1][is_undone])


def _first_burst(times: Floats, count: int) -> float:
    """The first of so many times that come soon after each other, or infinity."""
    last = times[count - 1 :]
    first = times[: len(last)]
    return float(first[last - first < _MEMORY].min(initial=inf))
