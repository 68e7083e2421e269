"""The calls that came within 10% of their threshold, whether they were made or not."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from icuas26_evaluation.edges.samples import AGV, BASE
from icuas26_evaluation.record.events import Event, Tone
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.report.run.moments import Moment, moment
from icuas26_evaluation.report.run.weakest_link import WeakestLink
from icuas26_evaluation.report.wording import amount
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.recording.frames import Frames

MARGIN = 0.1
_LANDINGS = {"B1": "rested at a height of", "B3": "rested above the surface by", "B4": "rested off the pad's height by"}


@dataclass(frozen=True)
class _Candidate:
    code: str
    """Of the call that was at stake."""
    called: bool
    what: str
    """The words before the measurement."""
    finding: Finding
    went_on_to: float = 0.0
    """The greatest value after the call, where that is known."""


def close_calls(run: Run, settings: Settings, frames: Frames | None) -> list[Moment]:
    """The narrowest first. The frames add no coordinates to them."""
    links = WeakestLink(frames, (*run.header.uavs, AGV, BASE), settings.comm_range) if frames else None
    candidates = [*_obstacles(run), *_landings(run), *_extremes(run, settings), *_durations(run, settings)]
    candidates += _broken_links(run, links)
    if frames and links:
        held = links.held((1 - MARGIN) * settings.comm_range)
        candidates += [_Candidate("C1/2", False, f"{_named(each)} stretched to", each) for each in held]
        candidates += _heights(frames, run.header.uavs, settings.ceiling) if settings.ceiling else ()
    close = filter(None, map(_if_close, candidates))
    return [shown for _, shown in sorted(close, key=lambda each: (each[0], each[1].time))]


def _if_close(candidate: _Candidate) -> tuple[float, Moment] | None:
    """With the margin by which it is sorted."""
    finding, went_on_to = candidate.finding, candidate.went_on_to
    measured, threshold, unit = finding.measured, finding.threshold, finding.unit or ""
    if measured is None or not threshold or (margin := abs(measured / threshold - 1)) > MARGIN + 1e-9:
        return None
    message = f"{candidate.what} {amount(measured, unit, threshold)}; the threshold is {threshold:g} {unit}".rstrip()
    if went_on_to > measured + 0.005:
        message += f". It grew to {amount(went_on_to, unit)} during the outage"
        margin_at_worst = went_on_to / threshold - 1
    else:
        margin_at_worst = margin
    tag, tone = ("called", Tone.WARN) if candidate.called else ("not called", Tone.PLAIN)
    return margin_at_worst, moment(
        finding.time, candidate.code, f"{message}.", tone, finding, tag=f"{tag}, by {margin:.1%}"
    )


def _findings(run: Run, *codes: str) -> Iterator[tuple[Event, Finding]]:
    struck = [ruling.original for ruling in run.rulings if ruling.original and not ruling.event]
    for event in (*run.events, *struck):
        for finding in event.evidence.findings if event.code in codes else ():
            yield event, finding


def _named(finding: Finding) -> str:
    return f"The link from {' to '.join(finding.link or ())}"


def _broken_links(run: Run, links: WeakestLink | None) -> Iterator[_Candidate]:
    """For each outage, the shortest link whose length alone began it."""
    ends = {outage.start: outage.end for outage in run.summary.connectivity.outages}
    for event, each in _findings(run, "C1", "C2"):
        if each.cause == "range" and each.link and (end := ends.pop(event.timestamp, None)) is not None:
            greatest = links.greatest_length(each.link, event.timestamp, end) if links else 0.0
            yield _Candidate(
                event.code, True, f"{_named(each)} broke at", replace(each, time=event.timestamp), greatest
            )


def _heights(frames: Frames, uavs: tuple[str, ...], ceiling: float) -> Iterator[_Candidate]:
    for node, name in enumerate(uavs):
        heights = np.nan_to_num(frames.positions[:, node, 2])
        time, top = round(float(frames.times[heights.argmax()]), 2), round(float(heights.max()), 4)
        finding = Finding(time, name).measuring("height", top, ceiling, "m")
        yield _Candidate("E2", top > ceiling, f"{name} climbed to", finding)


def _obstacles(run: Run) -> Iterator[_Candidate]:
    for each in (*run.summary.close_passes, *run.summary.near_misses):
        yield _Candidate("X1", False, f"{each.agent} passed an obstacle at", each)
    for event, each in _findings(run, "X1"):
        # An X1 is logged as the threshold is crossed, so it was narrow only if the UAV then came no closer.
        if each.method == "proximity" and (least := _deepest(run, event, each)) is not None:
            deeper = replace(each, measured=least, mesh_distance=None, nearest=None)
            what = f"{each.agent} came no closer to the obstacle than"
            yield _Candidate("X1", True, what, each if least == each.measured else deeper)


def _deepest(run: Run, event: Event, finding: Finding) -> float | None:
    timeline, measured, threshold = run.summary.timeline, finding.measured, finding.threshold
    if not timeline or timeline.step <= 0 or measured is None or threshold is None:
        return None
    start = int(event.timestamp / timeline.step)
    values = timeline.clearance.get(str(finding.agent), ())
    inside = takewhile(lambda value: value is None or value <= threshold, values[start + 1 :])
    least: float = min(value for value in (measured, *values[start : start + 1], *inside) if value is not None)
    return least if least < round(measured, 3) else measured


def _landings(run: Run) -> Iterator[_Candidate]:
    for event, each in _findings(run, *_LANDINGS):
        yield _Candidate(event.code, True, f"{each.agent} {_LANDINGS[event.code]}", each)


def _extremes(run: Run, settings: Settings) -> Iterator[_Candidate]:
    glitches = {each.agent: each for _, each in _findings(run, "X1") if each.method == "glitch"}
    for name, uav in run.summary.uavs.items():
        if (lowest := uav.lowest_battery) is not None:
            finding = Finding(uav.lowest_battery_at or 0.0, name)
            finding = finding.measuring("lowest battery", lowest, settings.critical_battery, run.header.battery_unit)
            yield _Candidate("T1", lowest < settings.critical_battery, f"The battery of {name} fell to", finding)
        if settings.collision_method != "proximity":
            finding = glitches.get(name, Finding(run.summary.duration, name))
            finding = finding.measuring("jumps to the origin", uav.jumps, settings.glitch_threshold, "")
            called = uav.jumps >= settings.glitch_threshold
            yield _Candidate("X1", called, f"The jumps of {name} to the origin came to", finding)
    for each in run.summary.hard_landings:
        yield _Candidate("X2", False, f"{each.agent} came down at", each)
    for event, each in _findings(run, "X2"):
        if event.evidence.cause == "fall":
            yield _Candidate("X2", True, f"{each.agent} came down at", each)


def _durations(run: Run, settings: Settings) -> Iterator[_Candidate]:
    summary, outages = run.summary, run.summary.connectivity.outages
    for outage in outages[:-1] if summary.ended_by == "C4" else outages:
        length = Finding(outage.end).measuring("outage", outage.duration, settings.disconnection_timeout, "s")
        yield _Candidate("C4", False, "An outage lasted", length)
    if summary.ended_by == "M2":
        length = Finding(summary.duration).measuring("mission time", summary.duration, settings.mission_timeout, "s")
        yield _Candidate("M1", False, "The mission took", length)
