"""Means and shares with 95% confidence intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, variance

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
