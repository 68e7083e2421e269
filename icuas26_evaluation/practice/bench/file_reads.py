"""Which files an algorithm reads, so that it plays again when one changes, such as its weights."""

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
from icuas26_evaluation.practice.bench.user_code import AlgorithmCode, is_installed

_SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")
_NUMBA_CACHES = (".nbi", ".nbc")


class FileReads:
    """Notes the files that are opened for reading while `listening` is true."""

    def __init__(self) -> None:
        self.listening = False
        self._digests: dict[str, str] = {}
        """By path. It is empty for what is no data, such as the source that goes with the job."""
        self._written: set[str] = set()
        sys.addaudithook(self._on_audit_event)

    def start(self, code: AlgorithmCode) -> None:
        """Start afresh, for this algorithm."""
        self._digests = {module.path: "" for module in code.modules.values()}
        self._written = set()

    def digests(self) -> dict[str, str]:
        """A file that the algorithm also writes is no input."""
        read = self._digests.items()
        return {path: digest for path, digest in read if digest and path not in self._written}

    def forget_modules(self) -> None:
        """Unload what was imported by a computed name, so that the next episode reads it too."""
        for name, module in list(sys.modules.items()):
            if isinstance(module, ModuleType) and vars(module).get("__file__") in self._digests:
                del sys.modules[name]

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not self.listening or isinstance(arguments[0], int):
            return
        file, _, flags = arguments
        path = Path(os.fsdecode(file)).absolute()
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(str(path))
            return
        if path.suffix == ".pyc":  # a module that it imports by a computed name
            with suppress(ValueError):
                path = Path(source_from_cache(str(path)))
        name = str(path)
        if name in self._digests or is_installed(name) or name.startswith(_SYSTEM_FOLDERS):
            return
        self._digests[name] = ""  # reading it for the digest comes here again
        with suppress(OSError, InputError):
            if path.is_file() and path.suffix not in _NUMBA_CACHES:
                self._digests[name] = digest_of_files([path])


@cache
def file_reads() -> FileReads:
    """Once in each process, since an audit hook cannot be removed."""
    return FileReads()
