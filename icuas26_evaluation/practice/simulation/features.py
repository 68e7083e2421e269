"""A UAV's observation as a vector of fixed length, and a policy's action as a command.

Training and a trained policy both go through these kernels. docs/reference/python.md has the list.
Each is from -1 to 1. An offset d is given as d / (comm_range + |d|), on the axes of the world.
"""

import math
from typing import NamedTuple

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Ints, Point
from icuas26_evaluation.geometry.kernels import kernel, subroutine
from icuas26_evaluation.geometry.kernels.primitives import dot, minus
from icuas26_evaluation.geometry.kernels.voxels import Grid, in_voxels
from icuas26_evaluation.practice.interface import Briefing
from icuas26_evaluation.practice.simulation.shaping import Limits
from icuas26_evaluation.practice.simulation.state import (
    Record,
    Records,
    as_point,
    assign,
    clipped,
    inlined,
    length,
    scaled,
)

RAYS, RAY_LENGTH = 8, 3.0
NEIGHBOURS, _PER_NEIGHBOUR = 4, 8
_MARKER, _RAYS = 18, 22
_NEIGHBOURS = _RAYS + RAYS
FEATURES = _NEIGHBOURS + NEIGHBOURS * _PER_NEIGHBOUR
ACTIONS = 4
_SPEED, _HEIGHT, _SILENCE = 3.0, 3.0, 5.0
"""The speed, the height and the age at which a feature reaches 1."""
_TIE_BREAK = 1e-7
_DIRECTIONS = np.exp(1j * math.tau * np.arange(RAYS) / RAYS).round(12)

SENSED = np.dtype(
    [
        ("position", "f8", 3),
        ("velocity", "f8", 3),
        ("yaw", "f8"),
        ("battery", "f8"),
        ("resting", "?"),
        ("agv", "f8", 3),
        ("agv_age", "f8"),  # with no radio, 0 while it is connected and else infinite
        ("base_age", "f8"),
        ("marker_kind", "f8"),  # of the nearest in view: 1 a target, -1 a pad's, 0 none
        ("marker", "f8", 3),
    ],
    align=True,
)
"""What one UAV knows. Its neighbours hear its position, velocity and battery."""


class Surroundings(NamedTuple):
    """The part of a briefing that features need."""

    grid: Grid
    layers: Ints
    """The map's voxels, with eight layers to a byte, and a free `margin` around them."""
    margin: int
    shape: tuple[int, int]
    """Of one of `layers`, before it was flattened."""
    bounds: tuple[float, float, float, float]
    base: Point
    ceiling: float
    comm_range: float
    time_limit: float
    uav_count: int


def surroundings_of(briefing: Briefing) -> Surroundings:
    area, (x, y) = briefing.bounds, briefing.base.centre
    corners = (area.x_min, area.y_min, area.x_max, area.y_max) if area else (-1e9, -1e9, 1e9, 1e9)
    x_min, y_min, x_max, y_max = map(float, corners)
    margin = 2 * math.ceil(RAY_LENGTH / briefing.map.resolution) + 1
    layers = np.packbits(briefing.map.occupied(), axis=2, bitorder="little").transpose(2, 0, 1)
    layers = np.pad(layers, [(0, 0), (margin, margin), (margin, margin)])
    return Surroundings(
        grid=briefing.map.grid,
        layers=np.ascontiguousarray(layers.reshape(len(layers), -1)),
        margin=margin,
        shape=(layers.shape[1], layers.shape[2]),
        bounds=(x_min, y_min, x_max, y_max),
        base=(x, y, 0.0),
        ceiling=math.inf if briefing.ceiling is None else float(briefing.ceiling),
        comm_range=float(briefing.comm_range),
        time_limit=float(briefing.time_limit),
        uav_count=briefing.uav_count,
    )


def marker_kind(briefing: Briefing, marker_id: int) -> float:
    """As in `SENSED`. A decoy is none."""
    return float(marker_id in briefing.target_ids) - float(marker_id in briefing.landing_ids)


@subroutine
def _put(out: Floats, at: int, vector: Point, factor: float) -> None:
    for axis in range(3):
        out[at + axis] = clipped(vector[axis] * factor, 1.0)


@subroutine
def _put_offset(out: Floats, at: int, offset: Point, comm_range: float) -> None:
    _put(out, at, offset, 1.0 / (comm_range + length(offset)))


@inlined
def _steps_to_voxel(voxels: Ints, bit: int, first: int, stride: int, most: int) -> int:
    """To the first that is occupied, or `most`. Reading them all is quicker than a branch."""
    found = most
    for step in range(most - 1, -1, -1):
        found = step if voxels[np.uint64(first + step * stride)] & bit else found
    return found


@inlined
def _put_rays(around: Surroundings, here: Point, out: Floats) -> None:
    """Level rays that end at the map's obstacles and at the bounds.

    At a multiple of 45 degrees, the voxels that a ray enters by one axis are evenly spaced.
    """
    (x_min, y_min, x_max, y_max), (width, depth) = around.bounds, around.shape
    at_x, at_y, at_z = in_voxels(around.grid, (here[0], here[1], max(here[2], 0.0)))
    reach, layer = RAY_LENGTH / around.grid.resolution, math.floor(at_z)
    straight, slanting = math.ceil(reach), math.ceil(reach / math.sqrt(2))
    bit = 1 << (layer & 7) if 0 <= layer < 8 * len(around.layers) else 0
    voxels = around.layers[layer >> 3 if bit else 0]
    # From the middle of the margin, a ray reaches neither the map nor the array's end.
    row = min(max(math.floor(at_x) + around.margin, straight), width - straight - 1)
    column = min(max(math.floor(at_y) + around.margin, straight), depth - straight - 1)
    start = row * depth + column
    for ray in range(RAYS):
        x, y = _DIRECTIONS[ray].real, _DIRECTIONS[ray].imag
        step_x, step_y = depth * int(np.sign(x)), int(np.sign(y))
        to_x = abs(at_x - math.floor(at_x) - (x > 0)) if x else math.inf  # the next face
        to_y = abs(at_y - math.floor(at_y) - (y > 0)) if y else math.inf
        first, stride = start + (step_x if to_x <= to_y else step_y), step_x + step_y
        most = slanting if x and y else straight
        free = min(to_x, to_y) + _steps_to_voxel(voxels, bit, first, stride, most)
        if x and y:
            by_other = max(to_x, to_y) + _steps_to_voxel(voxels, bit, start + stride, stride, most)
            free = min(free, by_other) * math.sqrt(2)
        share = 0.0 if voxels[start] & bit else min(free / reach, 1.0)
        if x:
            share = min(share, ((x_max if x > 0 else x_min) - here[0]) / (x * RAY_LENGTH))
        if y:
            share = min(share, ((y_max if y > 0 else y_min) - here[1]) / (y * RAY_LENGTH))
        out[_RAYS + ray] = max(share, 0.0)


@inlined
def _put_neighbours(own: Record, others: Records, heard: Bools, reach: float, out: Floats) -> None:
    """The nearest first."""
    here, passed = as_point(own.position), -1.0
    for at in range(_NEIGHBOURS, FEATURES, _PER_NEIGHBOUR):
        least, nearest = math.inf, -1
        for other in range(len(others)):
            offset = minus(as_point(others[other].position), here)
            squared = dot(offset, offset) + other * _TIE_BREAK
            is_nearer = heard[other] & (passed < squared) & (squared < least)
            least, nearest = (squared, other) if is_nearer else (least, nearest)
        if nearest < 0:
            return
        passed, neighbour = least, others[nearest]
        out[at], out[at + 7] = 1.0, neighbour.battery / 100
        _put_offset(out, at + 1, minus(as_point(neighbour.position), here), reach)
        _put(out, at + 4, minus(as_point(neighbour.velocity), as_point(own.velocity)), 1 / _SPEED)


@kernel
def put_features(
    around: Surroundings,
    uav: int,
    time: float,
    sensed: Records,
    others: Records,
    heard: Bools,
    out: Floats,
) -> None:
    """Fill `out` from `sensed[uav]`, and from those of `others` that it has `heard`."""
    own, reach = sensed[uav], around.comm_range
    here = as_point(own.position)
    for feature in range(_MARKER, FEATURES):
        out[feature] = 0.0
    _put_offset(out, 0, minus(around.base, here), reach)
    _put_offset(out, 3, minus(as_point(own.agv), here), reach)
    _put(out, 6, as_point(own.velocity), 1 / _SPEED)
    out[9] = clipped(here[2] / _HEIGHT, 1.0)
    out[10], out[11] = math.cos(own.yaw), math.sin(own.yaw)
    out[12], out[13] = own.battery / 100, own.resting
    out[14], out[15] = min(own.base_age / _SILENCE, 1.0), min(own.agv_age / _SILENCE, 1.0)
    out[16], out[17] = min(time / around.time_limit, 1.0), uav / max(around.uav_count - 1, 1)
    if own.marker_kind:
        out[_MARKER] = own.marker_kind
        _put_offset(out, _MARKER + 1, minus(as_point(own.marker), here), reach)
    _put_rays(around, here, out)
    _put_neighbours(own, others, heard, reach, out)


@kernel
def put_command(limits: Limits, action: Floats, yaw: float, command: Floats) -> None:
    """An action is shares of the top speeds along x, y and z, and a turn in radians, up to 1."""
    x, y, z = clipped(action[0], 1.0), clipped(action[1], 1.0), clipped(action[2], 1.0)
    assign(command, scaled((x, y, 0.0), limits.speed))
    command[2], command[3] = z * limits.climb_speed, yaw + clipped(action[3], 1.0)
