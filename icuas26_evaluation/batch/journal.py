"""The file from which a batch resumes: a header, then one line of JSON for each job done."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Generic

from icuas26_evaluation.batch.digests import digest_of, digest_of_files, digest_of_our_code
from icuas26_evaluation.batch.jobs import Done, Job, Value
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import writing

_HEADER = b'{"journal": "icuas26_evaluation"}'


@dataclass(frozen=True)
class Journal(Generic[Value]):
    """Where and how a batch keeps its values. They are JSON, so opening a journal runs no code.

    An entry counts only while the job's arguments, the contents of `files` and our own code stay
    the same.
    """

    path: Path
    encode: Callable[[Value], Any]
    decode: Callable[[Any], Value]
    """The job runs again after InputError, OSError, LookupError, TypeError or ValueError."""
    files: Sequence[Path] = ()
    """The files and folders that the jobs read."""


@dataclass(frozen=True)
class _JournalEntry:
    """One line. An entry with no inputs cancels the earlier ones of its key."""

    key: str
    inputs: str | None = None
    value: object = None

    def line(self) -> bytes:
        """The line end comes first, so that a half-written line spoils no later one."""
        return b"\n" + json.dumps(vars(self)).encode()


class OpenJournal(Generic[Value]):
    """A journal while its batch runs, in a file that the caller has locked."""

    def __init__(self, journal: Journal[Value], file: BinaryIO, jobs: Sequence[Job[Value]]) -> None:
        self._journal, self._file = journal, file
        shared = digest_of_our_code(), digest_of_files(journal.files)
        self._inputs = {job.key: digest_of((shared, job.work)) for job in jobs}

    def resume(self) -> dict[str, Done[Value]]:
        """The jobs that need not run again, by key."""
        entries = self._read()
        resumed = {}
        for key, inputs in self._inputs.items():
            if key in entries and entries[key].inputs == inputs:
                with suppress(InputError, OSError, LookupError, TypeError, ValueError):
                    value = self._journal.decode(entries[key].value)
                    resumed[key] = Done(key, value, resumed=True)

        # These jobs' files are about to be replaced, so their entries must not count again later.
        outdated = (entries.keys() & self._inputs.keys()) - resumed.keys()
        self._append(b"".join(_JournalEntry(key).line() for key in sorted(outdated)))
        return resumed

    def record(self, done: Done[Value]) -> None:
        """Keep a job's value for good."""
        value = self._journal.encode(done.value)
        self._append(_JournalEntry(done.key, self._inputs[done.key], value).line())

    def _read(self) -> dict[str, _JournalEntry]:
        """The last whole entry of each key."""
        self._file.seek(0)
        header = self._file.read(len(_HEADER))
        if not _HEADER.startswith(header):
            raise InputError(f"{self._journal.path}: exists and is no journal; move it away")
        entries = {}
        for line in self._file.read().splitlines():
            with suppress(TypeError, ValueError):
                entry = _JournalEntry(**json.loads(line))
                entries[entry.key] = entry
        self._append(_HEADER[len(header) :])
        return entries

    def _append(self, data: bytes) -> None:
        with writing(self._journal.path):
            while data:
                data = data[self._file.write(data) :]
            os.fsync(self._file.fileno())
