"""Two ways to draw what a team must not know: from files that only RViz reads, or in the open."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from os import getpid
from pathlib import Path

import numpy as np
import psutil
from visualization_msgs.msg import Marker

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.geometry.voxelising import box_triangles
from icuas26_evaluation.nodes.display import visualization_shapes as draw
from icuas26_evaluation.nodes.display.visualization_shapes import Colour
from icuas26_evaluation.world.maps.mesh_file import stl_bytes

_FOLDER_PREFIX = "icuas26_rviz_"

# A seven-segment digit, 0.5 wide and 1 high: each stroke's middle line, and the strokes of 0 to 9.
_STROKES = {
    "a": ((0.0, 1.0), (0.5, 1.0)),
    "b": ((0.5, 0.5), (0.5, 1.0)),
    "c": ((0.5, 0.0), (0.5, 0.5)),
    "d": ((0.0, 0.0), (0.5, 0.0)),
    "e": ((0.0, 0.0), (0.0, 0.5)),
    "f": ((0.0, 0.5), (0.0, 1.0)),
    "g": ((0.0, 0.5), (0.5, 0.5)),
}
_DIGITS = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")
_STROKE_HALF_WIDTH = 0.07
_DIGIT_PITCH = 0.85
_DIGIT_HEIGHT = 0.7  # of a line of text


class ShapesOnTopics:
    """For an RViz on another machine. Every node can read these.

    Each method gives the markers of one namespace.
    """

    def surface(self, namespace: str, triangles: Floats, colour: Colour) -> list[Marker]:
        """Triangles, of shape (n, 3, 3)."""
        return [draw.surface(namespace, triangles, colour)]

    def cubes(
        self, namespace: str, centres: Sequence[Point], size: float, colour: Colour
    ) -> list[Marker]:
        return [draw.cubes(namespace, size, colour, centres)]

    def slabs(
        self, namespace: str, boxes: Sequence[tuple[Point, Point]], colour: Colour
    ) -> list[Marker]:
        """Boxes, each given by its centre and its size."""
        return [
            draw.shape(namespace, number, Marker.CUBE, size, colour, centre)
            for number, (centre, size) in enumerate(boxes)
        ]

    def ids(
        self, kind: str, places: Mapping[int, Point], height: float, colour: Colour
    ) -> list[Marker]:
        """The ids of one kind of marker, each written at its place."""
        return [
            draw.label("ids", number, str(number), height, colour, at)
            for number, at in places.items()
        ]

    def close(self) -> None:
        """Remove what was left on disk."""


class ShapesInFiles:
    """The same, as meshes in a folder that only our user can open. A marker holds the path."""

    def __init__(self) -> None:
        _remove_abandoned_folders()
        self._folder = tempfile.TemporaryDirectory(prefix=f"{_FOLDER_PREFIX}{getpid()}_")

    def surface(self, namespace: str, triangles: Floats, colour: Colour) -> list[Marker]:
        if not len(triangles):
            return []
        path = Path(self._folder.name, f"{namespace}.stl")
        path.write_bytes(stl_bytes(triangles))
        marker = draw.shape(namespace, 0, Marker.MESH_RESOURCE, 1.0, colour)
        marker.mesh_resource = path.as_uri()
        return [marker]

    def cubes(
        self, namespace: str, centres: Sequence[Point], size: float, colour: Colour
    ) -> list[Marker]:
        return self.slabs(namespace, [(centre, (size, size, size)) for centre in centres], colour)

    def slabs(
        self, namespace: str, boxes: Sequence[tuple[Point, Point]], colour: Colour
    ) -> list[Marker]:
        centres, sizes = np.array(boxes, dtype=np.float64).reshape(-1, 2, 3).transpose(1, 0, 2)
        corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
        return self.surface(namespace, box_triangles(corners), colour)

    def ids(
        self, kind: str, places: Mapping[int, Point], height: float, colour: Colour
    ) -> list[Marker]:
        numbers = [_number(number) * height * _DIGIT_HEIGHT + at for number, at in places.items()]
        return self.surface(f"{kind}_ids", np.concatenate([np.empty((0, 3, 3)), *numbers]), colour)

    def close(self) -> None:
        self._folder.cleanup()


def _number(number: int) -> Floats:
    """Digits of height 1 around the origin, leaning back to face the shipped view."""
    digits = str(number)
    left = -((len(digits) - 1) * _DIGIT_PITCH + 0.5) / 2
    strokes = [
        [(left + place * _DIGIT_PITCH + x, y - 0.5, 0.0) for x, y in _STROKES[stroke]]
        for place, digit in enumerate(digits)
        for stroke in _DIGITS[int(digit)]
    ]
    starts, ends = np.array(strokes).transpose(1, 0, 2)
    flat = box_triangles(np.hstack([starts - _STROKE_HALF_WIDTH, ends + _STROKE_HALF_WIDTH]))
    right = (1.0, 0.0, 0.0)
    leaning: Floats = flat @ np.array([right, draw.SCREEN_UP, np.cross(right, draw.SCREEN_UP)])
    return leaning


def _remove_abandoned_folders() -> None:
    """Those of referees that were killed outright."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_FOLDER_PREFIX}*"):
        with suppress(ValueError, OverflowError):
            process = int(folder.name.removeprefix(_FOLDER_PREFIX).partition("_")[0])
            if not psutil.pid_exists(process):
                shutil.rmtree(folder, ignore_errors=True)
