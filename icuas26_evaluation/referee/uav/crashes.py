"""X2: a UAV that flips, falls or tumbles is a wreck from then on.

It flips if its tilt passes 90 degrees, falls if it hits a surface too fast (`falls.py`), and
tumbles if its own status says so. On hardware only a UAV that was flying can flip or tumble, since
a parked one is turned over to swap its battery. Without a status, one that was too low to
count as flying has flipped if it came down on its back within a second of being upright. A hand
holds it up for longer.
"""

from math import acos, cos, degrees, inf, radians

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.hull import is_upside_down, uprightness
from icuas26_evaluation.edges.samples import Quaternion
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import CollisionCause, Evidence, Finding, MessageFinding
from icuas26_evaluation.record.header import calls_collisions
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.uav.falls import HARD_LANDING_SPEED, Impact
from icuas26_evaluation.settings import Settings

_FLYING_BIT, _TUMBLED_BIT = 16, 32
_STATUS_DELAY = 2.5  # the status comes once a second, and may lose a message
_LANDED_SINCE = 1.5
_SHORTEST_REAL_FLIP = 0.09  # motion capture can turn a body over for a frame or two
_UPRIGHT = cos(radians(30))
_LONGEST_LOW_FLIP = 1.0
_LEAST_HOP = 0.03
_MOST_HARD_LANDINGS = 50


class CrashRule:
    def __init__(self, uav: str, settings: Settings, queue: EventQueue) -> None:
        self.enabled = calls_collisions(vars(settings))
        self.wrecked = False
        self.wrecked_at = inf
        self.in_air_at = -inf
        self.hard_landings: list[Finding] = []
        self._uav = uav
        self._hardware = settings.hardware
        self._queue = queue
        self._shortest_flip = _SHORTEST_REAL_FLIP if settings.hardware else 0.0
        self._x2_called = False
        self._upside_down_since: float | None = None
        self._upright_at = self._highest_since_upright = -inf
        self._has_status_bits = False
        self._motors_on = self._parked = False
        self._motors_on_at = self._status_at = -inf

    @property
    def motors_stopped(self) -> bool:
        """Whether a real UAV has flown, and says that it no longer does."""
        return self._motors_on_at > -inf and not self._motors_on

    @property
    def says_it_flies(self) -> bool:
        return self._motors_on

    def is_parked(self, time: float) -> bool:
        """Whether it has landed and says that it does not fly. If it is up, someone holds it."""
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
            finding = MessageFinding(time, self._uav, position, received=f"status bits {bits}")
            self._wreck(CollisionCause.TUMBLED, finding)

    def take_orientation(self, time: float, orientation: Quaternion, at: Point | None) -> None:
        if not is_upside_down(orientation):
            self._upside_down_since = None
            return
        if self._upside_down_since is None:
            self._upside_down_since = time
        if self._was_flying(time) and time - self._upside_down_since >= self._shortest_flip:
            tilt = degrees(acos(max(uprightness(orientation), -1.0)))
            finding = Finding(time, self._uav, at).measuring("tilt", tilt, 90.0, "degrees")
            self._wreck(CollisionCause.FLIP, finding)

    def look_for_low_flip(
        self, time: float, orientation: Quaternion, pose: Point, *, on_floor: bool
    ) -> None:
        """On hardware, before `take_orientation`, for a UAV that does not count as in the air."""
        if uprightness(orientation) > _UPRIGHT:
            self._upright_at, self._highest_since_upright = time, pose[2]
            return
        self._highest_since_upright = max(self._highest_since_upright, pose[2])
        came_down = on_floor and self._highest_since_upright - pose[2] >= _LEAST_HOP
        if came_down and time - self._upright_at <= _LONGEST_LOW_FLIP:
            self.in_air_at = time if is_upside_down(orientation) else self.in_air_at

    def take_impact(self, time: float, pose: Point, impact: Impact) -> None:
        """No one puts a drone down this fast, so the status, which may be lost, has no say."""
        speed, limit = impact
        if speed <= HARD_LANDING_SPEED or self.wrecked:
            return
        finding = Finding(time, self._uav, pose).measuring("speed of descent", speed, limit, "m/s")
        if impact.is_fall:
            self._wreck(CollisionCause.FALL, finding)
        elif len(self.hard_landings) < _MOST_HARD_LANDINGS:
            self.hard_landings.append(finding)

    def call_x2(self, cause: CollisionCause, finding: Finding) -> None:
        """Only a UAV's first is logged."""
        if not self._x2_called:
            self._x2_called = True
            self._queue.add(Kind.CRASHED, Evidence((finding,), cause=cause), agents=[self._uav])

    def _wreck(self, cause: CollisionCause, finding: Finding) -> None:
        if self.enabled and not self.wrecked:
            self.wrecked, self.wrecked_at = True, finding.time
            self.call_x2(cause, finding)

    def _was_flying(self, time: float) -> bool:
        if self._has_status_bits:
            just_stopped = time - self._motors_on_at <= _STATUS_DELAY
            return self._motors_on or (just_stopped and not self._parked)
        return not self._hardware or time - self.in_air_at <= _LANDED_SINCE
