"""The positions in a PX4 log, as they were logged, and whether it shows the mission's end."""

import io
from collections import Counter
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyulog import ULog

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_bytes
from icuas26_evaluation.rulebooks.fields import MAX_MAGNITUDE

MAX_LOG_BYTES = 512 * MEGABYTE
TOPIC = "vehicle_local_position"
_MISSION, _LANDED = "mission_result", "vehicle_land_detected"
_TOUCHDOWN_HEIGHT = 0.5  # metres from the start's height
_FIELDS = ("timestamp", "x", "y", "z")
_VALID_FLAGS = ("xy_valid", "z_valid")
_FILE_HEADER_BYTES = 16
_MAX_SEEKS_TO_ONE_PLACE = 50
_MAX_DAMAGED_PLACES = 1_000_000


@dataclass(frozen=True)
class LoggedPositions:
    """Every sample of the topic, usable or not."""

    microseconds: Floats
    points: Floats
    """(n, 3), with z up."""
    usable: Bools
    faults: NDArray[np.str_]
    """For a message: why each sample that is not usable holds no position."""
    damaged: bool
    cut_short: bool
    end: float | None
    """The microsecond of the landing that ends the mission, if the log shows one."""


def read_positions(path: Path) -> LoggedPositions:
    """Reads each topic's first instance."""
    data = read_bytes(path, MAX_LOG_BYTES)
    log = _parse(data, path)
    instances = sorted(log.data_list, key=lambda instance: -instance.multi_id)
    topics = {instance.name: instance.data for instance in instances}
    if TOPIC not in topics:
        raise InputError(f"{path}: has no positions: {TOPIC} was not logged")

    columns = topics[TOPIC]
    for name in _FIELDS:
        if name not in columns:
            raise InputError(f"{path}: has no positions: {TOPIC} has no field {name}")
    with np.errstate(invalid="ignore"):
        samples = np.column_stack([columns[name].astype(np.float64) for name in _FIELDS])
        points = samples[:, 1:] * (1, 1, -1)

    # PX4 goes on logging numbers, often zeros, when its estimator has no position.
    checks = {f"{flag} is false": columns[flag] == 0 for flag in _VALID_FLAGS if flag in columns}
    checks["x, y or z is not a usable number"] = ~(np.abs(points) <= MAX_MAGNITUDE).all(axis=1)
    usable = ~np.logical_or.reduce(list(checks.values()))
    faults = np.select(list(checks.values()), list(checks), default="")

    damaged = bool(log.file_corruption)
    cut_short = not damaged and _stops_inside_a_message(data)
    end = _landing(topics.get(_LANDED, {}), samples[usable], cut_short)
    if not _flew_last_item(topics.get(_MISSION, {})):
        end = None
    return LoggedPositions(samples[:, 0], points, usable, faults, damaged, cut_short, end)


def _landing(detector: Mapping[str, Floats], samples: Floats, cut_short: bool) -> float | None:
    """When the drone landed for good. A log with no land detector must end at its first height."""
    if {"timestamp", "landed"} <= detector.keys():
        landings = detector["timestamp"][1:][np.diff(detector["landed"].astype(int)) > 0]
        return float(landings[-1]) if len(landings) and detector["landed"][-1] else None
    if cut_short or not len(samples) or abs(samples[-1, 3] - samples[0, 3]) > _TOUCHDOWN_HEIGHT:
        return None
    return float(samples[-1, 0])


def _flew_last_item(result: Mapping[str, Floats]) -> bool:
    """True with no mission. `finished` is not enough: PX4 also sets it after an ordered landing."""
    if not result or not np.any(total := result.get("seq_total", 1)):
        return True
    return bool(np.any(result.get("finished", 0) * (result.get("seq_reached", 0) + 1 >= total)))


def _parse(data: bytes, path: Path) -> ULog:
    if not data.startswith(ULog.HEADER_BYTES):
        raise InputError(f"{path}: not a PX4 log: it does not start as a ULog file does")
    try:
        with redirect_stdout(io.StringIO()):  # pyulog prints its warnings, which would spoil --json
            return ULog(_LoopGuard(data), [TOPIC, _MISSION, _LANDED])
    except Exception as error:  # pyulog raises whatever a damaged file leads it to
        raise InputError(f"{path}: the log is damaged and cannot be read") from error


class _LoopGuard(io.BytesIO):
    """Stops pyulog, which steps back to recover from damage and can do so for ever."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._seeks: Counter[int] = Counter()

    def seek(self, offset: int, whence: int = 0) -> int:
        place = super().seek(offset, whence)
        self._seeks[place] += 1
        if self._seeks[place] > _MAX_SEEKS_TO_ONE_PLACE or len(self._seeks) > _MAX_DAMAGED_PLACES:
            raise EOFError
        return place


def _stops_inside_a_message(data: bytes) -> bool:
    """pyulog drops half a last message silently. Each has a 2-byte size, a type and content."""
    end = _FILE_HEADER_BYTES
    while end < len(data):
        end += 3 + int.from_bytes(data[end : end + 2], "little")
    return end > len(data)
