"""Which files an algorithm reads, so that it plays again when its weights or its configuration change."""

import os
import sys
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from icuas26_evaluation.batch.digests import digest_of_files
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.practice.bench.user_code import Code, is_installed

_NO_DATA = ("/dev/", "/proc/", "/sys/")


class FileReads:
    """Notes the files that are opened for reading while `listening` is true."""

    def __init__(self) -> None:
        self.listening = False
        self._sources: set[str] = set()
        self._digests: dict[str, str] = {}
        self._written: set[str] = set()
        sys.addaudithook(self._hear)

    def watch(self, code: Code) -> None:
        """Start afresh, for this algorithm."""
        self._sources = {module.path for module in code.modules.values()}
        self._digests, self._written = {}, set()

    def digests(self) -> dict[str, str]:
        """A file that the algorithm also writes is no input."""
        return {path: digest for path, digest in self._digests.items() if digest and path not in self._written}

    def forget_modules(self) -> None:
        """Those that were imported by a computed name, so that the next episode reads them too."""
        for name, module in list(sys.modules.items()):
            if isinstance(module, ModuleType) and vars(module).get("__file__") in self._digests:
                del sys.modules[name]

    def _hear(self, event: str, details: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(details[0], int) or not self.listening:
            return
        path = Path(os.fsdecode(details[0])).absolute()
        if details[2] & (os.O_WRONLY | os.O_RDWR):
            self._written.add(str(path))
            return
        if path.suffix == ".pyc":  # a module that it imports by a computed name
            with suppress(ValueError):
                path = Path(source_from_cache(str(path)))
        name = str(path)
        if name in self._digests or name in self._sources or is_installed(name) or name.startswith(_NO_DATA):
            return
        self._digests[name] = ""  # reading it for the digest comes here again
        with suppress(OSError, InputError):
            if path.is_file() and path.suffix not in (".nbi", ".nbc"):
                self._digests[name] = digest_of_files([path])


@cache
def file_reads() -> FileReads:
    """Once in each process, since an audit hook cannot be removed."""
    return FileReads()
