"""What the referee knows about an arena. Lengths are metres in the frame `world`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from icuas26_evaluation.common.arrays import Point

if TYPE_CHECKING:
    from icuas26_evaluation.geometry.mesh import Mesh
    from icuas26_evaluation.geometry.voxel_map import VoxelMap


@dataclass(frozen=True)
class Rectangle:
    """An area on the ground, with its sides along the axes."""

    x_min: float
    y_min: float
    x_max: float
    y_max: float

    @property
    def centre(self) -> tuple[float, float]:
        """Its x and y."""
        return (self.x_min + self.x_max) / 2, (self.y_min + self.y_max) / 2

    def overshoot(self, x: float, y: float) -> float:
        """How far the point lies beyond the farthest edge; negative inside."""
        return max(self.x_min - x, x - self.x_max, self.y_min - y, y - self.y_max)

    def holds(self, x: float, y: float) -> bool:
        """Its edge included."""
        return self.x_min <= x <= self.x_max and self.y_min <= y <= self.y_max


@dataclass(frozen=True)
class Pad:
    """A raised place where a UAV may land."""

    square: Rectangle
    height: float
    marker_id: int | None
    """The nearest landing marker; None in a world that has none."""

    @property
    def centre(self) -> Point:
        """The middle of the square, at the pad's height."""
        return (*self.square.centre, self.height)


@dataclass(frozen=True)
class World:
    """An arena, ready to be judged in. `markers` are the true positions, by id."""

    name: str
    base: Rectangle
    pads: tuple[Pad, ...] = ()
    markers: dict[int, Point] = field(default_factory=dict)
    bounds: Rectangle | None = None
    voxels: "VoxelMap | None" = None
    mesh: "Mesh | None" = None
    """Where there is one, it shows the same obstacles as `voxels`."""
    agv_route: tuple[Point, ...] = ()
    """The corners between which the AGV drives straight. Empty in a world without one."""
    marker_normals: dict[int, Point] = field(default_factory=dict)
    """The unit vector out of each marker's face; up where the files do not say."""
    notes: tuple[str, ...] = ()
    """Sentences for the user on what loading did on its own, or left out."""

    @property
    def base_position(self) -> Point:
        """Where the base's node of the graph stands."""
        return (*self.base.centre, 0.0)
