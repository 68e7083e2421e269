"""`icuas26-eval rank`: a folder of logs to a leaderboard in the terminal, as CSV and as a page."""

import argparse
import sys
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.ranking.csv_file import write_csv
from icuas26_evaluation.ranking.log_folder import read_folder
from icuas26_evaluation.ranking.standings import Entry, Table, rank
from icuas26_evaluation.record.summary_text import printable
from icuas26_evaluation.report.leaderboard import write_leaderboard
from icuas26_evaluation.report.run_report import write_report

_WIDTH_IN_A_PIPE = 200
_MOST_NAMED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="searched for JSON logs, with its subfolders")
    parser.add_argument("--out", metavar="DIR", type=Path, help="where leaderboard.csv and .html go (default: DIR)")


def run(arguments: argparse.Namespace) -> int:
    folder, out = read_folder(arguments.folder), arguments.out or arguments.folder
    if not folder.runs:
        lines = [f"{arguments.folder}: holds no JSON log to rank", *folder.left_out[:_MOST_NAMED]]
        raise InputError("\n  ".join(map(printable, lines)))
    tables = rank(folder.runs)
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_IN_A_PIPE, highlight=False)
    runs = [entry.run for table in tables for standing in table.standings for entry in standing.entries]
    problems = [f"Not ranked: {each}" for each in folder.left_out]
    problems += [f"{each.name}: {each.warning}" for each in runs if each.warning]
    write_csv(out / "leaderboard.csv", tables)
    reports = {}
    for each in track(runs, "Writing reports", console=console, transient=True) if console.is_terminal else runs:
        try:
            reports[each.path] = write_report(each.path, keep_current=True).path
        except InputError as error:  # noqa: PERF203
            problems.append(f"No report: {str(error).replace(str(each.path.parent / each.path.stem), each.path.stem)}")
    write_leaderboard(out / "leaderboard.html", tables, problems, reports)
    for number, table in enumerate(tables, start=1):
        _show(console, table, f" {number} of {len(tables)}" if len(tables) > 1 else "")
    for problem in problems:
        print(printable(f"warning: {problem}"), file=sys.stderr)
    print(printable(f"CSV: {out / 'leaderboard.csv'}"), printable(f"Page: {out / 'leaderboard.html'}"), sep="\n")
    return 0


def _show(console: Console, table: Table, which: str) -> None:
    console.print(_text(f"Unofficial leaderboard{which}: {table.world}", "bold"), soft_wrap=True)
    if table.differences:
        console.print(_text(f"Not comparable with the others. Here, {'; '.join(table.differences)}"), soft_wrap=True)
    console.print(_text(table.rule), soft_wrap=True)
    place, average, score = (Column(name, justify="right", no_wrap=True) for name in ("Rank", "Average", "Score"))
    names, status = Column("Team and logs", overflow="fold"), Column("Status", max_width=max(console.width - 66, 14))
    grid = Grid(place, average, names, score, status, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for standing in table.standings:
        team = standing.rank or "-", "-" if standing.average is None else f"{standing.average:.2f}", standing.team
        lacking = f"{standing.counted} of {table.averaged} valid runs" if standing.counted < table.averaged else ""
        grid.add_row(*(_text(each, "bold") for each in team), "", lacking)
        for entry in standing.entries:
            grid.add_row("", "", _text(entry.run.name, "dim"), f"{entry.run.score:.2f}", _status(entry))
    console.print(grid)
    for note in table.notes:
        console.print(_text(f"Note: {note}"), soft_wrap=True)
    if table.notes:
        console.print()


def _status(entry: Entry) -> Text:
    status = "counts" if entry.counted else f"VOID: {entry.reasons}" if entry.reasons else entry.run.status
    return _text("; ".join([status, *entry.marks]), "green" if entry.counted else "red" if entry.reasons else "")


def _text(value: object, style: str = "") -> Text:
    """A plain string would be read as markup."""
    return Text(printable(value), style)
