"""The summary and the verdict, from the events and from what was measured. Standard library only."""

from typing import Any

from icuas26_evaluation.record.score import Scoring, score
from icuas26_evaluation.record.tally import Tally
from icuas26_evaluation.record.verdict import verdict

NOTHING_MEASURED: dict[str, Any] = {
    "measured_until": 0.0,
    "gaps": [],
    "agv_heard_at": None,
    "agv_silent_time": 0.0,
    "mission_done_at": None,
    "uavs": {},
    "near_misses": [],
    "close_passes": [],
    "later_crashes": [],
    "timeline": None,
}


def conclude(run: dict[str, Any], tally: Tally, measured: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """`measured` is `Logger.measured()`, or an earlier summary of the same run."""
    kept = {key: measured[key] for key in NOTHING_MEASURED}
    duration = tally.ending["timestamp"] if tally.ending else max(kept["measured_until"], tally.last_timestamp)
    derived = {
        "duration": duration,
        "ended_by": tally.ending["code"] if tally.ending else None,
        "connectivity": tally.connectivity(duration, kept["gaps"], kept["agv_heard_at"]),
        "markers": tally.markers(run["arena"]["target_ids"] if run["arena"] else ()),
    }
    summary = derived | {"score": score(derived | kept, Scoring(**run["scoring"]))} | kept
    return summary, verdict(run, tally, summary)
