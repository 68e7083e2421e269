"""The calls that came within 10% of their threshold, whether they were made or not."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from icuas26_evaluation.record.events import Event, Tone
from icuas26_evaluation.record.evidence import Finding
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.report.moments import Moment, amount, moment
from icuas26_evaluation.report.playback import Playback
from icuas26_evaluation.report.weakest_link import MARGIN
from icuas26_evaluation.settings import Settings

_Candidate = tuple[str, bool, str, Finding]
"""The code at stake, whether the threshold was crossed, what was measured, and the measurement."""

_LANDINGS = {"B1": "rested at a height of", "B3": "rested at a height of", "B4": "rested off the pad's height by"}


def close_calls(run: Run, settings: Settings, playback: Playback | None) -> list[Moment]:
    """The narrowest first."""
    candidates = [*_obstacles(run), *_landings(run), *_extremes(run, settings), *_durations(run, settings)]
    candidates += _from_recording(playback) if playback else ()
    close = []
    for code, crossed, what, finding in candidates:
        measured, threshold, unit = finding.measured, finding.threshold, finding.unit or ""
        if measured is not None and threshold and (margin := abs(measured / threshold - 1)) <= MARGIN + 1e-9:
            message = f"{what} {amount(measured, unit, threshold)}; the threshold is {threshold:g} {unit}".rstrip()
            tag = f"{'' if crossed else 'not '}{'scored' if code == 'A1' else 'called'}, by {margin:.1%}"
            tone = Tone.WARN if crossed else Tone.PLAIN
            close.append((margin, moment(finding.time, code, f"{message}.", tone, finding, tag=tag)))
    return [shown for _, shown in sorted(close, key=lambda each: (each[0], each[1].time))]


def brushes(run: Run) -> list[Moment]:
    """Contacts that are in no event: voxel alarms that the mesh cleared, and crashes after a UAV's X1."""
    kinds = (
        (run.summary.near_misses, Tone.PLAIN, "near miss", "set off a voxel alarm, which the mesh cleared"),
        (run.summary.later_crashes, Tone.WARN, "later crash", "crashed again after its X1"),
    )
    found = [
        moment(each.time, "X1", f"{each.agent} {what}.", tone, each, tag=tag)
        for findings, tone, tag, what in kinds
        for each in findings
    ]
    return sorted(found, key=lambda each: each.time)


def _findings(run: Run, *codes: str) -> Iterator[tuple[Event, Finding]]:
    struck = [ruling.original for ruling in run.rulings if ruling.original and not ruling.event]
    for event in (*run.events, *struck):
        for finding in event.evidence.findings if event.code in codes else ():
            yield event, finding


def _from_recording(playback: Playback) -> Iterator[_Candidate]:
    for each in playback.strained_links:
        yield "C1/2", bool(each.cause), f"The link from {' to '.join(each.link or ())} stretched to", each
    for each in playback.highest_points:
        yield "E2", (each.measured or 0) > (each.threshold or 0), f"{each.agent} climbed to", each


def _obstacles(run: Run) -> Iterator[_Candidate]:
    for each in (*run.summary.close_passes, *run.summary.near_misses):
        yield "X1", False, f"{each.agent} passed an obstacle at", each
    for event, each in _findings(run, "X1"):
        # An X1 is logged as the threshold is crossed, so it was narrow only if the UAV then came no closer.
        if each.method == "proximity" and (least := _deepest(run, event, each)) is not None:
            deepest = (
                each if least == each.measured else replace(each, measured=least, mesh_distance=None, nearest=None)
            )
            yield "X1", True, f"{each.agent} came no closer to the obstacle than", deepest


def _deepest(run: Run, event: Event, finding: Finding) -> float | None:
    timeline, measured, threshold = run.summary.timeline, finding.measured, finding.threshold
    if not timeline or measured is None or threshold is None:
        return None
    start = int(event.timestamp / timeline.step)
    first, *later = timeline.clearance.get(str(finding.agent), ())[start:] or [None]
    inside = takewhile(lambda value: value is None or value <= threshold, later)
    least: float = min(value for value in (measured, first, *inside) if value is not None)
    return least if least < round(measured, 3) else measured


def _landings(run: Run) -> Iterator[_Candidate]:
    for event, each in _findings(run, *_LANDINGS):
        yield event.code, True, f"{each.agent} {_LANDINGS[event.code]}", each


def _extremes(run: Run, settings: Settings) -> Iterator[_Candidate]:
    glitches = {each.agent: each for _, each in _findings(run, "X1") if each.method == "glitch"}
    for name, uav in run.summary.uavs.items():
        if (lowest := uav.lowest_battery) is not None:
            finding = Finding(uav.lowest_battery_at or 0.0, name)
            finding = finding.measuring("lowest battery", lowest, settings.critical_battery, run.header.battery_unit)
            yield "T1", lowest < settings.critical_battery, f"The battery of {name} fell to", finding
        if settings.collision_method != "proximity":
            finding = glitches.get(name, Finding(run.summary.duration, name))
            finding = finding.measuring("jumps to the origin", uav.jumps, settings.glitch_threshold, "")
            yield "X1", uav.jumps >= settings.glitch_threshold, f"The jumps of {name} to the origin came to", finding


def _durations(run: Run, settings: Settings) -> Iterator[_Candidate]:
    summary, outages = run.summary, run.summary.connectivity.outages
    for outage in outages[:-1] if summary.ended_by == "C4" else outages:
        length = Finding(outage.end).measuring("outage", outage.duration, settings.disconnection_timeout, "s")
        yield "C4", False, "An outage lasted", length
    if summary.ended_by == "M2":
        length = Finding(summary.duration).measuring("mission time", summary.duration, settings.mission_timeout, "s")
        yield "M1", False, "The mission took", length
