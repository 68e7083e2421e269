"""CSV files that open in a spreadsheet, with users' text as text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from icuas26_evaluation.common.files import write_own_file
from icuas26_evaluation.common.text import printable

# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[=+\-@])""")


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Replaces an earlier file whose first four columns are the same, and no other."""
    data = _encoded([columns, *([row[column] for column in columns] for row in rows)])
    write_own_file(path, data, opening=_encoded([columns[:4]]).rstrip())


def _encoded(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return _FORMULA.sub("'", printable(value)) if isinstance(value, str) else value
