"""One table: the teams of a scenario, each with its runs.

A team has up to `best_runs` places, and each run that is not annulled fills one. A valid run
fills it with its score and any other with zero, so a worse run never helps. The team's figure is
the average of its places.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from icuas26_evaluation.common.codec import StrEnum
from icuas26_evaluation.jury.teams import team_key
from icuas26_evaluation.ranking.marks import Mark, TableBaseline
from icuas26_evaluation.ranking.plan import PlannedScenario
from icuas26_evaluation.ranking.reading import RuledLog
from icuas26_evaluation.ranking.scenario import FlownScenario
from icuas26_evaluation.record.run import Run, rescored
from icuas26_evaluation.record.score import Scoring

_MOST_REASONS = 3


class RankedStatus(StrEnum):
    """How a run stands in a table, in the order in which a team's runs are listed."""

    VALID = "valid"
    REVIEW = "review"
    VOID = "void"
    LOST = "lost"
    ANNULLED = "annulled"
    NO_START = "no_start"


class TableKind(StrEnum):
    """What a table is for, in its heading's words."""

    SCENARIO = "Scenario"
    UNPLANNED = "Outside the plan, which wins no place"
    WHAT_IF = "What-if, which wins no place"


def status_of(log: RuledLog) -> RankedStatus:
    if log.lost:
        return RankedStatus.LOST
    verdict = log.run.verdict
    return RankedStatus.ANNULLED if verdict.annulled else RankedStatus(verdict.status)


def reasons_of(log: RuledLog) -> list[str]:
    """Why a run is void, annulled, lost or under review."""
    verdict, decision = log.run.verdict, log.run.jury.on_status
    if verdict.ruled and decision:
        return [] if verdict.valid else [decision.reason]
    if status_of(log) is RankedStatus.REVIEW:
        return [spot.message for spot in verdict.unseen]
    calls = (f"{call.reason} at {call.timestamp:.2f} s" for call in verdict.reasons)
    return [log.lost] if log.lost else list(dict.fromkeys(calls))


def in_brief(reasons: list[str]) -> str:
    """The first few."""
    shown = [reason.rstrip(".") for reason in reasons[:_MOST_REASONS]]
    more = len(reasons) - len(shown)
    return "; ".join([*shown, f"and {more} more"] if more else shown)


@dataclass(frozen=True)
class Entry:
    """A run in a table."""

    path: Path
    name: str
    """The path from the folder that is ranked."""
    team: str
    """As the whole ranking spells it."""
    run: Run
    """With this table's score."""
    status: RankedStatus
    reasons: list[str]
    marks: list[Mark]
    counted: bool = False
    """Whether its score is in the team's figure. A what-if's never is."""

    @property
    def run_name(self) -> str:
        return self.run.header.run_name

    @property
    def score(self) -> float:
        """What it scores, or would if it were valid."""
        return self.run.summary.score.total

    @property
    def why(self) -> str:
        return in_brief(self.reasons)


@dataclass(frozen=True)
class Standing:
    """A team in a table."""

    team: str
    rank: int | None
    """None for a team with no valid run, and in a table that is no scenario's."""
    average: float | None
    places: int
    """How many runs the average is of, zeros included."""
    valid: int
    """How many of those are valid."""
    to_fly: int
    """How many more runs the plan gives it."""
    entries: list[Entry]


@dataclass(frozen=True)
class RankingTable:
    """The runs of one scenario, or of one what-if."""

    kind: TableKind
    scenario: FlownScenario
    name: str
    """From the plan, if it gives one."""
    title: str
    differences: list[str]
    """What sets it apart from the other tables."""
    rule: str
    closed: bool
    standings: list[Standing]

    @property
    def what_if(self) -> bool:
        return self.kind is TableKind.WHAT_IF

    @property
    def entries(self) -> list[Entry]:
        """All runs, in the table's order."""
        return [entry for standing in self.standings for entry in standing.entries]


@dataclass(frozen=True)
class TableMaker:
    """What all tables of a ranking share."""

    scoring: Scoring
    name_of: Callable[[str], str]
    """From any spelling of a team to the one that is shown."""
    scenarios: Sequence[FlownScenario]
    planned_teams: Sequence[str]
    disqualified: Container[str]

    def table(
        self,
        kind: TableKind,
        scenario: FlownScenario,
        logs: Sequence[RuledLog],
        *,
        planned: PlannedScenario | None = None,
        beside: Iterable[RuledLog] = (),
    ) -> RankingTable:
        """The runs `beside` those of a what-if also count towards the longest mission."""
        valid = [log.run for log in (*logs, *beside) if log.run.verdict.valid]
        longest = max((run.summary.mission.mission_time for run in valid), default=0.0)
        baseline = TableBaseline([log.run for log in logs if not log.lost])
        teams: dict[str, list[Entry]] = defaultdict(list)
        teams |= {team: [] for team in self.planned_teams if planned}
        for log in logs:
            entry = self._entry(log, longest, baseline)
            teams[entry.team].append(entry)
        standings = [self._standing(kind, team, teams[team], planned) for team in teams]
        eligible = (row for row in standings if row.team not in self.disqualified)
        averages = {row.team: row.average for row in eligible if row.average is not None}
        ranks = ranks_of(averages) if kind is TableKind.SCENARIO else {}
        standings.sort(key=lambda row: (-averages.get(row.team, -1.0), team_key(row.team)))
        what_if = list(map(str, logs[0].run.what_if)) if kind is TableKind.WHAT_IF else []
        return RankingTable(
            kind=kind,
            scenario=scenario,
            name=planned.name if planned else "",
            title=planned.title if planned else scenario.title(self.scenarios),
            differences=what_if or scenario.differences(self.scenarios),
            rule=self._rule(planned, self.scoring.reference_time or longest),
            closed=bool(planned and planned.closed),
            standings=[replace(row, rank=ranks.get(row.team)) for row in standings],
        )

    def _entry(self, log: RuledLog, longest: float, baseline: TableBaseline) -> Entry:
        run = rescored(log.run, self.scoring, longest)
        marks = [] if log.lost else baseline.marks(run)
        if run.what_if:
            marks.insert(0, Mark("what-if"))
        if log.unsynced:
            marks.append(Mark("text log not synced"))
        team, status = self.name_of(run.header.team), status_of(log)
        return Entry(log.path, log.name, team, run, status, reasons_of(log), marks)

    def _standing(
        self, kind: TableKind, team: str, entries: list[Entry], planned: PlannedScenario | None
    ) -> Standing:
        order = list(RankedStatus)
        entries.sort(key=lambda entry: (order.index(entry.status), -entry.score, entry.name))
        flown = sum(entry.status is not RankedStatus.ANNULLED for entry in entries)
        unflown = max(planned.runs - flown, 0) if planned else 0
        forfeited = unflown if planned and planned.closed else 0
        places = min(self.scoring.best_runs, flown + forfeited)
        best = [entry for entry in entries[:places] if entry.status is RankedStatus.VALID]
        average = None
        if best:
            average = float(round(exact_sum(entry.score for entry in best) / places, 2))
        if kind is TableKind.SCENARIO:
            entries[: len(best)] = [replace(entry, counted=True) for entry in best]
        return Standing(team, None, average, places, len(best), unflown - forfeited, entries)

    def _rule(self, planned: PlannedScenario | None, reference: float) -> str:
        places = min(self.scoring.best_runs, planned.runs) if planned else self.scoring.best_runs
        rule = "A team's figure is the score of its best valid run."
        if places > 1:
            rule = (
                f"A team's figure is the average of its {places} best runs, or of as many as it "
                "has flown. A run that is not valid scores zero."
            )
        if reference:
            rule += f" A mission of {reference:g} s earns all the points for time."
        return rule


def exact_sum(points: Iterable[float]) -> Decimal:
    """In decimal, so that equal figures tie whatever their order."""
    return sum((Decimal(str(figure)) for figure in points), Decimal())


def ranks_of(figures: Mapping[str, float]) -> dict[str, int]:
    """Equal figures share a rank."""
    places: dict[float, int] = {}
    for place, figure in enumerate(sorted(figures.values(), reverse=True), start=1):
        places.setdefault(figure, place)
    return {team: places[figure] for team, figure in figures.items()}
