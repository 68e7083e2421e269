"""Whether a run counts, why not, and what could not be checked."""

from collections.abc import Iterator
from dataclasses import dataclass

from icuas26_evaluation.common.codec import StrEnum
from icuas26_evaluation.record.breaches import Breaches, Reason, Touch, Violation
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Place
from icuas26_evaluation.record.header import Header, calls_collisions
from icuas26_evaluation.record.measured import BlindSpot, RefereeExit, UavFigures
from icuas26_evaluation.record.review import ReviewReason
from icuas26_evaluation.record.summary import Summary
from icuas26_evaluation.record.tally import Tally

_NOTABLE_SHARE = 0.05
_ODD_STARTS = {Place.AIR: "in the air", Place.GROUND: "on the ground outside the base"}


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
    """Why it needs a review. `ReviewReason` lists all that can be here."""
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
    """A run is void, or else never started, or else under review, or else valid.

    No call can be trusted if the real publisher is unknown, so such a run is under review anyway.
    A log that has no account of its blind spots is valid or void, as its release had it.
    """
    unseen = [spot for spot in summary.blind_spots or () if tally.counts(spot.timestamp)]
    if summary.in_air and not tally.ending:
        flying = ", ".join(summary.in_air)
        unseen.append(ReviewReason.RUN_STOPPED.at(summary.measured_until, uavs=flying))
    elif summary.referee_exit is RefereeExit.KILLED and not tally.ending:
        unseen.append(ReviewReason.REFEREE_KILLED.at(summary.measured_until))
    if summary.mixed_publishers and unseen:
        status = Status.REVIEW
    elif breaches.reasons:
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
        unchecked=(
            *header.notes,
            *_unchecked_in_world(header),
            *_unchecked_in_flight(header, summary),
        ),
        notes=tuple(_notes(header, tally, summary)),
        machine_status=status,
    )


def _unchecked_in_world(header: Header) -> Iterator[str]:
    arena, settings = header.arena, header.settings
    if not arena:
        return
    if not calls_collisions(settings):
        yield "Collisions: all collision calls (X1, X2, X3 and touches) are turned off."
    elif not (arena.has_map or arena.has_mesh):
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
    if silent := summary.agv_silent_time:
        yield f"The AGV was silent for {silent:.1f} s past the timeout, and taken to stand still."
    if gaps := summary.gaps:
        total, first = sum(end - start for start, end in gaps), gaps[0][0]
        yield f"{total:.1f} s were not judged in full, in {len(gaps)} gap(s) from {first:.2f} s."
    for name, uav in summary.uavs.items():
        if uav.heard.first_place is Place.UNKNOWN:
            yield f"{name} was never heard."
        else:
            yield from _unchecked_poses(name, uav)
            yield from _unchecked_streams(name, uav, hardware=header.hardware)


def _unchecked_poses(name: str, uav: UavFigures) -> Iterator[str]:
    heard = uav.heard
    if start := _ODD_STARTS.get(heard.first_place):
        yield f"{name} was already {start} when first heard."
    if heard.first_outside_bounds:
        yield f"{name} was already out of bounds when first heard."
    if heard.silent_in_flight:
        yield f"{name} was silent in flight for {heard.silent_in_flight:.1f} s past the timeout."
    if heard.silent_at_rest:
        yield (
            f"{name} was silent at rest for {heard.silent_at_rest:.1f} s past the timeout, "
            "and taken to stay put."
        )
    if uav.jumps:
        yield (
            f"{name} jumped to the origin {uav.jumps} time(s) from {uav.first_jump_at or 0:.2f} s, "
            f"as a wreck does; {heard.disbelieved:.1f} s were no evidence."
        )
    if (share := heard.share_without_path) > _NOTABLE_SHARE:
        yield f"For {share:.0%} of the poses of {name}, the path from the one before is unknown."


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
    elif tally.ending.kind is Kind.OUTAGE_TIMEOUT:
        yield f"A long disconnection ended the run at {tally.ending.timestamp:.2f} s."
    if count := tally.too_late:
        yield f"{count} event(s) come after the ending that was set by hand, and do not count."
    if not summary.took_off:
        yield "No UAV took off."
    yield from _notes_on_struck_collisions(tally, summary)
    for landing in summary.hard_landings:
        speed = landing.measured or 0
        yield f"{landing.agent} landed hard, at {speed:.1f} m/s, at {landing.time:.2f} s."
    for event in tally.breaches:
        if header.hardware and event.kind is Kind.LOW_BATTERY:
            yield (
                f"Low voltage at {event.timestamp:.2f} s (UAVs {list(event.agents)}); "
                "on hardware this voids no run."
            )


def _notes_on_struck_collisions(tally: Tally, summary: Summary) -> Iterator[str]:
    """X1 shows only a UAV's first contact, which may be its slightest."""
    collisions = [event for event in tally.breaches if event.kind is Kind.COLLISION]
    with_x1 = {name for event in collisions for name in event.agents}
    for name, uav in summary.uavs.items():
        if name not in with_x1 and uav.crash_called and (closest := uav.closest_obstacle):
            yield (
                f"The X1 of {name} was struck; its least distance to an obstacle in the run was "
                f"{closest.distance:.3f} m, at {closest.time:.2f} s."
            )
    for crash in summary.later_crashes:
        if crash.agent not in with_x1:
            yield f"The X1 of {crash.agent} was struck, but it crashed again at {crash.time:.2f} s."
