"""How UAVs move and what stops them, compiled.

Each step of at most 0.05 s has three parts:

1. `_steer` is the flight controller. A command becomes a wanted velocity, which the UAV takes up
   with a first-order lag and a limited acceleration. Only this part stands for the firmware.
2. `_collide` keeps two hulls from passing through each other. A fast meeting makes both fall.
3. `_move` advances a UAV against the world. It slides along a wall, or falls if it hit that fast.
   On a level surface it comes to rest, or is a wreck if it fell there.

A hull is the ellipsoid inside Gazebo's box. Heights are multiplied by `STRETCH`, which makes it a
sphere, so one distance finds both a wall and the shelf to rest on.
"""

import math
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import along, dot, minus, point_in, put_point
from icuas26_evaluation.geometry.kernels.triangles import Tree, nearest_triangle
from icuas26_evaluation.geometry.mesh import build_tree

HULL_RADIUS = 0.05
HULL_HALF_HEIGHT = 0.015
STRETCH = HULL_RADIUS / HULL_HALF_HEIGHT
GRAVITY = 9.81

# The columns of a UAV's state. CLEARANCE is a stretched distance within which it meets nothing.
POSITION, VELOCITY, ACCELERATION, YAW, CLEARANCE = 0, 3, 6, 9, 10
STATE_WIDTH = 11
# A UAV's phases.
RESTING, FLYING, FALLING, WRECKED = range(4)

_LONGEST_STEP = 0.05
_YAW_RATE = 2.0
_POSITION_GAIN = 2.0
_LIFT_OFF = 0.02
"""A resting UAV takes off when it is told to be this much higher, or to climb this fast."""
_LEVEL = 0.9
"""A surface is level if its stretched normal points up by more than this."""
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


class StretchedMesh(NamedTuple):
    """The obstacles, with their heights stretched. The floor is the plane z = 0."""

    tree: Tree
    excluded_boxes: Floats
    """Always empty: `nearest_triangle` needs it, and a kernel cannot allocate it."""


def stretched_mesh(triangles: Floats) -> StretchedMesh:
    tree = build_tree(triangles * (1, 1, STRETCH), np.zeros(len(triangles), bool))
    return StretchedMesh(tree, np.empty((0, 6)))


@subroutine
def _length(vector: Point) -> float:
    return math.sqrt(dot(vector, vector))


@subroutine
def _scaled(vector: Point, factor: float) -> Point:
    return along(_ZERO, vector, factor)


@subroutine
def _stretched(point: Point) -> Point:
    return point[0], point[1], point[2] * STRETCH


@subroutine
def _wanted_velocity(limits: MotionLimits, position: Point, command: Point) -> Point:
    if limits.by_position:
        # The gain is too low to overshoot, and from afar a UAV is no faster than it can brake.
        error = minus(command, position)
        braking = math.sqrt(limits.acceleration / max(_length(error), 1e-9))
        command = _scaled(error, min(_POSITION_GAIN, 0.25 / limits.lag, braking))
    horizontal, vertical = math.hypot(command[0], command[1]), abs(command[2])
    excess = max(horizontal / limits.speed, vertical / limits.climb_speed, 1.0)
    return _scaled(command, 1.0 / excess)


@subroutine
def _acceleration(limits: MotionLimits, velocity: Point, wanted: Point, seconds: float) -> Point:
    change = _scaled(minus(wanted, velocity), (1.0 - math.exp(-seconds / limits.lag)) / seconds)
    return _scaled(change, 1.0 / max(_length(change) / limits.acceleration, 1.0))


@subroutine
def _nearest_surface(obstacles: StretchedMesh, position: Point) -> tuple[float, Point]:
    """The stretched distance to the nearest surface, and the unit vector away from it."""
    point = _stretched(position)
    squared, _, nearest = nearest_triangle(obstacles.tree, point, point, obstacles.excluded_boxes)
    distance = math.sqrt(squared)
    if point[2] <= distance:
        return point[2], (0.0, 0.0, 1.0)
    return distance, _scaled(minus(point, nearest), 1.0 / max(distance, 1e-12))


@subroutine
def _move(
    obstacles: StretchedMesh,
    limits: MotionLimits,
    state: Floats,
    uav: int,
    phase: int,
    seconds: float,
    climbing: bool,
) -> int:
    """Advance one UAV in strides that are too short to cross a surface, and give its new phase."""
    position, velocity = point_in(state, uav, POSITION), point_in(state, uav, VELOCITY)
    while seconds > 0.0 and phase in (FLYING, FALLING):
        speed = max(_length(_stretched(velocity)), 1e-9)
        stride = min(seconds, (max(state[uav, CLEARANCE], 0.0) + HULL_RADIUS / 2) / speed)
        position = along(position, velocity, stride)
        seconds -= stride
        state[uav, CLEARANCE] -= speed * stride
        if state[uav, CLEARANCE] > 0.0:
            continue
        distance, away = _nearest_surface(obstacles, position)
        state[uav, CLEARANCE] = max(distance - HULL_RADIUS, 0.0)
        if distance >= HULL_RADIUS:
            continue
        position = along(position, (away[0], away[1], away[2] / STRETCH), HULL_RADIUS - distance)
        normal = _scaled(_stretched(away), 1.0 / max(_length(_stretched(away)), 1e-12))
        impact = max(-dot(velocity, normal), 0.0)
        velocity = along(velocity, normal, impact)
        if away[2] > _LEVEL and (phase == FALLING or not climbing):
            phase, velocity = WRECKED if phase == FALLING else RESTING, _ZERO
        elif away[2] <= _LEVEL and impact >= limits.wreck_speed:
            phase = FALLING
    put_point(state, uav, POSITION, position)
    put_point(state, uav, VELOCITY, velocity)
    return phase


@subroutine
def _collide(
    limits: MotionLimits, state: Floats, phases: Ints, one: int, other: int, seconds: float
) -> None:
    """Two hulls that would meet within the step stop closing, or wreck each other."""
    apart = minus(point_in(state, other, POSITION), point_in(state, one, POSITION))
    closing = minus(point_in(state, one, VELOCITY), point_in(state, other, VELOCITY))
    gap, rate = _stretched(apart), _stretched(closing)
    if dot(gap, rate) <= 0.0:
        return
    until_closest = min(dot(gap, rate) / dot(rate, rate), seconds)
    if _length(along(gap, rate, -until_closest)) >= 2 * HULL_RADIUS:
        return
    normal = _scaled(apart, 1.0 / _length(apart))
    impact = max(dot(closing, normal), 0.0)
    # They still close up to the contact, so that the poses show it.
    to_contact = max(_length(gap) - 2 * HULL_RADIUS, 0.0) * _length(apart) / _length(gap)
    excess = max(impact - to_contact / seconds, 0.0)
    movable = (phases[one] in (FLYING, FALLING)) + (phases[other] in (FLYING, FALLING))
    for uav, sign in ((one, -1.0), (other, 1.0)):
        if phases[uav] in (FLYING, FALLING):
            velocity = along(point_in(state, uav, VELOCITY), normal, sign * excess / movable)
            put_point(state, uav, VELOCITY, velocity)
            if impact >= limits.bump_speed:
                phases[uav] = FALLING


@subroutine
def _climbs(limits: MotionLimits, state: Floats, commands: Floats, uav: int) -> bool:
    neutral = state[uav, POSITION + 2] if limits.by_position else 0.0
    return bool(commands[uav, 2] - neutral > _LIFT_OFF)


@subroutine
def _steer(
    limits: MotionLimits, state: Floats, phases: Ints, commands: Floats, uav: int, seconds: float
) -> None:
    if phases[uav] == RESTING and _climbs(limits, state, commands, uav):
        phases[uav] = FLYING
    velocity = point_in(state, uav, VELOCITY)
    acceleration = (0.0, 0.0, -GRAVITY if phases[uav] == FALLING else 0.0)
    if phases[uav] == FLYING:
        position, command = point_in(state, uav, POSITION), point_in(commands, uav, 0)
        wanted = _wanted_velocity(limits, position, command)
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
        x, y, w = _scaled(half_way, 1.0 / _length(half_way))
    elif phase != RESTING:
        x, w = 1.0, 0.0
    sine, cosine = math.sin(state[uav, YAW] / 2), math.cos(state[uav, YAW] / 2)
    put_point(poses, uav, 3, (x * cosine + y * sine, y * cosine - x * sine, w * sine))
    poses[uav, 6] = w * cosine


@kernel
def fly(
    obstacles: StretchedMesh,
    limits: MotionLimits,
    state: Floats,
    phases: Ints,
    commands: Floats,
    seconds: float,
    poses: Floats,
) -> None:
    """Let `seconds` pass, and fill `poses` with each UAV's position and quaternion."""
    steps = math.ceil(seconds / _LONGEST_STEP - 1e-9)
    for _ in range(steps):
        step = seconds / steps
        for uav in range(len(state)):
            _steer(limits, state, phases, commands, uav, step)
        for one in range(len(state)):
            for other in range(one):
                _collide(limits, state, phases, one, other, step)
        for uav in range(len(state)):
            climbing = _climbs(limits, state, commands, uav)
            phases[uav] = _move(obstacles, limits, state, uav, int(phases[uav]), step, climbing)
    for uav in range(len(state)):
        _put_pose(state, int(phases[uav]), uav, poses)
