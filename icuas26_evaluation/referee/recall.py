"""When real drones are called home: the rule behind `/return_to_base`."""

import math

_DECIMALS = 5  # readings travel as float32, in which 3.1 V is 3.0999999


class Recall:
    """Rises at the first low reading, and falls once every UAV that was low reads a fresh battery.

    Real voltage crosses the threshold dozens of times and rebounds on landing, hence the second, higher level.
    """

    def __init__(self, min_voltage: float, clear_voltage: float) -> None:
        self._min_voltage = min_voltage
        self._clear_voltage = clear_voltage
        self.low: set[str] = set()

    @property
    def active(self) -> bool:
        return bool(self.low)

    def hear(self, uav: str, voltage: float) -> None:
        if not is_reading(voltage):
            return
        voltage = round(voltage, _DECIMALS)
        if voltage < self._min_voltage:
            self.low.add(uav)
        elif voltage >= self._clear_voltage:
            self.low.discard(uav)


def is_reading(voltage: float) -> bool:
    """A Crazyflie reports 0 V until it has measured its battery."""
    return 0.0 < voltage < math.inf
