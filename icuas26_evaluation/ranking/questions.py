"""The jury's list: all that must be settled before the standings are final."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from icuas26_evaluation.jury.apply import decisions_in
from icuas26_evaluation.jury.conditions import conditions
from icuas26_evaluation.jury.entries import Doubt, Entered
from icuas26_evaluation.jury.flights import generation
from icuas26_evaluation.jury.ledger import Ledger
from icuas26_evaluation.jury.teams import teams_differ
from icuas26_evaluation.ranking.flights import FlightLogs
from icuas26_evaluation.ranking.reading import Results, RuledLog
from icuas26_evaluation.record.jury import Jury, Outcome
from icuas26_evaluation.record.verdict import Status


@dataclass(frozen=True)
class Question:
    """Something that the jury must settle."""

    team: str
    """Empty where it is not known."""
    log: str
    """The path from the folder that is ranked. Empty if no one file is concerned."""
    text: str


def questions_on_files(results: Results, flights: Sequence[FlightLogs]) -> Iterator[Question]:
    """Logs that are lost or edited, and rulings that came from elsewhere."""
    if results.is_whole:
        yield from _lost_logs(results.ledger, flights)
    for name, why in results.unknown_losses.items():
        yield Question("", name, f"A log is lost ({why}). If it is no run, move its files away.")
    for name, rulings in results.offers.items():
        count = f"{len(rulings)} ruling{'s' if rulings[1:] else ''}"
        answer = "Give this file to rule with --accept or --reject."
        yield Question("", name, f"It brings {count} made elsewhere, not in force. {answer}")
    for log in results.logs:
        if log.unsynced:
            yield _about(log, "Its text log was edited. Sync it, or undo the edit.")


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


def _lost_logs(ledger: Ledger, flights: Sequence[FlightLogs]) -> Iterator[Question]:
    """Losing a log must not take a run out of the standings, nor a crash out of a run."""
    present = {found.flight: found for found in flights}
    for flight in dict.fromkeys(ledger.flight_of(capture) for capture in list(ledger.logs)):
        jury = Jury(decisions_in(ledger.rulings_on(flight)))
        outcome = jury.on_status.outcome if jury.on_status else None
        logs = [log for log in ledger.logs_of(flight) if log.conditions]
        if not logs or outcome is Outcome.ANNUL or flight.spans or flight.is_split:
            continue
        found = present.get(flight)
        if found is None or found.counted is None:
            text = "Its log is lost or damaged. Judge its recording again, or annul it."
            yield Question(jury.team or logs[0].team, logs[0].path, text)
        elif found.counted.run.verdict.valid and not outcome:
            for log in _lost_crashes(logs, found)[:1]:
                text = f"{log.path} found this flight void, and is lost. Restore it, or rule."
                yield _about(found.counted, text)


def _lost_crashes(logs: list[Entered], found: FlightLogs) -> list[Entered]:
    captures = {log.run.header.capture for log in found.logs}
    return [log for log in logs if log.void and log.capture not in captures]
