"""B1 to B4: where a UAV stands, if anywhere.

A UAV has one place: the base, a pad, the ground or the air. It lands by coming to rest, in the
base (B1), on a pad (B4) or on any other surface (B3). It is in the air again (B2, from the base)
once it is beyond that place's edge by more than noise. B3 voids a run, so a dip is none, and a UAV
on the base's very edge gets 2 s to read inside. A wreck's place is followed, but it gets only B3.
`stance.py` tells standing from a low hover. Where it cannot, the run is under review.
"""

from collections.abc import Callable
from functools import partial
from math import dist
from typing import NamedTuple

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.hull import HALF_HEIGHT
from icuas26_evaluation.edges.proximity import APRON
from icuas26_evaluation.edges.samples import Quaternion
from icuas26_evaluation.edges.track import EDGE_NOISE, GROUND_HEIGHT, REST_RADIUS, Track
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding, GroundFinding, PadFinding, Place
from icuas26_evaluation.record.measured import BlindSpot
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.uav.crashes import CrashRule
from icuas26_evaluation.referee.uav.floor import Floor
from icuas26_evaluation.referee.uav.stance import RecentPoses, Stance
from icuas26_evaluation.referee.uav.surfaces import ON_SURFACE, PAD_HEIGHT_TOLERANCE, Surfaces
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import Pad, World

AIR = Place.AIR
"""For the code that sees every pose: looking up an enum's member costs as much as a rule."""
_ANOTHER_SPOT = 0.5
_CLEARLY_OUTSIDE = 0.05
_TIME_TO_READ_INSIDE = 2.0
_MOST_BLIND_SPOTS = 20
_BOBBING = 0.04
"""A UAV whose height changes by more within the dwell is touching down and going on."""


class _PendingLanding(NamedTuple):
    """A UAV that stands just outside the base."""

    since: float
    spot: Point
    finding: Finding


class LandingRule:
    def __init__(
        self,
        uav: str,
        world: World,
        settings: Settings,
        surfaces: Surfaces,
        crashes: CrashRule,
        queue: EventQueue,
    ) -> None:
        self.place = Place.UNKNOWN
        self.low_over_base = False
        """At rest or not. That is where the simulator charges."""
        self.floor = Floor(uav, world.base, surfaces, hardware=settings.hardware)
        self.blind_spots: dict[Point, BlindSpot] = {}
        """Where it may have landed outside."""
        self._uav = uav
        self._recent = RecentPoses(settings.landing_dwell, hardware=settings.hardware)
        self._base = world.base
        self._base_height = settings.height_sensitivity
        self._surfaces = surfaces
        self._crashes = crashes
        self._queue = queue
        self._excess: Callable[[Point], float] = self._base_excess
        """How far a pose is beyond the edge of the present place."""
        self._pending: _PendingLanding | None = None

    def update(
        self, time: float, pose: Point, orientation: Quaternion, track: Track, clearance: float
    ) -> None:
        self._recent.poses.append((track.observed_seconds, pose, orientation))
        is_high = pose[2] - self.floor.shift > self._base_height
        if self.place is AIR and is_high and not self.low_over_base and not track.still:
            self._pending = None  # as for most poses
            return

        base_excess = self._base_excess(pose)
        if self.place is Place.UNKNOWN:
            self._start_at(pose)
        elif self.place is not AIR and track.has_crossed(self._excess):
            if self.place is Place.BASE and not self._crashes.wrecked:
                self._queue.add_jointly(Kind.LEFT_BASE, self._why_left(time, pose))
            self.place = AIR
        if self.place is AIR or self.place is Place.GROUND:
            self._look_for_landing(time, pose, track, clearance, in_base=base_excess <= 0)
        margin = REST_RADIUS if self.low_over_base else 0.0
        self.low_over_base = self.place is Place.BASE or (
            base_excess <= margin and not track.always(self._is_out_of_base)
        )

    def call_pending_landing(self) -> None:
        """B3, if the UAV stands outside the base and has had its time, or the run ends."""
        if pending := self._pending:
            self._queue.add_jointly(Kind.LANDED_OUTSIDE, pending.finding)
            self._settle(Place.GROUND, partial(_ground_excess, pending.spot))
            self.blind_spots.pop(self._doubted_spot(pending.spot), None)

    def surface_at(self, pose: Point, clearance: float) -> float | None:
        """The height at which the UAV would stand, if it is on the floor, an obstacle or a pad."""
        if (standing := self._standing_height(pose, clearance)) is not None:
            return standing
        pad = self._surfaces.pad_at(pose)
        return pose[2] if pad and pose[2] <= pad.height + ON_SURFACE else None

    def is_on_floor(self, pose: Point | None) -> bool:
        return pose is not None and pose[2] <= self.floor.standing + ON_SURFACE

    def _start_at(self, pose: Point) -> None:
        self.place = AIR
        if pose[2] <= self._base_height and self._outside_by(pose) <= EDGE_NOISE:
            self._settle_in_base()
        elif pad := self._surfaces.landing_pad_at(pose):
            self._settle_on(pad, pose)
        elif pose[2] <= GROUND_HEIGHT and self._outside_by(pose) > 0:
            self._settle(Place.GROUND, partial(_ground_excess, pose))

    def _look_for_landing(
        self, time: float, pose: Point, track: Track, clearance: float, *, in_base: bool
    ) -> None:
        if not track.at_rest:
            self._pending = None
        elif in_base:
            self._settle_in_base()
            if not self._crashes.wrecked:
                self._queue.add_jointly(Kind.ENTERED_BASE, self._height_finding(time, pose))
        elif pad := self._surfaces.landing_pad_at(pose, self._recent.positions()):
            self._settle_on(pad, pose)
            if not self._crashes.wrecked:
                self._call_pad_landing(time, pose, pad)
        elif self.place is AIR and (self.is_on_floor(pose) or not self._surfaces.pad_at(pose)):
            self._look_for_landing_outside(time, pose, track, clearance)

    def _call_pad_landing(self, time: float, pose: Point, pad: Pad) -> None:
        finding = PadFinding(time, self._uav, pose, pad=pad.centre).measuring(
            "distance from the pad's height", abs(pose[2] - pad.height), PAD_HEIGHT_TOLERANCE, "m"
        )
        marker_id = pad.marker_id
        self._queue.add(Kind.LANDED_ON_PAD, finding, uav=self._uav, platform_marker_id=marker_id)

    def _look_for_landing_outside(
        self, time: float, pose: Point, track: Track, clearance: float
    ) -> None:
        pending, self._pending = self._pending, None
        standing, tolerance = self._standing_height(pose, clearance), ON_SURFACE
        if standing is None and self.floor.rest.is_real:  # a real floor may read higher here
            standing = self.floor.standing
            tolerance = GROUND_HEIGHT + max(-standing, 0.0)
        if standing is None:
            return
        low, high = pose[2] - _BOBBING, min(pose[2] + _BOBBING, standing + tolerance)
        if not track.always(lambda seen: low <= seen[2] <= high and self._is_out_of_base(seen)):
            return
        stance = self._stance(pose, clearance)
        if stance is Stance.UNKNOWN and self._outside_by(pose) > _CLEARLY_OUTSIDE:
            spot = ReviewReason.MAY_HAVE_LANDED.at(time, self._uav, height=pose[2] - standing)
            if len(self.blind_spots) < _MOST_BLIND_SPOTS:
                self.blind_spots.setdefault(self._doubted_spot(pose), spot)
        if stance is not Stance.STANDING:
            return
        outside_by = max(self._outside_by(pose), 0.0)
        finding = GroundFinding(time, self._uav, pose, outside_base_by=outside_by)
        finding = finding.measuring("height above the surface", pose[2] - standing, tolerance, "m")
        since = pending.since if pending else track.observed_seconds
        self._pending = _PendingLanding(since, pose, finding)
        has_had_its_time = track.observed_seconds - since >= _TIME_TO_READ_INSIDE
        if has_had_its_time or self._base_excess(pose) > _CLEARLY_OUTSIDE:
            self.call_pending_landing()

    def _stance(self, pose: Point, clearance: float) -> Stance:
        """Of a UAV that rests just above a surface."""
        crashes, level = self._crashes, self.floor.rest.level
        is_near = self._standing_height(pose, clearance) is not None
        if crashes.motors_stopped or (crashes.wrecked and is_near):
            return Stance.STANDING
        if (top := self._surfaces.top_under(pose, clearance)) is not None:
            level = max(level, top + (HALF_HEIGHT if self.floor.shift else level))
        return self._recent.stance(level, self.floor.rest, says_it_flies=crashes.says_it_flies)

    def _doubted_spot(self, pose: Point) -> Point:
        """One stay is doubted once."""
        return next((spot for spot in self.blind_spots if dist(spot, pose) <= _ANOTHER_SPOT), pose)

    def _standing_height(self, pose: Point, clearance: float) -> float | None:
        """The height at which the UAV would stand on the surface that it is on."""
        if self.is_on_floor(pose):
            return self.floor.standing
        top = self._surfaces.top_under(pose, clearance)
        return None if top is None or top <= ON_SURFACE / 2 else top + HALF_HEIGHT

    def _settle(self, place: Place, excess: Callable[[Point], float]) -> None:
        self.place, self._excess, self._pending = place, excess, None

    def _settle_in_base(self) -> None:
        self._settle(Place.BASE, self._base_excess)
        self.floor.note_base()

    def _settle_on(self, pad: Pad, spot: Point) -> None:
        margin = APRON if pad.square.overshoot(spot[0], spot[1]) > 0 else 0.0
        self._settle(Place.PAD, partial(_pad_excess, pad, margin))

    def _outside_by(self, pose: Point) -> float:
        return self._base.overshoot(pose[0], pose[1])

    def _base_excess(self, pose: Point) -> float:
        x, y, z = pose
        return max(self._base.overshoot(x, y), z - self.floor.shift - self._base_height)

    def _is_out_of_base(self, pose: Point) -> bool:
        return self._base_excess(pose) > 0

    def _why_left(self, time: float, pose: Point) -> Finding:
        outside_by = self._outside_by(pose)
        if pose[2] - self.floor.shift - self._base_height >= outside_by:
            return self._height_finding(time, pose)
        finding = Finding(time, self._uav, pose)
        return finding.measuring("distance outside the base", outside_by, 0.0, "m")

    def _height_finding(self, time: float, pose: Point) -> Finding:
        height = pose[2] - self.floor.shift
        return Finding(time, self._uav, pose).measuring("height", height, self._base_height, "m")


def _pad_excess(pad: Pad, margin: float, pose: Point) -> float:
    x, y, z = pose
    return max(pad.square.overshoot(x, y) - margin, abs(z - pad.height) - PAD_HEIGHT_TOLERANCE)


def _ground_excess(spot: Point, pose: Point) -> float:
    return max(abs(pose[2] - spot[2]) - GROUND_HEIGHT, dist(spot[:2], pose[:2]) - _ANOTHER_SPOT)
