"""Distances from the drone's hull, a tilted cylinder, to a scene's obstacles."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from icuas26_evaluation.arrays import Bools, Floats, Ints
from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.rulebooks.autopilot.shapes import Obstacle, ring

HULL_RADIUS = 0.06
HULL_HALF_HEIGHT = 0.0125
HULL_REACH = float(np.hypot(HULL_RADIUS, HULL_HALF_HEIGHT))
CONTACT = 0.002
CLEARANCE_CAP = 1.0
_BATCH = 64


def _wire_frame(sides: int) -> Floats:
    """(n, 2, 3): uprights around the rim, and chords across both faces."""
    top = np.column_stack([ring(sides) * HULL_RADIUS, np.full(sides, HULL_HALF_HEIGHT)])
    bottom, half = top * (1, 1, -1), slice(1, sides // 2)
    pairs = [(top, bottom), (top[half], top[half] * (1, -1, 1)), (bottom[half], bottom[half] * (1, -1, 1))]
    return np.array([wire for starts, ends in pairs for wire in zip(starts, ends, strict=True)])


# The wires are 4 mm apart, which at a clearance of 0.2 m errs by under 0.05 mm.
_WIRES = _wire_frame(96)


@dataclass(frozen=True)
class Approach:
    step: int
    distance: float
    point: Floats
    """On the obstacle."""
    obstacle: str


class Track:
    """The hull's poses."""

    def __init__(self, positions: Floats, angles: Floats) -> None:
        self.positions = positions
        self.turns: Floats = Rotation.from_euler("xyz", angles).as_matrix()
        self._tree = cKDTree(positions)
        self._stride = float(np.linalg.norm(np.diff(positions, axis=0), axis=1).max(initial=0))

    def half_heights(self) -> Floats:
        """How far the hull reaches below and above its centre."""
        upright = np.minimum(np.abs(self.turns[:, 2, 2]), 1)
        return np.asarray(HULL_HALF_HEIGHT * upright + HULL_RADIUS * np.sqrt(1 - upright**2))

    def may_reach(self, low: Floats, high: Floats, distance: float) -> Bools:
        """For (n, 3) corners of boxes: False only where the whole path keeps `distance` away."""
        overlaps = ((low <= self._tree.maxes + distance) & (high >= self._tree.mins - distance)).all(axis=1)
        low, high = low[overlaps], high[overlaps]
        gaps = self._tree.query((low + high) / 2, eps=0.1)[0] / 1.1 - np.linalg.norm(high - low, axis=1) / 2
        overlaps[overlaps] = gaps <= distance + self._stride / 2
        return np.asarray(overlaps)

    def faces_near(self, obstacle: Obstacle, distance: float) -> Floats:
        if not self.may_reach(obstacle.bounds[:1], obstacle.bounds[1:], distance)[0]:
            return np.empty((0, 3, 3))
        triangles = obstacle.triangles()
        return np.asarray(triangles[self.may_reach(triangles.min(axis=1), triangles.max(axis=1), distance)])


class Encounter:
    """One obstacle along one path. The distance from the hull's centre rules out most steps cheaply."""

    def __init__(self, path: Track, obstacle: Obstacle, faces: Floats) -> None:
        self.obstacle = obstacle
        self._path = path
        self._mesh = Mesh(faces)
        ends = path.positions
        starts = np.vstack([ends[:1], ends[:-1]])
        (low, high), reach = obstacle.bounds, CLEARANCE_CAP + HULL_REACH
        near = ((np.maximum(starts, ends) >= low - reach) & (np.minimum(starts, ends) <= high + reach)).all(axis=1)
        self._steps = np.flatnonzero(near)
        self._swept = self._mesh.nearest(starts[near], ends[near])

    def first_contact(self, first_step: int) -> Approach | None:
        """Passing through a surface between two steps is contact too."""
        if self.obstacle.contains(self._path.positions[first_step]):
            return Approach(first_step, 0.0, self._path.positions[first_step], self.obstacle.name)
        suspects = np.flatnonzero((self._swept.distance <= HULL_REACH + CONTACT) & (self._steps >= first_step))
        for batch in (suspects[at : at + _BATCH] for at in range(0, len(suspects), _BATCH)):
            distances, points = self._measure(self._steps[batch])
            touching = distances <= CONTACT
            if (hits := touching | (self._swept.distance[batch] <= CONTACT)).any():
                at = int(hits.argmax())
                point = points[at] if touching[at] else self._swept.on_surface[batch[at]]
                return Approach(int(self._steps[batch[at]]), 0.0, point, self.obstacle.name)
        return None

    def closest(self, counted: Bools, below: float) -> Approach | None:
        """The least clearance over the counted steps, if that is below the given distance."""
        best = None
        order = np.flatnonzero(counted[self._steps])
        order = order[np.argsort(self._swept.distance[order], kind="stable")]
        for batch in (order[at : at + _BATCH] for at in range(0, len(order), _BATCH)):
            if self._swept.distance[batch[0]] - HULL_REACH >= below:
                break
            distances, points = self._measure(self._steps[batch])
            at = int(distances.argmin())
            if distances[at] < below:
                below = float(distances[at])
                best = Approach(int(self._steps[batch[at]]), below, points[at], self.obstacle.name)
        return best

    def _measure(self, steps: Ints) -> tuple[Floats, Floats]:
        wires = np.einsum("sij,wej->esiw", self._path.turns[steps], _WIRES) + self._path.positions[steps, :, None]
        nearest = self._mesh.nearest(*wires.transpose(0, 1, 3, 2).reshape(2, -1, 3))
        chosen = nearest.distance.reshape(len(steps), -1).argmin(axis=1) + np.arange(len(steps)) * len(_WIRES)
        return nearest.distance[chosen], nearest.on_surface[chosen]
