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
        self._latest = np.array([-np.inf, *np.zeros(6)])

    def add(self, time: float, position: Floats) -> None:
        """Where it was at that time. News that is no newer than the last is ignored."""
        if (seconds := time - self._latest[_TIME]) > 1e-6:
            self._latest[_VELOCITY] = (position - self._latest[_POSITION]) / seconds
            self._latest[_TIME], self._latest[_POSITION] = time, position

    def positions(self, age: float) -> Floats:
        """One for each of the seconds ahead, if the news is `age` old. Call it once a second."""
        time, position, velocity = (self._latest[part] for part in (_TIME, _POSITION, _VELOCITY))
        ahead = self._ahead + age
        self._trail = trail = np.vstack([self._trail, self._latest])[-_REMEMBERED:]
        earlier = trail[trail[:, _TIME] < time - ahead[-1]]
        earlier = earlier[np.abs(earlier[:, _VELOCITY] - velocity).max(axis=1) < _SAME_VELOCITY]
        distances = np.linalg.norm(earlier[:, _POSITION] - position, axis=1)
        if distances.min(initial=np.inf) >= np.linalg.norm(velocity):
            return np.asarray(position + np.outer(ahead, velocity))
        then = earlier[np.argmin(distances)]
        lead = (position - then[_POSITION]) @ velocity / (velocity @ velocity)
        times = then[_TIME] + ahead + lead
        axes = [np.interp(times, trail[:, _TIME], axis) for axis in trail[:, _POSITION].T]
        return np.array(axes).T
