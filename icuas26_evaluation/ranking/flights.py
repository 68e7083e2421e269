"""A flight counts once: which of its logs that is, and which are what-ifs."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from icuas26_evaluation.jury.conditions import conditions
from icuas26_evaluation.jury.matching import team_key
from icuas26_evaluation.jury.merging import Sibling, with_rulings_of
from icuas26_evaluation.ranking.grouping import group
from icuas26_evaluation.ranking.log_folder import Log
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.verdict import Status

DISAGREEMENT = "They disagree"
_LIVE_LAG = 2.5
"""A killed referee's JSON log is up to two seconds behind its recording, with no event missing."""


@dataclass(frozen=True)
class FlightLogs:
    """Each log here has the rulings of them all."""

    log: Log | None
    """The one that counts. None where there are only what-ifs."""
    what_ifs: list[Log]
    """One for each set of conditions."""
    notes: list[str]
    doubts: list[str]
    """What the jury must settle about `log`."""


def find_flights(logs: list[Log]) -> list[FlightLogs]:
    """The flights, in the order of their first logs."""
    grouping = group([log.run for log in logs])
    flights = []
    for shifts in grouping.flights:
        ruled = []
        for index, own in shifts.items():
            siblings = [Sibling(logs[other].run, shift - own) for other, shift in shifts.items() if other != index]
            run = _without_false_start(with_rulings_of(logs[index].run, siblings))
            ruled.append(replace(logs[index], run=run))
        flight = _flight(ruled)
        twin = next((logs[grouping.lookalikes[index]] for index in shifts if index in grouping.lookalikes), None)
        if twin and flight.log and flight.log.run.verdict.valid and not flight.log.run.verdict.ruled:
            flight.doubts.append(f"Its poses are those of {twin.name}, as if replayed. Rule on both.")
        flights.append(flight)
    return flights


def _without_false_start(run: Run) -> Run:
    """A log of format 1 calls a run valid in which nothing took off."""
    if run.summary.took_off or run.verdict.ruled or not run.verdict.valid:
        return run
    status = Status.NO_START
    return replace(run, verdict=replace(run.verdict, status=status, machine_status=status, valid=False))


def _flight(logs: list[Log]) -> FlightLogs:
    if len(logs) == 1:
        return FlightLogs(None, logs, [], []) if logs[0].run.what_if else FlightLogs(logs[0], [], [], [])
    logs = sorted(logs, key=lambda log: (_generation(log), _judged_at(log), log.name))
    team = logs[0].run.header.team
    doubts = list(_doubts_about(logs))
    notes = [
        f"{log.name} names the team {log.run.header.team}, but it is a flight of {team}: {logs[0].name}."
        for log in logs
        if team_key(log.run.header.team) != team_key(team)
    ]
    asked = next((conditions(log.run.header) for log in logs if not log.run.what_if), {})
    judgings: dict[tuple[str, ...], list[Log]] = defaultdict(list)
    for log in (_as_part_of_flight(each, team, asked) for each in logs):
        judgings[tuple(map(str, log.run.what_if))].append(log)
    chosen = {}
    for departures, rivals in judgings.items():
        chosen[departures] = best = _best(rivals)
        notes += [_why_left_out(other, best) for other in rivals if other is not best]
    counted = chosen.pop((), None)
    if counted and counted.run.verdict.status is Status.VOID and not counted.run.verdict.ruled:
        others = [log for log in _one_for_each_observer(judgings[()]) if log.run.verdict.valid]
        doubts += [f"It is void, but {log.name} of the same flight is valid. Rule on this log." for log in others[:1]]
    return FlightLogs(counted, list(chosen.values()), notes, doubts)


def _generation(log: Log) -> int:
    """A live log comes first, then a bag's or a table's, then a judging of their recordings."""
    return 0 if log.live else 2 if Path(log.run.header.source).match("log_*.mcap") else 1


def _judged_at(log: Log) -> float:
    """A ruling rewrites the JSON log, but not the other files."""
    files = (log.path, log.path.with_suffix(".txt"), log.path.with_suffix(".mcap"))
    return min((file.stat().st_mtime for file in files if file.exists()), default=0.0)


def _doubts_about(logs: list[Log]) -> Iterator[str]:
    """A live log says under which name and settings a flight was flown. Among others, the first is a guess."""
    for log in (each for each in logs if each.live == logs[0].live):
        if team_key(log.run.header.team) != team_key(logs[0].run.header.team):
            yield f"{log.name} gives the same flight to {log.run.header.team}. Settle it with --team."
            break
    flown = [log for log in logs if not log.run.what_if]
    equals = [log for log in flown if _generation(log) == _generation(flown[0])]
    for log in equals:
        if departures := "; ".join(map(str, log.run.header.changes_from(conditions(equals[0].run.header)))):
            yield f"{log.name} is the same flight, judged later with {departures}. Give --adopt to the right one."
            break


def _as_part_of_flight(log: Log, team: str, asked: dict[str, object]) -> Log:
    """With the flight's team, and as a what-if if it departs from the conditions that count."""
    header = log.run.header
    if team_key(header.team) != team_key(team):
        header = replace(header, team=team, entered_as=header.entered_as or header.team)
    if not log.run.what_if:
        header = replace(header, what_if=header.changes_from(asked))
    return replace(log, run=replace(log.run, header=header))


def _one_for_each_observer(logs: list[Log]) -> list[Log]:
    """Of the judgings of one recording or bag, the fullest, then the one by the newest rules."""
    observers: dict[str | None, list[Log]] = defaultdict(list)
    for log in logs:
        observers[log.run.header.flight].append(log)
    return [_preferred(each, _AMONG_JUDGINGS) for each in observers.values()]


def _best(logs: list[Log]) -> Log:
    return _preferred(_one_for_each_observer(logs), _AMONG_OBSERVERS)


def _stops_sooner(log: Log, other: Log) -> bool:
    return log.run.summary.measured_until + _LIVE_LAG * log.live < other.run.summary.measured_until


def _saw_less(log: Log, other: Log) -> bool:
    return log.run.summary.mission.time_out + _LIVE_LAG < other.run.summary.mission.time_out


_Preferences = dict[str, Callable[[Log, Log], bool]]
"""Why the second log is preferred to the first, the weightiest reason first."""
_AMONG_JUDGINGS: _Preferences = {
    "it is whole": lambda log, other: other.run.whole > log.run.whole,
    "it covers more of the flight": _stops_sooner,
    "a newer release judged it": lambda log, other: other.run.header.release > log.run.header.release,
    "it is the live log": lambda log, other: other.live > log.live,
}
_AMONG_OBSERVERS: _Preferences = {
    "it saw what voids the run": lambda log, other: other.run.verdict.status == "void" != log.run.verdict.status,
    "it is whole": _AMONG_JUDGINGS["it is whole"],
    "it covers more of the flight": _saw_less,
    "it saw the end": lambda log, other: other.run.verdict.finished > log.run.verdict.finished,
    "it missed nothing": lambda log, other: bool(log.run.verdict.unseen) > bool(other.run.verdict.unseen),
    "it is the live log": _AMONG_JUDGINGS["it is the live log"],
}


def _preferred(logs: list[Log], preferences: _Preferences) -> Log:
    """The score plays no part, so that no team gains from having a flight judged more often."""
    for is_beaten in preferences.values():
        logs = [log for log in logs if not any(is_beaten(log, other) for other in logs)]
    return min(logs, key=lambda log: log.name)


def _why_left_out(log: Log, best: Log) -> str:
    preferences = _AMONG_JUDGINGS if log.run.header.flight == best.run.header.flight else _AMONG_OBSERVERS
    why = next((reason for reason, is_beaten in preferences.items() if is_beaten(log, best)), "its name comes first")
    note = f"{log.name} is the same flight as {best.name}, which is ranked instead because {why}."
    if log.run.verdict.status is not best.run.verdict.status:
        note += f" {DISAGREEMENT}: the one left out is {log.run.verdict.status}."
    return note
