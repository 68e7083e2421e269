"""From a results folder to the standings of a whole competition."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.text import printable, shortlist
from icuas26_evaluation.jury.deciding import team_decisions
from icuas26_evaluation.jury.ledger_file import absolute
from icuas26_evaluation.jury.teams import team_key
from icuas26_evaluation.ranking.flights import FlightLogs, find_flights
from icuas26_evaluation.ranking.lost import lost_episodes, lost_flights
from icuas26_evaluation.ranking.placing import Placing, place_runs
from icuas26_evaluation.ranking.plan import PLAN, Plan, read_plan
from icuas26_evaluation.ranking.questions import (
    Question,
    question_on_lost,
    questions_on_files,
    questions_on_flight,
)
from icuas26_evaluation.ranking.reading import Results, RuledLog, read_results
from icuas26_evaluation.ranking.scenario import FlownScenario, Scenarios
from icuas26_evaluation.ranking.scoring_file import read_scoring, usual_scoring
from icuas26_evaluation.ranking.tables import (
    RankingTable,
    TableKind,
    TableMaker,
    exact_sum,
    ranks_of,
)
from icuas26_evaluation.record.jury import Outcome
from icuas26_evaluation.record.jury_text import lapse_lines
from icuas26_evaluation.record.score import Scoring

_MOST_NAMED = 10


@dataclass(frozen=True)
class OverallPlace:
    """A team in the overall ranking."""

    team: str
    rank: int | None
    """None for a team with no valid run at all, and for one that is disqualified."""
    total: float
    averages: list[float | None]
    """One for each of `Standings.scenarios`."""


@dataclass(frozen=True)
class Penalty:
    """A ruling on a whole team."""

    number: int
    team: str
    deduction: float
    disqualified: bool
    reason: str

    def __str__(self) -> str:
        what = "is disqualified" if self.disqualified else f"loses {self.deduction:g} of its total"
        return f"Team ruling {self.number}: {self.team} {what}. Reason: {self.reason}"


@dataclass(frozen=True)
class RunsToFly:
    """What the plan still gives a team."""

    team: str
    scenario: str
    runs: int


@dataclass(frozen=True)
class Standings:
    """A ranked folder."""

    overall: list[OverallPlace]
    scenarios: list[RankingTable]
    unplanned: list[RankingTable]
    what_ifs: list[RankingTable]
    penalties: list[Penalty]
    questions: list[Question]
    notes: list[str]
    problems: list[str]
    """Files that were left out, or that are out of step."""
    scoring: Scoring
    scoring_source: str
    spellings: dict[str, list[str]]
    """The other spellings that each team's logs have."""
    results: Results

    @property
    def to_fly(self) -> list[RunsToFly]:
        return [
            RunsToFly(standing.team, table.title, standing.to_fly)
            for table in self.scenarios
            for standing in table.standings
            if standing.to_fly
        ]

    @property
    def provisional(self) -> bool:
        """Whether a ruling or a run is still owed."""
        return bool(self.questions or self.to_fly)

    def check_team(self, name: str) -> None:
        """Raises InputError for a name that no run and no plan has, which would penalise no one."""
        teams = [place.team for place in self.overall]
        known = [*teams, *(other for others in self.spellings.values() for other in others)]
        if team_key(name) not in map(team_key, known):
            found = f"has no team {name!r}, only {shortlist(teams)}"
            raise InputError(printable(f"{self.results.folder}: {found}"))

    @property
    def tables(self) -> list[RankingTable]:
        """The scenarios' first."""
        return [*self.scenarios, *self.unplanned, *self.what_ifs]

    @property
    def run_names(self) -> dict[str, str]:
        """By each log's path from the folder."""
        names = {log.name: log.run.header.run_name for log in self.results.logs}
        return names | {
            entry.name: entry.run_name for table in self.tables for entry in table.entries
        }


def rank_folder(folder: Path, scoring_file: str = "") -> Standings:
    """Changes no log. Raises InputError if there is nothing to rank, or the rules are unusable."""
    named = read_scoring(scoring_file) if scoring_file else None
    results = read_results(folder, save=True)
    plan = read_plan(folder)
    real = [log for log in results.logs if not log.run.header.practice]
    is_real = bool(real or plan or any(results.ledger.logs.values()))
    episodes = len(results.logs) - len(real) if is_real else 0
    results = replace(results, logs=real) if is_real else results
    flights = find_flights(results)
    lost = list(lost_flights(results, flights) if is_real else lost_episodes(results))
    if not (results.logs or lost or plan):
        lines = [f"{folder}: holds no JSON log to rank", *results.left_out[:_MOST_NAMED]]
        raise InputError("\n  ".join(map(printable, lines)))

    counted = [found.counted for found in flights if found.counted]
    scoring, source = usual_scoring([(log.name, log.run.header) for log in counted or results.logs])
    if named:
        scoring, source = named, Path(scoring_file).name
    elif plan and plan.scoring:
        scoring, source = plan.scoring, PLAN
    notes = list(_notes(flights, counted, scoring, episodes))
    counted += lost
    names = _TeamNames(plan, [*counted, *(log for found in flights for log in found.what_ifs)])
    scenarios = Scenarios(log.run.header for log in (*counted, *results.logs))
    placing = place_runs(plan, counted, scenarios) if plan else Placing(outside=counted)
    flown = grouped(placing.outside, lambda log: scenarios.of(log.run.header))
    planned = plan.scenarios if plan else ()
    known = [*flown, *(scenario.scenario for scenario in planned)]
    penalties = _penalties(results, names)
    disqualified = {penalty.team for penalty in penalties if penalty.disqualified}
    maker = TableMaker(scoring, names.shown, known, plan.teams if plan else (), disqualified)
    kind = TableKind.UNPLANNED if plan else TableKind.SCENARIO
    tables = _busiest_first(maker.table(kind, key, logs) for key, logs in flown.items())
    unplanned = tables if plan else []
    if plan:
        tables = [
            maker.table(TableKind.SCENARIO, task.scenario, placing.inside[task], planned=task)
            for task in planned
        ]
    what_ifs = _what_ifs(flights, scenarios, maker)

    is_whole = results.root == absolute(folder)
    teams = [row.team for table in (*tables, *unplanned, *what_ifs) for row in table.standings]
    questions = [
        *(asked for found in flights for asked in questions_on_flight(found, results.ledger)),
        *(question_on_lost(log) for log in lost if log.awaits_jury),
        *questions_on_files(results),
        *(placing.questions if plan else _unequal_scenarios(tables)),
        *(_stray(penalty) for penalty in penalties if is_whole and penalty.team not in teams),
    ]
    problems = [f"Not ranked: {sentence}" for sentence in results.left_out]
    problems += [f"{log.name}: {log.unsynced}" for log in results.logs if log.unsynced]
    return Standings(
        overall=_overall(tables, teams, penalties),
        scenarios=tables,
        unplanned=unplanned,
        what_ifs=what_ifs,
        penalties=penalties,
        questions=[replace(asked, team=names.shown(asked.team)) for asked in questions],
        notes=[*names.notes, *notes],
        problems=problems,
        scoring=scoring,
        scoring_source=source,
        spellings=names.others,
        results=results,
    )


class _TeamNames:
    """One name for each team: the plan's, the jury's, or else its commonest spelling."""

    def __init__(self, plan: Plan | None, logs: Sequence[RuledLog]) -> None:
        self._names = dict(plan.names) if plan else {}
        self.others: dict[str, list[str]] = defaultdict(list)
        weights: Counter[str] = Counter()
        for log in logs:
            weights[log.run.header.team] += len(logs) if log.run.jury.team else 1
        for spelling, _ in weights.most_common():
            if (name := self._names.setdefault(team_key(spelling), spelling)) != spelling:
                self.others[name].append(spelling)
        self.notes = [
            f"{' and '.join(map(repr, [name, *others]))} are taken to be one team."
            for name, others in self.others.items()
        ]

    def shown(self, spelling: str) -> str:
        return self._names.get(team_key(spelling), spelling)


def _busiest_first(tables: Iterable[RankingTable]) -> list[RankingTable]:
    return sorted(tables, key=lambda table: (-len(table.entries), table.title, table.differences))


def _what_ifs(
    flights: list[FlightLogs], scenarios: Scenarios, maker: TableMaker
) -> list[RankingTable]:
    """Each is scored beside the other runs of the scenarios that its flights were flown at."""
    groups: dict[tuple[FlownScenario, str], dict[int, RuledLog]] = defaultdict(dict)
    for index, found in enumerate(flights):
        for log in found.what_ifs:
            groups[scenarios.of(log.run.header), str(log.run.what_if)][index] = log
    counted = {index: found.counted for index, found in enumerate(flights) if found.counted}
    flown_at = {index: scenarios.of(log.run.header) for index, log in counted.items()}
    tables = []
    for (scenario, _), logs in groups.items():
        originals = {flown_at.get(index) for index in logs}
        beside = [counted[i] for i in counted if i not in logs and flown_at[i] in originals]
        tables.append(maker.table(TableKind.WHAT_IF, scenario, [*logs.values()], beside=beside))
    return _busiest_first(tables)


def _unequal_scenarios(tables: Sequence[RankingTable]) -> Iterator[Question]:
    """One mistake in the set-up makes a scenario of its own, and its points would be a gift."""
    flew = [[row.team for row in table.standings if row.places] for table in tables]
    everyone = dict.fromkeys(team for teams in flew for team in teams)
    for table, teams in zip(tables, flew, strict=True):
        if teams and (absent := [team for team in everyone if team not in teams]):
            yield Question(
                "",
                "",
                f"{table.title} was flown by {shortlist(teams)}, but not by {shortlist(absent)}. "
                "If that set-up was a mistake, annul those runs, or judge them again and give "
                "them --adopt. If not, declare the scenarios with `icuas26-eval plan`.",
            )


def _penalties(results: Results, names: _TeamNames) -> list[Penalty]:
    return [
        Penalty(
            number,
            names.shown(decision.team or ""),
            decision.deduction,
            decision.outcome is Outcome.VOID,
            decision.reason,
        )
        for number, decision in enumerate(team_decisions(results.ledger), start=1)
        if not decision.withdrawal
    ]


def _stray(penalty: Penalty) -> Question:
    remedy = "Give it to the team's present name, and withdraw this one."
    return Question("", "", f"{penalty} No run has that team any more. {remedy}")


def _overall(
    tables: Sequence[RankingTable], teams: Iterable[str], penalties: Sequence[Penalty]
) -> list[OverallPlace]:
    """Teams without a rank follow in the order of their first table."""
    columns = [{row.team: row.average for row in table.standings} for table in tables]
    averages = {team: [column.get(team) for column in columns] for team in teams}
    totals = {}
    for team, figures in averages.items():
        scored = [figure for figure in figures if figure is not None]
        own = [penalty for penalty in penalties if penalty.team == team]
        if scored and not any(penalty.disqualified for penalty in own):
            total = exact_sum(scored) - exact_sum(penalty.deduction for penalty in own)
            totals[team] = max(float(total), 0.0)
    ranks = ranks_of(totals)
    order = sorted(ranks, key=lambda team: (ranks[team], team_key(team)))
    order += [team for team in averages if team not in ranks]
    return [
        OverallPlace(team, ranks.get(team), totals.get(team, 0.0), averages[team]) for team in order
    ]


def _notes(
    flights: list[FlightLogs], counted: list[RuledLog], scoring: Scoring, episodes: int
) -> Iterator[str]:
    if episodes:
        yield f"{episodes} practice episode(s) are left out: they are not ranked with real runs."
    for log in counted:
        yield from (f"{log.name}: {line}" for line in lapse_lines(log.run))
    if names := [f.what_ifs[0].name for f in flights if f.what_ifs and not f.counted]:
        only = f"Here only as a what-if, which wins no place: {shortlist(names, 1)}."
        yield f"{only} `rule --adopt` makes a what-if count."
    if count := sum(log.run.header.scoring != scoring for log in counted):
        other = f"{count} of the {len(counted)} runs had other weights when judged."
        yield f"{other} All are scored afresh here."
    yield from (note for found in flights for note in found.disagreements)
    yield from (note for found in flights for note in found.notes)
