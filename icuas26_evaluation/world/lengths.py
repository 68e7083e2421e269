"""Lengths as they stand in world files."""

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import parse_number
from icuas26_evaluation.common.yaml_file import Yaml
from icuas26_evaluation.settings.parameter import MAX_COORDINATE


def parse_length(text: str) -> float:
    """Raises ValueError with a message for the user."""
    length = parse_number(text)
    if abs(length) > MAX_COORDINATE:
        raise ValueError(f"{length:g} is beyond the limit of {MAX_COORDINATE:g}")
    return length


def parse_coordinates(value: Yaml, axes: str, place: str) -> list[float]:
    """A YAML list with a length for each axis. `place` starts the message of an InputError."""
    if not isinstance(value, list) or len(value) != len(axes) or not all(isinstance(each, str) for each in value):
        raise InputError(f"{place} must be [{', '.join(axes)}], with decimal points")
    try:
        return [parse_length(str(each)) for each in value]
    except ValueError as error:
        raise InputError(f"{place}: {error}") from error
