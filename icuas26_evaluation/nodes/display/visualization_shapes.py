"""RViz markers from plain numbers. Humble refuses any number that is not a Python float."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.geometry.voxelising import box_triangles
from icuas26_evaluation.settings.parameter import MAX_COORDINATE
from icuas26_evaluation.world.model import World

Colour: TypeAlias = tuple[float, float, float, float]
Size: TypeAlias = float | tuple[float, float, float]

FRAME = "world"
SCREEN_UP = (0.0, 0.7513, 0.66)
"""The direction that is up on the screen in config/eval.rviz, whose views have a pitch of 0.85."""
_SPACE_WIDTH = 0.7  # of the text's height; RViz draws half of it
_ORIGIN = (0.0, 0.0, 0.0)
_LIGHT = (0.36, -0.48, 0.8)
_AMBIENT = 0.55
_TRIANGLES_PER_BOX = 12
_FLOOR_ROUGHNESS = 0.05


def drawable(position: Iterable[float]) -> bool:
    """False for NaN too, which can crash RViz."""
    return all(abs(value) <= MAX_COORDINATE for value in position)


def point(position: Iterable[float]) -> Point:
    """The message for x, y and z."""
    x, y, z = map(float, position)
    return Point(x=x, y=y, z=z)


def shape(
    namespace: str,
    number: int,
    kind: int,
    size: Size,
    colour: Colour,
    at: Iterable[float] = _ORIGIN,
) -> Marker:
    """A marker of any type. One number for the size holds for all three axes."""
    marker = Marker()
    marker.header.frame_id, marker.ns, marker.id, marker.type = FRAME, namespace, number, kind
    position, scale, rgba = marker.pose.position, marker.scale, marker.color
    position.x, position.y, position.z = map(float, at)
    scale.x, scale.y, scale.z = map(float, size if isinstance(size, tuple) else (size,) * 3)
    rgba.r, rgba.g, rgba.b, rgba.a = map(float, colour)
    return marker


def shape_list(
    namespace: str, kind: int, size: Size, colour: Colour, points: list[Point]
) -> Marker:
    """One marker that draws a shape at each point, which costs RViz far less than a marker each."""
    marker = shape(namespace, 0, kind, size, colour)
    marker.points = points
    return marker


def cubes(
    namespace: str, size: float, colour: Colour, centres: Iterable[Sequence[float]]
) -> Marker:
    """A cube at each centre that can be drawn."""
    return shape_list(
        namespace, Marker.CUBE_LIST, size, colour, [point(at) for at in centres if drawable(at)]
    )


def lines(namespace: str, width: float, colour: Colour, ends: list[Point]) -> Marker:
    """A line between each two ends."""
    return shape_list(namespace, Marker.LINE_LIST, (width, 0.0, 0.0), colour, ends)


def label(
    namespace: str, number: int, text: str, height: float, colour: Colour, at: Sequence[float]
) -> Marker:
    """The text must be ASCII: RViz looks its glyphs up byte by byte."""
    marker = shape(
        namespace, number, Marker.TEXT_VIEW_FACING, (_SPACE_WIDTH * height, 0.0, height), colour, at
    )
    marker.text = text
    return marker


def surface(namespace: str, triangles: Floats, colour: Colour) -> Marker:
    """Triangles, of shape (n, 3, 3). We shade them, since RViz lights such a list nearly black."""
    corners = list(map(tuple, triangles.reshape(-1, 3).tolist()))
    shared = {corner: point(corner) for corner in set(corners)}
    marker = shape_list(
        namespace, Marker.TRIANGLE_LIST, 1.0, colour, [shared[corner] for corner in corners]
    )
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facing = np.abs(normals @ _LIGHT) / np.maximum(np.linalg.norm(normals, axis=1), 1e-12)
    levels = (_AMBIENT + (1 - _AMBIENT) * facing).round(2).tolist()
    red, green, blue, _ = colour
    shades = {
        lit: ColorRGBA(r=lit * red, g=lit * green, b=lit * blue, a=1.0) for lit in set(levels)
    }
    marker.colors = [shades[level] for level in levels]
    return marker


def obstacle_triangles(world: World, most: int) -> Floats:
    """The mesh without its floor or, where there is none or it is too fine, the map as boxes."""
    if world.voxels is None:
        return np.empty((0, 3, 3))
    if world.mesh is not None and len(world.mesh.triangles) <= most:
        tops = world.mesh.triangles[:, :, 2].max(axis=1)
        above: Floats = world.mesh.triangles[tops > world.voxels.floor_top + _FLOOR_ROUGHNESS]
        return above
    return box_triangles(world.voxels.boxes(most // _TRIANGLES_PER_BOX))
