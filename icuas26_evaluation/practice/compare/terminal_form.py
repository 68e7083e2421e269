"""A comparison as the terminal shows it."""

from collections.abc import Iterator
from itertools import islice

from icuas26_evaluation.common.terminal import styled, table_text
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.practice.compare.blocks import Block, blocks
from icuas26_evaluation.practice.compare.comparison import Comparison
from icuas26_evaluation.practice.compare.metrics import SUCCESS_POINTS
from icuas26_evaluation.practice.compare.trial import Trial
from icuas26_evaluation.record.tally import WELL_LOCATED

_MOST_BLOCKS = 30


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    """The tables, and how to read them."""
    tables = blocks(comparison)
    yield from map(_block_text, islice(tables, _MOST_BLOCKS))
    if next(tables, None):
        yield "The CSV files have more combinations of settings."
    references = set(map(_reference_text, comparison.trials))
    yield (
        "In brackets are 95% confidence intervals; one value, or equal ones, have none. "
        "* marks one that excludes 0.\n"
        f"Only a valid run scores, and a success has over {SUCCESS_POINTS:.0%} of the points. "
        "IQM is the score's interquartile mean.\n"
        "The points for time, and Connected, are shares of the reference time: "
        f"{' or '.join(sorted(references))}. A target counts within {WELL_LOCATED:g} m."
    )


def _reference_text(trial: Trial) -> str:
    reference, shortest = trial.scoring.reference_time or 0.0, trial.scoring.share_time
    text = f"{reference:g} s" + " in a suite" * bool(trial.suite)
    return f"{text} ({shortest:g} s for Connected)" if shortest > reference else text


def _block_text(block: Block) -> str:
    """The intervals stand below the values, so that the table fits a terminal."""
    rows = []
    for line in block.lines:
        values, intervals = zip(*map(line.texts, block.columns), strict=True)
        cells = [styled(value, "bold" if "*" in value else "") for value in values]
        rows.append([styled(line.name, "bold"), *cells])
        if line.basis or any(intervals):
            rows.append([styled(text, "dim") for text in (f"  {line.basis}", *intervals)])
    titles = [metric.title for metric in block.columns]
    return f"{printable(block.title)}\n{table_text(('', *titles), rows, right=titles)}\n"
