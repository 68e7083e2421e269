"""A coarse history of the run, small enough for the JSON log however long the run is."""

from typing import Any

import numpy as np

_MOST_VALUES = 6000
_FEWEST_BUCKETS = 60


class Timeline:
    """Each bucket keeps the lowest value in it. When the buckets run out, neighbours are merged."""

    def __init__(self, uavs: tuple[str, ...], step: float) -> None:
        columns = 1 + 2 * len(uavs)
        self._uavs = uavs
        self._step = step
        self._buckets = np.full((max(_FEWEST_BUCKETS, _MOST_VALUES // columns) // 2 * 2, columns), np.nan)
        self._used = 0

    def add(self, time: float, fiedler: float, batteries: list[float], clearances: list[float]) -> None:
        while (index := int(time / self._step + 1e-6)) >= len(self._buckets):
            merged = np.fmin(self._buckets[0::2], self._buckets[1::2])
            self._buckets = np.concatenate([merged, np.full_like(merged, np.nan)])
            self._step *= 2
        self._buckets[index] = np.fmin(self._buckets[index], [fiedler, *batteries, *clearances])
        self._used = index + 1

    def measured(self) -> dict[str, Any]:
        values = self._buckets[: self._used].T.round(3)
        fiedler, *columns = np.where(np.isfinite(values), values, np.array(None)).tolist()
        return {
            "step": self._step,
            "fiedler": fiedler,
            "battery": dict(zip(self._uavs, columns[: len(self._uavs)], strict=True)),
            "clearance": dict(zip(self._uavs, columns[len(self._uavs) :], strict=True)),
        }
