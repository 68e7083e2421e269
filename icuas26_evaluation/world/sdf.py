"""What Gazebo's SDF files say about an arena: where its markers and its collision shapes stand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.xml_file import LINE, parse_xml
from icuas26_evaluation.world.markers import Marker
from icuas26_evaluation.world.sdf_values import is_true, numbers, pose_of, sdf_error

# Gazebo adds `_1` to a name that is taken.
_MARKER_NAME = re.compile(r"aruco_marker_(\d{1,9})(?:_\d+)*", re.IGNORECASE | re.ASCII)
_SCENERY = ("ground_plane", "sun")
MAX_SHAPES = 20_000


@dataclass(frozen=True)
class Sdf:
    source: str
    root: Element
    """The `world` or the `model`."""


@dataclass(frozen=True)
class Shape:
    """One collision element."""

    kind: str
    uri: str
    """A mesh's file; empty for other kinds, and for the stand-in of a model whose file is missing."""
    transform: Floats
    """4 x 4, scale included: from the mesh file's coordinates, or from a unit cube, to the world."""
    source: str


def parse_sdf(data: bytes, source: str, tag: str) -> Sdf:
    root = parse_xml(data, source).find(tag)
    if root is None:
        raise InputError(f"{source}: has no <{tag}> inside <sdf>")
    return Sdf(source, root)


def uri_path(uri: str) -> PurePosixPath:
    return PurePosixPath(unquote(uri.strip()).replace("\\", "/").rpartition("://")[2])


def markers_of(world: Sdf) -> dict[int, Marker]:
    markers: dict[int, Marker] = {}
    lines: dict[int, str | None] = {}
    for marker_id, element, pose in _marker_poses(world.root, np.eye(4), world.source):
        (x, y, z), (nx, ny, nz) = pose[:3, 3].tolist(), pose[:3, 2].tolist()
        if markers.setdefault(marker_id, Marker((x, y, z), (nx, ny, nz))).position != (x, y, z):
            cause = f"marker {marker_id} is also at line {lines[marker_id]}, in another place"
            raise sdf_error(world.source, element, cause)
        lines[marker_id] = element.get(LINE)
    return markers


def arena_uri(world: Sdf, name: str) -> str | None:
    """The URI of the model that holds the obstacles, unless it is inline."""
    return next((each.findtext("uri") for each in _arena(world, name) if each.tag == "include"), None)


def arena_shapes(world: Sdf | None, model: Sdf | None, name: str) -> list[Shape]:
    """The obstacles' collision shapes. `model` is the file that `arena_uri` names."""
    if model is None:
        own_pose, own_shapes = np.eye(4), [Shape("mesh", "", np.eye(4), world.source)] if world else []
    else:
        own_pose, own_shapes = (
            pose_of(model.root, None, model.source),
            list(_shapes(model.root, np.eye(4), model.source)),
        )
    placed = _arena(world, name) if world else []
    if world is None or not placed:
        return _moved(own_shapes, own_pose) if model else []
    shapes: list[Shape] = []
    for element in placed:
        pose = pose_of(element, world.root, world.source)
        if element.tag == "model":
            shapes += _shapes(element, pose, world.source)
        else:  # an include's pose replaces the model's own; it does not add to it
            shapes += _moved(own_shapes, own_pose if element.find("pose") is None else pose)
        if len(shapes) > MAX_SHAPES:
            raise InputError(f"{world.source}: has more than the limit of {MAX_SHAPES:,} collision shapes")
    return shapes


def _moved(shapes: list[Shape], pose: Floats) -> list[Shape]:
    return [replace(shape, transform=pose @ shape.transform) for shape in shapes]


def _model_name(element: Element) -> str:
    if element.tag == "model":
        return element.get("name", "")
    path = uri_path(element.findtext("uri", ""))
    return path.parent.name if path.suffix == ".sdf" else path.name


def _models(parent: Element) -> list[Element]:
    return [child for child in parent if child.tag in ("include", "model")]


def _marker_poses(parent: Element, origin: Floats, source: str) -> Iterator[tuple[int, Element, Floats]]:
    for element in _models(parent):
        if named := _MARKER_NAME.fullmatch(_model_name(element)):
            yield int(named[1]), element, origin @ pose_of(element, parent, source)
        elif _models(element):
            yield from _marker_poses(element, origin @ pose_of(element, parent, source), source)


def _arena(world: Sdf, name: str) -> list[Element]:
    """The models named like the world; else the static inline ones with a mesh; else the only model included."""
    models = _models(world.root)
    others = [each for each in models if not _MARKER_NAME.fullmatch(_model_name(each))]
    included = [each for each in others if each.tag == "include" and not _is_scenery(each)]
    return (
        [each for each in others if _model_name(each) == name]
        or [each for each in others if is_true(each.findtext("static")) and each.findall(".//collision/geometry/mesh")]
        or (included if len(set(map(_model_name, included))) == 1 else [])
    )


def _is_scenery(include: Element) -> bool:
    return _model_name(include).lower().replace(" ", "_") in _SCENERY


def _shapes(model: Element, origin: Floats, source: str) -> Iterator[Shape]:
    for nested in model.findall("model"):
        yield from _shapes(nested, origin @ pose_of(nested, model, source), source)
    if any(not _MARKER_NAME.fullmatch(_model_name(each)) for each in model.findall("include")):
        yield Shape("nested include", "", origin, source)
    for link in model.findall("link"):
        link_pose = origin @ pose_of(link, model, source)
        for collision in link.findall("collision"):
            for geometry in collision.findall("geometry/*"):
                scale = geometry.find("size" if geometry.tag == "box" else "scale")
                transform = link_pose @ pose_of(collision, link, source)
                if scale is not None:
                    transform[:, :3] *= numbers(scale, 3, source)
                yield Shape(geometry.tag, geometry.findtext("uri", "").strip(), transform, source)
