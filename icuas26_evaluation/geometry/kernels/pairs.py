"""The least distance between each two bodies that move in straight lines."""

from math import inf, sqrt

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.geometry.kernels import kernel, subroutine


@kernel
def follow_pairs(
    bodies: Floats, before: Floats, longest_move: float, time: float, closest: Floats, gaps: Floats, near: Ints
) -> int:
    """Follow each body from `before`, which is then brought up to date, and give the number of `near` pairs.

    A row of `bodies` is x, y, z (NaN if unknown), 1 if it flies, its reach, and its reach in the plane.
    `gaps[0]` gets the distance of each pair in which one flies, and `gaps[1]` that in the plane if both do; else inf.
    A row of `closest` is a body's least distance so far, the other body and the time.
    """
    count, found = len(bodies), 0
    for body in range(count):
        is_followed = True
        for axis in range(3):
            is_followed &= abs(bodies[body, axis] - before[body, axis]) <= longest_move
        for axis in range(3 * (not is_followed)):
            before[body, axis] = bodies[body, axis]

    for first in range(count):
        for second in range(first + 1, count):
            flying = bodies[first, 3] + bodies[second, 3]
            gap = gaps[0, first, second] = _gap(bodies, before, first, second, 3) if flying else inf
            flat = gaps[1, first, second] = _gap(bodies, before, first, second, 2) if flying == 2 else inf
            for body, other in ((first, second), (second, first)):
                if gap < closest[body, 0]:
                    closest[body, 0], closest[body, 1], closest[body, 2] = gap, other, time
            if gap <= bodies[first, 4] + bodies[second, 4] or flat < bodies[first, 5] + bodies[second, 5]:
                near[found, 0], near[found, 1] = first, second
                found += 1

    for body in range(count):
        for axis in range(3):
            before[body, axis] = bodies[body, axis]
    return found


@subroutine
def _gap(now: Floats, before: Floats, first: int, second: int, axes: int) -> float:
    along, squared = 0.0, 0.0
    for axis in range(axes):
        start = before[second, axis] - before[first, axis]
        change = now[second, axis] - now[first, axis] - start
        along += start * change
        squared += change * change
    share, total = min(max(-along / (squared + 1e-18), 0.0), 1.0), 0.0
    for axis in range(axes):
        start = before[second, axis] - before[first, axis]
        total += (start + share * (now[second, axis] - now[first, axis] - start)) ** 2
    return sqrt(total)
