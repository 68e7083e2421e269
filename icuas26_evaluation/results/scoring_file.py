"""Reading config/scoring.yaml."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.yaml_file import read_yaml
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.settings.parameter import Parameter
from icuas26_evaluation.shipped import shipped_dir

_POINTS = Parameter("number", 0.0, "", "", -1e6, 1e6)
_OTHERS = {
    "target_error_limit": Parameter("number", 0.0, "", "m", 0.001, 1e6),
    "best_runs": Parameter("integer", 0, "", "", 1, 1000),
}


def read_scoring(scoring_file: str) -> Scoring:
    """The named file, or the shipped one. A key that is left out keeps its default."""
    path = Path(os.path.expanduser(scoring_file) or shipped_dir() / "config/scoring.yaml")  # noqa: PTH111 - never raises
    document = read_yaml(path) or {}
    if not isinstance(document, dict):
        raise InputError(f"{path}: expected lines of the form `name: points`")
    names = [each.name for each in fields(Scoring)]
    values: dict[str, Any] = {}
    for name, raw in document.items():
        if name not in names:
            raise InputError(f"{path}: unknown key {name[:60]!r}; the keys are {', '.join(names)}")
        try:
            values[name] = _OTHERS.get(name, _POINTS).parse(raw)
        except ValueError as error:
            raise InputError(f"{path}: {name}: {error}") from error
    return Scoring(**values)
