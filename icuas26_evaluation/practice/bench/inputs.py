"""What an algorithm takes in beside its source, so that a resumed result is never stale.

Python sees the files that it opens, looks for and lists, and those get fingerprints. It cannot see
what a database, a socket, another process or a library's C code brings in. A run that could have
used one of those, or an environment variable, is *untracked*, and is always played again.
"""

import builtins
import importlib
import os
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from icuas26_evaluation.batch.digests import digest_of, digest_of_files
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.practice.algorithms import split_name
from icuas26_evaluation.practice.bench.user_code import AlgorithmCode, is_installed

LIBRARIES = ("numpy", "scipy", "networkx", "numba")
"""Those that are known to read files only through Python, but for `scipy.io`."""
_UNSEEN_STANDARD = {"ctypes", "dbm", "shelve", "threading", "concurrent", "multiprocessing"}
_TRUSTED = {*LIBRARIES, "icuas26_evaluation", *sys.stdlib_module_names} - _UNSEEN_STANDARD
_UNTRACKED_EVENTS = {
    "sqlite3.connect": "opens a database",
    **dict.fromkeys(("socket.connect", "socket.bind", "socket.sendto"), "uses a socket"),
}
_PROCESS_EVENTS = ("subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn")
_CONTENT, _STATUS, _LISTING = "", "stat:", "list:"
"""What was learnt of a path. An input's key is one of these, and then the absolute path."""
_SYSTEM_FOLDERS = ("/proc/", "/sys/")
_NUMBA_CACHES = (".nbi", ".nbc")


class InputTracker:
    """Notes the inputs while `listening` is true. It hooks into Python for good."""

    def __init__(self) -> None:
        self.listening = False
        self.untracked = ""
        """What the algorithm does that cannot be tracked, such as "opens a database"."""
        self._fingerprints: dict[str, str] = {}
        """By key. One is empty for what is no input, such as a file that the algorithm made."""
        self._own_modules: set[str] = set()
        sys.addaudithook(self._on_audit_event)
        # These raise no audit event.
        for name in ("stat", "lstat", "access", "readlink"):
            self._wrap(os, name, self._on_stat)
        self._wrap(Path, "stat", self._on_stat)
        for name in ("__getitem__", "__iter__"):
            self._wrap(type(os.environ), name, self._on_environment)
        self._wrap(builtins, "__import__", self._on_import)
        self._wrap(importlib, "import_module", self._on_import)

    def start(self, code: AlgorithmCode) -> None:
        """Start afresh, for this algorithm."""
        self._fingerprints = {module.path: "" for module in code.modules.values()}
        self._own_modules, self.untracked = set(code.modules), ""
        self._check_module(split_name(code.name)[0], None)

    def finish(self) -> dict[str, str]:
        """The fingerprints, by key.

        What was imported by a computed name is unloaded, so that the next episode reads it too.
        """
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
            is_compiled = str(file).endswith(tuple(EXTENSION_SUFFIXES))
            if name == "scipy.io" or (is_compiled and not is_installed(file)):
                self.untracked = f"may use {name}"
            if file in self._fingerprints:
                del sys.modules[name]
        return {key: value for key, value in self._fingerprints.items() if value}

    def _wrap(self, owner: object, name: str, note: Callable[[Any, Any], None]) -> None:
        """`note` gets each call's first argument, and its result or else None."""
        function = getattr(owner, name)

        @wraps(function)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            result = None
            try:
                result = function(*arguments, **keywords)
                return result
            finally:
                if self.listening:
                    note([*arguments, *keywords.values(), None][0], result)

        setattr(owner, name, wrapper)

    def _on_stat(self, file: Any, _: object) -> None:
        self._note(_STATUS, file)

    def _on_environment(self, *_: object) -> None:
        if _is_users(_caller()):
            self.untracked = "reads the environment's variables"

    def _on_import(self, name: str, module: ModuleType | None) -> None:
        if _is_users(_caller()):
            self._check_module(getattr(module, "__name__", name), getattr(module, "__file__", None))

    def _check_module(self, name: str, file: str | None) -> None:
        package = name.partition(".")[0]
        if package not in _TRUSTED and package not in self._own_modules and is_installed(file):
            self.untracked = f"imports {package}"

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.listening:
            return
        if event == "open":
            file, _, flags = arguments
            if (is_new := bool(flags & (os.O_TRUNC | os.O_EXCL))) or not flags & os.O_WRONLY:
                self._note(_CONTENT, file, is_input=not is_new)
        elif event in ("os.listdir", "os.scandir") and not _is_importer(_caller()):
            self._note(_LISTING, arguments[0] or ".")
        elif event in _UNTRACKED_EVENTS:
            self.untracked = _UNTRACKED_EVENTS[event]
        elif event in _PROCESS_EVENTS and _is_users(_caller()):
            self.untracked = "starts a process"
        elif event == "ctypes.dlopen" and "/" in (file := str(arguments[0])):
            self.untracked = self.untracked if is_installed(file) else f"loads {file}"

    def _note(self, kind: str, file: Any, *, is_input: bool = True) -> None:
        """The first sight counts, so a file that is read and then written is an input."""
        if not isinstance(file, str | bytes | os.PathLike):
            return
        path = Path(os.fsdecode(file)).absolute()
        if path.suffix == ".pyc":  # a module that it imports by a computed name
            with suppress(ValueError):
                path = Path(source_from_cache(str(path)))
        name = str(path)
        if kind + name in self._fingerprints or path.suffix in _NUMBA_CACHES:
            return
        self.listening = False
        # Libraries look at their own files, and at the folders on the way to them.
        is_routine = is_installed(name) or name.startswith(_SYSTEM_FOLDERS)
        is_routine |= kind == _STATUS and os.path.isdir(name)  # noqa: PTH112 - never raises
        if not is_routine or _is_users(_caller()):
            self._fingerprints[kind + name] = fingerprint(kind + name) if is_input else ""
        self.listening = True


@cache
def input_tracker() -> InputTracker:
    """Once in each process, since an audit hook cannot be removed."""
    return InputTracker()


def fingerprint(key: str) -> str:
    """It changes whenever that input does."""
    kind, root, rest = key.partition("/")
    path = Path(root + rest)
    try:
        if kind == _LISTING:
            return digest_of(sorted(map(_status, path.iterdir())))
        return digest_of_files([path]) if kind == _CONTENT and path.is_file() else _status(path)
    except (OSError, ValueError, InputError) as error:
        return type(error).__name__


def _status(path: Path) -> str:
    """What a pipe or a device will give is unknown, so theirs is never the same twice."""
    target = os.path.realpath(path)
    if path.is_file():
        return f"{path.name} {target} {path.stat().st_size} {path.stat().st_mtime_ns}"
    if path.is_dir():
        return f"{path.name} {target}/"
    return uuid.uuid4().hex if path.exists() else "absent"


def _caller() -> FrameType:
    """The innermost frame that is the import system's, or else outside the standard library."""
    frame = sys._getframe()
    while frame.f_back and not _is_importer(frame):
        name = frame.f_globals.get("__name__", "")
        if name != __name__ and name.partition(".")[0] not in sys.stdlib_module_names:
            break
        frame = frame.f_back
    return frame


def _is_importer(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("<frozen importlib")


def _is_users(frame: FrameType) -> bool:
    return not is_installed(frame.f_globals.get("__file__"))
