"""Finding a world's files. They are read once, so that a recording can embed exactly what was judged."""

import hashlib
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_bytes
from icuas26_evaluation.common.shipped import shipped_dir
from icuas26_evaluation.common.xml_file import MAX_XML_BYTES
from icuas26_evaluation.common.yaml_file import MAX_YAML_BYTES
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.hosts import COMPETITION, host_packages
from icuas26_evaluation.world.maps.limits import MAX_MAP_BYTES, MAX_MESH_BYTES
from icuas26_evaluation.world.sdf.layout import read_layout
from icuas26_evaluation.world.sdf.lookup import find_mesh, find_model, first_present
from icuas26_evaluation.world.world_file import Reference, WorldFile

EMPTY = "empty"
MARKER_CSV = "coordinates_aruco.csv"
MAP_SUFFIXES = (".bt", ".binvox.bt", ".ot")
SDF_ENDINGS = ("_world.sdf", ".sdf", ".world")
MAX_FILES = 1000
MAX_TOTAL_BYTES = 300 * MEGABYTE
_MAX_BYTES = {
    "map": MAX_MAP_BYTES,
    "mesh": MAX_MESH_BYTES,
    "sdf": MAX_XML_BYTES,
    "model": MAX_XML_BYTES,
    "charging": MAX_YAML_BYTES,
    "agv_route": MAX_YAML_BYTES,
    "markers": 4 * MEGABYTE,
}


@dataclass(frozen=True)
class WorldFiles:
    """All that a world is loaded from."""

    name: str
    files: dict[str, WorldFile]
    """By role: map, sdf, model, mesh, charging, agv_route and markers, and `model:KEY` or `mesh:KEY` for each further
    one that the SDF names. A world need not have all."""
    recorded: bool = False
    """Whether they come out of a recording, where they can no longer be mended."""

    def add(self, role: str, file: WorldFile) -> None:
        """Raises InputError if the world grows past its limits."""
        self.files[role] = file
        if len(self.files) > MAX_FILES or sum(len(each.data) for each in self.files.values()) > MAX_TOTAL_BYTES:
            limits = f"{MAX_FILES:,} files or {MAX_TOTAL_BYTES // MEGABYTE} MB"
            raise InputError(f"{file.path}: with it, the world {self.name} passes the limit of {limits}")

    def hashes(self) -> dict[str, str]:
        """Each file's SHA-256, by role."""
        return {role: hashlib.sha256(file.data).hexdigest() for role, file in self.files.items()}


def max_bytes(role: str) -> int:
    """The size limit of a role's file. Raises KeyError for an unknown role."""
    return _MAX_BYTES[role.partition(":")[0]]


def find_world_files(settings: Settings) -> WorldFiles:
    """Read the files of the world that the settings name. Whether they suffice shows when they are loaded."""
    name = settings.world
    try:
        packages = _packages(settings)
        package = _package_of(name, packages)
        worlds = package / "worlds"
        found = WorldFiles(name, {})
        _add(found, "map", first_present(worlds / name / "meshes" / f"{name}{suffix}" for suffix in MAP_SUFFIXES))
        _add(found, "sdf", first_present(worlds / f"{name}{ending}" for ending in SDF_ENDINGS))
        read_layout(name, found.files.get("sdf"), partial(_fetch, found, worlds, set()))
        for role, setting, usual in (
            ("charging", "charging_file", (f"charging_{name}.yaml", "charging.yaml")),
            ("agv_route", "agv_path_file", (f"AGV_path_{name}.yaml",)),
        ):
            _add(found, role, _config_file(setting, getattr(settings, setting), usual, [package, *packages]))
        if "sdf" not in found.files:
            _add(found, "markers", first_present(each / "config" / MARKER_CSV for each in (package, shipped_dir())))
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    return found


def _add(found: WorldFiles, role: str, path: Path | None) -> None:
    if path is not None:
        found.add(role, WorldFile(str(path), read_bytes(path, max_bytes(role))))


def _fetch(
    found: WorldFiles, worlds: Path, absent: set[Reference], role: str, reference: Reference
) -> WorldFile | None:
    if role not in found.files and reference not in absent:
        path = (find_mesh if role.startswith("mesh") else find_model)(reference, worlds)
        _add(found, role, path)
        if path is None:
            absent.add(reference)
    return found.files.get(role)


def _typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text.strip()))  # noqa: PTH111 - Path.expanduser raises for an unknown user


def _packages(settings: Settings) -> list[Path]:
    """The folders to look in, ours last."""
    ours = shipped_dir()
    if settings.competition_dir:
        given = _typed_path(settings.competition_dir).absolute()
        if not any(first_present([given / folder]) for folder in ("worlds", "config")):
            cause = "has no worlds or config folder" if first_present([given]) else "does not exist"
            raise InputError(f"competition_dir: {given} {cause}; give the folder of {COMPETITION}")
        return [given, ours]
    return [*host_packages(ours), ours]


def _world_names(package: Path) -> set[str]:
    worlds = package / "worlds"
    names = {path.stem.removesuffix("_world") for ending in SDF_ENDINGS for path in worlds.glob(f"*{ending}")}
    return names | {path.parent.name for path in worlds.glob("*/meshes")}


def _package_of(name: str, packages: list[Path]) -> Path:
    names = {package: _world_names(package) for package in packages}
    for package in packages:
        if name in names[package]:
            return package
    if name == EMPTY:
        return packages[0]
    cause = f"there is no world {name[:60]!r}" if name else "not set (give the setting, or ENV_NAME)"
    raise InputError(
        f"world: {cause}; the worlds in {' and '.join(str(package / 'worlds') for package in packages)} "
        f"are {', '.join(sorted({EMPTY}.union(*names.values())))}; competition_dir says where to look"
    )


def _config_file(setting: str, given: str, usual: tuple[str, ...], packages: list[Path]) -> Path | None:
    """The file that a setting names, else the first usual one of the world's own package, which comes first."""
    given = given.strip()
    # `_setup.sh` names the usual file even for a world that has none.
    if given in ("", usual[0]):
        return first_present(folder / name for name in usual for folder in _config_folders(packages[0]))
    folders = [folder for each in packages for folder in _config_folders(each)]
    path = first_present(folder / _typed_path(given) for folder in (*folders, Path.cwd()))
    if path is None:
        raise InputError(f"{setting}: there is no {given} in {folders[0]} or in the current folder")
    return path


def _config_folders(package: Path) -> tuple[Path, Path]:
    return package / "config", package / "worlds" / "config"
