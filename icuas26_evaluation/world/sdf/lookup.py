"""Where on this machine a model or a mesh that an SDF names is."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from icuas26_evaluation.common.files import read_bytes
from icuas26_evaluation.common.xml_file import MAX_XML_BYTES, parse_xml
from icuas26_evaluation.world.world_file import Reference

_SEARCH_PATHS = ("GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH", "SDF_PATH", "GAZEBO_MODEL_PATH")
_SDF_ENTRY = re.compile(rb"<!--|-->|<sdf\b[^<]*</sdf>")


def first_present(paths: Iterable[Path]) -> Path | None:
    """A dangling link counts as found, so that reading it fails aloud."""
    return next((path for path in paths if os.path.lexists(path)), None)


def find_mesh(reference: Reference, worlds: Path) -> Path | None:
    """The mesh's file, for a world in the folder `worlds`."""
    return first_present(path for path in _candidates(reference, worlds) if not os.path.isdir(path))  # noqa: PTH112


def find_model(reference: Reference, worlds: Path) -> Path | None:
    """The SDF file of an include, for a world in the folder `worlds`."""
    candidates = _candidates(reference, worlds)
    return first_present(candidates if reference.names_a_file else map(_sdf_in, candidates))


def _candidates(reference: Reference, worlds: Path) -> Iterator[Path]:
    path = Path(reference.path)
    beside = Path(reference.holder).parent if reference.holder else worlds
    listed = (folder for name in _SEARCH_PATHS for folder in os.environ.get(name, "").split(os.pathsep))
    package = worlds.parent
    folders = [worlds, package / "models", worlds / "models", package, package.parent, *map(Path, filter(None, listed))]
    if reference.scheme.startswith("http"):
        # Nothing is downloaded. A copy of a Fuel model is found by its name, and names its meshes by their address.
        if "files" in path.parts:
            yield beside.joinpath(*path.parts[path.parts.index("files") + 1 :])
        yield from (folder / path.name for folder in folders)
    elif path.is_absolute():
        # A world saved from Gazebo holds another machine's paths, so their ends are looked for in this package first.
        ends = [Path(*path.parts[start:]) for start in range(1, len(path.parts)) if ".." not in path.parts[start:]]
        yield from (folder / end for end in ends for folder in folders[:2])
        yield path
    else:
        yield from (folder / path for folder in ([beside, *folders] if reference.scheme == "file" else folders))


def _sdf_in(folder: Path) -> Path:
    """The file that the model's `model.config` lists for the newest SDFormat, else `model.sdf`."""
    config = folder / "model.config"
    if not os.path.isfile(config):  # noqa: PTH113 - Path.is_file raises for a name that is too long
        return folder / "model.sdf"
    # The rest of the file, with its authors' names and addresses, is often no XML.
    listing = b"".join(_SDF_ENTRY.findall(read_bytes(config, MAX_XML_BYTES)))
    entries = parse_xml(b"<model>%s</model>" % listing, config).findall("sdf")
    entries.sort(key=lambda entry: [part.zfill(4) for part in entry.get("version", "").split(".")], reverse=True)
    named = (folder / name for entry in entries if (name := (entry.text or "").strip()))
    return first_present(named) or folder / "model.sdf"
