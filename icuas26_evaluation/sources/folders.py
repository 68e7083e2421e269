"""Judging several flights at once: which a folder holds, and which team each one stands for."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import reading
from icuas26_evaluation.sources.bags.files import METADATA, bag_name, storage_files
from icuas26_evaluation.sources.opening import POSE_FILE_KINDS
from icuas26_evaluation.sources.recording.reader import is_recording
from icuas26_evaluation.sources.request import Request

_PathParts: TypeAlias = tuple[str, ...]


def flights_in(path: Path) -> list[Path]:
    """A folder's recordings and pose files, by name. A file, or a bag's folder, stands alone."""
    with reading(path):
        if not path.is_dir() or (path / METADATA).is_file():
            return [path]
        loose = list(storage_files(path).values())
        flights = sorted([*loose, *filter(_is_flight, path.iterdir())])
        if _are_one_bag(loose, len(flights)) and not any(map(is_recording, loose)):
            return [path]
    if not flights:
        raise InputError(f"{path}: not a bag, and holds no recording, bag or table of poses")
    return flights


def _is_flight(path: Path) -> bool:
    return any(kind.is_flight(path) for kind in POSE_FILE_KINDS)


def _are_one_bag(files: list[Path], flights: int) -> bool:
    """Whether the folder is a bag whose recorder was killed, and no collection of flights."""
    if len(files) == 1:
        return flights == 1 or files[0].name.startswith(f"{bag_name(files[0].name)}_0.")
    return len({bag_name(file.name) for file in files}) < len(files)


def requests_for(paths: Sequence[Path], request: Request) -> list[Request]:
    """Files that are judged together stand for a team each.

    A team is named by the shortest ending of its file's path that no other path has.
    """
    if len(paths) == 1:
        return [request]
    full = [_path_parts(path) for path in paths]
    stems = {parts: _without_suffix(parts) for parts in full}
    stem_counts = Counter(stems.values())  # run.csv and run.mcap keep their suffixes
    names = [stems[parts] if stem_counts[stems[parts]] == 1 else parts for parts in full]
    ending_counts = Counter(ending for name in set(names) for ending in _endings(name))
    requests = []
    for name in names:
        unique = (ending for ending in _endings(name) if ending_counts[ending] == 1)
        requests.append(replace(request, stand_in_team="/".join(next(unique, name))))
    return requests


def _path_parts(path: Path) -> _PathParts:
    absolute = Path(os.path.normpath(path.absolute()))
    if absolute.name.lower() == METADATA:
        absolute = absolute.parent
    return absolute.parts[1:] or ("",)


def _without_suffix(parts: _PathParts) -> _PathParts:
    file = Path(parts[-1])
    if file.suffix.lower() == ".zstd":
        file = Path(file.stem)
    is_known = any(file.suffix.lower() in kind.suffixes for kind in POSE_FILE_KINDS)
    return (*parts[:-1], file.stem) if is_known else parts


def _endings(parts: _PathParts) -> list[_PathParts]:
    return [parts[-length:] for length in range(1, len(parts) + 1)]
