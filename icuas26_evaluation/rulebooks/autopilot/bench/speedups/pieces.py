"""Where the meshes of a map are.

A mesh is covered by one or more boxes, its pieces. They are the rows of an (n, 6) array, each with
a centre and a half size.
"""

import os
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.rulebooks.autopilot.bullet_world import BASE, link_pose
from icuas26_evaluation.world.maps.mesh_file import parse_mesh

BodyLink = tuple[int, int]  # a body and one of its links
NO_PIECES = np.empty((0, 6))
_MAX_UNSPLIT = 2000  # triangles
_TRIANGLES_IN_PIECE = 16


class MeshBoxes:
    """Notes the vertices of each mesh while a map is built, as PyBullet does not give them back."""

    def __init__(self, bullet: Any) -> None:
        self._bullet = bullet
        self._create_shape, self._create_body = bullet.createVisualShape, bullet.createMultiBody
        self._by_shape: dict[int, Floats] = {}
        self._by_link: dict[BodyLink, Floats] = {}
        self._by_file = cache(_file_pieces)

    def create_shape(self, *arguments: Any, **options: Any) -> int:
        """Stands in for createVisualShape."""
        shape: int = self._create_shape(*arguments, **options)
        if "vertices" in options:
            self._by_shape[shape] = _boxes(
                np.min(options["vertices"], axis=0), np.max(options["vertices"], axis=0)
            )
        return shape

    def create_body(self, *arguments: Any, **options: Any) -> int:
        """Stands in for createMultiBody."""
        body: int = self._create_body(*arguments, **options)
        shapes = options.get("baseVisualShapeIndex"), *options.get("linkVisualShapeIndices", ())
        for link, shape in enumerate(shapes, BASE):
            if shape in self._by_shape:
                self._by_link[body, link] = self._by_shape[shape]
        return body

    def pieces(self, bodies: Iterable[int], client: int) -> dict[BodyLink, Floats]:
        """In the world's frame, for each visible link that is one known mesh.

        The mesh files must still be as they were loaded.
        """
        bullet, found = self._bullet, {}
        for body in bodies:
            shapes = bullet.getVisualShapeData(body, physicsClientId=client)
            if len({shape[1] for shape in shapes}) < len(shapes):
                continue
            for _, link, _, scale, file, local_position, local_rotation, colour, *_ in shapes:
                boxes = self._by_link.get((body, link), self._by_file(os.fsdecode(file)))
                if colour[3] and len(boxes):
                    origin, rotation = bullet.multiplyTransforms(
                        *link_pose(bullet, client, body, link), local_position, local_rotation
                    )
                    matrix = np.reshape(bullet.getMatrixFromQuaternion(rotation), (3, 3)) * scale
                    found[body, link] = np.hstack(
                        [boxes[:, :3] @ matrix.T + origin, boxes[:, 3:] @ np.abs(matrix.T)]
                    )
        return found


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
    if len(triangles) > _MAX_UNSPLIT:
        across = int(np.sqrt(len(triangles) / _TRIANGLES_IN_PIECE))  # a mesh is a surface
        shares = (lows - lows.min(axis=0)) / np.ptp(triangles, axis=(0, 1)).max()
        cells = np.ravel_multi_index((shares * across).astype(int).T, (across + 1,) * 3)
    order = np.argsort(cells)
    starts = np.unique(cells[order], return_index=True)[1]
    return _boxes(
        np.minimum.reduceat(lows[order], starts), np.maximum.reduceat(highs[order], starts)
    )


def _boxes(low: Floats, high: Floats) -> Floats:
    return np.atleast_2d(np.hstack([high + low, high - low]) / 2)
