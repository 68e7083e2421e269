"""One judged run: what every command and every way of judging yields."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from icuas26_evaluation.record.breaches import find_breaches
from icuas26_evaluation.record.events import Effect, Event
from icuas26_evaluation.record.header import Header, SettingChange
from icuas26_evaluation.record.jury import NO_JURY, Jury, Outcome, Ruling
from icuas26_evaluation.record.measured import Measured
from icuas26_evaluation.record.score import Scoring, score
from icuas26_evaluation.record.summary import Summary, summarise
from icuas26_evaluation.record.tally import Tally
from icuas26_evaluation.record.verdict import Status, Verdict, verdict


@dataclass(frozen=True)
class Run:
    """A judged run. Get one from `judge` or `load_run`."""

    header: Header
    events: tuple[Event, ...]
    summary: Summary
    verdict: Verdict
    rulings: tuple[Ruling, ...] = ()
    """The hand corrections that are in force."""
    whole: bool = True
    """False when the log was cut short, and these are its first events."""
    jury: Jury = NO_JURY

    @property
    def what_if(self) -> tuple[SettingChange, ...]:
        """How this judging departs from the one that counts. If it does, it wins no place."""
        conditions = self.jury.adoption.adopts if self.jury.adoption else self.jury.flown_with
        return self.header.changes_from(conditions) if conditions else self.header.what_if

    @property
    def machine_calls(self) -> list[Event]:
        """The events as they were before any hand correction."""
        return _uncorrected(self.events, self.rulings)


def conclude(
    header: Header,
    events: Iterable[Event],
    measured: Measured,
    rulings: Iterable[Ruling] = (),
    jury: Jury = NO_JURY,
    *,
    whole: bool = True,
) -> Run:
    """The summary and the verdict are always worked out from the events, never taken on trust."""
    events, rulings = tuple(events), tuple(rulings)
    team = jury.team or jury.flown_by or header.machine_team
    if team != header.team:
        entered_as = None if team == header.machine_team else header.machine_team
        header = replace(header, team=team, entered_as=entered_as)
    summary, by_calls = _judged(header, events, measured, jury.deduction)
    by_machine = by_calls
    if rulings:
        _, by_machine = _judged(header, _uncorrected(events, rulings), measured, 0.0)
    ruled = replace(_ruled(by_calls, jury), machine_status=by_machine.status)
    return Run(header, events, summary, ruled, rulings, whole, jury)


def rescored(run: Run, scoring: Scoring, longest: float) -> Run:
    """The run under these weights, where the longest valid mission took `longest` seconds."""
    summary, before = run.summary, run.summary.score
    anew = score(
        summary.mission, summary.markers, before.infractions, scoring, longest, before.deduction
    )
    header = replace(run.header, scoring=scoring)
    return replace(run, header=header, summary=replace(summary, score=anew))


def in_order(events: Iterable[Event]) -> list[Event]:
    """By time, with an ending last among its equals."""
    return sorted(events, key=lambda event: (event.timestamp, event.kind.effect is Effect.ENDS))


def _judged(
    header: Header, events: Iterable[Event], measured: Measured, deduction: float
) -> tuple[Summary, Verdict]:
    tally = Tally(events)
    breaches = find_breaches(header, tally, measured)
    infractions = len(breaches.touches) + len(breaches.violations)
    summary = summarise(header, tally, measured, infractions, deduction)
    return summary, verdict(header, tally, summary, breaches)


def _ruled(by_calls: Verdict, jury: Jury) -> Verdict:
    decision = jury.on_status
    if decision is None or decision.overlooks(by_calls.reasons):
        return by_calls
    valid, annulled = decision.outcome is Outcome.VALID, decision.outcome is Outcome.ANNUL
    status = Status.VALID if valid else Status.VOID
    return replace(by_calls, status=status, valid=valid, ruled=True, annulled=annulled)


def _uncorrected(events: Sequence[Event], rulings: Sequence[Ruling]) -> list[Event]:
    untouched = [event for event in events if not event.evidence.ruling]
    return in_order([*untouched, *(ruling.original for ruling in rulings if ruling.original)])
