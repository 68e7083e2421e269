"""B1 to B4: where a UAV stands, if anywhere."""

from functools import partial
from math import dist

from icuas26_evaluation.arrays import Point
from icuas26_evaluation.edges.track import EDGE_NOISE, GROUND_HEIGHT, Track
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding, Place
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import Pad, World

PAD_HEIGHT_TOLERANCE = 0.2
_ANOTHER_SPOT = 0.5
_CLEARLY_OUTSIDE = 0.05
_DOUBT_TIME = 2.0


class Landing:
    def __init__(self, uav: str, world: World, settings: Settings, queue: EventQueue) -> None:
        self.place = Place.UNKNOWN
        self._uav = uav
        self._world = world
        self._base_height = settings.height_sensitivity
        self._queue = queue
        self._excess = self._base_excess
        self._doubted_since: float | None = None

    def update(self, time: float, pose: Point, track: Track) -> None:
        if self.place is Place.UNKNOWN:
            self._start_at(pose)
        elif self.place is not Place.AIR and track.has_crossed(self._excess):
            if self.place is Place.BASE:
                self._queue.add_jointly(Kind.LEFT_BASE, self._why_left(time, pose))
            self.place = Place.AIR
        if self.place is Place.AIR or self.place is Place.GROUND:
            self._look_for_landing(time, pose, track)

    def _start_at(self, pose: Point) -> None:
        self.place = Place.AIR
        if pose[2] <= self._base_height and self._outside_by(pose) <= EDGE_NOISE:
            self._settle_in_base()
        elif pad := self._pad_under(pose):
            self._settle_on(pad)
        elif pose[2] <= GROUND_HEIGHT and self._outside_by(pose) > 0:
            self._settle_on_ground(pose)

    def _look_for_landing(self, time: float, pose: Point, track: Track) -> None:
        in_base = self._base_excess(pose) <= 0
        pad = None if in_base else self._pad_under(pose)
        on_ground = pose[2] <= GROUND_HEIGHT and self.place is Place.AIR
        if not (in_base or pad or on_ground) or not track.at_rest:
            self._doubted_since = None
        elif in_base:
            self._settle_in_base()
            finding = Finding(time, self._uav, pose).measuring("height", pose[2], self._base_height, "m")
            self._queue.add_jointly(Kind.ENTERED_BASE, finding)
        elif pad:
            self._settle_on(pad)
            finding = Finding(time, self._uav, pose, pad=pad.centre).measuring(
                "distance from the pad's height", abs(pose[2] - pad.height), PAD_HEIGHT_TOLERANCE, "m"
            )
            self._queue.add(Kind.LANDED_ON_PAD, finding, uav=self._uav, platform_marker_id=pad.marker_id)
        elif self._is_surely_outside(pose, track):
            self._settle_on_ground(pose)
            finding = Finding(time, self._uav, pose, outside_base_by=self._outside_by(pose))
            self._queue.add_jointly(Kind.LANDED_OUTSIDE, finding.measuring("height", pose[2], GROUND_HEIGHT, "m"))

    def _is_surely_outside(self, pose: Point, track: Track) -> bool:
        """B3 voids a run, so a dip is not one, and a UAV on the base's very edge gets time to read inside."""
        if not track.always(lambda each: each[2] <= GROUND_HEIGHT and self._outside_by(each) > 0):
            return False
        if self._doubted_since is None:
            self._doubted_since = track.clock
        return self._outside_by(pose) > _CLEARLY_OUTSIDE or track.clock - self._doubted_since >= _DOUBT_TIME

    def _settle_in_base(self) -> None:
        self.place, self._excess, self._doubted_since = Place.BASE, self._base_excess, None

    def _settle_on(self, pad: Pad) -> None:
        self.place, self._excess, self._doubted_since = Place.PAD, partial(_pad_excess, pad), None

    def _settle_on_ground(self, spot: Point) -> None:
        self.place, self._excess, self._doubted_since = Place.GROUND, partial(_ground_excess, spot), None

    def _pad_under(self, pose: Point) -> Pad | None:
        for pad in self._world.pads:
            if abs(pose[2] - pad.height) <= PAD_HEIGHT_TOLERANCE and _pad_excess(pad, pose) <= 0:
                return pad
        return None

    def _outside_by(self, pose: Point) -> float:
        return self._world.base.overshoot(pose[0], pose[1])

    def _base_excess(self, pose: Point) -> float:
        return max(self._outside_by(pose), pose[2] - self._base_height)

    def _why_left(self, time: float, pose: Point) -> Finding:
        finding = Finding(time, self._uav, pose)
        if pose[2] - self._base_height >= self._outside_by(pose):
            return finding.measuring("height", pose[2], self._base_height, "m")
        return finding.measuring("distance outside the base", self._outside_by(pose), 0.0, "m")


def _pad_excess(pad: Pad, pose: Point) -> float:
    return max(pad.square.overshoot(pose[0], pose[1]), abs(pose[2] - pad.height) - PAD_HEIGHT_TOLERANCE)


def _ground_excess(spot: Point, pose: Point) -> float:
    return max(pose[2] - GROUND_HEIGHT, dist(spot[:2], pose[:2]) - _ANOTHER_SPOT)
