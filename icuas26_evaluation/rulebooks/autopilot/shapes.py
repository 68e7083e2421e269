"""Obstacles as triangles. Many obstacles, such as the trees of a forest, can share one shape."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.files import read_bytes
from icuas26_evaluation.world.maps.mesh_file import parse_mesh
from icuas26_evaluation.world.world_file import MAX_MESH_BYTES

_CYLINDER_SIDES = 256  # within 0.1 mm of the true surface for each metre of radius


def read_mesh(path: Path) -> Floats:
    """The triangles of a mesh file."""
    return parse_mesh(read_bytes(path, MAX_MESH_BYTES), str(path))


def ring(count: int) -> Floats:
    """(count, 2) points on the unit circle."""
    angles = np.arange(count) * 2 * np.pi / count
    return np.array([np.cos(angles), np.sin(angles)]).T


@dataclass(frozen=True, eq=False)
class ObstacleShape:
    """Triangles in a frame of their own."""

    triangles: Floats
    solid: bool = False
    """Convex around its origin, so that it has an inside."""

    @cached_property
    def corners(self) -> Floats:
        """Of its bounding box."""
        ranges = zip(self.triangles.min((0, 1)), self.triangles.max((0, 1)), strict=True)
        return np.array(list(product(*ranges)))


def unit_cylinder_corners(sides: int) -> Floats:
    """Of a prism that stands in for a cylinder of radius 1 and height 1."""
    return np.array([(x, y, z) for x, y in ring(sides) for z in (-0.5, 0.5)])


def _convex_solid(corners: Floats) -> ObstacleShape:
    return ObstacleShape(corners[ConvexHull(corners).simplices], solid=True)


UNIT_BOX = _convex_solid(np.array(list(product((-0.5, 0.5), repeat=3))))
UNIT_CYLINDER = _convex_solid(unit_cylinder_corners(_CYLINDER_SIDES))


@dataclass(frozen=True, eq=False)
class SceneObstacle:
    """A shape in its place."""

    name: str
    shape: ObstacleShape
    matrix: Floats
    """Scales, then turns."""
    centre: Floats

    def triangles(self) -> Floats:
        """In the scene's frame."""
        return np.asarray(
            (self.shape.triangles.reshape(-1, 3) @ self.matrix.T + self.centre).reshape(-1, 3, 3)
        )

    @cached_property
    def bounds(self) -> Floats:
        """(2, 3): a box around it."""
        corners = self.shape.corners @ self.matrix.T + self.centre
        return np.array([corners.min(0), corners.max(0)])

    def contains(self, point: Floats) -> bool:
        """A mesh has no inside."""
        if not self.shape.solid or (point < self.bounds[0]).any() or (point > self.bounds[1]).any():
            return False
        a, b, c = self.triangles().transpose(1, 0, 2)
        normals = np.cross(b - a, c - a)
        return bool(
            (((point - a) * normals).sum(1) * ((self.centre - a) * normals).sum(1) >= 0).all()
        )
