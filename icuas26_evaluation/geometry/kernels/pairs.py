"""The least distance between each two bodies that move in straight lines."""

from math import inf, sqrt

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import point_in, put_point

FLIES, REACH, FLAT_REACH = 3, 4, 5


@kernel
def follow_pairs(
    bodies: Floats,
    before: Floats,
    longest_move: float,
    time: float,
    closest: Floats,
    gaps: Floats,
    near: Ints,
) -> int:
    """Follow each body from `before`, which is then updated. Returns the number of `near` pairs.

    A row of `bodies` is x, y, z (NaN if unknown), 1 if it flies, its reach, and its reach in the
    plane. `gaps[0]` gets the distance of each pair in which one flies, and `gaps[1]` that in the
    plane if both do; the others get inf. A row of `closest` is a body's least distance so far, the
    other body and the time. A body that moved more than `longest_move` counts only where it is now.
    """
    count, found = len(bodies), 0
    for body in range(count):
        is_followed = True
        for axis in range(3):
            is_followed &= abs(bodies[body, axis] - before[body, axis]) <= longest_move
        if not is_followed:
            put_point(before, body, 0, point_in(bodies, body, 0))

    for first in range(count):
        for second in range(first + 1, count):
            flying = bodies[first, FLIES] + bodies[second, FLIES]
            gap = _gap(bodies, before, first, second, 3) if flying else inf
            flat = _gap(bodies, before, first, second, 2) if flying == 2 else inf
            gaps[0, first, second], gaps[1, first, second] = gap, flat
            for body, other in ((first, second), (second, first)):
                if gap < closest[body, 0]:
                    closest[body, 0], closest[body, 1], closest[body, 2] = gap, other, time
            reach = bodies[first, REACH] + bodies[second, REACH]
            if gap <= reach or flat < bodies[first, FLAT_REACH] + bodies[second, FLAT_REACH]:
                near[found, 0], near[found, 1] = first, second
                found += 1

    for body in range(count):
        put_point(before, body, 0, point_in(bodies, body, 0))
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
