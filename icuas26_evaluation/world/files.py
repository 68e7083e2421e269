"""Finding and reading a world's files.

They are read once, so that a recording can embed exactly what was judged.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import MEGABYTE, read_bytes, reading
from icuas26_evaluation.common.shipped import shipped_dir
from icuas26_evaluation.common.xml_file import MAX_XML_BYTES
from icuas26_evaluation.common.yaml_file import MAX_YAML_BYTES
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.packages import SDF_ENDINGS, package_of, search_packages, typed_path
from icuas26_evaluation.world.sdf.layout import read_layout
from icuas26_evaluation.world.sdf.uris import SdfUri, find_mesh, find_model, first_present
from icuas26_evaluation.world.world_file import MAX_MAP_BYTES, MAX_MESH_BYTES, WorldFile

MARKER_CSV = "coordinates_aruco.csv"
MAP_SUFFIXES = (".bt", ".binvox.bt", ".ot")
MAX_FILES = 1000
MAX_TOTAL_BYTES = 300 * MEGABYTE
_CONFIG_FOLDERS = ("config", "worlds/config")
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
    """By role: map, sdf, model, mesh, charging, agv_route and markers. Each further model or mesh
    that the SDF names is `model:KEY` or `mesh:KEY`. A world need not have all."""
    recorded: bool = False
    """Whether they come out of a recording, where they can no longer be mended."""

    def add(self, role: str, file: WorldFile) -> None:
        """Raises InputError if the world grows past its limits."""
        self.files[role] = file
        total_bytes = sum(len(added.data) for added in self.files.values())
        if len(self.files) > MAX_FILES or total_bytes > MAX_TOTAL_BYTES:
            limits = f"{MAX_FILES:,} files or {MAX_TOTAL_BYTES // MEGABYTE} MB"
            raise InputError(
                f"{file.path}: with it, the world {self.name} passes the limit of {limits}"
            )

    def hashes(self) -> dict[str, str]:
        """Each file's SHA-256, by role."""
        return {role: hashlib.sha256(file.data).hexdigest() for role, file in self.files.items()}


def max_bytes(role: str) -> int:
    """The size limit of a role's file. Raises KeyError for an unknown role."""
    return _MAX_BYTES[role.partition(":")[0]]


def find_world_files(settings: Settings) -> WorldFiles:
    """Read the files of the world that the settings name. Only loading shows if they suffice."""
    name = settings.world
    found = WorldFiles(name, {})
    absent: set[SdfUri] = set()

    def add(role: str, path: Path | None) -> None:
        if path is not None:
            found.add(role, WorldFile(str(path), read_bytes(path, max_bytes(role))))

    def fetch(role: str, uri: SdfUri) -> WorldFile | None:
        if role not in found.files and uri not in absent:
            find = find_mesh if role.startswith("mesh") else find_model
            add(role, find(uri, worlds))
            if role not in found.files:
                absent.add(uri)
        return found.files.get(role)

    try:
        packages = search_packages(settings.competition_dir)
        package = package_of(name, packages)
        worlds = package / "worlds"
        meshes = worlds / name / "meshes"
        add("map", first_present(meshes / f"{name}{suffix}" for suffix in MAP_SUFFIXES))
        add("sdf", first_present(worlds / f"{name}{ending}" for ending in SDF_ENDINGS))
        read_layout(name, found.files.get("sdf"), fetch)
        for role, setting, usual in (
            ("charging", "charging_file", (f"charging_{name}.yaml", "charging.yaml")),
            ("agv_route", "agv_path_file", (f"AGV_path_{name}.yaml",)),
        ):
            given = getattr(settings, setting).strip()
            add(role, _config_file(setting, given, usual, [package, *packages]))
        if "sdf" not in found.files:
            tables = [folder / "config" / MARKER_CSV for folder in (package, shipped_dir())]
            add("markers", first_present(tables))
    except OSError as error:
        with reading(error.filename):
            raise
    return found


def _config_file(
    setting: str, given: str, usual: tuple[str, ...], packages: list[Path]
) -> Path | None:
    """The file that a setting names, else the first usual one in the first package."""
    folders = [package / sub for package in packages for sub in _CONFIG_FOLDERS]
    # `_setup.sh` names the usual file even for a world that has none.
    if given in ("", usual[0]):
        return first_present(packages[0] / sub / name for name in usual for sub in _CONFIG_FOLDERS)
    path = first_present(folder / typed_path(given) for folder in (*folders, Path.cwd()))
    if path is None:
        raise InputError(f"{setting}: there is no {given} in {folders[0]} or in the current folder")
    return path
