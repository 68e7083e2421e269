"""What a table's columns say, in the referee's units. Each function raises ValueError with a message for the user."""

import re
from math import tau

import numpy as np
from numpy.typing import NDArray

from icuas26_evaluation.arrays import Floats, Ints
from icuas26_evaluation.edges.samples import AGV
from icuas26_evaluation.inputs.table import Table
from icuas26_evaluation.settings.schema import FULL_VOLTAGE

POSITION = ("x", "y", "z")
TIME_NAMES = ("t", "time", "timestamp", "stamp")
AGENT_NAMES = ("agent", "uav", "drone", "robot", "name", "id")
_QUATERNION = ("qx", "qy", "qz", "qw")
_ANGLES = ("roll", "pitch", "yaw")
_ANGLE_UNITS = ("_deg", "_degrees", "_rad", "")
_BATTERY_NAMES = ("battery", "battery_percent", "battery_percentage", "percentage", "voltage", "battery_voltage")
MAY_HAVE_GAPS = (
    *POSITION,
    *_QUATERNION,
    *(angle + unit for angle in _ANGLES for unit in _ANGLE_UNITS),
    *_BATTERY_NAMES,
    "sim_time",
)

_FULL_TURN = tau + 0.01
_ON_ITS_SIDE = 1.5  # rad
_HIGHEST_VOLTAGE = FULL_VOLTAGE + 0.3


def times(table: Table) -> Floats:
    """Each row's seconds."""
    for name in TIME_NAMES:
        if name in table.columns:
            return table.columns[name]
    raise ValueError("needs the columns t, agent, x, y, z, with t in seconds; no t found")


def agents(table: Table) -> tuple[list[str], Ints]:
    """The agents' names, and each row's index into them. `CF-1` is cf_1, and so is a bare 1."""
    typed = next((table.texts[name] for name in AGENT_NAMES if name in table.texts), None)
    if typed is None:
        raise ValueError("needs the columns t, agent, x, y, z; no agent found")
    if "" in typed:
        raise ValueError(f"line {table.lines[typed.index('')]}: the agent is missing")
    indices: dict[str, int] = {}
    index_of = {each: indices.setdefault(_plain_name(each), len(indices)) for each in dict.fromkeys(typed)}
    return list(indices), np.array([index_of[each] for each in typed])


def _plain_name(typed: str) -> str:
    name = re.sub(r"[ -]+", "_", typed.lower().strip("/"))
    if number := re.fullmatch(r"(\d{1,9})([.,]0)?", name):
        return f"cf_{int(number[1])}"
    return AGV if re.fullmatch(r"[au]gv_?[01]?", name) else name


def positions(table: Table) -> Floats:
    """Shape (n, 3). NaN in a row that has only a battery."""
    return _together(table, POSITION)


def orientations(table: Table, notes: list[str]) -> Floats:
    """Quaternions, shape (n, 4). NaN where a row has none: a yaw alone does not say that a UAV was level."""
    if not table.columns.keys().isdisjoint(_QUATERNION):
        return _together(table, _QUATERNION)
    names = [next((angle + unit for unit in _ANGLE_UNITS if angle + unit in table.columns), angle) for angle in _ANGLES]
    if table.columns.keys().isdisjoint(names[:2]):
        return np.full((len(table.lines), 4), np.nan)
    angles = _together(table, tuple(names))
    in_degrees = np.array(["_deg" in name for name in names])
    unitless = np.isin(names, _ANGLES)
    if unitless.any() and _are_degrees(np.nanmax(np.abs(angles), axis=0) * unitless):
        notes.append("The angles go past a full turn in radians, so they were read as degrees.")
        in_degrees |= unitless
    half = np.where(in_degrees, np.radians(angles), angles).T / 2
    (cr, cp, cy), (sr, sp, sy) = np.cos(half), np.sin(half)
    quaternions: Floats = np.column_stack(
        [
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        ]
    )
    return quaternions


def _are_degrees(largest: Floats) -> bool:
    """A tilt of 3 is nothing in degrees and a crash in radians, and a yaw in radians may be counted on past a turn."""
    tilt, yaw = largest[:2].max(), largest[2]
    if yaw > _FULL_TURN and _ON_ITS_SIDE < tilt <= _FULL_TURN:
        raise ValueError("cannot tell the angles' unit; name the columns roll_deg, pitch_deg, yaw_deg, or end in _rad")
    return bool(largest.max() > _FULL_TURN)


def batteries(table: Table, of_uav: NDArray[np.bool_]) -> tuple[Floats, str | None]:
    """Each row's level, NaN where it has none, and the mode whose unit that is: percent in sim, volts on hardware."""
    name = next((name for name in _BATTERY_NAMES if name in table.columns), "")
    levels = np.where(of_uav, table.columns.get(name, np.nan), np.nan)
    if np.isnan(levels).all():
        return levels, None
    highest = np.nanmax(levels)
    if highest <= 1 or highest > 100 or ("voltage" in name and highest > _HIGHEST_VOLTAGE):
        raise ValueError(f"column {name}: its highest value is {highest:g}; give percent, or the volts of one cell")
    return levels, "hardware" if highest <= _HIGHEST_VOLTAGE and "percent" not in name else "sim"


def _together(table: Table, names: tuple[str, ...]) -> Floats:
    """Columns of which a row has all or none."""
    if lacking := [name for name in names if name not in table.columns]:
        raise ValueError(f"needs all of the columns {', '.join(names)}, or none; no {lacking[0]} found")
    values: Floats = np.column_stack([table.columns[name] for name in names])
    empty = np.isnan(values)
    if (partial := empty.any(axis=1) & ~empty.all(axis=1)).any():
        row = partial.argmax()
        raise ValueError(f"line {table.lines[row]}, column {names[empty[row].argmax()]}: the value is missing")
    return values
