"""The standings as the terminal shows them."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from icuas26_evaluation.common.terminal import styled, table_text
from icuas26_evaluation.ranking.standings import Standings
from icuas26_evaluation.ranking.tables import Entry, RankedStatus, RankingTable, Standing

_STYLES = {RankedStatus.VOID: "red", RankedStatus.REVIEW: "yellow"}
_MOST_NOTES = 12
HOW_TO_RULE = "icuas26-eval rule LOG.json valid|void|annul --reason TEXT"


def show_standings(standings: Standings, folder: Path) -> None:
    """The overall ranking and the jury's list come last, where they stay on the screen."""
    console = Console(highlight=False, soft_wrap=True)
    numbered = enumerate(standings.scenarios, start=1)
    blocks = [
        *(_table(table, table.kind) for table in (*standings.what_ifs, *standings.unplanned)),
        *(_table(table, f"{table.kind} {number}") for number, table in numbered),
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


def remark_on(standing: Standing) -> str:
    """What a team's figure is made of, where that is not just its best valid runs."""
    zeros = standing.places - standing.valid
    remarks = {
        "no valid run": standing.places and not standing.valid,
        f"the average of {standing.places} runs, with {zeros} at zero": zeros and standing.valid,
        f"{standing.to_fly} yet to fly": standing.to_fly,
    }
    return "; ".join(remark for remark, applies in remarks.items() if applies)


def _table(table: RankingTable, heading: str) -> Iterator[Text | str]:
    yield styled(f"{heading}: {table.title}", "bold")
    if table.what_if:
        yield styled(f"Judged with {'; '.join(table.differences)}.")
    yield styled(table.rule, "dim")
    rows: list[tuple[object, ...]] = []
    for standing in table.standings:
        cells = standing.rank or "-", _figure(standing.average), standing.team
        rows.append((*(styled(cell, "bold") for cell in cells), remark_on(standing)))
        for entry in standing.entries:
            name = styled(f"  {entry.run_name}  {entry.name}", "dim")
            rows.append(("", _figure(entry.score), name, _status(entry)))
    yield table_text(
        ("Rank", "Score", "Team, runs and logs", "Status"), rows, right=("Rank", "Score")
    )


def _status(entry: Entry) -> Text:
    words = entry.status.replace("_", " ")
    if entry.why and entry.status is not RankedStatus.REVIEW:
        words += f": {entry.why}"
    status = styled(words, _STYLES.get(entry.status, ""))
    if entry.counted:
        status = styled("counts", "green")
    return Text("; ").join([status, *(styled(mark.text) for mark in entry.marks)])


def _notes(notes: list[str]) -> Iterator[Text | str]:
    yield from (styled(f"Note: {note}") for note in notes[:_MOST_NOTES])
    if more := notes[_MOST_NOTES:]:
        yield styled(f"The page has {len(more)} more.")


def _overall(standings: Standings) -> Iterator[Text | str]:
    if not standings.scenarios:
        return
    provisional = " and PROVISIONAL" if standings.provisional else ""
    yield styled(f"Overall, unofficial{provisional}", "bold")
    yield styled(f"The sum of a team's figures. Weights: {standings.scoring_source}.", "dim")
    columns = [f"Scenario {number}" for number in range(1, len(standings.scenarios) + 1)]
    rows = []
    for place in standings.overall:
        total = styled(_figure(place.total), "bold")
        rows.append((place.rank or "-", total, place.team, *map(_figure, place.averages)))
    yield table_text(("Rank", "Total", "Team", *columns), rows, right=("Rank", "Total", *columns))
    yield from map(styled, standings.penalties)
    for owed in standings.to_fly:
        yield styled(f"Yet to fly: {owed.team}, {owed.runs} run(s) of {owed.scenario}")


def _questions(standings: Standings, folder: Path) -> Iterator[Text | str]:
    if not standings.questions:
        return
    heading = "For the jury. The standings are provisional until these are ruled on:"
    yield styled(heading, "bold yellow")
    names = standings.run_names
    for question in standings.questions:
        log = question.log and str(folder / question.log)
        subject = filter(None, [question.team, names.get(question.log), log])
        yield styled(f"  {', '.join(subject) or 'The competition'}")
        yield styled(f"    {question.text}")
    yield styled(f"To rule: {HOW_TO_RULE}", "dim")


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"
