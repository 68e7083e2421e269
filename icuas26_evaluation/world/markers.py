"""The true places of the ArUco markers."""

import re
from dataclasses import dataclass

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.table import parse_table
from icuas26_evaluation.settings.parameter import MAX_COORDINATE
from icuas26_evaluation.settings.schema import MAX_MARKER_ID

MAX_MARKERS = 10_000
_ID_COLUMNS = ("id", "aruco_id", "marker_id", "tag_id")
# Gazebo adds `_1` to a name that is taken.
_MARKER_NAME = re.compile(r"aruco[_ -]?marker[_ -]?(\d{1,9})(?:_\d+)*", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Marker:
    """Where a marker is, and which way it faces."""

    position: Point
    normal: Point = (0.0, 0.0, 1.0)
    """The unit vector out of its face."""


def marker_id_of(name: str) -> int | None:
    """The id in a model's name such as `aruco_marker_0011`; None for any other model."""
    named = _MARKER_NAME.fullmatch(name.strip())
    return int(named[1]) if named else None


def parse_marker_csv(data: bytes, source: str) -> dict[int, Marker]:
    """Rows of x, y, z. With no `id` column, the first row is id 0."""
    table = parse_table(data, source, ("x", "y", "z"), _ID_COLUMNS, needs_header=False)
    ids = next(
        (table.columns[name].tolist() for name in _ID_COLUMNS if name in table.columns), None
    )
    first = next(filter(None, table.header))
    if ids is None and first not in ("x", "y", "z"):
        raise InputError(
            f"{source}: does the column {first[:60]!r} hold the ids? "
            "Name it id and fill it, or remove it"
        )
    points = zip(*(table.columns[axis].tolist() for axis in "xyz"), strict=True)
    markers: dict[int, Marker] = {}
    for row, (line, point) in enumerate(zip(table.lines, points, strict=True)):
        marker_id, place = ids[row] if ids else row, f"{source}: line {line}"
        if marker_id % 1 or not 0 <= marker_id <= MAX_MARKER_ID:
            raise InputError(
                f"{place}: the id {marker_id:g} is no whole number from 0 to {MAX_MARKER_ID}"
            )
        if max(map(abs, point)) > MAX_COORDINATE:
            raise InputError(f"{place}: the marker is farther out than {MAX_COORDINATE:g} m")
        if markers.setdefault(int(marker_id), Marker(point)).position != point:
            raise InputError(f"{place}: marker {marker_id:g} is given twice, in different places")
    return markers
