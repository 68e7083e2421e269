"""Whether two logs say the same of the time that both cover."""

from collections import defaultdict

from icuas26_evaluation.record.run import Run

_SETTLED = 2.0
"""Seconds in which a listener that joins late calls what it finds."""
_SAME_TIME = 0.75


def tell_the_same(run: Run, other: Run, shift: float) -> bool:
    """`shift` is what to add to a time in `other`. Warnings depend on the listener, and are left out."""
    return _has_calls_of(run, other, shift) and _has_calls_of(other, run, -shift) and _same_agv(run, other)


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


def _same_agv(run: Run, other: Run) -> bool:
    ours, theirs = (set(each.summary.agv_route.cells if each.summary.agv_route else ()) for each in (run, other))
    return ours <= theirs or theirs <= ours
