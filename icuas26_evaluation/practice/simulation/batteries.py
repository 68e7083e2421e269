"""Batteries, as the competition's battery plugin and its charging node run them."""

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.practice.settings import SimulatorSettings
from icuas26_evaluation.world.model import World

CHARGED = 90.0
"""Charging stops at this level."""
_HEIGHT_TOLERANCE = 0.2


class Batteries:
    """The levels of a swarm's batteries, in percent.

    A battery drains at one rate from its UAV's first take-off on, and pauses only while the UAV
    rests on a pad. Near the floor of the base it charges, up to `CHARGED`.
    """

    def __init__(self, uavs: int, world: World, settings: SimulatorSettings) -> None:
        self.levels = [100.0] * uavs
        self._draining = [False] * uavs
        self._world = world
        self._drain_rate, self._charge_rate = 100 / settings.drain_time, 100 / settings.charge_time

    def advance(self, positions: list[Point], motors_on: list[bool], seconds: float) -> None:
        for uav, (x, y, z) in enumerate(positions):
            if motors_on[uav]:
                self._draining[uav] = True
            elif self._draining[uav] and self._is_on_pad(x, y, z):
                self._draining[uav] = False
            level = self.levels[uav] - (self._drain_rate * seconds if self._draining[uav] else 0.0)
            if z < _HEIGHT_TOLERANCE and level < CHARGED and self._world.base.overshoot(x, y) < 0:
                level = min(self.levels[uav] + self._charge_rate * seconds, CHARGED)
            self.levels[uav] = max(level, 0.0)

    def _is_on_pad(self, x: float, y: float, z: float) -> bool:
        return any(
            abs(z - pad.height) <= _HEIGHT_TOLERANCE and pad.square.overshoot(x, y) <= 0
            for pad in self._world.pads
        )
