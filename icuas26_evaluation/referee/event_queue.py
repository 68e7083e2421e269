"""The calls of one tick, with their evidence, until they are issued as events."""

from dataclasses import dataclass, replace
from typing import Any

from icuas26_evaluation.common.codec import rounded
from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.record.evidence import Evidence, Finding
from icuas26_evaluation.settings.schema import uav_number


@dataclass
class _Waiting:
    kind: Kind
    evidence: Evidence
    values: dict[str, Any]


class EventQueue:
    """Where the rules put their calls."""

    def __init__(self, uavs: tuple[str, ...]) -> None:
        self._order = {name: index for index, name in enumerate(uavs)}
        self._waiting: list[_Waiting] = []

    def add(self, kind: Kind, evidence: Evidence | Finding, **values: Any) -> None:
        """`values` fill the kind's message."""
        evidence = Evidence((evidence,)) if isinstance(evidence, Finding) else evidence
        self._waiting.append(_Waiting(kind, evidence, values))

    def add_jointly(self, kind: Kind, finding: Finding) -> None:
        """UAVs with the same call in one tick share an event, as long as each UAV's own calls stay in order."""
        for call in reversed(self._waiting):
            if any(each.agent == finding.agent for each in call.evidence.findings):
                break
            if call.kind is kind:
                findings = sorted([*call.evidence.findings, finding], key=lambda each: self._order[str(each.agent)])
                call.evidence = replace(call.evidence, findings=tuple(findings))
                call.values["agents"] = _agents(kind, findings)
                return
        self.add(kind, finding, agents=_agents(kind, [finding]))

    def issue(self, timestamp: float) -> list[Event]:
        """Empty the queue."""
        if not self._waiting:
            return []
        waiting, self._waiting = self._waiting, []
        return [call.kind.event(timestamp, rounded(call.evidence), **call.values) for call in waiting]


def _agents(kind: Kind, findings: list[Finding]) -> list[int] | list[str]:
    names = [str(each.agent) for each in findings]
    return [uav_number(name) for name in names] if kind is Kind.LOW_BATTERY else names
