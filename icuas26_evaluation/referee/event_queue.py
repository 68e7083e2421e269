"""The calls of one tick, with their evidence, until they are issued as events."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from icuas26_evaluation.common.codec import rounded
from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.record.evidence import Evidence, Finding, Grade
from icuas26_evaluation.settings.schema import uav_number


@dataclass(eq=False)
class QueuedCall:
    kind: Kind
    evidence: Evidence
    values: dict[str, object]
    """They fill the kind's message."""
    index: int = -1
    """Among the events, once it is issued."""
    remarked_grade: Grade | None = None


class EventQueue:
    """Where the rules put their calls. It appends what it issues to `events`."""

    def __init__(
        self, uavs: tuple[str, ...], events: list[Event], remark: Callable[[str], None]
    ) -> None:
        self._uavs = uavs
        self._events = events
        self._remark = remark
        self._waiting: list[QueuedCall] = []
        self._ending: list[QueuedCall] = []
        self._regraded: dict[str, QueuedCall] = {}

    def add(self, kind: Kind, evidence: Evidence | Finding, **values: object) -> QueuedCall:
        """`values` fill the kind's message."""
        evidence = Evidence((evidence,)) if isinstance(evidence, Finding) else evidence
        self._waiting.append(QueuedCall(kind, evidence, values))
        return self._waiting[-1]

    def add_ending(self, kind: Kind, evidence: Evidence | Finding, **values: object) -> None:
        """It is issued after all other calls, also after those that are added later."""
        self.add(kind, evidence, **values)
        self._ending.append(self._waiting.pop())

    def add_jointly(self, kind: Kind, finding: Finding) -> None:
        """UAVs with the same call in one tick share an event, if each one's calls stay in order."""
        for call in reversed(self._waiting):
            if any(earlier.agent == finding.agent for earlier in call.evidence.findings):
                break
            if call.kind is kind:
                findings = sorted([*call.evidence.findings, finding], key=self._uav_index)
                call.evidence = replace(call.evidence, findings=tuple(findings))
                call.values["agents"] = _agents(kind, findings)
                return
        self.add(kind, finding, agents=_agents(kind, [finding]))

    def regrade(self, uav: str, x1: QueuedCall, evidence: Evidence) -> None:
        """Replace the evidence of a UAV's X1, which may have been issued already."""
        x1.evidence = evidence
        self._regraded[uav] = x1

    def issue(self, timestamp: float) -> list[Event]:
        """Empty the queue, and give the new events."""
        if not (self._waiting or self._ending or self._regraded):
            return []
        events, first_new = self._events, len(self._events)
        for call in self._waiting + self._ending:
            call.index = len(events)
            events.append(call.kind.event(timestamp, rounded(call.evidence), **call.values))
        self._waiting, self._ending = [], []
        while self._regraded:
            uav = min(self._regraded, key=self._uavs.index)
            self._reissue(uav, self._regraded.pop(uav))
        return events[first_new:]

    def _reissue(self, uav: str, x1: QueuedCall) -> None:
        evidence = rounded(x1.evidence)
        self._events[x1.index] = replace(self._events[x1.index], evidence=evidence)
        if evidence.grade is not x1.remarked_grade:
            x1.remarked_grade = evidence.grade
            so_far = "" if evidence.grade is Grade.CRASH else " so far"
            self._remark(f"The X1 of {uav} is a {evidence.grade}{so_far}: {evidence.cause}.")

    def _uav_index(self, finding: Finding) -> int:
        return self._uavs.index(str(finding.agent))


def _agents(kind: Kind, findings: list[Finding]) -> list[int | str]:
    names = [str(finding.agent) for finding in findings]
    return [uav_number(name) if kind is Kind.LOW_BATTERY else name for name in names]
