"""X1, and the brushes with obstacles that were not logged as one."""

from dataclasses import dataclass
from math import inf, isnan

from icuas26_evaluation.arrays import Point
from icuas26_evaluation.edges.proximity import CLEAR, CRASH, NEAR_MISS
from icuas26_evaluation.edges.snapshot import Contact
from icuas26_evaluation.edges.track import Track
from icuas26_evaluation.record import events
from icuas26_evaluation.referee.docket import Docket, Finding, measure, tidy
from icuas26_evaluation.settings import Settings

_BETWEEN_BRUSHES = 1.0
_MOST_BRUSHES_OF_A_KIND = 200


@dataclass
class _Brush:
    """One unbroken pass close to an obstacle, with its closest moment."""

    call: int
    closest: Finding
    until: float
    logged: bool = False


class Crashes:
    def __init__(self, uav: str, settings: Settings, docket: Docket) -> None:
        self.clearance = inf
        self.closest: Finding | None = None
        self.first_jump_at: float | None = None
        self._uav = uav
        self._crash_jumps = settings.glitch_threshold
        self._docket = docket
        self.logged = False
        self._glitch_seen = False
        self._jumped_from: Point | None = None
        self._brush: _Brush | None = None
        self._past: dict[int, list[Finding]] = {CLEAR: [], NEAR_MISS: [], CRASH: []}

    def note_clearance(self, time: float, clearance: float, track: Track) -> None:
        if clearance < self.clearance:
            self.clearance = clearance
            self.closest = {"distance": clearance, "time": time, "position": track.position}

    def note_contact(self, time: float, contact: Contact) -> None:
        finding = self._finding(time, contact)
        brush = self._brush
        if brush is None or time - brush.until > _BETWEEN_BRUSHES:
            self._file(brush, self._past)
            brush = self._brush = _Brush(contact.call, finding, time)
        if (-contact.call, finding["measured"]) < (-brush.call, brush.closest["measured"]):
            brush.call, brush.closest = contact.call, finding
        brush.until = time
        if contact.call == CRASH and not self.logged:
            brush.logged = True
            self._log(finding)

    def note_jumps(self, time: float, track: Track) -> None:
        if self.first_jump_at is None:
            self.first_jump_at, self._jumped_from = time, track.position
        if not track.glitched or self._glitch_seen:
            return
        self._glitch_seen = True
        jumps = measure("jumps to the origin", track.jumps, self._crash_jumps, "")
        finding = {"agent": self._uav, "time": time, "method": "glitch", "position": self._jumped_from} | jumps
        finding["first_jump_at"] = self.first_jump_at
        if self.logged:
            self._past[CRASH].append(tidy(finding))
        else:
            self._log(finding)

    def brushes(self) -> dict[int, list[Finding]]:
        """By call: close passes, alarms that the mesh cleared, and crashes after the one that was logged."""
        every = {call: list(findings) for call, findings in self._past.items()}
        self._file(self._brush, every)
        return every

    def _log(self, finding: Finding) -> None:
        self.logged = True
        self._docket.add(events.COLLISION, [finding], agents=[self._uav])

    def _finding(self, time: float, contact: Contact) -> Finding:
        distance = contact.voxel_distance if isnan(contact.mesh_distance) else contact.mesh_distance
        return (
            {"agent": self._uav, "time": time, "method": "proximity", "position": contact.position}
            | measure("distance to an obstacle", distance, contact.threshold, "m")
            | {"voxel_distance": contact.voxel_distance, "mesh_distance": contact.mesh_distance}
            | {"nearest": contact.nearest}
        )

    @staticmethod
    def _file(brush: _Brush | None, files: dict[int, list[Finding]]) -> None:
        if brush and not brush.logged and len(files[brush.call]) < _MOST_BRUSHES_OF_A_KIND:
            files[brush.call].append(tidy(brush.closest))
