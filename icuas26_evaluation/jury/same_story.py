"""Whether two logs say the same of the time that both cover."""

from collections import defaultdict

from icuas26_evaluation.record.run import Run

_SETTLED = 2.0
"""Seconds in which a listener that joins late calls what it finds."""
_SAME_TIME = 0.75


def tell_the_same(run: Run, other: Run, shift: float) -> bool:
    """`shift` is what to add to a time in `other`. Warnings depend on the listener, and are left out."""
    ends_apart = abs(run.summary.measured_until - other.summary.measured_until - shift)
    if max(abs(shift), ends_apart) <= _SETTLED and _uncalled(run) != _uncalled(other):
        return False
    return _has_calls_of(run, other, shift) and _has_calls_of(other, run, -shift)


def _has_calls_of(run: Run, other: Run, shift: float) -> bool:
    def is_covered(time: float) -> bool:
        return time > _SETTLED and _SETTLED < time + shift < run.summary.measured_until - _SAME_TIME

    # Which updates of a report are logged depends on the ticks, but the last one always is.
    messages = {each.message for each in run.machine_calls}
    reports = {each.aruco_id: each for each in other.machine_calls if each.aruco_id is not None}
    ours = _times_of_calls(run)
    return all(each.message in messages for each in reports.values() if is_covered(each.timestamp)) and all(
        any(abs(time + shift - each) <= _SAME_TIME for each in ours[call])
        for call, times in _times_of_calls(other).items()
        for time in filter(is_covered, times)
    )


def _times_of_calls(run: Run) -> defaultdict[tuple[str, str | int], list[float]]:
    """By code and UAV, since a tick's edge can split one call in two."""
    times = defaultdict(list)
    for call in run.machine_calls:
        if call.type != "warning" and call.aruco_id is None:
            for subject in call.agents or (call.message,):
                times[call.code, subject].append(call.timestamp)
    return times


def _uncalled(run: Run) -> tuple[object, ...]:
    """What changes the score or the marks without a call."""
    summary = run.summary
    recharges = [uav.recharges for uav in summary.uavs.values()]
    return recharges, len(summary.unlogged_touches), summary.agv_heard_at is None, summary.slow_simulator
