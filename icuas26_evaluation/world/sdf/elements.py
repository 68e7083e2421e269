"""SDF elements, and the numbers and poses in them. A pose is a 4 x 4 matrix."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.xml_file import LINE
from icuas26_evaluation.world.problems import WorldFileError
from icuas26_evaluation.world.sdf.uris import SdfUri
from icuas26_evaluation.world.world_file import parse_length


@dataclass(frozen=True)
class SdfElement:
    """An element, and the path of the file that it stands in."""

    element: Element
    source: str
    folder: str = ""
    """The `SdfUri.key` of the file's folder."""

    @property
    def uri(self) -> SdfUri:
        """Of an include or a mesh."""
        return SdfUri(self.element.findtext("uri", "").strip(), self.source, self.folder)

    def at(self, element: Element) -> "SdfElement":
        """Another element of the same file."""
        return SdfElement(element, self.source, self.folder)

    def error(self, cause: str, remedy: str = "") -> WorldFileError:
        """An error that names the element's file and line."""
        one_line = " ".join(cause.split())
        return WorldFileError(self.source, f"line {self.element.get(LINE)}: {one_line}", remedy)

    def numbers(self, count: int) -> list[float]:
        """The element's text, which must be exactly `count` numbers."""
        tag, words = self.element.tag, (self.element.text or "").split()
        if len(words) != count:
            wanted = "1 number" if count == 1 else f"{count} numbers"
            raise self.error(f"<{tag}> needs {wanted}, and has {len(words)}")
        try:
            return [parse_length(word.rstrip(",")) for word in words]
        except ValueError as error:
            raise self.error(f"<{tag}>: {error}") from error


def is_true(text: str | None) -> bool:
    """A flag, as SDFormat reads it."""
    return (text or "").strip().lower() in ("true", "1")


def relative_to(pose: Element | None) -> str:
    """The frame that a `<pose>` names, if any. Before SDFormat 1.7 the attribute was `frame`."""
    return "" if pose is None else (pose.get("relative_to") or pose.get("frame", "")).strip()


def pose_matrix(pose: Element | None, source: str) -> Floats:
    """A `<pose>`, in the frame that it is relative to."""
    matrix = np.eye(4)
    if pose is None or not (pose.text or "").strip():
        return matrix
    quaternion = pose.get("rotation_format") == "quat_xyzw"
    values = SdfElement(pose, source).numbers(7 if quaternion else 6)
    matrix[:3, 3] = values[:3]
    if any(values[3:]):
        from scipy.spatial.transform import Rotation

        if quaternion:
            rotation = Rotation.from_quat(values[3:])
        else:
            rotation = Rotation.from_euler("xyz", values[3:], is_true(pose.get("degrees")))
        matrix[:3, :3] = rotation.as_matrix()
    return matrix
