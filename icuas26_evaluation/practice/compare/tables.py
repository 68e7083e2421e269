"""A comparison as rows: three CSV files, or one JSON document."""

import json
from collections.abc import Sequence
from pathlib import Path

from icuas26_evaluation.common.codec import rounded
from icuas26_evaluation.common.spreadsheet import write_rows
from icuas26_evaluation.practice.compare.comparison import Comparison, Difference, Mean
from icuas26_evaluation.practice.compare.intervals import Estimate
from icuas26_evaluation.practice.compare.trial import FIGURES, VALID, Figure, Setup, Trial

Row = dict[str, object]
_STATUSES = ("valid", "void", "review", "no_start", "lost")


def write_tables(folder: Path, comparison: Comparison) -> list[Path]:
    """`runs.csv`, `means.csv` and `differences.csv`, which may have only its header."""
    paths = []
    for name, rows in _tables(comparison).items():
        paths.append(folder / f"{name}.csv")
        write_rows(paths[-1], list(rows[0] if rows else _difference(comparison, Difference("", None, 0, "", {}))), rows)
    return paths


def comparison_json(comparison: Comparison, files: Sequence[Path]) -> str:
    """The same rows, and what the terminal says beside them."""
    about = {"baseline": comparison.baseline, "reference_time": comparison.reference_time}
    rest = {"warnings": comparison.warnings, "files": list(map(str, files))}
    return json.dumps(about | _tables(comparison) | rest, indent=2, allow_nan=False)


def _tables(comparison: Comparison) -> dict[str, list[Row]]:
    return {
        "runs": [_run(comparison, each) for each in comparison.trials],
        "means": [_mean(comparison, each) for each in comparison.means],
        "differences": [_difference(comparison, each) for each in comparison.differences],
    }


def _run(comparison: Comparison, trial: Trial) -> Row:
    return {
        "contender": trial.contender,
        "world": trial.world,
        "seed": trial.seed,
        "status": trial.status,
        **_settings(comparison, trial.setup),
        "counted": trial.counts,
        **{figure.name: figure.of(trial) if trial.counts else None for figure in FIGURES if figure is not VALID},
        "duration": trial.summary.duration if trial.summary else None,
        "reference_time": comparison.reference_time,
        "why": trial.why,
        "marks": "; ".join(trial.marks),
        "log": str(trial.path),
    }


def _mean(comparison: Comparison, mean: Mean) -> Row:
    return {
        "contender": mean.contender,
        "runs": len(mean.trials),
        "n": mean.count,
        "unit": mean.unit,
        **_settings(comparison, mean.setup),
        **{status: sum(trial.status == status for trial in mean.trials) for status in _STATUSES},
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
    values = dict(setup or ())
    return {name: values.get(name, "all") for name in ("comm_range", "num_robots", *comparison.varied)}


def _estimates(estimates: dict[Figure, Estimate]) -> Row:
    return {
        figure.name + ending: rounded(getattr(estimates.get(figure), part, None))
        for figure in FIGURES
        for ending, part in (("", "mean"), ("_low", "low"), ("_high", "high"))
    }
