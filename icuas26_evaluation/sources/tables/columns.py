"""What a table's columns say, in the referee's units.

Each function raises ValueError with a message for the user.
"""

import re
from contextlib import suppress
from math import tau

import numpy as np

from icuas26_evaluation.common.arrays import Bools, Floats, Ints
from icuas26_evaluation.common.table import Table
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.common.values import as_number
from icuas26_evaluation.edges.samples import AGV
from icuas26_evaluation.settings.schema import FULL_VOLTAGE

POSITION = ("x", "y", "z")
_CLOCKS = ("t", "time", "timestamp", "stamp", "elapsed", "elapsed_time")
_TIME_UNITS = {"": 1, "_s": 1, "_sec": 1, "_ms": 1e3, "_us": 1e6, "_ns": 1e9}
_TICKS_A_SECOND = {
    **{clock + unit: ticks for unit, ticks in _TIME_UNITS.items() for clock in _CLOCKS},
    "seconds": 1,
    "sim_time": 1,
}
TIME_NAMES = tuple(_TICKS_A_SECOND)
_POSITION_FORMS = (
    "p{}",
    "pos_{}",
    "position_{}",
    "{}_pos",
    "{}_position",
    "pose_{}",
    "pose.position.{}",
    "field.pose.position.{}",
    "field.transform.translation.{}",
    "stateEstimate.{}",
    "kalman.state{}",
    "p_RS_R_{}",
    "t{}",
)
_QUATERNION_FORMS = (
    "quat_{}",
    "orientation_{}",
    "pose.orientation.{}",
    "field.pose.orientation.{}",
    "field.transform.rotation.{}",
    "stateEstimate.q{}",
    "q_RS_{}",
)
ALIASES = {
    **{form.format(axis): axis for form in _POSITION_FORMS for axis in "xyz"},
    **{form.format(axis): f"q{axis}" for form in _QUATERNION_FORMS for axis in "xyzw"},
}
"""As people, `rostopic echo -p`, cflib, EuRoC and TUM name the columns."""
AGENT_NAMES = (
    "agent",
    "agent_id",
    "uav",
    "uav_id",
    "drone",
    "drone_id",
    "robot",
    "robot_id",
    "vehicle",
    "vehicle_id",
    "name",
    "id",
)
QUATERNION = ("qx", "qy", "qz", "qw")
_ANGLES = ("roll", "pitch", "yaw")
_ANGLE_UNITS = ("_deg", "_degrees", "_rad", "_radians", "")
_PERCENT_NAMES = ("battery_percent", "battery_percentage", "battery_pct", "percentage")
_VOLT_NAMES = ("voltage", "battery_voltage", "battery_v", "vbat")
_BATTERY_NAMES = ("battery", "battery_level", *_PERCENT_NAMES, *_VOLT_NAMES)
_LIKE_ORIENTATION = re.compile(r"quat|orient|euler|roll|pitch|^rot|^[qr][xyzw0-4]$|^w$")
_LIKE_BATTERY = re.compile(r"batt|^v?bat|volt|^soc|^charge")
EXTRAS = (
    *QUATERNION,
    *(angle + unit for angle in _ANGLES for unit in _ANGLE_UNITS),
    *_BATTERY_NAMES,
    "sim_time",
)
"""The columns that a row may have beside its time, its agent and its position."""

_FULL_TURN = tau + 0.01
_ON_ITS_SIDE = 1.5  # rad
_STEEP = 0.7  # rad; a drone neither parks nor cruises at such a tilt
_NANOSECOND_DATES = 1e18, 4e18
_UNCLEAR_ANGLES = (
    "cannot tell the angles' unit; "
    "name the columns roll_deg, pitch_deg, yaw_deg, or end them in _rad"
)
_HIGHEST_VOLTAGE = FULL_VOLTAGE + 0.3


def times(table: Table) -> Floats:
    """Each row's seconds. EuRoC and ROS give a date in nanoseconds without saying so."""
    for name in TIME_NAMES:
        if name in table.columns:
            table.check_filled(name)
            values = table.columns[name]
            is_date = _NANOSECOND_DATES[0] < values[0] < _NANOSECOND_DATES[1]
            return values / (1e9 if is_date else _TICKS_A_SECOND[name])
    raise ValueError("needs the columns t, x, y, z, with t in seconds; no t found")


def agents(table: Table, only_uav: str) -> tuple[list[str], Ints]:
    """The agents' names, and each row's index into them. `CF-1` is cf_1, and so is a bare 1.

    A table that names no agent is of `only_uav`.
    """
    typed = next((table.texts[name] for name in AGENT_NAMES if name in table.texts), None)
    if typed is None:
        return [only_uav], np.zeros(len(table.lines), dtype=int)
    if "" in typed:
        raise ValueError(f"line {table.lines[typed.index('')]}: the agent is missing")
    indices: dict[str, int] = {}
    index_of = {
        spelling: indices.setdefault(_plain_name(spelling), len(indices))
        for spelling in dict.fromkeys(typed)
    }
    return list(indices), np.array([index_of[spelling] for spelling in typed])


def _plain_name(typed: str) -> str:
    with suppress(ValueError):
        return f"cf_{as_number(typed, 0, 1e9 - 1, whole=True)}"
    name = re.sub(r"[ -]+", "_", typed.lower().strip("/"))
    return AGV if re.fullmatch(r"[au]gv_?[01]?", name) else name


def positions(table: Table) -> Floats:
    """Shape (n, 3). NaN in a row that has only a battery."""
    return _together(table, POSITION)


def orientations(table: Table, agents: Ints, notes: list[str], choices: list[str]) -> Floats:
    """Quaternions, shape (n, 4). NaN where a row has none, or only a yaw."""
    if not table.columns.keys().isdisjoint(QUATERNION):
        quaternions = _together(table, QUATERNION)
        if table.texts or not _is_of_a_sensor(quaternions):
            return quaternions
        notes.append("The orientation is not upright, as a camera's is, so flips were not checked.")
        return np.full_like(quaternions, np.nan)
    names = [_angle_column(table, angle) for angle in _ANGLES]
    if table.columns.keys().isdisjoint(names[:2]):
        advice = "the orientation, use the names qx, qy, qz, qw or roll, pitch, yaw"
        notes += _unread_columns_note(table, _LIKE_ORIENTATION, advice)
        return np.full((len(table.lines), 4), np.nan)
    angles = _together(table, tuple(names))
    in_degrees = np.array(["_deg" in name for name in names])
    unitless = np.isin(names, _ANGLES)
    if unitless.any() and _are_degrees(np.nanmax(np.abs(angles), axis=0) * unitless):
        choices.append("The angles go past a full turn in radians, so they were read as degrees.")
        in_degrees |= unitless
    elif unitless[:2].all() and _tilts_impossibly(angles, agents, table):
        raise ValueError(_UNCLEAR_ANGLES)
    return _quaternions(np.where(in_degrees, np.radians(angles), angles))


def _angle_column(table: Table, angle: str) -> str:
    return next((angle + unit for unit in _ANGLE_UNITS if angle + unit in table.columns), angle)


def _quaternions(roll_pitch_yaw: Floats) -> Floats:
    """Written out, since scipy is slow to import."""
    half = roll_pitch_yaw.T / 2
    (cr, cp, cy), (sr, sp, sy) = np.cos(half), np.sin(half)
    x, y = sr * cp * cy - cr * sp * sy, cr * sp * cy + sr * cp * sy
    z, w = cr * cp * sy - sr * sp * cy, cr * cp * cy + sr * sp * sy
    return np.asarray(np.column_stack([x, y, z, w]))


def _are_degrees(largest: Floats) -> bool:
    """A tilt of 3 is a crash only in radians, and a yaw in radians may go on past a turn."""
    tilt, yaw = largest[:2].max(), largest[2]
    if yaw > _FULL_TURN and _ON_ITS_SIDE < tilt <= _FULL_TURN:
        raise ValueError(_UNCLEAR_ANGLES)
    return bool(largest.max() > _FULL_TURN)


def _tilts_impossibly(radians: Floats, agents: Ints, table: Table) -> bool:
    """Whether an agent starts or flies on its side, or turns over and yet ends upright.

    A trim of 2 degrees does so, if it is read as radians.
    """
    known = np.flatnonzero(~np.isnan(radians[:, 0]))
    known = known[np.argsort(times(table)[known], kind="stable")]
    for agent in np.unique(agents[known]):
        rows = known[agents[known] == agent]
        upright, heights = np.cos(radians[rows, :2]).prod(axis=1), table.columns["z"][rows]
        steep = upright < np.cos(_STEEP)
        aloft = steep[heights > max(heights[0], heights[-1]) + 0.2]
        if steep[0] or 2 * aloft.sum() > len(aloft) or upright.min() < 0 <= upright[-1]:
            return True
    return False


def _is_of_a_sensor(quaternions: Floats) -> bool:
    """TUM and EuRoC give the axes of a camera or an IMU, whose z is not up even at the start."""
    steep = 1 - 2 * (quaternions[:, :2] ** 2).sum(axis=1) < np.cos(_STEEP)
    return bool(steep[0] and steep.mean() > 0.5)


def batteries(table: Table, of_uav: Bools, notes: list[str]) -> tuple[Floats, str | None]:
    """Each row's level or NaN, and the mode that has its unit: percent in sim, else volts."""
    name = next((name for name in _BATTERY_NAMES if name in table.columns), "")
    levels = np.where(of_uav, table.columns.get(name, np.nan), np.nan)
    levels[levels < 0] = np.nan  # a driver's way to say that it does not know
    if np.isnan(levels).all():
        advice = "the battery's level, use the name battery"
        notes += _unread_columns_note(table, _LIKE_BATTERY, advice)
        return levels, None
    highest = np.nanmax(levels)
    if highest <= 1 or highest > 100 or (name in _VOLT_NAMES and highest > _HIGHEST_VOLTAGE):
        advice = "give percent, or the volts of one cell"
        raise ValueError(f"column {name}: its highest value is {highest:g}; {advice}")
    in_volts = highest <= _HIGHEST_VOLTAGE and name not in _PERCENT_NAMES
    return levels, "hardware" if in_volts else "sim"


def _unread_columns_note(table: Table, like: re.Pattern[str], advice: str) -> list[str]:
    """A note on columns that may hold what the table seems to lack."""
    known = {name.replace("_", "") for name in EXTRAS}
    unknown = shortlist([key for key in table.header if like.search(key) and key not in known])
    return [f"Columns that were not read: {unknown}. If that is {advice}."] if unknown else []


def _together(table: Table, names: tuple[str, ...]) -> Floats:
    """Columns of which a row has all or none."""
    if lacking := [name for name in names if name not in table.columns]:
        listed = ", ".join(names)
        raise ValueError(f"needs all of the columns {listed}, or none; no {lacking[0]} found")
    values: Floats = np.column_stack([table.columns[name] for name in names])
    empty = np.isnan(values)
    if (partial := empty.any(axis=1) & ~empty.all(axis=1)).any():
        row = int(partial.argmax())
        raise table.missing_value_error(row, names[empty[row].argmax()])
    return values
