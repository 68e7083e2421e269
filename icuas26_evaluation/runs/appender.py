"""A growing file that loses nothing while the disk is full."""

import hashlib
import io
import os
from pathlib import Path
from typing import Any


class Appender(io.BufferedIOBase):
    """Holds what is written until `drain` gets it onto the disk. It can be written to before it has a file."""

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

    def write(self, data: Any, /) -> int:
        self._pending += data
        return len(data)

    def tell(self) -> int:
        return self.stored + len(self._pending)

    def drain(self) -> None:
        while self._pending and self._descriptor is not None:
            written = os.write(self._descriptor, self._pending)
            self.sha256.update(self._pending[:written])
            self.stored += written
            del self._pending[:written]

    @property
    def vanished(self) -> bool:
        """Whether someone has deleted the file, or saved another in its place."""
        return self._descriptor is not None and os.fstat(self._descriptor).st_nlink == 0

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
