"""Reading config/scoring.yaml."""

import os
from pathlib import Path
from typing import Any

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.shipped import shipped_dir
from icuas26_evaluation.common.values import as_number
from icuas26_evaluation.common.yaml_file import read_yaml
from icuas26_evaluation.record.score import Scoring

_RANGES = {
    "connectivity_points": (0, 1e6),
    "mission_time_points": (0, 1e6),
    "target_points": (0, 1e6),
    "error_decay": (0, 1000),
    "infraction_factor": (0, 1),
    "reference_time": (1, 86400),
    "best_runs": (1, 1000),
}


def read_scoring(scoring_file: str) -> Scoring:
    """The named file, or the shipped one. A key that is left out or empty keeps its default."""
    path = Path(os.path.expanduser(scoring_file) or shipped_dir() / "config/scoring.yaml")  # noqa: PTH111 - never raises
    document = read_yaml(path) or {}
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected lines of the form `name: value`")
    values: dict[str, Any] = {}
    for name, raw in document.items():
        if name not in _RANGES:
            raise InputError(
                f"{path}: unknown key {name[:60]!r}; since release 2.0.0 the keys are {', '.join(_RANGES)}"
            )
        try:
            if raw != "":
                values[name] = as_number(raw, *_RANGES[name], whole=name == "best_runs")
        except ValueError as error:
            raise InputError(f"{path}: {name}: {error}") from error
    return Scoring(**values)
