"""Means and paired differences.

Runs in one world are alike, and so are runs with one seed. So the runs of a seed are averaged
first. With several worlds, each world's mean is one independent value; in one world, each seed's
is. A difference from the baseline pairs those values where both flew.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan, nan
from statistics import fmean
from typing import NamedTuple

from icuas26_evaluation.common.codec import StrEnum
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.text import printable, shortlist
from icuas26_evaluation.jury.teams import team_key
from icuas26_evaluation.practice.compare import intervals
from icuas26_evaluation.practice.compare.gathering import Gathered
from icuas26_evaluation.practice.compare.intervals import Estimate
from icuas26_evaluation.practice.compare.metrics import SCORE, SUCCESS, Metric
from icuas26_evaluation.practice.compare.trial import Setup, Trial, TrialStatus, varied
from icuas26_evaluation.practice.suites import TEST_SEEDS

_USUAL_BASELINE = "relay"
_CONSEQUENCES = {
    TrialStatus.LOST: "lost, which count as zero in every built-in metric",
    TrialStatus.REVIEW: "under review, which score zero until they are ruled valid",
    TrialStatus.ANNULLED: "annulled, which are left out",
    TrialStatus.NOT_PLAYED: "not played, which are left out",
    TrialStatus.MISSING: "without their logs, which are left out",
}


class SamplingUnit(StrEnum):
    """What gives one independent value. Only worlds and seeds can be paired."""

    WORLD = "world"
    SEED = "seed"
    RUN = "run"


@dataclass(frozen=True)
class Mean:
    """A contender in one setup."""

    contender: str
    setup: Setup
    trials: list[Trial]
    """Those that count."""
    left_out: int
    count: int
    """How many of `unit` each estimate rests on."""
    unit: SamplingUnit
    estimates: dict[Metric, Estimate]
    """Empty if no trial counts."""
    strata: list[list[float]]
    """The score of each `unit`, by family. Outside a suite, all are of one."""

    @cached_property
    def interquartile_mean(self) -> Estimate | None:
        """Of the score."""
        return intervals.interquartile_mean(self.strata) if self.strata else None

    @property
    def suite(self) -> str | None:
        """The suite's bare name only if all its test scenarios count, unchanged."""
        suite = self.trials[0].suite if self.trials else None
        return suite.title_of(len(_by_world(self.trials)), len(TEST_SEEDS)) if suite else None


@dataclass(frozen=True)
class Difference:
    """A contender less the baseline, where both flew."""

    contender: str
    setup: Setup | None
    """None for all setups together."""
    count: int
    unit: SamplingUnit
    estimates: dict[Metric, Estimate]


@dataclass(frozen=True)
class Comparison:
    """All that `compare` has to say."""

    trials: list[Trial]
    baseline: str
    contenders: list[str]
    """The baseline first."""
    varied: list[str]
    """The settings that are not the same in all runs."""
    metrics: list[Metric]
    means: list[Mean]
    families: list[tuple[str, Mean]]
    """The means of suites, split by the family of the arenas."""
    differences: list[Difference]
    warnings: list[str]

    @property
    def reference_time(self) -> float | None:
        """The mission time that earns all the points for time: of the runs in no suite, if any."""
        return min(self.trials, key=lambda trial: bool(trial.suite)).scoring.reference_time


class _Pair(NamedTuple):
    """A contender's runs and the baseline's, in one world and setup."""

    ours: list[Trial]
    theirs: list[Trial]

    def on_shared_seeds(self) -> "_Pair":
        """Only the seeds that both played, if there are any."""
        seeds = {trial.seed for trial in self.ours} & {trial.seed for trial in self.theirs} - {None}
        shared = _Pair(*([trial for trial in trials if trial.seed in seeds] for trials in self))
        return shared if seeds else self

    def gap(self, metric: Metric) -> float:
        return _value(metric, self.ours) - _value(metric, self.theirs)


def compare(gathered: Gathered, baseline: str | None = None) -> Comparison:
    """Raises InputError if no contender is called `baseline`."""
    baseline = _choose_baseline(gathered.trials, baseline)
    by_contender = _by_contender(gathered.trials)
    contenders = sorted(by_contender, key=lambda name: name != baseline)
    trials = [trial for name in contenders for trial in by_contender[name]]
    by_setup = grouped(trials, lambda trial: trial.setup)
    means = [
        mean_of_runs(runs, gathered.metrics)
        for setup in sorted(by_setup, key=_setup_order)
        for runs in _by_contender(by_setup[setup]).values()
    ]
    differences = list(_differences(means, baseline, gathered.metrics))
    families = [
        (family, mean_of_runs(runs, gathered.metrics))
        for mean in means
        for family, runs in sorted(_by_family(mean.trials).items())
        if family
    ]
    return Comparison(
        trials=trials,
        baseline=baseline,
        contenders=contenders,
        varied=varied(by_setup),
        metrics=gathered.metrics,
        means=means,
        families=families,
        differences=differences,
        warnings=[
            *gathered.warnings,
            *_unusual_runs(by_contender),
            *_unequal_tasks(means, differences, contenders),
        ],
    )


def _by_contender(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    return grouped(trials, lambda trial: trial.contender)


def _by_world(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    return grouped(trials, lambda trial: trial.world)


def _by_family(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    return grouped(trials, lambda trial: trial.suite.family if trial.suite else "")


def _by_seed(trials: Iterable[Trial]) -> dict[object, list[Trial]]:
    """One world's runs. A run without a seed stands alone."""
    return grouped(trials, lambda trial: trial.path if trial.seed is None else trial.seed)


def _seed_means(metric: Metric, trials: Iterable[Trial]) -> list[float]:
    """The independent values of one world."""
    by_seed = _by_seed(trials).values()
    return _known(_average(run.values[metric.name] for run in repeats) for repeats in by_seed)


def _value(metric: Metric, trials: Iterable[Trial]) -> float:
    return _average(_seed_means(metric, trials))


def _known(values: Iterable[float]) -> list[float]:
    return [value for value in values if not isnan(value)]


def _average(values: Iterable[float]) -> float:
    return fmean(_known(values) or [nan])


def _choose_baseline(trials: Sequence[Trial], wanted: str | None) -> str:
    if wanted is None:
        return next((run for run in trials if run.name == _USUAL_BASELINE), trials[0]).contender
    names = list(_by_contender(trials))
    if matches := [name for name in names if team_key(name) == team_key(wanted)]:
        return wanted if wanted in matches else matches[0]
    if len(named := {trial.contender for trial in trials if trial.name == wanted}) == 1:
        return named.pop()  # it has a label
    cause = f"no run is of that name; there are {shortlist(names, 30)}"
    raise InputError(printable(f"--baseline {wanted}: {cause}"))


def _setup_order(setup: Setup) -> list[tuple[float, str]]:
    return [
        (value, "") if isinstance(value, int | float) else (0, str(value)) for _, value in setup
    ]


def mean_of_runs(trials: Sequence[Trial], metrics: Sequence[Metric]) -> Mean:
    """Of one contender's runs in one setup."""
    counted = [trial for trial in trials if trial.counts]
    groups = list(_by_world(counted).values())
    if len(groups) > 1:
        unit = SamplingUnit.WORLD
    else:
        groups = list(_by_seed(counted).values())
        unit = SamplingUnit.RUN if any(run.seed is None for run in trials) else SamplingUnit.SEED
    estimates = {}
    for metric in metrics:
        if values := _known(_value(metric, group) for group in groups):
            estimate = (
                intervals.share_of(values) if metric is SUCCESS else intervals.mean_of(values)
            )
            most = trials[0].scoring.most_points if metric is SCORE else metric.most
            estimates[metric] = estimate.within(metric.least, most)
    families = grouped(groups, lambda group: group[0].suite and group[0].suite.family).values()
    strata = [[_value(SCORE, group) for group in family] for family in families]
    first, left_out = trials[0], len(trials) - len(counted)
    return Mean(
        first.contender, first.setup, counted, left_out, len(groups), unit, estimates, strata
    )


def _differences(
    means: Sequence[Mean], baseline: str, metrics: Sequence[Metric]
) -> Iterator[Difference]:
    """One for each contender and setup; then, where it has several setups, one over them all."""
    baselines = {mean.setup: _by_world(mean.trials) for mean in means if mean.contender == baseline}
    pairs_by_contender: dict[str, list[_Pair]] = defaultdict(list)
    for mean in means:
        ours, theirs = _by_world(mean.trials), baselines.get(mean.setup, {})
        if mean.contender == baseline or ours.keys().isdisjoint(theirs):
            continue
        pairs = [
            _Pair(ours[name], theirs[name]).on_shared_seeds() for name in ours if name in theirs
        ]
        pairs_by_contender[mean.contender] += [] if mean.suite else pairs  # suites stay apart
        if len(pairs) > 1:
            yield _paired(
                mean.contender, mean.setup, SamplingUnit.WORLD, [[pair] for pair in pairs], metrics
            )
        else:
            yield _in_one_world(mean.contender, mean.setup, pairs[0], metrics)
    for contender, pairs in pairs_by_contender.items():
        worlds = list(grouped(pairs, lambda pair: pair.ours[0].world).values())
        if len(worlds) > 1 and len({pair.ours[0].setup for pair in pairs}) > 1:
            yield _paired(contender, None, SamplingUnit.WORLD, worlds, metrics)


def _paired(
    contender: str,
    setup: Setup | None,
    unit: SamplingUnit,
    groups: Sequence[Sequence[_Pair]],
    metrics: Sequence[Metric],
) -> Difference:
    """Each group of pairs gives one independent value."""
    estimates = {}
    for metric in metrics:
        method = intervals.paired_shares_of if metric is SUCCESS else intervals.mean_of
        if gaps := _known(_average(pair.gap(metric) for pair in group) for group in groups):
            estimates[metric] = method(gaps).within(-metric.most, metric.most)
    return Difference(contender, setup, len(groups), unit, estimates)


def _in_one_world(
    contender: str, setup: Setup, pair: _Pair, metrics: Sequence[Metric]
) -> Difference:
    ours, theirs = _by_seed(pair.ours), _by_seed(pair.theirs)
    if ours.keys() == theirs.keys():
        groups = [[_Pair(ours[seed], theirs[seed])] for seed in ours]
        return _paired(contender, setup, SamplingUnit.SEED, groups, metrics)
    estimates = {}
    for metric in metrics:
        method = intervals.difference_of_shares if metric is SUCCESS else intervals.difference_of
        if all(values := [_seed_means(metric, side) for side in pair]):
            estimates[metric] = method(*values).within(-metric.most, metric.most)
    return Difference(contender, setup, len(ours) + len(theirs), SamplingUnit.RUN, estimates)


def _unusual_runs(by_contender: dict[str, list[Trial]]) -> Iterator[str]:
    for contender, trials in by_contender.items():
        of_all = f"of {len(trials)} runs"
        for status, alike in grouped(trials, lambda trial: trial.status).items():
            if consequence := _CONSEQUENCES.get(status):
                typical = max(grouped(alike, lambda trial: trial.why).values(), key=len)[0]
                example = f"{typical.path}: {typical.why}"
                yield f"{contender} has {len(alike)} {of_all} {consequence}. {example}"
        marks = Counter(mark.unfair for trial in trials for mark in trial.marks if mark.unfair)
        for mark, count in marks.items():
            yield f"{contender} has {count} {of_all} marked '{mark}', which count all the same."


def _unequal_tasks(
    means: Sequence[Mean], differences: Sequence[Difference], contenders: list[str]
) -> Iterator[str]:
    setups = grouped(means, lambda mean: mean.setup).values()
    if any(len({frozenset(_by_world(mean.trials)) for mean in rivals}) > 1 for rivals in setups):
        yield (
            "Not all flew the same worlds, so their means are not comparable. "
            "The differences use only shared worlds."
        )
    baseline, *others = contenders
    paired = {difference.contender for difference in differences}
    if alone := [name for name in others if name not in paired]:
        cause = f"no run is in a world and with settings that {baseline} has too"
        yield f"No difference for {shortlist(alone, 3)}: {cause}."
