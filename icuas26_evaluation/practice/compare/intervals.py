"""Means and shares with 95% confidence intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt
from statistics import fmean

from scipy.special import betaincinv, stdtrit  # scipy.stats takes half a second to import

_TAIL = 0.025
_ROUNDING = 1e-9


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
        return replace(self, low=max(self.low, least), high=min(self.high, most))


def mean_of(values: Sequence[float]) -> Estimate:
    """Student's interval, for independent values."""
    return _student(fmean(values), _variance_of_mean(values), len(values) - 1)


def share_of(values: Sequence[float]) -> Estimate:
    """Clopper and Pearson's interval, which holds at 0 and 1 too. A value may itself be a share."""
    return Estimate(*_share(values))


def difference_of_shares(values: Sequence[float], others: Sequence[float]) -> Estimate:
    """Each at the far end of its own interval. Student's would be far too sure of a few runs."""
    (ours, our_low, our_high), (theirs, their_low, their_high) = _share(values), _share(others)
    return Estimate(ours - theirs, our_low - their_high, our_high - their_low)


def paired_shares_of(differences: Sequence[float]) -> Estimate:
    """The share of pairs won, less the share lost."""
    return difference_of_shares([max(each, 0.0) for each in differences], [max(-each, 0.0) for each in differences])


def difference_of(values: Sequence[float], others: Sequence[float]) -> Estimate:
    """Welch's interval, for runs that have no partners."""
    mean, parts = fmean(values) - fmean(others), [(_variance_of_mean(each), len(each) - 1) for each in (values, others)]
    variance = sum(part for part, _ in parts)
    if not variance or min(len(values), len(others)) < 2:
        return Estimate(mean)
    return _student(mean, variance, variance**2 / sum(part**2 / freedom for part, freedom in parts))


def _share(values: Sequence[float]) -> tuple[float, float, float]:
    count, hits = len(values), sum(values)
    low = betaincinv(hits, count - hits + 1, _TAIL) if hits > 0 else 0.0
    high = betaincinv(hits + 1, count - hits, 1 - _TAIL) if hits < count else 1.0
    return hits / count, float(low), float(high)


def _variance_of_mean(values: Sequence[float]) -> float:
    if max(values) - min(values) < _ROUNDING:
        return 0.0
    mean = fmean(values)
    return sum((each - mean) ** 2 for each in values) / (len(values) - 1) / len(values)


def _student(mean: float, variance: float, freedom: float) -> Estimate:
    if not variance:
        return Estimate(mean)
    reach = float(stdtrit(freedom, 1 - _TAIL)) * sqrt(variance)
    return Estimate(mean, mean - reach, mean + reach)
