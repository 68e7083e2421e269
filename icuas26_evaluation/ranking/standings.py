"""From a folder of logs to the standings of a whole competition."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.jury.matching import team_key
from icuas26_evaluation.ranking.flights import DISAGREEMENT, FlightLogs, find_flights
from icuas26_evaluation.ranking.log_folder import Log, read_folder
from icuas26_evaluation.ranking.scenario import FlownScenario
from icuas26_evaluation.ranking.scoring_file import read_scoring
from icuas26_evaluation.ranking.tables import RankingTable, TableMaker, exact_sum, ranks_of
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.jury_text import lapse_lines
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.record.verdict import Status

_MOST_NAMED = 10


@dataclass(frozen=True)
class OverallPlace:
    """A team in the overall ranking."""

    team: str
    rank: int | None
    """None for a team with no valid run at all."""
    total: float
    averages: list[float | None]
    """One for each of `Standings.scenarios`."""


@dataclass(frozen=True)
class Question:
    """Something that the jury must settle before the standings are final."""

    team: str
    log: str
    """The path from the folder that is ranked."""
    text: str


@dataclass(frozen=True)
class Standings:
    """A ranked folder."""

    overall: list[OverallPlace]
    scenarios: list[RankingTable]
    what_ifs: list[RankingTable]
    questions: list[Question]
    notes: list[str]
    problems: list[str]
    """Files that were left out, or that are out of step."""
    scoring: Scoring
    scoring_source: str

    @property
    def provisional(self) -> bool:
        """Whether a ruling is still owed."""
        return bool(self.questions)

    @property
    def tables(self) -> list[RankingTable]:
        """The scenarios', then the what-ifs'."""
        return [*self.scenarios, *self.what_ifs]


def rank_folder(root: Path, scoring_file: str = "") -> Standings:
    """Reads each log once and writes nothing. Raises InputError if there is no log, or the weights are unusable."""
    named = read_scoring(scoring_file) if scoring_file else None
    folder = read_folder(root)
    if not folder.logs:
        lines = [f"{root}: holds no JSON log to rank", *folder.left_out[:_MOST_NAMED]]
        raise InputError("\n  ".join(map(printable, lines)))
    flights = find_flights(folder.logs)
    counted = [flight.log for flight in flights if flight.log]
    spellings = _spellings([*counted, *(log for flight in flights for log in flight.what_ifs)])
    headers = [(log.name, log.run.header) for log in counted or folder.logs]
    scoring, source = (named, Path(scoring_file).name) if named else usual_scoring(headers)
    by_scenario: dict[FlownScenario, list[Log]] = defaultdict(list)
    for log in counted:
        by_scenario[FlownScenario.of(log.run.header)].append(log)
    maker = TableMaker(scoring, {key: names[0] for key, names in spellings.items()}, list(by_scenario))
    scenarios = sorted(map(maker.table, by_scenario.values()), key=lambda table: (-len(table.entries), table.title))
    what_ifs = _what_ifs(flights, maker)
    notes = [
        *_lone_scenarios(scenarios),
        *(f"{' and '.join(map(repr, names))} are taken to be one team." for names in spellings.values() if names[1:]),
        *(f"{log.name}: {line}" for log in counted for line in lapse_lines(log.run)),
        *_only_what_ifs(flights),
        *_other_weights(counted, scoring),
        *sorted((note for flight in flights for note in flight.notes), key=lambda note: DISAGREEMENT not in note),
    ]
    problems = [f"Not ranked: {each}" for each in folder.left_out]
    problems += [f"{log.name}: {log.unsynced}" for log in folder.logs if log.unsynced]
    questions = list(_questions(flights, folder.logs, maker))
    return Standings(_overall(scenarios, what_ifs), scenarios, what_ifs, questions, notes, problems, scoring, source)


def usual_scoring(logs: Sequence[tuple[str, Header]]) -> tuple[Scoring, str]:
    """The shipped weights, unless most of these named logs were judged with one `scoring_file`; and their source."""
    files = [str(header.settings.get("scoring_file") or "") for _, header in logs]
    file = next((file for file, count in Counter(files).items() if 2 * count > len(files)), "")
    if not file or os.path.isfile(os.path.expanduser(file)):  # noqa: PTH111, PTH113 - never raise
        return read_scoring(file), Path(file).name or "config/scoring.yaml"
    name, header = logs[files.index(file)]
    return header.scoring, f"{Path(file).name}, as {name} holds it"


def _spellings(logs: list[Log]) -> dict[str, list[str]]:
    """By each team's key, its spellings, the one to show first."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for log in logs:
        spellings[team_key(log.run.header.team)][log.run.header.team] += len(logs) if log.run.jury.team else 1
    return {key: [name for name, _ in names.most_common()] for key, names in spellings.items()}


def _what_ifs(flights: list[FlightLogs], maker: TableMaker) -> list[RankingTable]:
    groups: dict[tuple[object, ...], list[tuple[Log, FlightLogs]]] = defaultdict(list)
    for flight in flights:
        for log in flight.what_ifs:
            groups[FlownScenario.of(log.run.header), tuple(map(str, log.run.what_if))].append((log, flight))
    tables = []
    for group in groups.values():
        replaced = [flight.log for _, flight in group if flight.log]
        flown_at, names = {FlownScenario.of(log.run.header) for log in replaced}, {log.name for log in replaced}
        others = [each.log for each in flights if each.log and each.log.name not in names]
        beside = [log for log in others if FlownScenario.of(log.run.header) in flown_at]
        tables.append(maker.table([log for log, _ in group], beside))
    return sorted(tables, key=lambda table: (-len(table.entries), table.title, table.differences))


def _overall(scenarios: Sequence[RankingTable], what_ifs: Sequence[RankingTable]) -> list[OverallPlace]:
    """Teams without a rank follow in the order of their first table."""
    teams = dict.fromkeys(standing.team for table in (*scenarios, *what_ifs) for standing in table.standings)
    columns = [{standing.team: standing.average for standing in table.standings} for table in scenarios]
    averages = {team: [column.get(team) for column in columns] for team in teams}
    scored = {team: [each for each in figures if each is not None] for team, figures in averages.items()}
    totals = {team: float(exact_sum(figures)) for team, figures in scored.items() if figures}
    ranks = ranks_of(totals)
    order = [
        *sorted(ranks, key=lambda team: (ranks[team], team_key(team))),
        *(team for team in teams if team not in ranks),
    ]
    return [OverallPlace(team, ranks.get(team), totals.get(team, 0.0), averages[team]) for team in order]


def _questions(flights: list[FlightLogs], logs: list[Log], maker: TableMaker) -> Iterator[Question]:
    def about(log: Log, text: str) -> Question:
        key = team_key(log.run.header.team)
        return Question(maker.spellings.get(key, log.run.header.team), log.name, text)

    for flight in flights:
        if (log := flight.log) and not log.run.verdict.annulled:
            unseen = log.run.verdict.unseen if log.run.verdict.status is Status.REVIEW else ()
            if unseen:
                more = f" ({len(unseen) - 1} more in its report)" if unseen[1:] else ""
                yield about(log, f"Under review. At {unseen[0].timestamp:.2f} s: {unseen[0].message}{more}")
            yield from (about(log, doubt) for doubt in flight.doubts)
    yield from (about(log, "Its text log was edited. Sync it, or undo the edit.") for log in logs if log.unsynced)


def _lone_scenarios(scenarios: Sequence[RankingTable]) -> Iterator[str]:
    """One slip in the set-up makes a scenario of its own, and its points would be a gift."""
    for table in scenarios:
        first, *others = table.standings
        busier = any(each.scenario.world == table.scenario.world and each.standings[1:] for each in scenarios)
        if busier and not others and first.average:
            yield (
                f"Only {first.team} flew {table.title}, which adds {first.average:.2f} to its total. "
                "If that set-up was a slip, annul those runs, or judge them again and give them --adopt."
            )


def _other_weights(logs: list[Log], scoring: Scoring) -> Iterator[str]:
    if count := sum(log.run.header.scoring != scoring for log in logs):
        yield f"{count} of the {len(logs)} runs had other weights when judged. All are scored afresh here."


def _only_what_ifs(flights: list[FlightLogs]) -> Iterator[str]:
    if names := [flight.what_ifs[0].name for flight in flights if not flight.log]:
        which = f"{names[0]} and {len(names) - 1} more are" if names[1:] else f"{names[0]} is"
        yield f"{which} here only as a what-if, which wins no place. `rule --adopt` makes a what-if count."
