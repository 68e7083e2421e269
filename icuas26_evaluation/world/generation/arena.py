"""A generated arena: its obstacles, markers and route, and the mesh and the map that they make."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.geometry.voxelising import box_triangles
from icuas26_evaluation.world.config_files import pad_of
from icuas26_evaluation.world.markers import Marker
from icuas26_evaluation.world.model import Pad, Rectangle

BASE = Rectangle(-1.5, -1.5, 1.5, 1.5)
AGV_HEIGHT = 0.5
SPAWNS = tuple((x, y) for y in (0.0, -0.7, 0.7) for x in (0.0, -0.5, 0.5, -1.0, 1.0))
FACES = 8
TALLEST = 5.0
MARKER_STAND_OFF = 0.005
# The competition package has marker models for ids 0 to 50.
TARGET_IDS, LANDING_IDS, DECOY_IDS = range(11), range(11, 21), range(21, 51)
# As in the competition's world: the shelf meets the bottom edge of its 0.25 m marker.
_SHELF_BELOW_PAD = 0.125
_SHELF_THICKNESS = 0.03


@dataclass(frozen=True)
class Pillar:
    """An octagon with faces towards the axes; `radius` reaches the middle of a face."""

    x: float
    y: float
    radius: float
    height: float

    def marker(self, face: int, height: float) -> Marker:
        """A marker on one face, counted anticlockwise from +x."""
        nx, ny = _direction(face)
        reach = self.radius + MARKER_STAND_OFF
        return Marker(
            (round(self.x + reach * nx, 3), round(self.y + reach * ny, 3), height), (nx, ny, 0.0)
        )


class Block(NamedTuple):
    """A box with its sides along the axes."""

    x_min: float
    y_min: float
    z_min: float
    x_max: float
    y_max: float
    z_max: float


@dataclass(frozen=True)
class GeneratedArena:
    """What a seed gives. `route` is the AGV's."""

    description: str
    area: Rectangle
    route: tuple[Point, ...]
    markers: dict[int, Marker]
    pillars: tuple[Pillar, ...] = ()
    blocks: tuple[Block, ...] = ()
    resolution: float = 0.1

    @property
    def pads(self) -> list[Pad]:
        """One in front of each landing marker."""
        landing_ids = [marker_id for marker_id in self.markers if marker_id in LANDING_IDS]
        return [pad_of(self.markers[marker_id], marker_id) for marker_id in landing_ids]

    def triangles(self) -> Floats:
        """The surface of the obstacles, the floor and the shelves."""
        from trimesh import creation

        half_face = math.pi / FACES
        unit = creation.cylinder(radius=1 / math.cos(half_face), height=1, sections=FACES)
        unit.apply_transform(creation.tf.rotation_matrix(half_face, (0, 0, 1))).apply_translation(
            (0, 0, 0.5)
        )
        parts = [
            unit.triangles * (pillar.radius, pillar.radius, pillar.height) + (pillar.x, pillar.y, 0)
            for pillar in self.pillars
        ]
        parts += [creation.box(bounds=corners).triangles for corners in self._slabs()]
        parts.append(box_triangles(np.array(self.blocks)))
        triangles: Floats = np.concatenate(parts)
        return triangles

    def voxel_map(self) -> VoxelMap:
        """The floor and the obstacles. Teams get the map, so it must not show the pads."""
        area, side = self.area, self.resolution
        origin = (area.x_min, area.y_min, -side)
        whole = self._cells(origin, (area.x_max, area.y_max, TALLEST))
        occupied = np.zeros([cells.stop for cells in whole], dtype=bool)
        centres = origin[0] + (np.arange(len(occupied)) + 0.5) * side
        occupied[:, :, 0] = True
        for pillar in self.pillars:
            x, y, radius = pillar.x, pillar.y, pillar.radius
            low, high = (x - radius, y - radius, 0.0), (x + radius, y + radius, pillar.height)
            xs, ys, zs = self._cells(low, high)
            diagonal = np.abs(centres[xs, None] - x) + np.abs(centres[None, ys] - y)
            occupied[xs, ys, zs] |= (diagonal < radius * math.sqrt(2) + side)[:, :, None]
        for block in self.blocks:
            occupied[self._cells(block[:3], block[3:])] = True
        return VoxelMap(occupied, origin, side)

    def _cells(self, low: Point, high: Point) -> tuple[slice, ...]:
        origin = (self.area.x_min, self.area.y_min, -self.resolution)
        return tuple(
            slice(
                math.floor(round((start - zero) / self.resolution, 6)),
                math.ceil(round((end - zero) / self.resolution, 6)),
            )
            for start, end, zero in zip(low, high, origin, strict=True)
        )

    def _slabs(self) -> list[tuple[Point, Point]]:
        """The floor and the pads' shelves, each as its lowest and highest corner."""
        area = self.area
        slabs = [((area.x_min, area.y_min, -self.resolution), (area.x_max, area.y_max, 0.0))]
        for pad in self.pads:
            square, top = pad.square, pad.height - _SHELF_BELOW_PAD
            slabs.append(
                (
                    (square.x_min, square.y_min, top - _SHELF_THICKNESS),
                    (square.x_max, square.y_max, top),
                )
            )
        return slabs


def _direction(face: int) -> tuple[float, float]:
    angle = math.tau * face / FACES
    return round(math.cos(angle), 12) + 0.0, round(math.sin(angle), 12) + 0.0
