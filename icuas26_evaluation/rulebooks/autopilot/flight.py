"""A recorded flight, at the simulator's rate or faster."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_bytes
from icuas26_evaluation.common.table import Table, parse_table
from icuas26_evaluation.rulebooks.autopilot.scene import FlightScene, read_scene
from icuas26_evaluation.rulebooks.fields import MAX_MAGNITUDE

STEP = 0.02
COLUMNS = ("t", "x", "y", "z", "roll", "pitch", "yaw", "vx", "vy", "vz")
PAD_COLUMNS = ("pad_x", "pad_y", "pad_z")
MAX_FLIGHT_BYTES = 64 * MEGABYTE
MAX_STEPS = 60_000
_LATEST_START = 1.0
_MAX_ANGLE = 2 * np.pi + 0.01
_START_TOLERANCE = 0.5
_MAX_PAD_DRIFT = 0.05


@dataclass(frozen=True)
class FlownPath:
    """One row for each step."""

    scene: FlightScene
    times: Floats
    positions: Floats
    angles: Floats
    """Roll, pitch and yaw, within half a turn."""
    velocities: Floats
    pads: Floats
    notes: list[str]


def read_flight(path: Path) -> FlownPath:
    """Its scene is the JSON file of the same name."""
    table = parse_table(read_bytes(path, MAX_FLIGHT_BYTES), path, COLUMNS, PAD_COLUMNS)
    _check_rows(table, path)
    scene_path = path.with_suffix(".json")
    if not scene_path.exists():
        raise InputError(f"{path}: its scene {scene_path} is missing")
    scene = read_scene(scene_path)
    rows = np.column_stack([*(table.columns[name] for name in COLUMNS), _pads(table, scene, path)])
    rows = rows[: np.searchsorted(rows[:, 0], scene.horizon) + 1]
    if len(rows) > MAX_STEPS:
        raise InputError(
            f"{path}: has {len(rows):,} rows within the horizon, past the limit of {MAX_STEPS:,}"
        )
    notes = []
    if (offset := float(np.linalg.norm(rows[0, 1:4] - scene.start))) > _START_TOLERANCE:
        notes.append(
            f"the flight begins {offset:.1f} m from its scene's start; is this the right scene?"
        )
    if (gap := float(np.diff(rows[:, 0]).max(initial=0))) > 1.5 * STEP:
        notes.append(
            f"rows are up to {gap:.3g} s apart; "
            "the steps between them were filled in along straight lines"
        )
        rows = _fill_gaps(rows, scene.horizon)
    angles = (rows[:, 4:7] + np.pi) % (2 * np.pi) - np.pi
    return FlownPath(scene, rows[:, 0], rows[:, 1:4], angles, rows[:, 7:10], rows[:, 10:], notes)


def _check_rows(table: Table, path: Path) -> None:
    times = table.columns["t"]
    if not len(times):
        raise InputError(f"{path}: has no positions, only a header")
    if not 0 <= times[0] <= _LATEST_START:
        cause = f"t is {times[0]:g}; it must be seconds from the episode's start"
        raise InputError(f"{path}: line {table.lines[0]}: {cause}")
    if (stalls := np.diff(times) <= 0).any():
        row = int(stalls.argmax()) + 1
        cause = f"t must rise, but {times[row]:g} follows {times[row - 1]:g}"
        raise InputError(f"{path}: line {table.lines[row]}: {cause}")
    for name, values in table.columns.items():
        limit, unit = (_MAX_ANGLE, " radians") if name in ("roll", "pitch") else (MAX_MAGNITUDE, "")
        if (beyond := np.abs(values) > limit).any():
            row = int(beyond.argmax())
            place = f"line {table.lines[row]}, column {name}"
            raise InputError(f"{path}: {place}: {values[row]:g}{unit} is out of range")


def _pads(table: Table, scene: FlightScene, path: Path) -> Floats:
    missing = [name for name in PAD_COLUMNS if name not in table.columns]
    if scene.moving_platform and missing:
        raise InputError(f"{path}: its scene has a moving pad, so it needs the column {missing[0]}")
    goals: Floats = np.broadcast_to(scene.goal, (len(table.lines), 3))
    pads: Floats = (
        goals if missing else np.column_stack([table.columns[name] for name in PAD_COLUMNS])
    )
    if not scene.moving_platform and np.ptp(pads, axis=0).max() > _MAX_PAD_DRIFT:
        raise InputError(f"{path}: its pad moves, but {scene.source} does not set moving_platform")
    return pads if scene.moving_platform else goals


def _fill_gaps(rows: Floats, horizon: float) -> Floats:
    times = rows[:, 0]
    ends = np.minimum(times[1:], horizon + STEP)
    between = [
        np.arange(start, end - STEP / 2, STEP)[1:].round(9)
        for start, end in zip(times, ends, strict=False)
    ]
    filled = np.unique(np.concatenate([times, *between]))
    smooth = np.column_stack([rows[:, :4], np.unwrap(rows[:, 4:7], axis=0), rows[:, 7:]])
    return np.array([np.interp(filled, times, column) for column in smooth.T]).T
