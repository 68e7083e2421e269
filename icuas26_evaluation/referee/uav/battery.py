"""T1, the count of recharges, and a battery that could have run low unheard."""

from math import inf, isnan, nan

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.readings import level_of
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.measured import BlindSpot
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings

RECHARGE_GAIN = 5.0
_DRAIN = 0.135
"""Percent for each second of flight: the simulated battery falls from 100 to 20 in 612 s."""
_FULL = 100.0
_STALE_AFTER = 5.0


class Battery:
    def __init__(self, uav: str, settings: Settings, queue: EventQueue) -> None:
        self.level = self.first_level = nan
        self.stale_time = 0.0
        self.lowest = self.tick_lowest = inf
        self.lowest_at: float | None = None
        self.last_heard_at: float | None = None
        self.recharge_times: list[float] = []
        self._uav = uav
        self._hardware = settings.hardware
        self._critical = settings.critical_battery
        self._clear_voltage = settings.battery_clear_voltage
        self._queue = queue
        self._lowest_since_breach: float | None = None
        self._trough = inf
        self._stay_counted = False
        self._patience = settings.timeout_threshold
        self._flown_unheard = self._flown_in_pause = 0.0
        self._could_charge_unheard = False
        self._blind_spot: BlindSpot | None = None

    @property
    def blind_spot(self) -> BlindSpot | None:
        """In simulation, the first silence in flight in which the level could have passed the threshold."""
        level = _FULL if isnan(self.level) else self.level
        unheard = self._flown_unheard + self._flown_in_pause
        could_pass = 0 < self._critical <= level < self._critical + _DRAIN * unheard
        if self._blind_spot or self._hardware or not could_pass or unheard <= self._patience:
            return self._blind_spot
        last = "was never heard" if isnan(self.level) else f"was last heard at {level:g}%"
        message = (
            f"The battery of {self._uav} {last}. In the {unheard:.0f} s that it flew unheard, "
            f"it could have passed {self._critical:g}%."
        )
        return BlindSpot(self.last_heard_at or 0.0, self._uav, message)

    def doubt_pause(self, seconds: float) -> None:
        """The UAV hovered through what passed for a pause. The run may end before the clock has caught up."""
        self._flown_in_pause = seconds

    def pass_time(self, time: float, seconds: float, flying: bool, in_base: bool) -> None:
        if self.last_heard_at is not None and time - self.last_heard_at > _STALE_AFTER:
            self.stale_time += seconds
        if 0 < self._flown_in_pause <= seconds:
            self._flown_unheard += self._flown_in_pause
            seconds, self._flown_in_pause = seconds - self._flown_in_pause, 0.0
        self._flown_unheard += seconds * flying
        self._could_charge_unheard |= in_base

    def update(self, time: float, reading: float, position: Point | None, has_flown: bool, in_base: bool) -> None:
        level, self._flown_in_pause = level_of(reading), 0.0
        if self.last_heard_at is None:
            self.first_level = level
        # A battery that has only drained is at its lowest now, so then this reading settles what went unheard.
        if self._flown_unheard > self._patience and (self._could_charge_unheard or level > self.level):
            self._blind_spot = self.blind_spot
        self.level, self._flown_unheard, self._could_charge_unheard = level, 0.0, False
        if level < self.tick_lowest:
            self.tick_lowest = level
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
        # The trough outlasts a stay, so that sips of under five points add up. While charging, it follows the level up.
        self._stay_counted &= in_base and level > self._trough - RECHARGE_GAIN
        if level > self._trough if self._stay_counted else level < self._trough or not has_flown:
            self._trough = level
        if in_base and self._has_gained(self._trough):
            self._stay_counted, self._trough = True, level
            self.recharge_times.append(time)

    def _is_fresh(self, lowest: float) -> bool:
        if self._hardware:
            return self.level >= self._clear_voltage
        return self.level >= self._critical and self._has_gained(lowest)

    def _has_gained(self, lowest: float) -> bool:
        return round(self.level - lowest, 4) >= RECHARGE_GAIN
