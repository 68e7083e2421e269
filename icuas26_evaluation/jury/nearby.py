"""Finding a flight's other logs on disk, for the rulings in them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.jury.matching import same_flight
from icuas26_evaluation.jury.merging import Sibling, has_rulings
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.run import Run

_ENDS = 128
_A_LOG = re.compile(rb'\W*"format"')
_NO_RULINGS = re.compile(
    rb'("rulings":\[\]|"rulings":\[\],"jury":\{"decisions":\[\],"lapsed":\[\],"withdrawn":\[\]\})\}$'
)


def ruled_siblings(run: Run, around: Iterable[Path]) -> dict[Path, Sibling]:
    """The logs of the run's flight that hold rulings: in these folders, and in the folders just below them."""
    siblings = {}
    for path in dict.fromkeys(path for folder in around for path in _logs_in(folder.resolve())):
        with suppress(OSError, InputError):  # whatever else lies about is not our business
            if _may_hold_rulings(path) and has_rulings(other := _loaded(path, _version_of(path))):
                shift = same_flight(run, other)
                if shift is not None:
                    siblings[path] = Sibling(other, shift)
    return siblings


@lru_cache(maxsize=1000)
def _loaded(path: Path, version: tuple[int, ...]) -> Run:
    """Each of a folder's flights looks through all its ruled logs."""
    return load_run(path)


def _version_of(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _logs_in(folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        for path in sorted(folder.iterdir()):
            if path.suffix.lower() == ".json":
                yield path
                continue
            with suppress(OSError):
                yield from sorted(path.glob("log_*.json"))


def _may_hold_rulings(path: Path) -> bool:
    """Most logs hold none, which their last bytes show."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        opening = file.read(_ENDS)
        file.seek(max(file.seek(0, os.SEEK_END) - _ENDS, 0))
        return bool(_A_LOG.match(opening)) and not _NO_RULINGS.search(b"".join(file.read().split()))
