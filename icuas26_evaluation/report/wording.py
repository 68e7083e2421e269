"""Evidence in sentences that need no manual."""

from collections.abc import Iterator

from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.record.evidence import WRECKED, Finding, Grade

_PLACES = {
    "air": "in the air",
    "base": "in the base",
    "pad": "on a pad",
    "ground": "on the ground outside the base",
    "wreck": "a wreck",
}
_LESSER_GRADES: dict[Grade | None, str] = {Grade.CLOSE_PASS: "a close pass: ", Grade.TOUCH: "a touch: "}


def amount(value: float, unit: str, threshold: float | None = None) -> str:
    """With as many decimals as it takes to tell the value from its threshold."""
    decimals = 0 if unit in ("", "degrees") else 3 if unit == "m" and abs(value) < 1 else 2
    while threshold is not None and decimals < 4 and value != threshold and round(value, decimals) == threshold:
        decimals += 1
    return f"{value:.{decimals}f} {unit}".rstrip()


def counted(count: int, noun: str) -> str:
    """`1 outage`, `2 outages`."""
    return f"{count} {noun}{'s' * (count != 1)}"


def headline(event: Event) -> str:
    """What happened in a call that voids a run, in a few words."""
    who = ", ".join(each if isinstance(each, str) else f"UAV {each}" for each in event.agents)
    who = ", ".join(dict.fromkeys(each.agent for each in event.evidence.findings if each.agent)) or who
    is_lesser = event.evidence.grade in _LESSER_GRADES
    by_code = {
        "X1": f"{who} came too close to an obstacle" if is_lesser else f"{who} crashed",
        "X2": f"{who} crashed",
        "T1": f"The battery of {who} ran too low",
        "E2": f"{who} flew out of bounds",
        "B3": f"{who} landed outside the base and the pads",
    }
    return by_code.get(event.code, event.kind.ground.capitalize())


def explanation(event: Event) -> Iterator[str]:
    """Why a call was made, the deciding sentence first."""
    evidence = event.evidence
    if event.kind in (Kind.COLLISION, Kind.CRASHED):
        yield from _crash(event)
    if (
        event.kind is Kind.DISCONNECTED
        and evidence.findings
        and not any(_is_about(each, event) for each in evidence.findings)
    ):
        yield f"No link reaches {', '.join(map(str, event.agents))}. The network also changed elsewhere:"
    yield from filter(None, map(sentence, in_order(event)))
    if evidence.cut_off:
        yield f"Cut off from the base: {', '.join(evidence.cut_off)}."
    if evidence.outage is not None:
        yield f"The outage had lasted {evidence.outage:.1f} s."
    if evidence.cause and event.type not in ("connectivity", "collision"):
        yield f"Cause: {evidence.cause}."
    if event.aruco_id is not None and not (evidence.findings or evidence.ruling):
        yield "Where it was reported, and how far off, is in the jury's copy alone."
    if event.kind is Kind.LANDED_ON_PAD and evidence.findings and not evidence.findings[0].pad:
        yield "The pad's place is in the jury's copy alone."
    if event.kind is Kind.NO_SUCH_MARKER:
        yield "No marker in the world has this id."


def in_order(event: Event) -> tuple[Finding, ...]:
    """The event's findings, led by the links of the nodes that it names, in its order."""
    return tuple(
        sorted(event.evidence.findings, key=lambda each: [name not in (each.link or ()) for name in event.agents])
    )


def sentence(finding: Finding) -> str:
    """One finding; empty if it holds nothing to say."""
    if finding.link:
        return _link_sentence(" \N{EN DASH} ".join(finding.link), finding)
    who = f"{finding.agent}: " if finding.agent else ""
    if finding.place:
        return f"{who}{_PLACES.get(finding.place, 'position unknown')}."
    if finding.received:
        return f"{who}received {finding.received}."
    if finding.measured is None or not finding.quantity:
        return ""
    threshold, unit = finding.threshold, finding.unit or ""
    text = f"{finding.quantity} {amount(finding.measured, unit, threshold)}"
    if threshold:
        text += f", against a threshold of {threshold:g} {unit}".rstrip()
    return f"{who}{text if who else text[0].upper() + text[1:]}.{''.join(_details(finding))}"


def _is_about(finding: Finding, event: Event) -> bool:
    return not set(finding.link or ()).isdisjoint(event.agents)


def _crash(event: Event) -> Iterator[str]:
    evidence, first = event.evidence, next(iter(event.evidence.findings), Finding(0.0))
    measured = amount(first.measured or 0.0, first.unit or "", first.threshold)
    limit = f"{first.threshold or 0:g} {first.unit or ''}".rstrip()
    if evidence.cause == "flip":
        yield f"It turned over, to a tilt of {measured}; past {limit} is a crash."
    elif evidence.cause == "fall":
        yield f"It fell, and hit a surface at {measured}; over {limit} is a crash."
    elif evidence.cause == "tumbled":
        yield "Its own status said that it had tumbled in flight."
    elif first.method == "glitch":
        yield f"Its position jumped to the origin {measured} times, as a wreck's does; {limit} jumps are a crash."
    elif evidence.cause == WRECKED:
        yield "It met an obstacle, and did not fly on."
    elif evidence.cause:
        text = _LESSER_GRADES.get(evidence.grade, "") + evidence.cause
        yield f"{text[0].upper()}{text[1:]}."
    elif first.measured is not None:
        yield f"It came within {measured} of an obstacle; the release that judged it took under {limit} for a crash."


def _details(finding: Finding) -> Iterator[str]:
    if finding.mesh_distance is not None and finding.voxel_distance is not None:
        yield f" That is to the mesh; the map's nearest voxel was {amount(finding.voxel_distance, 'm')} away."
    if finding.first_jump_at is not None:
        yield f" The first jump was at {finding.first_jump_at:.2f} s."
    if finding.outside_base_by is not None:
        yield f" That was {amount(finding.outside_base_by, 'm')} outside the base, on no pad."


def _link_sentence(link: str, finding: Finding) -> str:
    if finding.cause == "silence" or finding.measured is None or finding.threshold is None:
        return f"{link}: no link, because a UAV that is silent in flight has none."
    length, limit = amount(finding.measured, "m", finding.threshold), f"{finding.threshold:g} m"
    if finding.cause == "obstacle":
        place = ", ".join(f"{each:.2f}" for each in finding.position or ())
        obstacle = f"the obstacle at ({place})" if place else "an obstacle"
        return f"{link}: blocked by {obstacle}. The link is {length} long; the range is {limit}."
    return f"{link}: {length} long, {'beyond' if finding.cause else 'in sight and within'} the range of {limit}."
