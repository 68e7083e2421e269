"""One flight of a policy: the job that a worker does."""

import io
import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from icuas26_evaluation.batch import report_share
from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import counted
from icuas26_evaluation.rulebooks.autopilot.bench.checkout import Checkout
from icuas26_evaluation.rulebooks.autopilot.bench.policy import PolicyError, PolicyProcess
from icuas26_evaluation.rulebooks.autopilot.bench.simulator import BulletSimulation
from icuas26_evaluation.rulebooks.autopilot.bench.slots import Slot
from icuas26_evaluation.rulebooks.autopilot.flight import COLUMNS, PAD_COLUMNS, STEP
from icuas26_evaluation.rulebooks.autopilot.scoring import EpisodeEnd, score_episode, target_time
from icuas26_evaluation.rulebooks.autopilot.summary import ClosestPoint, ScoredFlight

SURROUNDINGS = ".surroundings"  # the suffix of a table beside the flight's
_POSITION, _ANGLES = slice(1, 4), slice(4, 7)  # in COLUMNS
_SCAN_GRID = 0.05  # m
_MAX_SCANS, _RAYS, _RAYS_AT_FOCUS = 60, 90, 720

_reused_policy = cache(PolicyProcess)


@dataclass(frozen=True)
class SeededFlight(ScoredFlight):
    """The result of a flight that we flew."""

    slot: int = 0
    seed: int = 0
    strikes: int = 0
    search_centre: tuple[float, ...] = ()
    search_radius: float = 0.0


@dataclass(frozen=True)
class FlownSlot:
    """A flight's result and the contents of its files, which are empty if it was resumed."""

    scored: SeededFlight
    rows: bytes = b""
    surroundings: bytes = b""
    printed: bytes = b""


def fly(checkout: Checkout, policy_folder: Path, speed_factor: float, slot: Slot) -> FlownSlot:
    """Flies and scores one slot."""
    if not policy_folder.is_dir():
        advice = "--out must be a folder that all machines share"
        raise InputError(f"{policy_folder}: a worker cannot see it; {advice}")
    policy = _reused_policy(policy_folder, speed_factor)
    with closing(BulletSimulation(checkout, slot)) as simulation:
        rows, nearest_step, outcome, notes = _control_loop(simulation, policy)
        closest = _closest(simulation, rows, nearest_step)
        path = rows[:, _POSITION]
        focus = np.array(closest.position) if closest else path[-1]
        surroundings = _surroundings(simulation, path, focus)
    task, time, clearance = simulation.task, float(rows[-1, 0]), simulation.min_clearance
    target = target_time(math.dist(task.start, task.goal), task.search_radius)
    if policy.strikes.count:
        notes.append(f"{counted(policy.strikes.count, 'strike')}; the first {policy.strikes.first}")
    scored = SeededFlight(
        flight=f"{slot.name}.csv",
        environment=slot.environment,
        outcome=outcome,
        time=time,
        min_clearance=clearance,
        closest=closest,
        target_time=target,
        terms=score_episode(outcome, time, target, task.horizon, clearance, slot.environment),
        notes=tuple(notes),
        slot=slot.index,
        seed=slot.seed,
        strikes=policy.strikes.count,
        search_centre=simulation.search_centre,
        search_radius=float(task.search_radius),
    )
    table = _csv(rows, (*COLUMNS, *PAD_COLUMNS, "altitude"), "%.6f")
    return FlownSlot(scored, table, _csv(surroundings, ("x", "y"), "%.2f"), policy.printed())


def _control_loop(
    simulation: BulletSimulation, policy: PolicyProcess
) -> tuple[Floats, int | None, EpisodeEnd, list[str]]:
    """The loop. Returns the rows, the step of the least clearance, the outcome and notes."""
    rows, nearest_step = [[0.0, *simulation.row()]], None
    try:
        policy.reset()
        while simulation.ending is None:
            clearance = simulation.min_clearance
            simulation.step(policy.act(simulation.observation))
            if simulation.min_clearance < clearance:
                nearest_step = len(rows)
            rows.append([round(len(rows) * STEP, 6), *simulation.row()])
            report_share(rows[-1][0] / simulation.task.horizon)
    except PolicyError as error:
        policy.stop()
        return np.array(rows), nearest_step, error.ending, [str(error)]
    return np.array(rows), nearest_step, simulation.ending, []


def _closest(simulation: BulletSimulation, rows: Floats, step: int | None) -> ClosestPoint | None:
    if simulation.ending is EpisodeEnd.COLLISION:
        step, obstacle = -1, simulation.collision()
    elif step is None:
        return None
    else:
        obstacle = simulation.nearest(rows[step, _POSITION], rows[step, _ANGLES])
    return ClosestPoint(float(rows[step, 0]), tuple(rows[step, _POSITION].tolist()), *obstacle)


def _surroundings(simulation: BulletSimulation, path: Floats, focus: Floats) -> Floats:
    """(n, 2): what stood at the drone's height along its path. A whole map would hide it."""
    travelled = np.cumsum(np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1))
    marks = np.linspace(0, travelled[-1], min(int(travelled[-1]) + 1, _MAX_SCANS))
    hits = simulation.scan(focus, _RAYS_AT_FOCUS)
    for position in path[np.searchsorted(travelled, marks)]:
        hits += simulation.scan(position, _RAYS)
    return np.asarray(
        np.unique(np.round(np.reshape(hits, (-1, 2)) / _SCAN_GRID), axis=0) * _SCAN_GRID
    )


def _csv(rows: Floats, columns: Sequence[str], style: str) -> bytes:
    file = io.BytesIO()
    np.savetxt(file, rows, style, ",", header=",".join(columns), comments="")
    return file.getvalue()
