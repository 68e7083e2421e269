"""Dynamic time warping: the distance between two trajectories, and the average of several."""

import math
from collections.abc import Sequence

import numba
import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from icuas26_evaluation.common.arrays import Floats

GAMMA = 200.0


def dtw_distance(one: Floats, other: Floats) -> float:
    """The plain sum of 3-D distances along the best alignment, with unit steps and no window."""
    return float(_accumulate(cdist(one, other), 0.0)[-1, -1])


def average_trajectory(runs: Sequence[Floats]) -> Floats:
    """The soft-DTW barycentre (Cuturi and Blondel, 2017), started and stopped as in Aerialist."""
    if len(runs) == 1:
        return runs[0]
    shares = np.linspace(0, 1, max(map(len, runs)))
    stretched = [
        [np.interp(shares, np.linspace(0, 1, len(run)), axis) for axis in run.T] for run in runs
    ]
    start = np.mean(stretched, axis=0).T.ravel()
    best = minimize(
        _soft_cost,
        start,
        args=(runs,),
        method="L-BFGS-B",
        jac=True,
        tol=1e-3,
        options={"maxiter": 50},
    )
    return np.asarray(best.x).reshape(-1, 3)


def _soft_cost(flat: Floats, runs: Sequence[Floats]) -> tuple[float, Floats]:
    centre = flat.reshape(-1, 3)
    total, gradient = 0.0, np.zeros_like(centre)
    for run in runs:
        costs = cdist(centre, run, "sqeuclidean")
        forward = _accumulate(costs, GAMMA)
        backward = _accumulate(costs[::-1, ::-1].copy(), GAMMA)[::-1, ::-1]
        # The chance that an alignment pairs two samples. Both directions have paid for that pair.
        paired = np.exp((forward[-1, -1] + costs - forward - backward) / GAMMA)
        total += forward[-1, -1]
        gradient += 2 * (paired.sum(axis=1)[:, None] * centre - paired @ run)
    return total, gradient.ravel()


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _accumulate(costs: Floats, gamma: float) -> Floats:
    """The least cost of reaching each cell, or its soft minimum if `gamma` is above 0."""
    total = np.full((costs.shape[0] + 1, costs.shape[1] + 1), np.inf)
    total[0, 0] = 0.0
    for row in range(costs.shape[0]):
        for column in range(costs.shape[1]):
            a, b, c = total[row, column], total[row, column + 1], total[row + 1, column]
            least = min(a, b, c)
            if gamma > 0:
                weights = (
                    math.exp((least - a) / gamma)
                    + math.exp((least - b) / gamma)
                    + math.exp((least - c) / gamma)
                )
                least -= gamma * math.log(weights)
            total[row + 1, column + 1] = costs[row, column] + least
    reached: Floats = total[1:, 1:]
    return reached
