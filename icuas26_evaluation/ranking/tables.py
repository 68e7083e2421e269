"""One table: the teams of a scenario, each with its runs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from icuas26_evaluation.jury.matching import team_key
from icuas26_evaluation.ranking.log_folder import Log
from icuas26_evaluation.ranking.marks import TableBaseline
from icuas26_evaluation.ranking.scenario import FlownScenario
from icuas26_evaluation.record.run import Run, rescored
from icuas26_evaluation.record.score import Scoring

_MOST_REASONS = 3
_STATUSES = ("valid", "review", "void", "annulled", "no_start")


@dataclass(frozen=True)
class Entry:
    """A run in a table."""

    path: Path
    name: str
    """The path from the folder that is ranked."""
    team: str
    """As the whole ranking spells it."""
    run: Run
    """With this table's score, and the rulings of all the flight's logs."""
    counted: bool
    """Whether it is among the team's best valid runs. A what-if never is."""
    marks: list[str]

    @property
    def status(self) -> str:
        """The verdict's status, or `annulled`."""
        return _status(self.run)

    @property
    def score(self) -> float:
        """What it scores, or would if it were valid."""
        return self.run.summary.score.total

    @property
    def reasons(self) -> list[str]:
        """Why it is void, annulled or under review."""
        verdict, decision = self.run.verdict, self.run.jury.on_status
        if verdict.ruled and decision:
            return [] if verdict.valid else [decision.reason]
        voiding = list(dict.fromkeys(f"{each.reason} at {each.timestamp:.2f} s" for each in verdict.reasons))
        return voiding or [each.message for each in verdict.unseen if self.status == "review"]

    @property
    def why(self) -> str:
        """The first few reasons."""
        shown, more = self.reasons[:_MOST_REASONS], len(self.reasons) - _MOST_REASONS
        return "; ".join([*(each.rstrip(".") for each in shown), *([f"and {more} more"] if more > 0 else [])])


@dataclass(frozen=True)
class Standing:
    """A team in a table."""

    team: str
    rank: int | None
    """None for a team with no valid run, and in a what-if."""
    average: float | None
    counted: int
    """How many runs the average is of."""
    entries: list[Entry]


@dataclass(frozen=True)
class RankingTable:
    """The runs of one scenario, or of one what-if."""

    scenario: FlownScenario
    title: str
    differences: list[str]
    """What sets it apart from the other tables."""
    what_if: bool
    averaged: int
    """The most runs that a team's average is taken over."""
    rule: str
    standings: list[Standing]

    @property
    def entries(self) -> list[Entry]:
        """All runs, in the table's order."""
        return [entry for standing in self.standings for entry in standing.entries]


@dataclass(frozen=True)
class TableMaker:
    """What all tables of a ranking share."""

    scoring: Scoring
    spellings: Mapping[str, str]
    """Each team's name, by its key."""
    scenarios: Sequence[FlownScenario]

    def table(self, logs: Sequence[Log], beside: Iterable[Log] = ()) -> RankingTable:
        """The runs `beside` those of a what-if also count towards the longest mission."""
        valid = [log.run for log in (*logs, *beside) if log.run.verdict.valid]
        longest = max((run.summary.mission.mission_time for run in valid), default=0.0)
        teams: dict[str, list[tuple[Log, Run]]] = defaultdict(list)
        for log in logs:
            teams[self.spellings[team_key(log.run.header.team)]].append((log, rescored(log.run, self.scoring, longest)))
        most = max(sum(run.verdict.valid for _, run in runs) for runs in teams.values())
        averaged, norm = min(self.scoring.best_runs, most), TableBaseline([log.run for log in logs])
        what_if = list(map(str, logs[0].run.what_if))
        entries, best = {}, {}
        for team, runs in teams.items():
            runs.sort(key=lambda each: (_STATUSES.index(_status(each[1])), -each[1].summary.score.total, each[0].name))
            best[team] = [run.summary.score.total for _, run in runs[:averaged] if run.verdict.valid]
            entries[team] = [
                Entry(log.path, log.name, team, run, place < len(best[team]) and not what_if, _marks(log, run, norm))
                for place, (log, run) in enumerate(runs)
            ]
        averages = {team: float(round(exact_sum(each) / len(each), 2)) for team, each in best.items() if each}
        ranks = {} if what_if else ranks_of(averages)
        order = sorted(teams, key=lambda team: (-averages.get(team, -1.0), team_key(team)))
        standings = [
            Standing(team, ranks.get(team), averages.get(team), len(best[team]), entries[team]) for team in order
        ]
        scenario = FlownScenario.of(logs[0].run.header)
        differences = what_if or scenario.differences(self.scenarios)
        rule = self._rule(averaged, self.scoring.reference_time or longest)
        return RankingTable(
            scenario, scenario.title(self.scenarios), differences, bool(what_if), averaged, rule, standings
        )

    def _rule(self, averaged: int, reference: float) -> str:
        if not averaged:
            return "No team has a valid run."
        runs = (
            f"the average of its {averaged} best valid runs, or of as many as it has"
            if averaged > 1
            else "its best valid run"
        )
        wanted = self.scoring.best_runs
        fewer = f" Up to {wanted} runs count, but no team has more than {averaged}." if averaged < wanted else ""
        full_time = f" A mission of {reference:g} s earns all the points for time." if reference else ""
        return f"A team's figure is {runs}.{fewer}{full_time}"


def exact_sum(points: Iterable[float]) -> Decimal:
    """In decimal, so that equal figures tie whatever their order."""
    return sum((Decimal(str(each)) for each in points), Decimal())


def ranks_of(figures: Mapping[str, float]) -> dict[str, int]:
    """Equal figures share a rank."""
    places = {figure: place for place, figure in reversed(list(enumerate(sorted(figures.values(), reverse=True), 1)))}
    return {team: places[figure] for team, figure in figures.items()}


def _status(run: Run) -> str:
    return "annulled" if run.verdict.annulled else run.verdict.status.value


def _marks(log: Log, run: Run, norm: TableBaseline) -> list[str]:
    return [*["what-if"] * bool(run.what_if), *norm.marks(run), *["text log not synced"] * bool(log.unsynced)]
