"""X2: a UAV that flips, falls or tumbles."""

from math import acos, degrees, inf

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.hull import is_upside_down, uprightness
from icuas26_evaluation.edges.samples import Quaternion
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Evidence, Finding
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.uav.falls import HARD_LANDING_SPEED
from icuas26_evaluation.settings import Settings

_FLYING_BIT, _TUMBLED_BIT = 16, 32
_STATUS_DELAY = 2.5  # the status comes once a second, and may lose a message
_LANDED_SINCE = 1.5
_MARKER_SWAP = 0.09  # motion capture can turn a body over for a frame or two
_MOST_HARD_LANDINGS = 50


class Crashes:
    """On hardware only a UAV that was flying can flip or tumble: a parked one is turned over to swap its battery."""

    def __init__(self, uav: str, settings: Settings, queue: EventQueue) -> None:
        self.wrecked_at: float | None = None
        self.in_air_at = -inf
        self.hard_landings: list[Finding] = []
        self._uav = uav
        self._hardware = settings.hardware
        self._queue = queue
        self._logged = False
        self._over_since: float | None = None
        self._has_status_bits = False
        self._motors_on = self._parked = False
        self._motors_on_at = self._status_at = -inf

    @property
    def motors_stopped(self) -> bool:
        """Whether a real UAV has flown, and says that it no longer does."""
        return self._motors_on_at > -inf and not self._motors_on

    def is_parked(self, time: float) -> bool:
        """Whether it has landed and still says that it does not fly. If it is in the air, someone holds it."""
        return self._parked and self.motors_stopped and time - self._status_at <= _STATUS_DELAY

    def take_status(self, time: float, bits: int, position: Point | None, *, landed: bool) -> None:
        self._status_at = time
        self._has_status_bits |= bool(bits & ~_TUMBLED_BIT)
        if bits & _FLYING_BIT:
            self._motors_on_at, self._parked = time, False
        elif landed and not bits & _TUMBLED_BIT:
            self._parked = True
        was_flying = self._was_flying(time)
        self._motors_on = bool(bits & _FLYING_BIT)
        if bits & _TUMBLED_BIT and was_flying:
            self._wreck("tumbled", Finding(time, self._uav, position, received=f"status bits {bits}"))

    def take_turn(self, time: float, turn: Quaternion, position: Point | None) -> None:
        if not is_upside_down(turn):
            self._over_since = None
            return
        self._over_since = time if self._over_since is None else self._over_since
        if self._was_flying(time) and time - self._over_since >= _MARKER_SWAP * self._hardware:
            tilt = degrees(acos(max(uprightness(turn), -1.0)))
            self._wreck("flip", Finding(time, self._uav, position).measuring("tilt", tilt, 90.0, "degrees"))

    def take_impact(self, time: float, pose: Point, speed: float, limit: float) -> None:
        """No one puts a drone down this fast, so the status, which may have been lost, has no say."""
        if speed <= HARD_LANDING_SPEED or self.wrecked_at is not None:
            return
        finding = Finding(time, self._uav, pose).measuring("speed of descent", speed, limit, "m/s")
        if speed > limit + 1e-6:
            self._wreck("fall", finding)
        elif len(self.hard_landings) < _MOST_HARD_LANDINGS:
            self.hard_landings.append(finding)

    def log(self, cause: str, finding: Finding) -> None:
        """X2, once."""
        if not self._logged:
            self._logged = True
            self._queue.add(Kind.CRASHED, Evidence((finding,), cause=cause), agents=[self._uav])

    def _wreck(self, cause: str, finding: Finding) -> None:
        if self.wrecked_at is None:
            self.wrecked_at = finding.time
            self.log(cause, finding)

    def _was_flying(self, time: float) -> bool:
        if self._has_status_bits:
            return self._motors_on or (not self._parked and time - self._motors_on_at <= _STATUS_DELAY)
        return not self._hardware or time - self.in_air_at <= _LANDED_SINCE
