"""T1, and the count of recharges."""

from math import inf, nan

from icuas26_evaluation.arrays import Point
from icuas26_evaluation.edges.readings import is_reading, level_of
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings

RECHARGE_GAIN = 5.0


class Battery:
    def __init__(self, uav: str, settings: Settings, queue: EventQueue) -> None:
        self.level = nan
        self.lowest = inf
        self.lowest_at: float | None = None
        self.last_heard_at: float | None = None
        self.recharge_times: list[float] = []
        self._uav = uav
        self._hardware = settings.hardware
        self._critical = settings.critical_battery
        self._clear_voltage = settings.battery_clear_voltage
        self._queue = queue
        self._lowest_since_breach: float | None = None
        self._lowest_of_stay = inf
        self._stay_counted = False

    def update(self, time: float, reading: float, position: Point | None, back_in_base: bool) -> None:
        if not is_reading(reading, self._hardware):
            return
        self.level = level = level_of(reading)
        self.last_heard_at = time
        if level < self.lowest:
            self.lowest, self.lowest_at = level, time
        if self._lowest_since_breach is not None:
            lowest = min(self._lowest_since_breach, level)
            self._lowest_since_breach = None if self._is_fresh(lowest) else lowest
        elif level < self._critical:
            self._lowest_since_breach = level
            unit = "V" if self._hardware else "%"
            finding = Finding(time, self._uav, position).measuring("battery", level, self._critical, unit)
            self._queue.add_jointly(Kind.LOW_BATTERY, finding)
        if not back_in_base:
            self._lowest_of_stay, self._stay_counted = inf, False
        elif not self._stay_counted:
            self._lowest_of_stay = min(self._lowest_of_stay, level)
            if self._has_gained(self._lowest_of_stay):
                self._stay_counted = True
                self.recharge_times.append(time)

    def _is_fresh(self, lowest: float) -> bool:
        if self._hardware:
            return self.level >= self._clear_voltage
        return self.level >= self._critical and self._has_gained(lowest)

    def _has_gained(self, lowest: float) -> bool:
        return round(self.level - lowest, 4) >= RECHARGE_GAIN
