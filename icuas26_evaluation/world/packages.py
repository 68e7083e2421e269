"""Finding the ROS package that holds a world: the competition's, one like it, or ours."""

import os
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.shipped import shipped_dir

COMPETITION = "icuas26_competition"
EMPTY_WORLDS = ("empty", "NONE")
"""The worlds that need no files. The organisers' own logs name the second."""
SDF_ENDINGS = ("_world.sdf", ".sdf", ".world")
# scripts/env/workspace.sh looks for the same layout.
_SOURCE_LAYOUT = ("package.xml", "config", "worlds", "startup/*_setup.sh")
# colcon does not install `startup`.
_INSTALLED_LAYOUT = ("config", "worlds", "launch/drone_spawn_list")


def typed_path(text: str) -> Path:
    """A path from a setting."""
    # Path.expanduser raises for an unknown user.
    return Path(os.path.expanduser(text.strip()))  # noqa: PTH111


def search_packages(competition_dir: str) -> list[Path]:
    """The folders to look in, in order. Ours is the last."""
    ours = shipped_dir()
    if not competition_dir:
        return [*_simulation_packages(ours), ours]
    given = typed_path(competition_dir).absolute()
    if not any(os.path.lexists(given / folder) for folder in ("worlds", "config")):
        cause = "has no worlds or config folder" if os.path.lexists(given) else "does not exist"
        raise InputError(f"competition_dir: {given} {cause}; give the folder of {COMPETITION}")
    return [given, ours]


def package_of(world: str, packages: list[Path]) -> Path:
    """The first of the packages that has a world of this name."""
    known = {EMPTY_WORLDS[0]}
    for package in packages:
        if world in (names := _world_names(package)):
            return package
        known |= names
    if world in EMPTY_WORLDS:
        return packages[0]
    cause = f"there is no world {world[:60]!r}"
    if not world:
        cause = "not set (give the setting, or ENV_NAME)"
    folders = " and ".join(str(package / "worlds") for package in packages)
    raise InputError(
        f"world: {cause}; the worlds in {folders} are {', '.join(sorted(known))}; "
        "competition_dir says where to look"
    )


def _simulation_packages(ours: Path) -> list[Path]:
    """The one that has this container's setup file, then the competition's, then any other.

    A package's source beside ours comes before its installed copy.
    """
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    shares = [Path(prefix, "share") for prefix in prefixes]
    named = [folder / COMPETITION for folder in (ours.parent, *shares)]
    found = [package for package in named if os.path.lexists(package / "worlds")]
    if ours.parent.name == "src":
        found += _packages_with(_SOURCE_LAYOUT, ours.parent)
    for share in shares:
        found += _packages_with(_INSTALLED_LAYOUT, share)
    setup = f"startup/{os.environ.get('CFS_TYPE', '')}_setup.sh"
    others = [package for package in dict.fromkeys(found) if package != ours]
    return sorted(others, key=lambda package: not (package / setup).exists())


def _packages_with(layout: tuple[str, ...], folder: Path) -> list[Path]:
    candidates = sorted(worlds.parent for worlds in folder.glob("*/worlds"))
    return [package for package in candidates if all(any(package.glob(part)) for part in layout)]


def _world_names(package: Path) -> set[str]:
    worlds = package / "worlds"
    sdf_files = (path for ending in SDF_ENDINGS for path in worlds.glob(f"*{ending}"))
    names = {path.stem.removesuffix("_world") for path in sdf_files}
    return names | {meshes.parent.name for meshes in worlds.glob("*/meshes")}
