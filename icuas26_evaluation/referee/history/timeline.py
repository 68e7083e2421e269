"""A coarse history of the run, small enough for the JSON log however long the run is."""

import numpy as np

from icuas26_evaluation.record.measured import Timeline

_MOST_VALUES = 6000
_FEWEST_BUCKETS = 60


class TimelineBuilder:
    """Each bucket keeps its lowest value. When the buckets run out, neighbours are merged."""

    def __init__(self, uavs: tuple[str, ...], step: float) -> None:
        columns = 1 + 2 * len(uavs)
        self._uavs = uavs
        self._step = step
        self._half_tick = step / 2
        buckets = max(_FEWEST_BUCKETS, _MOST_VALUES // columns) // 2 * 2
        self._buckets = np.full((buckets, columns), np.nan)
        self._used = 0
        self._waiting: list[float] = []

    def add(
        self, time: float, fiedler: float, batteries: list[float], clearances: list[float]
    ) -> None:
        # A tick that comes a little early still belongs to its own bucket.
        self._waiting += time + self._half_tick, fiedler, *batteries, *clearances
        if len(self._waiting) > _MOST_VALUES:
            self._bucket_waiting()

    def _bucket_waiting(self) -> None:
        rows, self._waiting = np.array(self._waiting).reshape(-1, 1 + self._buckets.shape[1]), []
        while int(rows[-1, 0] / self._step) >= len(self._buckets):
            merged = np.fmin(self._buckets[0::2], self._buckets[1::2])
            self._buckets = np.concatenate([merged, np.full_like(merged, np.nan)])
            self._step *= 2
        indices, starts = np.unique((rows[:, 0] / self._step).astype(int), return_index=True)
        lowest = np.fmin.reduceat(rows[:, 1:], starts)
        self._buckets[indices] = np.fmin(self._buckets[indices], lowest)
        self._used = indices[-1] + 1

    def build(self) -> Timeline:
        if self._waiting:
            self._bucket_waiting()
        values = self._buckets[: self._used].T.round(3)
        with_nulls = np.where(np.isfinite(values), values, np.array(None))
        fiedler, *columns = map(tuple, with_nulls.tolist())
        batteries, clearances = columns[: len(self._uavs)], columns[len(self._uavs) :]
        return Timeline(
            self._step,
            fiedler,
            dict(zip(self._uavs, batteries, strict=True)),
            dict(zip(self._uavs, clearances, strict=True)),
        )
