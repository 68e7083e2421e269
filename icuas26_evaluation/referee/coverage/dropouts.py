"""A UAV's flight that went unseen: before its first pose, between two poses, or after its last.

A dropout puts the run under review only if something that voids a run could have happened in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import dist
from typing import NamedTuple

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.clock import ClockReading
from icuas26_evaluation.edges.samples import Quaternion
from icuas26_evaluation.edges.track import GROUND_HEIGHT, LONGEST_STEP_TIME, ROUNDING
from icuas26_evaluation.record.evidence import Place
from icuas26_evaluation.record.measured import BlindSpot
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.referee.coverage.silence import LONG_SILENCE
from icuas26_evaluation.referee.uav.falls import HARD_LANDING_SPEED
from icuas26_evaluation.referee.uav.surfaces import Surfaces

_SHORTEST_DROPOUT = LONGEST_STEP_TIME + ROUNDING
_SHORT_SILENCE = 2.0
_CLOCKS_DIFFER = 1.0  # seconds, between mission time and arrival, in one step
_CRUISE_SPEED = 1.0
_BRISK_LANDING = 0.75  # m/s on average
_FALL_HEIGHT = 0.5  # from which a free fall passes 3 m/s
_DOWN = 0.1  # lower than a landing that is still under way
_MOST_BLIND_SPOTS = 20
_LATE_STARTS = {
    Place.AIR: ReviewReason.FIRST_IN_AIR,
    Place.PAD: ReviewReason.FIRST_ON_PAD,
    Place.GROUND: ReviewReason.FIRST_ON_GROUND,
}


@dataclass(slots=True)
class SeenPose:
    """A pose that was evidence. `arrival` is on the steady clock."""

    time: float
    arrival: float
    pose: Point
    orientation: Quaternion
    place: Place
    clearance: float
    carried: bool = False
    """A real UAV that says that its motors are off, as in a battery swap."""


class Dropout(NamedTuple):
    """No pose came between `before` and `after`."""

    earlier: SeenPose | None
    """The pose that preceded `before`."""
    before: SeenPose
    after: SeenPose
    seconds: float = 0.0
    """Of mission time."""


class DropoutFinder:
    """Finds one UAV's dropouts, and how much mission time each took.

    That is the shorter of what mission time and the arrivals show. A dropout in which mission time
    stood still is held back: if mission time catches up just after it, it took that long.
    """

    def __init__(self) -> None:
        self._last: SeenPose | None = None
        self._before_last: SeenPose | None = None
        self._held: Dropout | None = None

    def add(self, now: SeenPose, clock: ClockReading) -> Sequence[Dropout]:
        earlier, before = self._before_last, self._last
        self._before_last, self._last = before, now
        if before is None:
            return ()
        passed, between_arrivals = now.time - before.time, now.arrival - before.arrival
        found = [Dropout(earlier, before, now)] if passed > _SHORTEST_DROPOUT else []
        if passed < between_arrivals - _CLOCKS_DIFFER:
            self._held = Dropout(earlier, before, now)
        elif self._held and passed > between_arrivals + _CLOCKS_DIFFER:
            if now.arrival - self._held.after.arrival < LONG_SILENCE:
                found.append(self._held)
            self._held = None
        return [_timed(dropout, passed, clock.rate) for dropout in found] if found else ()


def _timed(dropout: Dropout, passed: float, rate: float) -> Dropout:
    between_arrivals = abs(dropout.after.arrival - dropout.before.arrival)
    return dropout._replace(seconds=min(passed, between_arrivals * max(rate, 1.0)))


class DropoutRule:
    def __init__(self, uav: str, surfaces: Surfaces, *, collisions: bool) -> None:
        self.blind_spots: list[BlindSpot] = []
        self._uav = uav
        self._surfaces = surfaces
        self._collisions = collisions

    def judge_start(self, first: SeenPose, *, out_of_bounds: bool) -> None:
        """A UAV that is first heard anywhere but in the base got there unseen."""
        if out_of_bounds:
            self.blind_spots.append(ReviewReason.FIRST_OUT_OF_BOUNDS.at(first.time, self._uav))
        elif reason := _LATE_STARTS.get(first.place):
            self.blind_spots.append(reason.at(first.time, self._uav))

    def judge(self, dropout: Dropout) -> None:
        if _was_grounded(dropout) or len(self.blind_spots) >= _MOST_BLIND_SPOTS:
            return
        if reason := self._risk(dropout):
            spot = reason.at(dropout.before.time, self._uav, seconds=dropout.seconds)
            self.blind_spots.append(spot)

    def loss(self, last: SeenPose, time: float) -> BlindSpot | None:
        """For a UAV that was last seen in flight, if the run ends at this time."""
        is_lost = time - last.time > _SHORT_SILENCE
        return ReviewReason.LOST_IN_FLIGHT.at(last.time, self._uav) if is_lost else None

    def _risk(self, dropout: Dropout) -> ReviewReason | None:
        _, before, after, seconds = dropout
        if seconds > LONG_SILENCE:
            return ReviewReason.LONG_DROPOUT
        if not self._collisions:
            return None
        if seconds > _SHORTEST_DROPOUT and self._surfaces.between(before.pose, after.pose):
            return ReviewReason.BEYOND_OBSTACLE
        if _may_have_fallen(dropout):
            return ReviewReason.MAY_HAVE_FALLEN
        in_reach = before.clearance + after.clearance <= _CRUISE_SPEED * seconds
        return ReviewReason.OBSTACLE_IN_REACH if in_reach and seconds >= _SHORT_SILENCE else None


def _was_grounded(dropout: Dropout) -> bool:
    """Whether the UAV stayed where it had landed, or was carried and put down."""
    before, after = dropout.before, dropout.after
    if before.carried and after.pose[2] <= GROUND_HEIGHT:
        return True
    if before.place is not after.place or before.place is Place.AIR:
        return False
    return before.place is Place.BASE or dist(before.pose, after.pose) <= _FALL_HEIGHT


def _may_have_fallen(dropout: Dropout) -> bool:
    """A fall fits into a short dropout too, but so does the rest of a landing that had begun."""
    earlier, before, after, seconds = dropout
    drop = before.pose[2] - after.pose[2]
    if seconds >= _SHORT_SILENCE:
        return after.pose[2] <= GROUND_HEIGHT and drop > _FALL_HEIGHT
    is_fast = drop > _BRISK_LANDING * seconds
    if earlier is None or after.pose[2] > (GROUND_HEIGHT if is_fast else _DOWN):
        return False
    period = max(before.time - earlier.time, 1e-3)
    sinking = min(max((earlier.pose[2] - before.pose[2]) / period, 0.0), HARD_LANDING_SPEED)
    is_deep = drop > max(_FALL_HEIGHT, sinking * seconds + _FALL_HEIGHT / 2)
    return is_deep and seconds > max(2 * period, LONGEST_STEP_TIME)
