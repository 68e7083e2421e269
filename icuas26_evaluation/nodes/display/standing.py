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
    """A run's files call for a review whenever a UAV is in the air, since they may be all that is left of it."""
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
    places = tuple((grade, each.position) for grade, each in _graded_findings(run) if each.position)
    return StandingVerdict(status, reason, len(verdict.touches), grades, places, final)


def _graded_findings(run: Run) -> Iterator[tuple[Grade, Finding]]:
    """A touch that is part of a crash costs nothing more, so it is left out."""
    counted = {touch.timestamp for touch in run.verdict.touches}
    for event in run.events:
        findings = event.evidence.findings
        if event.kind is Kind.CRASHED:
            yield from ((Grade.CRASH, each) for each in findings)
        elif event.kind is Kind.UAVS_TOUCHED and event.timestamp in counted:
            yield from ((Grade.TOUCH, each) for each in findings)
        elif event.kind is Kind.COLLISION and (event.evidence.grade is not Grade.TOUCH or event.timestamp in counted):
            yield event.evidence.grade or Grade.CRASH, findings[-1]
    yield from ((Grade.TOUCH, each) for each in run.summary.unlogged_touches if round(each.time, 2) in counted)
