"""A test generator's folder: its case studies, their tests, and each test's logs."""

import re
from dataclasses import dataclass
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import reading

_TESTS = (".yaml", ".yml")
_LOGS = (".ulg",)


@dataclass(frozen=True)
class Submission:
    """One generator's tests for one case study."""

    logs: dict[Path, list[Path]]
    """By test, in the generator's order."""
    stray_logs: list[Path]


def read_submissions(folder: Path) -> dict[str, Submission]:
    """By case study. Tests that lie in the folder itself make one case study with no name."""
    if _files(folder, _TESTS):
        return {"": _read_submission(folder)}
    studies = {
        entry.name: _read_submission(entry)
        for entry in _subfolders(folder)
        if _files(entry, _TESTS)
    }
    if not studies:
        raise InputError(
            f"{folder}: holds no .yaml test, neither itself nor in a folder for each case study"
        )
    return studies


def _read_submission(folder: Path) -> Submission:
    tests: dict[str, Path] = {}
    for test in _files(folder, _TESTS):
        if tests.setdefault(test.stem.lower(), test) != test:
            raise InputError(
                f"{test}: has the name of {tests[test.stem.lower()].name}, so their logs would mix"
            )
    logs: dict[Path, list[Path]] = {test: [] for test in tests.values()}
    named = [(log.stem, log) for log in _files(folder, _LOGS)]
    named += [(entry.name, log) for entry in _subfolders(folder) for log in _files(entry, _LOGS)]
    stray = []
    for name, log in named:
        # test_1_run2 belongs to test_1, and test_10 does not.
        separators = [found.start() for found in re.finditer(r"[\W_]", name)]
        ends = len(name), *reversed(separators)
        owner = next(
            (tests[name[:end].lower()] for end in ends if name[:end].lower() in tests), None
        )
        if owner:
            logs[owner].append(log)
        else:
            stray.append(log)
    return Submission(logs, stray)


def _entries(folder: Path) -> list[Path]:
    """In the order that people count: test_2 before test_10."""
    with reading(folder):
        entries = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
    return sorted(
        entries,
        key=lambda entry: re.sub(r"\d+", lambda digits: digits[0].zfill(20), entry.stem.lower()),
    )


def _files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return [
        entry
        for entry in _entries(folder)
        if entry.suffix.lower() in suffixes and not entry.is_dir()
    ]


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.is_dir()]
