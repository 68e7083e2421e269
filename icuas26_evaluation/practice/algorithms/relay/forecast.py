"""Where the AGV will be.

It does again what it did when it last drove here. Where it never has, it drives straight on.
"""

import numpy as np

from icuas26_evaluation.common.arrays import Floats

_REMEMBERED = 600
_SAME_VELOCITY = 0.05
_TIME, _POSITION, _VELOCITY = 0, slice(1, 4), slice(4, 7)
"""The columns of the trail."""


class AgvForecast:
    def __init__(self, seconds_ahead: tuple[float, ...]) -> None:
        self._ahead = np.array(seconds_ahead)
        self._trail = np.empty((0, 7))

    def positions(self, time: float, position: Floats, velocity: Floats) -> Floats:
        """One for each of the seconds ahead. Call it about once a second."""
        self._trail = trail = np.vstack([self._trail, [time, *position, *velocity]])[-_REMEMBERED:]
        earlier = trail[trail[:, _TIME] < time - self._ahead[-1]]
        earlier = earlier[np.abs(earlier[:, _VELOCITY] - velocity).max(axis=1) < _SAME_VELOCITY]
        distances = np.linalg.norm(earlier[:, _POSITION] - position, axis=1)
        if distances.min(initial=np.inf) >= np.linalg.norm(velocity):
            return np.asarray(position + np.outer(self._ahead, velocity))
        then = earlier[np.argmin(distances)]
        lead = (position - then[_POSITION]) @ velocity / (velocity @ velocity)
        times = then[_TIME] + self._ahead + lead
        axes = [np.interp(times, trail[:, _TIME], axis) for axis in trail[:, _POSITION].T]
        return np.array(axes).T
