"""Where the AGV will be."""

from collections import deque

import numpy as np

from icuas26_evaluation.common.arrays import Floats

_REMEMBERED = 600
_SAME_VELOCITY = 0.05


class Forecast:
    """The AGV does again what it did when it last drove here. Where it never has, it drives straight on."""

    def __init__(self, seconds_ahead: tuple[float, ...]) -> None:
        self._ahead = np.array(seconds_ahead)
        self._trail: deque[Floats] = deque(maxlen=_REMEMBERED)
        """Rows of time, position and velocity."""

    def positions(self, time: float, position: Floats, velocity: Floats) -> Floats:
        """One for each of the seconds ahead. Call it about once a second."""
        self._trail.append(np.concatenate([[time], position, velocity]))
        trail = np.array(self._trail)
        earlier = trail[trail[:, 0] < time - self._ahead[-1]]
        earlier = earlier[np.abs(earlier[:, 4:] - velocity).max(axis=1) < _SAME_VELOCITY]
        distances = np.linalg.norm(earlier[:, 1:4] - position, axis=1)
        if distances.min(initial=np.inf) < np.linalg.norm(velocity):
            then = earlier[np.argmin(distances)]
            times = then[0] + self._ahead + (position - then[1:4]) @ velocity / (velocity @ velocity)
            positions: Floats = np.column_stack([np.interp(times, trail[:, 0], axis) for axis in trail.T[1:4]])
        else:
            positions = position + np.outer(self._ahead, velocity)
        return positions
