"""W1 and a review for a UAV that flies though the settings leave it out."""

from math import dist, inf

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.messages import usable
from icuas26_evaluation.edges.samples import ANY_BODY
from icuas26_evaluation.edges.track import GROUND_HEIGHT, REST_RADIUS
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.measured import BlindSpot
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings

_MOVED = 0.5
_AIRBORNE = GROUND_HEIGHT + REST_RADIUS
_MOST_STRANGERS = 20


class StrangerRule:
    """It flies if it is above the ground. A real spare may lie on a table, so it must move too.

    One with a negative number may be no drone at all, so it must climb or descend. One whose name
    gives no sign of a drone must take off or land, without the jumps that a goal makes.
    """

    def __init__(self, settings: Settings, queue: EventQueue) -> None:
        self.blind_spots: list[BlindSpot] = []
        self._hardware = settings.hardware
        self._queue = queue
        self._first_poses: dict[int, Point] = {}
        self._stretches: dict[int, tuple[Point, float, float]] = {}
        """A body's last pose, and its lowest and highest since it last jumped."""
        self._flying: set[int] = set()

    def take_pose(self, time: float, number: int, pose: Point) -> None:
        if number in self._flying or not usable(*pose) or len(self._flying) >= _MOST_STRANGERS:
            return
        first = self._first_poses.setdefault(number, pose)
        if number < ANY_BODY:
            last, low, high = self._stretches.get(number, (pose, inf, -inf))
            low, high = (low, high) if dist(last, pose) <= _MOVED else (inf, -inf)
            _, low, high = self._stretches[number] = pose, min(low, pose[2]), max(high, pose[2])
            flies = low <= GROUND_HEIGHT and high - low > _AIRBORNE
        elif number < 0:
            flies = abs(pose[2] - first[2]) > _AIRBORNE
        else:
            flies = pose[2] > _AIRBORNE and (dist(first, pose) > _MOVED or not self._hardware)
        if flies and number < 0:
            self._flying.add(number)
            self._queue.add(Kind.UNNUMBERED_STRANGER, Finding(time, position=pose))
            self.blind_spots.append(ReviewReason.UNNUMBERED_STRANGER_FLEW.at(time))
        elif flies:
            self._flying.add(number)
            self._queue.add(Kind.STRANGER, Finding(time, position=pose), count=number)
            self.blind_spots.append(ReviewReason.STRANGER_FLEW.at(time, number=number))
