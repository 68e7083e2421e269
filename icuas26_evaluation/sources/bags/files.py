"""Which files make up a bag, and in what order."""

import re
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_text, reading
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.common.yaml_file import parse_yaml
from icuas26_evaluation.sources.recording.reader import is_recording

METADATA = "metadata.yaml"
_MAX_METADATA_BYTES = 16 * MEGABYTE
_STORAGE_NAME = re.compile(
    r"(?P<bag>[^.].*?)(_(?P<part>\d{1,5}))?\.(db3|mcap)(\.zstd)?", re.IGNORECASE
)
# Only this entry is parsed. The QoS profiles take longer to parse than the bag does to read.
_FILE_LIST = re.compile(r"relative_file_paths:.{0,4096}(\n *- .{1,4096}){0,2000}")


def find_files(path: Path, notes: list[str]) -> list[Path]:
    """`path` is a bag's folder, a folder that holds one, a metadata.yaml or a single file."""
    with reading(path):
        if path.is_dir():
            return _files_of_bag(_bag_folder(path), notes)
        if not path.is_file():
            cause = "not a file or a folder" if path.exists() else "no such file or folder"
            raise InputError(f"{path}: {cause}")
        if path.name.lower() == METADATA:
            return _files_of_bag(path.parent, notes)
        has_metadata = path.with_name(METADATA).is_file()
        if has_metadata and (count := len(_listed_names(path.parent, notes))) > 1:
            advice = "Name the folder to read all."
            notes.append(f"Only {path.name} was read, of a bag with {count} files. {advice}")
    return [path]


def is_bag(path: Path) -> bool:
    """A ROS 1 file or a rosbag2 folder. One of our own recordings, such as `judged`, is none."""
    if path.suffix.lower() == ".bag" and path.is_file():
        return True
    files = storage_files(path).values() if path.is_dir() else ()
    return bool(files) and not any(map(is_recording, files))


def storage_files(folder: Path) -> dict[str, Path]:
    """By uncompressed name. A kill while compressing leaves both forms; the plain one is whole."""
    named = [path for path in folder.iterdir() if _STORAGE_NAME.fullmatch(path.name)]
    files = sorted(filter(Path.is_file, named), reverse=True)
    return {path.name.removesuffix(".zstd"): path for path in files}


def _bag_folder(folder: Path) -> Path:
    if storage_files(folder):
        return folder
    inner = sorted(path for path in folder.iterdir() if path.is_dir() and storage_files(path))
    if len(inner) > 1:
        raise _several_bags(folder, [path.name for path in inner])
    return inner[0] if inner else folder


def _files_of_bag(folder: Path, notes: list[str]) -> list[Path]:
    present = storage_files(folder)
    if not present:
        raise InputError(f"{folder}: not a bag: it has no .db3 or .mcap file")
    listed = _listed_names(folder, notes)
    if present.keys() & listed:
        bags = {bag_name(name) for name in listed}
        present = {name: path for name, path in present.items() if bag_name(name) in bags}
        files = [present[name] for name in sorted(present, key=lambda name: (_part(name), name))]
        missing = [name for name in listed if name not in present]
    else:
        files, missing = _by_number(folder, present)
    if missing:
        unseen = f"a part of the run is unseen: {shortlist(missing)}"
        notes.append(f"The bag lacks {len(missing)} of its files, so {unseen}.")
    return files


def _listed_names(folder: Path, notes: list[str]) -> list[str]:
    if not (folder / METADATA).is_file():
        notes.append(f"The bag has no {METADATA}, as when its recorder is killed.")
        return []
    try:
        lines = read_text(folder / METADATA, _MAX_METADATA_BYTES).splitlines()
        entry = _FILE_LIST.search("\n".join(lines))
        document = parse_yaml(entry[0], METADATA) if entry else None
    except InputError:
        document = None
    names = document.get("relative_file_paths") if isinstance(document, dict) else None
    if not isinstance(names, list):
        notes.append(f"{METADATA} has no readable list of files, so it was not used.")
        return []
    return list(dict.fromkeys(Path(str(name)).name.removesuffix(".zstd") for name in names))


def _by_number(folder: Path, present: dict[str, Path]) -> tuple[list[Path], list[str]]:
    """The files in the order of rosbag2's numbers, and the names that the numbers skip."""
    parts = {_part(name): path for name, path in present.items()}
    if len(parts) < len(present) or len(set(map(bag_name, present))) > 1:
        raise _several_bags(folder, sorted(present))
    bag, suffix = bag_name(min(present)), Path(min(present)).suffix
    missing = [f"{bag}_{number}{suffix}" for number in range(max(parts)) if number not in parts]
    return [parts[number] for number in sorted(parts)], missing if len(parts) > 1 else []


def bag_name(file_name: str) -> str:
    """`run` for run.db3 and for its parts, such as run_0.db3."""
    return match["bag"] if (match := _STORAGE_NAME.fullmatch(file_name)) else file_name


def _part(file_name: str) -> int:
    return int(match["part"] or 0) if (match := _STORAGE_NAME.fullmatch(file_name)) else 0


def _several_bags(folder: Path, names: list[str]) -> InputError:
    return InputError(f"{folder}: holds several bags; name each one: {shortlist(names)}")
