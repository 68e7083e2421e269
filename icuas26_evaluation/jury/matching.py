"""Whether two logs are of one flight, though they come from two referees, or from a bag and a recording."""

from dataclasses import dataclass
from datetime import datetime, timezone
from math import inf
from statistics import median
from unicodedata import normalize

from icuas26_evaluation.jury.same_story import tell_the_same
from icuas26_evaluation.record.events import Effect, Event, Kind
from icuas26_evaluation.record.measured import TRACE_LENGTH, Trace
from icuas26_evaluation.record.run import Run

_UNNAMED = "team"
_FEWEST_POSES = 3
_FEWEST_CALLS = 2
_AGREEING = 0.6
"""The share that two logs must have in common. Each may have lost a fifth of the messages."""
_AGREEING_AT_ANOTHER_TIME = 0.9
"""A simulator in lock-step repeats even its noise, up to where two flights part."""
_IN_STEP = 2.0
_CLOCKS_AGREE = 15.0
_LONGEST_WAIT = 120.0
"""Seconds by which two logs of one flight may have been started apart, where only their calls can be compared."""


@dataclass(frozen=True)
class SharedPoses:
    """How two logs that heard the same poses lie to each other, in seconds."""

    shift: float
    """What to add to a time in the other log."""
    clocks_apart: float
    agreement: float
    """The share of the poses that both should have picked, and did."""


def team_key(name: str) -> str:
    """Names that differ only in letter case or spacing are one team's."""
    return " ".join(normalize("NFC", name).casefold().split())


def same_flight(run: Run, other: Run) -> float | None:
    """For logs of one flight, the seconds to add to a time in `other` to get that moment in `run`. Else None."""
    if _same_input(run, other):
        return None if _one_script_of_two_teams(run, other) else 0.0
    if run.header.practice or other.header.practice:  # an episode has one referee, and a seed repeats its poses
        return None
    noisy, both_files = _are_noisy(run, other), bool(run.header.source_file and other.header.source_file)
    if both_files and not noisy and (_teams_differ(run, other) or _task(run) != _task(other)):
        return None
    if shared := shared_poses(run, other):
        shift = shared.shift if _heard_together(run, other, shared, both_files=both_files) else None
    elif run.header.hardware and other.header.hardware and (noisy or not both_files):
        return _shift_of_calls(run, other)  # a lab has two kinds of pose: the on-board and the motion capture's
    else:
        shift = None if has_trace(run) and has_trace(other) else _shift_of_calls(run, other)
    # Anyone can make a file, and made ones share their paths and their clocks. Only their calls tell them apart.
    is_comparable = both_files and _task(run) == _task(other)
    return None if shift is None or (is_comparable and not tell_the_same(run, other, shift)) else shift


def look_alike(run: Run, other: Run) -> bool:
    """Whether logs that are not of one flight have more in common than two real flights can."""
    return _same_input(run, other) or (_are_noisy(run, other) and bool(shared_poses(run, other)))


def _same_input(run: Run, other: Run) -> bool:
    checksums = {each.checksum for each in (run.header.source_file, other.header.source_file) if each} - {None}
    return bool(run.header.flight) and run.header.flight == other.header.flight and len(checksums) < 2


def _one_script_of_two_teams(run: Run, other: Run) -> bool:
    ours, theirs = run.header.source_file, other.header.source_file
    two_files = ours and theirs and ours.checksum and theirs.checksum and ours.path != theirs.path
    return bool(two_files) and not _are_noisy(run, other) and _teams_differ(run, other)


def _teams_differ(run: Run, other: Run) -> bool:
    """By the names that they were judged under, so that a ruling never joins two flights."""
    names = {team_key(each.header.entered_as or each.header.team) for each in (run, other)}
    return len(names - {_UNNAMED}) > 1


def _task(run: Run) -> tuple[object, ...]:
    return run.header.world, run.header.mode, run.header.uavs, run.header.settings.get("comm_range")


def _heard_together(run: Run, other: Run, shared: SharedPoses, *, both_files: bool) -> bool:
    shorter = min(run.summary.measured_until, other.summary.measured_until)
    same_team = not team_keys(run).isdisjoint(team_keys(other))
    ours, theirs = _claims(run), _claims(other)
    claims_fit = ours <= theirs or theirs <= ours
    if not _are_noisy(run, other):
        same_time = shared.clocks_apart <= max(shorter / 2, _IN_STEP)
        alike = ours == theirs or (same_team and claims_fit)
        return same_time and alike and not _come_home_apart(run, other, shared.shift)
    if shared.clocks_apart <= max(shorter, _CLOCKS_AGREE):
        return same_team or claims_fit
    # Noise never repeats, so a wrong clock or a bag that is played to a referee cannot hide a flight.
    clocks_may_err = not both_files or shared.clocks_apart == inf
    return clocks_may_err and same_team and claims_fit and shared.agreement >= _AGREEING_AT_ANOTHER_TIME


def team_keys(run: Run) -> set[str]:
    """The names that a log has gone by."""
    return {team_key(run.header.team), team_key(run.header.entered_as or run.header.team)}


def has_trace(run: Run) -> bool:
    """False for format 1, and for a flight that barely left the floor."""
    return bool(run.summary.trace and len(run.summary.trace.digests) >= _FEWEST_POSES)


def _are_noisy(*runs: Run) -> bool:
    return all(run.summary.trace and run.summary.trace.jitters for run in runs)


def shared_poses(run: Run, other: Run) -> SharedPoses | None:
    """None unless the two heard the same poses, to the last bit, for as long as both were listening."""
    ours, theirs = run.summary.trace, other.summary.trace
    if not (ours and theirs):
        return None
    here, there = _by_digest(ours), _by_digest(theirs)
    if len(shared := here.keys() & there.keys()) < _FEWEST_POSES:
        return None
    shift = median(here[each][0] - there[each][0] for each in shared)
    lag = median(here[each][1] - there[each][1] for each in shared)
    if not (ours.jitters and theirs.jitters):
        shared = {each for each in shared if abs(here[each][1] - there[each][1] - lag) <= _IN_STEP}
    # Above its highest hash, a full trace does not say what was heard.
    highest = min(max(each) if len(each) == TRACE_LENGTH else inf for each in (here, there))
    start, end = max(shift, 0.0), min(run.summary.measured_until, other.summary.measured_until + shift)
    due = {each for each, (time, _) in here.items() if start <= time <= end and each <= highest}
    due |= {each for each, (time, _) in there.items() if start <= time + shift <= end and each <= highest}
    if len(shared) < max(_AGREEING * len(due), _FEWEST_POSES):
        return None
    return SharedPoses(round(shift, 2), _apart(run, other, lag), len(shared) / len(due | shared))


def _by_digest(trace: Trace) -> dict[int, tuple[float, float]]:
    return dict(zip(trace.digests, zip(trace.times, trace.heard_after, strict=False), strict=False))


def _come_home_apart(run: Run, other: Run, shift: float) -> bool:
    both_home = run.summary.ended_by == other.summary.ended_by == Kind.MISSION_COMPLETE.code
    return both_home and abs(run.summary.duration - other.summary.duration - shift) > _IN_STEP


def _claims(run: Run) -> set[object]:
    """What was reported, and what went wrong. The order of near-simultaneous calls is the listener's."""
    calls = run.machine_calls
    reports = {each.aruco_id: each.message for each in calls if each.aruco_id is not None}
    return {*reports.values(), *(each.code for each in calls if each.kind.effect not in (Effect.NONE, Effect.ENDS))}


def _shift_of_calls(run: Run, other: Run) -> float | None:
    if run.header.world != other.header.world or team_keys(run).isdisjoint(team_keys(other)):
        return None
    if _apart(run, other, 0.0) > min(run.summary.measured_until, other.summary.measured_until, _LONGEST_WAIT):
        return None
    ours, theirs = _first_calls(run), _first_calls(other)
    offsets = [ours[each].timestamp - theirs[each].timestamp for each in ours.keys() & theirs.keys()]
    if len(offsets) < _FEWEST_CALLS:
        return None
    shift = median(offsets)
    in_step = sum(abs(each - shift) <= _IN_STEP / 4 for each in offsets)
    return round(shift, 2) if in_step >= _AGREEING * len(ours.keys() | theirs.keys()) else None


def _first_calls(run: Run) -> dict[tuple[str, object], Event]:
    """By code and UAV or message. Warnings and links depend on the listener and on its settings."""
    calls = [each for each in reversed(run.machine_calls) if each.type not in ("warning", "connectivity")]
    return {(each.code, subject): each for each in calls for subject in each.agents or [each.message]}


def _apart(run: Run, other: Run, lag: float) -> float:
    """How far the two clocks put a moment apart that `run` heard `lag` seconds later after its start."""
    try:
        ours, theirs = (datetime.fromisoformat(each.header.dated) for each in (run, other))
    except ValueError:
        return inf
    return abs((_in_utc(ours) - _in_utc(theirs)).total_seconds() + lag)


def _in_utc(time: datetime) -> datetime:
    return time.replace(tzinfo=time.tzinfo or timezone.utc)
