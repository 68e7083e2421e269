"""The markers of an SDF world."""

import re

from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.common.xml_file import LINE
from icuas26_evaluation.world.markers import Marker, marker_id_of
from icuas26_evaluation.world.remarks import Remarks, resembled
from icuas26_evaluation.world.sdf.model import Model
from icuas26_evaluation.world.sdf.values import pose_matrix, sdf_error

_NAMED_AS_MEANT = ("arucomarker", "aruco", "arucotag")
_PARTS = ("link", "link/visual")
_OFF_CENTRE = 0.05  # m


def markers_of(world: Model, remarks: Remarks) -> dict[int, Marker]:
    """Every marker by id, however deep it is nested."""
    markers: dict[int, Marker] = {}
    places: dict[int, str] = {}
    doubtful: list[str] = []
    contents = {model.content.element: None for model in world.walk() if model.content and _id_of(model) is None}
    for model in world.walk():
        marker_id, placing = _id_of(model), model.placing
        if marker_id is None:
            if model.parent and _is_misnamed(model, remarks):
                doubtful.append(model.name)
            continue
        if doubt := _doubt_about(model, marker_id):
            remarks.note(f"Marker {marker_id} {doubt}.")
        (x, y, z), (nx, ny, nz) = model.pose[:3, 3].tolist(), model.pose[:3, 2].tolist()
        if markers.setdefault(marker_id, Marker((x, y, z), (nx, ny, nz))).position != (x, y, z):
            cause = f"marker {marker_id} is also at {places[marker_id]}, in another place"
            raise sdf_error(placing.source, placing.element, cause)
        places[marker_id] = f"line {placing.element.get(LINE)} of {placing.source.rpartition('/')[2]}"
    parts = (part.get("name", "") for each in contents for path in _PARTS for part in each.findall(path))
    doubtful += dict.fromkeys(
        name for name in parts if (each := marker_id_of(name)) is not None and each not in markers
    )
    if doubtful:
        remarks.note(f"Not counted as markers, which are models named like aruco_marker_0004: {shortlist(doubtful)}.")
    return markers


def _doubt_about(marker: Model, marker_id: int) -> str | None:
    """Why a marker may not be the one, or stand where, its author meant."""
    if marker_id_of(marker.name) not in (None, marker_id):
        return f"is named {marker.name[:60]}; its <uri> chooses the picture, and so the id"
    if marker.content is None:
        has_pose = marker.placing.element.find("pose") is not None
        return None if has_pose else "has no <pose>, and its model was not found, so no offset was applied"
    source = marker.content.source
    poses = (pose for path in _PARTS for pose in marker.content.element.findall(f"{path}/pose"))
    if any(abs(pose_matrix(pose, source)[:3, 3]).max() > _OFF_CENTRE for pose in poses):
        return "counts at its model's <pose>, though a link or a visual of it stands elsewhere"
    return None


def _id_of(model: Model) -> int | None:
    """The URI chooses the picture that cameras see, so it comes before the name."""
    by_kind = marker_id_of(model.kind)
    return marker_id_of(model.name) if by_kind is None and model.parent else by_kind


def _is_misnamed(model: Model, remarks: Remarks) -> bool:
    """Whether a model that is no marker sounds like one. A name that can mean nothing else is a slip."""
    for name in dict.fromkeys((model.kind, model.name)):
        letters = re.sub("[^a-z]", "", name.lower())
        is_slip = 4 <= len(letters) <= 14 and resembled(letters, _NAMED_AS_MEANT, 0.8)
        if not (is_slip or "aruco" in letters or "marker" in letters):
            continue
        if any(_id_of(each) is not None for each in model.walk()):
            return False
        if is_slip:
            line = model.placing.element.get(LINE)
            cause = f"{name[:60]!r} looks like a marker; name it like aruco_marker_0004, or unlike a marker"
            remarks.slip(model.placing.source, f"line {line}: {cause}")
        return not is_slip
    return False
