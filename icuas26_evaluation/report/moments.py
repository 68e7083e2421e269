"""Everything in a report that can be clicked: events, rulings and measured moments, each with its reasons in words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from icuas26_evaluation.record.events import Event, Kind, Tone
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.run import Run

_PLACES = {"air": "in the air", "base": "in the base", "pad": "on a pad", "ground": "on the ground outside the base"}


@dataclass(frozen=True)
class Moment:
    """One row of a list in the report. The replay draws its findings."""

    time: float
    code: str
    message: str
    tone: Tone
    findings: tuple[Finding, ...]
    why: tuple[str, ...]
    tag: str | None = None
    type: str | None = None
    marker: int | None = None
    ruling: str | None = None


def moment(time: float, code: str, message: str, tone: Tone, *findings: Finding, tag: str | None = None) -> Moment:
    """A moment whose reasons are its findings, in words."""
    return Moment(time, code, message, tone, findings, tuple(filter(None, map(_sentence, findings))), tag)


def event_moments(run: Run) -> list[Moment]:
    """The events that stand and those that were struck, in order of time."""
    voiding = {(reason.timestamp, reason.message) for reason in run.verdict.reasons}
    before = {each.event.line: each.line for each in run.rulings if each.event and each.original}
    moments = []
    for event in run.events:
        shown = _of_event(event, Tone.BAD if (event.timestamp, event.message) in voiding else event.kind.tone)
        if ruling := event.evidence.ruling:
            original = before.get(event.line)
            why = f"Edited by hand. The referee wrote: {original}" if original else "Added by hand."
            shown = replace(shown, ruling=ruling, why=(*shown.why, why))
        moments.append(shown)
    for struck in (each.original for each in run.rulings if each.original and not each.event):
        shown = _of_event(struck, Tone.PLAIN)
        why = "Struck by hand: it counts for neither the verdict nor the score."
        moments.append(replace(shown, ruling="struck", why=(*shown.why, why)))
    return sorted(moments, key=lambda each: each.time)


def amount(value: float, unit: str, threshold: float | None = None) -> str:
    """With as many decimals as it takes to tell the value from its threshold."""
    decimals = 0 if not unit else 3 if unit == "m" and abs(value) < 1 else 2
    while threshold is not None and decimals < 4 and value != threshold and round(value, decimals) == threshold:
        decimals += 1
    return f"{value:.{decimals}f} {unit}".rstrip()


def _of_event(event: Event, tone: Tone) -> Moment:
    shown = moment(event.timestamp, event.code, event.message.strip("_"), tone, *event.evidence.findings)
    return replace(shown, why=(*shown.why, *_context(event)), type=event.type, marker=event.aruco_id)


def _context(event: Event) -> Iterator[str]:
    evidence = event.evidence
    if evidence.cut_off:
        yield f"Cut off from the base: {', '.join(evidence.cut_off)}."
    if evidence.outage is not None:
        yield f"The outage had lasted {evidence.outage:.1f} s."
    if event.type != "connectivity" and evidence.cause:
        yield f"Cause: {evidence.cause}."
    if event.kind is Kind.NO_SUCH_MARKER:
        yield "No marker in the world has this id."


def _sentence(finding: Finding) -> str:
    if finding.link:
        return _link_sentence(" \N{EN DASH} ".join(finding.link), finding)
    who = f"{finding.agent}: " if finding.agent else ""
    if finding.place:
        return f"{who}{_PLACES.get(finding.place, 'position unknown')}."
    if finding.received:
        return f"{who}received {finding.received}."
    if finding.measured is None:
        return ""
    threshold, unit = finding.threshold, finding.unit or ""
    text = f"{finding.quantity} {amount(finding.measured, unit, threshold)}"
    if threshold:
        text += f", against a threshold of {threshold:g} {unit}".rstrip()
    return f"{who}{text if who else text[0].upper() + text[1:]}.{''.join(_details(finding))}"


def _details(finding: Finding) -> Iterator[str]:
    if finding.mesh_distance is not None and finding.voxel_distance is not None:
        yield f" That is to the mesh; the map's nearest voxel was {amount(finding.voxel_distance, 'm')} away."
    if finding.first_jump_at is not None:
        yield f" The first jump was at {finding.first_jump_at:.2f} s."
    if finding.outside_base_by is not None:
        yield f" It came to rest {amount(finding.outside_base_by, 'm')} outside the base, on no pad."


def _link_sentence(link: str, finding: Finding) -> str:
    if finding.cause == "silence" or finding.measured is None or finding.threshold is None:
        return f"{link}: no link, because a UAV that is silent in flight has none."
    length, limit = amount(finding.measured, "m", finding.threshold), f"{finding.threshold:g} m"
    if finding.cause == "obstacle":
        place = ", ".join(f"{each:.2f}" for each in finding.position or ())
        return f"{link}: blocked by the obstacle at ({place}). The link is {length} long; the range is {limit}."
    return f"{link}: {length} long, {'beyond' if finding.cause else 'in sight and within'} the range of {limit}."
