"""The jury's list: all that must be settled before the standings are final."""

from collections.abc import Iterator
from dataclasses import dataclass

from icuas26_evaluation.jury.conditions import conditions
from icuas26_evaluation.jury.entries import Doubt
from icuas26_evaluation.jury.flights import generation
from icuas26_evaluation.jury.ledger import Ledger
from icuas26_evaluation.jury.teams import teams_differ
from icuas26_evaluation.ranking.flights import FlightLogs
from icuas26_evaluation.ranking.reading import Results, RuledLog
from icuas26_evaluation.record.verdict import Status


@dataclass(frozen=True)
class Question:
    """Something that the jury must settle."""

    team: str
    """Empty where it is not known."""
    log: str
    """The path from the folder that is ranked. Empty if no one file is concerned."""
    text: str


def questions_on_files(results: Results) -> Iterator[Question]:
    """Logs that are lost or edited, and rulings that came from elsewhere."""
    for name, why in results.unknown_losses.items():
        yield Question("", name, f"A log is lost ({why}). If it is no run, move its files away.")
    for name, rulings in results.offers.items():
        count = f"{len(rulings)} ruling{'s' if rulings[1:] else ''}"
        answer = "Give this file to rule with --accept or --reject."
        yield Question("", name, f"It brings {count} made elsewhere, not in force. {answer}")
    for log in results.logs:
        if log.unsynced:
            yield _about(log, "Its text log was edited. Sync it, or undo the edit.")


def question_on_lost(log: RuledLog) -> Question:
    return _about(
        log, "Its log is lost or damaged. Judge its recording again, or void or annul it."
    )


def questions_on_flight(found: FlightLogs, ledger: Ledger) -> Iterator[Question]:
    """An annulled flight raises none."""
    log = found.counted or found.logs[0]
    verdict = log.run.verdict
    if verdict.annulled:
        return
    if found.flight.spans:
        yield _about(log, _spanning(log, found.flight.spans, ledger))
    if found.counted is None:
        return
    if verdict.status is Status.REVIEW:
        first, *others = verdict.unseen
        more = f" ({len(others)} more in its report)" if others else ""
        yield _about(log, f"Under review. At {first.timestamp:.2f} s: {first.message}{more}")
    elif not log.run.whole:
        yield _about(log, "Its JSON log is cut short. Judge its recording again.")
    texts = [*_conflicts(found), *_doubts(found, log, ledger)]
    if verdict.valid and not verdict.ruled:
        texts += _lost_verdicts(log, found, ledger)
    yield from (_about(log, text) for text in dict.fromkeys(texts))


def _about(log: RuledLog, text: str) -> Question:
    return Question(log.run.header.team, log.name, text)


def _name_of(capture: str, ledger: Ledger) -> str:
    return ledger.logs[capture][-1].path


def _spanning(log: RuledLog, captures: tuple[str, ...], ledger: Ledger) -> str:
    matches = [ledger.matches[frozenset((log.run.header.capture, other))] for other in captures]
    second_begins = max(abs(match.shift) for match in matches)
    seconds = second_begins / (log.run.summary.real_time_factor or 1.0)
    names = " and ".join(_name_of(capture, ledger) for capture in captures)
    return (
        f"It holds the flights of both {names}, and counts for neither. "
        f"Give it --split {seconds:.0f} or annul, or --join all three."
    )


def _doubts(found: FlightLogs, log: RuledLog, ledger: Ledger) -> Iterator[str]:
    verdict = log.run.verdict
    for match in found.flight.doubts:
        names = _name_of(match.capture, ledger), _name_of(match.other, ledger)
        if match.doubt is Doubt.RESTART:
            yield (
                f"{' and '.join(names)} look like two halves of one flight, and count once. "
                "Give both to rule with --join or --separate."
            )
        elif verdict.valid and not verdict.ruled:
            other = names[1] if match.capture in found.flight.shifts else names[0]
            shared = "Its poses are those" if match.doubt is Doubt.REPLAY else "Its id is that"
            yield f"{shared} of {other}, as if replayed. Rule on both, or --join them."


def _conflicts(found: FlightLogs) -> Iterator[str]:
    """Logs of the flight that disagree, where none knows better than the other."""
    first, counted = found.logs[0], found.counted or found.logs[0]
    run = counted.run
    equals = [
        log
        for log in found.logs
        if generation(log.run.header) == generation(first.run.header)
        or (first.arrived and not log.arrived)
    ]
    for log in () if run.jury.team else equals:
        if teams_differ(team := log.run.header.machine_team, run.header.team):
            yield f"{log.name} gives the same flight to {team}. Settle it with --team."
    for log in () if run.jury.adoption else equals:
        changes = "; ".join(map(str, log.run.header.changes_from(conditions(run.header))))
        if changes and not log.run.header.what_if:
            later = f"{log.name} is the same flight, judged later with {changes}"
            yield f"{later}. Give --adopt to the right one."
    if run.verdict.status is Status.VOID and not run.verdict.ruled:
        for log in (log for log in found.rivals if log.run.verdict.valid):
            yield f"It is void, but {log.name} of the same flight is valid. Rule on this log."


def _lost_verdicts(counted: RuledLog, found: FlightLogs, ledger: Ledger) -> Iterator[str]:
    """Replacing or losing one log of a flight must not take a crash out of it."""
    own = [log for log in ledger.logs_of(found.flight) if log.conditions and not log.arrived]
    captures = {log.run.header.capture for log in found.logs}
    if counted.arrived and any(log.judging == counted.run.header.judging for log in own):
        yield "It differs from the log that was judged here. Judge its recording again, or rule."
    for log in own:
        if log.void and (counted.arrived or log.capture not in captures):
            yield f"{log.path} found this flight void. Restore that log, or rule."
