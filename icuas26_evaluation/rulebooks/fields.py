"""Typed values out of a JSON or YAML document, with messages that say where a bad one is."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import MEGABYTE, parse_number, read_text

MAX_JSON_BYTES = 16 * MEGABYTE
MAX_MAGNITUDE = 1e6


@dataclass(frozen=True)
class Field:
    value: object
    source: Path
    place: str = ""

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.source}: {self.place}: {cause}" if self.place else f"{self.source}: {cause}")

    @property
    def given(self) -> bool:
        return self.value not in (None, "")

    def mapping(self) -> dict[str, object]:
        if not isinstance(self.value, dict):
            raise self.error("must hold names with values" if self.given else "is missing or empty")
        return self.value

    def __getitem__(self, key: str) -> "Field":
        return Field(self.mapping().get(key.lower()), self.source, f"{self.place}.{key}" if self.place else key)

    def allow_only(self, keys: Collection[str]) -> None:
        for key in self.mapping():
            if key not in keys:
                raise self.error(f"{key[:40]!r} is unknown; the keys are {', '.join(keys)}")

    def entries(self) -> list["Field"]:
        if not isinstance(self.value, list):
            raise self.error("must be a list" if self.given else "is missing")
        return [Field(value, self.source, f"{self.place}[{at}]") for at, value in enumerate(self.value, 1)]

    def text(self) -> str:
        if not self.given or isinstance(self.value, list | dict):
            raise self.error("must be a single value" if self.given else "is missing")
        return str(self.value).strip()

    def choice(self, choices: Collection[str]) -> str:
        word = self.text().lower()
        if word not in choices:
            raise self.error(f"{word[:40]!r} is none of {', '.join(choices)}")
        return word

    def flag(self, default: bool) -> bool:
        return self.choice(("true", "false", "yes", "no", "1", "0")) in ("true", "yes", "1") if self.given else default

    def number(self, default: float | None = None) -> float:
        if default is not None and not self.given:
            return default
        try:
            number = parse_number(self.text())
        except ValueError as error:
            raise self.error(str(error)) from None
        if abs(number) > MAX_MAGNITUDE:
            raise self.error(f"{number:g} is past the limit of {MAX_MAGNITUDE:,.0f}")
        return number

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


def read_json(path: Path) -> Field:
    """Keys are lower case, as in our YAML."""

    def lower_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
        mapping: dict[str, object] = {}
        for key, value in pairs:
            if key.strip().lower() in mapping:
                raise InputError(f"{path}: {key[:40]!r} is given twice")
            mapping[key.strip().lower()] = value
        return mapping

    try:
        return Field(json.loads(read_text(path, MAX_JSON_BYTES), object_pairs_hook=lower_keys, parse_int=str), path)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: broken JSON at line {error.lineno}: {error.msg}") from error
    except RecursionError:
        raise InputError(f"{path}: broken JSON: nested too deeply") from None
