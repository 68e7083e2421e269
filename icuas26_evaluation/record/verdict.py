"""Whether a run counts, why not, and what could not be checked."""

from collections.abc import Iterator
from dataclasses import dataclass

from icuas26_evaluation.common.codec import StrEnum
from icuas26_evaluation.record.breaches import Breaches, Reason, Touch, Violation
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.measured import BlindSpot, UavFigures
from icuas26_evaluation.record.summary import Summary
from icuas26_evaluation.record.tally import Tally

_NOTABLE_SHARE = 0.05


class Status(StrEnum):
    """How a run stands."""

    VALID = "valid"
    VOID = "void"
    NO_START = "no_start"
    REVIEW = "review"
    """Something that could void it went unseen, so it counts only after a ruling."""


@dataclass(frozen=True)
class Verdict:
    """Whether a run counts, and why not."""

    status: Status
    valid: bool
    reasons: tuple[Reason, ...]
    """Why it is void."""
    unseen: tuple[BlindSpot, ...]
    """Why it needs a review."""
    touches: tuple[Touch, ...]
    violations: tuple[Violation, ...]
    finished: bool
    unchecked: tuple[str, ...]
    notes: tuple[str, ...]
    machine_status: Status
    """The status before any ruling."""
    ruled: bool = False
    """Whether the jury set the status. `reasons` and `unseen` then still follow from the calls."""
    annulled: bool = False
    """Void, through no fault of the team's."""


def verdict(header: Header, tally: Tally, summary: Summary, breaches: Breaches) -> Verdict:
    """A log that has no account of its blind spots is valid or void, as its release had it."""
    unseen = [each for each in summary.blind_spots or () if tally.counts(each.timestamp)]
    if summary.in_air and not tally.ending:
        message = f"The run stopped with {', '.join(summary.in_air)} in the air, so the rest of the flight went unseen."
        unseen.append(BlindSpot(summary.measured_until, None, message))
    if breaches.reasons:
        status = Status.VOID
    elif not summary.took_off and summary.blind_spots is not None:
        status = Status.NO_START
    else:
        status = Status.REVIEW if unseen else Status.VALID
    return Verdict(
        status=status,
        valid=status is Status.VALID,
        reasons=breaches.reasons,
        unseen=tuple(unseen),
        touches=breaches.touches,
        violations=breaches.violations,
        finished=tally.ending is not None,
        unchecked=(*header.notes, *_unchecked_in_world(header), *_unchecked_in_flight(header, summary)),
        notes=tuple(_notes(header, tally, summary)),
        machine_status=status,
    )


def _unchecked_in_world(header: Header) -> Iterator[str]:
    arena, settings = header.arena, header.settings
    if not arena:
        return
    if not (arena.has_map or arena.has_mesh):
        yield "Obstacles: the world has no map."
    elif settings.get("collision_method") == "glitch" or settings.get("collision_radius") == 0:
        yield "Obstacles: the proximity check is turned off."
    if not arena.bounds:
        yield "Bounds: none are set."
    if not arena.marker_count:
        yield "Markers: the world has no ground truth."
    if header.hardware:
        yield "Recharges: voltage does not show them."


def _unchecked_in_flight(header: Header, summary: Summary) -> Iterator[str]:
    if not summary.uavs:
        return
    if summary.agv_heard_at is None:
        yield "The AGV was never heard."
    if summary.agv_silent_time:
        yield f"The AGV was silent for {summary.agv_silent_time:.1f} s past the timeout, and taken to stand still."
    if gaps := summary.gaps:
        total = sum(end - start for start, end in gaps)
        yield f"{total:.1f} s were not judged in full, in {len(gaps)} gap(s) from {gaps[0][0]:.2f} s."
    for name, uav in summary.uavs.items():
        if uav.heard.first_place == "unknown":
            yield f"{name} was never heard."
        else:
            yield from _unchecked_poses(name, uav)
            yield from _unchecked_streams(name, uav, hardware=header.hardware)


def _unchecked_poses(name: str, uav: UavFigures) -> Iterator[str]:
    heard = uav.heard
    if start := {"air": "in the air", "ground": "on the ground outside the base"}.get(heard.first_place):
        yield f"{name} was already {start} when first heard."
    if heard.first_outside_bounds:
        yield f"{name} was already out of bounds when first heard."
    if heard.silent_in_flight:
        yield f"{name} was silent in flight for {heard.silent_in_flight:.1f} s past the timeout."
    if heard.silent_at_rest:
        yield f"{name} was silent at rest for {heard.silent_at_rest:.1f} s past the timeout, and taken to stay put."
    if uav.jumps:
        jumps = f"{uav.jumps} time(s) from {uav.first_jump_at or 0:.2f} s"
        yield f"{name} jumped to the origin {jumps}, as a wreck does; {heard.disbelieved:.1f} s were no evidence."
    if heard.share_without_path > _NOTABLE_SHARE:
        yield f"For {heard.share_without_path:.0%} of the poses of {name}, the path from the one before is unknown."


def _unchecked_streams(name: str, uav: UavFigures, *, hardware: bool) -> Iterator[str]:
    if uav.lowest_battery is None:
        yield f"The battery of {name} was never heard."
    if uav.heard.without_battery:
        yield f"The battery of {name} was unheard for over {uav.heard.without_battery:.1f} s."
    if hardware and not uav.heard.images:
        yield f"The camera of {name} was never heard."


def _notes(header: Header, tally: Tally, summary: Summary) -> Iterator[str]:
    if tally.ending is None:
        yield "The run is unfinished: it stopped before the referee ended it."
    elif tally.ending.code == "C4":
        yield f"A long disconnection ended the run at {tally.ending.timestamp:.2f} s."
    if tally.too_late:
        yield f"{tally.too_late} event(s) come after the ending that was set by hand, and do not count."
    if not summary.took_off:
        yield "No UAV took off."
    yield from _after_a_struck_crash(tally, summary)
    for landing in summary.hard_landings:
        yield f"{landing.agent} landed hard, at {landing.measured or 0:.1f} m/s, at {landing.time:.2f} s."
    for event in tally.breaches if header.hardware else ():
        if event.code == "T1":
            yield f"Low voltage at {event.timestamp:.2f} s (UAVs {list(event.agents)}); on hardware this voids no run."


def _after_a_struck_crash(tally: Tally, summary: Summary) -> Iterator[str]:
    """X1 shows only a UAV's first contact, which may be its slightest."""
    standing = {name for event in tally.breaches if event.code == "X1" for name in event.agents}
    for name, uav in summary.uavs.items():
        if name not in standing and uav.crash_called and (closest := uav.closest_obstacle):
            least = f"{closest.distance:.3f} m, at {closest.time:.2f} s"
            yield f"The X1 of {name} was struck; its least distance to an obstacle in the run was {least}."
    for crash in summary.later_crashes:
        if crash.agent not in standing:
            yield f"The X1 of {crash.agent} was struck, but it crashed again at {crash.time:.2f} s."
