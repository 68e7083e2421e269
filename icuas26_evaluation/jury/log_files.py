"""The logs under a folder, and the files that show that a log is missing."""

import fcntl
import gc
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.jury.ledger_file import LEDGER
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.run import Run

MOST_LOGS = 50_000
SYNC_SCRIPT = "scripts/sync_json_from_txt.py"
_OPENING_BYTES = 256


@dataclass(frozen=True)
class Log:
    """A JSON log and the run in it."""

    path: Path
    run: Run


@dataclass
class FolderContents:
    """What a folder holds, with its subfolders."""

    logs: list[Log] = field(default_factory=list)
    lost: dict[Path, str] = field(default_factory=dict)
    """Why there is no log where a damaged file, a recording or a text log says that one was."""
    ignored: dict[Path, str] = field(default_factory=dict)
    """Why a JSON file that was never a log is none."""
    files: list[Path] = field(default_factory=list)
    """Of any kind."""

    @property
    def ledgers(self) -> list[Path]:
        """Its own, if it has one, and those of the results folders inside it."""
        return [path for path in self.files if path.name == LEDGER]


def read_folder(folder: Path, trim: Callable[[Log], Log] = lambda log: log) -> FolderContents:
    """A file that cannot be read stops nothing. `trim` drops what the caller does not need."""
    contents = FolderContents()
    contents.files = sorted(_files_under(folder, contents.lost))
    documents = [path for path in contents.files if path.suffix.lower() == ".json"]
    if len(documents) > MOST_LOGS:
        count = f"{len(documents):,} JSON files"
        raise InputError(f"{folder}: holds {count}, and the limit is {MOST_LOGS:,}")
    gc.disable()  # a run holds no cycles, and looking for them triples the time to read a long log
    try:
        for path in documents:
            _read_log(path, contents, trim)
    finally:
        gc.enable()
    stems = {path.with_suffix("") for path in documents}
    for path in contents.files:
        if path.with_suffix("") not in stems and (remedy := _remedy_for(path)):
            contents.lost.setdefault(path.with_suffix(".json"), remedy)
    return contents


def is_being_written(log: Path) -> bool:
    """A referee locks its text log for as long as it judges."""
    with suppress(OSError), log.with_suffix(".txt").open("rb") as text_log:
        try:
            fcntl.flock(text_log, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _read_log(path: Path, contents: FolderContents, trim: Callable[[Log], Log]) -> None:
    try:
        if not os.path.isfile(path):  # noqa: PTH113 - never raises
            raise InputError(f"{path}: not a file")
        contents.logs.append(trim(Log(path, load_run(path))))
    except InputError as error:
        was_a_log = path.name.startswith("log_") or b'"run": {' in _opening(path)
        was_a_log = was_a_log or os.path.lexists(path.with_suffix(".mcap"))
        causes = contents.lost if was_a_log else contents.ignored
        causes[path] = str(error).removeprefix(f"{path}: ")


def _remedy_for(path: Path) -> str | None:
    """How to get a JSON log for a recording or a text log. None for any other file."""
    if path.suffix == ".mcap" and b"icuas26_evaluation" in _opening(path):
        return f"{path.name} has no JSON log; judge it again"
    if path.suffix == ".txt" and path.name.startswith("log_"):
        return f"{path.name} has no JSON log; {SYNC_SCRIPT} makes one"
    return None


def _opening(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_OPENING_BYTES)
    return b""


def _files_under(folder: Path, unreadable: dict[Path, str]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        unreadable[Path(error.filename)] = f"cannot be read: {error.strerror}"

    seen = set()
    for parent, subfolders, names in os.walk(folder, onerror=note, followlinks=True):
        # Zipping on a Mac and editors' backups leave hidden files that only look like logs.
        subfolders[:] = sorted(name for name in subfolders if name not in (".git", "__MACOSX"))
        if (real := Path(parent).resolve()) in seen:
            subfolders.clear()
        else:
            seen.add(real)
            yield from (Path(parent, name) for name in names if not name.startswith("."))
