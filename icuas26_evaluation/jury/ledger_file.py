"""`rulings.jsonl` on disk: finding it, locking it, reading it and appending to it."""

import fcntl
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

from icuas26_evaluation.common.codec import MalformedError, decode, encode
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_bytes, reading, writing
from icuas26_evaluation.jury.entries import Interrupted, LedgerEntry, Opened

LEDGER = "rulings.jsonl"
FORMAT = 1
MAX_LEDGER_BYTES = 512 * MEGABYTE
_KINDS = {kind.__name__.lower(): kind for kind in get_args(LedgerEntry)}


def absolute(path: Path) -> Path:
    """Without `..`, and with links left as they are, since a results folder may hold some."""
    return Path(os.path.normpath(path.absolute()))


def find_root(folder: Path) -> Path | None:
    """The nearest folder at or above this one that has a ledger."""
    folder = absolute(folder)
    return next((up for up in (folder, *folder.parents) if os.path.lexists(up / LEDGER)), None)


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """One command at a time. The folder is locked, since its ledger may not exist yet."""
    with reading(root):
        descriptor = os.open(root, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


class LedgerFile:
    """A ledger's entries as they were read. Hold the folder's lock until after `append`."""

    def __init__(self, root: Path) -> None:
        self.path = root / LEDGER
        self.entries: list[LedgerEntry] = []
        self.cut_line: int | None = None
        """The number of a last line that was not written whole."""
        data = read_bytes(self.path, MAX_LEDGER_BYTES) if os.path.lexists(self.path) else b""
        self._ends_in_newline = not data or data.endswith(b"\n")
        for number, line in enumerate(data.splitlines(), start=1):
            if line.strip():
                self._read(number, line)
        if self.cut_line and not self.entries and not data.startswith(b"{"):
            raise InputError(f"{self.path}: is no ledger; restore it from a copy")

    def append(self, entries: Sequence[LedgerEntry]) -> None:
        """They are on the disk when this returns."""
        if self.cut_line:
            entries = [Interrupted(), *entries]
        lines = [b"" if self._ends_in_newline else b"\n", *map(self._line, entries)]
        with writing(self.path), self.path.open("ab") as file:
            file.write(b"".join(lines))
            file.flush()
            os.fsync(file.fileno())
            folder = os.open(self.path.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)
        self.cut_line, self._ends_in_newline = None, True

    def _read(self, number: int, line: bytes) -> None:
        try:
            document = json.loads(line)
        except (ValueError, RecursionError):
            self.cut_line = self.cut_line or number
            return
        entry = self._entry(document, f"line {number}")
        if self.cut_line and not isinstance(entry, Interrupted):
            cause = f"line {self.cut_line} is damaged"
            raise InputError(f"{self.path}: {cause}; mend it, or restore the file from a copy")
        if isinstance(entry, Opened) and entry.format > FORMAT:
            raise InputError(f"{self.path}: has format {entry.format}, from a newer release")
        self.cut_line = None
        self.entries.append(entry)

    def _entry(self, document: object, where: str) -> LedgerEntry:
        kind = _KINDS.get(str(document.get("kind"))) if isinstance(document, dict) else None
        if kind is None:
            raise InputError(f"{self.path}: {where} is no entry of a ledger")
        try:
            entry: LedgerEntry = decode(kind, document, where)
        except MalformedError as error:
            raise InputError(f"{self.path}: {error}") from error
        return entry

    def _line(self, entry: LedgerEntry) -> bytes:
        """One that could not be read back would block the whole folder, so it is refused."""
        document = {"kind": type(entry).__name__.lower(), **encode(entry)}
        self._entry(document, "the new line")
        return json.dumps(document).encode() + b"\n"
