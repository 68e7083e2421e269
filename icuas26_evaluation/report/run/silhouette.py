"""The obstacles without the pads' shelves.

Every narrow overhang goes, wherever it is: cutting out only the pads would leave holes that show where they were.
"""

from itertools import pairwise
from math import ceil

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.sources.recording.scenery import SitePlan

_MOST_CELLS_ACROSS = 1000
_BEYOND_THE_PAD = 0.7
"""Metres by which an overhang must be wider than any pad to be drawn, as a roof is."""


def without_shelves(boxes: Floats, site: SitePlan) -> Floats:
    """Upright boxes that stand on the ground, in rows of low and high corner. They depend on no pad's place."""
    if not (len(boxes) and site.resolution and site.extent):
        return np.empty((0, 6))
    (origin, far), ground = np.array(site.extent)[:, :2], float(boxes[:, 2].min())
    cell = site.resolution * ceil((far - origin).max() / site.resolution / _MOST_CELLS_ACROSS)
    lows = np.floor((boxes[:, :2] - origin) / cell + 0.01).astype(int).clip(0, _MOST_CELLS_ACROSS)
    highs = np.ceil((boxes[:, 3:5] - origin) / cell - 0.01).astype(int).clip(0, _MOST_CELLS_ACROSS)
    walls, overhangs = np.full((2, *highs.max(axis=0) + 1), ground)
    for index in np.argsort(boxes[:, 2], kind="stable"):
        (x1, y1), (x2, y2), bottom, top = lows[index], highs[index], boxes[index, 2], boxes[index, 5]
        below, above = walls[x1:x2, y1:y2], overhangs[x1:x2, y1:y2]
        supported = below >= bottom - site.resolution / 2
        np.maximum(below, top, out=below, where=supported)
        np.maximum(above, top, out=above, where=~supported)
    widest = max(
        max(each.square.x_max - each.square.x_min, each.square.y_max - each.square.y_min) for each in site.pads
    )
    roofs = _opened(overhangs, min(ceil((widest + _BEYOND_THE_PAD) / cell) + 2, max(walls.shape) + 1), ground)
    rows = _columns(np.maximum(walls, roofs), ground)
    standing = np.empty((len(rows), 6))
    standing[:, [0, 1]], standing[:, [3, 4]] = origin + rows[:, 0:2] * cell, origin + rows[:, 2:4] * cell
    standing[:, 2], standing[:, 5] = ground, rows[:, 4]
    return standing


def _opened(heights: Floats, width: int, ground: float) -> Floats:
    """Without the hills that are narrower than `width` cells. SciPy has this, but is slow to import."""
    heights = np.pad(heights, width - 1, constant_values=ground)
    for axis in (0, 1):
        heights = sliding_window_view(heights, width, axis).min(axis=-1)
    for axis in (0, 1):
        heights = sliding_window_view(heights, width, axis).max(axis=-1)
    return heights


def _columns(heights: Floats, ground: float) -> Floats:
    """Rows of x1, y1, x2, y2 in cells, and a height. Equal runs of neighbouring lines become one."""
    rows: list[list[float]] = []
    growing: dict[tuple[int, int, float], list[float]] = {}
    for x, line in enumerate(heights):
        edges = np.flatnonzero(np.diff(line, prepend=ground, append=ground)).tolist()
        runs = [(y1, y2, float(line[y1])) for y1, y2 in pairwise(edges) if line[y1] > ground]
        growing = {run: growing.get(run, []) for run in runs}
        for (y1, y2, height), row in growing.items():
            if not row:
                row.extend((x, y1, x, y2, height))
                rows.append(row)
            row[2] = x + 1
    return np.array(rows, dtype=np.float64).reshape(-1, 5)
