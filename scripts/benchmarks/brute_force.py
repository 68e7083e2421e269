"""Whether a flight crashes, by brute force. It checks the referee, so they share no geometry."""

from itertools import pairwise

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.model import Pad

SPACING = 0.001
"""Between the points at which a path is measured, in metres."""


def distances(points: Floats, triangles: Floats) -> Floats:
    """Shape (points, triangles): to the nearest edge or, over the face, to the plane."""
    best = np.full((len(points), len(triangles)), np.inf)
    over_face = np.ones(best.shape, dtype=bool)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    for corner in range(3):
        edges = triangles[:, corner - 2] - triangles[:, corner]
        offsets = points[:, None] - triangles[:, corner]
        along = np.einsum("pta,ta->pt", offsets, edges) / np.maximum((edges**2).sum(axis=1), 1e-300)
        beside = offsets - np.clip(along, 0, 1)[..., None] * edges
        best = np.minimum(best, np.sqrt(np.einsum("pta,pta->pt", beside, beside)))
        over_face &= np.einsum("pta,ta->pt", offsets, np.cross(normals, edges)) > 0
    normal_lengths = np.maximum(np.linalg.norm(normals, axis=1), 1e-300)
    heights = np.abs(np.einsum("pta,ta->pt", offsets, normals)) / normal_lengths
    result: Floats = np.where(over_face, heights, best)
    return result


def is_inside(point: Floats, triangles: Floats) -> bool:
    """Whether the triangles' solid angles add up to more than half a sphere."""
    a, b, c = rays = np.moveaxis(triangles - point, 1, 0)
    length_a, length_b, length_c = np.sqrt(np.einsum("cta,cta->ct", rays, rays))
    ab, bc, ca = (np.einsum("ta,ta->t", u, v) for u, v in ((a, b), (b, c), (c, a)))
    spread = length_a * length_b * length_c + ab * length_c + bc * length_a + ca * length_b
    half_angles = np.arctan2(np.einsum("ta,ta->t", a, np.cross(b, c)), spread)
    return bool(abs(half_angles.sum()) > np.pi)


def margin(poses: Floats, obstacles: Floats, pads: tuple[Pad, ...], settings: Settings) -> float:
    """The distance to spare, negative for a crash. It may be up to `SPACING` too large."""
    least = np.inf
    low, high = obstacles.min(axis=1), obstacles.max(axis=1)
    for start, end in pairwise(poses):
        points = np.linspace(start, end, 2 + int(np.linalg.norm(end - start) / SPACING))
        points[:, 2] = np.maximum(points[:, 2], settings.min_obstacle_z)
        reach = settings.collision_radius + 2 * SPACING
        in_reach = (low <= points.max(axis=0) + reach) & (high >= points.min(axis=0) - reach)
        near = obstacles[in_reach.all(axis=1)]
        measured = distances(points, near)
        allowed = np.full(len(points), settings.collision_radius)
        for pad in pads:
            in_zone = _over(pad, points, settings.collision_radius)
            in_zone &= points[:, 2] >= pad.height - 0.3
            at_shelf_height = np.abs(near[..., 2] - pad.height + 0.2) < 0.1
            is_shelf = (_over(pad, near, 0.1) & at_shelf_height).all(axis=1)
            measured[np.ix_(in_zone, is_shelf)] = np.inf
            allowed[in_zone] = settings.hull_radius
        least = min(least, (measured.min(axis=1, initial=np.inf) - allowed).min())
    return float(least)


def _over(pad: Pad, points: Floats, grown: float) -> Bools:
    x, y, square = points[..., 0], points[..., 1], pad.square
    beyond_sides = [square.x_min - x, x - square.x_max, square.y_min - y, y - square.y_max]
    over: Bools = np.maximum.reduce(beyond_sides) <= grown
    return over
