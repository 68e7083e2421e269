"""The machine's run and the ledger give the run that counts. Every command asks `apply`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from icuas26_evaluation.jury.corrections import SAME_MOMENT, as_ruled
from icuas26_evaluation.jury.entries import Corrected, Decided, Entered, JuryEntry, Withdrawn
from icuas26_evaluation.jury.flights import generation
from icuas26_evaluation.jury.ledger import Ledger
from icuas26_evaluation.jury.teams import is_named, team_key
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.evidence import Grade
from icuas26_evaluation.record.header import Header, SettingValues
from icuas26_evaluation.record.jury import Decision, InactiveCorrection, Jury, Ruling, Withdrawal
from icuas26_evaluation.record.run import Run, conclude, in_order


def apply(run: Run, ledger: Ledger) -> Run:
    """The run with all that was ruled on its flight, and with nothing that its log claims."""
    header = run.header
    flight = ledger.flight_of(header.capture)
    entries, logs = ledger.rulings_on(flight), ledger.logs_of(flight)
    withdrawals = _withdrawals(entries)
    fitter, undone = _CorrectionFitter(run), []
    corrections = [entry for entry in entries if isinstance(entry, Corrected)]
    # The later of two corrections of one call wins. Additions come last, since the call that one
    # repeats may yet be struck.
    for entry in sorted(corrections, key=lambda entry: bool(entry.ruling.original))[::-1]:
        moved = _shifted(entry, flight.shifts[entry.capture] - flight.shifts[header.capture])
        if entry.id in withdrawals:
            undone.append(InactiveCorrection(moved.ruling, withdrawals[entry.id].made_at))
        else:
            fitter.fit(moved)
    jury = Jury(
        decisions_in(entries),
        tuple(sorted(fitter.lapsed, key=lambda lapsed: lapsed.ruling.timestamp)),
        tuple(sorted(undone, key=lambda correction: correction.ruling.id)),
        _flown_by(header, logs),
        _flown_with(header, logs),
    )
    rulings = tuple(sorted(fitter.rulings, key=lambda ruling: (ruling.timestamp, ruling.line)))
    if (rulings, jury) == (run.rulings, run.jury):
        return run
    events = in_order([*fitter.untouched, *(ruling.event for ruling in rulings if ruling.event)])
    if rulings == run.rulings:
        events = list(run.events)  # in the order of their text log
    return conclude(header, events, run.summary, rulings, jury, whole=run.whole)


def decisions_in(entries: list[JuryEntry]) -> tuple[Decision, ...]:
    """The decisions among these rulings, each with its withdrawal."""
    withdrawals = _withdrawals(entries)
    return tuple(
        replace(entry.decision, withdrawal=withdrawals.get(entry.id))
        for entry in entries
        if isinstance(entry, Decided)
    )


def rulings_in(run: Run) -> Iterator[JuryEntry]:
    """The inverse of `apply`: the ledger's lines for the rulings that a log holds."""
    capture, seconds = run.header.capture, run.summary.measured_until
    for decision in run.jury.decisions:
        yield Decided(capture, replace(decision, withdrawal=None))
        if decision.withdrawal:
            yield Withdrawn(capture, decision.made_at, decision.withdrawal)
    for ruling in run.rulings:
        others = [event for event in run.events if event != ruling.event]
        is_twice = bool(ruling.event) and len(run.events) - len(others) > 1
        yield Corrected(capture, ruling, seconds, is_twice or bool(_nearest(others, ruling.event)))
    for inactive in (*run.jury.lapsed, *run.jury.withdrawn):
        reach = max(seconds, (inactive.ruling.event or inactive.ruling).timestamp)
        yield Corrected(capture, inactive.ruling, reach, repeats=False)
    for undone in run.jury.withdrawn:
        yield Withdrawn(capture, undone.ruling.id, Withdrawal(undone.why, ""))


def _withdrawals(entries: Iterable[JuryEntry]) -> dict[str, Withdrawal]:
    return {entry.of: entry.withdrawal for entry in entries if isinstance(entry, Withdrawn)}


def _flown_by(header: Header, logs: list[Entered]) -> str | None:
    """Between equals that name two teams, the jury decides."""
    first = next((log for log in logs if is_named(log.team)), None)
    if first is None or team_key(first.team) == team_key(header.machine_team):
        return None
    knows_better = first.generation < generation(header) or not is_named(header.machine_team)
    return first.team if knows_better else None


def _flown_with(header: Header, logs: list[Entered]) -> SettingValues | None:
    flown = next((log.conditions for log in logs if log.conditions), None)
    return flown if flown and bool(header.changes_from(flown)) != bool(header.what_if) else None


class _CorrectionFitter:
    """Fits corrections, one by one, to the machine's calls in one judging of the flight."""

    def __init__(self, run: Run) -> None:
        self.untouched = run.machine_calls
        self.rulings: list[Ruling] = []
        self.lapsed: list[InactiveCorrection] = []
        self._end = run.summary.measured_until + SAME_MOMENT

    def fit(self, correction: Corrected) -> None:
        ruling = correction.ruling
        call = _nearest(self.untouched, ruling.original)
        if why := self._misfit(correction, call):
            self.lapsed.append(InactiveCorrection(ruling, why))
        elif call:
            self.untouched.remove(call)
            event = as_ruled(ruling.event, call) if ruling.event else None
            fitted = Ruling(ruling.action, call.timestamp, call.line, call, event, ruling.id)
            self.rulings.append(fitted)
        else:
            self.rulings.append(ruling)

    def _misfit(self, correction: Corrected, call: Event | None) -> str | None:
        ruling = correction.ruling
        if min(correction.seconds, (ruling.event or ruling).timestamp) > self._end:
            return "this judging stops before then"
        if call:
            is_agreed = ruling.event and call.line == ruling.event.line
            return "the machine now says the same" if is_agreed else None
        if _nearest((other.original for other in self.rulings), ruling.original):
            return "a later correction concerns that call"
        if ruling.original:
            return "the machine does not make that call"
        # An X1 that a person adds is a crash, which a close pass or a touch does not stand in for.
        calls = [call for call in self.untouched if call.evidence.grade in (None, Grade.CRASH)]
        has_it = _nearest([*calls, *(other.event for other in self.rulings)], ruling.event)
        return "the log has that call already" if has_it and not correction.repeats else None


def _nearest(calls: Iterable[Event | None], wanted: Event | None) -> Event | None:
    """The call with the same message at nearly the same time."""
    if wanted is None:
        return None
    alike = [call for call in calls if call and call.message == wanted.message]
    offsets = {abs(call.timestamp - wanted.timestamp): call for call in reversed(alike)}
    return offsets[min(offsets)] if offsets and min(offsets) <= SAME_MOMENT else None


def _shifted(correction: Corrected, shift: float) -> Corrected:
    """On another capture's clock."""

    def moved(event: Event | None) -> Event | None:
        return event and replace(event, timestamp=max(round(event.timestamp + shift, 2), 0.0))

    if not shift:
        return correction
    ruling = correction.ruling
    original, event = moved(ruling.original), moved(ruling.event)
    subject = original or event or ruling
    ruling = Ruling(ruling.action, subject.timestamp, subject.line, original, event, ruling.id)
    return replace(correction, ruling=ruling, seconds=correction.seconds + shift)
