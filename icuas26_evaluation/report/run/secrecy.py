"""A run and its replay without the organiser's secrets.

The secrets are the places of the markers and the pads, and an arena's seed. A public page is made
from what these functions return, so no template can give away more.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, nan

import numpy as np

from icuas26_evaluation.common.text import counted
from icuas26_evaluation.edges.links import LOWEST_ANCHOR
from icuas26_evaluation.edges.proximity import APRON, ZONE_DEPTH
from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.record.evidence import (
    Evidence,
    Finding,
    LinkFinding,
    PadFinding,
    PairFinding,
)
from icuas26_evaluation.record.header import Header, Practice, SettingChange
from icuas26_evaluation.record.jury import Decision, InactiveCorrection, Jury, Ruling
from icuas26_evaluation.record.measured import Closest, Series, UavFigures
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.summary import Summary
from icuas26_evaluation.record.tally import Find, MarkerFigures
from icuas26_evaluation.record.verdict import Verdict
from icuas26_evaluation.report.run.replay_frames import HiddenInterval, ReplayFrames, is_hidden
from icuas26_evaluation.report.run.silhouette import without_shelves
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.schema import PARAMETERS
from icuas26_evaluation.sources.recording.frames import Frames
from icuas26_evaluation.sources.recording.scenery import Scenery
from icuas26_evaluation.world.model import Pad

# pillars_1 comes with this package, so it is no secret.
_SEED_IN_NAME = re.compile(r"(pillars(?!_1(?!\d))|generated|seed)[_-]?\d+", re.IGNORECASE)
_LAPSED = "it does not fit this judging"
_PUBLIC_FIELDS = {
    *("time", "agent", "quantity", "measured", "threshold", "unit", "link", "cause", "method"),
    *("other", "place", "outside_base_by", "first_jump_at", "received"),
}
"""Of a finding. The replay takes its positions from the frames."""
_REPORTED = {
    Kind.TARGET_FOUND: "Target marker ID {} found.",
    Kind.LANDING_MARKER_FOUND: "Landing platform marker ID {} found.",
    Kind.DECOY_FOUND: "Decoy marker ID {} found.",
    Kind.NO_SUCH_MARKER: "Aruco ID {} reported.",
}


def without_seed(name: str) -> str:
    """A world's name, or a text with one, less the seed that an arena may be named after."""
    return _SEED_IN_NAME.sub(r"\1", name)


def clearance_cap(settings: Settings) -> float:
    """The longest distance to an obstacle that is public. Longer ones would locate the shelves."""
    return 2 * settings.collision_radius


def public_run(run: Run, settings: Settings, replay: ReplayFrames | None) -> Run:
    """It holds no coordinates, no marker's error, no file's name or hash, and no other team.

    Nor does it hold a distance to a UAV that the public `replay` hides.
    """
    header = run.header
    visitors = (name for name, uav in run.summary.uavs.items() if uav.pad_time)
    hidden = replay.hidden if replay else tuple(HiddenInterval(uav, 0.0, inf) for uav in visitors)

    def is_public(ruling: Ruling) -> bool:
        events = filter(None, (ruling.original, ruling.event))
        return not any(_is_over_pad(event, hidden) for event in events)

    def inactive(
        corrections: Sequence[InactiveCorrection], why: str = ""
    ) -> tuple[InactiveCorrection, ...]:
        return tuple(
            InactiveCorrection(_ruling(correction.ruling, hidden), why or correction.why)
            for correction in corrections
            if is_public(correction.ruling)
        )

    events = (event for event in run.events if not _is_over_pad(event, hidden))
    return replace(
        run,
        header=_header(header),
        events=tuple(_event(event, hidden) for event in events),
        summary=_summary(run.summary, clearance_cap(settings), hidden),
        verdict=_verdict(run.verdict, header),
        rulings=tuple(_ruling(ruling, hidden) for ruling in run.rulings if is_public(ruling)),
        jury=Jury(
            tuple(_decision(decision, header.team) for decision in run.jury.decisions),
            inactive(run.jury.lapsed, _LAPSED),
            inactive(run.jury.withdrawn),
        ),
    )


def public_changes(changes: tuple[SettingChange, ...]) -> tuple[str, ...]:
    """Of a what-if. A change of the world or of a file is named without its values."""
    return tuple(
        str(change) if _is_rule(change.name) else f"a change of {change.name}" for change in changes
    )


def public_replay(replay: ReplayFrames, uavs: tuple[str, ...]) -> ReplayFrames:
    """No markers, pads or shelves, and a UAV that visits a pad stands still on the way there."""
    site, frames = replay.scenery.site, replay.frames
    boxes, triangles = replay.scenery.boxes, replay.scenery.triangles
    if site.pads:
        boxes, triangles = without_shelves(boxes, site), triangles[:0]
    positions, hidden = frames.positions.copy(), []
    times = [*frames.times.round(2).tolist(), inf]
    for node, uav in enumerate(uavs):
        for first, end in _visits(frames, node, site.pads):
            positions[first:end, node] = positions[first - 1, node] if first else nan
            hidden.append(HiddenInterval(uav, times[first], times[end]))
    # On a pad, a UAV links from the pad's centre.
    offsets = np.zeros_like(positions)
    offsets[:, :, 2] = np.fmax(LOWEST_ANCHOR - positions[:, :, 2], 0.0)
    scenery = Scenery(replace(site, pads=(), markers=()), boxes, triangles)
    frames = replace(frames, positions=positions, anchor_offsets=offsets)
    return ReplayFrames(scenery, frames, tuple(hidden))


def _visits(frames: Frames, node: int, pads: tuple[Pad, ...]) -> Iterator[tuple[int, int]]:
    """The ranges of frames around each stay at a pad.

    They follow a grid of metres, so their ends locate nothing.
    """
    path = frames.positions[:, node]
    cells, hidden = np.floor(path[:, :2]), np.zeros(len(path), dtype=bool)
    for pad in pads:
        square = pad.square
        low, high = np.array([square.x_min, square.y_min]), np.array([square.x_max, square.y_max])
        over = ((path[:, :2] >= low - APRON) & (path[:, :2] <= high + APRON)).all(axis=1)
        at_pad = over & (np.abs(path[:, 2] - pad.height) <= ZONE_DEPTH)
        if at_pad.any():
            near = ((cells >= np.floor(low) - 1) & (cells <= np.floor(high) + 1)).all(axis=1)
            approach = np.cumsum(~near)
            hidden |= near & np.isin(approach, approach[at_pad])
    edges = np.flatnonzero(np.diff(hidden, prepend=False, append=False)).tolist()
    return zip(edges[0::2], edges[1::2], strict=True)


def _is_rule(setting: str) -> bool:
    return setting in PARAMETERS and PARAMETERS[setting].decides


def _header(header: Header) -> Header:
    is_in_suite = header.practice and header.practice.suite  # whose seeds are public
    return Header(
        version=header.version,
        team=header.team,
        world=header.world if is_in_suite else without_seed(header.world),
        mode=header.mode,
        uavs=header.uavs,
        source="",
        started_at=header.started_at,
        settings={name: value for name, value in header.settings.items() if _is_rule(name)},
        arena=replace(header.arena, notes=()) if header.arena else None,
        scoring=header.scoring,
        practice=Practice(None, {}) if header.practice else None,
    )


def _verdict(verdict: Verdict, header: Header) -> Verdict:
    """Remarks on the source are free text, which may name any file."""
    unchecked = [line for line in verdict.unchecked if line not in header.notes]
    if header.notes:
        remarks = counted(len(header.notes), "remark")
        unchecked.insert(0, f"The jury's copy has {remarks} on what the input lacked.")
    return replace(verdict, unchecked=tuple(unchecked))


def _event(event: Event, hidden: Sequence[HiddenInterval]) -> Event:
    evidence = event.evidence
    if event.kind in _REPORTED:  # a good report is as good as the truth
        message = _REPORTED[event.kind].format(event.aruco_id)
        return replace(
            event, message=message, distance=nan, evidence=Evidence(ruling=evidence.ruling)
        )
    findings = _findings(evidence.findings, hidden)
    return replace(event, evidence=replace(evidence, findings=findings))


def _findings(findings: Sequence[Finding], hidden: Sequence[HiddenInterval]) -> tuple[Finding, ...]:
    return tuple(
        _finding(replace(finding, measured=None) if _locates(finding, hidden) else finding)
        for finding in findings
    )


def _is_over_pad(event: Event, hidden: Sequence[HiddenInterval]) -> bool:
    """A proximity warning may put a hidden UAV right under one that is shown."""
    if event.kind is not Kind.TOO_CLOSE or not hidden:
        return False
    return all(_locates(pair, hidden) for pair in event.evidence.findings)  # one by hand has none


def _locates(finding: Finding, hidden: Sequence[HiddenInterval]) -> bool:
    if isinstance(finding, PairFinding):
        return is_hidden(hidden, (finding.agent, finding.other), finding.time)
    return isinstance(finding, LinkFinding) and is_hidden(hidden, finding.link, finding.time)


def _finding(finding: Finding) -> Finding:
    if isinstance(finding, PadFinding):
        return Finding(finding.time, finding.agent)
    public = {
        name: value
        for name, value in vars(finding).items()
        if name in _PUBLIC_FIELDS and value is not None
    }
    if not finding.agent:  # then it is a marker's report that was received
        public.pop("received", None)
    return Finding.variant_with(public)(**public)


def _summary(summary: Summary, cap: float, hidden: Sequence[HiddenInterval]) -> Summary:
    def closest(true: Closest | None) -> Closest | None:
        if true is None:
            return None
        return Closest(true.distance, true.time) if true.distance < cap else Closest(cap, 0.0)

    def figures(name: str, uav: UavFigures) -> UavFigures:
        if (nearest := uav.closest_uav) and is_hidden(hidden, (name, nearest.other), nearest.time):
            nearest = None
        return replace(uav, closest_obstacle=closest(uav.closest_obstacle), closest_uav=nearest)

    def capped(series: Series) -> Series:
        return tuple(None if value is None else min(value, cap) for value in series)

    if timeline := summary.timeline:
        clearance = {name: capped(series) for name, series in timeline.clearance.items()}
        timeline = replace(timeline, clearance=clearance)
    return replace(
        summary,
        uavs={name: figures(name, uav) for name, uav in summary.uavs.items()},
        near_misses=_findings(summary.near_misses, hidden),
        close_passes=_findings(summary.close_passes, hidden),
        later_crashes=_findings(summary.later_crashes, hidden),
        unlogged_touches=_findings(summary.unlogged_touches, hidden),
        hard_landings=_findings(summary.hard_landings, hidden),
        trace=None,
        agv_route=None,
        timeline=timeline,
        markers=_markers(summary.markers),
    )


def _markers(markers: MarkerFigures) -> MarkerFigures:
    def plain(finds: tuple[Find, ...]) -> tuple[Find, ...]:
        return tuple(Find(find.id, None, find.time) for find in finds)

    return MarkerFigures(
        targets_found=plain(markers.targets_found),
        targets_missed=markers.targets_missed,
        mean_target_error=None,
        landing_markers_found=plain(markers.landing_markers_found),
        decoys_reported=plain(markers.decoys_reported),
        unknown_ids_reported=plain(markers.unknown_ids_reported),
    )


def _ruling(ruling: Ruling, hidden: Sequence[HiddenInterval]) -> Ruling:
    original = _event(ruling.original, hidden) if ruling.original else None
    event = _event(ruling.event, hidden) if ruling.event else None
    shown = original or event
    return replace(ruling, line=shown.line if shown else "", original=original, event=event)


def _decision(decision: Decision, team: str) -> Decision:
    """A name that was given and then taken back is another team's."""
    return replace(decision, team="another") if decision.team not in (None, team) else decision
