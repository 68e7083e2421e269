"""A comparison as the terminal shows it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.terminal import styled, table_text
from icuas26_evaluation.common.text import counted, printable
from icuas26_evaluation.practice.compare.comparison import (
    Comparison,
    Difference,
    Mean,
    SamplingUnit,
)
from icuas26_evaluation.practice.compare.intervals import Estimate
from icuas26_evaluation.practice.compare.trial import METRICS, Metric, TrialStatus
from icuas26_evaluation.practice.settings import setting_text

_MOST_SETUPS = 30


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    """For each setup, the means and then the differences."""
    names = dict.fromkeys(["num_robots", "comm_range", *comparison.varied])
    means = grouped(comparison.means, lambda mean: mean.setup)
    differences = grouped(comparison.differences, lambda difference: difference.setup)
    for setup in list(means)[:_MOST_SETUPS]:
        title = ", ".join(f"{name}={setting_text(dict(setup)[name])}" for name in names)
        yield _block(title, means[setup], differences.get(setup, []), comparison.baseline)
    if None in differences:
        yield _block("All settings together", [], differences[None], comparison.baseline)
    if len(means) > _MOST_SETUPS:
        yield f"The CSV files have {len(means) - _MOST_SETUPS} more combinations of settings."
    yield (
        "In brackets are 95% confidence intervals; one value, or equal ones, have none. "
        "* marks one that excludes 0.\n"
        "Only a valid run scores. "
        f"A mission of {comparison.reference_time:g} s earns all the points for time."
    )


def _block(
    title: str, means: Sequence[Mean], differences: Sequence[Difference], baseline: str
) -> str:
    rows = []
    for mean in means:
        rows += _rows(mean.contender, _basis_of_mean(mean), mean.estimates, signed=False)
    for difference in differences:
        kind = "unpaired" if difference.unit is SamplingUnit.RUN else "paired"
        basis = counted(difference.count, f"{kind} {difference.unit}")
        name = f"{difference.contender} - {baseline}"
        rows += _rows(name, basis, difference.estimates, signed=True)
    titles = [metric.title for metric in METRICS]
    return f"{printable(title)}\n{table_text(('', *titles), rows, right=titles)}\n"


def _basis_of_mean(mean: Mean) -> str:
    parts = [counted(len(mean.trials), "run")]
    if mean.unit is SamplingUnit.WORLD:
        parts.append(f"{mean.count} worlds")
    statuses = Counter(trial.status for trial in mean.trials if trial.status != TrialStatus.VALID)
    parts += [f"{count} {status.replace('_', ' ')}" for status, count in statuses.items()]
    if mean.left_out:
        parts.append(f"{mean.left_out} left out")
    return ", ".join(parts)


def _rows(
    name: str, basis: str, estimates: dict[Metric, Estimate], *, signed: bool
) -> list[Sequence[Text]]:
    """The intervals stand below the values, so that the table fits a terminal."""
    values, intervals = [styled(name, "bold")], [styled(f"  {basis}", "dim")]
    for metric, estimate in estimates.items():
        spec = metric.format_spec
        value = format(estimate.mean, f"+{spec}" if signed else spec)
        is_clear = signed and estimate.excludes_zero
        values.append(styled(f"*{value}", "bold") if is_clear else styled(value))
        ends = "" if estimate.low is None else f"[{estimate.low:{spec}}, {estimate.high:{spec}}]"
        intervals.append(styled(ends.replace("%", ""), "dim"))
    return [values, intervals]
