"""The algebraic connectivity λ of a weighted graph of links, and its gradient."""

import math

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.practice.planning import DistanceField


def connectivity_gradient(
    points: Floats, field: DistanceField, reach: float, margin: float
) -> tuple[float, Floats]:
    """λ for (n, 3) points, and the gradient of log(λ) at each, which is zero if they are split.

    A link of length d whose line passes m from a wall weighs cos²(πd / 2 reach) min(m / margin, 1).
    With the Fiedler vector v, dλ is the sum over the links of (v_i - v_j)² d(weight).
    """
    count = len(points)
    lengths = np.linalg.norm(points[:, None] - points, axis=2)
    one, other = np.nonzero(np.triu(lengths < reach, 1))
    steps, lengths = points[other] - points[one], lengths[one, other]
    margins, shares, walls = field.sight(points[one], points[other], margin)
    angles = math.pi / 2 * lengths / reach
    weights = np.cos(angles) ** 2 * margins / margin
    adjacency = np.zeros((count, count))
    adjacency[one, other] = adjacency[other, one] = weights
    values, vectors = np.linalg.eigh(np.diag(adjacency.sum(axis=1)) - adjacency)
    gradient = np.zeros((count, 3))
    if values[1] < 1e-9:
        return 0.0, gradient

    # The gradients of log(weight): towards the other end, and away from the wall.
    together = steps * (math.pi / reach * np.tan(angles) / (lengths + 1e-9))[:, None]
    away = (points[one] + shares[:, None] * steps - walls) / (margins[:, None] ** 2 + 1e-9)
    away = np.where((margins < margin)[:, None], away * (1, 1, 0), 0.0)
    parts = (weights * (vectors[one, 1] - vectors[other, 1]) ** 2 / values[1])[:, None]
    np.add.at(gradient, one, parts * (together + (1 - shares[:, None]) * away))
    np.add.at(gradient, other, parts * (shares[:, None] * away - together))
    return float(values[1]), gradient
