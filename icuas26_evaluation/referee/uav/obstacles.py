"""X1 and its grade, and the other passes close to an obstacle."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import copysign, inf, isnan, sqrt

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.common.codec import rounded
from icuas26_evaluation.edges.evaluator import CLOSE_CALL
from icuas26_evaluation.edges.hull import reach
from icuas26_evaluation.edges.proximity import Call
from icuas26_evaluation.edges.samples import Quaternion
from icuas26_evaluation.edges.snapshot import Contact
from icuas26_evaluation.edges.track import Track
from icuas26_evaluation.record.breaches import AFTERMATH
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import WRECKED, Evidence, Finding, Grade
from icuas26_evaluation.record.measured import Closest
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.referee.uav.crashes import Crashes
from icuas26_evaluation.settings import Settings

_BETWEEN_PASSES = 1.0
_MOST_PASSES_OF_A_KIND = 200
_ESTIMATE_ERROR = 0.003
_BOUNCE = 0.25
"""A bounce between two poses lies beyond the straight step between them by up to this share of the approach."""
_THROUGH = "its path led through a surface"
_GLITCH = "its position keeps jumping to the origin"


@dataclass(frozen=True)
class Motion:
    """How a UAV came to a contact."""

    poses: Sequence[Point]
    """The last three, or as many of them as are one flown path."""
    turns: tuple[Quaternion, Quaternion]
    """At both ends of the last step."""


@dataclass
class _Pass:
    """One unbroken pass close to an obstacle."""

    call: int
    closest: Finding
    until: float
    grade: Grade = Grade.CLOSE_PASS
    cause: str | None = None
    deciding: Finding | None = None
    """What the grade rests on."""
    logged: Finding | None = None
    """If this pass is the UAV's X1: the moment at which it was called."""


@dataclass
class Passes:
    """A UAV's passes that are in no event."""

    close: list[Finding]
    near_misses: list[Finding]
    touches: list[Finding]
    crashes: list[Finding]


class Obstacles:
    """X1 is logged as the radius is crossed, before its grade is known. So its evidence follows the pass."""

    def __init__(self, uav: str, settings: Settings, crashes: Crashes, queue: EventQueue) -> None:
        self.clearance = inf
        self.closest: Closest | None = None
        self.first_jump_at: float | None = None
        self.regraded = False
        """Whether `evidence` has changed since someone last cleared this."""
        self._uav = uav
        self._crash_jumps = settings.glitch_threshold
        self._crashes = crashes
        self._queue = queue
        self._glitch_seen = False
        self._jumped_from: Point | None = None
        self._current: _Pass | None = None
        self._x1: _Pass | None = None
        self._past = Passes([], [], [], [])

    @property
    def logged(self) -> bool:
        return self._x1 is not None

    @property
    def evidence(self) -> Evidence:
        """Of the X1, as it stands."""
        x1 = self._x1
        return (
            Evidence(tuple(filter(None, (x1.logged, x1.deciding))), cause=x1.cause, grade=x1.grade)
            if x1
            else Evidence()
        )

    def note_clearance(self, time: float, clearance: float, track: Track) -> None:
        if clearance < self.clearance:
            self.clearance = clearance
            self.closest = Closest(clearance, time, track.position)

    def note_contact(self, time: float, contact: Contact, motion: Motion) -> None:
        finding, current = self._finding(time, contact), self._current
        if current is None or time - current.until > _BETWEEN_PASSES:
            _file(current, self._past)
            current = self._current = _Pass(contact.call, finding, time)
        if (-contact.call, finding.measured) < (-current.call, current.closest.measured):
            current.call, current.closest = contact.call, finding
        current.until = time
        if contact.call == Call.COLLISION and not self._x1:
            current.logged = finding
            self._log(current)
        if finding.measured == 0 and contact.call == Call.COLLISION:
            self._grade(current, Grade.CRASH, _THROUGH, finding)
        elif current.grade is Grade.CLOSE_PASS:
            self._look_for_touch(current, finding, contact, motion)
        self.note_wreck()

    def note_jumps(self, time: float, track: Track) -> None:
        if self.first_jump_at is None:
            self.first_jump_at, self._jumped_from = time, track.position
        if not track.glitched or self._glitch_seen:
            return
        self._glitch_seen = True
        finding = Finding(time, self._uav, self._jumped_from, method="glitch", first_jump_at=self.first_jump_at)
        finding = finding.measuring("jumps to the origin", track.jumps, self._crash_jumps, "")
        if self._x1:
            self._past.crashes.append(rounded(finding))
            self._crashes.log(_GLITCH, finding)
        else:
            self._log(_Pass(Call.COLLISION, finding, time, Grade.CRASH, _GLITCH, logged=finding))

    def note_wreck(self) -> None:
        """An X1 from which the UAV did not fly on is a crash."""
        x1, wrecked_at = self._x1, self._crashes.wrecked_at
        if x1 and wrecked_at is not None and x1.grade is not Grade.CRASH and wrecked_at <= x1.until + AFTERMATH:
            x1.grade, x1.cause, self.regraded = Grade.CRASH, WRECKED, True

    def passes(self) -> Passes:
        past = self._past
        every = Passes(list(past.close), list(past.near_misses), list(past.touches), list(past.crashes))
        _file(self._current, every)
        return every

    def _look_for_touch(self, current: _Pass, finding: Finding, contact: Contact, motion: Motion) -> None:
        if isnan(contact.mesh_distance):
            if contact.call == Call.COLLISION:
                self._grade(current, Grade.TOUCH, "without a mesh, a touch cannot be ruled out", None)
            return
        direction = _towards(contact)
        gap = contact.mesh_distance - max(reach(turn, direction) for turn in motion.turns)
        advances = [sum(a * b for a, b in zip(pose, direction, strict=True)) for pose in motion.poses]
        margin = _ESTIMATE_ERROR + _BOUNCE * max([0.0, *(after - before for before, after in pairwise(advances))])
        if gap <= margin or current.deciding is None or gap < (current.deciding.measured or 0.0):
            hull = Finding(finding.time, self._uav, contact.position, method="hull", nearest=contact.nearest)
            hull = hull.measuring("gap between hull and obstacle", gap, margin, "m")
            is_touch = gap <= margin
            cause = "the hull met the obstacle" if is_touch else "the hull stayed clear"
            self._grade(current, Grade.TOUCH if is_touch else Grade.CLOSE_PASS, cause, hull)

    def _grade(self, current: _Pass, grade: Grade, cause: str, deciding: Finding | None) -> None:
        if current.cause == _THROUGH:
            return
        current.grade, current.cause, current.deciding = grade, cause, deciding
        if current is self._x1:
            self.regraded = True
        elif grade is Grade.CRASH and deciding:
            self._crashes.log(cause, deciding)

    def _log(self, x1: _Pass) -> None:
        self._x1, self.regraded = x1, True
        self._queue.add(Kind.COLLISION, self.evidence, agents=[self._uav])

    def _finding(self, time: float, contact: Contact) -> Finding:
        distance = contact.voxel_distance if isnan(contact.mesh_distance) else contact.mesh_distance
        finding = Finding(
            time,
            self._uav,
            contact.position,
            method="proximity",
            voxel_distance=contact.voxel_distance,
            mesh_distance=contact.mesh_distance,
            nearest=contact.nearest,
        )
        return finding.measuring("distance to an obstacle", distance, contact.threshold, "m")


def _towards(contact: Contact) -> Point:
    """A unit vector. A low UAV is checked as if higher, so the vertical part comes from the distance."""
    distance = max(contact.mesh_distance, 1e-9)
    x, y, z = ((there - here) / distance for here, there in zip(contact.position, contact.nearest, strict=True))
    return x, y, copysign(sqrt(max(1 - x * x - y * y, 0.0)), z)


def _file(each: _Pass | None, passes: Passes) -> None:
    if each is None or each.logged:
        return
    finding = each.closest
    if each.grade is Grade.CRASH:
        chosen = passes.crashes
    elif each.grade is Grade.TOUCH:
        chosen, finding = passes.touches, each.deciding or finding
    elif each.call == Call.NEAR_MISS:
        chosen = passes.near_misses
    elif (finding.measured or 0.0) <= CLOSE_CALL * (finding.threshold or 0.0):
        chosen = passes.close
    else:
        return
    if len(chosen) < _MOST_PASSES_OF_A_KIND:
        chosen.append(rounded(finding))
