"""Distances from the drone's hull, a tilted cylinder, to a scene's obstacles.

The hull is measured as a wire frame. That is costly, so the distance from the path of its centre
first rules out most obstacles, triangles and steps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from icuas26_evaluation.common.arrays import Bools, Floats, Ints
from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.rulebooks.autopilot.scoring import CLEARANCE_CAP
from icuas26_evaluation.rulebooks.autopilot.shapes import SceneObstacle, ring

HULL_RADIUS = 0.06
HULL_HALF_HEIGHT = 0.0125
HULL_REACH = float(np.hypot(HULL_RADIUS, HULL_HALF_HEIGHT))
CONTACT = 0.002
IN_RANGE = CLEARANCE_CAP + HULL_REACH  # of the hull's centre; nothing farther matters
_FIRST_BATCH, _LARGEST_BATCH = 2, 64  # steps
_FACES_AT_ONCE = 200_000
_ON_SURFACE = 1e-6


def _wire_frame(sides: int) -> Floats:
    """(n, 2, 3): uprights around the rim, and chords across both faces."""
    top = np.column_stack([ring(sides) * HULL_RADIUS, np.full(sides, HULL_HALF_HEIGHT)])
    bottom, half = top * (1, 1, -1), slice(1, sides // 2)
    pairs = [
        (top, bottom),
        (top[half], top[half] * (1, -1, 1)),
        (bottom[half], bottom[half] * (1, -1, 1)),
    ]
    return np.array([wire for starts, ends in pairs for wire in zip(starts, ends, strict=True)])


# The wires are 4 mm apart, which at a clearance of 0.2 m errs by under 0.05 mm.
_WIRES = _wire_frame(96)


@dataclass(frozen=True)
class NearestPass:
    """The step at which the hull was nearest to something."""

    step: int
    distance: float
    point: Floats  # on the obstacle
    obstacle: str


class HullPath:
    """The hull's pose at each step."""

    def __init__(self, positions: Floats, angles: Floats) -> None:
        self.positions = positions
        self._angles = angles

    def half_heights(self) -> Floats:
        """How far the hull reaches below and above its centre."""
        upright = np.abs(np.cos(self._angles[:, 0]) * np.cos(self._angles[:, 1]))
        return np.asarray(HULL_HALF_HEIGHT * upright + HULL_RADIUS * np.sqrt(1 - upright**2))

    def wires(self, steps: Ints) -> Floats:
        """(2, n, 3): the two ends of each wire of the hull, step after step."""
        rotations = Rotation.from_euler("xyz", self._angles[steps]).as_matrix()
        ends = (
            _WIRES.transpose(1, 0, 2)[:, None] @ rotations.transpose(0, 2, 1)
            + self.positions[steps, None]
        )
        return np.asarray(ends.reshape(2, -1, 3))

    def obstacles_near(
        self, obstacles: Sequence[SceneObstacle], distance: float
    ) -> list[SceneObstacle]:
        """All but those whose bounding box keeps `distance` away."""
        if not obstacles:
            return []
        bounds = np.array([obstacle.bounds for obstacle in obstacles])
        return list(compress(obstacles, self._may_reach(bounds[:, 0], bounds[:, 1], distance)))

    def faces_near(
        self, obstacles: Sequence[SceneObstacle], distance: float
    ) -> Iterator[tuple[Floats, Ints]]:
        """In chunks: the triangles that may be within `distance`, and their obstacles' indices."""
        sizes = np.array([len(obstacle.shape.triangles) for obstacle in obstacles], dtype=int)
        chunks = np.cumsum(sizes) // _FACES_AT_ONCE
        for owners in (np.flatnonzero(chunks == chunk) for chunk in np.unique(chunks)):
            faces = np.concatenate([obstacles[index].triangles() for index in owners])
            near = self._may_reach(*_corners(faces), distance)
            yield faces[near], np.repeat(owners, sizes[owners])[near]

    def _may_reach(self, low: Floats, high: Floats, distance: float) -> Bools:
        """For (n, 3) corners of boxes: False only where the whole path keeps `distance` away."""
        overlaps = (
            (low <= self._tree.maxes + distance) & (high >= self._tree.mins - distance)
        ).all(axis=1)
        low, high = low[overlaps], high[overlaps]
        to_centres, _ = self._tree.query((low + high) / 2, eps=0.1)  # up to 10% too far
        gaps = to_centres / 1.1 - np.linalg.norm(high - low, axis=1) / 2
        overlaps[overlaps] = gaps <= distance + self._longest_step / 2
        return np.asarray(overlaps)

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.positions, leafsize=64, balanced_tree=False, compact_nodes=False)

    @cached_property
    def _longest_step(self) -> float:
        return float(np.linalg.norm(np.diff(self.positions, axis=0), axis=1).max(initial=0))


def _corners(faces: Floats) -> tuple[Floats, Floats]:
    """The low and high corner of a box around each triangle."""
    a, b, c = faces.transpose(1, 0, 2)
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def _batches(steps: Ints) -> Iterator[Ints]:
    """Small ones first, since the first few steps mostly settle a search."""
    size = _FIRST_BATCH
    while len(steps):
        yield steps[:size]
        steps, size = steps[size:], min(2 * size, _LARGEST_BATCH)


class ObstacleGroup:
    """Some obstacles along one path, as one mesh."""

    def __init__(self, path: HullPath, faces: Floats, owners: Ints, names: Sequence[str]) -> None:
        """`owners` holds each triangle's index in `names`."""
        self._path, self._owners, self._names = path, owners, names
        self._mesh = Mesh(faces)
        ends = path.positions
        starts = np.vstack([ends[:1], ends[:-1]])
        low, high = faces.min(axis=(0, 1)) - IN_RANGE, faces.max(axis=(0, 1)) + IN_RANGE
        near = ((np.maximum(starts, ends) >= low) & (np.minimum(starts, ends) <= high)).all(axis=1)
        self._steps = np.flatnonzero(near)
        self._swept = self._mesh.nearest(starts[near], ends[near])

    def first_contact(self, first_step: int) -> NearestPass | None:
        """Passing through a surface between two steps is contact too."""
        suspects = np.flatnonzero(
            (self._swept.distance <= HULL_REACH + CONTACT) & (self._steps >= first_step)
        )
        for batch in _batches(suspects):
            distances, points = self._measure(self._steps[batch])
            touching = distances <= CONTACT
            if (hits := touching | (self._swept.distance[batch] <= CONTACT)).any():
                index = int(hits.argmax())
                point = points[index] if touching[index] else self._swept.on_surface[batch[index]]
                return NearestPass(int(self._steps[batch[index]]), 0.0, point, self._name_at(point))
        return None

    def closest(self, counted: Bools, below: float) -> NearestPass | None:
        """The least clearance over the counted steps, if that is below the given distance."""
        best = None
        order = np.flatnonzero(counted[self._steps])
        order = order[np.argsort(self._swept.distance[order], kind="stable")]
        for batch in _batches(order):
            if self._swept.distance[batch[0]] - HULL_REACH >= below:
                break
            distances, points = self._measure(self._steps[batch])
            index = int(distances.argmin())
            if distances[index] < below:
                below = float(distances[index])
                best = int(self._steps[batch[index]]), points[index]
        return NearestPass(best[0], below, best[1], self._name_at(best[1])) if best else None

    def _measure(self, steps: Ints) -> tuple[Floats, Floats]:
        nearest = self._mesh.nearest(*self._path.wires(steps))
        wires = nearest.distance.reshape(len(steps), -1).argmin(axis=1)
        chosen = np.arange(len(steps)) * len(_WIRES) + wires
        return nearest.distance[chosen], nearest.on_surface[chosen]

    def _name_at(self, point: Floats) -> str:
        """The first obstacle whose surface holds the point."""
        low, high = _corners(self._mesh.triangles)
        around = ((low - _ON_SURFACE <= point) & (point <= high + _ON_SURFACE)).all(axis=1)
        faces, owners = self._mesh.triangles[around], self._owners[around]
        *others, last = np.unique(owners)
        for owner in others:
            if Mesh(faces[owners == owner]).nearest([point], [point]).distance[0] <= _ON_SURFACE:
                return str(self._names[owner])
        return str(self._names[last])
