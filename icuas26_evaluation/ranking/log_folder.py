"""The logs in a folder, each read once."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.jury.unsynced import SYNC_SCRIPT, unsynced_warning
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.run import Run

MOST_LOGS = 50_000


@dataclass(frozen=True)
class Log:
    """A JSON log and the run in it."""

    path: Path
    name: str
    """The path from the folder that is ranked."""
    run: Run
    unsynced: str | None
    """A warning, if the text log holds edits that the JSON log lacks."""

    @property
    def live(self) -> bool:
        """Whether the referee wrote it as the flight went on."""
        return self.run.header.source == "live"


@dataclass
class Folder:
    """What a folder holds, with its subfolders."""

    logs: list[Log] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """A sentence for each file that looks like a log and is not ranked."""
    files: list[Path] = field(default_factory=list)
    """Of any kind."""


@contextmanager
def _no_collecting() -> Iterator[None]:
    """A run holds no cycles, and looking for them among a long log's events triples the time to read it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_no_collecting()
def read_folder(root: Path, kept_of: Callable[[Log], Log] = lambda log: log) -> Folder:
    """A file that cannot be read stops nothing. `kept_of` can drop what the caller does not need of each log."""
    if not os.path.isdir(root):  # noqa: PTH112 - never raises
        raise InputError(f"{root}: not a folder")
    folder = Folder()
    folder.files = paths = sorted(_files_under(root, folder.left_out))
    logs = {path.with_suffix("") for path in paths if path.suffix.lower() == ".json"}
    if len(logs) > MOST_LOGS:
        raise InputError(f"{root}: holds {len(logs):,} JSON files, and the limit is {MOST_LOGS:,}")
    for path in paths:
        name, suffix = path.relative_to(root).as_posix(), path.suffix.lower()
        if suffix == ".txt" and path.name.startswith("log_") and path.with_suffix("") not in logs:
            folder.left_out.append(f"{name}: has no JSON log; {SYNC_SCRIPT} makes one")
        elif suffix == ".json":
            try:
                folder.logs.append(kept_of(_read_log(path, name)))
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


def _read_log(path: Path, name: str) -> Log:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises where the folder cannot be searched)
        raise InputError(f"{path}: not a file")
    run = load_run(path)
    return Log(path, name, run, unsynced_warning(path, run))
