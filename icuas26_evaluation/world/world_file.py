"""One of a world's files, and the limits on them.

The limits stand apart from the readers, so that finding a world's files does not import numba.
"""

from dataclasses import dataclass
from functools import cached_property
from xml.etree.ElementTree import Element

from icuas26_evaluation.common.files import MEGABYTE
from icuas26_evaluation.common.text import parse_number
from icuas26_evaluation.common.xml_file import parse_xml
from icuas26_evaluation.settings.parameter import MAX_COORDINATE

MAX_MAP_BYTES = 100 * MEGABYTE
MAX_MESH_BYTES = 128 * MEGABYTE
MESH_SUFFIXES = (".stl", ".obj", ".dae")


@dataclass(frozen=True)
class WorldFile:
    """A file's bytes, and where they came from."""

    path: str
    data: bytes

    @cached_property
    def xml(self) -> Element:
        """The root element, parsed once however often it is asked for."""
        return parse_xml(self.data, self.path)


def parse_length(text: str) -> float:
    """A length as it stands in a world's file. Raises ValueError with a message for the user."""
    length = parse_number(text)
    if abs(length) > MAX_COORDINATE:
        raise ValueError(f"{length:g} is beyond the limit of {MAX_COORDINATE:g}")
    return length
