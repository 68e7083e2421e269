"""A report's clickable rows: events, rulings and measured moments, with their reasons."""

from dataclasses import dataclass, replace
from operator import attrgetter

from icuas26_evaluation.record.breaches import AFTERMATH
from icuas26_evaluation.record.events import Event, Kind, Tone
from icuas26_evaluation.record.evidence import CollisionCause, Finding, GroundFinding
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.report.run.nearest_links import NearestLinks
from icuas26_evaluation.report.wording import explanation, headline, in_order, sentence

_SAME_MOMENT = 0.5  # seconds; a contact is found from the poses after it, so its call may be later
_MOST_CONTACTS = 2
_MET_AN_OBSTACLE = (
    CollisionCause.HULL_TOUCHED,
    CollisionCause.THROUGH_SURFACE,
    CollisionCause.WRECKED,
)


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


def moment(
    time: float, code: str, message: str, tone: Tone, *findings: Finding, tag: str | None = None
) -> Moment:
    """A moment whose reasons are its findings, in words."""
    why = tuple(filter(None, map(sentence, findings)))
    return Moment(time, code, message, tone, findings, why, tag)


def event_moments(run: Run, nearest: NearestLinks) -> list[Moment]:
    """The events that stand and those that were struck, in order of time."""
    voiding = {(reason.timestamp, reason.message) for reason in run.verdict.reasons}
    edits = (ruling for ruling in run.rulings if ruling.original)
    unedited = {ruling.event.line: ruling.line for ruling in edits if ruling.event}
    tone, tag = (Tone.WARN, "overruled") if run.verdict.valid else (Tone.BAD, "voids the run")
    moments = []
    for event in run.events:
        shown = _of_event(event, nearest)
        if (event.timestamp, event.message) in voiding:
            why = (" ".join([*_contact_before(event, run), *shown.why[:1]]), *shown.why[1:])
            shown = replace(
                shown, tone=tone, tag=tag, headline=headline(event), why=tuple(filter(None, why))
            )
        if change := event.evidence.ruling:
            line = unedited.get(event.line)
            note = f"Edited by hand. The referee wrote: {line}" if line else "Added by hand."
            shown = replace(shown, ruling=change, why=(*shown.why, note))
        moments.append(shown)
    for ruling in run.rulings:
        if ruling.original and not ruling.event:
            shown = _of_event(ruling.original, nearest)
            note = "Struck by hand: it counts for neither the verdict nor the score."
            moments.append(replace(shown, tone=Tone.PLAIN, ruling="struck", why=(*shown.why, note)))
    return sorted(moments, key=attrgetter("time"))


def incidents(run: Run) -> list[Moment]:
    """What went unseen, what cost points, and the contacts that are in no event, by time."""
    verdict, summary = run.verdict, run.summary
    found = []
    for unseen in verdict.unseen:
        who = Finding(unseen.timestamp, unseen.agent)
        found.append(_listed(unseen.timestamp, "Not seen", unseen.message, "unseen", who))
    evidence: dict[object, tuple[Finding, ...]] = {
        (round(touch.time, 2), touch.agent): (touch,) for touch in summary.unlogged_touches
    }
    for event in run.events:
        if event.type == "collision":
            evidence[event.timestamp, str(event.agents[0])] = event.evidence.findings
    for touch in verdict.touches:
        findings = evidence.get((touch.timestamp, touch.agents[0]), ())
        found.append(_listed(touch.timestamp, "A touch", touch.message, "deduction", *findings))
    found += [
        _listed(recharge.timestamp, "An extra recharge", recharge.message, "deduction")
        for recharge in verdict.violations
    ]
    for findings, tag, what in (
        (summary.near_misses, "near miss", "came close to a voxel, but not to the mesh"),
        (summary.later_crashes, "later crash", "crashed again after its X1"),
        (summary.hard_landings, "hard landing", "landed hard, which costs nothing"),
    ):
        found += [
            moment(finding.time, "", f"{finding.agent} {what}.", Tone.PLAIN, finding, tag=tag)
            for finding in findings
        ]
    return sorted(found, key=attrgetter("time"))


def sole_relays(run: Run) -> list[Moment]:
    """For each UAV that was ever the only relay, the middle of its longest such stretch."""
    relays = []
    for name, uav in sorted(run.summary.uavs.items(), key=lambda item: -item[1].sole_relay_time):
        if uav.longest_sole_relay:
            start, end = uav.longest_sole_relay
            middle, longest = round((start + end) / 2, 2), f"{end - start:.1f} s"
            message = f"{name} was the only relay for {uav.sole_relay_time:.1f} s."
            why = f"Its longest stretch was {longest}, from {start:.2f} s to {end:.2f} s."
            row = moment(middle, "", message, Tone.PLAIN, Finding(middle, name))
            relays.append(replace(row, why=(why,), tag=f"longest {longest}"))
    return relays


def _listed(time: float, title: str, message: str, tag: str, *findings: Finding) -> Moment:
    return replace(moment(time, "", message, Tone.WARN, *findings, tag=tag), headline=title)


def _contact_before(down: Event, run: Run) -> list[str]:
    """What the UAV met, if that is part of this crash or landing and so is no touch."""
    if down.kind not in (Kind.COLLISION, Kind.CRASHED, Kind.LANDED_OUTSIDE):
        return []
    contacts = [
        (touch.time, f"It met {'the floor' if isinstance(touch, GroundFinding) else 'an obstacle'}")
        for touch in run.summary.unlogged_touches
        if touch.agent in down.agents
    ]
    for event in run.events:
        if event is down or set(event.agents).isdisjoint(down.agents):
            continue
        if event.kind is Kind.UAVS_TOUCHED:
            contacts.append((event.timestamp, f"{' and '.join(map(str, event.agents))} collided"))
        elif event.evidence.cause in _MET_AN_OBSTACLE:
            contacts.append((event.timestamp, "It met an obstacle"))
    return [
        f"{what} at {time:.2f} s."
        for time, what in sorted(contacts)
        if -_SAME_MOMENT <= down.timestamp - time <= AFTERMATH
    ][:_MOST_CONTACTS]


def _of_event(event: Event, nearest: NearestLinks) -> Moment:
    links = dict(nearest.missing_from(event))
    of_links = (
        f"The nearest link of {name} is down. {sentence(link)}" for name, link in links.items()
    )
    # A call that was added by hand has no evidence, but the replay can still turn to its UAVs.
    named = (Finding(event.timestamp, agent) for agent in event.agents if isinstance(agent, str))
    return Moment(
        time=event.timestamp,
        code=event.code,
        message=event.message.strip("_"),
        tone=event.kind.tone,
        findings=(*links.values(), *in_order(event)) or tuple(named),
        why=(*of_links, *explanation(event)),
        tag=event.evidence.grade if event.kind is Kind.COLLISION else None,
        type=event.type,
        marker=event.aruco_id,
    )
