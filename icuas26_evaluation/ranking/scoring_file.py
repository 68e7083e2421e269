"""The weights of the score, from config/scoring.yaml or a file like it."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.shipped import shipped_dir
from icuas26_evaluation.common.values import as_number
from icuas26_evaluation.common.yaml_file import Yaml, read_yaml
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.score import Scoring

_RANGES = {
    "connectivity_points": (0, 1e6),
    "mission_time_points": (0, 1e6),
    "target_points": (0, 1e6),
    "error_decay": (0, 1000),
    "infraction_factor": (0, 1),
    "reference_time": (1, 86400),
    "best_runs": (1, 1000),
    "share_time": (1, 86400),
}


def read_scoring(scoring_file: str) -> Scoring:
    """The named file, or the shipped one."""
    named = os.path.expanduser(scoring_file)  # noqa: PTH111 - never raises
    path = Path(named or shipped_dir() / "config/scoring.yaml")
    return parse_scoring(read_yaml(path), path)


def parse_scoring(document: Yaml, source: object) -> Scoring:
    """A key that is left out or empty keeps its default."""
    if not isinstance(keys := document or {}, dict):
        raise InputError(f"{source}: expected lines of the form `name: value`")
    scoring = Scoring()
    for name, raw in keys.items():
        if name not in _RANGES:
            known = f"since release 2.0.0 the keys are {', '.join(_RANGES)}"
            raise InputError(f"{source}: unknown key {name[:60]!r}; {known}")
        try:
            if raw != "":
                value: Any = as_number(raw, *_RANGES[name], whole=name == "best_runs")
                scoring = replace(scoring, **{name: value})
        except ValueError as error:
            raise InputError(f"{source}: {name}: {error}") from error
    return scoring


def usual_scoring(logs: Sequence[tuple[str, Header]]) -> tuple[Scoring, str]:
    """The shipped weights, unless most of these named logs had one `scoring_file`; and whence."""
    files = [str(header.settings.get("scoring_file") or "") for _, header in logs]
    file = next((file for file, count in Counter(files).items() if 2 * count > len(files)), "")
    if not file or os.path.isfile(os.path.expanduser(file)):  # noqa: PTH111, PTH113 - never raise
        return read_scoring(file), Path(file).name or "config/scoring.yaml"
    name, header = logs[files.index(file)]
    return header.scoring, f"{Path(file).name}, as {name} holds it"
