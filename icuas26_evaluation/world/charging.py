"""The base and the landing pads."""

import difflib
import math
from dataclasses import dataclass, replace

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import decode
from icuas26_evaluation.inputs.yaml_file import Yaml, parse_yaml
from icuas26_evaluation.world.lengths import parse_length
from icuas26_evaluation.world.markers import Marker
from icuas26_evaluation.world.model import Pad, Rectangle

PAD_SIDE = 0.3
MAX_PADS = 1000
_KEYS = ("charging_area", "landing_areas")


@dataclass(frozen=True)
class Charging:
    base: Rectangle | None = None
    pads: tuple[Pad, ...] = ()
    """With no marker ids yet."""


def parse_charging(data: bytes, source: str) -> Charging:
    document = parse_yaml(decode(data, source), source) or {}
    if not isinstance(document, dict):
        raise InputError(f"{source}: expected `charging_area:` with `upper_left: [x, y]` and `down_right: [x, y]`")
    for key in document.keys() - set(_KEYS):
        if close := difflib.get_close_matches(key[:60], _KEYS, n=1, cutoff=0.85):
            raise InputError(f"{source}: unknown key {key[:60]!r}; did you mean {close[0]}?")
    area, pads = document.get("charging_area"), document.get("landing_areas") or []
    if not isinstance(pads, list):
        raise InputError(f"{source}: landing_areas must be a list, each entry starting with `- `")
    if len(pads) > MAX_PADS:
        raise InputError(f"{source}: has more than the limit of {MAX_PADS:,} landing areas")
    return Charging(
        _base(area, f"{source}: charging_area") if area else None,
        tuple(_pad(pad, f"{source}: landing area {number}") for number, pad in enumerate(pads, 1)),
    )


def landing_pads(configured: tuple[Pad, ...], landing_markers: dict[int, Marker]) -> tuple[Pad, ...]:
    """The configured pads, each with its nearest marker; with none configured, a pad in front of each marker."""
    if not configured:
        return tuple(pad_of(marker, marker_id) for marker_id, marker in sorted(landing_markers.items()))
    return tuple(replace(pad, marker_id=_nearest(pad, landing_markers)) for pad in configured)


def pad_of(marker: Marker, marker_id: int) -> Pad:
    half = PAD_SIDE / 2
    x, y = (marker.position[axis] + half * marker.normal[axis] for axis in (0, 1))
    return Pad(Rectangle(x - half, y - half, x + half, y + half), marker.position[2], marker_id)


def _nearest(pad: Pad, markers: dict[int, Marker]) -> int | None:
    centre = pad.centre
    return min(sorted(markers), key=lambda each: math.dist(markers[each].position, centre), default=None)


def _base(area: Yaml, place: str) -> Rectangle:
    if not isinstance(area, dict) or not {"upper_left", "down_right"} <= area.keys():
        raise InputError(f"{place} needs `upper_left: [x, y]` and `down_right: [x, y]`")
    return _around([_point(area[key], "xy", f"{place}: {key}") for key in ("upper_left", "down_right")], place)


def _pad(entry: Yaml, place: str) -> Pad:
    coords = entry.get("coords") if isinstance(entry, dict) else None
    if not isinstance(coords, list) or len(coords) < 4:
        raise InputError(f"{place} needs `coords:` with four corners, each [x, y, z]")
    corners = [_point(corner, "xyz", f"{place}: corner {number}") for number, corner in enumerate(coords, 1)]
    return Pad(_around(corners, place), math.fsum(corner[2] for corner in corners) / len(corners), None)


def _point(value: Yaml, axes: str, place: str) -> list[float]:
    if not isinstance(value, list) or len(value) != len(axes) or not all(isinstance(each, str) for each in value):
        raise InputError(f"{place} must be [{', '.join(axes)}], with decimal points")
    try:
        return [parse_length(str(each)) for each in value]
    except ValueError as error:
        raise InputError(f"{place}: {error}") from error


def _around(corners: list[list[float]], place: str) -> Rectangle:
    xs, ys = [corner[0] for corner in corners], [corner[1] for corner in corners]
    if min(xs) == max(xs) or min(ys) == max(ys):
        raise InputError(f"{place}: its corners enclose no area")
    return Rectangle(min(xs), min(ys), max(xs), max(ys))
