"""Evidence in sentences that need no manual."""

from collections.abc import Iterator

from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.record.evidence import (
    CollisionCause,
    Finding,
    GlitchFinding,
    Grade,
    GroundFinding,
    LinkCause,
    LinkFinding,
    MessageFinding,
    ObstacleFinding,
    PadFinding,
    PairFinding,
    Place,
    PlaceFinding,
)

_PLACES = {
    Place.UNKNOWN: "position unknown",
    Place.AIR: "in the air",
    Place.BASE: "in the base",
    Place.PAD: "on a pad",
    Place.GROUND: "on the ground outside the base",
    Place.WRECK: "a wreck",
}
_QUANTITIES = {"mission time": "run time"}
"""Labels in the log that mean something else on the page."""
_LESSER_GRADES: dict[Grade | None, str] = {
    Grade.CLOSE_PASS: "a close pass: ",
    Grade.TOUCH: "a touch: ",
}


def amount(value: float, unit: str, threshold: float | None = None) -> str:
    """With as many decimals as it takes to tell the value from its threshold."""
    decimals = 0 if unit in ("", "degrees") else 3 if unit == "m" and abs(value) < 1 else 2
    while decimals < 4 and value != threshold and round(value, decimals) == threshold:
        decimals += 1
    return f"{value:.{decimals}f} {unit}".rstrip()


def headline(event: Event) -> str:
    """What happened in a call that voids a run, in a few words."""
    named = [agent if isinstance(agent, str) else f"UAV {agent}" for agent in event.agents]
    observed = dict.fromkeys(finding.agent for finding in event.evidence.findings if finding.agent)
    who = ", ".join(observed or named)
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
    evidence, findings = event.evidence, event.evidence.findings
    if event.kind in (Kind.COLLISION, Kind.CRASHED):
        yield from _crash(event)
    is_elsewhere = not any(name in _nodes(finding) for finding in findings for name in event.agents)
    if event.kind is Kind.DISCONNECTED and findings and is_elsewhere:
        nodes = ", ".join(map(str, event.agents))
        yield f"No link reaches {nodes}. The network also changed elsewhere:"
    yield from filter(None, map(sentence, in_order(event)))
    if evidence.cut_off:
        yield f"Cut off from the base: {', '.join(evidence.cut_off)}."
    if evidence.outage is not None:
        yield f"The outage had lasted {evidence.outage:.1f} s."
    if evidence.cause and event.type not in ("connectivity", "collision"):
        yield f"Cause: {evidence.cause}."
    if event.aruco_id is not None and not (findings or evidence.ruling):
        yield "Where it was reported, and how far off, is in the jury's copy alone."
    if event.kind is Kind.LANDED_ON_PAD and findings and not isinstance(findings[0], PadFinding):
        yield "The pad's place is in the jury's copy alone."
    if event.kind is Kind.NO_SUCH_MARKER:
        yield "No marker in the world has this id."


def in_order(event: Event) -> tuple[Finding, ...]:
    """The event's findings, led by the links of the nodes that it names, in its order."""

    def priority(finding: Finding) -> list[bool]:
        return [name not in _nodes(finding) for name in event.agents]

    return tuple(sorted(event.evidence.findings, key=priority))


def sentence(finding: Finding) -> str:
    """One finding; empty if it holds nothing to say."""
    if isinstance(finding, LinkFinding):
        return _link_sentence(finding)
    other = f" and {finding.other}" if isinstance(finding, PairFinding) else ""
    who = f"{finding.agent}{other}: " if finding.agent else ""
    if isinstance(finding, PlaceFinding):
        return f"{who}{_PLACES[finding.place]}."
    if isinstance(finding, MessageFinding) and finding.received:
        return f"{who}received {finding.received}."
    if finding.measured is None or not finding.quantity:
        return ""
    threshold, unit = finding.threshold, finding.unit or ""
    quantity = _QUANTITIES.get(finding.quantity, finding.quantity)
    text = f"{quantity} {amount(finding.measured, unit, threshold)}"
    if threshold:
        text += f", against a threshold of {threshold:g} {unit}".rstrip()
    return f"{who}{text if who else _capitalised(text)}.{_detail(finding)}"


def _nodes(finding: Finding) -> tuple[str, ...]:
    return finding.link if isinstance(finding, LinkFinding) else ()


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _crash(event: Event) -> Iterator[str]:
    evidence, first = event.evidence, next(iter(event.evidence.findings), Finding(0.0))
    measured = amount(first.measured or 0.0, first.unit or "", first.threshold)
    limit = f"{first.threshold or 0:g} {first.unit or ''}".rstrip()
    if evidence.cause is CollisionCause.FLIP:
        yield f"It turned over, to a tilt of {measured}; past {limit} is a crash."
    elif evidence.cause is CollisionCause.FALL:
        yield f"It fell, and hit a surface at {measured}; over {limit} is a crash."
    elif evidence.cause is CollisionCause.TUMBLED:
        yield "Its own status said that it had tumbled in flight."
    elif isinstance(first, GlitchFinding):
        yield (
            f"Its position jumped to the origin {measured} times, as a wreck's does; "
            f"{limit} jumps are a crash."
        )
    elif evidence.cause is CollisionCause.WRECKED:
        yield "It met an obstacle, and did not fly on."
    elif evidence.cause:
        yield _capitalised(f"{_LESSER_GRADES.get(evidence.grade, '')}{evidence.cause}.")
    elif first.measured is not None:
        yield (
            f"It came within {measured} of an obstacle; "
            f"the release that judged it took under {limit} for a crash."
        )


def _detail(finding: Finding) -> str:
    if isinstance(finding, GlitchFinding):
        return f" The first jump was at {finding.first_jump_at:.2f} s."
    if isinstance(finding, GroundFinding):
        return f" That was {amount(finding.outside_base_by, 'm')} outside the base, on no pad."
    if not isinstance(finding, ObstacleFinding):
        return ""
    if finding.mesh_distance is None or finding.voxel_distance is None:
        return ""
    to_voxel = amount(finding.voxel_distance, "m")
    return f" That is to the mesh; the map's nearest voxel was {to_voxel} away."


def _link_sentence(finding: LinkFinding) -> str:
    link = " \N{EN DASH} ".join(finding.link)
    if finding.cause is LinkCause.SILENCE or finding.threshold is None:
        return f"{link}: no link, because a UAV that is silent in flight has none."
    if finding.measured is None:
        state = "blocked" if finding.cause is LinkCause.OBSTACLE else "out of range"
        return f"{link}: {state if finding.cause else 'in sight'}. The jury's copy has its length."
    length, limit = amount(finding.measured, "m", finding.threshold), f"{finding.threshold:g} m"
    if finding.cause is LinkCause.OBSTACLE:
        place = ", ".join(f"{value:.2f}" for value in finding.position or ())
        obstacle = f"the obstacle at ({place})" if place else "an obstacle"
        return f"{link}: blocked by {obstacle}. The link is {length} long; the range is {limit}."
    relation = "beyond" if finding.cause else "in sight and within"
    return f"{link}: {length} long, {relation} the range of {limit}."
