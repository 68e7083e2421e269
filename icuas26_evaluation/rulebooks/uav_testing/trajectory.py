"""A PX4 log's flight path, thinned as Aerialist thins it, and the times with no position."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.rulebooks.uav_testing.ulog import TOPIC, LoggedPositions, read_positions

MAX_MINUTES = 30
UNFINISHED = "the log does not show the mission flown to its end and the landing"
_BIN_MICROSECONDS = 500_000
_BRIDGED_MICROSECONDS = 2_000_000  # a straight line stands in for this much
_GROUND_DRIFT = 2.0  # metres by which a landed drone's estimate may wander


@dataclass(frozen=True)
class LogDropout:
    """Seconds in which the drone may have flown and the log gives no position."""

    start: float
    end: float
    cause: str

    def __str__(self) -> str:
        return f"there is no position from {self.start:.1f} to {self.end:.1f} s ({self.cause})"


@dataclass(frozen=True)
class Trajectory:
    """A flight. Times and points count from its first position."""

    times: Floats
    points: Floats
    """(n, 3), with z up."""
    minutes: float
    notes: tuple[str, ...] = ()
    dropouts: tuple[LogDropout, ...] = ()
    finished: bool = True
    """Whether the positions go on to the landing that ends the mission."""


def read_trajectory(path: Path) -> Trajectory:
    """The flight in a PX4 log, from the samples that hold a position."""
    logged = read_positions(path)
    usable = logged.usable
    stamps = logged.microseconds[usable]
    if len(stamps) < 2 or stamps[-1] == stamps[0]:
        cause = "" if usable.all() else f" ({logged.faults[~usable][0]})"
        raise InputError(
            f"{path}: has no positions: {TOPIC} holds fewer than two usable samples{cause}"
        )
    if (np.diff(stamps) < -_BIN_MICROSECONDS).any() or stamps[-1] < stamps[0]:
        raise InputError(f"{path}: the log is damaged: the time of {TOPIC} runs backwards")

    trajectory = thin(stamps, logged.points[usable])
    # A shorter flight scores more, so the time without a position counts too.
    minutes = max(trajectory.minutes, (logged.microseconds[-1] - logged.microseconds[0]) / 60e6)
    if minutes > MAX_MINUTES:
        raise InputError(f"{path}: lasts {minutes:.1f} minutes, past the limit of {MAX_MINUTES}")

    dropouts = tuple(_dropouts(logged))
    if dropouts and dropouts[0].start < 0:
        raise InputError(
            f"{path}: the drone takes off before it has a position ({dropouts[0].cause}), "
            "so its path cannot be placed among the obstacles"
        )
    finished = logged.end is not None and logged.end - stamps[-1] <= _BRIDGED_MICROSECONDS
    trajectory = replace(trajectory, minutes=minutes, dropouts=dropouts, finished=bool(finished))
    return replace(trajectory, notes=tuple(_notes(logged, trajectory)))


def thin(microseconds: Floats, points: Floats) -> Trajectory:
    """Averages over the bins [0, 0.5], (0.5, 1], ... seconds, and skips the empty ones."""
    elapsed = np.maximum.accumulate(microseconds - microseconds[0])
    bins = np.maximum(np.ceil(elapsed / _BIN_MICROSECONDS), 1)
    _, firsts, sizes = np.unique(bins, return_index=True, return_counts=True)
    samples = np.column_stack([elapsed / 1e6, points - points[0]])
    means = np.add.reduceat(samples, firsts) / sizes[:, None]
    return Trajectory(means[:, 0], means[:, 1:], float(elapsed[-1]) / 60e6)


def _dropouts(logged: LoggedPositions) -> Iterator[LogDropout]:
    usable = np.flatnonzero(logged.usable)
    seconds = (logged.microseconds - logged.microseconds[usable[0]]) / 1e6
    points = np.nan_to_num(logged.points, posinf=0.0, neginf=0.0)
    heights = np.abs(points[:, 2] - points[usable[0], 2])

    edges = np.union1d(usable, [0, len(seconds) - 1])
    for edge in np.flatnonzero(np.diff(logged.microseconds[edges]) > _BRIDGED_MICROSECONDS):
        first, last = edges[edge], edges[edge + 1]
        faults = [fault for fault in logged.faults[first : last + 1] if fault]
        between_positions = logged.usable[first] and logged.usable[last]
        moved = between_positions and np.linalg.norm(points[last] - points[first]) > _GROUND_DRIFT
        if moved or heights[first : last + 1].max() > _GROUND_DRIFT:
            yield LogDropout(
                seconds[first], seconds[last], faults[0] if faults else "nothing was logged"
            )


def _notes(logged: LoggedPositions, trajectory: Trajectory) -> Iterator[str]:
    if logged.damaged:
        yield "the log is damaged in places; what could be read was judged"
    if left_out := np.count_nonzero(~logged.usable):
        yield f"{left_out} of {len(logged.faults)} samples hold no position and were left out"
    if logged.cut_short:
        yield f"the log is cut short after {trajectory.minutes * 60:.1f} s"
    if not trajectory.finished:
        yield f"{UNFINISHED}, so its distance and minutes are of a part only"
    yield from map(str, trajectory.dropouts)
