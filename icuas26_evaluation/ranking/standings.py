"""From runs to leaderboards: one table for each set of conditions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from unicodedata import normalize

from icuas26_evaluation.ranking.log_folder import RankedRun

_MOST_REASONS = 3


@dataclass(frozen=True)
class Entry:
    run: RankedRun
    counted: bool
    """Whether it is among the team's best valid runs."""

    @property
    def reasons(self) -> str:
        shown, more = self.run.reasons[:_MOST_REASONS], len(self.run.reasons) - _MOST_REASONS
        return "; ".join([*shown, *([f"and {more} more"] if more > 0 else [])])

    @property
    def marks(self) -> list[str]:
        run = self.run
        marks = {
            "unfinished": run.whole and not run.finished,
            f"{run.rulings} ruling{'s' * (run.rulings > 1)} by hand": run.rulings,
            f"{run.unchecked} thing{'s' * (run.unchecked > 1)} not checked": run.unchecked,
            "text log not synced": run.warning,
        }
        return [mark for mark, applies in marks.items() if applies]


@dataclass(frozen=True)
class Standing:
    team: str
    rank: int | None
    """None, like the average, for a team with no valid run."""
    average: float | None
    entries: list[Entry]

    @property
    def counted(self) -> int:
        return sum(entry.counted for entry in self.entries)


@dataclass(frozen=True)
class Table:
    world: str
    differences: list[str]
    """What sets this table apart from the others."""
    averaged: int
    """The most runs that a team's average is taken over."""
    rule: str
    standings: list[Standing]
    notes: list[str]


def rank(runs: list[RankedRun]) -> list[Table]:
    """The table with the most live runs comes first: the others are usually what-ifs."""
    groups: list[list[RankedRun]] = []
    for run in runs:
        if group := next((each for each in groups if each[0].conditions == run.conditions), None):
            group.append(run)
        else:
            groups.append([run])
    groups.sort(key=lambda each: (-sum(run.live for run in each), -len(each)))
    return [_table(group, list(_differences(group[0].conditions, groups))) for group in groups]


def _table(runs: list[RankedRun], differences: list[str]) -> Table:
    world, wanted = runs[0].conditions["world"], runs[0].conditions["scoring.best_runs"]
    runs, notes = _once_per_flight(runs)
    teams: dict[str, list[RankedRun]] = defaultdict(list)
    for run in runs:
        teams[" ".join(normalize("NFC", run.team).casefold().split())].append(run)
    for team in teams.values():
        if len(spellings := dict.fromkeys(run.team for run in team)) > 1:
            notes.append(f"{' and '.join(map(repr, spellings))} are taken to be one team.")
    averaged = min(wanted, max(sum(run.status == "valid" for run in team) for team in teams.values()))
    return Table(world, differences, averaged, _rule(averaged, wanted), _standings(teams, averaged), notes)


def _standings(teams: dict[str, list[RankedRun]], averaged: int) -> list[Standing]:
    entries, averages = {}, {}
    for key, runs in teams.items():
        ordered = sorted(runs, key=lambda run: (run.status != "valid", -run.score, run.name))
        entries[key] = [Entry(run, run.status == "valid" and place < averaged) for place, run in enumerate(ordered)]
        if scores := [Decimal(str(entry.run.score)) for entry in entries[key] if entry.counted]:
            averages[key] = float(round(sum(scores, Decimal()) / len(scores), 2))
    ranks = {key: 1 + sum(other > average for other in averages.values()) for key, average in averages.items()}
    order = sorted(teams, key=lambda key: (ranks.get(key, len(teams) + 1), key))
    return [Standing(teams[key][0].team, ranks.get(key), averages.get(key), entries[key]) for key in order]


def _rule(averaged: int, wanted: int) -> str:
    if not averaged:
        return "No team has a valid run."
    fewer = f" Up to {wanted} runs count, but no team has more than {averaged}." if averaged < wanted else ""
    if averaged == 1:
        return f"Teams rank by their best valid run.{fewer}"
    return f"Teams rank by the average of their {averaged} best valid runs, or of as many as they have.{fewer}"


def _once_per_flight(runs: list[RankedRun]) -> tuple[list[RankedRun], list[str]]:
    flights: dict[object, list[RankedRun]] = defaultdict(list)
    for run in runs:
        flights[run.flight or run.path].append(run)
    kept, notes = [], []
    for judgings in flights.values():
        longest = max(judgings, key=lambda run: run.judged_until)
        best, *others = sorted(
            judgings, key=lambda run: (not run.whole, _is_part(run, longest), not run.rulings, not run.live, run.name)
        )
        kept.append(best)
        notes += [_duplicate_note(best, other) for other in others]
    return kept, notes


def _is_part(run: RankedRun, other: RankedRun) -> bool:
    """A killed referee's JSON log is up to two seconds behind its recording, with no event missing."""
    return run.judged_until < other.judged_until - (2.5 if run.live else 0.0)


def _duplicate_note(kept: RankedRun, other: RankedRun) -> str:
    preferences = {
        "it is whole": kept.whole and not other.whole,
        "it covers more of the flight": _is_part(other, kept),
        "it is corrected by hand": kept.rulings and not other.rulings,
        "it is the live log": kept.live and not other.live,
    }
    why = next((reason for reason, applies in preferences.items() if applies), "its name comes first")
    note = f"{other.name} is the same flight as {kept.name}, which counts instead because {why}."
    if (other.team, other.status, other.score) != (kept.team, kept.status, kept.score):
        note += f" They disagree: the one left out is {other.status}, with {other.score:.2f} for {other.team}."
    return f"{note} {other.warning}" if other.warning else note


def _differences(conditions: dict[str, Any], groups: list[list[RankedRun]]) -> Iterator[str]:
    others = [group[0].conditions for group in groups]
    for name in dict.fromkeys(name for other in others for name in other):
        value, is_file = conditions.get(name), name.endswith(" file")
        # That two worlds have different files goes without saying, and a bare text log knows no settings at all.
        rivals = [other for other in others if (other["world"] == conditions["world"] if is_file else name in other)]
        if any(other.get(name) != value for other in rivals) and (value is not None or name in conditions or is_file):
            yield f"{name}: {'none' if value is None else value[:8] if is_file else value}"
