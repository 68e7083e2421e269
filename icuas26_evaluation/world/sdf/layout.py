"""Following an SDF world's includes to all its models, static collision shapes and mesh files.

Finding a world's files and loading them both use this walk, so they ask for the same files under
the same roles.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from icuas26_evaluation.common.xml_file import parse_xml
from icuas26_evaluation.world.markers import marker_id_of
from icuas26_evaluation.world.problems import WorldFileError
from icuas26_evaluation.world.sdf.elements import SdfElement
from icuas26_evaluation.world.sdf.model import SdfModel
from icuas26_evaluation.world.sdf.uris import SdfUri
from icuas26_evaluation.world.world_file import MESH_SUFFIXES, WorldFile

MAX_MODELS = 20_000
MAX_SHAPES = 20_000
MAX_NESTING = 32
# Gazebo has these itself, and none is an obstacle, so their files need not be at hand.
_STOCK_MODELS = re.compile(
    r"ground[_ ]plane|sun|crazyflie[\d_]*(ai_deck|brushless|thrust_upgrade)?", re.IGNORECASE
)
_BARE_MESH = (
    b"<model><link><collision><geometry><mesh><uri/></mesh></geometry></collision></link></model>"
)

Fetch = Callable[[str, SdfUri], WorldFile | None]
"""The file of a role, or None if there is none."""


@dataclass(frozen=True)
class StaticCollision:
    """One static collision."""

    model: SdfModel
    geometry: SdfElement
    """The `<box>`, `<mesh>` or the like."""
    link: Element
    collision: Element
    of_arena: bool
    """Whether it belongs to the model from which the map seems to have been made."""
    named_like_world: bool
    """Whether its name or its model's confirms that."""
    mesh_file: WorldFile | None


@dataclass(frozen=True)
class SdfLayout:
    """All that an SDF world places."""

    world: SdfModel
    shapes: list[StaticCollision] = field(default_factory=list)
    missing: list[SdfModel] = field(default_factory=list)
    """Includes that might hold obstacles, and whose files were not found."""
    movable: list[SdfModel] = field(default_factory=list)
    """Models that have collisions and are not static."""


def read_layout(name: str, sdf: WorldFile | None, fetch: Fetch) -> SdfLayout:
    """The arena's model and its first mesh have the roles `model` and `mesh`.

    The others have the roles `model:KEY` and `mesh:KEY`.
    """
    element, source = (sdf.xml.find("world"), sdf.path) if sdf else (Element("world"), "")
    if element is None:
        raise WorldFileError(source, "has no <world> inside <sdf>")
    return _LayoutReader(name, SdfElement(element, source), fetch).read()


class _LayoutReader:
    def __init__(self, name: str, world: SdfElement, fetch: Fetch) -> None:
        self._name = name
        self._fetch = fetch
        self._world = SdfModel(world, world)
        self._models = 0
        self._arena_keys: dict[str, str] = {}
        self._arena_is_named = False
        self._layout = SdfLayout(self._world)

    def read(self) -> SdfLayout:
        self._add_children(self._world)
        arena = _arena_among(self._world.children, self._name)
        self._arena_is_named = any(model.kind == self._name for model in arena)
        for model in self._world.children:
            self._visit(model, 0, of_arena=model in arena, parent_static=False)
        if not any(
            shape.of_arena or shape.geometry.element.tag == "mesh" for shape in self._layout.shapes
        ):
            self._add_unplaced_arena()
        return self._layout

    def _add_children(self, model: SdfModel) -> None:
        assert model.content
        for element in model.content.element:
            if element.tag in ("include", "model"):
                declaration = model.content.at(element)
                content = declaration if element.tag == "model" else None
                model.children.append(SdfModel(declaration, content, model))
        self._models += len(model.children)
        if self._models > MAX_MODELS:
            raise WorldFileError(
                model.content.source, f"places more than the limit of {MAX_MODELS:,} models"
            )

    def _visit(self, model: SdfModel, depth: int, *, of_arena: bool, parent_static: bool) -> None:
        declaration = model.declaration
        if depth > MAX_NESTING:
            raise declaration.error(
                f"{model.kind[:60]!r} includes itself, "
                f"or is nested deeper than the limit of {MAX_NESTING} models"
            )
        if marker_id_of(model.kind) is not None:
            # A marker is a picture, so its file matters only for where it stands.
            element = declaration.element
            is_placed = element.find("pose") is not None and not element.findtext("placement_frame")
            if model.is_include and not is_placed:
                self._open(model, is_arena=False)
            return
        if model.is_include and not self._open(model, is_arena=of_arena):
            if not _STOCK_MODELS.fullmatch(model.kind) and model.static is not False:
                self._layout.missing.append(model)
            return
        if model.content is None:
            return
        is_bare_mesh = model.content.element.get("name") is None
        is_the_arena = of_arena and (model.kind == self._name or is_bare_mesh)
        static = parent_static or bool(model.static) or is_the_arena
        self._add_children(model)
        for child in model.children:
            self._visit(
                child, depth + 1, of_arena=of_arena and not child.is_include, parent_static=static
            )
        if static and marker_id_of(model.name) is None:
            self._add_shapes(model, of_arena=of_arena)
        elif not static and any(_collisions(model.content.element)):
            self._layout.movable.append(model)

    def _open(self, model: SdfModel, *, is_arena: bool) -> bool:
        """Give an include its content, and say whether its file was found. A light has none."""
        uri = model.declaration.uri
        if not uri.text:
            raise model.declaration.error("this <include> has no <uri>")
        file = self._fetch(self._role("model", uri, is_arena), uri)
        if file is None:
            model.content = self._bare_mesh() if is_arena else None
            return model.content is not None
        if (element := file.xml.find("model")) is not None:
            folder = posixpath.dirname(uri.key) if uri.names_a_file else uri.key
            model.content = SdfElement(element, file.path, folder)
        elif file.xml.find("light") is None and file.xml.find("actor") is None:
            raise WorldFileError(file.path, "has no <model> inside <sdf>")
        return True

    def _bare_mesh(self) -> SdfElement | None:
        """A model for an arena that has only its mesh, beside the map."""
        for suffix in MESH_SUFFIXES:
            uri = f"model://{self._name}/meshes/{self._name}{suffix}"
            if file := self._fetch("mesh", SdfUri(uri, self._world.declaration.source)):
                element = parse_xml(_BARE_MESH, file.path)
                next(element.iter("uri")).text = uri
                return SdfElement(element, file.path)
        return None

    def _add_unplaced_arena(self) -> None:
        """If the SDF is absent or does not place the arena, it stands where its own files say."""
        if self._arena_is_named or "model" in self._arena_keys:
            return
        include = parse_xml(b"<include><uri/></include>", self._name)
        include[0].text = f"model://{self._name}"
        model = SdfModel(self._world.declaration.at(include), None, self._world)
        self._arena_is_named = True
        self._world.children.append(model)
        # The SDF never asked for these files, so it is no fault if they are missing.
        missing_before = len(self._layout.missing)
        self._visit(model, 0, of_arena=True, parent_static=False)
        del self._layout.missing[missing_before:]

    def _add_shapes(self, model: SdfModel, *, of_arena: bool) -> None:
        content = model.content
        assert content
        for link, collision, element in _collisions(content.element):
            geometry, file, named = content.at(element), None, of_arena and self._arena_is_named
            if element.tag == "mesh":
                uri = geometry.uri
                file = self._fetch(self._role("mesh", uri, of_arena), uri)
                named = named or uri.path.stem == self._name
            self._layout.shapes.append(
                StaticCollision(model, geometry, link, collision, of_arena or named, named, file)
            )
            if len(self._layout.shapes) > MAX_SHAPES:
                raise WorldFileError(
                    content.source, f"places more than the limit of {MAX_SHAPES:,} collision shapes"
                )

    def _role(self, kind: str, uri: SdfUri, of_arena: bool) -> str:
        if of_arena:
            self._arena_keys.setdefault(kind, uri.key)
        return kind if self._arena_keys.get(kind) == uri.key else f"{kind}:{uri.key}"


def _arena_among(models: list[SdfModel], name: str) -> set[SdfModel]:
    """The models named like the world, or static inline meshes, or the only kind included."""
    models = [model for model in models if marker_id_of(model.kind) is None]
    named = {model for model in models if model.kind == name}
    inline_meshes = {
        model
        for model in models
        if model.static and model.declaration.element.findall(".//collision/geometry/mesh")
    }
    included = {
        model for model in models if model.is_include and not _STOCK_MODELS.fullmatch(model.kind)
    }
    is_one_kind = len({model.kind for model in included}) == 1
    return named or inline_meshes or (included if is_one_kind else set())


def _collisions(model: Element) -> Iterator[tuple[Element, Element, Element]]:
    for link in model.findall("link"):
        for collision in link.findall("collision"):
            for geometry in collision.findall("geometry/*"):
                yield link, collision, geometry
