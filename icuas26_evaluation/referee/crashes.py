"""X1, and the passes with obstacles that were not logged as one."""

from dataclasses import dataclass
from math import inf, isnan

from icuas26_evaluation.arrays import Point
from icuas26_evaluation.edges.proximity import Call
from icuas26_evaluation.edges.snapshot import Contact
from icuas26_evaluation.edges.track import Track
from icuas26_evaluation.record.codec import rounded
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.measured import Closest
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings

_BETWEEN_PASSES = 1.0
_MOST_PASSES_OF_A_KIND = 200


@dataclass
class _Pass:
    """One unbroken pass close to an obstacle, with its closest moment."""

    call: int
    closest: Finding
    until: float
    logged: bool = False


class Crashes:
    def __init__(self, uav: str, settings: Settings, queue: EventQueue) -> None:
        self.clearance = inf
        self.closest: Closest | None = None
        self.first_jump_at: float | None = None
        self._uav = uav
        self._crash_jumps = settings.glitch_threshold
        self._queue = queue
        self.logged = False
        self._glitch_seen = False
        self._jumped_from: Point | None = None
        self._pass: _Pass | None = None
        self._past: dict[int, list[Finding]] = {Call.CLEAR: [], Call.NEAR_MISS: [], Call.COLLISION: []}

    def note_clearance(self, time: float, clearance: float, track: Track) -> None:
        if clearance < self.clearance:
            self.clearance = clearance
            self.closest = Closest(clearance, time, track.position)

    def note_contact(self, time: float, contact: Contact) -> None:
        finding = self._finding(time, contact)
        current = self._pass
        if current is None or time - current.until > _BETWEEN_PASSES:
            self._file(current, self._past)
            current = self._pass = _Pass(contact.call, finding, time)
        if (-contact.call, finding.measured) < (-current.call, current.closest.measured):
            current.call, current.closest = contact.call, finding
        current.until = time
        if contact.call == Call.COLLISION and not self.logged:
            current.logged = True
            self._log(finding)

    def note_jumps(self, time: float, track: Track) -> None:
        if self.first_jump_at is None:
            self.first_jump_at, self._jumped_from = time, track.position
        if not track.glitched or self._glitch_seen:
            return
        self._glitch_seen = True
        finding = Finding(time, self._uav, self._jumped_from, method="glitch", first_jump_at=self.first_jump_at)
        finding = finding.measuring("jumps to the origin", track.jumps, self._crash_jumps, "")
        if self.logged:
            self._past[Call.COLLISION].append(rounded(finding))
        else:
            self._log(finding)

    def passes(self) -> dict[int, list[Finding]]:
        """By call: close passes, alarms that the mesh cleared, and crashes after the one that was logged."""
        every = {call: list(findings) for call, findings in self._past.items()}
        self._file(self._pass, every)
        return every

    def _log(self, finding: Finding) -> None:
        self.logged = True
        self._queue.add(Kind.COLLISION, finding, agents=[self._uav])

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

    @staticmethod
    def _file(current: _Pass | None, files: dict[int, list[Finding]]) -> None:
        if current and not current.logged and len(files[current.call]) < _MOST_PASSES_OF_A_KIND:
            files[current.call].append(rounded(current.closest))
