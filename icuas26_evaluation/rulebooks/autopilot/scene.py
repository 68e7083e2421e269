"""The JSON beside a flight: its task and its obstacles."""

import math
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.autopilot.scoring import ENVIRONMENTS
from icuas26_evaluation.rulebooks.autopilot.shapes import (
    UNIT_BOX,
    UNIT_CYLINDER,
    ObstacleShape,
    SceneObstacle,
    read_mesh,
)
from icuas26_evaluation.rulebooks.fields import Field, read_json

MAX_HORIZON = 600.0
MAX_OBSTACLES = 20_000
MAX_DISTINCT_TRIANGLES = 4_000_000
_OPTIONAL_KEYS = ("moving_platform", "horizon", "ground_half_width")
_POSE_KEYS = ("shape", "name", "centre", "center", "yaw_rad", "quaternion")
_SHAPE_KEYS = {"box": ("size",), "cylinder": ("radius", "height"), "mesh": ("file", "scale")}


@dataclass(frozen=True)
class FlightScene:
    """The task that a flight was given, and what stood in its way."""

    source: Path
    environment: str
    start: Floats
    goal: Floats
    search_radius: float
    moving_platform: bool
    horizon: float
    ground_half_width: float
    """The plane z = 0 reaches this far from the origin in x and y."""
    obstacles: list[SceneObstacle]


def read_scene(path: Path) -> FlightScene:
    """Reads the scene and its mesh files."""
    root = read_json(path)
    for key in root.mapping():
        if key not in _OPTIONAL_KEYS and (
            meant := get_close_matches(key, _OPTIONAL_KEYS, cutoff=0.8)
        ):
            raise root.error(f"{key!r} is unknown; did you mean {meant[0]}?")
    environment = root["environment"].choice(ENVIRONMENTS)
    horizon = root["horizon"].positive(60.0)
    if horizon > MAX_HORIZON:
        raise root["horizon"].error(f"is past the limit of {MAX_HORIZON:g} s")
    obstacles = _obstacles(root["obstacles"])
    # On open maps Swarm takes the plane away, and the terrain's mesh dips below it.
    has_terrain = environment == "open" and any(not obstacle.shape.solid for obstacle in obstacles)
    return FlightScene(
        source=path,
        environment=environment,
        start=np.array(root["start"].numbers(3)),
        goal=np.array(root["goal"].numbers(3)),
        search_radius=root["search_radius"].number(),
        moving_platform=root["moving_platform"].flag(False),
        horizon=horizon,
        ground_half_width=root["ground_half_width"].number(0.0 if has_terrain else math.inf),
        obstacles=obstacles,
    )


def _obstacles(field: Field) -> list[SceneObstacle]:
    entries = field.entries()
    if len(entries) > MAX_OBSTACLES:
        raise field.error(f"has {len(entries):,} entries, past the limit of {MAX_OBSTACLES:,}")
    meshes: dict[Path, ObstacleShape] = {}
    return [_obstacle(entry, number, meshes) for number, entry in enumerate(entries, 1)]


def _obstacle(entry: Field, number: int, meshes: dict[Path, ObstacleShape]) -> SceneObstacle:
    kind = entry["shape"].choice(_SHAPE_KEYS)
    entry.allow_only(_POSE_KEYS + _SHAPE_KEYS[kind])
    if kind == "box":
        shape, scale = UNIT_BOX, [side.positive() for side in entry["size"].vector(3)]
    elif kind == "cylinder":
        radius = entry["radius"].positive()
        shape, scale = UNIT_CYLINDER, [radius, radius, entry["height"].positive()]
    else:
        shape, given = _mesh(entry["file"], meshes), entry["scale"]
        scale = given.numbers(3) if isinstance(given.value, list) else [given.positive(1.0)] * 3
    place = entry["center"] if entry["center"].given else entry["centre"]
    centre = np.array(place.numbers(3)) if place.given or kind != "mesh" else np.zeros(3)
    name = entry["name"].text() if entry["name"].given else f"obstacle {number} ({kind})"
    return SceneObstacle(name, shape, _rotation(entry).as_matrix() * scale, centre)


def _rotation(entry: Field) -> Rotation:
    if not entry["quaternion"].given:
        return Rotation.from_rotvec([0, 0, entry["yaw_rad"].number(0.0)])
    if entry["yaw_rad"].given:
        raise entry.error("give yaw_rad or quaternion, not both")
    quaternion = entry["quaternion"].numbers(4)
    if abs(math.hypot(*quaternion) - 1) > 0.02:
        raise entry["quaternion"].error("must be x, y, z, w, of length 1")
    return Rotation.from_quat(quaternion)


def _mesh(file: Field, meshes: dict[Path, ObstacleShape]) -> ObstacleShape:
    if not file.text().isprintable():
        raise file.error("is no file name")
    path = file.source.parent / file.text()
    if path not in meshes:
        meshes[path] = ObstacleShape(read_mesh(path))
        if sum(len(shape.triangles) for shape in meshes.values()) > MAX_DISTINCT_TRIANGLES:
            raise file.error(
                f"the mesh files hold more than the limit of {MAX_DISTINCT_TRIANGLES:,} triangles"
            )
    return meshes[path]
