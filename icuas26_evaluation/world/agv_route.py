"""The AGV's route, from the file that the competition's AGV drives by."""

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import decode_text
from icuas26_evaluation.common.yaml_file import Yaml, parse_yaml
from icuas26_evaluation.world.lengths import parse_coordinates


def parse_agv_route(data: bytes, source: str) -> tuple[Point, ...]:
    """The corners in order. Each is `[x, y, z]` or `{x: , y: , z: }`."""
    document = parse_yaml(decode_text(data, source), source)
    points = (document["points"] or []) if isinstance(document, dict) and "points" in document else None
    if not isinstance(points, list):
        raise InputError(f"{source}: expected `points:` with a list of [x, y, z], each starting with `- `")
    return tuple(_corner(point, f"{source}: point {number}") for number, point in enumerate(points, 1))


def _corner(point: Yaml, place: str) -> Point:
    if isinstance(point, dict):
        point = [point[axis] for axis in "xyz" if axis in point]
    x, y, z = parse_coordinates(point, "xyz", place)
    return x, y, z
