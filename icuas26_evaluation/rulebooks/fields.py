"""Typed values out of a JSON or YAML document, with messages that say where a bad one is."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_text
from icuas26_evaluation.common.values import as_choice, as_flag, as_number, as_text

MAX_JSON_BYTES = 16 * MEGABYTE
MAX_MAGNITUDE = 1e6
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Field:
    """One value of a document, and its place there. Index it by key to go deeper."""

    value: object
    source: Path
    place: str = ""

    def error(self, cause: str) -> InputError:
        return InputError(
            f"{self.source}: {self.place}: {cause}" if self.place else f"{self.source}: {cause}"
        )

    @property
    def given(self) -> bool:
        return self.value not in (None, "")

    def mapping(self) -> dict[str, object]:
        if not isinstance(self.value, dict):
            raise self.error("must hold names with values" if self.given else "is missing or empty")
        return self.value

    def __getitem__(self, key: str) -> "Field":
        place = f"{self.place}.{key}" if self.place else key
        return Field(self.mapping().get(key.lower()), self.source, place)

    def allow_only(self, keys: Collection[str]) -> None:
        for key in self.mapping():
            if key not in keys:
                raise self.error(f"{key[:40]!r} is unknown; the keys are {', '.join(keys)}")

    def entries(self) -> list["Field"]:
        if not isinstance(self.value, list):
            raise self.error("must be a list" if self.given else "is missing")
        return [
            Field(value, self.source, f"{self.place}[{number}]")
            for number, value in enumerate(self.value, 1)
        ]

    def text(self) -> str:
        return self._read(as_text).strip()

    def choice(self, choices: Collection[str]) -> str:
        return self._read(lambda raw: as_choice(raw, choices))

    def flag(self, default: bool) -> bool:
        return self._read(as_flag, default)

    def number(self, default: float | None = None) -> float:
        return self._read(lambda raw: as_number(raw, -MAX_MAGNITUDE, MAX_MAGNITUDE), default)

    def positive(self, default: float | None = None) -> float:
        number = self.number(default)
        if number <= 0:
            raise self.error(f"must be above 0, not {number:g}")
        return number

    def vector(self, length: int) -> list["Field"]:
        entries = self.entries()
        if len(entries) != length:
            raise self.error(f"must hold {length} numbers, not {len(entries)}")
        return entries

    def numbers(self, length: int) -> list[float]:
        return [entry.number() for entry in self.vector(length)]

    def _read(self, validate: Callable[[object], _Value], default: _Value | None = None) -> _Value:
        if not self.given:
            if default is None:
                raise self.error("is missing")
            return default
        try:
            return validate(self.value)
        except ValueError as error:
            raise self.error(str(error)) from None


def read_json(path: Path) -> Field:
    """The document in a file."""
    return parse_json(read_text(path, MAX_JSON_BYTES), path)


def parse_json(text: str, path: Path) -> Field:
    """Keys are lower case, as in our YAML."""

    def lower_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
        mapping: dict[str, object] = {}
        for key, value in pairs:
            if key.strip().lower() in mapping:
                raise InputError(f"{path}: {key[:40]!r} is given twice")
            mapping[key.strip().lower()] = value
        return mapping

    try:
        return Field(json.loads(text, object_pairs_hook=lower_keys, parse_int=str), path)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: broken JSON at line {error.lineno}: {error.msg}") from error
    except RecursionError:
        raise InputError(f"{path}: broken JSON: nested too deeply") from None
