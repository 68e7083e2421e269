"""When real drones are called home: the rule behind `/return_to_base`."""

from icuas26_evaluation.edges.readings import is_reading, level_of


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
        if not is_reading(voltage, hardware=True):
            return
        voltage = level_of(voltage)
        if voltage < self._min_voltage:
            self.low.add(uav)
        elif voltage >= self._clear_voltage:
            self.low.discard(uav)
