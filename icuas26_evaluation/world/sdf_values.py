"""Numbers and poses in SDF elements. A pose is a 4 x 4 matrix."""

from xml.etree.ElementTree import Element

import numpy as np

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.inputs.xml_file import LINE
from icuas26_evaluation.world.lengths import parse_length


def sdf_error(source: str, element: Element, cause: str) -> InputError:
    return InputError(f"{source}: line {element.get(LINE)}: {cause}")


def is_true(text: str | None) -> bool:
    return (text or "").strip().lower() in ("true", "1")


def numbers(element: Element, count: int, source: str) -> list[float]:
    words = (element.text or "").split()
    if len(words) != count:
        raise sdf_error(source, element, f"<{element.tag}> needs {count} numbers, and has {len(words)}")
    try:
        return [parse_length(word.rstrip(",")) for word in words]
    except ValueError as error:
        raise sdf_error(source, element, f"<{element.tag}>: {error}") from error


def pose_of(owner: Element, parent: Element | None, source: str) -> Floats:
    """Where `owner` stands in the element that holds it."""
    pose = owner.find("pose")
    matrix = np.eye(4)
    if pose is None:
        return matrix
    relative_to = pose.get("relative_to", "")
    placement = owner.get("placement_frame") or owner.findtext("placement_frame", "").strip()
    if frame := placement or ("" if relative_to in _own_names(parent) else relative_to):
        raise sdf_error(source, pose, f"a pose that depends on the frame {frame[:60]!r} is not supported")
    if not (pose.text or "").strip():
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


def _own_names(parent: Element | None) -> tuple[str, ...]:
    if parent is None or parent.tag == "world":
        return ("world",)
    return ("__model__",) if parent.tag == "model" else (parent.get("name", ""),)
