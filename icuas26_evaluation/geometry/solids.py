"""Closed surfaces as triangles, shape (n, 3, 3), wound so that their normals point out."""

from collections.abc import Sequence

import numpy as np

from icuas26_evaluation.arrays import Floats


def prism(outline: Sequence[tuple[float, float]], bottom: float, top: float) -> Floats:
    """An upright prism on a convex, anticlockwise outline."""
    low, high = ([(x, y, z) for x, y in outline] for z in (bottom, top))
    triangles = []
    for at in range(len(outline)):
        triangles += [(low[at - 1], low[at], high[at]), (low[at - 1], high[at], high[at - 1])]
        if at >= 2:
            triangles += [(high[0], high[at - 1], high[at]), (low[0], low[at], low[at - 1])]
    return np.array(triangles, dtype=np.float64)


def box(low: Sequence[float], high: Sequence[float]) -> Floats:
    return prism([(low[0], low[1]), (high[0], low[1]), (high[0], high[1]), (low[0], high[1])], low[2], high[2])
