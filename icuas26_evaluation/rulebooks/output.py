"""What both rulebooks print and save: strict JSON, aligned tables, and files that replace no earlier one."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.results.naming import unused_names


def strict_json(value: object) -> str:
    return json.dumps(value, indent=2, allow_nan=False)


def aligned(rows: Sequence[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "es" if noun.endswith("x") else "s")


@contextmanager
def writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or target}: cannot be written: {error.strerror}") from error


def save_picture(folder: Path, stem: str, svg: str) -> Path:
    """Writes `stem.svg`, or `stem_run2.svg` when that is taken."""
    names = unused_names(stem)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        while True:
            path = folder / f"{next(names)}.svg"
            with suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
                file.write(svg)
                return path
