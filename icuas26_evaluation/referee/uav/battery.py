"""T1, and the count of recharges.

T1 is the first reading below the threshold in each discharge. A recharge is a gain of 5 points in
the base after a flight. A stay in the base is one recharge, and small gains of several add up.
"""

from math import inf, nan

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings

RECHARGE_GAIN = 5.0


class BatteryRule:
    def __init__(self, uav: str, settings: Settings, queue: EventQueue) -> None:
        self.level = self.first_level = nan
        self.heard_at: float | None = None
        self.lowest = inf
        self.lowest_at: float | None = None
        self.tick_lowest = inf
        """Since the last judged tick."""
        self.recharge_times: list[float] = []
        self._uav = uav
        self._hardware = settings.hardware
        self._critical = settings.critical_battery
        self._clear_voltage = settings.battery_clear_voltage
        self._queue = queue
        self._lowest_since_t1: float | None = None
        self._gains_from = inf
        self._stay_counted = False

    def update(
        self, time: float, level: float, position: Point | None, has_flown: bool, in_base: bool
    ) -> None:
        if self.heard_at is None:
            self.first_level = level
        self.level, self.heard_at = level, time
        if level < self.tick_lowest:
            self.tick_lowest = level
        if level < self.lowest:
            self.lowest, self.lowest_at = level, time

        if self._lowest_since_t1 is not None:
            lowest = min(self._lowest_since_t1, level)
            self._lowest_since_t1 = None if self._has_recovered(lowest) else lowest
        elif level < self._critical:
            self._lowest_since_t1 = level
            finding, unit = Finding(time, self._uav, position), "V" if self._hardware else "%"
            finding = finding.measuring("battery", level, self._critical, unit)
            self._queue.add_jointly(Kind.LOW_BATTERY, finding)

        # Gains count from the lowest level since the last recharge, whose own top is followed up.
        self._stay_counted &= in_base and level > self._gains_from - RECHARGE_GAIN
        if self._stay_counted:
            self._gains_from = max(self._gains_from, level)
        elif level < self._gains_from or not has_flown:
            self._gains_from = level
        elif in_base and self._has_gained(self._gains_from):
            self._stay_counted, self._gains_from = True, level
            self.recharge_times.append(time)

    def _has_recovered(self, lowest: float) -> bool:
        if self._hardware:
            return self.level >= self._clear_voltage
        return self.level >= self._critical and self._has_gained(lowest)

    def _has_gained(self, lowest: float) -> bool:
        return round(self.level - lowest, 4) >= RECHARGE_GAIN
