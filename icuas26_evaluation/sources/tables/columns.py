"""What a table's columns say, in the referee's units. Each function raises ValueError with a message for the user."""

import re
from contextlib import suppress
from itertools import chain
from math import tau

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Ints
from icuas26_evaluation.common.table import Table
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.common.values import as_number
from icuas26_evaluation.edges.samples import AGV
from icuas26_evaluation.settings.schema import FULL_VOLTAGE

POSITION = ("x", "y", "z")
TIME_NAMES = ("t", "time", "timestamp", "stamp", "t_s", "time_s", "t_sec", "time_sec", "seconds", "sim_time")
AGENT_NAMES = ("agent", "agent_id", "uav", "uav_id", "drone", "drone_id", "robot", "robot_id", "name", "id")
_QUATERNIONS = [tuple(stem + axis for axis in "xyzw") for stem in ("q", "quat_", "orientation_")]
_ANGLES = ("roll", "pitch", "yaw")
_ANGLE_UNITS = ("_deg", "_degrees", "_rad", "_radians", "")
_PERCENT_NAMES = ("battery_percent", "battery_percentage", "battery_pct", "percentage")
_VOLT_NAMES = ("voltage", "battery_voltage", "battery_v", "vbat")
_BATTERY_NAMES = ("battery", "battery_level", *_PERCENT_NAMES, *_VOLT_NAMES)
_LIKE_ORIENTATION = re.compile(r"quat|orient|euler|roll|pitch|^rot|^[qr][xyzw0-4]$|^w$")
_LIKE_BATTERY = re.compile(r"batt|^v?bat|volt|^soc|^charge")
MAY_HAVE_GAPS = (
    *POSITION,
    *chain(*_QUATERNIONS),
    *(angle + unit for angle in _ANGLES for unit in _ANGLE_UNITS),
    *_BATTERY_NAMES,
    "sim_time",
)

_FULL_TURN = tau + 0.01
_ON_ITS_SIDE = 1.5  # rad
_UNCLEAR_ANGLES = "cannot tell the angles' unit; name the columns roll_deg, pitch_deg, yaw_deg, or end them in _rad"
_HIGHEST_VOLTAGE = FULL_VOLTAGE + 0.3


def times(table: Table) -> Floats:
    """Each row's seconds."""
    for name in TIME_NAMES:
        if name in table.columns:
            if (empty := np.isnan(table.columns[name])).any():
                raise ValueError(f"line {table.lines[empty.argmax()]}, column {name}: the value is missing")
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
    with suppress(ValueError):
        return f"cf_{as_number(typed, 0, 1e9 - 1, whole=True)}"
    name = re.sub(r"[ -]+", "_", typed.lower().strip("/"))
    return AGV if re.fullmatch(r"[au]gv_?[01]?", name) else name


def positions(table: Table) -> Floats:
    """Shape (n, 3). NaN in a row that has only a battery."""
    return _together(table, POSITION)


def orientations(table: Table, agents: Ints, notes: list[str], choices: list[str]) -> Floats:
    """Quaternions, shape (n, 4). NaN where a row has none: a yaw alone does not say that a UAV was level."""
    for quaternion in _QUATERNIONS:
        if not table.columns.keys().isdisjoint(quaternion):
            return _together(table, quaternion)
    names = [next((angle + unit for unit in _ANGLE_UNITS if angle + unit in table.columns), angle) for angle in _ANGLES]
    if table.columns.keys().isdisjoint(names[:2]):
        notes += _passed_over(
            table, _LIKE_ORIENTATION, "the orientation, use the names qx, qy, qz, qw or roll, pitch, yaw"
        )
        return np.full((len(table.lines), 4), np.nan)
    angles = _together(table, tuple(names))
    in_degrees = np.array(["_deg" in name for name in names])
    unitless = np.isin(names, _ANGLES)
    if unitless.any() and _are_degrees(np.nanmax(np.abs(angles), axis=0) * unitless):
        choices.append("The angles go past a full turn in radians, so they were read as degrees.")
        in_degrees |= unitless
    elif unitless[:2].all() and _rights_itself(angles, agents, times(table)):
        raise ValueError(_UNCLEAR_ANGLES)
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
        raise ValueError(_UNCLEAR_ANGLES)
    return bool(largest.max() > _FULL_TURN)


def _rights_itself(radians: Floats, agents: Ints, seconds: Floats) -> bool:
    """Whether an agent turns over and yet ends upright, as one seems to that tilts by 2 degrees."""
    known = np.flatnonzero(~np.isnan(radians[:, 0]))
    known = known[np.argsort(seconds[known], kind="stable")]
    turned_over = np.cos(radians[known, :2]).prod(axis=1) < 0
    ends_so = np.zeros(agents.max() + 1, dtype=bool)
    ends_so[agents[known]] = turned_over  # of each agent, the last row counts
    return not ends_so[agents[known][turned_over]].all()


def batteries(table: Table, of_uav: Bools, notes: list[str]) -> tuple[Floats, str | None]:
    """Each row's level, NaN where it has none, and the mode whose unit that is: percent in sim, volts on hardware."""
    name = next((name for name in _BATTERY_NAMES if name in table.columns), "")
    levels = np.where(of_uav, table.columns.get(name, np.nan), np.nan)
    if np.isnan(levels).all():
        notes += _passed_over(table, _LIKE_BATTERY, "the battery's level, use the name battery")
        return levels, None
    highest = np.nanmax(levels)
    if highest <= 1 or highest > 100 or (name in _VOLT_NAMES and highest > _HIGHEST_VOLTAGE):
        raise ValueError(f"column {name}: its highest value is {highest:g}; give percent, or the volts of one cell")
    return levels, "hardware" if highest <= _HIGHEST_VOLTAGE and name not in _PERCENT_NAMES else "sim"


def _passed_over(table: Table, like: re.Pattern[str], advice: str) -> list[str]:
    """A note on columns that may hold what the table seems to lack."""
    known = {name.replace("_", "") for name in MAY_HAVE_GAPS}
    unknown = [key for key in table.header if like.search(key) and key not in known]
    return [f"Columns that were not read: {shortlist(unknown)}. If that is {advice}."] if unknown else []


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
