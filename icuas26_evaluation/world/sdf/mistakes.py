"""Misspelt and misplaced SDF elements.

Gazebo passes over them, so a marker or an obstacle would move or vanish without a message.
"""

from functools import lru_cache
from posixpath import basename
from xml.etree.ElementTree import Element

from icuas26_evaluation.common.xml_file import LINE
from icuas26_evaluation.world.problems import LoadProblems, closest_word
from icuas26_evaluation.world.sdf.model import SdfModel
from icuas26_evaluation.world.world_file import WorldFile

_PRIMITIVES = {
    "box": ("size",),
    "capsule": ("radius", "length"),
    "cone": ("radius", "length"),
    "cylinder": ("radius", "length"),
    "ellipsoid": ("radii",),
    "sphere": ("radius",),
}
"""The elements of each shape. A default would silently take a misspelt one's place."""
_CHILDREN_READ = {
    "world": ("include", "model", "frame"),
    "include": ("uri", "pose", "static", "name"),
    "model": ("include", "model", "frame", "link", "joint", "pose", "static"),
    "frame": ("pose",),
    "joint": ("pose",),
    "link": ("collision", "pose"),
    "collision": ("geometry", "pose"),
    "geometry": ("mesh", *_PRIMITIVES),
    "mesh": ("uri", "scale"),
    **_PRIMITIVES,
}
_POSE_ATTRIBUTES = ("relative_to", "frame", "degrees", "rotation_format")
_CONTAINERS = (
    "world",
    "include",
    "model",
    "link",
    "collision",
    "geometry",
    "mesh",
    "pose",
    *_PRIMITIVES,
)
"""All that is inside one of these is lost if it stands in the wrong place."""
_READ_ONCE = ("uri", "pose", "size", "radius", "length", "scale")
_OTHER_WORDS_FOR_POSE = ("origin", "position", "location", "translation", "xyz")


def check_mistakes(sdf: WorldFile, world: SdfModel, problems: LoadProblems) -> None:
    """Check the world's own file and each included one."""
    for stray in sdf.xml:
        if stray.tag in _CONTAINERS and stray is not world.declaration.element:
            problems.input_mistake(
                sdf.path, f"line {stray.get(LINE)}: this <{stray.tag}> is outside the first <world>"
            )
    if world.declaration.element.find("state/model") is not None:
        problems.note(
            "The SDF's <state> is passed over: each model stands where its own <pose> says."
        )
    contents = (model.content for model in world.walk() if model.is_include or model is world)
    for content in dict.fromkeys(filter(None, contents)):
        _check(content.element, content.source, problems)


def _check(parent: Element, source: str, problems: LoadProblems) -> None:
    known = _CHILDREN_READ.get(parent.tag, ())
    for tag in _READ_ONCE:
        for again in parent.findall(tag)[1:2]:
            problems.note(
                f"{basename(source)}: line {again.get(LINE)}: only the first <{tag}> counts."
            )
    if cause := _misused(parent):
        problems.input_mistake(source, f"line {parent.get(LINE)}: {cause}")
    for child in parent:
        line = f"line {child.get(LINE)}"
        if child.tag in known:
            _check(child, source, problems)
        elif child.tag in _CONTAINERS or (parent.tag == "geometry" and child.tag in _READ_ONCE):
            problems.input_mistake(
                source, f"{line}: <{child.tag}> does not belong inside <{parent.tag}>"
            )
        elif meant := _meant(child.tag, known):
            problems.input_mistake(
                source, f"{line}: unknown element <{child.tag[:60]}>; did you mean <{meant}>?"
            )
        elif child.tag == "scale":
            problems.note(f"{basename(source)}: {line}: a <scale> counts only inside a <mesh>.")


def _misused(element: Element) -> str | None:
    """What is wrong with a pose or a shape that is written as another format would write it."""
    tag, has_text = element.tag, bool((element.text or "").strip())
    attributes = sorted(name for name in element.attrib if name != LINE and ":" not in name)
    children = [child.tag for child in element if ":" not in child.tag]
    if tag == "pose":
        unknown = [name for name in attributes if name not in _POSE_ATTRIBUTES]
        for name in unknown:
            if meant := _meant(name, _POSE_ATTRIBUTES):
                return f"<pose> has no {name[:60]}; did you mean {meant}?"
        if (unknown or children) and not has_text:
            return "write a pose as <pose>x y z roll pitch yaw</pose>"
    elif known := _PRIMITIVES.get(tag):
        unknown = [name for name in children if name not in known and not _meant(name, known)]
        if (has_text or unknown or attributes) and not set(known) <= set(children):
            elements = " and ".join(f"<{name}>" for name in known)
            return f"a <{tag}> is measured by the elements {elements} alone"
    elif tag == "mesh" and "scale" in attributes:
        return "a <mesh> is scaled by the element <scale>"
    return None


@lru_cache(maxsize=1024)
def _meant(word: str, known: tuple[str, ...]) -> str | None:
    """A word with a prefix, such as `gz:model`, is someone's extension."""
    if "pose" in known and word in _OTHER_WORDS_FOR_POSE:
        return "pose"
    return None if ":" in word else closest_word(word, known, 0.75)
