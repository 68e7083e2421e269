"""What went unseen for long enough to hide something that voids a run."""

from dataclasses import dataclass
from math import dist, inf

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.track import GROUND_HEIGHT, LONGEST_STEP_TIME, REST_RADIUS, usable
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding, Place
from icuas26_evaluation.record.measured import BlindSpot
from icuas26_evaluation.referee.coverage.silence import Silence
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.uav.battery import RECHARGE_GAIN
from icuas26_evaluation.referee.uav.falls import HARD_LANDING_SPEED
from icuas26_evaluation.referee.uav.surfaces import Surfaces
from icuas26_evaluation.settings import Settings

LONG_SILENCE = 5.0
"""Enough to fall, or to land outside, and to fly on."""
LONG_GAP = 30.0
"""Enough for a whole sortie between two sightings in the base."""
_SHORT_SILENCE = 2.0
_CRUISE = 1.0  # m/s
_FALL_HEIGHT = 0.5  # from which a free fall passes 3 m/s
_DOWN = 0.1  # lower than a landing that is still under way
_MOST = 20
_FIRST_PLACES = {Place.AIR: "in the air", Place.PAD: "on a pad", Place.GROUND: "on the ground outside the base"}


@dataclass(slots=True)
class SeenPose:
    """A pose that was evidence. `arrival` is on the steady clock."""

    time: float
    arrival: float
    pose: Point
    place: Place
    clearance: float
    carried: bool = False
    """A real UAV that says that its motors are off, as in a battery swap."""


class PoseGaps:
    """The stretches between one UAV's poses."""

    def __init__(self, uav: str, surfaces: Surfaces) -> None:
        self.last: SeenPose | None = None
        self._before_last: SeenPose | None = None
        self._in_pause: tuple[SeenPose | None, SeenPose, SeenPose] | None = None
        """The poses around a silence in which little mission time passed."""
        self._uav = uav
        self._surfaces = surfaces
        self._found: list[BlindSpot] = []

    def start(self, time: float, place: Place, *, out_of_bounds: bool) -> None:
        if where := "out of bounds" if out_of_bounds else _FIRST_PLACES.get(place):
            self._note(time, f"was already {where} when first heard, so its flight until then went unseen")

    def add(self, now: SeenPose, rate: float) -> None:
        earlier, before = self._before_last, self.last
        self._before_last, self.last = before, now
        if before is None:
            return
        passed = now.time - before.time
        if passed > LONGEST_STEP_TIME + 1e-6:
            self._judge(earlier, before, now, passed, rate)
        if passed < now.arrival - before.arrival - _SHORT_SILENCE / 2:
            self._in_pause = earlier, before, now
        elif self._in_pause and passed > now.arrival - before.arrival + _SHORT_SILENCE / 2:
            # Mission time has caught up, so that was no pause: the poses only came back before the stamps.
            if now.arrival - self._in_pause[2].arrival < LONG_SILENCE:
                self._judge(*self._in_pause, passed, rate)
            self._in_pause = None

    def _judge(self, earlier: SeenPose | None, before: SeenPose, now: SeenPose, passed: float, rate: float) -> None:
        # When mission time catches up after a false pause, the poses may have been heard all along.
        unseen = min(passed, abs(now.arrival - before.arrival) * max(rate, 1.0))
        if before.carried and now.pose[2] <= GROUND_HEIGHT:
            return
        stayed = before.place is now.place is Place.BASE or (
            before.place is now.place is not Place.AIR and dist(before.pose, now.pose) <= _FALL_HEIGHT
        )
        if not stayed and (risk := self._risk(earlier, before, now, unseen)):
            self._note(before.time, f"went unseen in flight for {unseen:.1f} s, {risk}")

    def blind_spots(self, time: float, *, taking_off: bool) -> list[BlindSpot]:
        last = self.last
        if last is None or not (last.place is Place.AIR or taking_off) or time - last.time <= _SHORT_SILENCE:
            return self._found
        return [*self._found, BlindSpot(last.time, self._uav, f"{self._uav} was lost in flight and not seen again.")]

    def _risk(self, earlier: SeenPose | None, before: SeenPose, now: SeenPose, unseen: float) -> str | None:
        if unseen > LONG_SILENCE:
            return "long enough to hide a crash"
        if unseen > LONGEST_STEP_TIME + 1e-6 and self._surfaces.between(before.pose, now.pose):
            return "and turned up beyond an obstacle"
        if _may_have_fallen(earlier, before, now, unseen):
            return "and turned up on the ground, so it may have fallen"
        if unseen >= _SHORT_SILENCE and before.clearance + now.clearance <= _CRUISE * unseen:
            return "with an obstacle within reach"
        return None

    def _note(self, time: float, what: str) -> None:
        if len(self._found) < _MOST:
            self._found.append(BlindSpot(time, self._uav, f"{self._uav} {what}."))


def _may_have_fallen(earlier: SeenPose | None, before: SeenPose, now: SeenPose, unseen: float) -> bool:
    """A fall fits into a short dropout too, but so does the rest of a landing that was seen to begin."""
    drop = before.pose[2] - now.pose[2]
    if unseen >= _SHORT_SILENCE:
        return now.pose[2] <= GROUND_HEIGHT and drop > _FALL_HEIGHT
    if earlier is None or now.pose[2] > _DOWN:
        return False
    period = max(before.time - earlier.time, 1e-3)
    sinking = min(max((earlier.pose[2] - before.pose[2]) / period, 0.0), HARD_LANDING_SPEED)
    return unseen > max(2 * period, LONGEST_STEP_TIME) and drop - sinking * unseen > _FALL_HEIGHT


class ParkedDrain:
    """The simulator drains no battery in the base, so a UAV that is silent there and drains is flying unseen."""

    def __init__(self, uav: str) -> None:
        self.blind_spot: BlindSpot | None = None
        self._uav = uav
        self._level = -inf
        self._drains_at_rest = False

    def watch(self, level: float, poses: Silence, *, standing: bool) -> None:
        """At each tick at which the UAV was last seen in the base."""
        if not poses.silent:
            self._drains_at_rest |= standing and level < self._level  # another simulator, where this proves nothing
            self._level = level if standing else -inf
        elif level > self._level:
            self._level = level
        elif self._level - level >= RECHARGE_GAIN and not (self._drains_at_rest or self.blind_spot):
            message = f"{self._uav} fell silent in the base, but its battery drained as in flight."
            self.blind_spot = BlindSpot(poses.heard_at, self._uav, message)


class Strangers:
    """UAVs that the settings leave out. A real spare may lie on a table, so on hardware it must move too."""

    def __init__(self, settings: Settings, queue: EventQueue) -> None:
        self.blind_spots: list[BlindSpot] = []
        self._hardware = settings.hardware
        self._queue = queue
        self._first: dict[int, Point] = {}
        self._flying: set[int] = set()

    def take_pose(self, time: float, number: int, pose: Point) -> None:
        if number in self._flying or not usable(*pose) or len(self._flying) >= _MOST:
            return
        moved = dist(self._first.setdefault(number, pose), pose) > _FALL_HEIGHT
        if pose[2] > GROUND_HEIGHT + REST_RADIUS and (moved or not self._hardware):
            self._flying.add(number)
            self._queue.add(Kind.STRANGER, Finding(time, position=pose), count=number)
            message = f"UAV number {number} flew, but the settings leave it out, so its flight was not judged."
            self.blind_spots.append(BlindSpot(time, None, message))
