"""A comparison as the terminal shows it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from icuas26_evaluation.common.terminal import styled, table_text
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.practice.compare.comparison import Comparison, Difference, Mean, grouped
from icuas26_evaluation.practice.compare.intervals import Estimate
from icuas26_evaluation.practice.compare.trial import FIGURES, Figure, setup_text

_MOST_SETUPS = 30


def comparison_text(comparison: Comparison) -> str:
    """For each setup, the means and then the differences."""
    return "\n".join(_lines(comparison))


def _lines(comparison: Comparison) -> Iterator[str]:
    shown = list(dict.fromkeys(["num_robots", "comm_range", *comparison.varied]))
    means = grouped(comparison.means, lambda mean: mean.setup)
    differences = grouped(comparison.differences, lambda difference: difference.setup)
    blocks = [(setup_text(setup, shown), rivals, differences.get(setup, [])) for setup, rivals in means.items()]
    unshown, blocks = len(blocks[_MOST_SETUPS:]), blocks[:_MOST_SETUPS]
    if None in differences:
        blocks.append(("All settings together", [], differences[None]))
    for title, rivals, gaps in blocks:
        rows = [row for mean in rivals for row in _mean_rows(mean)]
        rows += [row for each in gaps for row in _difference_rows(each, comparison.baseline)]
        titles = [figure.title for figure in FIGURES]
        yield from (printable(title), table_text(("", *titles), rows, right=titles), "")
    if unshown:
        yield f"The CSV files have {unshown} more combinations of settings."
    yield "In brackets are 95% confidence intervals; one value, or equal ones, have none. * marks one that excludes 0."
    yield f"Only a valid run scores. A mission of {comparison.reference_time:g} s earns all the points for time."


def _mean_rows(mean: Mean) -> list[Sequence[Text]]:
    others = Counter(trial.status.replace("_", " ") for trial in mean.trials if trial.status != "valid")
    others += Counter({"left out": mean.left_out})
    runs = f"{len(mean.trials)} run{'s' * (len(mean.trials) != 1)}" + f", {mean.count} worlds" * (mean.unit == "world")
    basis = ", ".join([runs, *(f"{count} {status}" for status, count in others.items())])
    return _rows(mean.contender, basis, mean.estimates, signed=False)


def _difference_rows(difference: Difference, baseline: str) -> list[Sequence[Text]]:
    count, unit = difference.count, difference.unit
    basis = f"{count} unpaired runs" if unit == "run" else f"{count} paired {unit}{'s' * (count > 1)}"
    return _rows(f"{difference.contender} - {baseline}", basis, difference.estimates, signed=True)


def _rows(name: str, basis: str, estimates: dict[Figure, Estimate], *, signed: bool) -> list[Sequence[Text]]:
    """The intervals stand below the figures, so that the table fits a terminal."""
    figures, intervals = [styled(name, "bold")], [styled(f"  {basis}", "dim")]
    for figure, estimate in estimates.items():
        is_clear, form = signed and estimate.excludes_zero, figure.form
        figures.append(styled("*" * is_clear + f"{estimate.mean:{'+' * signed}{form}}", "bold" * is_clear))
        ends = "" if estimate.low is None else f"[{estimate.low:{form}}, {estimate.high:{form}}]"
        intervals.append(styled(ends.replace("%", ""), "dim"))
    return [figures, intervals]
