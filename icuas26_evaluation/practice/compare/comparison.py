"""Means and paired differences. Runs in one world are alike, so with several worlds each world counts once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import TypeVar

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.jury.matching import team_key
from icuas26_evaluation.practice.compare.gathering import Gathered
from icuas26_evaluation.practice.compare.intervals import (
    Estimate,
    difference_of,
    difference_of_shares,
    mean_of,
    paired_shares_of,
    share_of,
)
from icuas26_evaluation.practice.compare.trial import FIGURES, SCORE, VALID, Figure, Setup, Trial, varied

_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)
_Pair = tuple[list[Trial], list[Trial]]
"""A contender's runs and the baseline's, at one task."""
_USUAL_BASELINE = "relay"
_UNFAIR = ("no AGV", "different AGV", "slow simulator", "judged with", "cut short")
_CONSEQUENCES = {
    "lost": "lost, which count as zero in every figure",
    "review": "under review, which score zero until they are ruled valid",
    "annulled": "annulled, which are left out",
    "not_played": "not played, which are left out",
    "missing": "without their logs, which are left out",
}


@dataclass(frozen=True)
class Mean:
    """A contender in one setup."""

    contender: str
    setup: Setup
    trials: list[Trial]
    """Those that count."""
    left_out: int
    count: int
    """How many independent values each estimate rests on."""
    unit: str
    """What those are: `world`, `seed` or `run`."""
    estimates: dict[Figure, Estimate]
    """Empty if no trial counts."""


@dataclass(frozen=True)
class Difference:
    """A contender less the baseline, where both flew."""

    contender: str
    setup: Setup | None
    """None for all setups together."""
    count: int
    unit: str
    """What is paired: `world` or `seed`; or `run`, where one world's runs have no partners."""
    estimates: dict[Figure, Estimate]


@dataclass(frozen=True)
class Comparison:
    """All that `compare` has to say."""

    trials: list[Trial]
    contenders: list[str]
    """The baseline first."""
    varied: list[str]
    """The settings that are not the same in all runs."""
    means: list[Mean]
    differences: list[Difference]
    reference_time: float
    warnings: list[str]

    @property
    def baseline(self) -> str:
        """What the differences are from."""
        return self.contenders[0]


def compare(gathered: Gathered, baseline: str | None = None) -> Comparison:
    """Raises InputError if no contender is called `baseline`."""
    by_contender = grouped(gathered.trials, lambda trial: trial.contender)
    baseline = _choose_baseline(list(by_contender), baseline)
    contenders = sorted(by_contender, key=lambda name: name != baseline)
    by_setup = grouped(gathered.trials, lambda trial: trial.setup)
    setups = sorted(by_setup, key=_order)
    most = {figure: figure.most for figure in FIGURES} | {SCORE: gathered.most_points}
    means = [
        _mean(name, setup, trials[name], most)
        for setup in setups
        for trials in [grouped(by_setup[setup], lambda trial: trial.contender)]
        for name in contenders
        if name in trials
    ]
    differences = list(_differences(means, baseline))
    warnings = [*gathered.warnings, *_unusual_runs(by_contender), *_unequal_tasks(means, differences, contenders)]
    trials = [trial for name in contenders for trial in by_contender[name]]
    return Comparison(trials, contenders, varied(setups), means, differences, gathered.reference_time, warnings)


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    """In the order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _choose_baseline(names: list[str], wanted: str | None) -> str:
    if wanted is None:
        return next((name for name in names if name.partition(" (")[0] == _USUAL_BASELINE), names[0])
    for name in sorted(names, key=lambda name: name != wanted):
        if team_key(name) == team_key(wanted):
            return name
    raise InputError(printable(f"--baseline {wanted}: no run is of that name; there are {', '.join(names[:30])}"))


def _order(setup: Setup) -> list[tuple[float, str]]:
    return [(value, "") if isinstance(value, (int, float)) else (0.0, str(value)) for _, value in setup]


def _repeats(trials: Iterable[Trial]) -> dict[object, list[Trial]]:
    """One world's runs, by seed. A seed that was played twice is no more evidence than once."""
    return grouped(trials, lambda trial: trial.path if trial.seed is None else trial.seed)


def _values(figure: Figure, trials: Iterable[Trial]) -> list[float]:
    """The independent values of one world."""
    return [fmean(map(figure.of, each)) for each in _repeats(trials).values()]


def _mean(contender: str, setup: Setup, trials: Sequence[Trial], most: dict[Figure, float]) -> Mean:
    counted = [trial for trial in trials if trial.counts]
    worlds = grouped(counted, lambda trial: trial.world).values()
    estimates, values = {}, []
    for figure in FIGURES if counted else ():
        values = [fmean(_values(figure, each)) for each in worlds] if len(worlds) > 1 else _values(figure, counted)
        estimates[figure] = (share_of if figure is VALID else mean_of)(values).within(0.0, most[figure])
    unit = "world" if len(worlds) > 1 else "run" if any(trial.seed is None for trial in trials) else "seed"
    return Mean(contender, setup, counted, len(trials) - len(counted), len(values), unit, estimates)


def _differences(means: Sequence[Mean], baseline: str) -> Iterator[Difference]:
    references = {mean.setup: grouped(mean.trials, _world) for mean in means if mean.contender == baseline}
    shared: dict[str, list[list[_Pair]]] = defaultdict(list)
    for mean in (each for each in means if each.contender != baseline):
        theirs = references.get(mean.setup, {})
        pairs = [_pair(ours, theirs[world]) for world, ours in grouped(mean.trials, _world).items() if world in theirs]
        if pairs:
            shared[mean.contender].append(pairs)
            yield _by_world(mean.contender, mean.setup, pairs) if pairs[1:] else _in_one_world(mean, pairs[0])
    for contender, setups in shared.items():
        if setups[1:] and (overall := _by_world(contender, None, list(chain(*setups)))).count > 1:
            yield overall


def _world(trial: Trial) -> str:
    return trial.world


def _pair(ours: list[Trial], theirs: list[Trial]) -> _Pair:
    """Only the seeds that both played, if there are any."""
    seeds = ({trial.seed for trial in ours} & {trial.seed for trial in theirs}) - {None}
    if not seeds:
        return ours, theirs
    return [trial for trial in ours if trial.seed in seeds], [trial for trial in theirs if trial.seed in seeds]


def _gap(figure: Figure, pair: _Pair) -> float:
    return fmean(_values(figure, pair[0])) - fmean(_values(figure, pair[1]))


def _paired(contender: str, setup: Setup | None, unit: str, groups: Sequence[Sequence[_Pair]]) -> Difference:
    estimates = {}
    for figure in FIGURES:
        gaps = [fmean(_gap(figure, pair) for pair in group) for group in groups]
        estimates[figure] = (paired_shares_of if figure is VALID else mean_of)(gaps).within(-figure.most, figure.most)
    return Difference(contender, setup, len(groups), unit, estimates)


def _by_world(contender: str, setup: Setup | None, pairs: Sequence[_Pair]) -> Difference:
    return _paired(contender, setup, "world", list(grouped(pairs, lambda pair: pair[0][0].world).values()))


def _in_one_world(mean: Mean, pair: _Pair) -> Difference:
    ours, theirs = map(_repeats, pair)
    if ours.keys() == theirs.keys():
        return _paired(mean.contender, mean.setup, "seed", [[(ours[seed], theirs[seed])] for seed in ours])
    estimates = {}
    for figure in FIGURES:
        method = difference_of_shares if figure is VALID else difference_of
        estimates[figure] = method(*(_values(figure, each) for each in pair)).within(-figure.most, figure.most)
    return Difference(mean.contender, mean.setup, len(ours) + len(theirs), "run", estimates)


def _unusual_runs(by_contender: dict[str, list[Trial]]) -> Iterator[str]:
    for contender, trials in by_contender.items():
        for status, alike in grouped(trials, lambda trial: trial.status).items():
            if status in _CONSEQUENCES:
                why = Counter(trial.why for trial in alike).most_common(1)[0][0]
                first = next(trial.path for trial in alike if trial.why == why)
                yield f"{contender} has {len(alike)} of {len(trials)} runs {_CONSEQUENCES[status]}. {first}: {why}"
        marks = Counter(mark.partition(" (")[0] for trial in trials for mark in trial.marks if mark.startswith(_UNFAIR))
        for mark, count in marks.items():
            yield f"{contender} has {count} of {len(trials)} runs marked '{mark}', which count all the same."


def _unequal_tasks(means: Sequence[Mean], differences: Sequence[Difference], contenders: list[str]) -> Iterator[str]:
    worlds = [
        {frozenset(map(_world, mean.trials)) for mean in rivals}
        for rivals in grouped(means, lambda mean: mean.setup).values()
    ]
    if any(len(each) > 1 for each in worlds):
        yield "Not all flew the same worlds, so their means are not comparable. The differences use only shared worlds."
    paired = {each.contender for each in differences}
    if alone := [name for name in contenders[1:] if name not in paired]:
        names = ", ".join(alone[:3]) + f" and {len(alone) - 3} more" * (len(alone) > 3)
        yield f"No difference for {names}: no run is in a world and with settings that {contenders[0]} has too."
