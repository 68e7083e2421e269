"""Whether a run counts, why not, and what could not be checked. Standard library only."""

from collections.abc import Iterator
from typing import Any

from icuas26_evaluation.record.events import BREACHES
from icuas26_evaluation.record.tally import Tally

_NOTABLE_SHARE = 0.05


def verdict(run: dict[str, Any], tally: Tally, summary: dict[str, Any]) -> dict[str, Any]:
    # Real voltage sags under load, so on hardware T1 calls the drones home but voids nothing.
    voiding = [event for event in tally.breaches if not (event["code"] == "T1" and run["mode"] == "hardware")]
    reasons = [
        {"code": e["code"], "timestamp": e["timestamp"], "reason": BREACHES[e["code"]], "message": e["message"]}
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
    if summary["agv_silent_time"]:
        yield f"The AGV was silent for {summary['agv_silent_time']:.1f} s past the timeout, and taken to stand still."
    if gaps := summary["gaps"]:
        total = sum(end - start for start, end in gaps)
        yield f"{total:.1f} s were not judged in full, in {len(gaps)} gap(s) from {gaps[0][0]:.2f} s."
    for name, uav in summary["uavs"].items():
        if uav["heard"]["first_place"] == "unknown":
            yield f"{name} was never heard."
        else:
            yield from _unchecked_poses(name, uav)
            yield from _unchecked_streams(name, uav, hardware=run["mode"] == "hardware")


def _unchecked_poses(name: str, uav: dict[str, Any]) -> Iterator[str]:
    heard = uav["heard"]
    if start := {"air": "in the air", "ground": "on the ground outside the base"}.get(heard["first_place"]):
        yield f"{name} was already {start} when first heard."
    if heard["first_outside_bounds"]:
        yield f"{name} was already out of bounds when first heard."
    if heard["silent_in_flight"]:
        yield f"{name} was silent in flight for {heard['silent_in_flight']:.1f} s past the timeout."
    if heard["silent_at_rest"]:
        yield f"{name} was silent at rest for {heard['silent_at_rest']:.1f} s past the timeout, and taken to stay put."
    if uav["jumps"]:
        jumps = f"{uav['jumps']} time(s) from {uav['first_jump_at']:.2f} s"
        yield f"{name} jumped to the origin {jumps}, as a wreck does; {heard['disbelieved']:.1f} s were no evidence."
    if heard["share_without_path"] > _NOTABLE_SHARE:
        yield f"For {heard['share_without_path']:.0%} of the poses of {name}, the path from the one before is unknown."


def _unchecked_streams(name: str, uav: dict[str, Any], *, hardware: bool) -> Iterator[str]:
    if uav["lowest_battery"] is None:
        yield f"The battery of {name} was never heard."
    if uav["heard"]["without_battery"]:
        yield f"The battery of {name} was unheard for over {uav['heard']['without_battery']:.1f} s."
    if hardware and not uav["heard"]["images"]:
        yield f"The camera of {name} was never heard."


def _notes(run: dict[str, Any], tally: Tally, summary: dict[str, Any]) -> Iterator[str]:
    if tally.ending is None:
        yield "The run is unfinished: it stopped without M1, M2 or C4."
    elif tally.ending["code"] == "C4":
        yield f"A long disconnection ended the run at {tally.ending['timestamp']:.2f} s."
    if tally.too_late:
        yield f"{tally.too_late} event(s) come after the ending that was set by hand, and do not count."
    if not took_off(summary):
        yield "No UAV took off."
    yield from _after_a_struck_crash(tally, summary)
    for event in tally.breaches if run["mode"] == "hardware" else ():
        if event["code"] == "T1":
            yield f"Low voltage at {event['timestamp']:.2f} s (UAVs {event['agents']}); on hardware this voids no run."


def took_off(summary: dict[str, Any]) -> bool:
    """True also where nothing was measured."""
    return not summary["uavs"] or any(uav["has_flown"] for uav in summary["uavs"].values())


def _after_a_struck_crash(tally: Tally, summary: dict[str, Any]) -> Iterator[str]:
    """X1 shows only a UAV's first contact, which may be its slightest."""
    standing = {name for event in tally.breaches if event["code"] == "X1" for name in event["agents"]}
    for name, uav in summary["uavs"].items():
        if name not in standing and uav["crash_called"] and (closest := uav["closest_obstacle"]):
            least = f"{closest['distance']:.3f} m, at {closest['time']:.2f} s"
            yield f"The X1 of {name} was struck; its least distance to an obstacle in the run was {least}."
    for crash in summary["later_crashes"]:
        if crash["agent"] not in standing:
            yield f"The X1 of {crash['agent']} was struck, but it crashed again at {crash['time']:.2f} s."
