"""Rulings belong to the flight: those in its other logs are applied to this one, as far as they fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from icuas26_evaluation.jury.corrections import SAME_MOMENT, as_ruled
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.record.evidence import Grade
from icuas26_evaluation.record.jury import Decision, InactiveCorrection, Jury, Ruling
from icuas26_evaluation.record.run import Run, conclude, in_order


@dataclass(frozen=True)
class Sibling:
    """Another log of the same flight."""

    run: Run
    shift: float
    """What to add to its times."""


def has_rulings(run: Run) -> bool:
    """Whether anyone has ruled on this log, even if nothing of it is in force."""
    return bool(run.rulings) or run.jury != Jury()


def merged_decisions(runs: Iterable[Run]) -> tuple[Decision, ...]:
    """Each once, oldest first. One that is withdrawn in any log is withdrawn."""
    decisions: dict[tuple[str, str], Decision] = {}
    for each in (decision for run in runs for decision in run.jury.decisions):
        if each.withdrawal or (each.made_at, each.reason) not in decisions:
            decisions[each.made_at, each.reason] = each
    return tuple(decisions[key] for key in sorted(decisions))


def with_rulings_of(run: Run, siblings: Sequence[Sibling]) -> Run:
    """The run with all that was ruled on its flight. Where two corrections concern one call, the later wins."""
    if not (run.whole and any(has_rulings(each.run) for each in siblings)):
        return run
    logs = [Sibling(run, 0.0), *siblings]
    withdrawn = {each.ruling.identity: each for log in reversed(logs) for each in log.run.jury.withdrawn}
    corrections = {
        ruling.identity: _shifted(ruling, log.shift)
        for log in reversed(logs)
        for ruling in (*(each.ruling for each in log.run.jury.lapsed), *log.run.rulings)
        if ruling.identity not in withdrawn
    }
    until = run.summary.measured_until
    stops_early = any(each.run.summary.measured_until + each.shift > until + SAME_MOMENT for each in siblings)
    repeats = {each.identity for log in logs for each in log.run.rulings if _repeats_a_call(each, log.run)}
    fitting = _Fitting(run.machine_calls, until + SAME_MOMENT if stops_early else None, repeats)
    # Additions come last, as the call that one repeats may yet be struck.
    for ruling in sorted(corrections.values(), key=lambda each: (bool(each.original), each.id), reverse=True):
        fitting.apply(ruling)
    lapsed = tuple(sorted(fitting.lapsed, key=lambda each: each.ruling.timestamp))
    jury = Jury(merged_decisions(log.run for log in logs), lapsed, tuple(withdrawn[key] for key in sorted(withdrawn)))
    rulings = sorted(fitting.rulings, key=lambda each: (each.timestamp, each.line))
    events = in_order([*fitting.untouched, *(each.event for each in rulings if each.event)])
    return conclude(run.header, events, run.summary, rulings, jury)


class _Fitting:
    """Corrections, fitted one by one to the machine's calls."""

    def __init__(self, calls: list[Event], end: float | None, repeats: set[str]) -> None:
        """`end` is set for a judging that stops early. `repeats` were added beside a like call, on purpose."""
        self._repeats = repeats
        self.untouched = calls
        self.rulings: list[Ruling] = []
        self.lapsed: list[InactiveCorrection] = []
        self._end = end

    def apply(self, ruling: Ruling) -> None:
        call = _nearest(self.untouched, ruling.original)
        if why := self._misfit(ruling, call):
            self.lapsed.append(InactiveCorrection(ruling, why))
            return
        if call:
            self.untouched.remove(call)
            event = ruling.event and as_ruled(ruling.event, call)
            ruling = replace(ruling, timestamp=call.timestamp, line=call.line, original=call, event=event)
        self.rulings.append(ruling)

    def _misfit(self, ruling: Ruling, call: Event | None) -> str | None:
        if self._end is not None and (ruling.event or ruling).timestamp > self._end:
            return "this judging stops before then"
        if ruling.original and not call:
            is_taken = _nearest([each.original for each in self.rulings if each.original], ruling.original)
            return "a later correction concerns that call" if is_taken else "the machine does not make that call"
        if ruling.original:
            return "the machine now says the same" if call and ruling.event and call.line == ruling.event.line else None
        # An X1 that a person adds is a crash, which the machine's close pass or touch does not stand in for.
        equals = [each for each in self.untouched if each.evidence.grade in (None, Grade.CRASH)]
        equals += [each.event for each in self.rulings if each.event]
        is_redundant = ruling.id not in self._repeats and _nearest(equals, ruling.event)
        return "the log has that call already" if is_redundant else None


def _repeats_a_call(ruling: Ruling, run: Run) -> bool:
    others = list(run.events)
    if ruling.event in others:
        others.remove(ruling.event)
    return bool(_nearest(others, ruling.event))


def _nearest(calls: list[Event], wanted: Event | None) -> Event | None:
    if wanted is None:
        return None
    alike = [each for each in calls if each.message == wanted.message]
    nearest = min(alike, key=lambda each: abs(each.timestamp - wanted.timestamp), default=None)
    return nearest if nearest and abs(nearest.timestamp - wanted.timestamp) <= SAME_MOMENT else None


def _shifted(ruling: Ruling, shift: float) -> Ruling:
    """On this log's clock, and with the identity that it had on its own."""

    def moved(event: Event | None) -> Event | None:
        return event and replace(event, timestamp=max(round(event.timestamp + shift, 2), 0.0))

    original, event = moved(ruling.original), moved(ruling.event)
    subject = original or event or ruling
    return Ruling(ruling.action, subject.timestamp, subject.line, original, event, ruling.identity)
