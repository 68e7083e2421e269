"""Tables, as people and spreadsheets save them.

The header is the first line that names all required columns, with any of the usual separators.
Decimal points and decimal commas are both read, but a table must not leave it open which it uses.
"""

import codecs
import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, compress, islice, product, repeat, zip_longest

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Ints
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import decode_text
from icuas26_evaluation.common.text import parse_number

MAX_TABLE_LINES = 10_000_000
MAX_TITLE_LINES = 100
_BATCH = 500  # rows that are turned into columns at once
_SEPARATORS = "\t;|, "
_GAP_WORDS = ("", "nan", "na", "n/a", "none", "null", "-")
_GAP_AS_NAN = dict.fromkeys(_GAP_WORDS, "nan")
_Cells = tuple[str, ...]
# A column `x (cm)` must not pass for metres.
_SI_UNIT = re.compile(r"[(\[] ?(m|meters|metres|s|sec|seconds|v|m/s) ?[)\]]|_m$")
_NUMBER = re.compile(r"\s*[+\-\u2212]?[.,]?\d[\d.,]{0,40}(e[+-]?\d+)?\s*", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"\s*[+\-\u2212]?[1-9]\d{0,2}[.,]\d{3}\s*")


@dataclass(frozen=True)
class Table:
    """The columns that were asked for, without optional numbers that are empty in every row."""

    columns: dict[str, Floats]
    texts: dict[str, list[str]]
    lines: Ints  # each row's line in the file, for messages
    header: tuple[str, ...]  # every column's name, in lower case and without punctuation

    def only_rows(self, kept: Bools, required: Sequence[str]) -> "Table":
        """The table as if it had no other rows."""
        columns = {name: values[kept] for name, values in self.columns.items()}
        texts = {name: list(compress(words, kept)) for name, words in self.texts.items()}
        return Table(_without_empty(columns, required), texts, self.lines[kept], self.header)

    def check_filled(self, name: str) -> None:
        """Raises ValueError if this column has an empty cell."""
        if (empty := np.isnan(self.columns[name])).any():
            raise self.missing_value_error(int(empty.argmax()), name)

    def missing_value_error(self, row: int, name: str) -> ValueError:
        return ValueError(f"line {self.lines[row]}, column {name}: the value is missing")


@dataclass
class _DecimalMarks:
    """Which of `.` and `,` the cells use."""

    certain: set[str] = field(default_factory=set)
    doubtful: dict[str, str] = field(default_factory=dict)
    """For a mark that may separate thousands, its first cell."""

    def observe(self, cells: _Cells, joined: str, name: str, lines: list[int]) -> None:
        for mark in ".,":
            if mark in self.certain or mark not in joined:
                continue
            if all(_MAYBE_THOUSANDS.fullmatch(cell) for cell in cells if mark in cell):
                row = joined.count("\0", 0, joined.index(mark))
                cell = f"line {lines[row]}, column {name}: {cells[row].strip()!r}"
                self.doubtful.setdefault(mark, cell)
            else:
                self.certain.add(mark)

    def check(self, separator: str) -> None:
        """`1.500` is 1.5 unless other cells have decimal commas. `1,500` needs those, or `;`."""
        usual = "," if separator == ";" and "," in self.doubtful else "."
        for mark in self.doubtful.keys() - (self.certain or {usual}):
            advice = "use one decimal mark and no thousands separator"
            raise ValueError(f"{self.doubtful[mark]} is ambiguous; {advice}")


def parse_table(
    data: bytes,
    source: object,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    text: Sequence[str] = (),
    sparse: Sequence[str] = (),
    first_of: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    needs_header: bool = True,
    unit: str = "",
) -> Table:
    """Cells are finite numbers, except in `text` columns. A gap in a `sparse` column is NaN.

    `first_of` are optional names for one thing, and only the first that the table has is read.
    `aliases` give a column that the table lacks by another name, the likeliest first.
    `unit` follows the required columns where a message asks for them.
    """
    decode_text(data, source)
    try:
        _check_length(data)
        head = list(islice(_lines(data), MAX_TITLE_LINES))
        separator, above, header = _find_header(
            head, required, optional, aliases or {}, needs_header, unit
        )
        data = _without_repeats(data, head[above - 1] if above and needs_header else "")
        unread = [name for name in first_of if _key(name) in header][1:]
        wanted = [name for name in (*required, *optional) if name not in unread]
        places = {name: header.index(_key(name)) for name in wanted if _key(name) in header}
        texts: dict[str, list[str]] = {name: [] for name in places if name in text}
        grid = None if texts else _plain_numbers(_lines(data, above), separator, len(header))
        if grid is not None:
            columns = {name: grid[:, place] for name, place in places.items()}
            return Table(columns, {}, np.arange(len(grid)) + above + 1, header)

        marks = _DecimalMarks()
        parts = {name: [np.empty(0)] for name in places if name not in text}
        line_parts = [np.empty(0, dtype=int)]
        for lines, cells in _batches(_lines(data, above), separator, above, len(header)):
            line_parts.append(np.array(lines))
            for name, words in texts.items():
                words.extend(map(sys.intern, map(str.strip, cells[places[name]])))
            for name, part in parts.items():
                part.append(
                    _numbers(cells[places[name]], name, lines, marks, sparse=name in sparse)
                )
        marks.check(separator)
        columns = {name: np.concatenate(part) for name, part in parts.items()}
        table = Table(_without_empty(columns, required), texts, np.concatenate(line_parts), header)
        for name in table.columns:
            if name not in sparse:
                table.check_filled(name)
    except (ValueError, csv.Error) as error:
        raise InputError(f"{source}: {error}") from error
    return table


def _check_length(data: bytes) -> None:
    if len(data) > MAX_TABLE_LINES and max(map(data.count, (b"\n", b"\r"))) > MAX_TABLE_LINES:
        raise ValueError(f"longer than the limit of {MAX_TABLE_LINES:,} lines")


def _without_empty(columns: dict[str, Floats], required: Sequence[str]) -> dict[str, Floats]:
    kept = [name for name in columns if name in required or not np.isnan(columns[name]).all()]
    return {name: columns[name] for name in kept}


def _lines(data: bytes, skipped: int = 0) -> Iterator[str]:
    return islice(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=""), skipped, None)


def _without_repeats(data: bytes, header: str) -> bytes:
    """Files that were joined each bring their header. An empty line takes its place."""
    line = header.strip("\r\n").encode()
    if not line or data.count(line) < 2:
        return data
    before, first, rest = data.partition(line)
    return before + first + rest.replace(codecs.BOM_UTF8 + line, b"").replace(line, b"")


def _plain_numbers(lines: Iterator[str], separator: str, width: int) -> "Floats | None":
    """The fast path: the rows, if every cell is a finite number with no quotes or decimal comma."""
    parts = []
    while batch := list(islice(lines, _BATCH)):
        if set(map(str.count, batch, repeat(separator))) != {width - 1}:
            return None
        try:
            parts.append(np.fromiter(map(float, separator.join(batch).split(separator)), float))
        except ValueError:
            return None
    if not parts or not np.isfinite(numbers := np.concatenate(parts)).all():
        return None
    return np.asarray(numbers.reshape(-1, width))


@lru_cache
def _key(cell: str) -> str:
    without_unit = _SI_UNIT.sub("", cell.lower().strip()).replace("\N{DEGREE SIGN}", "deg")
    return re.sub(r"[\W_]", "", without_unit)


def _split(line: str, separator: str) -> list[str]:
    stripped = line.rstrip(f"\r\n {separator}")
    return next(csv.reader([stripped], delimiter=separator, skipinitialspace=True))


def _find_header(
    head: list[str],
    required: Sequence[str],
    optional: Sequence[str],
    aliases: Mapping[str, str],
    needed: bool,
    unit: str,
) -> tuple[str, int, tuple[str, ...]]:
    """The separator, the number of lines above the first row, and the columns' keys.

    A table that needs no header and has none holds exactly the required columns.
    """
    known, missing = [_key(name) for name in (*required, *optional)], list(required)
    blank = f"{_SEPARATORS}\r\n"
    filled = [(number, line) for number, line in enumerate(head, 1) if line.strip(blank)]
    for (number, line), separator in product(filled, _SEPARATORS):
        cells = _split(line.lstrip("#%").lstrip(" "), separator)  # numpy writes `# t x y z`
        keys = [key if key in known else key.removesuffix("rad") for key in map(_key, cells)]
        for alias, name in aliases.items():
            if _key(alias) in keys and _key(name) not in keys:
                keys[keys.index(_key(alias))] = _key(name)
        if lacking := [name for name in required if _key(name) not in keys]:
            missing = min(missing, lacking, key=len)
        elif separator != " " or set(keys) <= set(known) or _fits(keys, head[number:]):
            if twice := [key for key in known if keys.count(key) > 1]:
                raise ValueError(f"line {number}: the column {twice[0]} is given twice")
            return separator, number, tuple(keys)
    advice = f"needs a header with the columns {', '.join(required)}{unit}"
    first_rows = [] if needed else filled
    for (index, (number, line)), separator in product(enumerate(first_rows), _SEPARATORS):
        cells = _split(line, separator)
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        # Two numbers make a row, so that a typo in the first row does not pass for a title.
        if numbers >= 2 and (separator != " " or numbers == len(cells)):
            above = _split(filled[index - 1][1], separator) if index and separator != " " else []
            if len(above) == len(cells) or len(cells) != len(required):
                cause = f"cannot tell what its {len(cells)} values are"
                raise ValueError(f"line {number}: {cause}; it {advice}")
            return separator, number - 1, tuple(known[: len(required)])
    raise ValueError(f"{advice}; no {missing[0]} found" if filled else "is empty")


def _fits(words: list[str], below: list[str]) -> bool:
    """Whether words with spaces between them head the rows below. `Positions x y z` is a title."""
    row = next((line.split() for line in below if line.strip()), [])
    has_other_separator = any(cell[-1] in ",;|" for cell in row)
    return len(row) == len(words) and any(map(_NUMBER.fullmatch, row)) and not has_other_separator


def _batches(
    file: Iterable[str], separator: str, above: int, width: int
) -> Iterator[tuple[list[int], list[_Cells]]]:
    """The rows that are not empty, some at a time: their lines, and their cells by column."""
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
    numbered = ((above + reader.line_num, row) for row in reader)
    while batch := dict(islice(numbered, _BATCH)):
        rows = dict(compress(batch.items(), map(str.strip, map("".join, batch.values()))))
        if max(map(len, rows.values()), default=0) > width:
            for line, row in rows.items():
                if "".join(row[width:]).strip():
                    advice = "with decimal commas, separate the values with semicolons"
                    cause = f"has {len(row)} values for {width} columns"
                    raise ValueError(f"line {line}: {cause}; {advice}")
        if rows:
            columns = chain(zip_longest(*rows.values(), fillvalue=""), repeat(("",) * len(rows)))
            yield list(rows), list(islice(columns, width))


def _numbers(
    cells: _Cells, name: str, lines: list[int], marks: _DecimalMarks, *, sparse: bool
) -> Floats:
    """All cells at once if that works, or else one by one."""
    joined = "\0".join(cells)
    marks.observe(cells, joined, name, lines)
    with suppress(ValueError):
        dotted = joined.replace(",", ".").split("\0") if "," in joined else cells
        filled = map(_GAP_AS_NAN.get, dotted, dotted) if sparse else dotted
        values: Floats = np.fromiter(map(float, filled), float, len(cells))
        if not (np.isinf(values) if sparse else ~np.isfinite(values)).any():
            return values
    values = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        if cell.strip().lower() in (_GAP_WORDS if sparse else ("",)):
            continue
        try:
            values[row] = parse_number(cell.rstrip("% ") if sparse else cell, comma_is_decimal=True)
        except ValueError as error:
            raise ValueError(f"line {lines[row]}, column {name}: {error}") from None
    return values
