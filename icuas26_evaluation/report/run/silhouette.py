"""The obstacles without the pads' shelves.

Every narrow overhang goes, wherever it is: cutting out only the pads would leave holes that show
where they were. The obstacles become two height maps, one of walls, which stand on the ground, and
one of overhangs. A morphological opening takes the narrow overhangs out of the second.
"""

from itertools import pairwise
from math import ceil

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.sources.recording.scenery import SitePlan

_MOST_CELLS_ACROSS = 1000
_BEYOND_THE_PAD = 0.7
"""Metres by which an overhang must be wider than any pad to be drawn, as a roof is."""


def without_shelves(boxes: Floats, site: SitePlan) -> Floats:
    """Boxes on the ground, in rows of low and high corner. They depend on no pad's place."""
    from scipy import ndimage  # slow to import, and only a world with pads needs it

    if not (len(boxes) and site.resolution and site.extent):
        return np.empty((0, 6))
    (origin, far), ground = np.array(site.extent)[:, :2], float(boxes[:, 2].min())
    cell = site.resolution * ceil((far - origin).max() / site.resolution / _MOST_CELLS_ACROSS)
    lows = np.floor((boxes[:, :2] - origin) / cell + 0.01).astype(int).clip(0, _MOST_CELLS_ACROSS)
    highs = np.ceil((boxes[:, 3:5] - origin) / cell - 0.01).astype(int).clip(0, _MOST_CELLS_ACROSS)
    walls, overhangs = np.full((2, *highs.max(axis=0) + 1), ground)
    for index in np.argsort(boxes[:, 2], kind="stable"):
        (x1, y1), (x2, y2) = lows[index], highs[index]
        bottom, top = boxes[index, 2], boxes[index, 5]
        below, above = walls[x1:x2, y1:y2], overhangs[x1:x2, y1:y2]
        supported = below >= bottom - site.resolution / 2
        np.maximum(below, top, out=below, where=supported)
        np.maximum(above, top, out=above, where=~supported)
    squares = [pad.square for pad in site.pads]
    widest = max(max(area.x_max - area.x_min, area.y_max - area.y_min) for area in squares)
    width = min(ceil((widest + _BEYOND_THE_PAD) / cell) + 2, max(walls.shape) + 1)
    roofs = ndimage.grey_opening(overhangs, size=width, mode="constant", cval=ground)
    rows = _columns(np.maximum(walls, roofs), ground)
    low_corners = np.column_stack([origin + rows[:, 0:2] * cell, np.full(len(rows), ground)])
    standing: Floats = np.column_stack([low_corners, origin + rows[:, 2:4] * cell, rows[:, 4]])
    return standing


def _columns(heights: Floats, ground: float) -> Floats:
    """Rows of x1, y1, x2, y2 in cells, and a height. Equal runs of neighbouring lines merge."""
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
