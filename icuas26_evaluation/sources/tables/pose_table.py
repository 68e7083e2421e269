"""A table of `t, agent, x, y, z` as the referee sees it: who flew, and the ticks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.arrays import Floats, Ints
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_bytes
from icuas26_evaluation.common.table import Table, parse_table
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.edges.samples import (
    AGV,
    BASE,
    BATTERY,
    CLOCK,
    NO_VALUES,
    POSE,
    Notice,
    Tick,
)
from icuas26_evaluation.settings.schema import MAX_UAVS, UAV_NAME, Settings
from icuas26_evaluation.sources.request import Window, empty_window_error, in_window
from icuas26_evaluation.sources.roster import Roster, body_name, not_judged_notes, ordered_uavs
from icuas26_evaluation.sources.source import PoseFile
from icuas26_evaluation.sources.tables import columns
from icuas26_evaluation.sources.ticker import IGNORE, ROW, Rows, TopicRoute
from icuas26_evaluation.sources.units import TimedPath, check_units, slow_fall_times

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".tum")
MAX_TABLE_BYTES = 256 * MEGABYTE
_FARTHEST_TWIN = 0.5  # m between two rows of one UAV and one time, as when the times are rounded
_SMALLEST_JUMP = 0.1  # m, well above the noise of a pose in metres
_EARLIEST_DATE, _LATEST_DATE = 1e9, 4e9  # times in this range are seconds since 1970
_BLOCK = 8192
_SNIFFED_BYTES = 16384
_TUM_COLUMNS = ("t", *columns.POSITION, *columns.QUATERNION)
_TUM_START = re.compile(r"(#.*\n|\s)*([-+.\deE]+[ \t]+){7}[-+.\deE]+[ \t]*[\r\n]")
_TUM_COMMENT = "timestamp tx ty tz qx qy qz qw"
_UNCHECKED_CLOCK = (
    "The clock could not be checked: t was taken for physical time. "
    "If it is the wall clock of a slow simulator, add a column sim_time."
)


def is_table(path: Path) -> bool:
    """By its name. A text file of another name must also name the columns."""
    return (path.suffix.lower() in (".csv", ".tsv", ".tum") and path.is_file()) or has_pose_columns(
        path
    )


def has_pose_columns(path: Path) -> bool:
    """Whether a text file names a time and a position at its start, or is a TUM trajectory."""
    with suppress(OSError):
        if path.suffix.lower() in TABLE_SUFFIXES and path.is_file():
            with path.open(encoding="utf-8-sig", errors="ignore") as file:
                start = file.read(_SNIFFED_BYTES).replace("\0", "")
            return _names_columns(start) or bool(_TUM_START.match(start))
    return False


def _names_columns(start: str) -> bool:
    words = set(re.findall(r"\w+", start.lower()))
    joined = set(re.findall(r"\w+", _folded(start)))
    words |= {name for alias, name in columns.ALIASES.items() if _folded(alias) in joined}
    return words >= set(columns.POSITION) and not words.isdisjoint(columns.TIME_NAMES)


def _folded(text: str) -> str:
    return re.sub(r"[._]", "", text.lower())


def read_table(path: Path, settings: Settings, window: Window | None) -> "PoseTable":
    """A text file with a header that names its columns, or a TUM trajectory, which needs none."""
    data = read_bytes(path, MAX_TABLE_BYTES)
    start = data[:_SNIFFED_BYTES].decode("utf-8-sig", errors="ignore")
    if _TUM_START.match(start) and (_TUM_COMMENT in start or not _names_columns(start)):
        table = parse_table(data, path, _TUM_COLUMNS, needs_header=False)
        norms = np.linalg.norm([table.columns[name] for name in columns.QUATERNION], axis=0)
        if abs(np.median(norms) - 1) > 0.01:
            cause = f"its values are not TUM's {' '.join(_TUM_COLUMNS)}"
            raise InputError(f"{path}: {cause}; add a header that names the columns")
    else:
        table = parse_table(
            data,
            path,
            required=columns.POSITION,
            optional=(*columns.TIME_NAMES, *columns.AGENT_NAMES, *columns.EXTRAS),
            text=columns.AGENT_NAMES,
            sparse=(*columns.POSITION, *columns.EXTRAS),
            first_of=columns.TIME_NAMES[:-1],  # sim_time is also read beside another time
            aliases=columns.ALIASES,
            unit=" in metres, with z up",
        )
    if len(set(table.texts.get("id", ()))) == len(table.lines) > MAX_UAVS:
        del table.texts["id"]  # it counts the rows
    return PoseTable(path, table, settings, window)


class PoseTable(PoseFile):
    """The flight in a table whose columns have names that `columns` knows.

    Each line gives up to three rows: a pose, a battery's level and the simulator's time. Of the
    settings given for reading, only `uav_names` matters.
    """

    GAP_CAUSE = "The table has no rows, so nothing was judged,"

    def __init__(self, path: Path, table: Table, settings: Settings, window: Window | None) -> None:
        super().__init__()
        self.files = [path]
        try:
            if not len(table.lines):
                raise ValueError("has no rows")
            self._read(self._within(table, window) if window else table, settings.uav_names)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from error

    def _within(self, table: Table, window: Window) -> Table:
        times = columns.times(table)
        seconds = times - times.min()
        kept = in_window(seconds, window)
        if not kept.any():
            raise empty_window_error(self.files[0], window, seconds.max())
        if not kept.all():
            self.part = seconds[kept].min(), seconds[kept].max()
        return table.only_rows(kept, required=columns.POSITION)

    def _read(self, table: Table, chosen: tuple[str, ...]) -> None:
        times = columns.times(table)
        names, self._agents = columns.agents(table, chosen[0] if len(chosen) == 1 else "cf_1")
        as_chosen = {name.lower(): name for name in chosen}
        self._names = [as_chosen.get(name, name) for name in names]
        self.uavs = chosen or ordered_uavs(_uav_names(self._names), self.files[0])
        of_uav = np.isin(self._names, self.uavs)[self._agents]

        positions = columns.positions(table)
        orientations = columns.orientations(table, self._agents, self._notes, self.choices)
        self._poses = np.column_stack([positions, orientations])
        self._levels, self.suggested_mode = columns.batteries(table, of_uav, self._notes)
        self._clock = table.columns.get("sim_time", np.full(len(times), np.nan))
        self._present = ~np.isnan(np.column_stack([positions[:, 0], self._levels, self._clock]))
        self.row_count = int(self._present.sum())

        posed = of_uav & ~np.isnan(positions[:, 0])
        if not posed.any():
            wanted = shortlist(chosen) or "a UAV"
            raise ValueError(f"has no pose of {wanted}; its agents are {shortlist(names)}")
        _check_one_flight(table, times, self._agents, positions, np.flatnonzero(posed))
        in_order = np.flatnonzero(posed)[np.argsort(times[posed], kind="stable")]
        by_uav = in_order[np.argsort(self._agents[in_order], kind="stable")]
        tracks = np.split(by_uav, np.flatnonzero(np.diff(self._agents[by_uav])) + 1)
        self._tracks = [TimedPath(times[rows] - times.min(), positions[rows]) for rows in tracks]
        check_units(self._tracks)
        if not table.texts:
            _check_one_uav(positions[in_order])
        start = float(times.min())
        self.started_at = start if _EARLIEST_DATE < start < _LATEST_DATE else 0.0
        self._times = times - start
        judged = {*self.uavs, AGV, BASE}
        self._notes += not_judged_notes(name for name in self._names if name not in judged)

    def ticks(self, settings: Settings) -> Iterator[Tick]:
        """Raises InputError if the batteries are not in the unit of the settings' mode."""
        if self.suggested_mode not in (None, settings.mode):
            unit = "percent" if settings.hardware else "volts"
            cause = f"its batteries are in {unit}, which needs mode {self.suggested_mode}"
            raise InputError(f"{self.files[0]}: {cause}")
        if not settings.hardware and settings.clock != "wall" and np.isnan(self._clock).all():
            self._notes.append(_UNCHECKED_CLOCK)
            if falls := [time for track in self._tracks for time in slow_fall_times(track)]:
                self._doubts[Notice.SLOW_FALL] = min(falls)
        return super().ticks(settings)

    def _routes(self, settings: Settings) -> Iterator[TopicRoute]:
        """For each agent, where its poses, its batteries and its readings of the clock go."""
        roster = Roster(settings.uavs)
        for name in self._names:
            owner = roster.identify(name, own_topic=True) or roster.owner(name)
            pose = TopicRoute(*owner) if owner else IGNORE
            if name == AGV:
                pose = TopicRoute(POSE, settings.num_robots)
            yield pose
            yield TopicRoute(BATTERY, pose.agent) if pose.kind is POSE else IGNORE
            yield IGNORE if settings.hardware else TopicRoute(CLOCK)

    def _rows(self) -> Iterator[Rows]:
        order = np.argsort(self._times, kind="stable")
        for start in range(0, len(order), _BLOCK):
            lines = order[start : start + _BLOCK]
            rows = np.zeros((len(lines), 3), ROW)
            rows["time"] = self._times[lines, None]
            rows["topic"] = 3 * self._agents[lines, None] + np.arange(3)
            poses, batteries, clocks = rows["values"].swapaxes(0, 1)
            poses[:] = self._poses[lines]
            batteries[:] = clocks[:] = NO_VALUES
            batteries[:, 0], clocks[:, 0] = self._levels[lines], self._clock[lines]
            if len(present := np.flatnonzero(self._present[lines])):
                yield rows.take(present)


def _uav_names(agents: list[str]) -> list[str]:
    uavs = [name for name in agents if name not in (AGV, BASE)]
    if odd := [name[:60] for name in uavs if not UAV_NAME.fullmatch(name)]:
        raise ValueError(
            f"the agent {odd[0]!r} is neither AGV nor a name like cf_1; "
            "rename it, or leave it out with uav_names"
        )
    # Beside drones, an agent such as `beacon` may be anything, and is a stranger if it flies.
    return list(filter(body_name, uavs)) or uavs


def _check_one_flight(
    table: Table, times: Floats, agents: Ints, positions: Floats, rows: Ints
) -> None:
    """Two flights in one table would be sorted into one that jumps to and fro: a crash."""
    rows = rows[np.lexsort((times[rows], agents[rows]))]
    twins = np.flatnonzero((np.diff(times[rows]) == 0) & (np.diff(agents[rows]) == 0))
    first, second = rows[twins], rows[twins + 1]
    apart = np.abs(positions[first] - positions[second]).max(axis=1) > _FARTHEST_TWIN
    if apart.any():
        lines = f"lines {table.lines[first[apart][0]]} and {table.lines[second[apart][0]]}"
        advice = "give each flight a table of its own, and name its UAVs in a column agent"
        raise ValueError(f"{lines} put one UAV in two places at one time; {advice}")


def _check_one_uav(positions: Floats) -> None:
    """The rows of several UAVs, taken for one's, go to and fro."""
    steps = np.diff(positions, axis=0)
    reversals = (steps[1:] * steps[:-1]).sum(axis=1) < -(_SMALLEST_JUMP**2)
    if 2 * reversals.sum() > len(positions):
        raise ValueError("its rows jump between several UAVs; name them in a column agent")
