"""A world's YAML files: the charging file, with the base and the pads, and the AGV's route."""

import math
from dataclasses import dataclass, replace
from statistics import fmean

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import decode_text
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.common.yaml_file import Yaml, parse_yaml
from icuas26_evaluation.world.markers import Marker
from icuas26_evaluation.world.model import Pad, Rectangle
from icuas26_evaluation.world.problems import LoadProblems, closest_word
from icuas26_evaluation.world.world_file import WorldFile, parse_length

PAD_SIDE = 0.3
MAX_PADS = 1000
_TOP_KEYS = ("charging_area", "landing_areas")
_CORNER_KEYS = ("upper_left", "down_right")
_CORNERS_FORM = "`upper_left: [x, y]` and `down_right: [x, y]`"
_SKEW = 0.1
"""In metres. A corner that is farther from its place is probably mistyped."""
_MARKER_REACH = 1.0
"""In metres. A pad's own marker is nearer than this."""


@dataclass(frozen=True)
class Charging:
    """What a charging file gives."""

    base: Rectangle | None = None
    pads: tuple[Pad, ...] = ()
    """With no marker ids yet."""


def parse_agv_route(file: WorldFile) -> tuple[Point, ...]:
    """The corners in order. Each is `[x, y, z]` or `{x: , y: , z: }`."""
    document, points = _parse(file), None
    if isinstance(document, dict) and "points" in document:
        points = document["points"] or []
    if not isinstance(points, list):
        raise InputError(
            f"{file.path}: expected `points:` with a list of [x, y, z], each starting with `- `"
        )
    return tuple(
        _route_corner(point, f"{file.path}: point {number}")
        for number, point in enumerate(points, 1)
    )


def parse_charging(file: WorldFile, problems: LoadProblems) -> Charging:
    """A charging file. It may lack the base, since a setting can give that."""
    document, source = _parse(file) or {}, file.path
    if not isinstance(document, dict):
        raise InputError(f"{source}: expected `charging_area:` with {_CORNERS_FORM}")
    _check_keys(document, source, problems)
    area, pads = document.get("charging_area"), document.get("landing_areas") or []
    if not isinstance(pads, list):
        raise InputError(f"{source}: landing_areas must be a list, each entry starting with `- `")
    if len(pads) > MAX_PADS:
        raise InputError(f"{source}: has more than the limit of {MAX_PADS:,} landing areas")
    return Charging(
        _base(area, f"{source}: charging_area") if area else None,
        tuple(_pad(pad, number, source, problems) for number, pad in enumerate(pads, 1)),
    )


def landing_pads(
    configured: tuple[Pad, ...], markers: dict[int, Marker], problems: LoadProblems
) -> tuple[Pad, ...]:
    """The configured pads, each with the nearest of the landing `markers`, which are in id order.

    With none configured, there is a pad in front of each marker.
    """
    if not configured:
        return tuple(pad_of(marker, marker_id) for marker_id, marker in markers.items())
    if not markers:
        return configured
    pads, unmarked = [], []
    for number, pad in enumerate(configured, 1):
        centre = pad.centre
        distance, nearest = min(
            (math.dist(marker.position, centre), marker_id) for marker_id, marker in markers.items()
        )
        pads.append(replace(pad, marker_id=nearest))
        if distance > _MARKER_REACH:
            unmarked.append(str(number))
    if unmarked:
        problems.note(
            f"No landing marker is within {_MARKER_REACH:g} m of these landing areas: "
            f"{shortlist(unmarked)}."
        )
    return tuple(pads)


def pad_of(marker: Marker, marker_id: int) -> Pad:
    """The square that juts out from a landing marker's face."""
    half = PAD_SIDE / 2
    x, y = (marker.position[axis] + half * marker.normal[axis] for axis in (0, 1))
    return Pad(Rectangle(x - half, y - half, x + half, y + half), marker.position[2], marker_id)


def _parse(file: WorldFile) -> Yaml:
    return parse_yaml(decode_text(file.data, file.path), file.path)


def _coordinates(value: Yaml, axes: str, place: str) -> list[float]:
    """A YAML list with a length for each axis. `place` starts the message of an InputError."""
    items = value if isinstance(value, list) else []
    if len(items) != len(axes) or not all(isinstance(item, str) for item in items):
        raise InputError(f"{place} must be [{', '.join(axes)}], with decimal points")
    try:
        return [parse_length(str(item)) for item in items]
    except ValueError as error:
        raise InputError(f"{place}: {error}") from error


def _route_corner(point: Yaml, place: str) -> Point:
    if isinstance(point, dict):
        point = [point[axis] for axis in "xyz" if axis in point]
    x, y, z = _coordinates(point, "xyz", place)
    return x, y, z


def _check_keys(document: dict[str, Yaml], source: str, problems: LoadProblems) -> None:
    """Refuse a misspelt or wrongly indented key, whose value would be lost. Note any other."""
    area, pads = document.get("charging_area"), document.get("landing_areas")
    levels: list[tuple[Yaml | None, tuple[str, ...]]]
    levels = [(document, _TOP_KEYS), (area, _CORNER_KEYS)]
    levels += [(pad, ("coords",)) for pad in (pads if isinstance(pads, list) else [])]
    ignored = []
    for mapping, known in levels:
        for key, value in mapping.items() if isinstance(mapping, dict) else ():
            if key in known:
                continue
            fallback = "landing_areas" if _holds_pads(value) else None
            if key in (*_TOP_KEYS, *_CORNER_KEYS, "coords"):
                problems.input_mistake(source, f"{key} is wrongly indented")
            elif meant := closest_word(key, _TOP_KEYS, 0.7) or fallback:
                meant += "" if mapping is document else ", without indentation"
                problems.input_mistake(source, f"unknown key {key[:60]!r}; did you mean {meant}?")
            elif mapping is document or (key != "name" and not isinstance(value, str)):
                ignored.append(key)
    if ignored:
        keys = shortlist(list(dict.fromkeys(ignored)))
        problems.note(f"The charging file has keys that mean nothing to the referee: {keys}.")


def _holds_pads(value: Yaml) -> bool:
    if isinstance(value, dict):
        return "coords" in value or any(map(_holds_pads, value.values()))
    return isinstance(value, list) and any(map(_holds_pads, value))


def _is_level_rectangle(corners: list[list[float]]) -> bool:
    """A rectangle's corners are all as far from its middle, however it is turned."""
    middle = [fmean(values) for values in zip(*corners, strict=True)]
    radii = [math.dist(corner, middle) for corner in corners]
    heights = [z for _, _, z in corners]
    return len(corners) == 4 and max(max(radii) - min(radii), max(heights) - min(heights)) <= _SKEW


def _base(area: Yaml, place: str) -> Rectangle:
    if not isinstance(area, dict) or not area.keys() >= set(_CORNER_KEYS):
        raise InputError(f"{place} needs {_CORNERS_FORM}")
    corners = [_coordinates(area[key], "xy", f"{place}: {key}") for key in _CORNER_KEYS]
    return _around(corners, place)


def _pad(entry: Yaml, position: int, source: str, problems: LoadProblems) -> Pad:
    place = f"{source}: landing area {position}"
    coords = entry.get("coords") if isinstance(entry, dict) else None
    if not isinstance(coords, list) or len(coords) < 4:
        raise InputError(f"{place} needs `coords:` with four corners, each [x, y, z]")
    corners = [
        _coordinates(corner, "xyz", f"{place}: corner {number}")
        for number, corner in enumerate(coords, 1)
    ]
    if not _is_level_rectangle(corners):
        problems.note(
            f"The corners of landing area {position} are not those of a level rectangle; "
            "check for a typo."
        )
    return Pad(_around(corners, place), fmean(z for _, _, z in corners), None)


def _around(corners: list[list[float]], place: str) -> Rectangle:
    xs, ys = [corner[0] for corner in corners], [corner[1] for corner in corners]
    if min(xs) == max(xs) or min(ys) == max(ys):
        raise InputError(f"{place}: its corners enclose no area")
    return Rectangle(min(xs), min(ys), max(xs), max(ys))
