"""How a flight ended, and how close it came to anything on the way."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from icuas26_evaluation.arrays import Bools
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.rulebooks.autopilot.clearance import (
    CLEARANCE_CAP,
    CONTACT,
    HULL_RADIUS,
    HULL_REACH,
    Approach,
    Encounter,
    Track,
)
from icuas26_evaluation.rulebooks.autopilot.flight import STEP, Flight
from icuas26_evaluation.rulebooks.autopilot.scoring import Score, safe_distance, score_episode, target_time
from icuas26_evaluation.rulebooks.autopilot.shapes import Obstacle

PAD_RADIUS = 0.6
MAX_NEAR_TRIANGLES = 2_000_000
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
    flight: Flight
    outcome: str
    last_step: int
    closest: Approach | None
    """None if nothing came within the cap."""

    @property
    def time(self) -> float:
        return float(self.flight.times[self.last_step])

    @property
    def min_clearance(self) -> float:
        return self.closest.distance if self.closest else CLEARANCE_CAP

    @property
    def target_time(self) -> float:
        scene = self.flight.scene
        return target_time(float(np.linalg.norm(scene.goal - scene.start)), scene.search_radius)

    @property
    def score(self) -> Score:
        horizon, environment = self.flight.scene.horizon, self.flight.scene.environment
        return score_episode(self.outcome, self.time, self.target_time, horizon, self.min_clearance, environment)


def judge_flight(flight: Flight) -> Episode:
    stepped = flight.times > 0  # the simulator judges nothing before its first step
    if not stepped.any():
        return Episode(flight, "unfinished", 0, None)
    track = Track(flight.positions, flight.angles)
    encounters = list(_encounters(flight, track))
    contacts = [encounter.first_contact(int(stepped.argmax())) for encounter in encounters]
    contacts.append(_ground_contact(flight, track, stepped))
    crash = min(filter(None, contacts), key=lambda contact: contact.step, default=None)
    endings = {  # in the simulator's order within a step
        "OBSTACLE_COLLISION": crash.step + int(_coasting(flight)[crash.step]) if crash else None,
        "LANDED": _first(_landed(flight, track, stepped)),
        "TILT": _first(stepped & (np.abs(flight.angles[:, :2]).max(axis=1) > _MAX_TILT)),
        "TIMEOUT": _first(flight.times >= flight.scene.horizon - _ROUNDING),
        "unfinished": len(flight.times) - 1,
    }
    outcome, step = min(((name, at) for name, at in endings.items() if at is not None), key=lambda pair: pair[1])
    closest = crash if outcome == "OBSTACLE_COLLISION" else _closest(flight, encounters, step)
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


def _encounters(flight: Flight, track: Track) -> Iterator[Encounter]:
    total = 0
    for obstacle in flight.scene.obstacles:
        faces = track.faces_near(obstacle, CLEARANCE_CAP + HULL_REACH)
        total += len(faces)
        if total > MAX_NEAR_TRIANGLES:
            raise InputError(f"{flight.scene.source}: over the limit of {MAX_NEAR_TRIANGLES:,} triangles near the path")
        if len(faces) or obstacle.contains(flight.positions[0]):
            yield Encounter(track, obstacle, faces)


def _ground_contact(flight: Flight, track: Track, stepped: Bools) -> Approach | None:
    over_ground = np.abs(flight.positions[:, :2]).max(axis=1) < flight.scene.ground_half_width
    step = _first(stepped & over_ground & (flight.positions[:, 2] - track.half_heights() < _GROUND_CONTACT))
    return None if step is None else Approach(step, 0.0, flight.positions[step] * (1, 1, 0), "the ground")


def _landed(flight: Flight, track: Track, stepped: Bools) -> Bools:
    offset = flight.positions - flight.pads
    aside, above = np.hypot(offset[:, 0], offset[:, 1]), offset[:, 2]
    on_top = stepped & (aside <= PAD_RADIUS) & (above >= _ON_PAD[0]) & (above <= _ON_PAD[1])
    if flight.scene.moving_platform:  # any contact wins, with its side or underside too
        level = np.abs(above + _PAD_THICKNESS / 2) <= _PAD_THICKNESS / 2 + track.half_heights() + CONTACT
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


def _closest(flight: Flight, encounters: list[Encounter], last_step: int) -> Approach | None:
    travelled = np.linalg.norm(flight.positions - flight.positions[0], axis=1)
    counted = np.logical_or.accumulate(travelled >= safe_distance(flight.scene.environment))
    counted[last_step + 1 :] = False
    best = None
    for encounter in encounters:
        steps = counted & ~_descending_onto(encounter.obstacle, flight)
        best = encounter.closest(steps, best.distance if best else CLEARANCE_CAP) or best
    return best


def _descending_onto(obstacle: Obstacle, flight: Flight) -> Bools:
    """The steps at which this is the thin floor under a low pad and the drone is on its final descent."""
    (low, high), pads, safe = obstacle.bounds, flight.pads, safe_distance(flight.scene.environment)
    if flight.scene.environment not in _FLOORED or high[2] - low[2] > _FLOOR_THICKNESS:
        return np.zeros(len(pads), dtype=bool)
    column = PAD_RADIUS + HULL_RADIUS + _COLUMN_MARGIN
    return np.asarray(
        (pads[:, 2] < safe)
        & (pads[:, 2] > high[2])
        & (pads[:, 2] - high[2] < safe)
        & (np.linalg.norm((np.clip(pads, low, high) - pads)[:, :2], axis=1) <= column)
        & (np.linalg.norm((flight.positions - pads)[:, :2], axis=1) <= column)
        & (flight.positions[:, 2] <= pads[:, 2] + safe + _COLUMN_MARGIN)
    )
