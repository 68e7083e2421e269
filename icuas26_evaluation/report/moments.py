"""Everything in a report that can be clicked: events, rulings and measured moments, each with its reasons in words."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from icuas26_evaluation.record.events import Event, line_of
from icuas26_evaluation.record.json_log import Log
from icuas26_evaluation.referee.docket import Finding

Moment: TypeAlias = dict[str, Any]
"""`time`, `code`, `message`, `tone`, `why` (sentences) and `findings` (what the replay draws)."""

_TONES = {
    **dict.fromkeys(("C1", "C2", "C4", "T1", "W1", "M1", "A3", "A4"), "warn"),
    **dict.fromkeys(("C3", "A1", "M2"), "good"),
}
_PLACES = {"air": "in the air", "base": "in the base", "pad": "on a pad", "ground": "on the ground outside the base"}
_DRAWN = ("agent", "link", "position", "ends", "nearest", "cause", "measured", "threshold", "unit", "method")


def moment(time: float, code: str, message: str, tone: str, findings: list[Finding]) -> Moment:
    return {
        "time": time,
        "code": code,
        "message": message,
        "tone": tone,
        "why": [sentence for finding in findings if (sentence := _sentence(finding))],
        "findings": [{key: finding[key] for key in _DRAWN if finding.get(key) is not None} for finding in findings],
    }


def event_moments(log: Log) -> list[Moment]:
    """The events that stand and those that were struck, in order of time."""
    voiding = {(reason["timestamp"], reason["message"]) for reason in log.verdict["reasons"]}
    before = {line_of(each["event"]): each["line"] for each in log.rulings if each["action"] == "edited"}
    moments = []
    for event in log.events:
        shown = _of_event(event, voids=(event["timestamp"], event["message"]) in voiding)
        if ruling := event.get("evidence", {}).get("ruling"):
            original = before.get(line_of(event))
            shown["ruling"] = "edited" if ruling == "edited" else "added"
            shown["why"].append(f"Edited by hand. The referee wrote: {original}" if original else "Added by hand.")
        moments.append(shown)
    for ruling in log.rulings:
        if ruling["action"] == "removed":
            shown = _of_event(ruling["original"], voids=False) | {"ruling": "struck", "tone": "plain"}
            shown["why"].append("Struck by hand: it counts for neither the verdict nor the score.")
            moments.append(shown)
    return sorted(moments, key=lambda each: each["time"])


def amount(value: float, unit: str, threshold: float | None = None) -> str:
    """With as many decimals as it takes to tell the value from its threshold."""
    decimals = 0 if not unit else 3 if unit == "m" and abs(value) < 1 else 2
    while threshold is not None and decimals < 4 and value != threshold and round(value, decimals) == threshold:
        decimals += 1
    return f"{value:.{decimals}f} {unit}".rstrip()


def _of_event(event: Event, *, voids: bool) -> Moment:
    evidence, code = event.get("evidence", {}), event["code"]
    tone = "bad" if voids else _TONES.get(code, "plain")
    shown = moment(event["timestamp"], code, event["message"].strip("_"), tone, evidence.get("findings", []))
    shown["why"] += _context(event, evidence)
    if "aruco_id" in event:
        shown["marker"] = event["aruco_id"]
    return shown | {"type": event["type"]}


def _context(event: Event, evidence: dict[str, Any]) -> Iterator[str]:
    if evidence.get("cut_off"):
        yield f"Cut off from the base: {', '.join(evidence['cut_off'])}."
    if evidence.get("outage") is not None:
        yield f"The outage had lasted {evidence['outage']:.1f} s."
    if event["code"] == "W1" and evidence.get("cause"):
        yield f"Cause: {evidence['cause']}."
    if event["code"] == "A4":
        yield "No marker in the world has this id."


def _sentence(finding: Finding) -> str:
    if "link" in finding:
        return _link_sentence(finding)
    who = f"{finding['agent']}: " if "agent" in finding else ""
    if "place" in finding:
        return f"{who}{_PLACES.get(finding['place'], 'position unknown')}."
    if "received" in finding:
        return f"{who}received {finding['received']}."
    if finding.get("measured") is None:
        return ""
    threshold, unit = finding["threshold"], finding["unit"]
    text = f"{finding['quantity']} {amount(finding['measured'], unit, threshold)}"
    if threshold:
        text += f", against a threshold of {threshold:g} {unit}".rstrip()
    return f"{who}{text if who else text[0].upper() + text[1:]}.{''.join(_details(finding))}"


def _details(finding: Finding) -> Iterator[str]:
    if finding.get("mesh_distance") is not None and finding.get("voxel_distance") is not None:
        yield f" That is to the mesh; the map's nearest voxel was {amount(finding['voxel_distance'], 'm')} away."
    if finding.get("first_jump_at") is not None:
        yield f" The first jump was at {finding['first_jump_at']:.2f} s."
    if finding.get("outside_base_by") is not None:
        yield f" It came to rest {amount(finding['outside_base_by'], 'm')} outside the base, on no pad."


def _link_sentence(finding: Finding) -> str:
    link, cause = " \N{EN DASH} ".join(finding["link"]), finding.get("cause")
    if cause == "silence":
        return f"{link}: no link, because a UAV that is silent in flight has none."
    length, limit = amount(finding["measured"], "m", finding["threshold"]), f"{finding['threshold']:g} m"
    if cause == "obstacle":
        place = ", ".join(f"{each:.2f}" for each in finding["position"])
        return f"{link}: blocked by the obstacle at ({place}). The link is {length} long; the range is {limit}."
    return f"{link}: {length} long, {'beyond' if cause else 'in sight and within'} the range of {limit}."
