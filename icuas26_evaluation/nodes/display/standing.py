"""The verdict of a run that is still going on, and the places behind it. It needs no ROS."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding, Grade
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.verdict import Status


@dataclass(frozen=True)
class StandingVerdict:
    """What the verdict would be if the UAVs now flew home and nothing else happened."""

    status: Status = Status.NO_START
    reason: str = ""
    """The first ground of a void run, or the first thing that went unseen."""
    touches: int = 0
    x1_grades: Mapping[str, Grade] = field(default_factory=dict)
    """By UAV."""
    places: tuple[tuple[Grade, Point], ...] = ()
    """Where each crash, touch and X1 happened."""
    final: bool = False


def standing_of(run: Run, *, final: bool) -> StandingVerdict:
    """A UAV in the air puts the logs under review, in case they end here; the display waits."""
    verdict, status, reason = run.verdict, run.verdict.status, ""
    if status is Status.VOID:
        reason = f"{verdict.reasons[0].code}: {verdict.reasons[0].reason}"
    elif status is Status.REVIEW and (final or run.summary.blind_spots):
        reason = verdict.unseen[0].message
    elif status is Status.REVIEW:
        status = Status.VALID
    grades = {
        str(event.agents[0]): event.evidence.grade or Grade.CRASH
        for event in run.events
        if event.kind is Kind.COLLISION
    }
    places = tuple(
        (grade, found.position) for grade, found in _graded_findings(run) if found.position
    )
    return StandingVerdict(status, reason, len(verdict.touches), grades, places, final)


def _graded_findings(run: Run) -> Iterator[tuple[Grade, Finding]]:
    """A touch that is part of a crash costs nothing more, so it is left out."""
    counted = {touch.timestamp for touch in run.verdict.touches}
    for event in run.events:
        findings = event.evidence.findings
        if event.kind is Kind.CRASHED:
            yield from ((Grade.CRASH, finding) for finding in findings)
        elif event.kind is Kind.UAVS_TOUCHED and event.timestamp in counted:
            yield from ((Grade.TOUCH, finding) for finding in findings)
        elif event.kind is Kind.COLLISION:
            grade = event.evidence.grade or Grade.CRASH
            if grade is not Grade.TOUCH or event.timestamp in counted:
                yield grade, findings[-1]
    for touch in run.summary.unlogged_touches:
        if round(touch.time, 2) in counted:
            yield Grade.TOUCH, touch
