"""The calls that came within 10% of their threshold, whether they were made or not."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from icuas26_evaluation.record.json_log import Log
from icuas26_evaluation.referee.docket import Finding, measure
from icuas26_evaluation.report.moments import Moment, amount, moment
from icuas26_evaluation.report.playback import Playback
from icuas26_evaluation.report.weakest_link import MARGIN

_Candidate = tuple[str, bool, str, Finding]
"""The code at stake, whether the threshold was crossed, what was measured, and the measurement."""

_LANDINGS = {"B1": "rested at a height of", "B3": "rested at a height of", "B4": "rested off the pad's height by"}


def close_calls(log: Log, playback: Playback | None) -> list[Moment]:
    """The narrowest first."""
    candidates = [*_obstacles(log), *_landings(log), *_extremes(log), *_durations(log), *_targets(log)]
    candidates += _from_recording(playback) if playback else ()
    close = []
    for code, crossed, what, finding in candidates:
        measured, threshold, unit = finding["measured"], finding["threshold"], finding["unit"]
        if measured is not None and threshold and (margin := abs(measured / threshold - 1)) <= MARGIN + 1e-9:
            message = f"{what} {amount(measured, unit, threshold)}; the threshold is {threshold:g} {unit}".rstrip()
            shown = moment(finding["time"], code, f"{message}.", "warn" if crossed else "plain", [finding])
            outcome = f"{'' if crossed else 'not '}{'scored' if code == 'A1' else 'called'}"
            close.append(shown | {"margin": margin, "tag": f"{outcome}, by {margin:.1%}"})
    return sorted(close, key=lambda each: (each["margin"], each["time"]))


def brushes(log: Log) -> list[Moment]:
    """Contacts that are in no event: voxel alarms that the mesh cleared, and crashes after a UAV's X1."""
    kinds = (
        ("near_misses", "plain", "near miss", "set off a voxel alarm, which the mesh cleared"),
        ("later_crashes", "warn", "later crash", "crashed again after its X1"),
    )
    found = [
        moment(each["time"], "X1", f"{each['agent']} {what}.", tone, [each]) | {"tag": tag}
        for key, tone, tag, what in kinds
        for each in log.summary[key]
    ]
    return sorted(found, key=lambda each: each["time"])


def _findings(log: Log, *codes: str) -> Iterator[tuple[dict[str, Any], Finding]]:
    struck = [ruling["original"] for ruling in log.rulings if ruling["action"] == "removed"]
    for event in (*log.events, *struck):
        for finding in event.get("evidence", {}).get("findings", ()) if event["code"] in codes else ():
            yield event, finding


def _from_recording(playback: Playback) -> Iterator[_Candidate]:
    for each in playback.strained_links:
        yield "C1/2", "cause" in each, f"The link from {' to '.join(each['link'])} stretched to", each
    for each in playback.highest_points:
        yield "E2", each["measured"] > each["threshold"], f"{each['agent']} climbed to", each


def _obstacles(log: Log) -> Iterator[_Candidate]:
    for each in (*log.summary["close_passes"], *log.summary["near_misses"]):
        yield "X1", False, f"{each['agent']} passed an obstacle at", each
    for event, each in _findings(log, "X1"):
        # An X1 is logged as the threshold is crossed, so it was narrow only if the UAV then came no closer.
        if each["method"] == "proximity" and (least := _deepest(log, event, each)) is not None:
            deeper = {"measured": least, "mesh_distance": None, "nearest": None} if least < each["measured"] else {}
            yield "X1", True, f"{each['agent']} came no closer to the obstacle than", each | deeper


def _deepest(log: Log, event: dict[str, Any], finding: Finding) -> float | None:
    if not (timeline := log.summary["timeline"]):
        return None
    start = int(event["timestamp"] / timeline["step"])
    first, *later = timeline["clearance"][finding["agent"]][start:] or [None]
    inside = takewhile(lambda value: value is None or value <= finding["threshold"], later)
    least: float = min(value for value in (finding["measured"], first, *inside) if value is not None)
    return least if least < round(finding["measured"], 3) else float(finding["measured"])


def _landings(log: Log) -> Iterator[_Candidate]:
    for event, each in _findings(log, *_LANDINGS):
        yield event["code"], True, f"{each['agent']} {_LANDINGS[event['code']]}", each


def _extremes(log: Log) -> Iterator[_Candidate]:
    settings, unit = log.run["settings"], "V" if log.run["mode"] == "hardware" else "%"
    glitches = {each["agent"]: each for _, each in _findings(log, "X1") if each["method"] == "glitch"}
    for name, uav in log.summary["uavs"].items():
        if (lowest := uav["lowest_battery"]) is not None:
            finding = {"agent": name, "time": uav["lowest_battery_at"]}
            finding |= measure("lowest battery", lowest, settings["min_battery"], unit)
            yield "T1", lowest < settings["min_battery"], f"The battery of {name} fell to", finding
        if settings["collision_method"] != "proximity":
            finding = glitches.get(name, {"agent": name, "time": log.summary["duration"]})
            jumps = measure("jumps to the origin", uav["jumps"], settings["glitch_threshold"], "")
            crossed = uav["jumps"] >= settings["glitch_threshold"]
            yield "X1", crossed, f"The jumps of {name} to the origin came to", finding | jumps


def _durations(log: Log) -> Iterator[_Candidate]:
    summary, settings = log.summary, log.run["settings"]
    outages = summary["connectivity"]["outages"]
    for outage in outages[:-1] if summary["ended_by"] == "C4" else outages:
        length = measure("outage", outage["duration"], settings.get("disconnection_timeout"), "s")
        yield "C4", False, "An outage lasted", {"time": outage["end"]} | length
    if summary["ended_by"] == "M2":
        length = measure("mission time", summary["duration"], settings.get("mission_timeout"), "s")
        yield "M1", False, "The mission took", {"time": summary["duration"]} | length


def _targets(log: Log) -> Iterator[_Candidate]:
    limit = log.run["scoring"]["target_error_limit"]
    drawn = {(event["aruco_id"], event["timestamp"]): each for event, each in _findings(log, "A1")}
    for target in log.summary["markers"]["targets_found"]:
        finding = drawn.get((target["id"], target["time"]), {}) | {"time": target["time"]}
        finding |= measure("distance from ground truth", target["error"], limit, "m")
        yield "A1", target["error"] <= limit, f"Target {target['id']} was off by", finding
