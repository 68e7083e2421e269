"""Compiled geometry. Kernels allocate nothing and check nothing: their callers pass arrays of the right shape."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Without its runtime, numba counts no references to arrays; the counting would cost more than a short query.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_FOLDER = Path(__file__).parent
# numba does not notice when a cached kernel's callee in another file changes, so the cache is named after them all.
_EDITION = zlib.crc32(b"".join(source.read_bytes() for source in sorted(_FOLDER.glob("*.py"))))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk where that is possible."""
    configured = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(Path(configured or _FOLDER / "__pycache__") / f"{_EDITION:08x}")
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the package's folder nor the home folder can be written.
        return cast(Function, numba.njit(**_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = configured


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def specialise(function: Function, *like: Any) -> Function:
    """Compile a kernel now, for arguments of exactly these kinds. Calls skip the type check, which takes 2 µs."""
    return cast(Function, cast(Any, function).compile(tuple(numba.typeof(each) for each in like)))
