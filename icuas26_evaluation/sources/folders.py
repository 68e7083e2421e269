"""The flights in a folder."""

from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.sources.bags.files import METADATA, bag_name, storage_files
from icuas26_evaluation.sources.recording.reader import is_recording
from icuas26_evaluation.sources.tables import has_pose_columns


def flights_in(path: Path) -> list[Path]:
    """A folder's recordings, bags and tables of poses, by name. A file, or a folder that is one bag, stands alone."""
    try:
        if not path.is_dir() or (path / METADATA).is_file():
            return [path]
        loose = list(storage_files(path).values())
        flights = sorted([*loose, *(each for each in path.iterdir() if _is_bag(each) or has_pose_columns(each))])
        if _are_one_bag(loose, len(flights)) and not any(map(is_recording, loose)):
            return [path]
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if not flights:
        raise InputError(f"{path}: not a bag, and holds no recording, bag or table of poses")
    return flights


def _are_one_bag(files: list[Path], flights: int) -> bool:
    """Whether the folder is a bag whose recorder was killed, as opposed to a place where flights were collected."""
    if len(files) == 1:
        return flights == 1 or files[0].name.startswith(f"{bag_name(files[0].name)}_0.")
    return len({bag_name(each.name) for each in files}) < len(files)


def _is_bag(path: Path) -> bool:
    """A folder of our own recordings, such as `judged`, is none."""
    files = storage_files(path).values() if path.is_dir() else ()
    return bool(files) and not any(map(is_recording, files))
