"""Everything in a report that can be clicked: events, rulings and measured moments, each with its reasons in words."""

from dataclasses import dataclass, replace

from icuas26_evaluation.record.events import Event, Kind, Tone
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.report.wording import explanation, headline, in_order, sentence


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
    headline: str | None = None
    """Of a moment that the verdict lists."""


def moment(time: float, code: str, message: str, tone: Tone, *findings: Finding, tag: str | None = None) -> Moment:
    """A moment whose reasons are its findings, in words."""
    return Moment(time, code, message, tone, findings, tuple(filter(None, map(sentence, findings))), tag)


def event_moments(run: Run) -> list[Moment]:
    """The events that stand and those that were struck, in order of time."""
    voiding = {(reason.timestamp, reason.message) for reason in run.verdict.reasons}
    before = {each.event.line: each.line for each in run.rulings if each.event and each.original}
    moments = []
    for event in run.events:
        shown = _of_event(event)
        if (event.timestamp, event.message) in voiding:
            tone, tag = (Tone.WARN, "overruled") if run.verdict.valid else (Tone.BAD, "voids the run")
            shown = replace(shown, tone=tone, tag=tag, headline=headline(event))
        if ruling := event.evidence.ruling:
            original = before.get(event.line)
            why = f"Edited by hand. The referee wrote: {original}" if original else "Added by hand."
            shown = replace(shown, ruling=ruling, why=(*shown.why, why))
        moments.append(shown)
    for struck in (each.original for each in run.rulings if each.original and not each.event):
        shown = _of_event(struck)
        why = "Struck by hand: it counts for neither the verdict nor the score."
        moments.append(replace(shown, tone=Tone.PLAIN, ruling="struck", why=(*shown.why, why)))
    return sorted(moments, key=lambda each: each.time)


def incidents(run: Run) -> list[Moment]:
    """What went unseen, what cost points, and the contacts that are in no event, in order of time."""
    verdict, summary = run.verdict, run.summary
    found = [
        _listed(each.timestamp, "Not seen", each.message, "unseen", Finding(each.timestamp, each.agent))
        for each in verdict.unseen
    ]
    evidence: dict[object, tuple[Finding, ...]] = {
        (round(each.time, 2), each.agent): (each,) for each in summary.unlogged_touches
    }
    for event in run.events:
        if event.type == "collision":
            evidence[event.timestamp, str(event.agents[0])] = event.evidence.findings
    for touch in verdict.touches:
        findings = evidence.get((touch.timestamp, touch.agents[0]), ())
        found.append(_listed(touch.timestamp, "A touch", touch.message, "deduction", *findings))
    found += [_listed(each.timestamp, "An extra recharge", each.message, "deduction") for each in verdict.violations]
    for findings, tag, what in (
        (summary.near_misses, "near miss", "set off a voxel alarm, which the mesh cleared"),
        (summary.later_crashes, "later crash", "crashed again after its X1"),
        (summary.hard_landings, "hard landing", "landed hard, which costs nothing"),
    ):
        found += [moment(each.time, "", f"{each.agent} {what}.", Tone.PLAIN, each, tag=tag) for each in findings]
    return sorted(found, key=lambda each: each.time)


def sole_relays(run: Run) -> list[Moment]:
    """For each UAV that was ever the only relay, the middle of its longest such stretch."""
    relays = []
    for name, uav in sorted(run.summary.uavs.items(), key=lambda item: -item[1].sole_relay_time):
        if uav.longest_sole_relay:
            start, end = uav.longest_sole_relay
            middle, message = round((start + end) / 2, 2), f"{name} was the only relay for {uav.sole_relay_time:.1f} s."
            why = f"Its longest stretch was {end - start:.1f} s, from {start:.2f} s to {end:.2f} s."
            relays.append(
                Moment(
                    middle, "", message, Tone.PLAIN, (Finding(middle, name),), (why,), f"longest {end - start:.1f} s"
                )
            )
    return relays


def _listed(time: float, title: str, message: str, tag: str, *findings: Finding) -> Moment:
    return replace(moment(time, "", message, Tone.WARN, *findings, tag=tag), headline=title)


def _of_event(event: Event) -> Moment:
    why, grade = tuple(explanation(event)), event.evidence.grade if event.kind is Kind.COLLISION else None
    # A call that was added by hand has no evidence, but the replay can still turn to its UAVs.
    findings = in_order(event) or tuple(
        Finding(event.timestamp, each) for each in event.agents if isinstance(each, str)
    )
    message = event.message.strip("_")
    return Moment(
        event.timestamp, event.code, message, event.kind.tone, findings, why, grade, event.type, event.aruco_id
    )
