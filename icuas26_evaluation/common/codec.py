"""The one codec between the record's dataclasses and JSON. Their annotations are the schema."""

from collections.abc import Callable, Container
from dataclasses import MISSING, fields, is_dataclass, replace
from enum import Enum
from functools import cache, partial
from math import isfinite
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
LARGEST_NUMBER = 1e19
"""A log's numbers stay below this: above any 64-bit id, and far from where arithmetic overflows."""


class StrEnum(str, Enum):
    """An enum whose members equal, and print as, their text in the log."""

    __str__ = str.__str__


class Sparse:
    """A record that leaves the fields it does not use out of the log."""

    def nulls(self) -> tuple[str, ...]:
        """The fields that are written even when they are None."""
        return ()


class Variants:
    """A record whose subclasses are told apart by the keys that they store."""

    @staticmethod
    def variant_with(keys: Container[str]) -> type:
        raise NotImplementedError


class MalformedError(ValueError):
    """JSON that does not fit its record. The message gives the path to the value."""


def encode(value: Any) -> Any:
    """A record as plain lists, dicts and values."""
    if value is None or isinstance(value, (int, float, str)):
        return value.value if isinstance(value, Enum) else value
    if isinstance(value, (tuple, list)):
        return [encode(item) for item in value]
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    items = [(field.name, getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, Sparse):
        nulls = value.nulls()
        items = [(name, item) for name, item in items if not _is_absent(item) or name in nulls]
    return {name: encode(item) for name, item in items}


def _is_absent(item: object) -> bool:
    return item is None or (isinstance(item, tuple) and not item)


def decode(kind: type[T], data: object, where: str) -> T:
    """The record that `data` holds. A key that an older log lacks takes its field's default."""
    return cast(T, _at(where, _decoder(cast(Any, kind)), data))


def rounded(value: T) -> T:
    """A copy as the log holds it: to four decimals, with None for what is not finite."""
    result: Any = value
    if isinstance(value, float):
        result = round(float(value), 4) + 0.0 if isfinite(value) else None
    elif isinstance(value, (tuple, list)):
        result = tuple(map(rounded, value))
    elif isinstance(value, dict):
        result = {key: rounded(item) for key, item in value.items()}
    elif is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in fields(value)]
        result = replace(value, **{name: rounded(getattr(value, name)) for name in names})
    return cast(T, result)


_Decoder = Callable[[Any], Any]


@cache
def _decoder(kind: Any) -> _Decoder:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is object:
        return lambda data: data
    if origin is UnionType:
        choices = [_decoder(choice) for choice in arguments if choice is not NoneType]
        return partial(_either, choices, NoneType in arguments)
    if origin is tuple:
        return partial(_tuple, _decoder(arguments[0]), None if ... in arguments else len(arguments))
    if origin is dict:
        return partial(_dict, _decoder(arguments[1]))
    if issubclass(kind, Variants):
        return lambda data: _record_decoder(kind.variant_with(_expect(dict, data)))(data)
    if is_dataclass(kind):
        return _record_decoder(cast(Any, kind))
    return partial(_member, kind) if issubclass(kind, Enum) else partial(_expect, kind)


@cache
def _record_decoder(kind: Any) -> _Decoder:
    decoders = {name: _decoder(hint) for name, hint in get_type_hints(kind).items()}
    required = {
        field.name for field in fields(kind) if field.default is field.default_factory is MISSING
    }
    return partial(_record, kind, decoders, required)


def _expect(kind: type, data: Any) -> Any:
    fits = type(data) is kind or (kind is float and type(data) is int)
    if not fits or (kind in (int, float) and not abs(data) < LARGEST_NUMBER):
        raise MalformedError(f": expected {kind.__name__}, found {data!r:.40}")
    return data


def _member(kind: type[Enum], data: object) -> Enum:
    try:
        return kind(data)
    except ValueError:
        raise MalformedError(f": {data!r:.40} is none of {', '.join(map(str, kind))}") from None


def _either(choices: list[_Decoder], optional: bool, data: object) -> Any:
    if data is None and optional:
        return None
    try:
        return choices[0](data)
    except MalformedError:
        if len(choices) == 1:
            raise
        return _either(choices[1:], optional, data)


def _tuple(inner: _Decoder, length: int | None, data: Any) -> tuple[Any, ...]:
    if length not in (len(_expect(list, data)), None):
        raise MalformedError(f": expected {length} values, found {len(data)}")
    return tuple([_at(index, inner, item) for index, item in enumerate(data)])


def _dict(inner: _Decoder, data: Any) -> dict[str, object]:
    return {key: _at(key, inner, item) for key, item in _expect(dict, data).items()}


def _record(kind: Any, decoders: dict[str, _Decoder], required: set[str], data: Any) -> Any:
    if missing := required - _expect(dict, data).keys():
        raise MalformedError(f": lacks {', '.join(sorted(missing))}")
    known = (name for name in data if name in decoders)
    return kind(**{name: _at(name, decoders[name], data[name]) for name in known})


def _at(step: object, decoder: _Decoder, data: object) -> Any:
    try:
        return decoder(data)
    except MalformedError as error:
        raise MalformedError(f"/{step}{error}") from None
