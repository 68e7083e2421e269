"""Numbers and poses in SDF elements. A pose is a 4 x 4 matrix."""

from xml.etree.ElementTree import Element

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.xml_file import LINE
from icuas26_evaluation.world.lengths import parse_length


def sdf_error(source: str, element: Element, cause: str) -> InputError:
    """An error that names the element's file and line."""
    return InputError(f"{source}: line {element.get(LINE)}: {' '.join(cause.split())}")


def is_true(text: str | None) -> bool:
    """A flag, as SDFormat reads it."""
    return (text or "").strip().lower() in ("true", "1")


def numbers(element: Element, count: int, source: str) -> list[float]:
    """The element's text, which must be exactly `count` numbers."""
    words = (element.text or "").split()
    if len(words) != count:
        wanted = "1 number" if count == 1 else f"{count} numbers"
        raise sdf_error(source, element, f"<{element.tag}> needs {wanted}, and has {len(words)}")
    try:
        return [parse_length(word.rstrip(",")) for word in words]
    except ValueError as error:
        raise sdf_error(source, element, f"<{element.tag}>: {error}") from error


def relative_to(pose: Element | None) -> str:
    """The frame that a `<pose>` names, if any. Before SDFormat 1.7 the attribute was called `frame`."""
    return "" if pose is None else (pose.get("relative_to") or pose.get("frame", "")).strip()


def pose_matrix(pose: Element | None, source: str) -> Floats:
    """A `<pose>`, in the frame that it is relative to."""
    matrix = np.eye(4)
    if pose is None or not (pose.text or "").strip():
        return matrix
    quaternion = pose.get("rotation_format") == "quat_xyzw"
    values = numbers(pose, 7 if quaternion else 6, source)
    matrix[:3, 3] = values[:3]
    if any(values[3:]):
        from scipy.spatial.transform import Rotation

        degrees = is_true(pose.get("degrees"))
        rotation = Rotation.from_quat(values[3:]) if quaternion else Rotation.from_euler("xyz", values[3:], degrees)
        matrix[:3, :3] = rotation.as_matrix()
    return matrix
