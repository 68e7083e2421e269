"""A comparison as the terminal shows it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from icuas26_evaluation.practice.compare.comparison import Comparison, Difference, Mean, grouped
from icuas26_evaluation.practice.compare.intervals import Estimate
from icuas26_evaluation.practice.compare.trial import FIGURES, Figure, setup_text
from icuas26_evaluation.record.summary_text import printable
from icuas26_evaluation.terminal import styled, table_text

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
        rows = [*map(_mean_row, rivals), *(_difference_row(each, comparison.baseline) for each in gaps)]
        yield from (table_text((printable(title), "Runs", *(figure.title for figure in FIGURES)), rows), "")
    if unshown:
        yield f"The CSV files have {unshown} more combinations of settings."
    yield "In brackets are 95% confidence intervals; one value, or equal ones, have none. * marks one that excludes 0."
    yield f"Only a valid run scores. A mission of {comparison.reference_time:g} s earns all the points for time."


def _mean_row(mean: Mean) -> Sequence[object]:
    others = Counter(trial.status.replace("_", " ") for trial in mean.trials if trial.status != "valid")
    others += Counter({"left out": mean.left_out})
    runs = f"{len(mean.trials)}" + f" in {mean.count} worlds" * (mean.unit == "world")
    told = runs + f" ({', '.join(f'{count} {status}' for status, count in others.items())})" * bool(others)
    cells = [_cell(figure, mean.estimates[figure]) if mean.estimates else "-" for figure in FIGURES]
    return styled(mean.contender, "bold"), told, *cells


def _difference_row(difference: Difference, baseline: str) -> Sequence[object]:
    count, unit = difference.count, difference.unit
    basis = f"{count}, unpaired" if unit == "run" else f"{count} paired {unit}{'s' * (count > 1)}"
    cells = [_cell(figure, difference.estimates[figure], signed=True) for figure in FIGURES]
    return f"{difference.contender} - {baseline}", basis, *cells


def _cell(figure: Figure, estimate: Estimate, *, signed: bool = False) -> Text:
    form, is_clear = "+" * signed + figure.form, signed and estimate.excludes_zero
    text = f"{estimate.mean:{form}}"
    if estimate.low is not None:
        text += f" [{estimate.low:{form}}, {estimate.high:{form}}]".replace("%", "")
    return styled(text + "*" * is_clear, "bold" * is_clear)
