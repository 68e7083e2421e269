"""The static collision shapes of a world as triangles, placed as Gazebo places them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.world.maps.mesh_file import MAX_TRIANGLES, parse_mesh
from icuas26_evaluation.world.remarks import Remarks
from icuas26_evaluation.world.sdf.layout import Layout, Shape
from icuas26_evaluation.world.sdf.model import Part
from icuas26_evaluation.world.sdf.values import numbers, sdf_error
from icuas26_evaluation.world.world_file import WorldFile

_ROUND = ("cylinder", "cone", "sphere", "ellipsoid", "capsule")
_ROUNDNESSES = (0.002, 0.01, 0.05)
"""How far, in metres, the facets of a round shape may lie inside it: the first that keeps the triangles few enough."""
_FEWEST_SIDES, _MOST_SIDES = 16, 128


@dataclass(frozen=True, eq=False)
class Body:
    """One collision shape in the world."""

    triangles: Floats
    arena_mesh: str
    """The mesh's path if the map may have been made from it, else empty."""
    named_like_world: bool


def bodies_of(
    layout: Layout, floor: float, remarks: Remarks, on_unreadable: Callable[[InputError], None]
) -> list[Body]:
    """Every static shape but the level planes at or below `floor`, which are the ground."""
    for model in layout.missing:
        uri = model.placing.element.findtext("uri", "").strip()
        cause = f"its model is missing: {uri[:200]} was not found; put it into the worlds folder"
        on_unreadable(sdf_error(model.placing.source, model.placing.element, cause))

    world = layout.world.placing
    for crowd in world.element.findall("population"):
        on_unreadable(sdf_error(world.source, crowd, "a <population> cannot be read; place each model"))

    meshes: dict[WorldFile, Floats] = {}
    for roundness in _ROUNDNESSES:
        bodies, count = [], 0
        for body in _bodies(layout, floor, meshes, roundness, on_unreadable):
            if (count := count + len(body.triangles)) > MAX_TRIANGLES:
                break
            bodies.append(body)
        else:
            if roundness != _ROUNDNESSES[0]:
                remarks.note(f"There are so many round shapes that their facets lie up to {roundness:g} m inside them.")
            return bodies
    on_unreadable(
        InputError(
            f"{world.source or layout.shapes[0].part.source}: places more than the limit of {MAX_TRIANGLES:,} triangles"
        )
    )
    return bodies


def _bodies(
    layout: Layout,
    floor: float,
    meshes: dict[WorldFile, Floats],
    roundness: float,
    on_unreadable: Callable[[InputError], None],
) -> Iterator[Body]:
    for shape in layout.shapes:
        try:
            triangles = _placed(shape, meshes, roundness)
        except InputError as error:
            on_unreadable(error)
            continue
        if not len(triangles) or (shape.part.element.tag == "plane" and triangles[:, :, 2].max() <= floor):
            continue
        arena_mesh = shape.mesh_file.path if shape.mesh_file and shape.of_arena else ""
        yield Body(triangles, arena_mesh, shape.named_like_world)


def _placed(shape: Shape, meshes: dict[WorldFile, Floats], roundness: float) -> Floats:
    placing = shape.model.placing
    if (changes := next((each for each in placing.element if each.tag == "experimental:params"), None)) is not None:
        raise sdf_error(placing.source, changes, "<experimental:params> cannot be read; change the model itself")
    local = _mesh(shape, meshes) if shape.part.element.tag == "mesh" else _primitive(shape.part, roundness)
    pose = shape.model.collision_pose(shape.link, shape.collision)
    placed: Floats = local @ pose[:3, :3].T + pose[:3, 3]
    return placed


def _mesh(shape: Shape, meshes: dict[WorldFile, Floats]) -> Floats:
    part, file = shape.part, shape.mesh_file
    if file is None:
        uri = part.element.findtext("uri", "").strip()
        raise sdf_error(part.source, part.element, f"its mesh {uri[:200]} is missing; restore it")
    if part.element.find("submesh") is not None:
        raise sdf_error(part.source, part.element, "a <submesh> cannot be read; save it as a mesh of its own")
    if file not in meshes:
        meshes[file] = parse_mesh(file.data, file.path)
    scale = _values(part, "scale", (1, 1, 1))
    scaled: Floats = meshes[file] * scale
    # A mirroring scale turns the surface inside out.
    return scaled[:, ::-1] if np.prod(scale) < 0 else scaled


def _primitive(part: Part, roundness: float) -> Floats:
    """The defaults are SDFormat's."""
    kind = part.element.tag
    if kind == "empty":
        return np.empty((0, 3, 3))
    if kind == "plane":
        return _plane(part)
    if kind == "box":
        box: Floats = _unit_shape("box", 0) * np.abs(_values(part, "size", (1, 1, 1)))
        return box
    if kind not in _ROUND:
        raise sdf_error(part.source, part.element, f"a <{kind[:60]}> cannot be read; save it as a mesh")

    (radius,) = np.abs(_values(part, "radius", (0.5 if kind in ("capsule", "cone") else 1,)))
    (length,) = np.abs(_values(part, "length", (1,)))
    radii = np.abs(_values(part, "radii", (1, 1, 1))) if kind == "ellipsoid" else np.full(3, radius)
    sides = int(np.clip(8 * np.ceil(np.pi / 8 * np.sqrt(radii.max() / roundness / 2)), _FEWEST_SIDES, _MOST_SIDES))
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
    """Centred, with a radius of 1. A capsule's straight part is 2 long, and any other length is 1."""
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


def _plane(part: Part) -> Floats:
    """A sheet of the plane's size."""
    normal = _values(part, "normal", (0, 0, 1))
    corners = (
        np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * np.append(_values(part, "size", (1, 1)), 0) / 2
    )
    if normal[:2].any():
        from trimesh.geometry import align_vectors

        corners = corners @ align_vectors((0, 0, 1), normal)[:3, :3].T
    sheet: Floats = corners[[[0, 1, 2], [0, 2, 3]], :]
    return sheet


def _values(part: Part, tag: str, default: tuple[float, ...]) -> Floats:
    element = part.element.find(tag)
    return np.array(default if element is None else numbers(element, len(default), part.source), dtype=np.float64)
