"""How a flight ended, and how close it came to anything on the way."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from icuas26_evaluation.common.arrays import Bools
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.rulebooks.autopilot.clearance import (
    CONTACT,
    HULL_RADIUS,
    IN_RANGE,
    Encounter,
    HullPath,
    NearestPass,
)
from icuas26_evaluation.rulebooks.autopilot.flight import STEP, Flight
from icuas26_evaluation.rulebooks.autopilot.scoring import (
    CLEARANCE_CAP,
    PAD_RADIUS,
    Ending,
    safe_distance,
)
from icuas26_evaluation.rulebooks.autopilot.shapes import SceneObstacle

MAX_NEAR_TRIANGLES = 2_000_000
MAX_PLACED_TRIANGLES = 25_000_000  # in the obstacles whose bounding box comes near the path
_PAD_THICKNESS = 0.2
_ON_PAD = (-0.06, 0.0235)  # the hull's centre above the pad's top; in the simulator it sinks in
_DWELL = 0.5
_LANDING_VERTICAL_SPEED, _LANDING_HORIZONTAL_SPEED, _LANDING_TILT = 0.5, 0.6, 0.26
_MAX_TILT = 1.047
_GROUND_CONTACT = 0.001
_FLOORED = ("city", "village", "warehouse", "forest")
_FLOOR_THICKNESS = 0.15
_COLUMN_MARGIN = 0.1
_JOLT = 0.05  # m/s within a step
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Episode:
    """A flight up to the step that ended it."""

    flight: Flight
    outcome: Ending
    last_step: int
    closest: NearestPass | None
    """None if nothing came within the cap."""


def judge_flight(flight: Flight) -> Episode:
    """Applies the simulator's rules to recorded poses."""
    stepped = flight.times > 0  # the simulator judges nothing before its first step
    if not stepped.any():
        return Episode(flight, Ending.UNFINISHED, 0, None)
    path = HullPath(flight.positions, flight.angles)
    near = path.obstacles_near(flight.scene.obstacles, IN_RANGE)
    encounters = list(_encounters(flight, path, near))
    first = int(stepped.argmax())
    contacts = [_inside(near, flight, first), *(encounter.first_contact(first) for encounter, _ in encounters)]
    contacts.append(_ground_contact(flight, path, stepped))
    crash = min(filter(None, contacts), key=lambda contact: contact.step, default=None)
    endings = {  # in the simulator's order within a step
        Ending.COLLISION: crash.step + int(_coasting(flight)[crash.step]) if crash else None,
        Ending.LANDED: _first(_landed(flight, path, stepped)),
        Ending.TILT: _first(stepped & (np.abs(flight.angles[:, :2]).max(axis=1) > _MAX_TILT)),
        Ending.TIMEOUT: _first(flight.times >= flight.scene.horizon - _ROUNDING),
        Ending.UNFINISHED: len(flight.times) - 1,
    }
    outcome, step = min(((name, at) for name, at in endings.items() if at is not None), key=lambda pair: pair[1])
    closest = crash if outcome is Ending.COLLISION else _closest(flight, encounters, step)
    return Episode(flight, outcome, step, closest)


def _first(steps: Bools) -> int | None:
    return int(steps.argmax()) if steps.any() else None


def _coasting(flight: Flight) -> Bools:
    """The steps through which the drone moved on undisturbed.

    The simulator looks for contacts before it moves the drone, so it feels a touch on such a step only on the next.
    """
    jolts = np.linalg.norm(np.diff(flight.velocities, axis=0, prepend=0), axis=1)
    coasting: Bools = (jolts < _JOLT) & (np.linalg.norm(flight.velocities, axis=1) > _JOLT)
    coasting[-1] = False
    return coasting


def _felt(touching: Bools, flight: Flight) -> Bools:
    late = touching & ~np.append(False, touching[:-1]) & _coasting(flight)
    return np.asarray((touching & ~late) | np.append(False, late[:-1]))


def _encounters(flight: Flight, path: HullPath, near: list[SceneObstacle]) -> Iterator[tuple[Encounter, Bools]]:
    """The obstacles, grouped by the steps at which their clearance is excused. Most flights have one group."""
    if sum(len(obstacle.shape.triangles) for obstacle in near) > MAX_PLACED_TRIANGLES:
        limit = f"{MAX_PLACED_TRIANGLES:,} triangles in the obstacles along the path"
        raise InputError(f"{flight.scene.source}: over the limit of {limit}")
    total = 0
    for excused, obstacles in _by_excuse(flight, near):
        lots = []
        for lot in path.faces_near(obstacles, IN_RANGE):
            lots.append(lot)
            total += len(lot[0])
            if total > MAX_NEAR_TRIANGLES:
                limit = f"{MAX_NEAR_TRIANGLES:,} triangles near the path"
                raise InputError(f"{flight.scene.source}: over the limit of {limit}")
        faces, owners = map(np.concatenate, zip(*lots, strict=True))
        if len(faces):
            yield Encounter(path, faces, owners, [obstacle.name for obstacle in obstacles]), excused


def _inside(near: list[SceneObstacle], flight: Flight, step: int) -> NearestPass | None:
    point = flight.positions[step]
    return next((NearestPass(step, 0.0, point, obstacle.name) for obstacle in near if obstacle.contains(point)), None)


def _ground_contact(flight: Flight, path: HullPath, stepped: Bools) -> NearestPass | None:
    over_ground = np.abs(flight.positions[:, :2]).max(axis=1) < flight.scene.ground_half_width
    step = _first(stepped & over_ground & (flight.positions[:, 2] - path.half_heights() < _GROUND_CONTACT))
    return None if step is None else NearestPass(step, 0.0, flight.positions[step] * (1, 1, 0), "the ground")


def _landed(flight: Flight, path: HullPath, stepped: Bools) -> Bools:
    offset = flight.positions - flight.pads
    aside, above = np.hypot(offset[:, 0], offset[:, 1]), offset[:, 2]
    on_top = stepped & (aside <= PAD_RADIUS) & (above >= _ON_PAD[0]) & (above <= _ON_PAD[1])
    if flight.scene.moving_platform:  # any contact wins, with its side or underside too
        level = np.abs(above + _PAD_THICKNESS / 2) <= _PAD_THICKNESS / 2 + path.half_heights() + CONTACT
        return _felt(on_top | (stepped & level & (aside <= PAD_RADIUS + HULL_RADIUS + CONTACT)), flight)
    stable = (
        _felt(on_top, flight)
        & (np.abs(flight.velocities[:, 2]) <= _LANDING_VERTICAL_SPEED)
        & (np.hypot(flight.velocities[:, 0], flight.velocities[:, 1]) <= _LANDING_HORIZONTAL_SPEED)
        & (np.abs(flight.angles[:, :2]).max(axis=1) <= _LANDING_TILT)
    )
    # The first stable step counts in full, so the dwell runs from the step before it.
    last_unstable = np.maximum.accumulate(np.where(stable, max(flight.times[0] - STEP, 0.0), flight.times))
    return np.asarray(stable & (flight.times - last_unstable >= _DWELL - _ROUNDING))


def _closest(flight: Flight, encounters: list[tuple[Encounter, Bools]], last_step: int) -> NearestPass | None:
    travelled = np.linalg.norm(flight.positions - flight.positions[0], axis=1)
    counted = np.logical_or.accumulate(travelled >= safe_distance(flight.scene.environment))
    counted[last_step + 1 :] = False
    best = None
    for encounter, excused in encounters:
        best = encounter.closest(counted & ~excused, best.distance if best else CLEARANCE_CAP) or best
    return best


def _by_excuse(flight: Flight, obstacles: list[SceneObstacle]) -> Iterator[tuple[Bools, list[SceneObstacle]]]:
    """A thin floor under a low pad is excused at the steps of the final descent."""
    if not obstacles:
        return
    safe, column = safe_distance(flight.scene.environment), PAD_RADIUS + HULL_RADIUS + _COLUMN_MARGIN
    descent = np.flatnonzero(
        (flight.scene.environment in _FLOORED)
        & (flight.pads[:, 2] < safe)
        & (np.linalg.norm((flight.positions - flight.pads)[:, :2], axis=1) <= column)
        & (flight.positions[:, 2] <= flight.pads[:, 2] + safe + _COLUMN_MARGIN)
    )
    pads = flight.pads[descent]
    groups: defaultdict[bytes, list[SceneObstacle]] = defaultdict(list)
    for obstacle in obstacles:
        (low, high), excused = obstacle.bounds, descent[:0]
        if len(descent) and high[2] - low[2] <= _FLOOR_THICKNESS:
            beside = np.linalg.norm((np.clip(pads, low, high) - pads)[:, :2], axis=1)
            excused = descent[(pads[:, 2] > high[2]) & (pads[:, 2] - high[2] < safe) & (beside <= column)]
        groups[excused.tobytes()].append(obstacle)
    for steps, group in groups.items():
        yield np.isin(np.arange(len(flight.times)), np.frombuffer(steps, descent.dtype)), group
