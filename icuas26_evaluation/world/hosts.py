"""Finding the package that hosts the simulation: the competition's, or another with the same layout."""

import os
from pathlib import Path

COMPETITION = "icuas26_competition"
_NEIGHBOURS_LAYOUT = ("package.xml", "config", "worlds", "startup/*_setup.sh")  # scripts/env/workspace.sh has it too
_INSTALLED_LAYOUT = ("config", "worlds", "launch/drone_spawn_list")  # colcon does not install `startup`


def host_packages(ours: Path) -> list[Path]:
    """Their folders: the one that has this container's setup file, then the competition's, then any other.

    Of each, the source beside ours comes before the installed copy.
    """
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    shares = [Path(prefix, "share") for prefix in prefixes]
    named = [folder / COMPETITION for folder in (ours.parent, *shares)]
    found = [each for each in named if os.path.lexists(each / "worlds")]
    if ours.parent.name == "src":
        found += _packages_with(_NEIGHBOURS_LAYOUT, ours.parent)
    for share in shares:
        found += _packages_with(_INSTALLED_LAYOUT, share)
    setup = f"startup/{os.environ.get('CFS_TYPE', '')}_setup.sh"
    return sorted((each for each in dict.fromkeys(found) if each != ours), key=lambda each: not (each / setup).exists())


def _packages_with(layout: tuple[str, ...], folder: Path) -> list[Path]:
    candidates = sorted(worlds.parent for worlds in folder.glob("*/worlds"))
    return [package for package in candidates if all(any(package.glob(part)) for part in layout)]
