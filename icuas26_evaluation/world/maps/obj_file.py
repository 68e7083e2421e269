"""The faces of an OBJ file. trimesh misreads concave ones, and indices that count back."""

from array import array

import numpy as np

from icuas26_evaluation.common.arrays import Floats

MAX_LINES = 10_000_000
MAX_CORNERS = 1000


def obj_triangles(data: bytes, limit: int) -> Floats:
    """Raises ValueError with a message for the user, also for more than `limit` triangles."""
    too_many = f"it has more than the limit of {limit:,} triangles or {MAX_LINES:,} lines"
    if data.count(b"\nf ") > limit or data.count(b"\n") > MAX_LINES:
        raise ValueError(too_many)
    points, corners, sizes = _elements(data)
    if len(corners) - 2 * len(sizes) > limit:
        raise ValueError(too_many)
    vertices, indices = np.array(points).reshape(-1, 3), np.array(corners, dtype=np.int64)
    if ((indices < 0) | (indices >= len(vertices))).any():
        raise ValueError("a face names a missing vertex")
    if len(indices) == 3 * len(sizes):
        faces = indices.reshape(-1, 3)
    else:
        from icuas26_evaluation.geometry.kernels.polygons import clip_ears

        faces = np.empty((len(indices) - 2 * len(sizes), 3), dtype=np.int64)
        clip_ears(vertices, indices, np.array(sizes, dtype=np.int64), faces)
    triangles: Floats = vertices[faces]
    return triangles


def _elements(data: bytes) -> "tuple[array[float], array[int], array[int]]":
    """All coordinates, all faces' corners counted from 0, and how many corners each face has."""
    points, corners, sizes = array("d"), array("q"), array("q")
    text = data.decode("ascii", "ignore").lower().replace("\r\n", "\n").replace("\\\n", " ")
    for number, line in enumerate(text.splitlines(), 1):
        kind, *words = line.partition("#")[0].split() or [""]
        try:
            if kind == "v":
                x, y, z = map(float, words[:3])
                points.extend((x, y, z))
            elif kind == "f" and len(words) > 2:
                given = [int(word.partition("/")[0]) for word in words]
                corners.extend(
                    [index - 1 if index >= 0 else index + len(points) // 3 for index in given]
                )
                sizes.append(len(given))
        except (ValueError, OverflowError):
            expected = "vertex" if kind == "v" else "face"
            raise ValueError(f"line {number}: {line[:60]!r} is no {expected}") from None
        if kind == "f" and len(words) > MAX_CORNERS:
            raise ValueError(
                f"line {number}: a face has more than the limit of {MAX_CORNERS:,} corners"
            )
    return points, corners, sizes
