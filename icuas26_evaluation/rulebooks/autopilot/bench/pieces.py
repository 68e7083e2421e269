"""Where the meshes of a map are, as pieces: rows of (n, 6) that hold the centre and the half size of a box."""

import os
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.world.maps.mesh_file import parse_mesh

Part = tuple[int, int]  # a body and one of its links
BASE = -1
NO_PIECES = np.empty((0, 6))
_WHOLE_UP_TO = 2000  # triangles
_TRIANGLES_IN_PIECE = 16


class MeshSurvey:
    """PyBullet tells a mesh's file, but not the vertices that it was given, so this notes them as a map is built."""

    def __init__(self, bullet: Any) -> None:
        self._bullet, self._create_shape, self._create_body = bullet, bullet.createVisualShape, bullet.createMultiBody
        self._of_shape: dict[int, Floats] = {}
        self._of_part: dict[Part, Floats] = {}
        self._of_file = cache(_file_pieces)

    def create_shape(self, *arguments: Any, **options: Any) -> int:
        """Stands in for createVisualShape."""
        shape: int = self._create_shape(*arguments, **options)
        if "vertices" in options:
            self._of_shape[shape] = _boxes(np.min(options["vertices"], axis=0), np.max(options["vertices"], axis=0))
        return shape

    def create_body(self, *arguments: Any, **options: Any) -> int:
        """Stands in for createMultiBody."""
        body: int = self._create_body(*arguments, **options)
        shapes = options.get("baseVisualShapeIndex"), *options.get("linkVisualShapeIndices", ())
        for link, shape in enumerate(shapes, BASE):
            if shape in self._of_shape:
                self._of_part[body, link] = self._of_shape[shape]
        return body

    def pieces(self, bodies: Iterable[int], client: int) -> dict[Part, Floats]:
        """In the world's frame, for each visible part that is one known mesh. Its file must be as it was loaded."""
        bullet, found = self._bullet, {}
        for body in bodies:
            shapes = bullet.getVisualShapeData(body, physicsClientId=client)
            if len({shape[1] for shape in shapes}) < len(shapes):
                continue
            for _, link, _, scale, file, shift, twist, colour, *_ in shapes:
                boxes = self._of_part.get((body, link), self._of_file(os.fsdecode(file)))
                if colour[3] and len(boxes):
                    origin, turn = bullet.multiplyTransforms(*self._pose(body, link, client), shift, twist)
                    matrix = np.reshape(bullet.getMatrixFromQuaternion(turn), (3, 3)) * scale
                    found[body, link] = np.hstack([boxes[:, :3] @ matrix.T + origin, boxes[:, 3:] @ np.abs(matrix.T)])
        return found

    def _pose(self, body: int, link: int, client: int) -> Any:
        if link == BASE:
            return self._bullet.getBasePositionAndOrientation(body, physicsClientId=client)
        return self._bullet.getLinkState(body, link, physicsClientId=client)[:2]


def _file_pieces(file: str) -> Floats:
    try:
        return _obj_pieces(Path(file).read_bytes()) if file.endswith(".obj") else NO_PIECES
    except (FileNotFoundError, InputError):  # Swarm deletes some once they are loaded
        return NO_PIECES


@lru_cache(maxsize=256)
def _obj_pieces(obj: bytes) -> Floats:
    triangles = parse_mesh(obj, "mesh.obj")
    lows, highs = triangles.min(axis=1), triangles.max(axis=1)
    cells = np.zeros(len(triangles), dtype=int)
    if len(triangles) > _WHOLE_UP_TO:
        across = int(np.sqrt(len(triangles) / _TRIANGLES_IN_PIECE))  # a mesh is a surface
        places = ((lows - lows.min(axis=0)) / np.ptp(triangles, axis=(0, 1)).max() * across).astype(int)
        cells = np.ravel_multi_index(places.T, (across + 1,) * 3)
    order = np.argsort(cells)
    starts = np.unique(cells[order], return_index=True)[1]
    return _boxes(np.minimum.reduceat(lows[order], starts), np.maximum.reduceat(highs[order], starts))


def _boxes(low: Floats, high: Floats) -> Floats:
    return np.atleast_2d(np.hstack([high + low, high - low]) / 2)
