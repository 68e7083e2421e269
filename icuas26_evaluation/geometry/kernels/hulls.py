"""Whether two equal boxes meet as they follow their paths.

Two boxes are apart if there is a gap between them along some axis: one of either box's own, or
one across an edge of each. During a straight step, each axis has no gap for one interval of time,
and the boxes meet if all those intervals overlap. A box whose heading is unknown is a cylinder.

A path is a row for each pose, oldest first: the time, x, y, z and the quaternion.
"""

from math import inf, sqrt
from typing import NamedTuple, TypeAlias

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import (
    NOWHERE,
    along,
    cross,
    dot,
    minus,
    point_in,
    put_point,
)

AXES = 16
_STEADY = 0.05  # a step that differs from the one before by less was not deflected
_ZERO, _UP = (0.0, 0.0, 0.0), (0.0, 0.0, 1.0)
_Frame: TypeAlias = tuple[Point, Point, Point]


class Hull(NamedTuple):
    half_width: float
    half_height: float
    mean_radius: float
    error: float
    """Of a gap. It counts towards a touch, but against one while the motion is steady."""
    bounce: float
    """A bounce hides this share of the change from one step to the next."""


@kernel
def first_touch(
    one: Floats, other: Floats, start: float, end: float, hull: Hull, axes: Floats
) -> tuple[float, float, float, Point, Point]:
    """The time (inf if none), the gap, its margin and both centres. `axes` is (AXES, 5) scratch."""
    period = max(_period(one), _period(other))
    farthest = 2 * sqrt(2 * hull.half_width**2 + hull.half_height**2) + hull.error
    while True:
        stop = min(_next_time(one, start), _next_time(other, start), end)
        before, after = _offset(one, other, start), _offset(one, other, stop)
        earlier, step = _offset(one, other, stop - period), minus(after, before)
        advance = minus(after, earlier)
        change = minus(advance, minus(earlier, _offset(one, other, stop - 2 * period)))
        closest = along(
            before, step, min(max(-dot(before, step) / (dot(step, step) + 1e-18), 0), 1)
        )
        if sqrt(dot(closest, closest)) <= farthest + hull.bounce * sqrt(dot(change, change)):
            frames = _frame(one, (start + stop) / 2), _frame(other, (start + stop) / 2)
            is_steady = dot(change, change) < _STEADY**2 * dot(advance, advance)
            _fill_axes(
                frames, closest, change, -hull.error if is_steady else hull.error, hull, axes
            )
            share = _meeting(before, step, axes)
            if share <= 1:
                time = start + share * (stop - start)
                gap, margin = _widest_gap(along(before, step, share), axes)
                return time, gap, margin, _position(one, time), _position(other, time)
        if stop >= end:
            return inf, inf, inf, NOWHERE, NOWHERE
        start = stop


@subroutine
def _period(path: Floats) -> float:
    return float(path[-1, 0] - path[0, 0]) / max(len(path) - 1, 1)


@subroutine
def _rows_until(path: Floats, time: float) -> int:
    count = 0
    while count < len(path) and path[count, 0] <= time:
        count += 1
    return count


@subroutine
def _next_time(path: Floats, time: float) -> float:
    row = _rows_until(path, time)
    return path[row, 0] if row < len(path) else inf


@subroutine
def _position(path: Floats, time: float) -> Point:
    row = _rows_until(path, time)
    before = point_in(path, max(row - 1, 0), 1)
    if not 0 < row < len(path):
        return before
    share = (time - path[row - 1, 0]) / (path[row, 0] - path[row - 1, 0])
    return along(before, minus(point_in(path, row, 1), before), share)


@subroutine
def _offset(one: Floats, other: Floats, time: float) -> Point:
    return minus(_position(other, time), _position(one, time))


@subroutine
def _frame(path: Floats, time: float) -> _Frame:
    """Forward, left and up at the pose nearest in time. The first two are zero if unknown."""
    row = min(_rows_until(path, time), len(path) - 1)
    row -= row > 0 and time - path[row - 1, 0] < path[row, 0] - time
    vector, scalar = point_in(path, row, 4), path[row, 7]
    size = dot(vector, vector) + scalar * scalar
    if not 0.25 < size < 2.25:
        return _ZERO, _ZERO, _UP
    forward = _turned((1.0, 0.0, 0.0), vector, scalar, size)
    up = _turned(_UP, vector, scalar, size)
    return forward, cross(up, forward), up


@subroutine
def _turned(point: Point, vector: Point, scalar: float, size: float) -> Point:
    return along(point, cross(vector, along(cross(vector, point), point, scalar)), 2 / size)


@subroutine
def _fill_axes(
    frames: tuple[_Frame, _Frame],
    closest: Point,
    change: Point,
    error: float,
    hull: Hull,
    axes: Floats,
) -> None:
    """A row is a unit vector or zero, how far both boxes reach along it, and the margin."""
    for i in range(3):
        put_point(axes, i, 0, frames[0][i])
        put_point(axes, 3 + i, 0, frames[1][i])
        for j in range(3):
            put_point(axes, 6 + 3 * i + j, 0, cross(frames[0][i], frames[1][j]))
    put_point(axes, AXES - 1, 0, (closest[0], closest[1], 0.0))  # this one parts cylinders
    for row in range(AXES):
        axis = point_in(axes, row, 0)
        length = sqrt(dot(axis, axis))
        axis = along(_ZERO, axis, 1 / length if length > 1e-6 else 0.0)
        put_point(axes, row, 0, axis)
        axes[row, 3] = _reach(frames[0], axis, hull) + _reach(frames[1], axis, hull)
        axes[row, 4] = error + hull.bounce * abs(dot(change, axis)) if length > 1e-6 else 1.0


@subroutine
def _reach(frame: _Frame, axis: Point, hull: Hull) -> float:
    forward, left, up = frame
    sideways = hull.half_width * (abs(dot(forward, axis)) + abs(dot(left, axis)))
    if dot(forward, forward) == 0:
        sideways = hull.mean_radius * sqrt(axis[0] ** 2 + axis[1] ** 2)
    return sideways + hull.half_height * abs(dot(up, axis))


@subroutine
def _meeting(before: Point, step: Point, axes: Floats) -> float:
    """The middle of the share of a step in which no axis has a gap; inf if there is none."""
    first, last = 0.0, 1.0
    for row in range(AXES):
        axis, limit = point_in(axes, row, 0), axes[row, 3] + axes[row, 4]
        at, rate = dot(before, axis), dot(step, axis) or 1e-18
        first = max(first, -at / rate - limit / abs(rate))
        last = min(last, -at / rate + limit / abs(rate))
    return (first + last) / 2 if first <= last else inf


@subroutine
def _widest_gap(offset: Point, axes: Floats) -> tuple[float, float]:
    widest, margin = -inf, 0.0
    for row in range(AXES):
        gap = abs(dot(offset, point_in(axes, row, 0))) - axes[row, 3]
        if axes[row, 3] and gap - axes[row, 4] > widest - margin:
            widest, margin = gap, axes[row, 4]
    return widest, margin
