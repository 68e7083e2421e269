"""Tables, as people and spreadsheets save them."""

import codecs
import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress, islice, product, repeat, zip_longest

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints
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
    """The columns that were asked for. An optional one of numbers is left out if it is empty in every row."""

    columns: dict[str, Floats]
    texts: dict[str, list[str]]
    lines: Ints  # each row's line in the file, for messages
    header: tuple[str, ...]  # every column's name, in lower case and without punctuation


def parse_table(
    data: bytes,
    source: object,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    text: Sequence[str] = (),
    sparse: Sequence[str] = (),
    first_of: Sequence[str] = (),
    needs_header: bool = True,
) -> Table:
    """Cells are finite numbers, but for the columns in `text`, and for NaN where one in `sparse` is empty or n/a.

    `first_of` are optional names for one thing, and only the first that the table has is read.
    """
    decode_text(data, source)
    if len(data) > MAX_TABLE_LINES and max(data.count(b"\n"), data.count(b"\r")) > MAX_TABLE_LINES:
        raise InputError(f"{source}: longer than the limit of {MAX_TABLE_LINES:,} lines")
    marks: dict[str, str] = {}
    try:
        head = list(islice(_lines(data), MAX_TITLE_LINES))
        separator, above, header = _find_header(head, required, optional, needs_header)
        data = _without_repeats(data, head[above - 1] if above and needs_header else "")
        passed_over = [name for name in first_of if _key(name) in header][1:]
        read = (name for name in (*required, *optional) if _key(name) in header and name not in passed_over)
        places = {name: header.index(_key(name)) for name in read}
        texts: dict[str, list[str]] = {name: [] for name in places if name in text}
        if not texts and (grid := _plain_numbers(_lines(data, above), separator, len(header))) is not None:
            numbers = {name: grid[:, place] for name, place in places.items()}
            return Table(numbers, {}, np.arange(len(grid)) + above + 1, header)
        parts = {name: [np.empty(0)] for name in places if name not in text}
        line_parts = [np.empty(0, dtype=int)]
        for batch, cells in _batches(_lines(data, above), separator, above, len(header)):
            line_parts.append(np.array(batch))
            for name, words in texts.items():
                words.extend(map(sys.intern, map(str.strip, cells[places[name]])))
            for name, part in parts.items():
                part.append(_numbers(cells[places[name]], name, batch, marks, sparse=name in sparse))
    except (ValueError, csv.Error) as error:
        raise InputError(f"{source}: {error}") from error
    # `1.500` is one and a half unless other cells show decimal commas. `1,500` needs those, or semicolons.
    sure = [mark for mark, doubt in marks.items() if not doubt]
    decimal = sure or ["," if separator == ";" and "," in marks else "."]
    for mark in marks.keys() - decimal:
        raise InputError(f"{source}: {marks[mark]} is ambiguous; use one decimal mark and no thousands separator")
    lines, columns = np.concatenate(line_parts), {name: np.concatenate(part) for name, part in parts.items()}
    columns = {name: values for name, values in columns.items() if name in required or not np.isnan(values).all()}
    for name, values in columns.items():
        if name not in sparse and (empty := np.isnan(values)).any():
            raise InputError(f"{source}: line {lines[empty.argmax()]}, column {name}: the value is missing")
    return Table(columns, texts, lines, header)


def _lines(data: bytes, skipped: int = 0) -> Iterator[str]:
    return islice(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=""), skipped, None)


def _without_repeats(data: bytes, header: str) -> bytes:
    """Files that were joined each bring their header. An empty line takes its place."""
    line = header.strip("\r\n").encode()
    before, first, rest = data.partition(line) if line else (data, b"", b"")
    return before + first + rest.replace(codecs.BOM_UTF8 + line, b"").replace(line, b"") if line in rest else data


def _plain_numbers(lines: Iterator[str], separator: str, width: int) -> "Floats | None":
    """The rows, if every cell is a finite number with no quotes or decimal comma. Those need no care, and are most."""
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
    return re.sub(r"[\W_]", "", _SI_UNIT.sub("", cell.lower().strip()).replace("\N{DEGREE SIGN}", "deg"))


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.rstrip(f"\r\n {separator}")], delimiter=separator, skipinitialspace=True))


def _find_header(
    head: list[str], required: Sequence[str], optional: Sequence[str], needed: bool
) -> tuple[str, int, tuple[str, ...]]:
    """The separator, the number of lines above the first row, and the keys. With no header, they are `required`."""
    known, missing = [_key(name) for name in (*required, *optional)], list(required)
    filled = [(number, line) for number, line in enumerate(head, 1) if line.strip(f"{_SEPARATORS}\r\n")]
    for (number, line), separator in product(filled, _SEPARATORS):
        keys = [_key(cell) for cell in _split(line.lstrip("#%").lstrip(" "), separator)]  # numpy writes `# t x y z`
        keys = [key if key in known else key.removesuffix("rad") for key in keys]
        lacking = [name for name in required if _key(name) not in keys]
        missing = min(missing, lacking or missing, key=len)
        if not lacking and (separator != " " or set(keys) <= set(known) or _fits(keys, head[number:])):
            if twice := [key for key in known if keys.count(key) > 1]:
                raise ValueError(f"line {number}: the column {twice[0]} is given twice")
            return separator, number, tuple(keys)
    advice = f"needs a header with the columns {', '.join(required)}"
    for (at, (number, line)), separator in product(enumerate([] if needed else filled), _SEPARATORS):
        cells = _split(line, separator)
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        if numbers >= 2 and (separator != " " or numbers == len(cells)):  # so a typo in the first row is no title
            strange_header = at and separator != " " and len(_split(filled[at - 1][1], separator)) == len(cells)
            if strange_header or len(cells) != len(required):
                raise ValueError(f"line {number}: cannot tell what its {len(cells)} values are; it {advice}")
            return separator, number - 1, tuple(known[: len(required)])
    raise ValueError(f"{advice}; no {missing[0]} found" if filled else "is empty")


def _fits(words: list[str], below: list[str]) -> bool:
    """Whether words with spaces between them head the rows below. `Positions x y z` is a title."""
    row = next((line.split() for line in below if line.strip()), [])
    return len(row) == len(words) and any(map(_NUMBER.fullmatch, row)) and not any(each[-1] in ",;|" for each in row)


def _batches(file: Iterable[str], separator: str, above: int, width: int) -> Iterator[tuple[list[int], list[_Cells]]]:
    """The rows that are not empty, some at a time: their lines, and their cells by column."""
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
    numbered = ((above + reader.line_num, row) for row in reader)
    while batch := dict(islice(numbered, _BATCH)):
        rows = dict(compress(batch.items(), map(str.strip, map("".join, batch.values()))))
        if max(map(len, rows.values()), default=0) > width:
            for line, row in rows.items():
                if "".join(row[width:]).strip():
                    advice = "with decimal commas, separate the values with semicolons"
                    raise ValueError(f"line {line}: has {len(row)} values for {width} columns; {advice}")
        if rows:
            columns = chain(zip_longest(*rows.values(), fillvalue=""), repeat(("",) * len(rows)))
            yield list(rows), list(islice(columns, width))


def _numbers(cells: _Cells, name: str, lines: list[int], marks: dict[str, str], *, sparse: bool) -> Floats:
    """`marks` gathers the decimal marks: for each, a cell where it may mark thousands, or "" once one cannot."""
    joined = "\0".join(cells)
    for mark in (mark for mark in ".," if marks.get(mark) != "" and mark in joined):
        if all(_MAYBE_THOUSANDS.fullmatch(cell) for cell in cells if mark in cell):
            at = joined.count("\0", 0, joined.index(mark))
            marks.setdefault(mark, f"line {lines[at]}, column {name}: {cells[at].strip()!r}")
        else:
            marks[mark] = ""
    with suppress(ValueError):
        dotted = joined.replace(",", ".").split("\0") if "," in joined else cells
        filled = map(_GAP_AS_NAN.get, dotted, dotted) if sparse else dotted
        values: Floats = np.fromiter(map(float, filled), float, len(cells))
        if not (np.isinf(values) if sparse else ~np.isfinite(values)).any():
            return values
    values = np.empty(len(cells))
    try:
        for at, cell in enumerate(cells):
            is_gap = not cell.strip() or (sparse and cell.strip().lower() in _GAP_WORDS)
            values[at] = (
                np.nan if is_gap else parse_number(cell.rstrip("% ") if sparse else cell, comma_is_decimal=True)
            )
    except ValueError as error:
        raise ValueError(f"line {lines[at]}, column {name}: {error}") from None
    return values
