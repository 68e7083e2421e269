"""The standings as the terminal shows them."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from icuas26_evaluation.common.terminal import styled, table_text
from icuas26_evaluation.ranking.standings import Standings
from icuas26_evaluation.ranking.tables import Entry, RankingTable

_STYLES = {"counts": "green", "void": "red", "review": "yellow"}
_MOST_NOTES = 12
HOW_TO_RULE = "icuas26-eval rule LOG.json valid|void|annul --reason TEXT"


def show_standings(standings: Standings, folder: Path) -> None:
    """The overall ranking and the jury's list come last, where they stay on the screen."""
    console = Console(highlight=False, soft_wrap=True)
    blocks = [
        *(_table(table, "What-if, which wins no place") for table in standings.what_ifs),
        *(_table(table, f"Scenario {number}") for number, table in enumerate(standings.scenarios, start=1)),
        _notes(standings.notes),
        _overall(standings),
        _questions(standings, folder),
    ]
    for lines in filter(None, map(list, blocks)):
        for line in [*lines, ""]:
            if isinstance(line, Text):
                console.print(line)
            else:
                print(line, flush=True)


def _table(table: RankingTable, kind: str) -> Iterator[Text | str]:
    yield styled(f"{kind}: {table.title}", "bold")
    if table.what_if:
        yield styled(f"Judged with {'; '.join(table.differences)}.")
    yield styled(table.rule, "dim")
    rows: list[tuple[object, ...]] = []
    for standing in table.standings:
        team = standing.rank or "-", _figure(standing.average), standing.team
        lacking = f"{standing.counted} of {table.averaged} valid runs" if standing.counted < table.averaged else ""
        rows.append((*(styled(each, "bold") for each in team), lacking if standing.counted else "no valid run"))
        rows += [("", f"{each.score:.2f}", styled(f"  {each.name}", "dim"), _status(each)) for each in standing.entries]
    yield table_text(("Rank", "Score", "Team and logs", "Status"), rows, right=("Rank", "Score"))


def _status(entry: Entry) -> Text:
    status = "counts" if entry.counted else entry.status.replace("_", " ")
    why = f": {entry.why}" if entry.why and status != "review" else ""
    return Text("; ").join([styled(status + why, _STYLES.get(status, "")), *map(styled, entry.marks)])


def _notes(notes: list[str]) -> Iterator[Text | str]:
    yield from (styled(f"Note: {note}") for note in notes[:_MOST_NOTES])
    if more := notes[_MOST_NOTES:]:
        yield styled(f"The page has {len(more)} more.")


def _overall(standings: Standings) -> Iterator[Text | str]:
    if not standings.scenarios:
        return
    yield styled("Overall, unofficial" + (" and PROVISIONAL" if standings.provisional else ""), "bold")
    yield styled(f"The sum of a team's figures. Weights: {standings.scoring_source}.", "dim")
    columns = [f"Scenario {number}" for number in range(1, len(standings.scenarios) + 1)]
    rows = [
        (place.rank or "-", styled(f"{place.total:.2f}", "bold"), place.team, *map(_figure, place.averages))
        for place in standings.overall
    ]
    yield table_text(("Rank", "Total", "Team", *columns), rows, right=("Rank", "Total", *columns))


def _questions(standings: Standings, folder: Path) -> Iterator[Text | str]:
    if standings.questions:
        yield styled("For the jury. The standings are provisional until these are ruled on:", "bold yellow")
        for question in standings.questions:
            yield styled(f"  {question.team}, {folder / question.log}")
            yield styled(f"    {question.text}")
        yield styled(f"To rule: {HOW_TO_RULE}", "dim")


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"
