"""The calls of one tick, with their evidence, until they are issued as events."""

from dataclasses import dataclass
from math import isfinite
from typing import Any, TypeAlias

from icuas26_evaluation.record.events import LOW_BATTERY, Event, Kind
from icuas26_evaluation.settings.schema import uav_number

Finding: TypeAlias = dict[str, Any]
"""One observation behind a call: who, when, where, the measured value and its threshold."""


def tidy(value: Any) -> Any:
    """The value as JSON can hold it: rounded to a tenth of a millimetre, with null for what is not finite."""
    if isinstance(value, float):
        return round(value, 4) + 0.0 if isfinite(value) else None
    if isinstance(value, (list, tuple)):
        return [tidy(item) for item in value]
    if isinstance(value, dict):
        return {key: tidy(item) for key, item in value.items()}
    return value


def measure(quantity: str, measured: float, threshold: float | None, unit: str) -> Finding:
    return {"quantity": quantity, "measured": measured, "threshold": threshold, "unit": unit}


@dataclass
class _Call:
    kind: Kind
    fields: dict[str, Any]
    findings: list[Finding]
    context: dict[str, Any]

    def concerns(self, uav: str) -> bool:
        return any(finding.get("agent") == uav for finding in self.findings)


class Docket:
    def __init__(self, uavs: tuple[str, ...]) -> None:
        self._order = {name: index for index, name in enumerate(uavs)}
        self._calls: list[_Call] = []

    def add(self, kind: Kind, findings: list[Finding], context: dict[str, Any] | None = None, **fields: Any) -> None:
        self._calls.append(_Call(kind, fields, findings, context or {}))

    def add_jointly(self, kind: Kind, finding: Finding) -> None:
        """UAVs with the same call in one tick share an event, as long as each UAV's own calls stay in order."""
        for call in reversed(self._calls):
            if call.concerns(finding["agent"]):
                break
            if call.kind is kind:
                call.findings = sorted([*call.findings, finding], key=lambda each: self._order[each["agent"]])
                call.fields["agents"] = _agents(kind, call.findings)
                return
        self.add(kind, [finding], agents=_agents(kind, [finding]))

    def issue(self, timestamp: float) -> list[Event]:
        calls, self._calls = self._calls, []
        return [
            call.kind.event(timestamp, **call.fields) | {"evidence": tidy(call.context | {"findings": call.findings})}
            for call in calls
        ]


def _agents(kind: Kind, findings: list[Finding]) -> list[Any]:
    return [uav_number(each["agent"]) if kind is LOW_BATTERY else each["agent"] for each in findings]
