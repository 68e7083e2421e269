"""Following an SDF world's includes to all its models, static collision shapes and mesh files.

Finding a world's files and loading them both walk it here, so they ask for the same files under the same roles.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.xml_file import parse_xml
from icuas26_evaluation.world.maps.limits import MESH_SUFFIXES
from icuas26_evaluation.world.markers import marker_id_of
from icuas26_evaluation.world.sdf.model import Model, Part
from icuas26_evaluation.world.sdf.values import sdf_error
from icuas26_evaluation.world.world_file import Reference, WorldFile

MAX_MODELS = 20_000
MAX_SHAPES = 20_000
MAX_NESTING = 32
# Gazebo has these itself, and none is an obstacle, so their files need not be at hand.
_STOCK_MODELS = re.compile(r"ground[_ ]plane|sun|crazyflie[\d_]*(ai_deck|brushless|thrust_upgrade)?", re.IGNORECASE)
_BARE_MESH = b"<model><link><collision><geometry><mesh><uri/></mesh></geometry></collision></link></model>"

Fetch = Callable[[str, Reference], WorldFile | None]
"""The file of a role, or None if there is none."""


@dataclass(frozen=True)
class Shape:
    """One static collision."""

    model: Model
    part: Part
    """The `<box>`, `<mesh>` or the like."""
    link: Element
    collision: Element
    of_arena: bool
    """Whether it belongs to the model from which the map seems to have been made."""
    named_like_world: bool
    """Whether its name or its model's confirms that."""
    mesh_file: WorldFile | None


@dataclass(frozen=True)
class Layout:
    """All that an SDF world places."""

    world: Model
    shapes: tuple[Shape, ...]
    missing: tuple[Model, ...]
    """Includes that might hold obstacles, and whose files were not found."""
    movable: tuple[Model, ...]
    """Models that have collisions and are not static."""


def read_layout(name: str, sdf: WorldFile | None, fetch: Fetch) -> Layout:
    """The arena's model and its first mesh have the roles `model` and `mesh`; others, `model:KEY` or `mesh:KEY`."""
    element = sdf.xml.find("world") if sdf else Element("world")
    if sdf and element is None:
        raise InputError(f"{sdf.path}: has no <world> inside <sdf>")
    assert element is not None
    return _Walk(name, Part(element, sdf.path if sdf else ""), fetch).layout()


class _Walk:
    def __init__(self, name: str, world: Part, fetch: Fetch) -> None:
        self._name = name
        self._fetch = fetch
        self._world = Model(world, world)
        self._models = 0
        self._arena_keys: dict[str, str] = {}
        self._arena_is_named = False
        self._shapes: list[Shape] = []
        self._missing: list[Model] = []
        self._movable: list[Model] = []

    def layout(self) -> Layout:
        self._add_children(self._world)
        arena = _arena_among(self._world.children, self._name)
        self._arena_is_named = any(model.kind == self._name for model in arena)
        for model in self._world.children:
            self._visit(model, 0, of_arena=model in arena, held_still=False)
        if not any(shape.of_arena or shape.part.element.tag == "mesh" for shape in self._shapes):
            self._add_unplaced_arena()
        return Layout(self._world, tuple(self._shapes), tuple(self._missing), tuple(self._movable))

    def _add_children(self, model: Model) -> None:
        assert model.content
        for element in model.content.element:
            if element.tag in ("include", "model"):
                part = Part(element, model.content.source, model.content.folder)
                model.children.append(Model(part, part if element.tag == "model" else None, model))
        self._models += len(model.children)
        if self._models > MAX_MODELS:
            raise InputError(f"{model.content.source}: places more than the limit of {MAX_MODELS:,} models")

    def _visit(self, model: Model, depth: int, *, of_arena: bool, held_still: bool) -> None:
        placing = model.placing
        if depth > MAX_NESTING:
            cause = f"{model.kind[:60]!r} includes itself, or is nested deeper than the limit of {MAX_NESTING} models"
            raise sdf_error(placing.source, placing.element, cause)
        if marker_id_of(model.kind) is not None:
            # A marker is a picture, so its file matters only for where it stands.
            if model.is_include and (
                placing.element.find("pose") is None or placing.element.findtext("placement_frame")
            ):
                self._open(model, is_arena=False)
            return
        if model.is_include and not self._open(model, is_arena=of_arena):
            if not _STOCK_MODELS.fullmatch(model.kind) and model.static is not False:
                self._missing.append(model)
            return
        if model.content is None:
            return
        static = held_still or bool(model.static) or (of_arena and model.kind == self._name)
        static = static or (of_arena and model.content.element.get("name") is None)  # a bare mesh
        self._add_children(model)
        for child in model.children:
            self._visit(child, depth + 1, of_arena=of_arena and not child.is_include, held_still=static)
        if static and marker_id_of(model.name) is None:
            self._add_shapes(model, of_arena=of_arena)
        elif not static and any(True for _ in _collisions(model.content.element)):
            self._movable.append(model)

    def _open(self, model: Model, *, is_arena: bool) -> bool:
        """Give an include its content, and say whether its file was found. A light has no content."""
        placing = model.placing
        reference = placing.reference(placing.element)
        if not reference.uri.strip():
            raise sdf_error(placing.source, placing.element, "this <include> has no <uri>")
        file = self._fetch(self._role("model", reference, is_arena), reference)
        if file is None:
            model.content = self._bare_mesh() if is_arena else None
            return model.content is not None
        if (element := file.xml.find("model")) is not None:
            folder = posixpath.dirname(reference.key) if reference.names_a_file else reference.key
            model.content = Part(element, file.path, folder)
        elif file.xml.find("light") is None and file.xml.find("actor") is None:
            raise InputError(f"{file.path}: has no <model> inside <sdf>")
        return True

    def _bare_mesh(self) -> Part | None:
        """A model for an arena that has only its mesh, beside the map."""
        for suffix in MESH_SUFFIXES:
            uri = f"model://{self._name}/meshes/{self._name}{suffix}"
            if file := self._fetch("mesh", Reference(uri, self._world.placing.source)):
                element = parse_xml(_BARE_MESH, file.path)
                next(element.iter("uri")).text = uri
                return Part(element, file.path)
        return None

    def _add_unplaced_arena(self) -> None:
        """A world whose SDF is absent, or does not place the arena, has it where its own files say."""
        include = parse_xml(b"<include><uri/></include>", self._name)
        include[0].text = f"model://{self._name}"
        model = Model(Part(include, self._world.placing.source), None, self._world)
        if self._arena_is_named or "model" in self._arena_keys:
            return
        missing, self._arena_is_named = list(self._missing), True
        self._world.children.append(model)
        self._visit(model, 0, of_arena=True, held_still=False)
        self._missing = missing

    def _add_shapes(self, model: Model, *, of_arena: bool) -> None:
        content = model.content
        assert content
        for link, collision, geometry in _collisions(content.element):
            file, named = None, of_arena and self._arena_is_named
            if geometry.tag == "mesh":
                reference = content.reference(geometry)
                file = self._fetch(self._role("mesh", reference, of_arena), reference)
                named = named or reference.path.stem == self._name
            part = Part(geometry, content.source, content.folder)
            self._shapes.append(Shape(model, part, link, collision, of_arena or named, named, file))
            if len(self._shapes) > MAX_SHAPES:
                raise InputError(f"{content.source}: places more than the limit of {MAX_SHAPES:,} collision shapes")

    def _role(self, kind: str, reference: Reference, of_arena: bool) -> str:
        if of_arena:
            self._arena_keys.setdefault(kind, reference.key)
        return kind if self._arena_keys.get(kind) == reference.key else f"{kind}:{reference.key}"


def _arena_among(models: list[Model], name: str) -> set[Model]:
    """The models named like the world; else the static inline ones with a mesh; else the only kind included."""
    others = [each for each in models if marker_id_of(each.kind) is None]
    included = {each for each in others if each.is_include and not _STOCK_MODELS.fullmatch(each.kind)}
    return (
        {each for each in others if each.kind == name}
        or {each for each in others if each.static and each.placing.element.findall(".//collision/geometry/mesh")}
        or (included if len({each.kind for each in included}) == 1 else set())
    )


def _collisions(model: Element) -> Iterator[tuple[Element, Element, Element]]:
    for link in model.findall("link"):
        for collision in link.findall("collision"):
            for geometry in collision.findall("geometry/*"):
                yield link, collision, geometry
