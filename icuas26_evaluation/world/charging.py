"""The base and the landing pads."""

import math
from dataclasses import dataclass, replace

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import decode_text
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.common.yaml_file import Yaml, parse_yaml
from icuas26_evaluation.world.lengths import parse_coordinates
from icuas26_evaluation.world.markers import Marker
from icuas26_evaluation.world.model import Pad, Rectangle
from icuas26_evaluation.world.remarks import Remarks, resembled

PAD_SIDE = 0.3
MAX_PADS = 1000
_KEYS = ("charging_area", "landing_areas")
_INNER_KEYS = ("upper_left", "down_right", "coords")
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


def parse_charging(data: bytes, source: str, remarks: Remarks) -> Charging:
    """A charging file. It may lack the base, since a setting can give that."""
    document = parse_yaml(decode_text(data, source), source) or {}
    if not isinstance(document, dict):
        raise InputError(f"{source}: expected `charging_area:` with `upper_left: [x, y]` and `down_right: [x, y]`")
    _check_keys(document, source, remarks)
    area, pads = document.get("charging_area"), document.get("landing_areas") or []
    if not isinstance(pads, list):
        raise InputError(f"{source}: landing_areas must be a list, each entry starting with `- `")
    if len(pads) > MAX_PADS:
        raise InputError(f"{source}: has more than the limit of {MAX_PADS:,} landing areas")
    return Charging(
        _base(area, f"{source}: charging_area") if area else None,
        tuple(_pad(pad, number, source, remarks) for number, pad in enumerate(pads, 1)),
    )


def landing_pads(configured: tuple[Pad, ...], landing_markers: dict[int, Marker], remarks: Remarks) -> tuple[Pad, ...]:
    """The configured pads, each with its nearest marker; with none configured, a pad in front of each marker."""
    if not configured:
        return tuple(pad_of(marker, marker_id) for marker_id, marker in sorted(landing_markers.items()))
    pads = tuple(replace(pad, marker_id=_nearest(pad, landing_markers)) for pad in configured)
    unmarked = [
        str(number)
        for number, pad in enumerate(pads, 1)
        if pad.marker_id is not None and math.dist(landing_markers[pad.marker_id].position, pad.centre) > _MARKER_REACH
    ]
    if unmarked:
        remarks.note(f"No landing marker is within {_MARKER_REACH:g} m of these landing areas: {shortlist(unmarked)}.")
    return pads


def pad_of(marker: Marker, marker_id: int) -> Pad:
    """The square that juts out from a landing marker's face."""
    half = PAD_SIDE / 2
    x, y = (marker.position[axis] + half * marker.normal[axis] for axis in (0, 1))
    return Pad(Rectangle(x - half, y - half, x + half, y + half), marker.position[2], marker_id)


def _check_keys(document: dict[str, Yaml], source: str, remarks: Remarks) -> None:
    """Refuse a key that is misspelt or wrongly indented, since what it holds would be lost. Name any other."""
    area, pads = document.get("charging_area"), document.get("landing_areas")
    levels: list[tuple[Yaml | None, tuple[str, ...]]] = [(document, _KEYS), (area, ("upper_left", "down_right"))]
    levels += [(pad, ("name", "coords")) for pad in (pads if isinstance(pads, list) else [])]
    ignored = []
    for mapping, known in levels:
        for key, value in mapping.items() if isinstance(mapping, dict) else ():
            if key in known and key != "name":
                continue
            if key in (*_KEYS, *_INNER_KEYS):
                remarks.slip(source, f"{key} is wrongly indented")
            elif meant := resembled(key, _KEYS, 0.7) or ("landing_areas" if _holds_pads(value) else None):
                indent = "" if mapping is document else ", without indentation"
                remarks.slip(source, f"unknown key {key[:60]!r}; did you mean {meant}{indent}?")
            elif mapping is document or (key != "name" and not isinstance(value, str)):
                ignored.append(key)
    if ignored:
        remarks.note(
            f"The charging file has keys that mean nothing to the referee: {shortlist(list(dict.fromkeys(ignored)))}."
        )


def _holds_pads(value: Yaml) -> bool:
    if isinstance(value, dict):
        return "coords" in value or any(map(_holds_pads, value.values()))
    return isinstance(value, list) and any(map(_holds_pads, value))


def _is_level_and_even(corners: list[list[float]]) -> bool:
    """A rectangle's corners are all as far from its middle, however it is turned."""
    middle = [math.fsum(values) / len(corners) for values in zip(*corners, strict=True)]
    reaches = [math.dist(corner, middle) for corner in corners]
    heights = [corner[2] for corner in corners]
    return len(corners) == 4 and max(reaches) - min(reaches) <= _SKEW and max(heights) - min(heights) <= _SKEW


def _nearest(pad: Pad, markers: dict[int, Marker]) -> int | None:
    centre = pad.centre
    return min(sorted(markers), key=lambda each: math.dist(markers[each].position, centre), default=None)


def _base(area: Yaml, place: str) -> Rectangle:
    if not isinstance(area, dict) or not {"upper_left", "down_right"} <= area.keys():
        raise InputError(f"{place} needs `upper_left: [x, y]` and `down_right: [x, y]`")
    return _around(
        [parse_coordinates(area[key], "xy", f"{place}: {key}") for key in ("upper_left", "down_right")], place
    )


def _pad(entry: Yaml, position: int, source: str, remarks: Remarks) -> Pad:
    place = f"{source}: landing area {position}"
    coords = entry.get("coords") if isinstance(entry, dict) else None
    if not isinstance(coords, list) or len(coords) < 4:
        raise InputError(f"{place} needs `coords:` with four corners, each [x, y, z]")
    corners = [parse_coordinates(corner, "xyz", f"{place}: corner {number}") for number, corner in enumerate(coords, 1)]
    if not _is_level_and_even(corners):
        remarks.note(f"The corners of landing area {position} are not those of a level rectangle; check for a typo.")
    return Pad(_around(corners, place), math.fsum(corner[2] for corner in corners) / len(corners), None)


def _around(corners: list[list[float]], place: str) -> Rectangle:
    xs, ys = [corner[0] for corner in corners], [corner[1] for corner in corners]
    if min(xs) == max(xs) or min(ys) == max(ys):
        raise InputError(f"{place}: its corners enclose no area")
    return Rectangle(min(xs), min(ys), max(xs), max(ys))
