"""In simulation: a battery that could have run low unheard, and a flight that only it shows."""

from math import inf, isnan

from icuas26_evaluation.record.measured import BlindSpot
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.referee.coverage.silence import SilenceRule
from icuas26_evaluation.referee.uav.battery import RECHARGE_GAIN, BatteryRule
from icuas26_evaluation.settings import Settings

_DRAIN = 0.135
"""Percent for each second of flight: the simulated battery falls from 100 to 20 in 612 s."""
_FULL = 100.0
_STALE_AFTER = 5.0


class UnheardBattery:
    """Counts the seconds flown since the last reading, and asks how far they could have drained it.

    A battery that has only drained is at its lowest when it is heard again, so that reading settles
    the matter. It does not if the UAV could have charged in between.
    """

    def __init__(self, uav: str, battery: BatteryRule, settings: Settings) -> None:
        self.stale_time = 0.0
        self._uav = uav
        self._battery = battery
        self._critical = settings.critical_battery
        self._timeout = settings.timeout_threshold
        self._flown = self._flown_uncounted = 0.0
        self._could_charge = False
        self._unsettled: BlindSpot | None = None

    @property
    def blind_spot(self) -> BlindSpot | None:
        """The first silence in flight in which the level could have passed the threshold."""
        never_heard, critical = isnan(self._battery.level), self._critical
        level = _FULL if never_heard else self._battery.level
        seconds = self._flown + self._flown_uncounted
        could_pass = 0 < critical <= level < critical + _DRAIN * seconds
        if self._unsettled or not could_pass or seconds <= self._timeout:
            return self._unsettled
        reason = ReviewReason.BATTERY_NEVER_HEARD if never_heard else ReviewReason.BATTERY_SILENT
        since = self._battery.heard_at or 0.0
        return reason.at(since, self._uav, level=level, seconds=seconds, critical=critical)

    def note_uncounted_flight(self, seconds: float) -> None:
        """Seconds that mission time has yet to catch up with. The run may end before it does."""
        self._flown_uncounted = seconds

    def pass_time(self, time: float, seconds: float, flying: bool, in_base: bool) -> None:
        heard_at = self._battery.heard_at
        if heard_at is not None and time - heard_at > _STALE_AFTER:
            self.stale_time += seconds
        if 0 < self._flown_uncounted <= seconds:  # it has caught up
            self._flown += self._flown_uncounted
            seconds, self._flown_uncounted = seconds - self._flown_uncounted, 0.0
        if flying:
            self._flown += seconds
        self._could_charge |= in_base

    def hear(self, level: float) -> None:
        """Before the battery's rule takes the reading."""
        self._flown_uncounted = 0.0
        if self._flown > self._timeout and (self._could_charge or level > self._battery.level):
            self._unsettled = self.blind_spot
        self._flown, self._could_charge = 0.0, False


class UnseenDrain:
    """The simulator drains no battery in the base. A UAV that drains without poses flies unseen."""

    def __init__(self, uav: str, battery: BatteryRule, poses: SilenceRule) -> None:
        self._uav = uav
        self._battery = battery
        self._poses = poses
        self._level = -inf
        self._drains_at_rest = False  # another simulator, where a drain proves nothing
        self._drained_in_base: BlindSpot | None = None

    @property
    def blind_spot(self) -> BlindSpot | None:
        drained = self._battery.first_level - self._battery.lowest
        if not self._poses.heard and drained >= RECHARGE_GAIN:
            return ReviewReason.DRAINED_WITHOUT_POSE.at(0.0, self._uav)
        return self._drained_in_base

    def watch(self, *, on_floor: bool) -> None:
        """At each tick at which the UAV was last seen in the base."""
        level = self._battery.level
        if not self._poses.silent:
            self._drains_at_rest |= on_floor and level < self._level
            self._level = level if on_floor else -inf
        elif level > self._level:
            self._level = level
        elif self._level - level >= RECHARGE_GAIN and not self._drains_at_rest:
            spot = ReviewReason.DRAINED_IN_BASE.at(self._poses.heard_at, self._uav)
            self._drained_in_base = self._drained_in_base or spot
