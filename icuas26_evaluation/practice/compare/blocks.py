"""The tables that people read, before they are set for a terminal or for LaTeX."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.text import counted
from icuas26_evaluation.practice.compare.comparison import (
    Comparison,
    Difference,
    Mean,
    SamplingUnit,
)
from icuas26_evaluation.practice.compare.intervals import Estimate
from icuas26_evaluation.practice.compare.metrics import SCORE, Metric
from icuas26_evaluation.practice.compare.trial import BY_SUITE, TrialStatus
from icuas26_evaluation.practice.settings import assignments_text

_IQM = Metric("score_iqm", "IQM", SCORE.format_spec)


class Line(NamedTuple):
    """A mean or a difference."""

    name: str
    basis: str
    """What it rests on."""
    estimates: dict[Metric, Estimate]
    is_difference: bool = False

    def texts(self, metric: Metric) -> tuple[str, str]:
        """The value and its interval. `*` marks a difference whose interval excludes zero."""
        if (estimate := self.estimates.get(metric)) is None:
            return "", ""
        spec = metric.format_spec
        value = format(estimate.mean, f"+{spec}" if self.is_difference else spec)
        ends = "" if estimate.low is None else f"[{estimate.low:{spec}}, {estimate.high:{spec}}]"
        return "*" * (self.is_difference and estimate.excludes_zero) + value, ends.replace("%", "")


class Block(NamedTuple):
    """One table."""

    title: str
    columns: list[Metric]
    lines: list[Line]


def blocks(comparison: Comparison) -> Iterator[Block]:
    """For each setup, the means and the differences, and for a suite, the scores by family."""
    names = dict.fromkeys(["num_robots", "comm_range", *comparison.varied])
    differences = grouped(comparison.differences, lambda difference: difference.setup)
    families = grouped(comparison.families, lambda pair: (pair[1].setup, pair[1].contender))
    for setup, means in grouped(comparison.means, lambda mean: mean.setup).items():
        values = dict(setup)
        suite = values.pop("suite")
        shown = values if suite else {name: values[name] for name in names if name in values}
        settings = assignments_text({name: v for name, v in shown.items() if v != BY_SUITE})
        title = ", ".join(filter(None, [suite_title(means), settings]))
        lines = [_of_mean(mean) for mean in means]
        lines += [_of_difference(gap, comparison.baseline) for gap in differences.get(setup, [])]
        yield Block(title, [*comparison.metrics, _IQM], lines)
        lines = [
            _of_families(own) for mean in means if (own := families.get((setup, mean.contender)))
        ]
        if lines:
            columns = {metric for line in lines for metric in line.estimates}
            yield Block(f"Score by family in {title}", sorted(columns, key=repr), lines)
    if together := differences.get(None):
        lines = [_of_difference(gap, comparison.baseline) for gap in together]
        yield Block("All settings together", comparison.metrics, lines)


def suite_title(means: list[Mean]) -> str:
    """Of rivals in one setup. If any of them played only a part of the suite, it says so."""
    return max((mean.suite or "" for mean in means), key=len)


def _of_mean(mean: Mean) -> Line:
    parts = [counted(len(mean.trials), "run")]
    if mean.unit is SamplingUnit.WORLD:
        parts.append(f"{mean.count} worlds")
    statuses = Counter(trial.status for trial in mean.trials if trial.status != TrialStatus.VALID)
    parts += [f"{count} {status.replace('_', ' ')}" for status, count in statuses.items()]
    if mean.left_out:
        parts.append(f"{mean.left_out} left out")
    iqm = {_IQM: mean.interquartile_mean} if mean.interquartile_mean else {}
    return Line(mean.contender, ", ".join(parts), mean.estimates | iqm)


def _of_difference(difference: Difference, baseline: str) -> Line:
    kind = "unpaired" if difference.unit is SamplingUnit.RUN else "paired"
    basis = counted(difference.count, f"{kind} {difference.unit}")
    name = f"{difference.contender} - {baseline}"
    return Line(name, basis, difference.estimates, is_difference=True)


def _of_families(families: list[tuple[str, Mean]]) -> Line:
    scores = {
        Metric(family, family.capitalize(), SCORE.format_spec): mean.estimates[SCORE]
        for family, mean in families
    }
    return Line(families[0][1].contender, "", scores)
