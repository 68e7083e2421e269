"""Mesh files, through trimesh. It is slow to import, so only a world that has a mesh pays for it."""

import re
import warnings
from io import BytesIO
from pathlib import PurePath
from typing import Any
from xml.etree import ElementTree

import numpy as np

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.xml_file import LINE, parse_xml

MAX_TRIANGLES = 1_000_000
_FARTHEST = 1e9
_MOST_OBJ_LINES = 10 * MAX_TRIANGLES
_DAE_LOOKS = {"library_images", "library_effects", "library_materials", "library_animations", "bind_material"}
_STL_HEADER, _STL_FACET = 84, 50


def parse_mesh(data: bytes, name: str) -> Floats:
    """The triangles of an STL, OBJ or DAE file, shape (n, 3, 3). The suffix of `name` says which it is."""
    import trimesh

    kind = PurePath(name).suffix.lower().lstrip(".")
    if kind not in _PREPARE:
        raise InputError(f"{name}: a mesh must be an .stl, .obj or .dae file")
    try:
        with warnings.catch_warnings():
            # numpy only warns of a word that is no number, and drops all that follows it.
            warnings.filterwarnings("error", "string or file could not be read")
            stream = BytesIO(_PREPARE[kind](data))
            scene = trimesh.load_scene(stream, file_type=kind, process=False, ignore_broken=False)
            triangles = _in_metres(scene)
    except IndexError as error:
        raise InputError(f"{name}: the mesh is damaged: a face names a missing vertex") from error
    except Exception as error:  # trimesh has no error type of its own
        raise InputError(f"{name}: the mesh cannot be read: {str(error)[:200]}") from error
    if not len(triangles):
        raise InputError(f"{name}: the mesh is empty or cut short: it has no triangles")
    if len(triangles) > MAX_TRIANGLES:
        raise InputError(f"{name}: more than the limit of {MAX_TRIANGLES:,} triangles")
    if not (np.abs(triangles) <= _FARTHEST).all():
        raise InputError(f"{name}: the mesh is damaged: a corner is not a number, or is over {_FARTHEST:g} m away")
    return triangles


def stl_bytes(triangles: Floats) -> bytes:
    """A binary STL file. It holds single precision."""
    import trimesh

    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.reshape(triangles, (-1, 3, 3))), process=False)
    return bytes(mesh.export(file_type="stl"))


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
    if b"\0" in data[:_STL_HEADER]:  # the top byte of a binary file's count
        length = _STL_HEADER + _STL_FACET * int.from_bytes(data[80:_STL_HEADER], "little")
        if not 0 <= len(data) - length < _STL_FACET:
            raise ValueError("not an STL file, or cut short: its length does not match its count of triangles")
        return data[:length]
    if b"endsolid" not in data[-1000:].lower():
        raise ValueError("not an STL file, or cut short: it does not end with endsolid")
    return b"solid\n" + b"".join(re.findall(rb"(?m)^vertex .*\n", _plain_lines(data))) + b"endsolid"


def _plain_obj(data: bytes) -> bytes:
    """Only vertices and faces. trimesh would count a negative index back from the file's end, not from its line."""
    if data.count(b"\nf ") > MAX_TRIANGLES or data.count(b"\n") > _MOST_OBJ_LINES:
        raise ValueError(f"it has more than the limit of {MAX_TRIANGLES:,} triangles or {_MOST_OBJ_LINES:,} lines")
    vertices: list[bytes] = []
    faces: list[bytes] = []
    for line in re.sub(rb"/\S*", b"", _plain_lines(data)).replace(b"\\\n", b" ").splitlines():
        if line.startswith(b"v "):
            vertices.append(line)
        elif line.startswith(b"f "):
            faces.append(re.sub(rb"-\d+", lambda back: b"%d" % (len(vertices) + 1 + int(back[0])), line))
    return b"\n".join(vertices + faces) if faces else b""


def _plain_dae(data: bytes) -> bytes:
    """Without its looks, so that a broken texture is no error while broken geometry is one."""
    root = parse_xml(data, "DAE")
    if root.find(".//instance_controller") is not None:  # trimesh would pass over it
        raise ValueError("it has a skinned or morphing part; export it without its armature")
    for parent in root.iter():
        del parent.attrib[LINE]
        parent[:] = [child for child in parent if child.tag not in _DAE_LOOKS]
    return bytes(ElementTree.tostring(root))


_PREPARE = {"stl": _plain_stl, "obj": _plain_obj, "dae": _plain_dae}
