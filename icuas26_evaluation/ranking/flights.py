"""A flight counts once: which of its logs that is, and which are what-ifs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.jury.flights import Flight, generation
from icuas26_evaluation.ranking.reading import Results, RuledLog
from icuas26_evaluation.record.verdict import Status

_LIVE_LAG = 2.5
"""A killed referee's JSON log is up to two seconds behind its recording, with no event missing."""


@dataclass
class FlightLogs:
    """The logs of one flight that are in the folder."""

    flight: Flight
    logs: list[RuledLog]
    """First the one that knows best who flew: see `generation`."""
    counted: RuledLog | None = None
    """None where there are only what-ifs."""
    what_ifs: list[RuledLog] = field(default_factory=list)
    """One for each set of conditions."""
    rivals: list[RuledLog] = field(default_factory=list)
    """For each other capture, the log that would count."""
    notes: list[str] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)
    """The notes on logs whose verdict is not that of the one that counts."""


def find_flights(results: Results) -> list[FlightLogs]:
    """The flights, in the order of their first logs."""
    flights = grouped(results.logs, lambda log: results.ledger.flight_of(log.run.header.capture))
    return [_choose(flight, logs) for flight, logs in flights.items()]


def _choose(flight: Flight, logs: list[RuledLog]) -> FlightLogs:
    logs.sort(key=lambda log: (generation(log.run.header), log.run.header.judged_at or ""))
    found = FlightLogs(flight, logs)
    if flight.spans or flight.is_split:
        return found
    by_conditions = grouped(logs, lambda log: tuple(map(str, log.run.what_if)))
    for changes, candidates in by_conditions.items():
        finalists = _one_for_each_capture(candidates)
        best = _preferred(finalists, _AMONG_CAPTURES)
        if changes:
            found.what_ifs.append(best)
        else:
            found.counted, found.rivals = best, [log for log in finalists if log is not best]
        for log in (log for log in candidates if log is not best):
            note = _why_left_out(log, best)
            if (status := log.run.verdict.status) is best.run.verdict.status:
                found.notes.append(note)
            else:
                found.disagreements.append(f"{note} They disagree: the one left out is {status}.")
    return found


def _one_for_each_capture(logs: list[RuledLog]) -> list[RuledLog]:
    captures = grouped(logs, lambda log: log.run.header.capture)
    return [_preferred(judgings, _AMONG_JUDGINGS) for judgings in captures.values()]


@dataclass(frozen=True)
class _Preference:
    """One ground for taking a log over another. The higher figure wins, beyond a margin."""

    reason: str
    figure: Callable[[RuledLog], float]
    margin: float = 0.0

    def best(self, logs: Sequence[RuledLog]) -> list[RuledLog]:
        top = max(map(self.figure, logs))
        return [log for log in logs if self.figure(log) + self.margin >= top]


def _is_adopted(log: RuledLog) -> bool:
    adoption = log.run.jury.adoption
    return adoption is not None and adoption.judging == log.run.header.judging


def _release_number(log: RuledLog) -> float:
    return sum(part / 1000**place for place, part in enumerate(log.run.header.release))


_WHOLE = _Preference("it is whole", lambda log: log.run.whole)
_ADOPTED = _Preference("the jury adopted it", _is_adopted)
_JUDGED_HERE = _Preference("it was judged in this folder", lambda log: not log.arrived)
_LIVE = _Preference("it is the live log", lambda log: log.run.header.source == "live")
_COVERS = "it covers more of the flight"
_AMONG_JUDGINGS = (
    _WHOLE,
    _ADOPTED,
    _JUDGED_HERE,
    _Preference(_COVERS, lambda log: log.run.summary.measured_until, _LIVE_LAG),
    _Preference("a newer release judged it", _release_number),
    _LIVE,
    _Preference(_COVERS, lambda log: log.run.summary.measured_until),
)
_AMONG_CAPTURES = (
    _Preference("it saw what voids the run", lambda log: log.run.verdict.status is Status.VOID),
    _WHOLE,
    _ADOPTED,
    _Preference(_COVERS, lambda log: log.run.summary.mission.time_out, _LIVE_LAG),
    _Preference("it saw the end", lambda log: log.run.verdict.finished),
    _Preference("it missed nothing", lambda log: not log.run.verdict.unseen),
    _LIVE,
    _JUDGED_HERE,
)


def _preferred(logs: list[RuledLog], preferences: Sequence[_Preference]) -> RuledLog:
    """The score plays no part, so that no team gains from having a flight judged more often."""
    if len(logs) > 1:
        for preference in preferences:
            logs = preference.best(logs)
    return logs[0]


def _why_left_out(log: RuledLog, best: RuledLog) -> str:
    is_one_capture = log.run.header.capture == best.run.header.capture
    preferences = _AMONG_JUDGINGS if is_one_capture else _AMONG_CAPTURES
    reasons = (ground.reason for ground in preferences if ground.best([log, best]) == [best])
    why = next(reasons, "it came first")
    return f"{log.name} is the same flight as {best.name}, which is ranked instead because {why}."
