"""Writing a file that we may make again at any time, without ever replacing someone else's."""

from pathlib import Path

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.record.json_log import replace_file


def starts_with(path: Path, opening: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(opening)) == opening


def write_own_file(path: Path, data: bytes, opening: bytes) -> None:
    """Every file of this kind begins with `opening`."""
    try:
        if path.exists() and not starts_with(path, opening):
            raise InputError(f"{path}: exists and is not as this command writes it; move it away, or give --out")
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, data)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
