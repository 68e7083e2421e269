"""Mesh files, through trimesh. It is slow to import, so only a world that has a mesh pays for it."""

import re
import warnings
from io import BytesIO
from pathlib import PurePath

import numpy as np

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.errors import InputError

MAX_TRIANGLES = 1_000_000
_FARTHEST = 1e9
_STL_HEADER, _STL_FACET = 84, 50


def parse_mesh(data: bytes, name: str) -> Floats:
    """The triangles of an STL or OBJ file, shape (n, 3, 3). The suffix of `name` says which it is."""
    import trimesh

    kind = PurePath(name).suffix.lower().lstrip(".")
    if kind not in _PREPARE:
        raise InputError(f"{name}: a mesh must be an .stl or .obj file")
    try:
        with warnings.catch_warnings():
            # numpy only warns of a word that is no number, and drops all that follows it.
            warnings.filterwarnings("error", "string or file could not be read")
            scene = trimesh.load_scene(BytesIO(_PREPARE[kind](data)), file_type=kind, process=False)
            triangles = np.array(scene.triangles if scene.geometry else [], dtype=np.float64)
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
    vertices: list[bytes] = []
    faces: list[bytes] = []
    for line in re.sub(rb"/\S*", b"", _plain_lines(data)).replace(b"\\\n", b" ").splitlines():
        if line.startswith(b"v "):
            vertices.append(line)
        elif line.startswith(b"f "):
            faces.append(re.sub(rb"-\d+", lambda back: b"%d" % (len(vertices) + 1 + int(back[0])), line))
    return b"\n".join(vertices + faces)


_PREPARE = {"stl": _plain_stl, "obj": _plain_obj}
