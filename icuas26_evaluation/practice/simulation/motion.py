"""How UAVs move and what stops them, compiled.

Each step of at most 0.05 s has three parts:

1. `flight.steer` turns a setpoint into a velocity and an attitude.
2. `_collide` keeps two hulls from passing through each other. A fast meeting wrecks both.
3. `_move` advances a UAV against the world. It slides along a wall, and comes to rest on a level
   surface. A fast hit on either wrecks it.

A hull is the ellipsoid inside Gazebo's box. Heights are multiplied by `STRETCH`, which makes it a
sphere, so one distance finds both a wall and the shelf to rest on.
"""

import math
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Point
from icuas26_evaluation.geometry.kernels import subroutine
from icuas26_evaluation.geometry.kernels.primitives import along, dot, minus
from icuas26_evaluation.geometry.kernels.triangles import Tree, nearest_triangle
from icuas26_evaluation.geometry.mesh import build_tree
from icuas26_evaluation.practice.simulation.flight import Airframe, coast, steer
from icuas26_evaluation.practice.simulation.state import (
    Damage,
    Record,
    Records,
    as_point,
    assign,
    inlined,
    is_powered,
    length,
    scaled,
)

HULL_RADIUS = 0.05
HULL_HALF_HEIGHT = 0.015
STRETCH = HULL_RADIUS / HULL_HALF_HEIGHT
LONGEST_STEP = 0.05
_DROP_SPEED = 3.0
"""Meeting a level surface this fast wrecks a UAV."""
_LEVEL = 0.9
"""A surface is level if its stretched normal points up by more than this."""


class Physics(NamedTuple):
    """The constants of motion."""

    airframe: Airframe
    wreck_speed: float
    bump_speed: float


class StretchedMesh(NamedTuple):
    """The obstacles, with their heights stretched. The floor is the plane z = 0."""

    tree: Tree
    excluded_boxes: Floats
    """Always empty: `nearest_triangle` needs it, and a kernel cannot allocate it."""


def stretched_mesh(triangles: Floats) -> StretchedMesh:
    tree = build_tree(triangles * (1, 1, STRETCH), np.zeros(len(triangles), bool))
    return StretchedMesh(tree, np.empty((0, 6)))


@subroutine
def _stretched(point: Point) -> Point:
    return point[0], point[1], point[2] * STRETCH


@subroutine
def is_hidden(obstacles: StretchedMesh, start: Point, end: Point) -> bool:
    """Whether the straight line meets an obstacle."""
    start, end = _stretched(start), _stretched(end)
    return bool(nearest_triangle(obstacles.tree, start, end, obstacles.excluded_boxes)[0] < 1e-18)


@subroutine
def _nearest_surface(obstacles: StretchedMesh, position: Point) -> tuple[float, Point]:
    """The stretched distance to the nearest surface, and the unit vector away from it."""
    point = _stretched(position)
    squared, _, nearest = nearest_triangle(obstacles.tree, point, point, obstacles.excluded_boxes)
    distance = math.sqrt(squared)
    if point[2] <= distance:
        return point[2], (0.0, 0.0, 1.0)
    return distance, scaled(minus(point, nearest), 1.0 / max(distance, 1e-12))


@subroutine
def _wreck(uav: Record, cause: Damage) -> None:
    if uav.damage == Damage.NONE:
        uav.damage = cause.value


@inlined
def _move(obstacles: StretchedMesh, physics: Physics, uav: Record, seconds: float) -> None:
    """Advance one UAV in strides that are too short to cross a surface."""
    position, velocity = as_point(uav.position), as_point(uav.velocity)
    while seconds > 0.0 and not uav.grounded:
        speed = max(length(_stretched(velocity)), 1e-9)
        stride = min(seconds, (max(uav.clearance, 0.0) + HULL_RADIUS / 2) / speed)
        position = along(position, velocity, stride)
        seconds -= stride
        uav.clearance -= speed * stride
        if uav.clearance > 0.0:
            continue
        distance, away = _nearest_surface(obstacles, position)
        uav.clearance = max(distance - HULL_RADIUS, 0.0)
        if distance >= HULL_RADIUS:
            continue
        position = along(position, (away[0], away[1], away[2] / STRETCH), HULL_RADIUS - distance)
        normal = scaled(_stretched(away), 1.0 / max(length(_stretched(away)), 1e-12))
        impact = max(-dot(velocity, normal), 0.0)
        if away[2] > _LEVEL and velocity[2] <= 0.0:
            uav.grounded, velocity = True, (0.0, 0.0, 0.0)
            uav.tilt = uav.tilt_rate = uav.trim = uav.slip = 0j
            uav.yaw_rate = uav.load = 0.0
            if impact >= _DROP_SPEED:
                _wreck(uav, Damage.DROPPED)
        else:
            velocity = along(velocity, normal, impact)
            if away[2] <= _LEVEL and impact >= physics.wreck_speed:
                _wreck(uav, Damage.COLLIDED)
    assign(uav.position, position)
    assign(uav.velocity, velocity)


@inlined
def _collide(physics: Physics, one: Record, other: Record, seconds: float) -> None:
    """Two hulls that would meet within the step stop closing, or wreck each other."""
    apart = minus(as_point(other.position), as_point(one.position))
    closing = minus(as_point(one.velocity), as_point(other.velocity))
    gap, rate = _stretched(apart), _stretched(closing)
    # Most pairs are too far apart to meet, which the processor foresees, unlike their heading.
    is_far = dot(gap, gap) > 3 * ((2 * HULL_RADIUS) ** 2 + dot(rate, rate) * seconds**2)
    if is_far or dot(gap, rate) <= 0.0:
        return
    until_closest = min(dot(gap, rate) / dot(rate, rate), seconds)
    if length(along(gap, rate, -until_closest)) >= 2 * HULL_RADIUS:
        return
    if max(one.damage, other.damage) == Damage.FAILED:
        return
    normal = scaled(apart, 1.0 / length(apart))
    impact = max(dot(closing, normal), 0.0)
    # They still close up to the contact, so that the poses show it.
    to_contact = max(length(gap) - 2 * HULL_RADIUS, 0.0) * length(apart) / length(gap)
    excess = max(impact - to_contact / seconds, 0.0)
    movable = (not one.grounded) + (not other.grounded)
    for uav, sign in ((one, -1.0), (other, 1.0)):
        if not uav.grounded:
            assign(uav.velocity, along(as_point(uav.velocity), normal, sign * excess / movable))
            if impact >= physics.bump_speed:
                _wreck(uav, Damage.COLLIDED)


@subroutine
def put_pose(uav: Record, pose: Floats) -> None:
    """Fill in the position and the quaternion. A wreck is on its back."""
    assign(pose, as_point(uav.position))
    half_way = (-uav.tilt.imag, uav.tilt.real, 2.0)
    x, y, w = scaled(half_way, 1.0 / length(half_way))
    if uav.damage != Damage.NONE:
        x, y, w = 1.0, 0.0, 0.0
    sine, cosine = math.sin(uav.yaw / 2), math.cos(uav.yaw / 2)
    pose[3], pose[4] = x * cosine + y * sine, y * cosine - x * sine
    pose[5], pose[6] = w * sine, w * cosine


@subroutine
def fly(
    obstacles: StretchedMesh, physics: Physics, uavs: Records, setpoints: Records, seconds: float
) -> None:
    """Let `seconds` pass for the UAVs of one world."""
    steps = math.ceil(seconds / LONGEST_STEP - 1e-9)
    for _ in range(steps):
        step = seconds / steps
        for index in range(len(uavs)):
            if is_powered(uavs[index], setpoints[index]):
                steer(physics.airframe, uavs[index], setpoints[index], step)
            else:
                coast(uavs[index], step)
        for one in range(len(uavs)):
            for other in range(one):
                _collide(physics, uavs[one], uavs[other], step)
        for index in range(len(uavs)):
            _move(obstacles, physics, uavs[index], step)
