"""How UAVs move and what stops them, compiled.

A hull is the ellipsoid inside the simulator's box. The obstacles are stretched upwards by `STRETCH`, which makes it a
sphere, so one distance finds both a wall and the shelf to rest on.
"""

import math
from typing import NamedTuple

from icuas26_evaluation.common.arrays import Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import along, dot, minus, point_in, put_point
from icuas26_evaluation.geometry.kernels.triangles import Tree, nearest_triangle

HULL_RADIUS = 0.05
HULL_HALF_HEIGHT = 0.015
STRETCH = HULL_RADIUS / HULL_HALF_HEIGHT
GRAVITY = 9.81

# The columns of a UAV's row. ROOM is how far it can surely move, stretched, before it meets anything.
POSITION, VELOCITY, ACCELERATION, YAW, ROOM = 0, 3, 6, 9, 10
STATE_WIDTH = 11
RESTING, FLYING, FALLING, WRECKED = range(4)

_LONGEST_STEP = 0.05
_YAW_RATE = 2.0
_POSITION_GAIN = 2.0
_LIFT_OFF = 0.02
"""A resting UAV takes off when it is told to be this much higher, or to climb this fast."""
_LEVEL = 0.9
_ZERO = (0.0, 0.0, 0.0)


class MotionLimits(NamedTuple):
    """The simulator's settings that bear on motion."""

    speed: float
    climb_speed: float
    acceleration: float
    lag: float
    wreck_speed: float
    bump_speed: float
    by_position: bool


class Walls(NamedTuple):
    """Stretched. The floor is the plane z = 0."""

    tree: Tree
    nothing_aside: Floats


@subroutine
def _length(vector: Point) -> float:
    return math.sqrt(dot(vector, vector))


@subroutine
def _stretched(point: Point) -> Point:
    return point[0], point[1], point[2] * STRETCH


@subroutine
def _wanted_velocity(limits: MotionLimits, position: Point, command: Point) -> Point:
    if limits.by_position:
        # The gain is too low to overshoot, and from afar a UAV is no faster than it can brake.
        error = minus(command, position)
        braking = math.sqrt(limits.acceleration / max(_length(error), 1e-9))
        command = along(_ZERO, error, min(_POSITION_GAIN, 0.25 / limits.lag, braking))
    excess = max(math.hypot(command[0], command[1]) / limits.speed, abs(command[2]) / limits.climb_speed, 1.0)
    return along(_ZERO, command, 1.0 / excess)


@subroutine
def _acceleration(limits: MotionLimits, velocity: Point, wanted: Point, seconds: float) -> Point:
    change = along(_ZERO, minus(wanted, velocity), (1.0 - math.exp(-seconds / limits.lag)) / seconds)
    return along(_ZERO, change, 1.0 / max(_length(change) / limits.acceleration, 1.0))


@subroutine
def _way_out(obstacles: Walls, position: Point) -> tuple[float, Point]:
    """The stretched distance to the nearest surface, and the unit vector away from it."""
    point = _stretched(position)
    squared, _, nearest = nearest_triangle(obstacles.tree, point, point, obstacles.nothing_aside)
    distance = math.sqrt(squared)
    if point[2] <= distance:
        return point[2], (0.0, 0.0, 1.0)
    return distance, along(_ZERO, minus(point, nearest), 1.0 / max(distance, 1e-12))


@subroutine
def _move(obstacles: Walls, limits: MotionLimits, state: Floats, uav: int, phase: int, seconds: float, up: bool) -> int:
    """Advance one UAV in strides too short to cross a surface, and give its new phase."""
    position, velocity = point_in(state, uav, POSITION), point_in(state, uav, VELOCITY)
    while seconds > 0.0 and phase in (FLYING, FALLING):
        speed = max(_length(_stretched(velocity)), 1e-9)
        stride = min(seconds, (max(state[uav, ROOM], 0.0) + HULL_RADIUS / 2) / speed)
        position = along(position, velocity, stride)
        seconds -= stride
        state[uav, ROOM] -= speed * stride
        if state[uav, ROOM] > 0.0:
            continue
        distance, away = _way_out(obstacles, position)
        state[uav, ROOM] = max(distance - HULL_RADIUS, 0.0)
        if distance >= HULL_RADIUS:
            continue
        position = along(position, (away[0], away[1], away[2] / STRETCH), HULL_RADIUS - distance)
        normal = along(_ZERO, _stretched(away), 1.0 / max(_length(_stretched(away)), 1e-12))
        impact = max(-dot(velocity, normal), 0.0)
        velocity = along(velocity, normal, impact)
        if away[2] > _LEVEL and (phase == FALLING or not up):
            phase, velocity = WRECKED if phase == FALLING else RESTING, _ZERO
        elif away[2] <= _LEVEL and impact >= limits.wreck_speed:
            phase = FALLING
    put_point(state, uav, POSITION, position)
    put_point(state, uav, VELOCITY, velocity)
    return phase


@subroutine
def _bump(limits: MotionLimits, state: Floats, phases: Ints, one: int, other: int, seconds: float) -> None:
    """Two hulls that would meet within the step stop closing, or wreck each other."""
    apart = minus(point_in(state, other, POSITION), point_in(state, one, POSITION))
    closing = minus(point_in(state, one, VELOCITY), point_in(state, other, VELOCITY))
    gap, rate = _stretched(apart), _stretched(closing)
    if dot(gap, rate) <= 0.0:
        return
    if _length(along(gap, rate, -min(dot(gap, rate) / dot(rate, rate), seconds))) >= 2 * HULL_RADIUS:
        return
    normal = along(_ZERO, apart, 1.0 / _length(apart))
    impact = max(dot(closing, normal), 0.0)
    # They still close up to the contact, so that the poses show it.
    left = impact - max(_length(gap) - 2 * HULL_RADIUS, 0.0) * _length(apart) / _length(gap) / seconds
    movable = (phases[one] in (FLYING, FALLING)) + (phases[other] in (FLYING, FALLING))
    for uav, sign in ((one, -1.0), (other, 1.0)):
        if phases[uav] in (FLYING, FALLING):
            velocity = along(point_in(state, uav, VELOCITY), normal, sign * max(left, 0.0) / movable)
            put_point(state, uav, VELOCITY, velocity)
            if impact >= limits.bump_speed:
                phases[uav] = FALLING


@subroutine
def _climbs(limits: MotionLimits, state: Floats, commands: Floats, uav: int) -> bool:
    return bool(commands[uav, 2] - (state[uav, POSITION + 2] if limits.by_position else 0.0) > _LIFT_OFF)


@subroutine
def _steer(limits: MotionLimits, state: Floats, phases: Ints, commands: Floats, uav: int, seconds: float) -> None:
    if phases[uav] == RESTING and _climbs(limits, state, commands, uav):
        phases[uav] = FLYING
    velocity = point_in(state, uav, VELOCITY)
    acceleration = (0.0, 0.0, -GRAVITY if phases[uav] == FALLING else 0.0)
    if phases[uav] == FLYING:
        wanted = _wanted_velocity(limits, point_in(state, uav, POSITION), point_in(commands, uav, 0))
        acceleration = _acceleration(limits, velocity, wanted, seconds)
        turn = (commands[uav, 3] - state[uav, YAW] + math.pi) % math.tau - math.pi
        yaw = state[uav, YAW] + min(max(turn, -_YAW_RATE * seconds), _YAW_RATE * seconds)
        state[uav, YAW] = (yaw + math.pi) % math.tau - math.pi
    put_point(state, uav, ACCELERATION, acceleration)
    put_point(state, uav, VELOCITY, along(velocity, acceleration, seconds))


@subroutine
def _put_pose(state: Floats, phase: int, uav: int, poses: Floats) -> None:
    """A UAV leans into its acceleration, and a wreck is on its back."""
    put_point(poses, uav, 0, point_in(state, uav, POSITION))
    x, y, w = 0.0, 0.0, 1.0
    if phase == FLYING:
        thrust = (state[uav, ACCELERATION], state[uav, ACCELERATION + 1], GRAVITY)
        half_way = (-thrust[1], thrust[0], _length(thrust) + GRAVITY)
        x, y, w = along(_ZERO, half_way, 1.0 / _length(half_way))
    elif phase != RESTING:
        x, w = 1.0, 0.0
    sine, cosine = math.sin(state[uav, YAW] / 2), math.cos(state[uav, YAW] / 2)
    put_point(poses, uav, 3, (x * cosine + y * sine, y * cosine - x * sine, w * sine))
    poses[uav, 6] = w * cosine


@kernel
def fly(
    obstacles: Walls, limits: MotionLimits, state: Floats, phases: Ints, commands: Floats, seconds: float, poses: Floats
) -> None:
    """Let `seconds` pass, and fill `poses` with each UAV's position and quaternion."""
    steps = math.ceil(seconds / _LONGEST_STEP - 1e-9)
    for _ in range(steps):
        step = seconds / steps
        for uav in range(len(state)):
            _steer(limits, state, phases, commands, uav, step)
        for one in range(len(state)):
            for other in range(one):
                _bump(limits, state, phases, one, other, step)
        for uav in range(len(state)):
            up = _climbs(limits, state, commands, uav)
            phases[uav] = _move(obstacles, limits, state, uav, int(phases[uav]), step, up)
    for uav in range(len(state)):
        _put_pose(state, int(phases[uav]), uav, poses)
