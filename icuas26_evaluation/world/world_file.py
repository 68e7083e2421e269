"""One of a world's files, and how one file names another."""

import posixpath
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from icuas26_evaluation.common.xml_file import parse_xml


@dataclass(frozen=True)
class WorldFile:
    """A file's bytes, and where they came from."""

    path: str
    data: bytes

    @cached_property
    def xml(self) -> Element:
        """The root element, parsed once however often it is asked for."""
        return parse_xml(self.data, self.path)


@dataclass(frozen=True)
class Reference:
    """A `<uri>` in an SDF file."""

    uri: str
    holder: str
    """The path of the file that it stands in."""
    holder_folder: str = ""
    """The `key` of that file's folder."""

    @property
    def path(self) -> PurePosixPath:
        """The URI without its scheme."""
        return PurePosixPath(unquote(self.uri.strip()[-4096:]).replace("\\", "/").rpartition("://")[2])

    @property
    def scheme(self) -> str:
        """Such as `model` or `https`; `file` for a plain path."""
        return self.uri.strip().rpartition("://")[0].lower() or "file"

    @property
    def key(self) -> str:
        """A name for the file that follows from the SDF text alone, and so is the same on every machine."""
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
