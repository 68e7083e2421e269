"""Mesh files. Importing trimesh takes 0.2 s and 25 MB, so the usual binary STL does without it."""

import re
import warnings
from io import BytesIO
from pathlib import PurePath
from typing import Any
from xml.etree import ElementTree

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.text import parse_number
from icuas26_evaluation.common.xml_file import LINE, parse_xml
from icuas26_evaluation.world.maps.obj_file import obj_triangles
from icuas26_evaluation.world.problems import WorldFileError
from icuas26_evaluation.world.world_file import MESH_SUFFIXES

MAX_TRIANGLES = 1_000_000
_FARTHEST = 1e9
_DAE_APPEARANCE = re.compile(
    r"library_(images|effects|materials|animations)|bind_material|\w+_(camera|light)s?"
)
_STL_HEADER = 84
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("colour", "<u2")])


class _RemediableError(ValueError):
    """A reason why a mesh cannot be read, with what the user can do about it."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.remedy = remedy


def parse_mesh(data: bytes, name: str) -> Floats:
    """The triangles, shape (n, 3, 3), of an STL, OBJ or DAE file, by the suffix of `name`."""
    suffix = PurePath(name).suffix.lower()
    if suffix not in MESH_SUFFIXES:
        raise WorldFileError(name, "a mesh must be an .stl, .obj or .dae file")
    try:
        if suffix == ".obj":
            triangles = obj_triangles(data, MAX_TRIANGLES)
        elif suffix == ".stl" and b"\0" in data[:_STL_HEADER]:  # the top byte of a binary's count
            triangles = _binary_stl(data)
        else:
            triangles = _through_trimesh(data, suffix[1:])
    except IndexError as error:
        raise WorldFileError(name, "the mesh is damaged: a face names a missing vertex") from error
    except Exception as error:  # trimesh has no error type of its own
        remedy = error.remedy if isinstance(error, _RemediableError) else ""
        raise WorldFileError(name, f"the mesh cannot be read: {error!s:.200}", remedy) from error
    if not len(triangles):
        raise WorldFileError(name, "the mesh is empty or cut short: it has no triangles")
    if len(triangles) > MAX_TRIANGLES:
        raise WorldFileError(name, f"more than the limit of {MAX_TRIANGLES:,} triangles")
    if not (np.abs(triangles) <= _FARTHEST).all():
        cause = f"a corner is not a number, or is over {_FARTHEST:g} m away"
        raise WorldFileError(name, f"the mesh is damaged: {cause}")
    return triangles


def stl_bytes(triangles: Floats) -> bytes:
    """A binary STL file. It holds single precision."""
    corners = np.reshape(triangles, (-1, 3, 3))
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1])
    facets = np.zeros(len(corners), _STL_FACET)
    facets["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-300)
    facets["corners"] = corners
    return bytes(_STL_HEADER - 4) + len(facets).to_bytes(4, "little") + facets.tobytes()


def _binary_stl(data: bytes) -> Floats:
    count = int.from_bytes(data[_STL_HEADER - 4 : _STL_HEADER], "little")
    if (len(data) - _STL_HEADER) // _STL_FACET.itemsize != count:
        raise ValueError(
            "not an STL file, or cut short: its length does not match its count of triangles"
        )
    corners: Floats = np.frombuffer(data, _STL_FACET, count, _STL_HEADER)["corners"]
    return corners.astype(np.float64) + 0.0  # no -0.0


def _through_trimesh(data: bytes, kind: str) -> Floats:
    import trimesh

    with warnings.catch_warnings():
        # numpy only warns of a word that is no number, and drops all that follows it.
        warnings.filterwarnings("error", "string or file could not be read")
        stream = BytesIO(_plain_stl(data) if kind == "stl" else _plain_dae(data))
        return _in_metres(
            trimesh.load_scene(stream, file_type=kind, process=False, ignore_broken=False)
        )


def _in_metres(scene: Any) -> Floats:
    """A DAE file's unit counts and its up axis does not, as in Gazebo."""
    parts = [np.empty((0, 3, 3))]
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        mesh = scene.geometry[name]
        unit = float((mesh.units or "").rpartition(" * meters")[0] or 1)
        placed = unit * (np.asarray(mesh.triangles) @ matrix[:3, :3].T + matrix[:3, 3])
        # A mirror turns the surface inside out.
        parts.append(placed[:, ::-1] if np.linalg.det(matrix) < 0 else placed)
    triangles: Floats = np.concatenate(parts)
    return triangles


def _plain_lines(data: bytes) -> bytes:
    """trimesh skips a line that has a tab, an indent or another line end."""
    lines = data.decode("ascii", "ignore").lower().splitlines()
    return "\n".join(" ".join(line.partition("#")[0].split()) for line in lines).encode()


def _plain_stl(data: bytes) -> bytes:
    if data.startswith(b"version https://git-lfs"):
        raise _RemediableError("it is only a Git LFS pointer", "run git lfs pull")
    if b"endsolid" not in data[-1000:].lower():
        raise ValueError("not an STL file, or cut short: it does not end with endsolid")
    vertices = re.findall(rb"(?m)^vertex .*\n", _plain_lines(data))
    return b"".join([b"solid\n", *vertices, b"endsolid"])


def _plain_dae(data: bytes) -> bytes:
    """Without its appearance, so that a broken texture is no error, but broken geometry is."""
    root = parse_xml(data, "DAE")
    if root.find(".//instance_controller") is not None:  # trimesh would pass over it
        raise _RemediableError(
            "it has a skinned or morphing part", "export it without its armature"
        )
    if root.find("scene/instance_visual_scene") is None:
        raise ValueError("it has no <scene>, so nothing in it is placed")
    for unit in root.findall("asset/unit"):  # trimesh takes an unreadable one for metres
        unit.set("meter", str(parse_number(unit.get("meter", "1"))))
    for parent in root.iter():
        del parent.attrib[LINE]
        parent[:] = [child for child in parent if not _DAE_APPEARANCE.fullmatch(child.tag)]
    return bytes(ElementTree.tostring(root))
