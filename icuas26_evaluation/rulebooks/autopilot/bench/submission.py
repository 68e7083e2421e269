"""A policy's files, from a folder or a submission zip, held to Swarm's rules for a submission."""

import io
import os
import re
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, decode_text, read_bytes, writing
from icuas26_evaluation.rulebooks.fields import parse_json

AGENT = "drone_agent.py"
CONTRACT = "swarm_policy_contract.json"
MAX_POLICY_BYTES = 50 * MEGABYTE
MAX_POLICY_FILES = 10_000
RESULTS_MARKER = ".autopilot_bench"
"""Marks a folder of results, so that one inside a policy's folder is no part of the policy."""
_REQUIREMENTS = "requirements.txt"
_FORBIDDEN = (".exe", ".so", ".dll", ".sh", ".bat", ".pyc")
_CONTRACT_VALUES = {
    "contract_version": "policy_contract.v1",
    "family_id": "cf_autopilot",
    "interface_version": "submission_zip.v1",
    "entry_point.module": "drone_agent",
    "entry_point.class_name": "DroneFlightController",
    "entry_point.act_method": "act",
    "entry_point.reset_method": "reset",
    "observation_space.required_keys": ["depth", "state"],
    "observation_space.fields.depth.shape": ["128", "128", "1"],
    "action_space.shape": ["5"],
}


def submission_root(path: Path) -> Path:
    """The folder or the zip that is meant, since people also name the agent's file."""
    return path.parent if path.name == AGENT else path


def read_submission(
    path: Path, allowed_libraries: Collection[str]
) -> tuple[dict[str, bytes], list[str]]:
    """The policy's files by name, and notes on what would keep Swarm from taking it."""
    path = submission_root(path)
    files = _from_folder(path) if path.is_dir() else _from_zip(path)
    if AGENT not in files:
        deeper = next((f"; found {name}" for name in files if name.endswith(f"/{AGENT}")), "")
        raise InputError(f"{path}: has no {AGENT} at its top level{deeper}")
    if CONTRACT in files:
        _check_contract(files[CONTRACT], path / CONTRACT)
    notes = []
    if not path.is_dir() and CONTRACT not in files:
        notes.append(f"the zip has no {CONTRACT}; `swarm model package` adds it")
    if path.is_dir() and (
        helpers := [name for name in files if name.endswith(".py") and name != AGENT]
    ):
        notes.append(f"`swarm model package` packs no Python file but {AGENT}, so not {helpers[0]}")
    requirements = decode_text(files.get(_REQUIREMENTS, b""), path / _REQUIREMENTS)
    required = re.findall(r"(?:^|[\r\n])[ \t]*([\w.-]+)", requirements)
    if refused := [
        name for name in required if re.sub(r"[-_.]+", "-", name.lower()) not in allowed_libraries
    ]:
        notes.append(f"Swarm refuses a submission whose {_REQUIREMENTS} has {', '.join(refused)}")
    return files, notes


def unpack(files: Mapping[str, bytes], target: Path) -> None:
    """Writes the folder whole or not at all. One that exists holds the same files already."""
    if target.is_dir():
        return
    with writing(target), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        for name, data in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
        with suppress(FileExistsError):
            draft.rename(target)


def _from_folder(folder: Path) -> dict[str, bytes]:
    paths, size = [], 0
    for path in _policy_files(folder):
        paths.append(path)
        size += path.stat().st_size
        _check_size(folder, len(paths), size)
    return {
        path.relative_to(folder).as_posix(): read_bytes(path, MAX_POLICY_BYTES)
        for path in sorted(paths)
    }


def _policy_files(folder: Path) -> Iterator[Path]:
    """Without hidden files, environments, our results, and the kinds that Swarm forbids."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        if here != folder and (RESULTS_MARKER in names or "pyvenv.cfg" in names):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            if (
                not name.startswith(".")
                and not name.endswith(_FORBIDDEN)
                and (here / name).is_file()
            ):
                yield here / name


def _from_zip(path: Path) -> dict[str, bytes]:
    data = read_bytes(path, 2 * MAX_POLICY_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            entries.sort(key=lambda entry: entry.filename)
            _check_size(path, len(entries), sum(entry.file_size for entry in entries))
            for entry in entries:
                _check_entry(entry, path)
            return {entry.filename: archive.read(entry) for entry in entries}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{path}: a policy is a folder or a zip file, and this cannot be unpacked: {error}"
        ) from error


def _check_entry(entry: zipfile.ZipInfo, path: Path) -> None:
    name = entry.filename
    if (
        name.startswith(("/", "\\"))
        or ".." in PurePosixPath(name).parts
        or stat.S_ISLNK(entry.external_attr >> 16)
    ):
        raise InputError(f"{path}: {name!r} is a link, or leads out of the zip")
    if name.endswith(_FORBIDDEN):
        raise InputError(f"{path}: holds {name!r}, and Swarm takes no {', '.join(_FORBIDDEN)}")


def _check_size(path: Path, count: int, size: int) -> None:
    if size > MAX_POLICY_BYTES:
        raise InputError(
            f"{path}: holds more than Swarm's limit of {MAX_POLICY_BYTES // MEGABYTE} MB"
        )
    if count > MAX_POLICY_FILES:
        raise InputError(f"{path}: holds more than the limit of {MAX_POLICY_FILES:,} files")


def _check_contract(data: bytes, source: Path) -> None:
    root = parse_json(decode_text(data, source), source)
    for place, expected in _CONTRACT_VALUES.items():
        field = root
        for key in place.split("."):
            field = field[key]
        if field.value != expected:
            shown = expected if isinstance(expected, str) else f"[{', '.join(expected)}]"
            raise field.error(f"must be {shown} for this benchmark")
