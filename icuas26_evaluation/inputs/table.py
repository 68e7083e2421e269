"""Tables of numbers, as people and spreadsheets save them."""

import csv
import io
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import isfinite
from pathlib import Path

import numpy as np

from icuas26_evaluation.arrays import Floats, Ints
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import MEGABYTE, decode, parse_number, read_bytes

MAX_TABLE_BYTES = 64 * MEGABYTE
MAX_TABLE_LINES = 500_000
MAX_LINE_LENGTH = 20_000
MAX_TITLE_LINES = 100

_SEPARATORS = "\t;|, "
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
# Only SI units: a column `x (cm)` must not pass for metres.
_UNIT = re.compile(r"[(\[] ?(m|s|rad|m/s) ?[)\]]")
_NUMBER = re.compile(r"\s*[+\-\N{MINUS SIGN}]?[.,]?\d[\d.,]{0,40}(e[+-]?\d+)?\s*", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"\s*[+\-\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}\s*")


@dataclass(frozen=True)
class Table:
    columns: dict[str, Floats]
    """Finite numbers. An optional column that is absent, or empty in every row, is left out."""
    lines: Ints
    """Each row's line in the file, for messages."""
    header: tuple[str, ...]
    """Every column's name, in lower case and without punctuation."""


@dataclass(frozen=True)
class _Layout:
    separator: str
    first_line: int
    places: dict[str, int]
    header: tuple[str, ...]


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    return parse_table(read_bytes(path, MAX_TABLE_BYTES), path, required, optional)


def parse_table(
    data: bytes, source: object, required: Sequence[str], optional: Sequence[str] = (), *, needs_header: bool = True
) -> Table:
    """The named columns; others are ignored. A table with no header holds exactly `required`, in that order."""
    decode(data, source)
    head = [line.rstrip("\r\n") for line in islice(_lines(data, source), MAX_TITLE_LINES)]
    layout = _find_layout(head, source, required, optional, needs_header)
    numbers = _Numbers(source, layout.separator)
    values, lines = array("d"), array("q")
    places = layout.places
    for line, row in _rows(data, source, layout):
        if not lines:
            places = {name: at for name, at in places.items() if name in required or row[at].strip()}
        if len(places) < len(layout.places):
            _check_still_empty(row, line, source, layout.places, places)
        values.extend([numbers.parse(row[at], name, line) for name, at in places.items()])
        lines.append(line)
    numbers.check_unambiguous()
    matrix = np.array(values, dtype=np.float64).reshape(len(lines), len(places))
    columns = {name: matrix[:, at] for at, name in enumerate(places)}
    return Table(columns, np.array(lines, dtype=np.int64), layout.header)


def _lines(data: bytes, source: object) -> Iterator[str]:
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=""), 1):
        if number > MAX_TABLE_LINES:
            raise InputError(f"{source}: longer than the limit of {MAX_TABLE_LINES:,} lines")
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(f"{source}: line {number}: longer than the limit of {MAX_LINE_LENGTH:,} characters")
        yield line


def _rows(data: bytes, source: object, layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    above, width, used = layout.first_line - 1, len(layout.header), max(layout.places.values()) + 1
    lines = islice(_lines(data, source), above, None)
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True)
    try:
        for row in reader:
            line = above + reader.line_num
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError(
                    f"{source}: line {line}: has {len(row)} values for {width} columns; "
                    "with decimal commas, separate the values with semicolons"
                )
            if "".join(row).strip():
                yield line, row + [""] * (used - len(row))
    except csv.Error as error:
        raise InputError(f"{source}: line {above + reader.line_num}: broken CSV: {error}") from error


def _check_still_empty(row: list[str], line: int, source: object, given: dict[str, int], used: dict[str, int]) -> None:
    for name, at in given.items():
        if name not in used and row[at].strip():
            raise InputError(f"{source}: line {line}: column {name} has a value here, but none in the first row")


def _key(cell: str) -> str:
    return re.sub(r"[\W_]", "", _UNIT.sub("", cell.lower()))


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _find_layout(
    head: list[str], source: object, required: Sequence[str], optional: Sequence[str], needs_header: bool
) -> _Layout:
    declared = _SEPARATOR_LINE.fullmatch(head[0]) if head else None
    separators = declared[1] if declared and declared[1] in _SEPARATORS else _SEPARATORS
    fewest_missing = list(required)
    for number, line in enumerate(head, 1):
        for separator in separators:
            keys = [_key(cell) for cell in _split(line, separator)]
            missing = [name for name in required if _key(name) not in keys]
            # Spaces alone make no header of a title such as "Marker positions: x y z".
            if not missing and (separator != " " or set(keys) <= set(map(_key, (*required, *optional)))):
                return _Layout(separator, number + 1, _places(keys, (*required, *optional), source, number), (*keys,))
            fewest_missing = min(fewest_missing, missing or fewest_missing, key=len)
    layout = None if needs_header else _find_bare_layout(head, separators, source, required)
    if layout:
        return layout
    if not "".join(head).strip():
        raise InputError(f"{source}: is empty")
    raise InputError(f"{source}: needs a header with the columns {', '.join(required)}; no {fewest_missing[0]} found")


def _places(keys: list[str], names: Sequence[str], source: object, line: int) -> dict[str, int]:
    for name in names:
        if keys.count(_key(name)) > 1:
            raise InputError(f"{source}: line {line}: the column {name} is given twice")
    return {name: keys.index(_key(name)) for name in names if _key(name) in keys}


def _find_bare_layout(head: list[str], separators: str, source: object, names: Sequence[str]) -> _Layout | None:
    """Two numbers make a row, so that a typo in the first row is an error and not a title."""
    above = ""
    for number, line in enumerate(head, 1):
        for separator in separators:
            cells = _split(line, separator)
            numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
            if numbers < 2 or (separator == " " and numbers < len(cells)):
                continue
            unknown_header = separator != " " and len(_split(above, separator)) == len(cells)
            if unknown_header or len(cells) != len(names):
                raise InputError(
                    f"{source}: line {number}: cannot tell what its {len(cells)} values are; "
                    f"give a header that names the columns {', '.join(names)}"
                )
            return _Layout(separator, number, {name: at for at, name in enumerate(names)}, (*names,))
        above = line if line.strip(_SEPARATORS) else above
    return None


class _Numbers:
    """Reads cells, and learns from the whole table whether `1,500` and `1.500` can only be one and a half."""

    def __init__(self, source: object, separator: str) -> None:
        self._source = source
        self._semicolons = separator == ";"
        self._decimal_marks: set[str] = set()
        self._doubts: dict[str, str] = {}

    def parse(self, cell: str, column: str, line: int) -> float:
        try:
            number = float(cell)
        except ValueError:
            number = self._parse_typed(cell, column, line)
        mark = "," if "," in cell else "." if "." in cell else ""
        if mark and mark not in self._decimal_marks:
            if _MAYBE_THOUSANDS.fullmatch(cell):
                self._doubts.setdefault(mark, f"line {line}, column {column}: {cell.strip()!r}")
            else:
                self._decimal_marks.add(mark)
        return number if isfinite(number) else self._parse_typed(cell, column, line)

    def _parse_typed(self, cell: str, column: str, line: int) -> float:
        try:
            return parse_number(cell, comma_is_decimal=True)
        except ValueError as error:
            cause = error if cell.strip() else "the value is missing"
            raise InputError(f"{self._source}: line {line}, column {column}: {cause}") from None

    def check_unambiguous(self) -> None:
        decimal = self._decimal_marks or ({","} if self._semicolons and "," in self._doubts else {"."})
        for mark, place in self._doubts.items():
            if mark not in decimal:
                raise InputError(
                    f"{self._source}: {place} is ambiguous; use one decimal mark and no thousands separator"
                )
