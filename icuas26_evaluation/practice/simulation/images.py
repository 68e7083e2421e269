"""What a UAV's camera shows: the ground, the obstacles and the markers, in shades of grey.

It is the competition's pinhole camera, at the body's origin and along its x. Surfaces are flat
shaded and light, since a marker has no white margin. Markers are upright, and UAVs are not drawn.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import cross, dot, minus, point_in
from icuas26_evaluation.world.markers import Marker

SIZE = 324
CENTRE = SIZE / 2
MARKER_SIDE = 0.25
OPTICAL_AXES = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])
"""Its columns are the camera's right, down and ahead, in the body's frame."""
_NEAR_CLIP, _FAR_CLIP = 0.1, 100.0
_CELLS = 7  # along a marker: five bits and a black border
_DICTIONARY_SIZE = 250
_SAMPLES = 4  # along a pixel of a marker
_BLEED = 0.25
"""Pixels added round a marker. OpenCV takes the centres of its outermost dark pixels for the
corners, and would otherwise place it 5 cm too far at 2 m."""
_SKY, _DARKEST, _LIGHTEST = 245, 170, 230
_LIGHT = np.array([0.8, 0.5, 0.33])
_SQUARE = np.array([(-1, 1, 0), (1, 1, 0), (1, -1, 0), (-1, -1, 0)])
_GROUND = 1e4 * np.array([[[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]]])

Pixels = NDArray[np.uint8]


def focal_length(field_of_view: float) -> float:
    """In pixels, for a view of so many degrees."""
    return CENTRE / math.tan(math.radians(field_of_view / 2))


def marker_axes(normal: Floats) -> Floats:
    """The columns are an upright marker's right, up and normal, as OpenCV gives its pose."""
    x, y, z = normal / math.hypot(*normal)
    level = math.hypot(x, y)
    right = (-y / level, x / level) if level > 1e-6 else (1.0, 0.0)
    up = (-z * right[1], z * right[0], x * right[1] - y * right[0])
    return np.array([(*right, 0.0), up, (x, y, z)]).T


@subroutine
def _span(a: Point, b: Point, c: Point, d: Point, axis: int) -> tuple[int, int]:
    """The range of columns or rows that the shape between four corners may cover."""
    if max(a[2], b[2], c[2], d[2]) < _NEAR_CLIP:
        return 0, 0
    if min(a[2], b[2], c[2], d[2]) <= 1e-6:
        return 0, SIZE
    places = a[axis] / a[2], b[axis] / b[2], c[axis] / c[2], d[axis] / d[2]
    return int(max(min(places), 0.0)), int(min(max(places) + 2, SIZE))


@kernel
def _draw_surfaces(corners: Floats, shades: Pixels, image: Pixels, nearness: Floats) -> None:
    """`corners` are (column, row, 1) times the depth, and `nearness` is one over the depth.

    A pixel is a weighted sum of its triangle's corners. Each weight is linear along a row, so the
    triangle covers the columns in which none is negative.
    """
    for index in range(len(corners)):
        a, b = point_in(corners, index, 0), point_in(corners, index, 3)
        c = point_in(corners, index, 6)
        edges = cross(b, c), cross(c, a), cross(a, b)
        volume = dot(a, edges[0])
        if volume == 0.0:
            continue
        top, bottom = _span(a, b, c, c, 1)
        for row in range(top, bottom):
            first, last, slope, offset = 0.0, SIZE - 1.0, 0.0, 0.0
            for edge in edges:
                rise, start = edge[0] / volume, (edge[1] * row + edge[2]) / volume
                slope, offset = slope + rise, offset + start
                if rise > 0.0:
                    first = max(first, -start / rise)
                elif rise < 0.0:
                    last = min(last, -start / rise)
                elif start < 0.0:
                    last = -1.0
            if first > last:
                continue
            for column in range(math.ceil(first - 1e-6), int(last + 1e-6) + 1):
                near = slope * column + offset
                if nearness[row, column] < near <= 1 / _NEAR_CLIP:
                    nearness[row, column], image[row, column] = near, shades[index]


@kernel
def _draw_marker(
    corners: Floats, cells: Pixels, sunk: float, image: Pixels, nearness: Floats
) -> None:
    """`corners` go clockwise from the top left. It may be `sunk` into a wall, and still show."""
    a, b = point_in(corners, 0, 0), point_in(corners, 1, 0)
    c, d = point_in(corners, 2, 0), point_in(corners, 3, 0)
    right, down = minus(b, a), minus(d, a)
    normal, to_across, to_down = cross(right, down), cross(down, a), cross(a, right)
    (left, end), (top, bottom) = _span(a, b, c, d, 0), _span(a, b, c, d, 1)
    for row in range(top, bottom):
        for column in range(left, end):
            depth = dot(a, normal) / dot((float(column), float(row), 1.0), normal)
            if depth < _NEAR_CLIP or (depth - sunk) * nearness[row, column] > 1.0:
                continue
            total = 0
            for sample in range(_SAMPLES**2):
                x = column + (sample % _SAMPLES + 0.5) / _SAMPLES - 0.5
                y = row + (sample // _SAMPLES + 0.5) / _SAMPLES - 0.5
                scale = _CELLS / dot((x, y, 1.0), normal)
                u, v = dot((x, y, 1.0), to_across) * scale, dot((x, y, 1.0), to_down) * scale
                is_inside = 0 <= u < _CELLS and 0 <= v < _CELLS
                total += cells[int(v), int(u)] if is_inside else image[row, column]
            image[row, column] = total // _SAMPLES**2


class Renderer:
    """Draws the images of one world. Raises InputError without OpenCV."""

    def __init__(
        self, triangles: Floats, markers: Mapping[int, Marker], sunk: float, field_of_view: float
    ) -> None:
        """`sunk` is how far a marker may lie inside the surface that it is on."""
        try:
            from cv2 import aruco
        except ImportError as error:
            raise InputError(f"images need OpenCV, as in the extra `camera`: {error}") from error
        dictionary = aruco.getPredefinedDictionary(aruco.DICT_5X5_250)
        draw = getattr(aruco, "generateImageMarker", None) or aruco.drawMarker  # before 4.7
        self._markers = [
            (np.array(marker.position), np.array(marker.normal), draw(dictionary, number, _CELLS))
            for number, marker in markers.items()
            if number < _DICTIONARY_SIZE
        ]
        triangles = np.concatenate([triangles, _GROUND])
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        lit = abs(normals @ _LIGHT) / np.linalg.norm(normals, axis=1).clip(min=1e-12)
        self._shades = (_DARKEST + (_LIGHTEST - _DARKEST) * lit).astype(np.uint8)
        self._corners, self._sunk = triangles.reshape(-1, 3), float(sunk)
        focal = focal_length(field_of_view)
        self._intrinsics = np.array([[focal, 0, CENTRE], [0, focal, CENTRE], [0, 0, 1]])

    def image(self, position: Floats, rotation: Floats) -> Pixels:
        """The rows of grey pixels, for a body with this position and rotation matrix."""
        projection = rotation @ OPTICAL_AXES @ self._intrinsics.T
        image = np.full((SIZE, SIZE), _SKY, dtype=np.uint8)
        nearness = np.full((SIZE, SIZE), 1 / _FAR_CLIP)
        corners = ((self._corners - position) @ projection).reshape(-1, 9)
        _draw_surfaces(corners, self._shades, image, nearness)
        farthest_first = sorted(self._markers, key=lambda marker: -math.dist(marker[0], position))
        for centre, normal, cells in farthest_first:
            ray = centre - position
            facing, depth = normal if normal.any() else -ray, ray @ rotation[:, 0]
            if ray @ facing < 0 < depth:
                half_side = MARKER_SIDE / 2 + _BLEED * depth / self._intrinsics[0, 0]
                corners = (ray + half_side * _SQUARE @ marker_axes(facing).T) @ projection
                _draw_marker(corners, cells, self._sunk, image, nearness)
        return image
