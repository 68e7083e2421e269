"""STL files, binary and ASCII."""

import re
from array import array

import numpy as np

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import MEGABYTE
from icuas26_evaluation.world.limits import MAX_MESH_BYTES

MAX_TRIANGLES = 1_000_000
_FARTHEST = 1e9
_TITLE, _HEADER = 80, 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_ASCII = re.compile(rb"(\xef\xbb\xbf)?\s*solid", re.IGNORECASE)
_VERTEX = re.compile(rb"(?:^|(?<=\r))[ \t]*vertex[ \t]([^\r\n]*)", re.IGNORECASE | re.MULTILINE)


def parse_stl(data: bytes, name: str) -> Floats:
    """The file's triangles, shape (n, 3, 3)."""
    if not data:
        raise InputError(f"{name}: the mesh file is empty")
    if len(data) > MAX_MESH_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_MESH_BYTES // MEGABYTE} MB")
    # Binary files may start with "solid" too, but the top byte of their count is zero.
    is_text = _ASCII.match(data) and b"\0" not in data[:_HEADER]
    triangles = _parse_text(data, name) if is_text else _parse_binary(data, name)
    if len(triangles) > MAX_TRIANGLES:
        raise InputError(f"{name}: more than the limit of {MAX_TRIANGLES:,} triangles")
    if not len(triangles):
        raise InputError(f"{name}: the mesh has no triangles")
    if not (np.abs(triangles) <= _FARTHEST).all():
        raise InputError(f"{name}: the mesh is damaged: a corner is not a number, or is over {_FARTHEST:g} m away")
    return triangles


def stl_bytes(triangles: Floats) -> bytes:
    """A binary STL file. It holds single precision."""
    corners = np.asarray(triangles, dtype=np.float64).reshape(-1, 3, 3)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facets = np.zeros(len(corners), dtype=_FACET)
    facets["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    facets["corners"] = corners
    return b"binary STL".ljust(_TITLE) + len(facets).to_bytes(4, "little") + facets.tobytes()


def _parse_binary(data: bytes, name: str) -> Floats:
    count = int.from_bytes(data[_TITLE:_HEADER], "little")
    spare = len(data) - _HEADER - count * _FACET.itemsize
    if not 0 <= spare < _FACET.itemsize:
        raise InputError(f"{name}: not an STL file, or cut short: its length does not match its count of triangles")
    with np.errstate(invalid="ignore"):
        return np.array(np.frombuffer(data, _FACET, count, _HEADER)["corners"], dtype=np.float64)


def _parse_text(data: bytes, name: str) -> Floats:
    if b"endsolid" not in data[-1000:].lower():
        raise InputError(f"{name}: the mesh is cut short: it does not end with endsolid")
    numbers = array("d")
    for vertex in _VERTEX.finditer(data):
        try:
            x, y, z = map(float, vertex[1].split(None, 3))
        except ValueError:
            line = data.count(b"\n", 0, vertex.start()) + 1
            raise InputError(f"{name}: line {line}: a vertex needs three numbers") from None
        numbers.extend((x, y, z))
        if len(numbers) == 9 * (MAX_TRIANGLES + 1):
            break
    if len(numbers) % 9:
        raise InputError(f"{name}: the mesh is damaged: a facet does not have three vertices")
    return np.array(numbers).reshape(-1, 3, 3)
