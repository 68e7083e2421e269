"""Where and how fast the AGV drove, so that a ranking can tell whether teams had the same task."""

from math import dist, floor, inf
from statistics import median_high

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.record.measured import AgvRoute

_SECONDS_BETWEEN_SPEEDS = 2.0
_STANDING = 0.02  # m/s
_MOST_CELLS = 1000


class AgvRouteBuilder:
    """The AGV drives by real time, however slow the simulator is, so its speed is in real time."""

    def __init__(self) -> None:
        self._cells: set[tuple[int, int]] = set()
        self._speeds: list[float] = []
        self._timed_at, self._timed_from = -inf, (0.0, 0.0, 0.0)

    def add(self, real_time: float, position: Point | None) -> None:
        if position is None:
            return
        if len(self._cells) < _MOST_CELLS:
            self._cells.add((floor(position[0]), floor(position[1])))
        if (seconds := real_time - self._timed_at) >= _SECONDS_BETWEEN_SPEEDS:
            if (speed := dist(position, self._timed_from) / seconds) > _STANDING:
                self._speeds.append(speed)
            self._timed_at, self._timed_from = real_time, position

    def build(self) -> AgvRoute | None:
        speed = round(median_high(self._speeds), 2) if self._speeds else 0.0
        return AgvRoute(speed, tuple(sorted(self._cells))) if self._cells else None
