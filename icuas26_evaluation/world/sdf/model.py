"""A model of an SDF world, and where SDFormat's rules for frames put it and its parts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from xml.etree.ElementTree import Element

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.world.sdf.values import is_true, pose_matrix, relative_to, sdf_error
from icuas26_evaluation.world.world_file import Reference

MAX_FRAME_CHAIN = 100
_FRAMES = ("link", "joint", "frame")


@dataclass(frozen=True)
class Part:
    """An element, and the file that it stands in."""

    element: Element
    source: str
    folder: str = ""
    """The `Reference.key` of the file's folder."""

    def reference(self, holder: Element) -> Reference:
        """The `<uri>` of an include or a mesh in the same file."""
        return Reference(holder.findtext("uri", ""), self.source, self.folder)


@dataclass(eq=False)
class Model:
    """The world itself, an inline model, or an included one."""

    placing: Part
    """The `<world>`, `<model>` or `<include>`."""
    content: Part | None
    """The `<world>` or `<model>`. None for an include whose file is missing, or was not needed."""
    parent: "Model | None" = None
    children: list["Model"] = field(default_factory=list)
    _poses: dict[Element, Floats] = field(default_factory=dict)

    @property
    def is_include(self) -> bool:
        """Whether it comes from another file."""
        return self.placing.element.tag == "include"

    @cached_property
    def kind(self) -> str:
        """What it is an instance of: the name in an include's URI, or an inline model's own."""
        element = self.placing.element
        return self.placing.reference(element).model_name if self.is_include else element.get("name", "")

    @cached_property
    def name(self) -> str:
        """What frames call it."""
        given = self.placing.element.findtext("name", "").strip() if self.is_include else ""
        return given or (self.content.element.get("name", "") if self.content else self.kind)

    @property
    def static(self) -> bool | None:
        """None where nothing says. A model that is only ever fixed, and fixed to the world, stands still too."""
        joints = self.content.element.findall("joint") if self.content else []
        anchored = any(joint.findtext("parent", "").strip() == "world" for joint in joints)
        if anchored and all(joint.get("type") == "fixed" for joint in joints):
            return True
        flag = self._overridable("static")
        return is_true(flag.element.text) if flag else None

    def walk(self) -> Iterator["Model"]:
        """All the models inside it, then itself."""
        for child in self.children:
            yield from child.walk()
        yield self

    @cached_property
    def pose(self) -> Floats:
        """Where it stands in the world."""
        return self.parent.pose @ self._pose_in_parent(0) if self.parent else np.eye(4)

    def collision_pose(self, link: Element, collision: Element) -> Floats:
        """Where one of its collisions stands in the world."""
        assert self.content
        pose = collision.find("pose")
        name = relative_to(pose)
        frame = self._frame(name, Part(collision, self.content.source), 0) if name else self._part_pose(link, 0)
        placed: Floats = self.pose @ frame @ pose_matrix(pose, self.content.source)
        return placed

    def _overridable(self, tag: str) -> Part | None:
        """An include's element replaces the model's own; a pose does not add to it."""
        for part in filter(None, (self.placing, self.content)):
            if (element := part.element.find(tag)) is not None:
                return Part(element, part.source)
        return None

    def _pose_in_parent(self, chain: int) -> Floats:
        assert self.parent
        if self.placing.element not in self._poses:
            matrix = np.eye(4)
            if pose := self._overridable("pose"):
                frame = self.parent._frame(relative_to(pose.element), pose, chain + 1)
                matrix = frame @ pose_matrix(pose.element, pose.source)
            own = self.content.element.get("placement_frame", "") if self.content else ""
            if placement := self.placing.element.findtext("placement_frame", own).strip():
                matrix = matrix @ np.linalg.inv(self._frame(placement, self.placing, chain + 1))
            self._poses[self.placing.element] = matrix
        return self._poses[self.placing.element]

    def _part_pose(self, part: Element, chain: int) -> Floats:
        """Where a link, a joint or a `<frame>` stands in this model."""
        assert self.content
        if part not in self._poses:
            pose, source = part.find("pose"), self.content.source
            implied = part.findtext("child", "") if part.tag == "joint" else part.get("attached_to", "")
            frame = self._frame(relative_to(pose) or implied.strip(), Part(part, source), chain + 1)
            self._poses[part] = frame @ pose_matrix(pose, source)
        return self._poses[part]

    def _frame(self, name: str, asker: Part, chain: int) -> Floats:
        """Where a frame stands in this model. `a::b` is the frame b of the nested model a."""
        if name in ("", "__model__" if self.parent else "world"):
            return np.eye(4)
        if chain > MAX_FRAME_CHAIN:
            cause = f"the frame {name[:60]!r} depends on itself, or on more than {MAX_FRAME_CHAIN} others in a row"
            raise sdf_error(asker.source, asker.element, cause)
        first, _, rest = (name, "", "") if name in self._named else name.partition("::")
        found = self._named.get(first)
        if isinstance(found, Model):
            inner = rest if first == found.name and not found._is_merged else name
            nested: Floats = found._pose_in_parent(chain + 1) @ found._frame(inner, asker, chain + 1)
            return nested
        if found is None or rest:
            cause = f"there is no frame {name[:60]!r} in {self.name[:60]!r}"
            raise sdf_error(asker.source, asker.element, cause)
        return self._part_pose(found, chain)

    @property
    def _is_merged(self) -> bool:
        return self.is_include and is_true(self.placing.element.get("merge"))

    @cached_property
    def _named(self) -> dict[str, "Model | Element"]:
        """What a pose may be relative to. A merged include lends its names, and stands in for each."""
        named: dict[str, Model | Element] = {}
        for child in self.children:
            named |= dict.fromkeys(child._named if child._is_merged else [child.name], child)
        if self.content:
            named |= {each.get("name", ""): each for each in self.content.element if each.tag in _FRAMES}
        return named
