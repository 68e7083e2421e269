"""A comparison as rows: three CSV files, or one JSON document."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from icuas26_evaluation.common.codec import rounded
from icuas26_evaluation.common.spreadsheet import write_rows
from icuas26_evaluation.practice.compare.comparison import (
    Comparison,
    Difference,
    Mean,
    SamplingUnit,
)
from icuas26_evaluation.practice.compare.intervals import Estimate
from icuas26_evaluation.practice.compare.trial import (
    LEFT_OUT,
    METRICS,
    VALID,
    Metric,
    Setup,
    Trial,
    TrialStatus,
)

Row = dict[str, object]
_RUN_METRICS = [metric for metric in METRICS if metric is not VALID]
_COUNTED_STATUSES = [status for status in TrialStatus if status not in LEFT_OUT]


def write_tables(folder: Path, comparison: Comparison) -> list[Path]:
    """`runs.csv`, `means.csv` and `differences.csv`, which may have only its header."""
    tables = {folder / f"{name}.csv": rows for name, rows in _tables(comparison).items()}
    blank = _difference(comparison, Difference("", None, 0, SamplingUnit.RUN, {}))
    for path, rows in tables.items():
        write_rows(path, list(rows[0] if rows else blank), rows)
    return list(tables)


def comparison_json(comparison: Comparison, files: Sequence[Path]) -> str:
    """The same rows, and what the terminal says beside them."""
    document = {
        "baseline": comparison.baseline,
        "reference_time": comparison.reference_time,
        **_tables(comparison),
        "warnings": comparison.warnings,
        "files": [str(path) for path in files],
    }
    return json.dumps(document, indent=2, allow_nan=False)


def _tables(comparison: Comparison) -> dict[str, list[Row]]:
    return {
        "runs": [_run(comparison, trial) for trial in comparison.trials],
        "means": [_mean(comparison, mean) for mean in comparison.means],
        "differences": [_difference(comparison, gap) for gap in comparison.differences],
    }


def _run(comparison: Comparison, trial: Trial) -> Row:
    return {
        "contender": trial.contender,
        "world": trial.world,
        "seed": trial.seed,
        "status": trial.status,
        **_settings(comparison, trial.setup),
        "counted": trial.counts,
        **{metric.name: metric.of(trial) if trial.counts else None for metric in _RUN_METRICS},
        "duration": trial.run.summary.duration if trial.run else None,
        "reference_time": comparison.reference_time,
        "why": trial.why,
        "marks": "; ".join(mark.text for mark in trial.marks),
        "log": str(trial.path),
    }


def _mean(comparison: Comparison, mean: Mean) -> Row:
    statuses = Counter(trial.status for trial in mean.trials)
    return {
        "contender": mean.contender,
        "runs": len(mean.trials),
        "n": mean.count,
        "unit": mean.unit,
        **_settings(comparison, mean.setup),
        **{status.value: statuses[status] for status in _COUNTED_STATUSES},
        "left_out": mean.left_out,
        **_estimates(mean.estimates),
    }


def _difference(comparison: Comparison, difference: Difference) -> Row:
    return {
        "contender": difference.contender,
        "baseline": comparison.baseline,
        "n": difference.count,
        "unit": difference.unit,
        **_settings(comparison, difference.setup),
        **_estimates(difference.estimates),
    }


def _settings(comparison: Comparison, setup: Setup | None) -> Row:
    values, names = dict(setup or ()), ("comm_range", "num_robots", *comparison.varied)
    return {name: values.get(name, "all") for name in names}


def _estimates(estimates: dict[Metric, Estimate]) -> Row:
    return {
        metric.name + ending: rounded(getattr(estimates.get(metric), part, None))
        for metric in METRICS
        for ending, part in (("", "mean"), ("_low", "low"), ("_high", "high"))
    }
