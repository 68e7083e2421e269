"""Geometry compiled by numba.

Kernels allocate nothing and check nothing: their callers pass arrays of the right shape.
"""

import logging
import os
import tempfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

COMPILING = "Compiling the geometry for this machine. This takes about 10 s, once."
COMPILING_UNCACHED = (
    "Compiling the geometry. This takes about 10 s; "
    "set NUMBA_CACHE_DIR to a writable folder to do it once."
)

Function = TypeVar("Function", bound=Callable[..., Any])

# Without its runtime, numba counts no references to arrays, which costs more than a short query.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_FOLDER = Path(__file__).parent
_NEWEST_KNOWN_NUMBA = (0, 68)


@cache
def _source_hash(folder: Path) -> str:
    """Names a cache: numba does not notice when a kernel's callee in another file changes."""
    sources = b"".join(source.read_bytes() for source in sorted(folder.glob("*.py")))
    return f"{zlib.crc32(sources):08x}"


@cache
def _cache_folder() -> Path | None:
    """The first folder that can be written. numba's own fallback lacks the source hash."""
    # Path.expanduser raises if there is no home.
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    usual = [numba.config.CACHE_DIR, _FOLDER / "__pycache__", Path(home, "icuas26_evaluation")]
    shared = Path(os.environ.get("TMPDIR") or "/tmp", f"icuas26_evaluation-{os.getuid()}")
    for place in [*map(Path, filter(None, usual)), shared]:
        folder = place / _source_hash(_FOLDER)
        try:
            # A cache is code, so nobody else may have made it.
            if place == shared and not _make_private(shared):
                continue
            folder.mkdir(parents=True, exist_ok=True)
            for subfolder in (folder, *folder.iterdir()):
                tempfile.TemporaryFile(dir=subfolder).close()
        except OSError:
            continue
        return folder
    return None


def _make_private(folder: Path) -> bool:
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    return status.st_uid == os.getuid() and not status.st_mode & 0o022


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says why the first use is slow. numba calls it only for what is not cached."""

    announced = False

    def on_start(self, compiling: Any) -> None:
        module = compiling.data["dispatcher"].py_func.__module__
        if not self.announced and module.startswith("icuas26_evaluation."):
            self.announced = True
            logging.getLogger(__name__).warning(
                COMPILING if _cache_folder() else COMPILING_UNCACHED
            )

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def kernel(function: Function, *, nogil: bool = False) -> Function:
    """Compile a function that Python calls, and cache the machine code on disk if possible."""
    configured, folder = numba.config.CACHE_DIR, _cache_folder()
    source = Path(function.__code__.co_filename)
    if folder and source.parent != _FOLDER:
        # numba unpickles an outdated index before it checks its date, and fails on a renamed class.
        folder /= _source_hash(source.parent)
    numba.config.CACHE_DIR = str(folder or configured)
    try:
        compiled = numba.njit(cache=folder is not None, nogil=nogil, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = configured
    if folder and not numba.config.DISABLE_JIT and numba.version_info.short <= _NEWEST_KNOWN_NUMBA:
        # The public method first starts numba's runtime and imports all that it can compile, for
        # 0.2 s and 30 MB. These kernels use neither, and compiling does both by itself.
        compiled._cache.load_overload = compiled._cache._load_overload
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def specialise(function: Function, *examples: Any) -> Function:
    """Compile a kernel now, for exactly these types. Calls then skip a type check of 2 µs."""
    return cast(
        Function, cast(Any, function).compile(tuple(numba.typeof(example) for example in examples))
    )
