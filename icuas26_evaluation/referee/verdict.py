"""Whether a run counts, why not, and what could not be checked. Standard library only."""

from collections.abc import Iterator
from typing import Any

from icuas26_evaluation.referee.tally import Tally

_REASONS = {
    "X1": "crash",
    "T1": "battery below the minimum",
    "E2": "flight out of bounds",
    "B3": "landing outside the base and the pads",
}
_STALE_BATTERY = 10.0


def verdict(run: dict[str, Any], tally: Tally, summary: dict[str, Any]) -> dict[str, Any]:
    # Real voltage sags under load, so on hardware T1 calls the drones home but voids nothing.
    voiding = [event for event in tally.breaches if not (event["code"] == "T1" and run["mode"] == "hardware")]
    reasons = [
        {"code": e["code"], "timestamp": e["timestamp"], "reason": _REASONS[e["code"]], "message": e["message"]}
        for e in voiding
    ]
    return {
        "valid": not reasons,
        "reasons": reasons,
        "finished": tally.ending is not None,
        "violations": list(_violations(summary)),
        "unchecked": [*run["notes"], *_unchecked_in_world(run), *_unchecked_in_flight(run, summary)],
        "notes": list(_notes(run, tally, summary)),
    }


def _violations(summary: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, uav in summary["uavs"].items():
        times = uav["recharge_times"] if uav["recharges"] else []
        for count, time in enumerate(times[1:], start=2):
            yield {"timestamp": round(time, 2), "message": f"{name} made recharge {count}; one is allowed."}


def _unchecked_in_world(run: dict[str, Any]) -> Iterator[str]:
    arena, settings = run["arena"], run["settings"]
    if not arena:
        return
    if not arena["has_map"]:
        yield "Obstacles: the world has no map."
    elif settings["collision_method"] == "glitch" or not settings["collision_radius"]:
        yield "Obstacles: the proximity check is turned off."
    if not arena["bounds"]:
        yield "Bounds: none are set."
    if not arena["marker_count"]:
        yield "Markers: the world has no ground truth."
    if run["mode"] == "hardware":
        yield "Recharges: voltage does not show them."


def _unchecked_in_flight(run: dict[str, Any], summary: dict[str, Any]) -> Iterator[str]:
    if not summary["uavs"]:
        return
    if summary["agv_heard_at"] is None:
        yield "The AGV was never heard."
    if gaps := summary["gaps"]:
        total = sum(end - start for start, end in gaps)
        yield f"{total:.1f} s were not judged in full, in {len(gaps)} gap(s) from {gaps[0][0]:.2f} s."
    for name, uav in summary["uavs"].items():
        if not uav["heard"]:
            yield f"{name} was never heard."
            continue
        if (last := uav["battery_last_heard_at"]) is None:
            yield f"The battery of {name} was never heard."
        elif summary["measured_until"] - last > _STALE_BATTERY:
            yield f"The battery of {name} was not heard after {last:.2f} s."
        if uav["silent_in_flight"]:
            yield f"{name} was silent in flight for {uav['silent_in_flight']:.1f} s past the timeout."
        if run["mode"] == "hardware" and not uav["images_heard"]:
            yield f"The camera of {name} was never heard."
        if uav["started_outside_bounds"]:
            yield f"{name} was already out of bounds when first heard."


def _notes(run: dict[str, Any], tally: Tally, summary: dict[str, Any]) -> Iterator[str]:
    if tally.ending is None:
        yield "The run is unfinished: it stopped without M1, M2 or C4."
    elif tally.ending["code"] == "C4":
        yield f"A long disconnection ended the run at {tally.ending['timestamp']:.2f} s."
    standing = {name for event in tally.breaches if event["code"] == "X1" for name in event["agents"]}
    for crash in summary["later_crashes"]:
        if crash["agent"] not in standing:
            yield f"The X1 of {crash['agent']} was struck, but it crashed again at {crash['time']:.2f} s."
    for event in tally.breaches if run["mode"] == "hardware" else ():
        if event["code"] == "T1":
            yield f"Low voltage at {event['timestamp']:.2f} s (UAVs {event['agents']}); on hardware this voids no run."
