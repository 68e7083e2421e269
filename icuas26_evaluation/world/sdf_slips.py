"""Misspelt and misplaced SDF elements. Gazebo passes over them, so a marker or an obstacle would move or vanish."""

from functools import lru_cache
from xml.etree.ElementTree import Element

from icuas26_evaluation.inputs.xml_file import LINE
from icuas26_evaluation.world.remarks import Remarks, resembled
from icuas26_evaluation.world.sdf_model import Model
from icuas26_evaluation.world.world_file import WorldFile

_CHILDREN_READ = {
    "world": ("include", "model", "frame"),
    "include": ("uri", "pose", "static", "name"),
    "model": ("include", "model", "frame", "link", "joint", "pose", "static"),
    "frame": ("pose",),
    "link": ("collision", "pose"),
    "collision": ("geometry", "pose"),
    "geometry": ("box", "capsule", "cone", "cylinder", "ellipsoid", "mesh", "sphere"),
    "box": ("size",),
    "capsule": ("radius", "length"),
    "cone": ("radius", "length"),
    "cylinder": ("radius", "length"),
    "ellipsoid": ("radii",),
    "mesh": ("uri", "scale"),
    "sphere": ("radius",),
}
_POSE_ATTRIBUTES = ("relative_to", "frame", "degrees", "rotation_format")
_HOLDERS = ("world", "include", "model", "link", "collision", "geometry")
"""All that is inside one of these is lost if it stands in the wrong place."""
_READ_ONCE = ("uri", "pose")


def check_slips(sdf: WorldFile, world: Model, remarks: Remarks) -> None:
    """Check the world's own file and each included one."""
    for stray in sdf.xml:
        if stray.tag in _HOLDERS and stray is not world.placing.element:
            remarks.slip(sdf.path, f"line {stray.get(LINE)}: this <{stray.tag}> is outside the first <world>")
    if world.placing.element.find("state/model") is not None:
        remarks.note("The SDF's <state> is passed over: each model stands where its own <pose> says.")
    contents = (model.content for model in world.walk() if model.is_include or model is world)
    for content in dict.fromkeys(filter(None, contents)):
        _check(content.element, content.source, remarks)


def _check(parent: Element, source: str, remarks: Remarks) -> None:
    known = _CHILDREN_READ.get(parent.tag, ())
    for tag in _READ_ONCE:
        for again in parent.findall(tag)[1:2]:
            remarks.note(f"{source.rpartition('/')[2]}: line {again.get(LINE)}: only the first <{tag}> counts.")
    for child in parent:
        if child.tag == "pose":
            for name in sorted(child.attrib.keys() - {*_POSE_ATTRIBUTES, LINE}):
                if meant := _meant(name, _POSE_ATTRIBUTES):
                    remarks.slip(source, f"line {child.get(LINE)}: <pose> has no {name[:60]}; did you mean {meant}?")
        elif child.tag in known:
            _check(child, source, remarks)
        elif child.tag in _HOLDERS:
            remarks.slip(source, f"line {child.get(LINE)}: <{child.tag}> does not belong inside <{parent.tag}>")
        elif meant := _meant(child.tag, known):
            remarks.slip(source, f"line {child.get(LINE)}: unknown element <{child.tag[:60]}>; did you mean <{meant}>?")


@lru_cache(maxsize=1024)
def _meant(word: str, known: tuple[str, ...]) -> str | None:
    """A word with a prefix, such as `gz:model`, is someone's extension."""
    return None if ":" in word else resembled(word, known, 0.75)
