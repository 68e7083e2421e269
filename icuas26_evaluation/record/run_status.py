"""The one record of a bench run's state: a file in its folder, from the moment it is planned.

`bench` resumes from these files, and `compare` learns from them of the runs that have no log.
"""

import json
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from icuas26_evaluation.common.codec import StrEnum, decode, encode
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_text, write_own_file
from icuas26_evaluation.record.header import Header

STATUS_FILE = "run.ticket"
_OPENING = b'{\n "state": '


class PlayState(StrEnum):
    """How far a planned run got."""

    PLAYED = "played"
    LOST = "lost"
    """The algorithm raised, hung or ended its process."""
    NOT_PLAYED = "not_played"
    """The sweep stopped first, or the world or the settings were refused."""
    MISSING = "missing"
    """It was played, but its log cannot be read. This is never stored."""


@dataclass(frozen=True)
class RunStatus:
    """What became of one planned run. The fields' names are the file's keys."""

    state: PlayState
    why: str
    """Why it has no log."""
    version: str
    """The digest of the algorithm's source."""
    header: Header
    """The log's header, as far as it is known beforehand. Its team is the algorithm."""
    files: tuple[str, ...] = ()
    """What `bench` wrote into the folder. A log among them is outdated unless it is `log`."""
    data: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each input of the algorithm. A file's content is under its path."""
    inputs: str = ""
    """The digest of all else that decides the run. It resumes only while that is the same."""
    untracked: str = ""
    """What the algorithm did that has no fingerprint. Then the run never resumes."""

    @property
    def log(self) -> str | None:
        """The name of the JSON log that counts."""
        if self.state is not PlayState.PLAYED:
            return None
        return next((name for name in self.files if name.endswith(".json")), None)


def write_status(folder: Path, status: RunStatus) -> None:
    """Write it in one step, so that a kill leaves the old status or the new."""
    text = json.dumps(encode(status), indent=1)
    write_own_file(folder / STATUS_FILE, f"{text}\n".encode(), _OPENING)


def read_status(folder: Path) -> RunStatus:
    """Raises InputError if the file is absent or damaged."""
    path = folder / STATUS_FILE
    try:
        return decode(RunStatus, json.loads(read_text(path, 16 * MEGABYTE)), "ticket")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is damaged: {error}") from error


def read_statuses(files: Iterable[Path]) -> dict[Path, RunStatus]:
    """The status files among `files`, by their runs' folders."""
    return {path.parent: read_status(path.parent) for path in files if path.name == STATUS_FILE}


def runs_without_log(
    statuses: Mapping[Path, RunStatus], readable_logs: Container[Path]
) -> dict[Path, RunStatus]:
    """The runs that were lost or not played, or whose log is missing, by their folders."""
    runs = {}
    for folder, status in statuses.items():
        if status.state is not PlayState.PLAYED:
            runs[folder] = status
        elif folder / str(status.log) not in readable_logs:
            why = "its log is gone or cannot be read"
            runs[folder] = replace(status, state=PlayState.MISSING, why=why)
    return runs
