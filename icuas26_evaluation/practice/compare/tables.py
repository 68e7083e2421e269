"""A comparison as rows: CSV files, or one JSON document."""

import json
from collections import Counter
from collections.abc import Sequence
from math import isnan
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
from icuas26_evaluation.practice.compare.metrics import Metric
from icuas26_evaluation.practice.compare.trial import LEFT_OUT, Setup, Trial, TrialStatus

Row = dict[str, object]
_COUNTED_STATUSES = [status for status in TrialStatus if status not in LEFT_OUT]


def write_tables(folder: Path, comparison: Comparison) -> list[Path]:
    """A CSV file for each. Those of the differences and the families may have no row."""
    tables = _tables(comparison)
    blanks = {
        "differences": _difference(comparison, Difference("", None, 0, SamplingUnit.RUN, {})),
        "families": {"family": "", **tables["means"][0]},
    }
    for name, rows in tables.items():
        write_rows(folder / f"{name}.csv", list(rows[0] if rows else blanks[name]), rows)
    return [folder / f"{name}.csv" for name in tables]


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
        "families": [
            {"family": family, **_mean(comparison, mean)} for family, mean in comparison.families
        ],
    }


def _run(comparison: Comparison, trial: Trial) -> Row:
    return {
        "contender": trial.contender,
        "world": trial.world,
        "seed": trial.seed,
        "status": trial.status,
        **_settings(comparison, (*trial.setup, *trial.settings.items())),
        "family": trial.suite.family if trial.suite else None,
        "counted": trial.counts,
        **{
            name: value if trial.counts and not isnan(value) else None
            for name, value in trial.values.items()
        },
        "duration": trial.run.summary.duration if trial.run else None,
        "reference_time": trial.scoring.reference_time,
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
        "suite": mean.suite,
        **{status.value: statuses[status] for status in _COUNTED_STATUSES},
        "left_out": mean.left_out,
        "valid_share": rounded(statuses[TrialStatus.VALID] / len(mean.trials))
        if statuses
        else None,
        **_estimates(comparison.metrics, mean.estimates),
        **_columns("score_iqm", mean.interquartile_mean),
    }


def _difference(comparison: Comparison, difference: Difference) -> Row:
    return {
        "contender": difference.contender,
        "baseline": comparison.baseline,
        "n": difference.count,
        "unit": difference.unit,
        **_settings(comparison, difference.setup),
        **_estimates(comparison.metrics, difference.estimates),
    }


def _settings(comparison: Comparison, setup: Setup | None) -> Row:
    values, names = dict(setup or ()), ("comm_range", "num_robots", "suite", *comparison.varied)
    return {name: values.get(name, "all") for name in names}


def _estimates(metrics: Sequence[Metric], estimates: dict[Metric, Estimate]) -> Row:
    parts = (_columns(metric.name, estimates.get(metric)) for metric in metrics)
    return {name: value for part in parts for name, value in part.items()}


def _columns(name: str, estimate: Estimate | None) -> Row:
    parts = {"": "mean", "_low": "low", "_high": "high"}
    return {
        name + ending: _rounded(getattr(estimate, part, None)) for ending, part in parts.items()
    }


def _rounded(value: float | None) -> float | None:
    """To four decimals, or where a user's metric is smaller than those show, four digits."""
    return value and (round(value, 4) if abs(value) >= 0.1 else float(f"{value:.4g}"))
