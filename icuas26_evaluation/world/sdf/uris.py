"""The `<uri>`s in SDF files, and where on this machine the models and meshes that they name are."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path, PurePosixPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from icuas26_evaluation.common.files import read_bytes
from icuas26_evaluation.common.xml_file import MAX_XML_BYTES, parse_xml

_SEARCH_PATHS = (
    "GZ_SIM_RESOURCE_PATH",
    "IGN_GAZEBO_RESOURCE_PATH",
    "SDF_PATH",
    "GAZEBO_MODEL_PATH",
)
_GARDEN_SDFORMAT = [1, 10]
"""The newest version that the competition's Gazebo reads. It skips newer ones."""
_SDF_ENTRY = re.compile(rb"<!--|-->|<sdf\b[^<]*</sdf>")


@dataclass(frozen=True)
class SdfUri:
    """A `<uri>` in an SDF file."""

    text: str
    holder: str
    """The path of the file that it stands in."""
    holder_folder: str = ""
    """The `key` of that file's folder."""

    @property
    def path(self) -> PurePosixPath:
        """The URI without its scheme."""
        plain = unquote(self.text[-4096:]).replace("\\", "/")
        return PurePosixPath(plain.rpartition("://")[2])

    @property
    def scheme(self) -> str:
        """Such as `model` or `https`; `file` for a plain path."""
        return self.text.rpartition("://")[0].lower() or "file"

    @property
    def key(self) -> str:
        """A name for the file that follows from the SDF text alone, whatever the machine."""
        folder = self.holder_folder if self.scheme == "file" else ""
        return posixpath.normpath(folder / self.path)

    @property
    def names_a_file(self) -> bool:
        """Whether an include names its SDF file, as opposed to the model's folder."""
        return self.path.suffix.lower() in (".sdf", ".urdf")

    @property
    def model_name(self) -> str:
        """What an include's model is called, as far as the URI shows."""
        if not self.names_a_file:
            return self.path.name
        return self.path.parent.name if self.path.stem.startswith("model") else self.path.stem


def first_present(paths: Iterable[Path]) -> Path | None:
    """A dangling link counts as found, so that reading it gives an error."""
    return next((path for path in paths if os.path.lexists(path)), None)


def find_mesh(uri: SdfUri, worlds: Path) -> Path | None:
    """The mesh's file, for a world in the folder `worlds`."""
    return first_present(filterfalse(os.path.isdir, _candidates(uri, worlds)))


def find_model(uri: SdfUri, worlds: Path) -> Path | None:
    """The SDF file of an include, for a world in the folder `worlds`."""
    candidates = _candidates(uri, worlds)
    return first_present(candidates if uri.names_a_file else map(_sdf_in, candidates))


def _candidates(uri: SdfUri, worlds: Path) -> Iterator[Path]:
    path, package = Path(uri.path), worlds.parent
    beside = Path(uri.holder).parent if uri.holder else worlds
    folders = [worlds, package / "models", worlds / "models", package, package.parent]
    for variable in _SEARCH_PATHS:
        folders += map(Path, filter(None, os.environ.get(variable, "").split(os.pathsep)))
    if uri.scheme.startswith("http"):
        # Nothing is downloaded. A copy of a Fuel model is found by its name, and names its meshes
        # by their address.
        if "files" in path.parts:
            yield beside.joinpath(*path.parts[path.parts.index("files") + 1 :])
        yield from (folder / path.name for folder in folders)
    elif path.is_absolute():
        # A world saved from Gazebo holds another machine's paths, so their ends are looked for in
        # this package first.
        ends = [Path(*path.parts[start:]) for start in range(1, len(path.parts))]
        yield from (folder / end for end in ends if ".." not in end.parts for folder in folders[:2])
        yield path
    else:
        if uri.scheme == "file":
            yield beside / path
        yield from (folder / path for folder in folders)


def _sdf_in(folder: Path) -> Path:
    """The file in `model.config` of the newest SDFormat that Gazebo reads, else `model.sdf`."""
    config = folder / "model.config"
    if not os.path.isfile(config):  # noqa: PTH113 - Path.is_file raises for a name that is too long
        return folder / "model.sdf"
    # The rest of the file, with its authors' names and addresses, is often no XML.
    listing = b"".join(_SDF_ENTRY.findall(read_bytes(config, MAX_XML_BYTES)))
    entries = parse_xml(b"<model>%s</model>" % listing, config).findall("sdf")
    readable = [entry for entry in entries if _version(entry) <= _GARDEN_SDFORMAT] or entries[:1]
    names = [(entry.text or "").strip() for entry in sorted(readable, key=_version, reverse=True)]
    return first_present(folder / name for name in names if name) or folder / "model.sdf"


def _version(entry: Element) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", entry.get("version", ""))[:2]]
