"""Triangles from an STL file, or from a Wavefront OBJ file as Swarm's maps use."""

from array import array
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import read_bytes
from icuas26_evaluation.rulebooks.fields import MAX_MAGNITUDE
from icuas26_evaluation.world.limits import MAX_MESH_BYTES
from icuas26_evaluation.world.mesh_file import MAX_TRIANGLES, parse_mesh

_LONGEST_LINE = 100_000


def read_mesh(path: Path) -> Floats:
    if path.suffix.lower() not in (".stl", ".obj"):
        raise InputError(f"{path}: a mesh must be an .stl or .obj file")
    data = read_bytes(path, MAX_MESH_BYTES)
    return parse_mesh(data, str(path)) if path.suffix.lower() == ".stl" else _parse_obj(data, path)


def _parse_obj(data: bytes, path: Path) -> Floats:
    vertices, faces = array("d"), array("q")
    for number, line in enumerate(BytesIO(data.removeprefix(b"\xef\xbb\xbf")), 1):
        if len(line) > _LONGEST_LINE:
            raise InputError(f"{path}: line {number}: longer than the limit of {_LONGEST_LINE:,} characters")
        words = line.partition(b"#")[0].split()
        try:
            if words[:1] == [b"v"]:
                x, y, z = map(float, words[1:4])
                vertices.extend((x, y, z))
            elif words[:1] == [b"f"]:
                given = [int(word.partition(b"/")[0]) for word in words[1:]]
                first, *others = (index + len(vertices) // 3 if index < 0 else index - 1 for index in given)
                faces.extend(index for pair in pairwise(others) for index in (first, *pair))
        except (ValueError, OverflowError):
            raise InputError(f"{path}: line {number}: not a vertex of three numbers or a face of indices") from None
        if len(faces) > 3 * MAX_TRIANGLES or len(vertices) > 9 * MAX_TRIANGLES:
            raise InputError(f"{path}: more than the limit of {MAX_TRIANGLES:,} triangles")
    corners, indices = np.array(vertices).reshape(-1, 3), np.array(faces)
    if not len(indices):
        raise InputError(f"{path}: the mesh has no triangles")
    if indices.min() < 0 or indices.max() >= len(corners) or not (np.abs(corners) <= MAX_MAGNITUDE).all():
        raise InputError(f"{path}: the mesh is damaged: a face names a missing vertex, or a vertex is no place")
    return np.asarray(corners[indices.reshape(-1, 3)])
