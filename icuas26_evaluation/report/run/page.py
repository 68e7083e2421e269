"""The page of one run, from its log and, where that is at hand, its recording."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

from icuas26_evaluation.jury.log_copies import unsynced_warning
from icuas26_evaluation.ranking.marks import Mark
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.jury_text import jury_lines
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.report import pages
from icuas26_evaluation.report.run.charts import ChartReadings, RunCharts
from icuas26_evaluation.report.run.close_calls import close_calls
from icuas26_evaluation.report.run.moments import Moment, event_moments, incidents, sole_relays
from icuas26_evaluation.report.run.nearest_links import NearestLinks
from icuas26_evaluation.report.run.replay_data import ReplayData, replay_data
from icuas26_evaluation.report.run.replay_frames import NoReplayError, ReplayFrames, load_replay
from icuas26_evaluation.report.run.secrecy import (
    clearance_cap,
    public_changes,
    public_replay,
    public_run,
)
from icuas26_evaluation.report.run.verdict_words import (
    figures,
    has_ground_truth,
    network_remark,
    verdict_words,
)
from icuas26_evaluation.settings.layers import stored

_LOCAL_SETTINGS = (
    "competition_dir",
    "results_dir",
    "scoring_file",
    "charging_file",
    "agv_path_file",
    "radio_uris",
)
# None is near the links' green, orange and red.
_UAV_COLOURS = (
    "#3d9bff",
    "#b57bff",
    "#17bfd0",
    "#f472c0",
    "#c4a97a",
    "#7c83f7",
    "#8fb3c9",
    "#d946ef",
)
_CUT_SHORT = "The JSON log is cut short, so the verdict covers only the events before the cut."
_UNSYNCED = "The text log differs from the JSON log, so this verdict may be out of date."


@dataclass(frozen=True)
class _PageData:
    """What the page's script gets."""

    duration: float
    tick: float
    opens_at: float
    uavs: tuple[str, ...]
    colours: dict[str, str]
    lists: dict[str, list[Moment]]
    """By the name that the address uses."""
    readings: dict[str, ChartReadings]
    replay: ReplayData | None


def report_page(
    log: Path, run: Run, marks: Sequence[Mark], *, reveal: bool, leaderboard_link: str | None
) -> tuple[bytes, list[str]]:
    """The page, and warnings for whoever asked for it. Without `reveal`, it holds no secret."""
    settings, what_if = stored(run.header.settings, log), tuple(map(str, run.what_if))
    # The run may hold corrections from the flight's other logs, which this text log rightly lacks.
    unsynced = unsynced_warning(log, run) and unsynced_warning(log, load_run(log))
    cut_short = None if run.whole else _CUT_SHORT
    replay: ReplayFrames | None = None
    no_replay = no_replay_in_full = None
    try:
        replay = load_replay(log, run)
    except NoReplayError as error:
        no_replay, no_replay_in_full = f"No replay: {error.reason}.", f"No replay: {error}."
    warnings = list(filter(None, [unsynced, cut_short, no_replay_in_full]))

    frames, cap, name = replay.frames if replay else None, None, run.header.run_name
    if not reveal:
        # An algorithm may draw the markers that it has seen, but a suite's are no secret.
        notes = replay.notes if replay else ()
        if notes and not (run.header.practice and run.header.practice.suite):
            notes = ()
            warnings.append("The algorithm's notes could give markers away; --reveal shows them.")
        replay = replace(public_replay(replay, run.header.uavs), notes=notes) if replay else None
        run, what_if = public_run(run, settings, replay), public_changes(run.what_if)
        cap, unsynced = clearance_cap(settings), _UNSYNCED if unsynced else None
    header, charts = run.header, RunCharts(run, settings, cap)
    events = event_moments(run, NearestLinks(replay, header.uavs, settings.comm_range))
    data = _PageData(
        duration=run.summary.duration,
        tick=1 / settings.eval_rate,
        opens_at=_opening_time(run),
        uavs=header.uavs,
        colours=dict(zip(header.uavs, cycle(_UAV_COLOURS))),
        lists={
            "event": events,
            "incident": incidents(run),
            "close": close_calls(run, settings, frames, replay.hidden if replay else ()),
            "relay": sole_relays(run),
        },
        readings={chart.key: chart.readings for chart in charts.lines},
        replay=replay_data(replay, [event.time for event in events]) if replay else None,
    )
    as_json = json.dumps(data, default=_fields, separators=(",", ":"), allow_nan=False)
    html = pages.render(
        "report.html",
        header=header,
        run_name=name,
        marks=[mark.text if reveal else mark.public for mark in marks],
        summary=run.summary,
        verdict=run.verdict,
        words=verdict_words(run, what_if=bool(what_if)),
        figures=figures(run),
        network_remark=network_remark(run),
        has_ground_truth=has_ground_truth(run),
        jury_lines=jury_lines(run),
        what_if=what_if,
        reveal=reveal,
        cap=cap,
        log_name=log.name if reveal else None,
        leaderboard_link=leaderboard_link,
        warnings=list(filter(None, [unsynced, cut_short])),
        no_replay=no_replay,
        charts=charts,
        settings={
            name: value for name, value in header.settings.items() if name not in _LOCAL_SETTINGS
        },
        eval_rate=settings.eval_rate,
        data=data,
        packed_data=pages.packed(as_json.encode()),
    )
    return html, warnings


def _fields(record: object) -> dict[str, object]:
    """Faster than the log's codec, which matters with thousands of events."""
    return {name: value for name, value in vars(record).items() if value is not None}


def _opening_time(run: Run) -> float:
    """The moment that a reader most likely came for."""
    for listed in (run.verdict.reasons, run.verdict.unseen):
        if listed:
            return float(listed[0].timestamp)
    outages = run.summary.connectivity.outages
    longest = max(outages, key=lambda outage: outage.duration, default=None)
    return float(longest.start if longest else round(run.summary.duration / 2, 2))
