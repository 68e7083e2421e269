"""Means, shares and the bootstrap's statistics, with 95% confidence intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, variance

import numpy as np
from scipy.special import betaincinv, stdtrit

from icuas26_evaluation.common.arrays import Floats

_TAIL = 0.025
_ROUNDING = 1e-9
_RESAMPLES = 2000
_VALUES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Estimate:
    """One value, or equal ones, say nothing of the spread, and so have no interval."""

    mean: float
    low: float | None = None
    high: float | None = None

    @property
    def excludes_zero(self) -> bool:
        """For a difference, whether the runs settle its sign."""
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)

    def within(self, least: float, most: float) -> "Estimate":
        """The interval without the values that cannot be."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.mean, max(self.low, least), min(self.high, most))


def mean_of(values: Sequence[float]) -> Estimate:
    """Student's interval, for independent values."""
    return _student(fmean(values), _variance_of_mean(values), len(values) - 1)


def difference_of(values: Sequence[float], others: Sequence[float]) -> Estimate:
    """Welch's interval, for runs that have no partners."""
    mean = fmean(values) - fmean(others)
    ours, theirs = _variance_of_mean(values), _variance_of_mean(others)
    if not (ours or theirs) or min(len(values), len(others)) < 2:
        return Estimate(mean)
    freedom = (ours + theirs) ** 2 / (ours**2 / (len(values) - 1) + theirs**2 / (len(others) - 1))
    return _student(mean, ours + theirs, freedom)


def share_of(values: Sequence[float]) -> Estimate:
    """Clopper and Pearson's interval, which holds at 0 and 1 too. A value may itself be a share."""
    return Estimate(*_share_low_high(values))


def difference_of_shares(values: Sequence[float], others: Sequence[float]) -> Estimate:
    """Each at the far end of its own interval. Student's would be far too sure of a few runs."""
    ours, our_low, our_high = _share_low_high(values)
    theirs, their_low, their_high = _share_low_high(others)
    return Estimate(ours - theirs, our_low - their_high, our_high - their_low)


def paired_shares_of(differences: Sequence[float]) -> Estimate:
    """The share of pairs won, less the share lost."""
    won, lost = [max(gap, 0.0) for gap in differences], [max(-gap, 0.0) for gap in differences]
    return difference_of_shares(won, lost)


def interquartile_mean(strata: Sequence[Sequence[float]]) -> Estimate:
    """The mean without the lowest and the highest quarter, each rounded down to whole values."""

    def middle_mean(values: Floats) -> Floats:
        count = values.shape[-1]
        return np.array([np.sort(values)[..., count // 4 : count - count // 4].mean(axis=-1)])

    return _bootstrap(strata, middle_mean)[0]


def profile(strata: Sequence[Sequence[float]], thresholds: Floats) -> list[Estimate]:
    """For each threshold, the share of the values that are above it."""
    return _bootstrap(
        strata, lambda values: np.array([(values > bar).mean(axis=-1) for bar in thresholds])
    )


def _bootstrap(
    strata: Sequence[Sequence[float]], statistics: Callable[[Floats], Floats]
) -> list[Estimate]:
    """Percentile intervals, with each stratum resampled on its own (Agarwal et al., 2021).

    `statistics` reduces the last axis, and has a row for each statistic. A stratum of one value
    would never vary, so then all are pooled.
    """
    from scipy.stats import bootstrap  # it takes half a second to import

    samples = [np.sort(stratum) for stratum in strata]
    pooled = np.concatenate(samples)
    if np.ptp(pooled) < _ROUNDING:
        return [Estimate(value) for value in statistics(pooled).tolist()]
    ends = bootstrap(
        samples if min(map(len, samples)) > 1 else [pooled],
        lambda *resampled, axis: statistics(np.concatenate(resampled, axis=axis)),
        n_resamples=_RESAMPLES,
        batch=max(_VALUES_AT_ONCE // len(pooled), 1),
        vectorized=True,
        method="percentile",
        random_state=np.random.RandomState(0),
    ).confidence_interval
    return list(map(Estimate, statistics(pooled).tolist(), ends.low.tolist(), ends.high.tolist()))


def _share_low_high(values: Sequence[float]) -> tuple[float, float, float]:
    count, hits = len(values), sum(values)
    low = betaincinv(hits, count - hits + 1, _TAIL) if hits > 0 else 0.0
    high = betaincinv(hits + 1, count - hits, 1 - _TAIL) if hits < count else 1.0
    return hits / count, float(low), float(high)


def _variance_of_mean(values: Sequence[float]) -> float:
    return 0.0 if max(values) - min(values) < _ROUNDING else variance(values) / len(values)


def _student(mean: float, variance_of_mean: float, freedom: float) -> Estimate:
    if not variance_of_mean:
        return Estimate(mean)
    half_width = float(stdtrit(freedom, 1 - _TAIL)) * sqrt(variance_of_mean)
    return Estimate(mean, mean - half_width, mean + half_width)
