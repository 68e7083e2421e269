"""The leaderboard as CSV: a row for each run, with its team's standing."""

import csv
import io
import re
from pathlib import Path

from icuas26_evaluation.ranking.standings import Table
from icuas26_evaluation.record.summary_text import printable
from icuas26_evaluation.results.overwriting import write_own_file

_FIGURES = ("duration", "targets_found", "connected_share", "agv_connected_time")
_COLUMNS = (
    *("table", "rank", "team", "unofficial_average", "averaged_over", "log", "status", "counted"),
    *("unofficial_score", "void_reasons", "marks", *_FIGURES, "world", "differences"),
)
# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[=+\-@])""")


def write_csv(path: Path, tables: list[Table]) -> None:
    rows: list[list[object]] = [
        [
            *(number, standing.rank, standing.team, standing.average, standing.counted),
            *(entry.run.name, entry.run.status, "yes" if entry.counted else "no", entry.run.score),
            *("; ".join(entry.run.reasons), "; ".join(entry.marks), *(entry.run.figures[name] for name in _FIGURES)),
            *(table.world, "; ".join(table.differences)),
        ]
        for number, table in enumerate(tables, start=1)
        for standing in table.standings
        for entry in standing.entries
    ]
    write_own_file(path, _encoded([list(_COLUMNS), *rows]), opening=_encoded([list(_COLUMNS[:4])]).rstrip())


def _encoded(rows: list[list[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _as_text(cell: str) -> str:
    return _FORMULA.sub("'", printable(cell))
