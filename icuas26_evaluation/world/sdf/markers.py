"""The markers of an SDF world."""

import re
from collections.abc import Iterable
from posixpath import basename

from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.common.xml_file import LINE
from icuas26_evaluation.world.markers import Marker, marker_id_of
from icuas26_evaluation.world.problems import LoadProblems, closest_word
from icuas26_evaluation.world.sdf.elements import pose_matrix
from icuas26_evaluation.world.sdf.model import SdfModel

_MARKER_WORDS = ("arucomarker", "aruco", "arucotag")
_PARTS = ("link", "link/visual")
_OFF_CENTRE = 0.05  # m


def markers_of(world: SdfModel, problems: LoadProblems) -> dict[int, Marker]:
    """Every marker by id, however deep it is nested."""
    markers: dict[int, Marker] = {}
    places: dict[int, str] = {}
    uncounted: list[str] = []
    for model in world.walk():
        marker_id, declaration = _id_of(model), model.declaration
        if marker_id is None:
            if model.parent and _is_misnamed(model, problems):
                uncounted.append(model.name)
            continue
        if warning := _warning_about(model, marker_id):
            problems.note(f"Marker {marker_id} {warning}.")
        (x, y, z), (nx, ny, nz) = model.pose[:3, 3].tolist(), model.pose[:3, 2].tolist()
        if markers.setdefault(marker_id, Marker((x, y, z), (nx, ny, nz))).position != (x, y, z):
            cause = f"marker {marker_id} is also at {places[marker_id]}, in another place"
            raise declaration.error(cause)
        line = declaration.element.get(LINE)
        places[marker_id] = f"line {line} of {basename(declaration.source)}"
    accounted_for = {None, *markers}
    uncounted += [name for name in _part_names(world) if marker_id_of(name) not in accounted_for]
    if uncounted:
        problems.note(
            "Not counted as markers, which are models named like aruco_marker_0004: "
            f"{shortlist(uncounted)}."
        )
    return markers


def _part_names(world: SdfModel) -> Iterable[str]:
    """The distinct names of the links and visuals in the models that are no markers."""
    contents = dict.fromkeys(
        model.content.element for model in world.walk() if model.content and _id_of(model) is None
    )
    parts = (part for content in contents for path in _PARTS for part in content.findall(path))
    return dict.fromkeys(part.get("name", "") for part in parts)


def _warning_about(marker: SdfModel, marker_id: int) -> str | None:
    """Why a marker may not be the one, or stand where, its author meant."""
    if marker_id_of(marker.name) not in (None, marker_id):
        return f"is named {marker.name[:60]}; its <uri> chooses the picture, and so the id"
    if marker.content is None:
        if marker.declaration.element.find("pose") is not None:
            return None
        return "has no <pose>, and its model was not found, so no offset was applied"
    source = marker.content.source
    poses = (pose for path in _PARTS for pose in marker.content.element.findall(f"{path}/pose"))
    if any(abs(pose_matrix(pose, source)[:3, 3]).max() > _OFF_CENTRE for pose in poses):
        return "counts at its model's <pose>, though a link or a visual of it stands elsewhere"
    return None


def _id_of(model: SdfModel) -> int | None:
    """The URI chooses the picture that cameras see, so it comes before the name."""
    by_kind = marker_id_of(model.kind)
    return marker_id_of(model.name) if by_kind is None and model.parent else by_kind


def _is_misnamed(model: SdfModel, problems: LoadProblems) -> bool:
    """Whether a model that is no marker is named rather like one. A misspelling is refused."""
    for name in dict.fromkeys((model.kind, model.name)):
        letters = re.sub("[^a-z]", "", name.lower())
        is_misspelt = 4 <= len(letters) <= 14 and closest_word(letters, _MARKER_WORDS, 0.8)
        if not (is_misspelt or "aruco" in letters or "marker" in letters):
            continue
        if any(_id_of(inner) is not None for inner in model.walk()):
            return False
        if is_misspelt:
            problems.input_mistake(
                model.declaration.source,
                f"line {model.declaration.element.get(LINE)}: {name[:60]!r} looks like a marker; "
                "name it like aruco_marker_0004, or unlike a marker",
            )
        return not is_misspelt
    return False
