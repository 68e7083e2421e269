"""The static collision shapes of a world as triangles, placed as Gazebo places them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.world.maps.mesh_file import MAX_TRIANGLES, parse_mesh
from icuas26_evaluation.world.problems import LoadProblems, WorldFileError
from icuas26_evaluation.world.sdf.elements import SdfElement
from icuas26_evaluation.world.sdf.layout import SdfLayout, StaticCollision
from icuas26_evaluation.world.world_file import WorldFile

_ROUND = ("cylinder", "cone", "sphere", "ellipsoid", "capsule")
_FACET_ERRORS = (0.002, 0.01, 0.05)
"""How far, in metres, the facets of a round shape may lie inside it. The first that keeps
the triangles within their limit is used."""
_MIN_SIDES, _MAX_SIDES = 16, 128
_LEAST_REACH = 10.0  # m that a plane reaches up, and to each side of the arena's centre


@dataclass(frozen=True, eq=False)
class Body:
    """One collision shape in the world."""

    triangles: Floats
    arena_mesh: str
    """The mesh's path if the map may have been made from it, else empty."""
    named_like_world: bool
    is_plane: bool


def bodies_of(layout: SdfLayout, floor: float, problems: LoadProblems) -> list[Body]:
    """Every static shape but the level planes at or below `floor`, which are the ground."""
    for model in layout.missing:
        include = model.declaration
        cause = f"its model is missing: {include.uri.text[:200]} was not found"
        problems.unusable_obstacle(include.error(cause, "put it into the worlds folder"))
    world = layout.world.declaration
    for population in map(world.at, world.element.findall("population")):
        error = population.error("a <population> cannot be read", "place each model")
        problems.unusable_obstacle(error)
    bodies = _bodies_within_limit(layout, floor, problems)
    if names := [model.name for model in layout.movable]:
        problems.note(f"Not static, and so no obstacles: {shortlist(names)}.")
    return bodies


def with_endless_planes(bodies: list[Body], places: Floats) -> list[Body]:
    """Gazebo ignores a collision plane's size, so each must span all bodies and these places."""
    if not any(body.is_plane for body in bodies):
        return bodies
    points = np.vstack([places, *(body.triangles.reshape(-1, 3) for body in bodies)])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2 * (1, 1, 0)
    points = np.vstack([points, centre + np.multiply([(-1, -1, 0), (1, 1, 1)], _LEAST_REACH)])
    box = np.array(list(product(*zip(points.min(axis=0), points.max(axis=0), strict=True))))
    return [
        replace(body, triangles=_spanning(body.triangles, box)) if body.is_plane else body
        for body in bodies
    ]


def _spanning(sheet: Floats, points: Floats) -> Floats:
    """The rectangle in the sheet's plane that covers the points' projections."""
    axes = np.diff(sheet[0], axis=0)
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    along = (points - sheet[0, 0]) @ axes.T
    (left, low), (right, high) = along.min(axis=0), along.max(axis=0)
    corners = (
        sheet[0, 0] + np.array([(left, low), (right, low), (right, high), (left, high)]) @ axes
    )
    return np.asarray(corners[[[0, 1, 2], [0, 2, 3]], :])


def _bodies_within_limit(layout: SdfLayout, floor: float, problems: LoadProblems) -> list[Body]:
    meshes: dict[WorldFile, Floats] = {}
    for facet_error in _FACET_ERRORS:
        bodies, count = [], 0
        for body in _bodies(layout, floor, meshes, facet_error, problems):
            if (count := count + len(body.triangles)) > MAX_TRIANGLES:
                break
            bodies.append(body)
        else:
            if facet_error != _FACET_ERRORS[0]:
                problems.note(
                    "There are so many round shapes that their facets lie up to "
                    f"{facet_error:g} m inside them."
                )
            return bodies
    source = layout.world.declaration.source or layout.shapes[0].geometry.source
    cause = f"places more than the limit of {MAX_TRIANGLES:,} triangles"
    problems.unusable_obstacle(WorldFileError(source, cause))
    return bodies


def _bodies(
    layout: SdfLayout,
    floor: float,
    meshes: dict[WorldFile, Floats],
    facet_error: float,
    problems: LoadProblems,
) -> Iterator[Body]:
    for shape in layout.shapes:
        try:
            triangles = _placed(shape, meshes, facet_error)
        except WorldFileError as error:
            problems.unusable_obstacle(error)
            continue
        is_plane, heights = shape.geometry.element.tag == "plane", triangles[:, :, 2]
        is_ground = is_plane and heights.max() <= floor and np.ptp(heights) < 0.1
        if len(triangles) and not is_ground:
            arena_mesh = shape.mesh_file.path if shape.mesh_file and shape.of_arena else ""
            yield Body(triangles, arena_mesh, shape.named_like_world, is_plane)


def _placed(shape: StaticCollision, meshes: dict[WorldFile, Floats], facet_error: float) -> Floats:
    declaration = shape.model.declaration
    for child in declaration.element:
        if child.tag == "experimental:params":
            raise declaration.at(child).error(
                "<experimental:params> cannot be read", "change the model itself"
            )
    is_mesh = shape.geometry.element.tag == "mesh"
    local = _mesh(shape, meshes) if is_mesh else _primitive(shape.geometry, facet_error)
    pose = shape.model.collision_pose(shape.link, shape.collision)
    placed: Floats = local @ pose[:3, :3].T + pose[:3, 3]
    return placed


def _mesh(shape: StaticCollision, meshes: dict[WorldFile, Floats]) -> Floats:
    geometry, file = shape.geometry, shape.mesh_file
    if file is None:
        raise geometry.error(f"its mesh {geometry.uri.text[:200]} is missing", "restore it")
    if geometry.element.find("submesh") is not None:
        raise geometry.error("a <submesh> cannot be read", "save it as a mesh of its own")
    if file not in meshes:
        meshes[file] = parse_mesh(file.data, file.path)
    scale = _values(geometry, "scale", (1, 1, 1))
    scaled: Floats = meshes[file] * scale
    # A mirroring scale turns the surface inside out.
    return scaled[:, ::-1] if np.prod(scale) < 0 else scaled


def _primitive(geometry: SdfElement, facet_error: float) -> Floats:
    """The defaults are SDFormat's."""
    kind = geometry.element.tag
    if kind == "empty":
        return np.empty((0, 3, 3))
    if kind == "plane":
        return _plane(geometry)
    if kind == "box":
        box: Floats = _unit_shape("box", 0) * np.abs(_values(geometry, "size", (1, 1, 1)))
        return box
    if kind not in _ROUND:
        raise geometry.error(f"a <{kind[:60]}> cannot be read", "save it as a mesh")

    (radius,) = np.abs(_values(geometry, "radius", (0.5 if kind in ("capsule", "cone") else 1,)))
    (length,) = np.abs(_values(geometry, "length", (1,)))
    radii = (
        np.abs(_values(geometry, "radii", (1, 1, 1))) if kind == "ellipsoid" else np.full(3, radius)
    )
    needed = 8 * np.ceil(np.pi / 8 * np.sqrt(radii.max() / facet_error / 2))
    sides = int(np.clip(needed, _MIN_SIDES, _MAX_SIDES))
    triangles: Floats
    if kind in ("cylinder", "cone"):
        triangles = _unit_shape(kind, sides) * (radius, radius, length)
    elif kind == "capsule":
        triangles = _unit_shape(kind, sides).copy()
        ends = np.sign(triangles[:, :, 2])
        triangles[:, :, 2] = (triangles[:, :, 2] - ends) * radius + ends * length / 2
        triangles[:, :, :2] *= radius
    else:
        triangles = _unit_shape("sphere", sides) * radii
    return triangles


@cache
def _unit_shape(kind: str, sides: int) -> Floats:
    """Centred, with a radius and a length of 1. A capsule's straight part is 2 long."""
    from trimesh import creation

    if kind == "box":
        return np.array(creation.box().triangles)
    arc = np.linspace(0, np.pi / 2, sides // 4 + 1)
    dome = np.column_stack([np.cos(arc), np.sin(arc)]).round(12)
    outlines = {
        "cylinder": [(0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)],
        "cone": [(0, -0.5), (1, -0.5), (0, 0.5)],
        "sphere": np.vstack([dome[:0:-1] * (1, -1), dome]),
        "capsule": np.vstack([dome[::-1] * (1, -1) - (0, 1), np.add(dome, (0, 1))]),
    }
    return np.array(creation.revolve(outlines[kind], sections=sides).triangles)


def _plane(geometry: SdfElement) -> Floats:
    """A sheet of the size that the plane is drawn at. `with_endless_planes` extends it."""
    normal = _values(geometry, "normal", (0, 0, 1))
    size = np.append(np.maximum(_values(geometry, "size", (1, 1)), 1), 0)
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * size / 2
    if normal[:2].any():
        from trimesh.geometry import align_vectors

        corners = corners @ align_vectors((0, 0, 1), normal)[:3, :3].T
    sheet: Floats = corners[[[0, 1, 2], [0, 2, 3]], :]
    return sheet


def _values(geometry: SdfElement, tag: str, default: tuple[float, ...]) -> Floats:
    element = geometry.element.find(tag)
    values = default if element is None else geometry.at(element).numbers(len(default))
    return np.array(values, dtype=np.float64)
