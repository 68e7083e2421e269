"""The calls that came within 10% of their threshold, whether they were made or not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from icuas26_evaluation.edges.samples import AGV, BASE
from icuas26_evaluation.record.events import Event, Tone
from icuas26_evaluation.record.evidence import (
    CollisionCause,
    Finding,
    GlitchFinding,
    LinkCause,
    LinkFinding,
)
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.report.run.curves import is_proximity
from icuas26_evaluation.report.run.moments import Moment, moment
from icuas26_evaluation.report.run.replay_frames import HiddenInterval, is_hidden
from icuas26_evaluation.report.run.weakest_link import WeakestLink
from icuas26_evaluation.report.wording import amount
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.recording.frames import Frames

MARGIN = 0.1
_LANDINGS = {
    "B1": "rested at a height of",
    "B3": "rested above the surface by",
    "B4": "rested off the pad's height by",
}


@dataclass(frozen=True)
class _Candidate:
    code: str
    """Of the call that was at stake."""
    called: bool
    what: str
    """The words before the measurement."""
    finding: Finding
    peak: float = 0.0
    """The greatest value after the call, where that is known."""


@dataclass(frozen=True)
class _CloseCall:
    margin: float
    """How far from the threshold it was at its worst, as a share of the threshold."""
    moment: Moment


def close_calls(
    run: Run, settings: Settings, frames: Frames | None, hidden: Sequence[HiddenInterval]
) -> list[Moment]:
    """The narrowest first. The frames add no coordinates, and no distance to a hidden UAV."""
    uavs, comm_range = run.header.uavs, settings.comm_range
    links = WeakestLink(frames, (*uavs, AGV, BASE), comm_range) if frames else None
    candidates = [
        *_obstacles(run),
        *_landings(run),
        *_batteries_and_jumps(run, settings),
        *_falls(run),
        *_durations(run, settings),
        *_broken_links(run, links, hidden),
    ]
    if links:
        candidates += [
            _Candidate("C1/2", False, f"{_link_name(link)} stretched to", link)
            for link in links.held((1 - MARGIN) * comm_range)
            if not is_hidden(hidden, link.link, link.time)
        ]
    if frames and settings.ceiling:
        candidates += _heights(frames, uavs, settings.ceiling)
    close = sorted(
        filter(None, map(_if_close, candidates)), key=lambda call: (call.margin, call.moment.time)
    )
    return [call.moment for call in close]


def _if_close(candidate: _Candidate) -> _CloseCall | None:
    finding = candidate.finding
    measured, threshold, unit = finding.measured, finding.threshold, finding.unit or ""
    if measured is None or not threshold:
        return None
    if (margin := abs(measured / threshold - 1)) > MARGIN + 1e-9:
        return None
    limit = f"{threshold:g} {unit}".rstrip()
    message = f"{candidate.what} {amount(measured, unit, threshold)}; the threshold is {limit}."
    outcome, tone = ("called", Tone.WARN) if candidate.called else ("not called", Tone.PLAIN)
    tag = f"{outcome}, by {margin:.1%}" if margin >= 0.001 else f"{outcome}, by under 0.1%"
    if candidate.peak > measured + 0.005:
        message += f" It grew to {amount(candidate.peak, unit)} during the outage."
        margin = candidate.peak / threshold - 1
        tag = f"{outcome}; up to {margin:.1%} over"
    return _CloseCall(margin, moment(finding.time, candidate.code, message, tone, finding, tag=tag))


def _findings(run: Run, *codes: str) -> Iterator[tuple[Event, Finding]]:
    struck = [ruling.original for ruling in run.rulings if ruling.original and not ruling.event]
    for event in (*run.events, *struck):
        for finding in event.evidence.findings if event.code in codes else ():
            yield event, finding


def _link_name(finding: LinkFinding) -> str:
    return f"The link from {' to '.join(finding.link)}"


def _broken_links(
    run: Run, links: WeakestLink | None, hidden: Sequence[HiddenInterval]
) -> Iterator[_Candidate]:
    """For each outage, the shortest link whose length alone began it."""
    ends = {outage.start: outage.end for outage in run.summary.connectivity.outages}
    for event, finding in _findings(run, "C1", "C2"):
        if not isinstance(finding, LinkFinding) or finding.cause is not LinkCause.RANGE:
            continue
        if (end := ends.pop(event.timestamp, None)) is not None:
            hidden_from = [stay.start for stay in hidden if stay.uav in finding.link]
            end = min([end, *(time for time in hidden_from if time >= event.timestamp)])
            peak = links.greatest_length(finding.link, event.timestamp, end) if links else 0.0
            what = f"{_link_name(finding)} broke at"
            yield _Candidate(event.code, True, what, replace(finding, time=event.timestamp), peak)


def _heights(frames: Frames, uavs: tuple[str, ...], ceiling: float) -> Iterator[_Candidate]:
    for node, name in enumerate(uavs):
        heights = np.nan_to_num(frames.positions[:, node, 2])
        time, top = round(float(frames.times[heights.argmax()]), 2), round(float(heights.max()), 4)
        finding = Finding(time, name).measuring("height", top, ceiling, "m")
        yield _Candidate("E2", top > ceiling, f"{name} climbed to", finding)


def _obstacles(run: Run) -> Iterator[_Candidate]:
    for finding in (*run.summary.close_passes, *run.summary.near_misses):
        yield _Candidate("X1", False, f"{finding.agent} passed an obstacle at", finding)
    for event, finding in _findings(run, "X1"):
        # An X1 is logged at the threshold, so it was narrow only if the UAV then came no closer.
        if is_proximity(finding) and (least := _least_distance(run, event, finding)) is not None:
            deeper = replace(finding, measured=least, mesh_distance=None, nearest=None)
            what = f"{finding.agent} came no closer to the obstacle than"
            yield _Candidate("X1", True, what, finding if least == finding.measured else deeper)


def _least_distance(run: Run, event: Event, finding: Finding) -> float | None:
    timeline, measured, threshold = run.summary.timeline, finding.measured, finding.threshold
    if not timeline or timeline.step <= 0 or measured is None or threshold is None:
        return None
    start = int(event.timestamp / timeline.step)
    values = timeline.clearance.get(str(finding.agent), ())
    inside = takewhile(lambda value: value is None or value <= threshold, values[start + 1 :])
    distances = (measured, *values[start : start + 1], *inside)
    least: float = min(value for value in distances if value is not None)
    return least if least < round(measured, 3) else measured


def _landings(run: Run) -> Iterator[_Candidate]:
    for event, finding in _findings(run, *_LANDINGS):
        yield _Candidate(event.code, True, f"{finding.agent} {_LANDINGS[event.code]}", finding)


def _batteries_and_jumps(run: Run, settings: Settings) -> Iterator[_Candidate]:
    findings = (finding for _, finding in _findings(run, "X1"))
    glitches: dict[str | None, Finding] = {
        finding.agent: finding for finding in findings if isinstance(finding, GlitchFinding)
    }
    critical, most_jumps = settings.critical_battery, settings.glitch_threshold
    for name, uav in run.summary.uavs.items():
        if (lowest := uav.lowest_battery) is not None:
            finding = Finding(uav.lowest_battery_at or 0.0, name)
            finding = finding.measuring("lowest battery", lowest, critical, run.header.battery_unit)
            yield _Candidate("T1", lowest < critical, f"The battery of {name} fell to", finding)
        if settings.collision_method != "proximity":
            finding = glitches.get(name, Finding(run.summary.duration, name))
            finding = finding.measuring("jumps to the origin", uav.jumps, most_jumps, "")
            what = f"The jumps of {name} to the origin came to"
            yield _Candidate("X1", uav.jumps >= most_jumps, what, finding)


def _falls(run: Run) -> Iterator[_Candidate]:
    for finding in run.summary.hard_landings:
        yield _Candidate("X2", False, f"{finding.agent} came down at", finding)
    for event, finding in _findings(run, "X2"):
        if event.evidence.cause is CollisionCause.FALL:
            yield _Candidate("X2", True, f"{finding.agent} came down at", finding)


def _durations(run: Run, settings: Settings) -> Iterator[_Candidate]:
    summary, outages = run.summary, run.summary.connectivity.outages
    for outage in outages[:-1] if summary.ended_by == "C4" else outages:
        limit = settings.disconnection_timeout
        length = Finding(outage.end).measuring("outage", outage.duration, limit, "s")
        yield _Candidate("C4", False, "An outage lasted", length)
    if summary.ended_by == "M2":
        duration, limit = summary.duration, settings.mission_timeout
        length = Finding(duration).measuring("length of the run", duration, limit, "s")
        yield _Candidate("M1", False, "The run lasted", length)
