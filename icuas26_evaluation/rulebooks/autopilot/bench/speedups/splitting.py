"""Splits two large meshes of Swarm, so that the renderer can skip the parts out of view."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.arrays import Ints


def parts_of(file: Path) -> list[Path]:
    """The files to draw in place of this one; none for most. PyBullet takes 16 at most."""
    if file.name.startswith("forest_hills"):
        return _split(file, _plain_and_hills)
    return _split(file, _tiles) if file.name.startswith("open_terrain") else []


def _plain_and_hills(faces: Ints) -> list[Ints]:
    """The plain under the forest is the first two triangles, and 15 hills follow."""
    return [faces[:2], *np.array_split(faces[2:], 15)]


def _tiles(faces: Ints) -> list[Ints]:
    """The terrain is a square grid, row by row, with two triangles in a cell."""
    rows = faces.reshape(math.isqrt(len(faces) // 2), -1, 3)
    return [
        tile.reshape(-1, 3)
        for band in np.array_split(rows, 4)
        for tile in np.array_split(band, 4, axis=1)
    ]


def _split(file: Path, group: Callable[[Ints], list[Ints]]) -> list[Path]:
    """The parts are made once, and kept beside the file."""
    folder = file.with_suffix(".parts")
    if not folder.exists():
        draft = file.with_suffix(".draft")  # only one process builds this kind of map at a time
        draft.mkdir(exist_ok=True)
        lines = file.read_text().splitlines()
        # The vertices stay text, so that no digit changes.
        vertices = [line for line in lines if line.startswith("v ")]
        corners = [
            corner.partition("/")[0]
            for line in lines
            if line.startswith("f ")
            for corner in line.split()[1:]
        ]
        for number, faces in enumerate(group(np.array(corners, dtype=int).reshape(-1, 3))):
            used, renumbered = np.unique(faces.ravel(), return_inverse=True)
            face_lines = "\nf %d %d %d" * len(faces) % tuple((renumbered + 1).tolist())
            (draft / f"{number:02}.obj").write_text(
                "\n".join(vertices[index - 1] for index in used) + face_lines + "\n"
            )
        draft.rename(folder)
    return sorted(folder.iterdir())
