"""Cutting polygons into triangles. A fan from one corner would cover the notch of an L."""

from icuas26_evaluation.common.arrays import Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import along, cross, dot, minus, point_in


@subroutine
def _turns_left(a: Point, b: Point, c: Point, normal: Point) -> bool:
    return dot(cross(minus(b, a), minus(c, a)), normal) >= 0


@subroutine
def _is_ear(points: Floats, ring: Ints, at: int, normal: Point) -> bool:
    """Whether the corner is convex, and its triangle holds no other corner."""
    a, b = point_in(points, ring[at - 2], 0), point_in(points, ring[at - 1], 0)
    c = point_in(points, ring[at], 0)
    for index in ring:
        other = point_in(points, index, 0)
        within = _turns_left(a, b, other, normal) and _turns_left(b, c, other, normal)
        if within and _turns_left(c, a, other, normal) and other != a and other != b and other != c:
            return False
    return _turns_left(a, b, c, normal)


@kernel
def clip_ears(points: Floats, corners: Ints, sizes: Ints, triangles: Ints) -> None:
    """Fill `triangles` with indices of `points`. `corners`, the polygons in a row, is used up."""
    start = made = 0
    for size in sizes:
        ring, normal = corners[start : start + size], (0.0, 0.0, 0.0)
        start += size
        first = point_in(points, ring[0], 0)
        for corner in range(2, size):
            b, c = point_in(points, ring[corner - 1], 0), point_in(points, ring[corner], 0)
            normal = along(normal, cross(minus(b, first), minus(c, first)), 1.0)
        at, misses = 2, 0
        while len(ring) > 2:
            at %= len(ring)
            # A polygon that crosses itself may have no ear, and then any corner has to do.
            if misses < size and not _is_ear(points, ring, at, normal):
                at, misses = at + 1, misses + 1
                continue
            for corner in range(3):
                triangles[made, corner] = ring[at - 2 + corner]
            for corner in range((at - 1) % len(ring), len(ring) - 1):
                ring[corner] = ring[corner + 1]
            ring, made, misses = ring[:-1], made + 1, misses if misses == size else 0
