"""X1 and its grade, and the other passes close to an obstacle.

Contacts with under a second between them are one pass. A UAV's first pass within the collision
radius is its X1, which is logged at once and graded as the pass goes on. It is a close pass while
the hull stays clear, and a touch once the hull meets the obstacle. It is a crash if the path leads
through a surface, or if the UAV is a wreck soon after. Repeated jumps to the origin are a crash
too. All other passes are in no event, but a later crash is an X2.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import copysign, inf, isnan, sqrt

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.common.codec import rounded
from icuas26_evaluation.edges.hull import BOUNCE, ESTIMATE_ERROR, reach
from icuas26_evaluation.edges.proximity import CLOSE_CALL, Call
from icuas26_evaluation.edges.samples import Quaternion
from icuas26_evaluation.edges.snapshot import Contact
from icuas26_evaluation.edges.track import Track
from icuas26_evaluation.record.breaches import AFTERMATH
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import (
    CollisionCause,
    DetectionMethod,
    Evidence,
    Finding,
    GlitchFinding,
    Grade,
    ObstacleFinding,
)
from icuas26_evaluation.record.measured import Closest
from icuas26_evaluation.referee.event_queue import EventQueue, QueuedCall
from icuas26_evaluation.referee.uav.crashes import CrashRule
from icuas26_evaluation.settings import Settings

BETWEEN_PASSES = 1.0
_MOST_PASSES_OF_A_KIND = 200


@dataclass
class _Encounter:
    """One unbroken pass close to an obstacle."""

    call: int
    closest: Finding
    until: float
    grade: Grade = Grade.CLOSE_PASS
    cause: CollisionCause | None = None
    deciding: Finding | None = None
    """What the grade rests on."""
    x1_finding: Finding | None = None
    """If this pass is the UAV's X1: the moment at which it was called."""

    @property
    def evidence(self) -> Evidence:
        findings = tuple(filter(None, (self.x1_finding, self.deciding)))
        return Evidence(findings, cause=self.cause, grade=self.grade)


@dataclass
class UnloggedPasses:
    """A UAV's passes that are in no event."""

    close: list[Finding]
    near_misses: list[Finding]
    touches: list[Finding]
    crashes: list[Finding]

    def add(self, encounter: _Encounter | None) -> None:
        if encounter is None or encounter.x1_finding:
            return
        finding = encounter.closest
        if encounter.grade is Grade.CRASH:
            chosen = self.crashes
        elif encounter.grade is Grade.TOUCH:
            chosen, finding = self.touches, encounter.deciding or finding
        elif encounter.call == Call.NEAR_MISS:
            chosen = self.near_misses
        elif (finding.measured or 0.0) <= CLOSE_CALL * (finding.threshold or 0.0):
            chosen = self.close
        else:
            return
        if len(chosen) < _MOST_PASSES_OF_A_KIND:
            chosen.append(rounded(finding))


class ObstacleRule:
    def __init__(self, uav: str, settings: Settings, crashes: CrashRule, queue: EventQueue) -> None:
        self.closest: Closest | None = None
        self.first_jump_at: float | None = None
        self._uav = uav
        self._crash_jumps = settings.glitch_threshold
        self._crashes = crashes
        self._queue = queue
        self._glitch_called = False
        self._jumped_from: Point | None = None
        self._current: _Encounter | None = None
        self._x1: _Encounter | None = None
        self._x1_call: QueuedCall | None = None
        self._past = UnloggedPasses([], [], [], [])

    @property
    def has_x1(self) -> bool:
        return self._x1 is not None

    def note_clearance(self, time: float, clearance: float, position: Point) -> None:
        if clearance < (self.closest.distance if self.closest else inf):
            self.closest = Closest(clearance, time, position)

    def note_contact(
        self,
        time: float,
        contact: Contact,
        approach: Sequence[Point],
        orientations: Sequence[Quaternion],
    ) -> None:
        """`approach` is up to three poses of its path; `orientations` are at the step's ends."""
        finding, current = self._finding(time, contact), self._current
        if current is None or time - current.until > BETWEEN_PASSES:
            self._past.add(current)
            current = self._current = _Encounter(contact.call, finding, time)
        if (-contact.call, finding.measured) < (-current.call, current.closest.measured):
            current.call, current.closest = contact.call, finding
        current.until = time

        collided = contact.call == Call.COLLISION
        if collided and not self._x1:
            self._call_x1(current, finding)
        if collided and finding.measured == 0:
            self._grade(current, Grade.CRASH, CollisionCause.THROUGH_SURFACE, finding)
        elif current.grade is Grade.CLOSE_PASS and not isnan(contact.mesh_distance):
            self._look_for_touch(current, contact, approach, orientations)
        elif current.grade is Grade.CLOSE_PASS and collided:
            self._grade(current, Grade.TOUCH, CollisionCause.NO_MESH, None)
        self.note_wreck()

    def note_jumps(self, time: float, track: Track) -> None:
        """At each pose that is no evidence."""
        if track.trusted:  # a spike
            return
        if self.first_jump_at is None:
            self.first_jump_at, self._jumped_from = time, track.position
        if not track.glitched or self._glitch_called:
            return
        self._glitch_called, cause = True, CollisionCause.GLITCH
        finding = GlitchFinding(
            time, self._uav, self._jumped_from, first_jump_at=self.first_jump_at
        )
        finding = finding.measuring("jumps to the origin", track.jumps, self._crash_jumps, "")
        if self._x1:
            self._past.crashes.append(rounded(finding))
            self._crashes.call_x2(cause, finding)
        else:
            self._call_x1(_Encounter(Call.COLLISION, finding, time, Grade.CRASH, cause), finding)

    def note_wreck(self) -> None:
        """An X1 from which the UAV did not fly on is a crash."""
        x1 = self._x1
        if x1 and x1.grade is not Grade.CRASH and self._crashes.wrecked_at <= x1.until + AFTERMATH:
            self._grade(x1, Grade.CRASH, CollisionCause.WRECKED, x1.deciding)

    def note_touch(self, finding: Finding) -> None:
        """One that another rule found."""
        if len(self._past.touches) < _MOST_PASSES_OF_A_KIND:
            self._past.touches.append(rounded(finding))

    def passes(self) -> UnloggedPasses:
        """If the run ends now."""
        past = self._past
        lists = past.close, past.near_misses, past.touches, past.crashes
        passes = UnloggedPasses(*map(list, lists))
        passes.add(self._current)
        return passes

    def _look_for_touch(
        self,
        current: _Encounter,
        contact: Contact,
        approach: Sequence[Point],
        orientations: Sequence[Quaternion],
    ) -> None:
        """The hull touched if its gap is within what the estimate and a bounce could hide."""
        direction = _towards_obstacle(contact)
        hull = max(reach(orientation, direction) for orientation in orientations)
        gap = contact.mesh_distance - hull
        margin = touch_margin(approach, direction)
        if gap > margin and current.deciding and gap >= (current.deciding.measured or 0.0):
            return
        finding = ObstacleFinding(
            current.until,
            self._uav,
            contact.position,
            method=DetectionMethod.HULL,
            nearest=contact.nearest,
        ).measuring("gap between hull and obstacle", gap, margin, "m")
        if gap <= margin:
            self._grade(current, Grade.TOUCH, CollisionCause.HULL_TOUCHED, finding)
        else:
            self._grade(current, Grade.CLOSE_PASS, CollisionCause.HULL_CLEAR, finding)

    def _grade(
        self, encounter: _Encounter, grade: Grade, cause: CollisionCause, deciding: Finding | None
    ) -> None:
        if encounter.cause is CollisionCause.THROUGH_SURFACE:
            return
        encounter.grade, encounter.cause, encounter.deciding = grade, cause, deciding
        if encounter is self._x1 and self._x1_call:
            self._queue.regrade(self._uav, self._x1_call, encounter.evidence)
        elif grade is Grade.CRASH and deciding:
            self._crashes.call_x2(cause, deciding)

    def _call_x1(self, encounter: _Encounter, finding: Finding) -> None:
        self._x1, encounter.x1_finding = encounter, finding
        self._x1_call = self._queue.add(Kind.COLLISION, encounter.evidence, agents=[self._uav])
        self._queue.regrade(self._uav, self._x1_call, encounter.evidence)

    def _finding(self, time: float, contact: Contact) -> Finding:
        distance = contact.voxel_distance if isnan(contact.mesh_distance) else contact.mesh_distance
        return ObstacleFinding(
            time,
            self._uav,
            contact.position,
            method=DetectionMethod.PROXIMITY,
            voxel_distance=contact.voxel_distance,
            mesh_distance=contact.mesh_distance,
            nearest=contact.nearest,
        ).measuring("distance to an obstacle", distance, contact.threshold, "m")


def touch_margin(approach: Sequence[Point], direction: Point) -> float:
    """The gap that the estimate's error and a bounce could hide, along a unit vector."""
    along = [sum(a * b for a, b in zip(pose, direction, strict=True)) for pose in approach]
    advance = max([0.0, *(after - before for before, after in pairwise(along))])
    return ESTIMATE_ERROR + BOUNCE * advance


def _towards_obstacle(contact: Contact) -> Point:
    """A unit vector. A low UAV is checked as if higher, so z comes from the distance."""
    distance = max(contact.mesh_distance, 1e-9)
    ends = zip(contact.position, contact.nearest, strict=True)
    x, y, z = ((there - here) / distance for here, there in ends)
    return x, y, copysign(sqrt(max(1 - x * x - y * y, 0.0)), z)
