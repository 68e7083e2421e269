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
from icuas26_evaluation.edges.samples import AGV, BASE, BATTERY, CLOCK, POSE, STRANGER, Tick
from icuas26_evaluation.settings.schema import MAX_UAVS, UAV_NAME, Settings, uav_number
from icuas26_evaluation.sources.ros.names import is_stranger
from icuas26_evaluation.sources.tables import columns
from icuas26_evaluation.sources.ticker import IGNORED, ROW, Route, Rows, Ticker

MAX_TABLE_BYTES = 256 * MEGABYTE
_LONGEST_PERIOD = 5.0  # s between poses; a table with more has its time in another unit
_FARTHEST_TWIN = 0.5  # m between two rows of one UAV and one time, as when the times are rounded
_DATES = (1e9, 4e9)  # times in this range are seconds since 1970
_BLOCK = 8192
_SNIFFED_BYTES = 16384


def is_table(path: Path) -> bool:
    """By its name. A text file of another name must also name the columns."""
    return (path.suffix.lower() in (".csv", ".tsv") and path.is_file()) or has_pose_columns(path)


def has_pose_columns(path: Path) -> bool:
    """Whether a text file names a time, x, y and z at its start."""
    with suppress(OSError):
        if path.suffix.lower() in (".csv", ".tsv", ".txt", ".dat") and path.is_file():
            with path.open(errors="ignore") as file:
                words = set(re.findall(r"\w+", file.read(_SNIFFED_BYTES).lower().replace("\0", "")))
            return words >= set(columns.POSITION) and not words.isdisjoint(columns.TIME_NAMES)
    return False


class PoseTable:
    """A table that has been read, and waits for the settings to be judged with. Of those given, `uav_names` matters."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.files = [path]
        self.choices: list[str] = []
        self._notes: list[str] = []
        self._ticker: Ticker | None = None
        optional = (*columns.TIME_NAMES, *columns.AGENT_NAMES, *columns.MAY_HAVE_GAPS[len(columns.POSITION) :])
        data = read_bytes(path, MAX_TABLE_BYTES)
        table = parse_table(
            data,
            path,
            columns.POSITION,
            optional,
            text=columns.AGENT_NAMES,
            sparse=columns.MAY_HAVE_GAPS,
            first_of=columns.TIME_NAMES[:-1],
        )
        del data
        try:
            self._take(table, settings.uav_names)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from error

    def ticks(self, settings: Settings) -> Iterator[Tick]:
        """Raises InputError if the batteries are not in the unit of the settings' mode."""
        if self.suggested_mode not in (None, settings.mode):
            unit = "percent" if settings.hardware else "volts"
            raise InputError(f"{self.files[0]}: its batteries are in {unit}, which needs mode {self.suggested_mode}")
        self._ticker = Ticker(settings, list(self._routes(settings)))
        return self._ticker.ticks(self._blocks())

    @property
    def progress(self) -> float:
        """The share of the rows that `ticks` has given out."""
        return self._ticker.rows_done / int(self._present.sum()) if self._ticker else 0.0

    @property
    def notes(self) -> list[str]:
        """Sentences for the user. Gaps are among them as far as `ticks` has come."""
        gaps = shortlist([str(gap) for gap in self._ticker.gaps]) if self._ticker else ""
        return [*self._notes, *([f"The table has no rows, so nothing was judged, for {gaps}."] if gaps else [])]

    def _take(self, table: Table, chosen: tuple[str, ...]) -> None:
        if not len(table.lines):
            raise ValueError("has no rows")
        times = columns.times(table)
        names, self._agents = columns.agents(table)
        as_chosen = {name.lower(): name for name in chosen}
        self._names = [as_chosen.get(name, name) for name in names]
        self.uavs = chosen or _uavs_among(self._names)
        of_uav = np.isin(self._names, self.uavs)[self._agents]
        self._poses = np.column_stack(
            [columns.positions(table), columns.orientations(table, self._agents, self._notes, self.choices)]
        )
        self._levels, self.suggested_mode = columns.batteries(table, of_uav, self._notes)
        self._clock = table.columns.get("sim_time", np.full(len(times), np.nan))
        self._present = ~np.isnan(np.column_stack([self._poses[:, 0], self._levels, self._clock]))
        posed = of_uav & self._present[:, 0]
        if not posed.any():
            raise ValueError(f"has no pose of {shortlist([*chosen]) or 'a UAV'}; its agents are {shortlist(names)}")
        _check_seconds(times[posed & (self._agents == self._agents[posed][0])])
        _check_one_flight(table, times, self._agents, self._poses[:, :3], np.flatnonzero(posed))
        self.started_at = float(times.min()) if _DATES[0] < times.min() < _DATES[1] else 0.0
        self._times = times - times.min()
        if others := [name for name in self._names if name not in (*self.uavs, AGV, BASE)]:
            self._notes.append(f"Not judged as UAVs: {shortlist(others)}. The setting uav_names chooses the UAVs.")

    def _routes(self, settings: Settings) -> Iterator[Route]:
        """For each agent, where its poses, its batteries and its readings of the clock go."""
        agents = {name: agent for agent, name in enumerate((*settings.uavs, AGV))}
        for name in self._names:
            if name in agents:
                yield from ((POSE, agents[name]), (BATTERY, agents[name]))
            else:
                is_uav = name in self.uavs or is_stranger(name, settings.uavs)
                yield from ((STRANGER, uav_number(name)) if is_uav else (IGNORED, 0), (IGNORED, 0))
            yield IGNORED if settings.hardware else CLOCK, 0

    def _blocks(self) -> Iterator[Rows]:
        order = np.argsort(self._times, kind="stable")
        for start in range(0, len(order), _BLOCK):
            block = order[start : start + _BLOCK]
            rows = np.zeros((len(block), 3), ROW)
            rows["time"] = self._times[block, None]
            rows["topic"] = 3 * self._agents[block, None] + np.arange(3)
            values = rows["values"]
            values[:, 0], values[:, 1:, 3:] = self._poses[block], np.nan
            values[:, 1, 0], values[:, 2, 0] = self._levels[block], self._clock[block]
            if len(present := np.flatnonzero(self._present[block])):
                yield rows.take(present)


def _uavs_among(names: list[str]) -> tuple[str, ...]:
    uavs = [name for name in names if name not in (AGV, BASE)]
    if len(uavs) > MAX_UAVS:
        raise ValueError(f"has {len(uavs)} UAVs, over the limit of {MAX_UAVS}")
    if odd := [name[:60] for name in uavs if not UAV_NAME.fullmatch(name)]:
        raise ValueError(
            f"the agent {odd[0]!r} is neither AGV nor a name that ends in a number, like cf_1; "
            "rename it, or leave it out with uav_names"
        )
    return tuple(sorted(uavs, key=lambda name: (uav_number(name), name)))


def _check_one_flight(table: Table, times: Floats, agents: Ints, positions: Floats, rows: Ints) -> None:
    """Two flights in one table would be sorted into one that jumps to and fro, which is a crash."""
    rows = rows[np.lexsort((times[rows], agents[rows]))]
    twins = np.flatnonzero((np.diff(times[rows]) == 0) & (np.diff(agents[rows]) == 0))
    first, second = rows[twins], rows[twins + 1]
    if (apart := np.abs(positions[first] - positions[second]).max(axis=1) > _FARTHEST_TWIN).any():
        lines = f"lines {table.lines[first[apart][0]]} and {table.lines[second[apart][0]]}"
        raise ValueError(f"{lines} put one UAV in two places at one time; give each flight a table of its own")


def _check_seconds(times: Floats) -> None:
    steps = np.diff(np.unique(times))
    if len(steps) and (period := np.median(steps)) >= _LONGEST_PERIOD:
        raise ValueError(f"its poses are {period:g} apart in t, which must be in seconds and step by less than 5")
