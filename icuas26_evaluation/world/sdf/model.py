"""A model of an SDF world, and where SDFormat's rules for frames put it and its parts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from xml.etree.ElementTree import Element

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.world.sdf.elements import SdfElement, is_true, pose_matrix, relative_to

MAX_FRAME_CHAIN = 100
_FRAMES = ("link", "joint", "frame")


@dataclass(eq=False)
class SdfModel:
    """The world itself, an inline model, or an included one."""

    declaration: SdfElement
    """The `<world>`, `<model>` or `<include>`."""
    content: SdfElement | None
    """The `<world>` or `<model>`. None for an include whose file is missing, or was not needed."""
    parent: "SdfModel | None" = None
    children: list["SdfModel"] = field(default_factory=list)
    _poses: dict[Element, Floats] = field(default_factory=dict)

    @property
    def is_include(self) -> bool:
        """Whether it comes from another file."""
        return self.declaration.element.tag == "include"

    @cached_property
    def kind(self) -> str:
        """What it is an instance of: the name in an include's URI, or an inline model's own."""
        if self.is_include:
            return self.declaration.uri.model_name
        return self.declaration.element.get("name", "")

    @cached_property
    def name(self) -> str:
        """What frames call it."""
        given = self.declaration.element.findtext("name", "").strip() if self.is_include else ""
        return given or (self.content.element.get("name", "") if self.content else self.kind)

    @property
    def static(self) -> bool | None:
        """None where nothing says. A model with only fixed joints, one to the world, is static."""
        joints = self.content.element.findall("joint") if self.content else []
        anchored = any(joint.findtext("parent", "").strip() == "world" for joint in joints)
        if anchored and all(joint.get("type") == "fixed" for joint in joints):
            return True
        flag = self._overridable("static")
        return is_true(flag.element.text) if flag else None

    def walk(self) -> Iterator["SdfModel"]:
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
        asker = self.content.at(collision)
        frame = self._frame(name, asker, 0) if name else self._part_pose(link, 0)
        placed: Floats = self.pose @ frame @ pose_matrix(pose, self.content.source)
        return placed

    def _overridable(self, tag: str) -> SdfElement | None:
        """An include's element replaces the model's own; a pose does not add to it."""
        for part in filter(None, (self.declaration, self.content)):
            if (element := part.element.find(tag)) is not None:
                return part.at(element)
        return None

    def _pose_in_parent(self, depth: int) -> Floats:
        assert self.parent
        if self.declaration.element not in self._poses:
            matrix = np.eye(4)
            if pose := self._overridable("pose"):
                frame = self.parent._frame(relative_to(pose.element), pose, depth + 1)
                matrix = frame @ pose_matrix(pose.element, pose.source)
            own = self.content.element.get("placement_frame", "") if self.content else ""
            if placement := self.declaration.element.findtext("placement_frame", own).strip():
                matrix = matrix @ np.linalg.inv(self._frame(placement, self.declaration, depth + 1))
            self._poses[self.declaration.element] = matrix
        return self._poses[self.declaration.element]

    def _part_pose(self, part: Element, depth: int) -> Floats:
        """Where a link, a joint or a `<frame>` stands in this model."""
        assert self.content
        if part not in self._poses:
            pose = part.find("pose")
            implied = part.findtext("child") if part.tag == "joint" else part.get("attached_to")
            name = relative_to(pose) or (implied or "").strip()
            frame = self._frame(name, self.content.at(part), depth + 1)
            self._poses[part] = frame @ pose_matrix(pose, self.content.source)
        return self._poses[part]

    def _frame(self, name: str, asker: SdfElement, depth: int) -> Floats:
        """Where a frame stands in this model. `a::b` is the frame b of the nested model a."""
        if name in ("", "__model__" if self.parent else "world"):
            return np.eye(4)
        if depth > MAX_FRAME_CHAIN:
            raise asker.error(
                f"the frame {name[:60]!r} depends on itself, "
                f"or on more than {MAX_FRAME_CHAIN} others in a row"
            )
        first, _, rest = (name, "", "") if name in self._frames_by_name else name.partition("::")
        found = self._frames_by_name.get(first)
        if isinstance(found, SdfModel):
            inner = rest if first == found.name and not found._is_merged else name
            nested: Floats = found._pose_in_parent(depth + 1) @ found._frame(
                inner, asker, depth + 1
            )
            return nested
        if found is None or rest:
            raise asker.error(f"there is no frame {name[:60]!r} in {self.name[:60]!r}")
        return self._part_pose(found, depth)

    @property
    def _is_merged(self) -> bool:
        return self.is_include and is_true(self.declaration.element.get("merge"))

    @cached_property
    def _frames_by_name(self) -> dict[str, "SdfModel | Element"]:
        """What a pose may be relative to. A merged include is found under its parts' names."""
        named: dict[str, SdfModel | Element] = {}
        for child in self.children:
            named |= dict.fromkeys(
                child._frames_by_name if child._is_merged else [child.name], child
            )
        if self.content:
            parts = self.content.element
            named |= {part.get("name", ""): part for part in parts if part.tag in _FRAMES}
        return named
