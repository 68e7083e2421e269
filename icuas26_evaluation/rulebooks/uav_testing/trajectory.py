"""A PX4 log's flight path, thinned as Aerialist thins it."""

import io
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyulog import ULog

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import MEGABYTE, read_bytes
from icuas26_evaluation.rulebooks.fields import MAX_MAGNITUDE

MAX_LOG_BYTES = 512 * MEGABYTE
MAX_MINUTES = 30
TOPIC = "vehicle_local_position"
_BIN_MICROSECONDS = 500_000
_FILE_HEADER_BYTES = 16
_MOST_RETURNS = 50
_MOST_DAMAGED_PLACES = 1_000_000


@dataclass(frozen=True)
class Trajectory:
    times: Floats
    points: Floats
    """(n, 3), from the first sample, with z up."""
    minutes: float
    notes: tuple[str, ...] = ()


def read_trajectory(path: Path) -> Trajectory:
    data = read_bytes(path, MAX_LOG_BYTES)
    samples, damaged = _read_samples(data, path)
    usable = (np.abs(samples[:, 1:]) <= MAX_MAGNITUDE).all(axis=1)
    notes = ["the log is damaged in places; what could be read was judged"] if damaged else []
    if not usable.all():
        notes.append(f"{int((~usable).sum())} of {len(usable)} samples hold no position and were left out")
    samples = samples[usable]
    if len(samples) < 2 or samples[-1, 0] == samples[0, 0]:
        raise InputError(f"{path}: has no positions: {TOPIC} holds fewer than two usable samples")
    if (np.diff(samples[:, 0]) < -_BIN_MICROSECONDS).any() or samples[-1, 0] < samples[0, 0]:
        raise InputError(f"{path}: the log is damaged: the time of {TOPIC} runs backwards")
    if not damaged and _stops_inside_a_message(data):
        seconds = (samples[-1, 0] - samples[0, 0]) / 1e6
        notes.append(f"the log is cut short after {seconds:.1f} s, so its distance and minutes are of that part only")
    trajectory = thin(samples[:, 0], samples[:, 1:] * (1, 1, -1), tuple(notes))
    if trajectory.minutes > MAX_MINUTES:
        raise InputError(f"{path}: lasts {trajectory.minutes:.1f} minutes, past the limit of {MAX_MINUTES}")
    return trajectory


def thin(microseconds: Floats, points: Floats, notes: tuple[str, ...] = ()) -> Trajectory:
    """Averages over the bins [0, 0.5], (0.5, 1], ... seconds, and skips the empty ones."""
    elapsed = np.maximum.accumulate(microseconds - microseconds[0])
    bins = np.maximum(np.ceil(elapsed / _BIN_MICROSECONDS), 1)
    _, firsts, sizes = np.unique(bins, return_index=True, return_counts=True)
    means = np.add.reduceat(np.column_stack([elapsed / 1e6, points - points[0]]), firsts) / sizes[:, None]
    return Trajectory(means[:, 0], means[:, 1:], float(elapsed[-1]) / 60e6, notes)


class _LoopGuard(io.BytesIO):
    """pyulog steps back to recover from damage, and near the end of a file it can do so for ever."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._returns: Counter[int] = Counter()

    def seek(self, offset: int, whence: int = 0) -> int:
        place = super().seek(offset, whence)
        self._returns[place] += 1
        if self._returns[place] > _MOST_RETURNS or len(self._returns) > _MOST_DAMAGED_PLACES:
            raise EOFError
        return place


def _stops_inside_a_message(data: bytes) -> bool:
    """pyulog drops half a last message without a word. Each is a size of two bytes, a type, and its content."""
    end = _FILE_HEADER_BYTES
    while end < len(data):
        end += 3 + int.from_bytes(data[end : end + 2], "little")
    return end > len(data)


def _read_samples(data: bytes, path: Path) -> tuple[Floats, bool]:
    """(n, 4): microseconds, north, east, down."""
    if not data.startswith(ULog.HEADER_BYTES):
        raise InputError(f"{path}: not a PX4 log: it does not start as a ULog file does")
    try:
        with redirect_stdout(io.StringIO()):  # pyulog prints its warnings, which would spoil --json
            log = ULog(_LoopGuard(data), [TOPIC])
    except Exception as error:  # pyulog raises whatever a damaged file leads it to
        raise InputError(f"{path}: the log is damaged and cannot be read") from error
    if not log.data_list:
        raise InputError(f"{path}: has no positions: {TOPIC} was not logged")
    columns = min(log.data_list, key=lambda instance: instance.multi_id).data
    for name in ("timestamp", "x", "y", "z"):
        if name not in columns:
            raise InputError(f"{path}: has no positions: {TOPIC} has no field {name}")
    with np.errstate(invalid="ignore"):
        samples = np.column_stack([columns[name].astype(np.float64) for name in ("timestamp", "x", "y", "z")])
    return samples, bool(log.file_corruption)
