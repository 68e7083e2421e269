"""Reading and writing users' files, with one message for whatever goes wrong."""

import fcntl
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from icuas26_evaluation.common.errors import InputError

MEGABYTE = 1 << 20
_LONGEST_NAME_PART = 60


def reading(path: object) -> AbstractContextManager[None]:
    """Turns an OSError into an InputError that names `path` and the cause."""
    return _explained(path, "read")


def writing(path: object) -> AbstractContextManager[None]:
    """Turns an OSError into an InputError that names `path` and the cause."""
    return _explained(path, "written")


@contextmanager
def _explained(path: object, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be {action}: {error.strerror}") from error


@contextmanager
def locked(path: Path, *, wait: bool = False) -> Iterator[BinaryIO]:
    """The file, unbuffered and open to read and append. No other command can lock it meanwhile."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+b", buffering=0)
    with file:
        with writing(path):
            try:
                fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                cause = "another command is using it; wait for that, or use another folder"
                raise InputError(f"{path}: {cause}") from None
        yield file


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's contents, refused when longer than `limit` bytes."""
    with reading(path), path.open("rb") as file:
        size = path.stat().st_size  # 0 for a pipe
        data = file.read((size or limit) + 1) if size <= limit else b""
    if max(size, len(data)) > limit:
        raise InputError(f"{path}: larger than the limit of {limit / MEGABYTE:g} MB")
    return data


def sha256_of(path: Path, length: int = sys.maxsize) -> str:
    """Of the file, or of its first `length` bytes."""
    digest = hashlib.sha256()
    with reading(path), path.open("rb") as file:
        while length > 0 and (block := file.read(min(length, MEGABYTE))):
            digest.update(block)
            length -= len(block)
    return digest.hexdigest()


def decode_text(data: bytes, source: object) -> str:
    """UTF-8, with or without a byte-order mark."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        cause = f"not UTF-8 text (byte {error.start})"
        raise InputError(f"{source}: {cause}; save it as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{source}: not UTF-8 text (it holds zero bytes); save it as UTF-8")
    return text


def read_text(path: Path, limit: int) -> str:
    return decode_text(read_bytes(path, limit), path)


def replace_file(path: Path, data: bytes) -> None:
    """A reader, or a kill, finds the old file or the new one and never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, data: bytes) -> None:
    """Replace the file, or make it and its folder. Raises InputError if that fails."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, data)


def starts_with(path: Path, opening: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(opening)) == opening


def write_own_file(path: Path, data: bytes, opening: bytes) -> None:
    """Write a file that we may make again at any time, without ever replacing someone else's.

    Every file of this kind begins with `opening`.
    """
    with writing(path):
        if path.exists() and not starts_with(path, opening):
            raise InputError(
                f"{path}: exists and is not as this command writes it; move it away, or give --out"
            )
    write_file(path, data)


def safe_name(text: str) -> str:
    """Users' text as a part of a file's name."""
    name = re.sub(r"[^\w-]+", "_", text).encode()[:_LONGEST_NAME_PART]
    return name.decode(errors="ignore").strip("_") or "unnamed"


def unused_names(stem: str, joint: str = "_run") -> Iterator[str]:
    """The names to try in turn: `stem`, `stem_run2`, `stem_run3` and so on."""
    yield stem
    yield from (f"{stem}{joint}{number}" for number in count(2))


def prepare_folder(results_dir: str) -> Path:
    """Make it, and find out before the run whether results can be written there."""
    try:
        folder = Path(results_dir or ".").expanduser().absolute()
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"\n")
    except (OSError, ValueError, RuntimeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{results_dir}: results cannot be written there: {cause}") from error
    return folder
