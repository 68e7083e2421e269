"""A planar model of PX4-Avoidance's local planner, compiled.

The drone remembers the points that its camera saw, and sorts them into sectors by bearing. It flies
toward the cheapest sector: near points cost, also in the sectors beside them, and so does turning
from the goal or from its own velocity. The real planner also climbs, and looks some steps ahead.

Places and velocities are complex numbers, x + iy. Bearings grow from x toward y, to the right.
"""

import cmath
import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.geometry.kernels import kernel, subroutine

Places: TypeAlias = NDArray[np.complex128]

STEP_SECONDS = 0.3
_ARRIVED = 1.0

# PX4-Avoidance's own defaults, which the competition leaves alone.
_SECTORS = 60
_CELLS_PER_SECTOR = 3  # each cell holds one point
_SENSOR_RANGE = 15.0
_MEMORY_SECONDS = 20.0
_WARY_DISTANCE = 8.5
_OBSTACLE_COST = 5000.0
_SPREAD_SECTORS = 8  # a point's cost has faded to nothing this far aside
_TURN_COST = 3.0 * math.degrees(1) ** 2  # for each square radian
_VELOCITY_COST = 6000.0
_GOAL_CONE = math.radians(33)
_OFF_COURSE = 5.0
_SPEED_LAG = 0.9

_CELLS = _SECTORS * _CELLS_PER_SECTOR
_SECTOR_WIDTH = math.tau / _SECTORS
_CELL_WIDTH = math.tau / _CELLS
_BEARINGS = (np.arange(_SECTORS) + 0.5) * _SECTOR_WIDTH
_DIRECTIONS = np.exp(1j * _BEARINGS)


class Drone(NamedTuple):
    """What the planner's source does not say, and so is fitted to real flights."""

    view_left: float
    """Degrees that the camera sees to the left of the nose."""
    view_right: float
    wall_weight: float
    """How many times a wall counts, since it also fills the sectors above and below."""
    speed: float
    """Metres a second, flying straight."""
    turn_lag: float
    """Seconds by which the nose follows the chosen bearing."""
    velocity_lag: float


class _Memory(NamedTuple):
    """For each cell around the drone, a point and its age. An empty cell's age is infinite."""

    points: Places
    ages: Floats


class _Buffers(NamedTuple):
    """A kernel cannot allocate."""

    memory: _Memory
    spare_memory: _Memory
    walls: Places
    costs: Floats


def fly_path(walls: Places, waypoints: Places, drone: Drone) -> tuple[Places, bool]:
    """The drone's place at each step, and whether it finished.

    `walls` is (n, 2), each from corner to corner. A drone that is stuck gives up in the end.
    """
    seconds = 120 + 2 * np.abs(np.diff(waypoints)).sum() / drone.speed
    path = np.empty(round(seconds / STEP_SECONDS), complex)
    memory, spare = (_Memory(np.zeros(_CELLS, complex), np.full(_CELLS, np.inf)) for _ in range(2))
    steps = _fly(
        walls,
        waypoints,
        drone,
        _Buffers(memory, spare, np.empty_like(walls), np.empty(_SECTORS)),
        path,
    )
    return np.asarray(path[:steps]), steps < len(path)


@subroutine
def _turn(bearing: float, start: float) -> float:
    """From -pi to pi."""
    angle = bearing - start
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@subroutine
def _cross(one: complex, other: complex) -> float:
    return one.real * other.imag - one.imag * other.real


@subroutine
def _dot(one: complex, other: complex) -> float:
    return one.real * other.real + one.imag * other.imag


@subroutine
def _length(vector: complex) -> float:
    """Several times as fast as `abs`."""
    return math.sqrt(_dot(vector, vector))


@subroutine
def _cell(bearing: float) -> int:
    return math.floor(bearing / _CELL_WIDTH) % _CELLS


@subroutine
def _gather_near(walls: Places, place: complex, near: Places) -> int:
    """Fills `near` with the walls that the camera can reach, and returns their number."""
    count = 0
    for wall in range(len(walls)):
        start, along = walls[wall, 0], walls[wall, 1] - walls[wall, 0]
        share = min(max(_dot(place - start, along) / (_dot(along, along) + 1e-12), 0.0), 1.0)
        if _length(start + share * along - place) < _SENSOR_RANGE:
            near[count, 0], near[count, 1] = walls[wall, 0], walls[wall, 1]
            count += 1
    return count


@subroutine
def _depth(walls: Places, place: complex, ray: complex) -> float:
    """How far the ray goes before it meets a wall."""
    depth = math.inf
    for wall in range(len(walls)):
        start, end = walls[wall, 0] - place, walls[wall, 1] - place
        start_side, end_side = _cross(ray, start), _cross(ray, end)
        if start_side * end_side < 0:
            reach = _cross(start, end) / (end_side - start_side)
            if 0 < reach < depth:
                depth = reach
    return depth


@subroutine
def _look(
    walls: Places, place: complex, heading: float, drone: Drone, old: _Memory, new: _Memory
) -> None:
    """Fills `new` with what is in view, and with the points of `old` that are out of view."""
    left, right = math.radians(drone.view_left), math.radians(drone.view_right)
    new.ages[:] = math.inf

    for cell in range(_CELLS):
        offset = old.points[cell] - place
        if old.ages[cell] < _MEMORY_SECONDS and _length(offset) < _SENSOR_RANGE:
            bearing = math.atan2(offset.imag, offset.real)
            now = _cell(bearing)
            if new.ages[now] == math.inf and not -left < _turn(bearing, heading) < right:
                new.points[now], new.ages[now] = old.points[cell], old.ages[cell] + STEP_SECONDS

    gaps = max(int((left + right) / _CELL_WIDTH), 1)
    gap = (left + right) / gaps
    ray, spin = cmath.rect(1.0, heading - left), cmath.rect(1.0, gap)
    for number in range(gaps + 1):
        depth = _depth(walls, place, ray)
        if depth < _SENSOR_RANGE:
            now = _cell(heading - left + number * gap)
            new.points[now], new.ages[now] = place + ray * depth, 0.0
        ray *= spin


@subroutine
def _mean_distance(memory: _Memory, sector: int, place: complex) -> float:
    """0 for an empty sector."""
    total, count = 0.0, 0
    for cell in range(sector * _CELLS_PER_SECTOR, (sector + 1) * _CELLS_PER_SECTOR):
        if memory.ages[cell] < math.inf:
            total += _length(memory.points[cell] - place)
            count += 1
    return total / max(count, 1)


@subroutine
def _steer(
    memory: _Memory,
    place: complex,
    velocity: complex,
    start: complex,
    goal: complex,
    drone: Drone,
    costs: Floats,
) -> float:
    """The bearing to fly, on the leg from `start` to `goal`."""
    to_goal = cmath.phase(goal - place)
    anything_near = goal_hidden = False
    costs[:] = 0.0
    for sector in range(_SECTORS):
        distance = _mean_distance(memory, sector, place)
        if distance:
            anything_near = True
            goal_hidden |= abs(_turn(_BEARINGS[sector], to_goal)) < _GOAL_CONE
            within = _WARY_DISTANCE - distance
            cost = drone.wall_weight * _OBSTACLE_COST * (1 + within / math.sqrt(1 + within**2))
            for aside in range(1 - _SPREAD_SECTORS, _SPREAD_SECTORS):
                costs[(sector + aside) % _SECTORS] += cost * (1 - abs(aside) / _SPREAD_SECTORS)
    if not anything_near:
        return to_goal

    # Once past an obstacle it also pulls back toward the leg, and so cuts the corner.
    leg = (goal - start) / _length(goal - start)
    off_course = _cross(leg, place - start)
    to_leg = to_goal
    if abs(off_course) > _OFF_COURSE and not goal_hidden:
        to_leg = cmath.phase(-1j * leg * off_course)

    best, least_cost = to_goal, math.inf
    for sector in range(_SECTORS):
        bearing = _BEARINGS[sector]
        turning = (_turn(bearing, to_goal) ** 2 + _turn(bearing, to_leg) ** 2) / 2
        cost = (
            costs[sector]
            + _TURN_COST * turning
            - _VELOCITY_COST * _dot(_DIRECTIONS[sector], velocity)
        )
        if cost < least_cost:
            best, least_cost = bearing, cost
    return best


@subroutine
def _caught_up(lag: float) -> float:
    """The share of a change that one step makes."""
    return 1 - math.exp(-STEP_SECONDS / lag)


@kernel
def _fly(walls: Places, waypoints: Places, drone: Drone, buffers: _Buffers, path: Places) -> int:
    """Fills `path`, and returns the number of steps."""
    memory, spare = buffers.memory, buffers.spare_memory
    half_view = math.radians(drone.view_left + drone.view_right) / 2
    place, velocity, speed = waypoints[0], 0j, 0.0
    heading = cmath.phase(waypoints[1] - place)
    leg = 1

    for step in range(len(path)):
        path[step] = place
        while _length(waypoints[leg] - place) < _ARRIVED:
            leg += 1
            if leg == len(waypoints):
                return step + 1

        goal = waypoints[leg]
        near = _gather_near(walls, place, buffers.walls)
        if near:
            _look(buffers.walls[:near], place, heading, drone, memory, spare)
            memory, spare = spare, memory
            bearing = _steer(
                memory, place, velocity, waypoints[leg - 1], goal, drone, buffers.costs
            )
        else:
            memory.ages[:] = math.inf
            bearing = cmath.phase(goal - place)

        # It slows down for a bearing that it cannot see well yet.
        heading += _turn(bearing, heading) * _caught_up(drone.turn_lag)
        in_view = max(1 - abs(_turn(bearing, heading)) / half_view, 0.0)
        speed += (drone.speed * in_view - speed) * _caught_up(_SPEED_LAG)
        wanted = cmath.rect(min(speed, _length(goal - place)), bearing)
        velocity += (wanted - velocity) * _caught_up(drone.velocity_lag)
        place += velocity * STEP_SECONDS
    return len(path)
