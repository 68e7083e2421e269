"""Finding a world's files. They are read once, so that a recording can embed exactly what was judged."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.text import MEGABYTE, read_bytes
from icuas26_evaluation.inputs.xml_file import MAX_XML_BYTES
from icuas26_evaluation.inputs.yaml_file import MAX_YAML_BYTES
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.shipped import shipped_dir
from icuas26_evaluation.world.limits import MAX_MAP_BYTES, MAX_MESH_BYTES
from icuas26_evaluation.world.sdf import Sdf, arena_shapes, arena_uri, parse_sdf, uri_path

COMPETITION = "icuas26_competition"
EMPTY = "empty"
MARKER_CSV = "coordinates_aruco.csv"
MAP_SUFFIXES = (".bt", ".binvox.bt", ".ot")
MAX_BYTES = {
    "map": MAX_MAP_BYTES,
    "mesh": MAX_MESH_BYTES,
    "sdf": MAX_XML_BYTES,
    "model": MAX_XML_BYTES,
    "charging": MAX_YAML_BYTES,
    "markers": 4 * MEGABYTE,
}


@dataclass(frozen=True)
class WorldFile:
    path: str
    data: bytes


@dataclass(frozen=True)
class WorldFiles:
    name: str
    files: dict[str, WorldFile]
    """By role: map, mesh, sdf, model, charging, markers. A world need not have all."""

    def hashes(self) -> dict[str, str]:
        return {role: hashlib.sha256(file.data).hexdigest() for role, file in self.files.items()}

    def sdf(self, role: str) -> Sdf | None:
        """The parsed `sdf` or `model`."""
        file = self.files.get(role)
        return parse_sdf(file.data, file.path, "world" if role == "sdf" else "model") if file else None


def find_world_files(settings: Settings) -> WorldFiles:
    name = settings.world
    try:
        packages = _packages(settings)
        package = _package_of(name, packages)
        found = WorldFiles(name, {})
        _add(found, "map", _map(name, package / "worlds"))
        _add(found, "sdf", _first([package / "worlds" / f"{name}_world.sdf"]))
        if "map" in found.files:
            _add_model_and_mesh(found, package / "worlds")
        _add(found, "charging", _charging(settings, package, packages))
        if "sdf" not in found.files:
            _add(found, "markers", _first(each / "config" / MARKER_CSV for each in (package, shipped_dir())))
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    return found


def _add(found: WorldFiles, role: str, path: Path | None) -> None:
    if path:
        found.files[role] = WorldFile(str(path), read_bytes(path, MAX_BYTES[role]))


def _first(paths: Iterable[Path]) -> Path | None:
    """A dangling link counts as found, so that reading it fails aloud."""
    return next((path for path in paths if os.path.lexists(path)), None)


def _typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text.strip()))  # noqa: PTH111 - Path.expanduser raises for an unknown user


def _packages(settings: Settings) -> list[Path]:
    """The folders to look in, ours last."""
    ours = shipped_dir()
    if settings.competition_dir:
        given = _typed_path(settings.competition_dir).absolute()
        if not any(_first([given / folder]) for folder in ("worlds", "config")):
            cause = "has no worlds or config folder" if _first([given]) else "does not exist"
            raise InputError(f"competition_dir: {given} {cause}; give the folder of {COMPETITION}")
        return [given, ours]
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    candidates = [ours.parent / COMPETITION, *(Path(prefix) / "share" / COMPETITION for prefix in prefixes)]
    return [*(each for each in dict.fromkeys(candidates) if _first([each / "worlds"])), ours]


def _world_names(package: Path) -> set[str]:
    worlds = package / "worlds"
    names = {path.name.removesuffix("_world.sdf") for path in worlds.glob("*_world.sdf")}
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


def _map(name: str, worlds: Path) -> Path | None:
    candidates = [worlds / name / "meshes" / f"{name}{suffix}" for suffix in MAP_SUFFIXES]
    path = _first(candidates)
    if path is None and name != EMPTY:
        others = " or ".join(each.name for each in candidates[1:])
        raise InputError(f"{candidates[0]}: the map is missing, and there is no {others} beside it")
    return path


def _add_model_and_mesh(found: WorldFiles, worlds: Path) -> None:
    name, world = found.name, found.sdf("sdf")
    uri = (arena_uri(world, name) if world else None) or name
    model = uri if uri.strip().endswith(".sdf") else f"{uri.strip()}/model.sdf"
    _add(found, "model", _resolve(model, worlds, worlds))
    meshes = [shape for shape in arena_shapes(world, found.sdf("model"), name) if shape.uri]
    if not meshes:
        _add(found, "mesh", _first([worlds / name / "meshes" / f"{name}.stl"]))
    elif uri_path(meshes[0].uri).suffix.lower() == ".stl":
        _add(found, "mesh", _resolve(meshes[0].uri, Path(meshes[0].source).parent, worlds))


def _resolve(uri: str, beside: Path, worlds: Path) -> Path | None:
    """A world saved from Gazebo holds another machine's paths, so their ends are looked for in this package first."""
    path = uri_path(uri[-4096:])
    if not path.is_absolute():
        return _first([beside / path, worlds / path, worlds.parent / "models" / path, worlds.parent.parent / path])
    return _first([*(worlds.joinpath(*path.parts[start:]) for start in range(1, len(path.parts) - 1)), Path(path)])


def _charging(settings: Settings, package: Path, packages: list[Path]) -> Path | None:
    usual = (f"charging_{settings.world}.yaml", "charging.yaml")
    given = settings.charging_file.strip()
    # `_setup.sh` names the usual file even for a world that has none.
    if given in ("", usual[0]):
        return _first(folder / name for name in usual for folder in _config_folders(package))
    folders = [folder for each in (package, *packages) for folder in _config_folders(each)]
    path = _first(folder / _typed_path(given) for folder in (*folders, Path.cwd()))
    if path is None:
        raise InputError(f"charging_file: there is no {given} in {folders[0]} or in the current folder")
    return path


def _config_folders(package: Path) -> tuple[Path, Path]:
    return package / "config", package / "worlds" / "config"
