"""A growing file that loses nothing while the disk is full, or when it is deleted."""

import fcntl
import hashlib
import io
import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any


class Appender(io.BufferedIOBase):
    """Holds what is written until `drain` gets it onto the disk, also before it has a file."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self.stored = 0
        self.sha256 = hashlib.sha256()
        """Of the `stored` bytes."""
        self._pending = bytearray()
        self._descriptor: int | None = None

    def create(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o666)
        self.path = path
        with suppress(OSError):  # it tells other commands that the run goes on
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def write(self, data: Any, /) -> int:
        self._pending += data
        return len(data)

    def tell(self) -> int:
        return self.stored + len(self._pending)

    def drain(self) -> None:
        if self._descriptor is None or self.path is None:
            return
        ours = os.fstat(self._descriptor)
        if not (self.path.exists() and os.path.samestat(self.path.stat(), ours)):
            self._recreate(self.path, self._descriptor)
        while self._pending:
            written = os.write(self._descriptor, self._pending)
            self.sha256.update(self._pending[:written])
            self.stored += written
            del self._pending[:written]

    def _recreate(self, path: Path, orphan: int) -> None:
        """Someone deleted the file, or an editor saved another in its place, which is kept."""
        everything = self.contents()
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            names = (path.with_name(f"{path.name}.edited{number}") for number in count(1))
            path.rename(next(name for name in names if not name.exists()))
        self.create(path)
        os.close(orphan)
        self._pending, self.stored, self.sha256 = bytearray(everything), 0, hashlib.sha256()

    def contents(self) -> bytes:
        stored = os.pread(self._descriptor, self.stored, 0) if self._descriptor is not None else b""
        return stored + self._pending

    def sync(self) -> None:
        if self._descriptor is not None:
            os.fsync(self._descriptor)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor = None
        super().close()
