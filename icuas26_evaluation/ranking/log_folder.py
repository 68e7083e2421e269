"""The runs in a folder of logs, each reduced to what a ranking needs."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.summary import Summary
from icuas26_evaluation.record.unsynced import SYNC_SCRIPT, unsynced_warning
from icuas26_evaluation.settings.schema import PARAMETERS


@dataclass(frozen=True)
class RankedRun:
    path: Path
    name: str
    """The path from the folder that is ranked."""
    team: str
    flight: str | None
    live: bool
    whole: bool
    needs_review: bool
    false_start: bool
    """The referee was stopped before anything flew or was found."""
    judged_until: float
    unchecked: int
    """How many things the verdict could not check."""
    rulings: int
    score: float
    reasons: list[str]
    finished: bool
    figures: dict[str, float | None]
    conditions: dict[str, Any]
    """All that must be equal for two scores to be comparable."""
    warning: str | None

    @property
    def status(self) -> str:
        """A log that is cut short may have lost the very event that voids it."""
        if self.reasons:
            return "void"
        if self.false_start or not self.whole:
            return "false start" if self.false_start else "cut short"
        return "review" if self.needs_review else "valid"


@dataclass
class Folder:
    runs: list[RankedRun] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """A sentence for each file that looks like a log and is not ranked."""


def read_folder(root: Path) -> Folder:
    if not os.path.isdir(root):  # noqa: PTH112 - never raises
        raise InputError(f"{root}: not a folder")
    folder = Folder()
    paths = sorted(_files_under(root, folder.left_out))
    logs = {path.with_suffix("") for path in paths if path.suffix.lower() == ".json"}
    for path in paths:
        name, suffix = path.relative_to(root).as_posix(), path.suffix.lower()
        if suffix == ".txt" and path.name.startswith("log_") and path.with_suffix("") not in logs:
            folder.left_out.append(f"{name}: has no JSON log; {SYNC_SCRIPT} makes one")
        elif suffix == ".json":
            try:
                folder.runs.append(_read_run(path, name))
            except InputError as error:
                folder.left_out.append(str(error).replace(str(path), name, 1))
    return folder


def _files_under(root: Path, left_out: list[str]) -> Iterator[Path]:
    def note_unreadable(error: OSError) -> None:
        left_out.append(f"{os.path.relpath(error.filename, root)}: cannot be read: {error.strerror}")

    seen = set()
    for parent, folders, names in os.walk(root, onerror=note_unreadable, followlinks=True):
        folders.sort()
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
        else:
            seen.add(real)
            yield from (Path(parent, name) for name in names)


def _read_run(path: Path, name: str) -> RankedRun:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises where the folder cannot be searched)
        raise InputError(f"{path}: not a file")
    log = load_run(path)
    try:
        return RankedRun(
            path=path,
            name=name,
            team=log.header.team,
            flight=str(log.header.flight) if log.header.flight else None,
            live=log.header.source == "live",
            whole=log.whole,
            needs_review=log.verdict.status == "review",
            false_start=log.verdict.status == "no_start",
            judged_until=float(log.summary.measured_until),
            unchecked=len(log.verdict.unchecked),
            rulings=len(log.rulings),
            score=log.summary.score.total,
            reasons=[f"{each.reason} at {each.timestamp:.2f} s" for each in log.verdict.reasons],
            finished=log.verdict.finished,
            figures=_figures(log.summary),
            conditions=_conditions(log),
            warning=unsynced_warning(path, log),
        )
    except ValueError as error:
        raise InputError(f"{path}: the log is damaged ({type(error).__name__}: {error})") from error


def _figures(summary: Summary) -> dict[str, float | None]:
    return {
        "duration": summary.duration,
        "targets_found": len(summary.markers.targets_found),
        "connected_share": summary.connectivity.connected_share,
        "agv_connected_time": summary.connectivity.agv_connected_time,
    }


def _conditions(log: Run) -> dict[str, Any]:
    run = log.header
    if run.scoring.best_runs < 1:
        raise ValueError("best_runs is no count")
    files = {f"{role} file": each.sha256 for role, each in run.world_files.items()}
    settings = {
        name: value for name, value in run.settings.items() if name not in PARAMETERS or PARAMETERS[name].decides
    }
    return (
        {"world": run.world}
        | files
        | settings
        | {f"scoring.{name}": value for name, value in asdict(run.scoring).items()}
    )
