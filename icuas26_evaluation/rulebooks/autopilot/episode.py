"""How a recorded flight ended, and how close it came to anything on the way.

An episode ends at the first step with a collision, a landing, too much tilt, or the horizon. A
landing on a pad at rest needs half a second of slow, level contact; on a moving pad any contact
counts. The clearance counts from when the drone has first been the safe distance away from its
start.
"""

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
    HullPath,
    NearestPass,
    ObstacleGroup,
)
from icuas26_evaluation.rulebooks.autopilot.flight import STEP, FlownPath
from icuas26_evaluation.rulebooks.autopilot.scoring import (
    CLEARANCE_CAP,
    PAD_RADIUS,
    EpisodeEnd,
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
_MAPS_WITH_FLOORS = ("city", "village", "warehouse", "forest")
_FLOOR_THICKNESS = 0.15
_COLUMN_MARGIN = 0.1
_COLUMN_RADIUS = PAD_RADIUS + HULL_RADIUS + _COLUMN_MARGIN  # of the air above the pad
_MIN_VELOCITY_CHANGE = 0.05  # m/s within a step
_ROUNDING = 1e-6


@dataclass(frozen=True)
class JudgedEpisode:
    """A flight up to the step that ended it."""

    flight: FlownPath
    outcome: EpisodeEnd
    last_step: int
    closest: NearestPass | None
    """None if nothing came within the cap."""


def judge_flight(flight: FlownPath) -> JudgedEpisode:
    """Applies the simulator's rules to recorded poses."""
    stepped = flight.times > 0  # the simulator judges nothing before its first step
    if not stepped.any():
        return JudgedEpisode(flight, EpisodeEnd.UNFINISHED, 0, None)
    path = HullPath(flight.positions, flight.angles)
    near = path.obstacles_near(flight.scene.obstacles, IN_RANGE)
    groups = list(_obstacle_groups(flight, path, near))
    first = int(stepped.argmax())
    contacts = [_inside(near, flight, first), *(group.first_contact(first) for group, _ in groups)]
    contacts.append(_ground_contact(flight, path, stepped))
    crash = min(filter(None, contacts), key=lambda contact: contact.step, default=None)
    endings = {  # in the simulator's order within a step
        EpisodeEnd.COLLISION: crash.step + int(_coasting(flight)[crash.step]) if crash else None,
        EpisodeEnd.LANDED: _first(_landed(flight, path, stepped)),
        EpisodeEnd.TILT: _first(stepped & (np.abs(flight.angles[:, :2]).max(axis=1) > _MAX_TILT)),
        EpisodeEnd.TIMEOUT: _first(flight.times >= flight.scene.horizon - _ROUNDING),
        EpisodeEnd.UNFINISHED: len(flight.times) - 1,
    }
    step = min(step for step in endings.values() if step is not None)
    outcome = next(ending for ending in endings if endings[ending] == step)
    closest = crash if outcome is EpisodeEnd.COLLISION else _closest(flight, groups, step)
    return JudgedEpisode(flight, outcome, step, closest)


def _first(steps: Bools) -> int | None:
    return int(steps.argmax()) if steps.any() else None


def _coasting(flight: FlownPath) -> Bools:
    """The steps through which the drone moved on undisturbed.

    The simulator looks for contacts before it moves the drone, so it detects a contact on such a
    step only on the next.
    """
    changes = np.linalg.norm(np.diff(flight.velocities, axis=0, prepend=0), axis=1)
    coasting: Bools = (changes < _MIN_VELOCITY_CHANGE) & (
        np.linalg.norm(flight.velocities, axis=1) > _MIN_VELOCITY_CHANGE
    )
    coasting[-1] = False
    return coasting


def _detected(touching: Bools, flight: FlownPath) -> Bools:
    """The steps at which the simulator detects these contacts."""
    late = touching & ~np.append(False, touching[:-1]) & _coasting(flight)
    return np.asarray((touching & ~late) | np.append(False, late[:-1]))


def _obstacle_groups(
    flight: FlownPath, path: HullPath, near: list[SceneObstacle]
) -> Iterator[tuple[ObstacleGroup, Bools]]:
    """The obstacles, grouped by the steps at which they do not count toward the clearance."""
    too_large = f"{flight.scene.source}: over the limit of"
    if sum(len(obstacle.shape.triangles) for obstacle in near) > MAX_PLACED_TRIANGLES:
        limit = f"{MAX_PLACED_TRIANGLES:,} triangles in the obstacles along the path"
        raise InputError(f"{too_large} {limit}")
    total = 0
    for exempt, obstacles in _group_by_exemption(flight, near):
        chunks = []
        for faces, owners in path.faces_near(obstacles, IN_RANGE):
            chunks.append((faces, owners))
            total += len(faces)
            if total > MAX_NEAR_TRIANGLES:
                raise InputError(f"{too_large} {MAX_NEAR_TRIANGLES:,} triangles near the path")
        faces, owners = map(np.concatenate, zip(*chunks, strict=True))
        if len(faces):
            names = [obstacle.name for obstacle in obstacles]
            yield ObstacleGroup(path, faces, owners, names), exempt


def _inside(near: list[SceneObstacle], flight: FlownPath, step: int) -> NearestPass | None:
    point = flight.positions[step]
    name = next((obstacle.name for obstacle in near if obstacle.contains(point)), None)
    return None if name is None else NearestPass(step, 0.0, point, name)


def _ground_contact(flight: FlownPath, path: HullPath, stepped: Bools) -> NearestPass | None:
    over_ground = np.abs(flight.positions[:, :2]).max(axis=1) < flight.scene.ground_half_width
    step = _first(
        stepped & over_ground & (flight.positions[:, 2] - path.half_heights() < _GROUND_CONTACT)
    )
    if step is None:
        return None
    return NearestPass(step, 0.0, flight.positions[step] * (1, 1, 0), "the ground")


def _landed(flight: FlownPath, path: HullPath, stepped: Bools) -> Bools:
    offset = flight.positions - flight.pads
    horizontal, above = np.hypot(offset[:, 0], offset[:, 1]), offset[:, 2]
    on_top = stepped & (horizontal <= PAD_RADIUS) & (above >= _ON_PAD[0]) & (above <= _ON_PAD[1])
    if flight.scene.moving_platform:  # any contact wins, with its side or underside too
        level = (
            np.abs(above + _PAD_THICKNESS / 2) <= _PAD_THICKNESS / 2 + path.half_heights() + CONTACT
        )
        return _detected(
            on_top | (stepped & level & (horizontal <= PAD_RADIUS + HULL_RADIUS + CONTACT)), flight
        )
    stable = (
        _detected(on_top, flight)
        & (np.abs(flight.velocities[:, 2]) <= _LANDING_VERTICAL_SPEED)
        & (np.hypot(flight.velocities[:, 0], flight.velocities[:, 1]) <= _LANDING_HORIZONTAL_SPEED)
        & (np.abs(flight.angles[:, :2]).max(axis=1) <= _LANDING_TILT)
    )
    # The first stable step counts in full, so the dwell runs from the step before it.
    last_unstable = np.maximum.accumulate(
        np.where(stable, max(flight.times[0] - STEP, 0.0), flight.times)
    )
    return np.asarray(stable & (flight.times - last_unstable >= _DWELL - _ROUNDING))


def _closest(
    flight: FlownPath, groups: list[tuple[ObstacleGroup, Bools]], last_step: int
) -> NearestPass | None:
    travelled = np.linalg.norm(flight.positions - flight.positions[0], axis=1)
    counted = np.logical_or.accumulate(travelled >= safe_distance(flight.scene.environment))
    counted[last_step + 1 :] = False
    best = None
    for group, exempt in groups:
        best = group.closest(counted & ~exempt, best.distance if best else CLEARANCE_CAP) or best
    return best


def _group_by_exemption(
    flight: FlownPath, obstacles: list[SceneObstacle]
) -> Iterator[tuple[Bools, list[SceneObstacle]]]:
    """A thin floor under a low pad does not count during the final descent."""
    safe = safe_distance(flight.scene.environment)
    descent = np.flatnonzero(
        (flight.scene.environment in _MAPS_WITH_FLOORS)
        & (flight.pads[:, 2] < safe)
        & (np.linalg.norm((flight.positions - flight.pads)[:, :2], axis=1) <= _COLUMN_RADIUS)
        & (flight.positions[:, 2] <= flight.pads[:, 2] + safe + _COLUMN_MARGIN)
    )
    pads = flight.pads[descent]
    groups: defaultdict[bytes, list[SceneObstacle]] = defaultdict(list)
    for obstacle in obstacles:
        (low, high), exempt = obstacle.bounds, descent[:0]
        if len(descent) and high[2] - low[2] <= _FLOOR_THICKNESS:
            beside = np.linalg.norm((np.clip(pads, low, high) - pads)[:, :2], axis=1)
            exempt = descent[
                (pads[:, 2] > high[2]) & (pads[:, 2] - high[2] < safe) & (beside <= _COLUMN_RADIUS)
            ]
        groups[exempt.tobytes()].append(obstacle)
    for steps, group in groups.items():
        yield np.isin(np.arange(len(flight.times)), np.frombuffer(steps, descent.dtype)), group
