"""Lengths as they stand in world files."""

from icuas26_evaluation.inputs.text import parse_number
from icuas26_evaluation.settings.parameter import MAX_COORDINATE


def parse_length(text: str) -> float:
    """Raises ValueError with a message for the user."""
    length = parse_number(text)
    if abs(length) > MAX_COORDINATE:
        raise ValueError(f"{length:g} is beyond the limit of {MAX_COORDINATE:g}")
    return length
