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
_SCALARS = frozenset({str, int, float, bool, NoneType})
_NUMBERS = frozenset({int, float, NoneType})
_ABSENT = None, ()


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
    if isinstance(value, (tuple, list)):
        return [item if type(item) in _SCALARS else encode(item) for item in value]
    if value is None or isinstance(value, (int, float, str)):
        return value.value if isinstance(value, Enum) else value
    if not isinstance(value, dict):
        nulls = value.nulls() if isinstance(value, Sparse) else None
        value = {name: getattr(value, name) for name in _field_names(cast(Any, type(value)))}
        if nulls is not None:
            value = {
                key: item for key, item in value.items() if item not in _ABSENT or key in nulls
            }
    return {key: item if type(item) in _SCALARS else encode(item) for key, item in value.items()}


@cache
def _field_names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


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
        names = _field_names(type(value))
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
        length = None if ... in arguments else len(arguments)
        return partial(_tuple, _decoder(arguments[0]), _as_is(arguments[0]) & _NUMBERS, length)
    if origin is list:
        return lambda data: list(_tuple(_decoder(arguments[0]), frozenset(), None, data))
    if origin is dict:
        return partial(_dict, _decoder(arguments[1]), _as_is(arguments[1]))
    if issubclass(kind, Variants):
        return lambda data: _record_decoder(kind.variant_with(_expect(dict, data)))(data)
    if is_dataclass(kind):
        return _record_decoder(cast(Any, kind))
    return partial(_member, kind) if issubclass(kind, Enum) else partial(_expect, kind)


def _as_is(kind: Any) -> frozenset[object]:
    """The types of JSON value that need no decoding. Most of a log is such values."""
    kinds = set(get_args(kind)) if get_origin(kind) is UnionType else {kind}
    return _SCALARS & (kinds | {int} if float in kinds else kinds)


@cache
def _record_decoder(kind: Any) -> _Decoder:
    hints = get_type_hints(kind)
    decoders = {name: _decoder(hint) for name, hint in hints.items()}
    as_is = {name: _as_is(hint) for name, hint in hints.items()}
    required = {
        field.name for field in fields(kind) if field.default is field.default_factory is MISSING
    }

    def decode_record(data: Any) -> Any:
        if not required <= _expect(dict, data).keys():
            raise MalformedError(f": lacks {', '.join(sorted(required - data.keys()))}")
        values = {name: data[name] for name in data if name in decoders}
        for name, item in values.items():
            found = type(item)
            is_huge = (found is float or found is int) and not abs(item) < LARGEST_NUMBER
            if is_huge or found not in as_is[name]:
                values[name] = _at(name, decoders[name], item)
        return kind(**values)

    return decode_record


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


def _tuple(inner: _Decoder, numbers: frozenset[object], length: int | None, data: Any) -> Any:
    if length not in (len(_expect(list, data)), None):
        raise MalformedError(f": expected {length} values, found {len(data)}")
    if numbers.issuperset(map(type, data)) and sum(map(abs, filter(None, data))) < LARGEST_NUMBER:
        return tuple(data)
    try:
        return tuple(map(inner, data))
    except MalformedError:  # only now is it worth counting, to say where
        return tuple(_at(index, inner, item) for index, item in enumerate(data))


def _dict(inner: _Decoder, as_is: frozenset[object], data: Any) -> dict[str, object]:
    return {
        key: item if type(item) in as_is else _at(key, inner, item)
        for key, item in _expect(dict, data).items()
    }


def _at(step: object, decoder: _Decoder, data: object) -> Any:
    try:
        return decoder(data)
    except MalformedError as error:
        raise MalformedError(f"/{step}{error}") from None
