"""B1 to B4: where a UAV stands, if anywhere."""

from functools import partial
from math import dist

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.hull import HALF_HEIGHT
from icuas26_evaluation.edges.pad_zones import APRON
from icuas26_evaluation.edges.track import EDGE_NOISE, GROUND_HEIGHT, REST_RADIUS, Track
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding, Place
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.uav.crashes import Crashes
from icuas26_evaluation.referee.uav.floor import Floor
from icuas26_evaluation.referee.uav.surfaces import ON_SURFACE, PAD_HEIGHT_TOLERANCE, Surfaces
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import Pad, World

AIR = Place.AIR
"""For the code that sees every pose: looking up an enum's member costs as much as a rule."""
_ANOTHER_SPOT = 0.5
_CLEARLY_OUTSIDE = 0.05
_DOUBT_TIME = 2.0
_BOBBING = 0.04
"""A UAV whose height changes by more within the dwell is touching down and going on."""


class Landing:
    """A wreck's place is followed too, but it gets no B1, B2 or B4."""

    def __init__(
        self, uav: str, world: World, settings: Settings, surfaces: Surfaces, crashes: Crashes, queue: EventQueue
    ) -> None:
        self.place = Place.UNKNOWN
        self.low_over_base = False
        """At rest or not. That is where the simulator charges."""
        self.floor = Floor(uav, world.base, surfaces)
        self._uav = uav
        self._base = world.base
        self._base_height = settings.height_sensitivity
        self._surfaces = surfaces
        self._crashes = crashes
        self._queue = queue
        self._excess = self._base_excess
        self._doubt: tuple[float, Finding] | None = None
        """Since when, and where, it has stood just outside the base."""

    def update(self, time: float, pose: Point, track: Track, clearance: float) -> None:
        is_high = pose[2] - self.floor.shift > self._base_height
        if self.place is AIR and is_high and not self.low_over_base and not track.still:
            self._doubt = None  # as for most poses
            return

        base_excess = self._base_excess(pose)
        if self.place is Place.UNKNOWN:
            self._start_at(pose)
        elif self.place is not Place.AIR and track.has_crossed(self._excess):
            if self.place is Place.BASE:
                self._log_jointly(Kind.LEFT_BASE, self._why_left(time, pose))
            self.place = Place.AIR
        if self.place is Place.AIR or self.place is Place.GROUND:
            self._look_for_landing(time, pose, track, clearance, in_base=base_excess <= 0)
        self.low_over_base = self.place is Place.BASE or (
            base_excess <= REST_RADIUS * self.low_over_base and not track.always(self._is_out_of_base)
        )

    def end_doubt(self) -> None:
        """B3, if the UAV stands outside the base and has had its time, or the run ends."""
        if self._doubt and (spot := self._doubt[1].position):
            self._queue.add_jointly(Kind.LANDED_OUTSIDE, self._doubt[1])
            self._settle_on_ground(spot)

    def surface_at(self, pose: Point, clearance: float) -> float | None:
        """The height at which the UAV would stand, if it is on the floor, an obstacle or a pad."""
        if (standing := self._standing_height(pose, clearance)) is not None:
            return standing
        pad = self._surfaces.pad_at(pose)
        return pose[2] if pad and pose[2] <= pad.height + ON_SURFACE else None

    def is_lifting_off(self, pose: Point | None, track: Track) -> bool:
        """Still in the base, but off the floor and on the move."""
        return self.place is Place.BASE and not self.stands_at(pose) and not track.still

    def stands_at(self, pose: Point | None) -> bool:
        """Whether the pose is on the floor."""
        return pose is not None and pose[2] <= self.floor.standing + ON_SURFACE

    def _outside_by(self, pose: Point) -> float:
        return self._base.overshoot(pose[0], pose[1])

    def _start_at(self, pose: Point) -> None:
        self.place = Place.AIR
        if pose[2] <= self._base_height and self._outside_by(pose) <= EDGE_NOISE:
            self._settle_in_base()
        elif pad := self._surfaces.pad_at(pose):
            self._settle_on(pad, pose)
        elif pose[2] <= GROUND_HEIGHT and self._outside_by(pose) > 0:
            self._settle_on_ground(pose)

    def _look_for_landing(self, time: float, pose: Point, track: Track, clearance: float, *, in_base: bool) -> None:
        if not track.at_rest:
            self._doubt = None
        elif in_base:
            self._settle_in_base()
            height = pose[2] - self.floor.shift
            finding = Finding(time, self._uav, pose).measuring("height", height, self._base_height, "m")
            self._log_jointly(Kind.ENTERED_BASE, finding)
        elif pad := self._surfaces.pad_at(pose):
            self._settle_on(pad, pose)
            finding = Finding(time, self._uav, pose, pad=pad.centre).measuring(
                "distance from the pad's height", abs(pose[2] - pad.height), PAD_HEIGHT_TOLERANCE, "m"
            )
            if self._crashes.wrecked_at is None:
                self._queue.add(Kind.LANDED_ON_PAD, finding, uav=self._uav, platform_marker_id=pad.marker_id)
        elif self.place is Place.AIR:
            self._look_for_landing_outside(time, pose, track, clearance)

    def _look_for_landing_outside(self, time: float, pose: Point, track: Track, clearance: float) -> None:
        """B3 voids a run, so a dip is not one, and a UAV on the base's very edge gets time to read inside."""
        standing, tolerance = self._standing_height(pose, clearance), ON_SURFACE
        if standing is None and self._crashes.motors_stopped:  # a real floor may read higher here than in the base
            standing, tolerance = self.floor.standing, GROUND_HEIGHT
        if standing is None:
            self._doubt = None
            return
        low, high = pose[2] - _BOBBING, min(pose[2] + _BOBBING, standing + tolerance)
        if not track.always(lambda each: low <= each[2] <= high and self._is_out_of_base(each)):
            self._doubt = None
            return
        finding = Finding(time, self._uav, pose, outside_base_by=max(self._outside_by(pose), 0.0))
        finding = finding.measuring("height above the surface", pose[2] - standing, tolerance, "m")
        self._doubt = self._doubt[0] if self._doubt else track.clock, finding
        if self._base_excess(pose) > _CLEARLY_OUTSIDE or track.clock - self._doubt[0] >= _DOUBT_TIME:
            self.end_doubt()

    def _standing_height(self, pose: Point, clearance: float) -> float | None:
        """The height at which the UAV would stand on the surface that it is on."""
        if self.stands_at(pose):
            return self.floor.standing
        top = self._surfaces.top_under(pose, clearance)
        return None if top is None or top <= ON_SURFACE / 2 else top + HALF_HEIGHT

    def _log_jointly(self, kind: Kind, finding: Finding) -> None:
        if self._crashes.wrecked_at is None:
            self._queue.add_jointly(kind, finding)

    def _settle_in_base(self) -> None:
        self.place, self._excess, self._doubt = Place.BASE, self._base_excess, None
        self.floor.note_base()

    def _settle_on(self, pad: Pad, spot: Point) -> None:
        margin = APRON if pad.square.overshoot(spot[0], spot[1]) > 0 else 0.0
        self.place, self._excess, self._doubt = Place.PAD, partial(_pad_excess, pad, margin), None

    def _settle_on_ground(self, spot: Point) -> None:
        self.place, self._excess, self._doubt = Place.GROUND, partial(_ground_excess, spot), None

    def _base_excess(self, pose: Point) -> float:
        return max(self._base.overshoot(pose[0], pose[1]), pose[2] - self.floor.shift - self._base_height)

    def _is_out_of_base(self, pose: Point) -> bool:
        return self._base_excess(pose) > 0

    def _why_left(self, time: float, pose: Point) -> Finding:
        finding, height = Finding(time, self._uav, pose), pose[2] - self.floor.shift
        if height - self._base_height >= self._outside_by(pose):
            return finding.measuring("height", height, self._base_height, "m")
        return finding.measuring("distance outside the base", self._outside_by(pose), 0.0, "m")


def _pad_excess(pad: Pad, margin: float, pose: Point) -> float:
    return max(pad.square.overshoot(pose[0], pose[1]) - margin, abs(pose[2] - pad.height) - PAD_HEIGHT_TOLERANCE)


def _ground_excess(spot: Point, pose: Point) -> float:
    return max(abs(pose[2] - spot[2]) - GROUND_HEIGHT, dist(spot[:2], pose[:2]) - _ANOTHER_SPOT)
