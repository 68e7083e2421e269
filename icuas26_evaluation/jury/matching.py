"""Whether two captures are of one flight. It is asked once, and the ledger keeps the answer.

A bag carries the live referee's id. Without a shared id, poses decide: every log keeps a trace of
a few hashed poses, and all who heard the same messages keep the same ones. A real estimator's
noise never repeats, so shared noisy poses prove one flight, or else a replay. A script's poses
do repeat, so there the teams, the clocks and the calls must agree as well.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timezone
from math import inf
from statistics import median

from icuas26_evaluation.jury.entries import Doubt, Matched
from icuas26_evaluation.jury.teams import is_named, team_key, teams_differ
from icuas26_evaluation.record.events import Effect, Kind
from icuas26_evaluation.record.evidence import Place
from icuas26_evaluation.record.measured import TRACE_LENGTH, RefereeExit, Trace
from icuas26_evaluation.record.run import Run

_FEWEST_POSES = 3
_FEWEST_CALLS = 2
_AGREEING = 0.6
"""The share that two logs must have in common. Each may have lost a fifth of the messages."""
_AGREEING_AT_ANOTHER_TIME = 0.9
"""A simulator in lock-step repeats even its noise, up to where two flights part."""
_IN_STEP = 2.0
"""Seconds. It is also how long a listener that joins late takes to call what it finds."""
_SAME_CALL = 0.75
_CLOCKS_AGREE = 15.0
_LONGEST_WAIT = 120.0
"""Seconds by which two logs of one flight may start apart, where only calls can be compared."""
_LONGEST_RESTART = 600.0


@dataclass(frozen=True)
class SharedPoses:
    """How two logs that heard the same poses lie to each other, in seconds."""

    shift: float
    """What to add to a time in the other log."""
    clocks_apart: float
    agreement: float
    """The share of the poses that both should have picked, and did."""


def match(run: Run, other: Run) -> Matched | None:
    """None for two captures that have nothing to do with each other."""

    def answer(shift: float, *, one_flight: bool, doubt: Doubt | None = None) -> Matched:
        return Matched(run.header.capture, other.header.capture, one_flight, shift, doubt)

    shared, same_id = shared_poses(run, other), _have_one_id(run, other)
    if shared and _heard_together(run, other, shared, same_id=same_id):
        return answer(shared.shift, one_flight=True)
    shift = shared.shift if shared else start_offset(run, other)
    if shared:
        is_suspect = same_id or _are_noisy(run, other)
        return answer(shift, one_flight=False, doubt=Doubt.REPLAY) if is_suspect else None
    if same_id:  # anyone can publish an id, and an idle referee's stays latched
        overlap = -_real_seconds(other) <= shift <= _real_seconds(run)
        agree = overlap and not _teams_differ(run, other)
        return answer(shift, one_flight=agree, doubt=None if agree else Doubt.SAME_ID)
    if (by_calls := _shift_of_calls(run, other)) is not None:
        return answer(by_calls, one_flight=True)
    if _continues(run, other) or _continues(other, run):
        return answer(shift, one_flight=True, doubt=Doubt.RESTART)
    return None


def poses_suffice(run: Run) -> bool:
    """Whether a capture of the same flight must share poses with this one, or its id."""
    may_be_a_half = _begins_in_flight(run) or _was_killed_in_mission(run)
    return _has_trace(run) and not run.header.hardware and not may_be_a_half


def start_offset(run: Run, other: Run) -> float:
    """By their clocks, how many seconds after `run` the other started. 0 if that is unknown."""
    starts = _start(run), _start(other)
    return 0.0 if inf in starts else starts[1] - starts[0]


def shared_poses(run: Run, other: Run) -> SharedPoses | None:
    """None unless the two heard the same poses, to the last bit, while both were listening."""
    ours, theirs = run.summary.trace, other.summary.trace
    if not (ours and theirs):
        return None
    here, there = _by_digest(ours), _by_digest(theirs)
    if len(shared := here.keys() & there.keys()) < _FEWEST_POSES:
        return None
    shift = median(here[digest].time - there[digest].time for digest in shared)
    lags = {digest: here[digest].heard_after - there[digest].heard_after for digest in shared}
    lag = median(lags.values())
    if not _are_noisy(run, other):
        shared = {digest for digest in shared if abs(lags[digest] - lag) <= _IN_STEP}
    # Above its highest hash, a full trace does not say what was heard.
    highest = min(max(poses) if len(poses) == TRACE_LENGTH else inf for poses in (here, there))
    end = min(run.summary.measured_until, other.summary.measured_until + shift)
    due = {
        digest
        for poses, offset in ((here, 0.0), (there, shift))
        for digest, pose in poses.items()
        if max(shift, 0.0) <= pose.time + offset <= end and digest <= highest
    }
    if len(shared) < max(_AGREEING * len(due), _FEWEST_POSES):
        return None
    agreement = len(shared) / len(due | shared)
    return SharedPoses(round(shift, 2), _clocks_apart(run, other, lag), agreement)


@dataclass(frozen=True)
class _TracedPose:
    time: float
    heard_after: float


def _by_digest(trace: Trace) -> dict[int, _TracedPose]:
    return dict(zip(trace.digests, map(_TracedPose, trace.times, trace.heard_after), strict=False))


def _have_one_id(run: Run, other: Run) -> bool:
    """The id of a file that carries none is a hash of its beginning, so the checksum counts too."""
    files = [log.header.flight_file for log in (run, other)]
    checksums = {file.checksum for file in files if file} - {None}
    is_same = run.header.flight is not None and run.header.flight == other.header.flight
    return is_same and len(checksums) < 2


def _heard_together(run: Run, other: Run, shared: SharedPoses, *, same_id: bool) -> bool:
    """Whether shared poses come from one flight, and not from a replay or a repeated script."""
    noisy, one_team = _are_noisy(run, other), not _teams_differ(run, other)
    both_files = bool(run.header.flight_file and other.header.flight_file)
    if same_id:
        return noisy or one_team or not both_files
    one_task = _task(run) == _task(other)
    # Anyone can make a file, and made ones share their paths and their clocks.
    if both_files and one_task and not _events_match(run, other, shared.shift):
        return False
    shorter = min(run.summary.measured_until, other.summary.measured_until)
    ours, theirs = _claims(run), _claims(other)
    claims_fit = ours <= theirs or theirs <= ours
    if noisy and shared.clocks_apart <= max(shorter, _CLOCKS_AGREE):
        return one_team or claims_fit
    if noisy:  # a wrong clock, a table with none, or a bag that was played to a referee
        return one_team and claims_fit and shared.agreement >= _AGREEING_AT_ANOTHER_TIME
    same_time = shared.clocks_apart <= max(shorter / 2, _IN_STEP)
    if both_files and shared.clocks_apart == inf:  # as when one table is exported twice
        same_time = ours == theirs and _ends_apart(run, other, shared.shift) <= _SAME_CALL
    alike = one_team and claims_fit and (one_task or not both_files)
    return same_time and alike and not _end_times_differ(run, other, shared.shift)


def _continues(run: Run, earlier: Run) -> bool:
    """Whether `run` looks like the rest of a flight whose referee or recorder was restarted."""
    is_cut = not earlier.verdict.finished and _begins_in_flight(run)
    if not ((is_cut or _was_killed_in_mission(earlier)) and _same_team_and_world(run, earlier)):
        return False
    took = _real_seconds(earlier)
    both_live = not (run.header.flight_file or earlier.header.flight_file)
    earliest = 0.0 if both_live else took - _IN_STEP
    return earliest <= start_offset(earlier, run) <= took + _LONGEST_RESTART


def _shift_of_calls(run: Run, other: Run) -> float | None:
    """For format 1, which has no trace, and for a lab, which has on-board and mocap poses."""
    both_files = run.header.flight_file and other.header.flight_file
    in_a_lab = run.header.hardware and other.header.hardware
    two_kinds_of_pose = in_a_lab and (_are_noisy(run, other) or not both_files)
    if _has_trace(run) and _has_trace(other) and not two_kinds_of_pose:
        return None
    wait = min(run.summary.measured_until, other.summary.measured_until, _LONGEST_WAIT)
    if not _same_team_and_world(run, other) or _clocks_apart(run, other, 0.0) > wait:
        return None
    ours, theirs = (_call_times(log, skipping=("connectivity",)) for log in (run, other))
    offsets = [ours[call][0] - theirs[call][0] for call in ours.keys() & theirs.keys()]
    if len(offsets) < _FEWEST_CALLS:
        return None
    shift = median(offsets)
    in_step = sum(abs(offset - shift) <= _IN_STEP / 4 for offset in offsets)
    if in_step < _AGREEING * len(ours.keys() | theirs.keys()):
        return None
    return None if both_files and not _events_match(run, other, shift) else round(shift, 2)


def _events_match(run: Run, other: Run, shift: float) -> bool:
    """Whether two logs say the same of the time that both cover."""
    same_span = max(abs(shift), _ends_apart(run, other, shift)) <= _IN_STEP
    if same_span and _uncalled(run) != _uncalled(other):
        return False
    return _has_calls_of(run, other, shift) and _has_calls_of(other, run, -shift)


def _has_calls_of(run: Run, other: Run, shift: float) -> bool:
    ours, end = _call_times(run), run.summary.measured_until - _SAME_CALL
    for (kind, subject), times in _call_times(other).items():
        # Which updates of a report are logged, and when, depends on the ticks.
        tolerance = inf if kind.type == "aruco" else _SAME_CALL
        for time in times:
            is_covered = time > _IN_STEP and _IN_STEP < time + shift < end
            offsets = (abs(time + shift - own) for own in ours.get((kind, subject), ()))
            if is_covered and not any(offset <= tolerance for offset in offsets):
                return False
    return True


def _call_times(run: Run, skipping: tuple[str, ...] = ()) -> dict[tuple[Kind, object], list[float]]:
    """By kind and UAV or message, with only the last report of each marker.

    A tick's edge can split one call in two, and warnings depend on the listener.
    """
    calls = [call for call in run.machine_calls if call.type not in ("warning", *skipping)]
    last_reports = {call.aruco_id: call for call in calls}
    times: dict[tuple[Kind, object], list[float]] = defaultdict(list)
    for call in calls:
        if call.aruco_id is None or call is last_reports[call.aruco_id]:
            for subject in call.agents or (call.message,):
                times[call.kind, subject].append(call.timestamp)
    return times


def _uncalled(run: Run) -> tuple[object, ...]:
    """What changes the score or the marks without a call."""
    summary = run.summary
    recharges = [uav.recharges for uav in summary.uavs.values()]
    has_agv = summary.agv_heard_at is not None
    return recharges, len(summary.unlogged_touches), has_agv, summary.slow_simulator


def _claims(run: Run) -> set[str]:
    """What was reported, and what went wrong."""
    calls = run.machine_calls
    reports = {call.aruco_id: call.message for call in calls if call.aruco_id is not None}
    breaches = {call.code for call in calls if call.kind.effect not in (Effect.NONE, Effect.ENDS)}
    return {*reports.values(), *breaches}


def _ends_apart(run: Run, other: Run, shift: float) -> float:
    return abs(run.summary.measured_until - other.summary.measured_until - shift)


def _end_times_differ(run: Run, other: Run, shift: float) -> bool:
    both_home = run.summary.ended_by == other.summary.ended_by == Kind.MISSION_COMPLETE.code
    return both_home and abs(run.summary.duration - other.summary.duration - shift) > _IN_STEP


def _teams_differ(run: Run, other: Run) -> bool:
    """By the names that they were judged under, so that a corrected name joins no flights."""
    return teams_differ(run.header.machine_team, other.header.machine_team)


def _same_team_and_world(run: Run, other: Run) -> bool:
    """Files that nobody named a team for are not known to be one team's."""
    ours, theirs = run.header, other.header
    is_known = is_named(ours.machine_team) or not (ours.flight_file and theirs.flight_file)
    same_team = team_key(ours.machine_team) == team_key(theirs.machine_team)
    return is_known and same_team and ours.world == theirs.world


def _task(run: Run) -> tuple[object, ...]:
    header = run.header
    return header.world, header.mode, header.uavs, header.settings.get("comm_range")


def _has_trace(run: Run) -> bool:
    """False for format 1, and for a flight that barely left the floor."""
    return bool(run.summary.trace and len(run.summary.trace.digests) >= _FEWEST_POSES)


def _are_noisy(*runs: Run) -> bool:
    return all(run.summary.trace and run.summary.trace.jitters for run in runs)


def _was_killed_in_mission(run: Run) -> bool:
    return run.summary.referee_exit is RefereeExit.KILLED and run.summary.took_off


def _begins_in_flight(run: Run) -> bool:
    return any(uav.heard.first_place in (Place.AIR, Place.PAD) for uav in run.summary.uavs.values())


def _clocks_apart(run: Run, other: Run, lag: float) -> float:
    """How far the two clocks put a moment apart that `run` heard `lag` seconds further in."""
    if not (run.header.dated and other.header.dated):
        return inf
    return abs(start_offset(run, other) - lag)


def _real_seconds(run: Run) -> float:
    return run.summary.measured_until / (run.summary.real_time_factor or 1.0)


def _start(run: Run) -> float:
    try:
        time = datetime.fromisoformat(run.header.started_at or "")
    except ValueError:
        return inf
    return time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()
