"""PyBullet's collision shapes, as a scene's obstacles."""

import hashlib
import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.autopilot.shapes import read_mesh
from icuas26_evaluation.world.maps.mesh_file import stl_bytes

BASE = -1
"""The link that is a body's base."""
_NO_SHAPE = -1
_ORIGIN, _NO_ROTATION = (0, 0, 0), (0, 0, 0, 1)

ShapeArguments = dict[str, Any]
"""The keyword arguments of PyBullet's createCollisionShape."""


class BulletWorld:
    def __init__(self) -> None:
        self._bullet: Any = importlib.import_module("pybullet")
        self._originals = self._bullet.createCollisionShape, self._bullet.createMultiBody
        self._shapes: dict[tuple[int, int], ShapeArguments] = {}
        self._bodies: dict[tuple[int, int], list[ShapeArguments | None]] = {}

    def watch(self) -> None:
        """Notes the arguments of each shape and body that is made from now on."""
        create_shape, create_body = self._originals

        def shape(*arguments: Any, **options: Any) -> int:
            made: int = create_shape(*arguments, **options)
            positional = {"shapeType": arguments[0]} if arguments else {}
            self._shapes[options.get("physicsClientId", 0), made] = options | positional
            return made

        def body(*arguments: Any, **options: Any) -> int:
            made: int = create_body(*arguments, **options)
            client = options.get("physicsClientId", 0)
            base = (
                arguments[1]
                if len(arguments) > 1
                else options.get("baseCollisionShapeIndex", _NO_SHAPE)
            )
            shapes = [base, *options.get("linkCollisionShapeIndices", ())]
            self._bodies[client, made] = [
                None if index == _NO_SHAPE else self._shapes.get((client, index), {})
                for index in shapes
            ]
            return made

        self._bullet.createCollisionShape, self._bullet.createMultiBody = shape, body

    def stop_watching(self) -> None:
        self._bullet.createCollisionShape, self._bullet.createMultiBody = self._originals

    def ground_half_width(self, client: int, plane: int) -> float:
        _, (reach, _, top) = self._bullet.getAABB(plane, BASE, client)
        return round(float(reach), 3) if top > -1 else 0.0

    def bodies_near(
        self, client: int, positions: Floats, distance: float
    ) -> Iterator[tuple[int, int]]:
        """Each body and link."""
        for index in range(self._bullet.getNumBodies(client)):
            body = self._bullet.getBodyUniqueId(index, client)
            for link in range(BASE, self._bullet.getNumJoints(body, client)):
                if self._shape_arguments(client, body, link) is not None:
                    low, high = np.array(self._bullet.getAABB(body, link, client))
                    if (
                        ((positions >= low - distance) & (positions <= high + distance))
                        .all(axis=1)
                        .any()
                    ):
                        yield body, link

    def describe(self, client: int, body: int, link: int, folder: Path) -> dict[str, object]:
        """Meshes go to `folder/meshes`, named by their content, so that flights share them."""
        bullet, made = self._bullet, self._shape_arguments(client, body, link) or {}
        frame = (
            made.get("collisionFramePosition", _ORIGIN),
            made.get("collisionFrameOrientation", _NO_ROTATION),
        )
        shape: dict[str, object]
        if "halfExtents" in made:
            shape = {"shape": "box", "size": [2 * float(half) for half in made["halfExtents"]]}
        elif made.get("shapeType") == bullet.GEOM_CYLINDER:
            shape = {
                "shape": "cylinder",
                "radius": float(made["radius"]),
                "height": float(made["height"]),
            }
        elif "fileName" in made and made.get("flags", 0) & bullet.GEOM_FORCE_CONCAVE_TRIMESH:
            scale = [float(factor) for factor in made.get("meshScale", (1, 1, 1))]
            shape = {
                "shape": "mesh",
                "file": _store(read_mesh(Path(made["fileName"])), folder),
                "scale": scale,
            }
        elif hulls := self._convex_parts(client, body, link):
            shape = {"shape": "mesh", "file": _store(np.concatenate(hulls), folder)}
            frame = _ORIGIN, _NO_ROTATION
        else:
            raise RuntimeError(
                f"the shape of body {body} is unknown: "
                "enter the Recorder before making the environment"
            )
        centre, quaternion = bullet.multiplyTransforms(
            *link_pose(bullet, client, body, link), *frame
        )
        return shape | {"name": f"body {body}", "centre": centre, "quaternion": quaternion}

    def _shape_arguments(self, client: int, body: int, link: int) -> ShapeArguments | None:
        """Those of its collision shape: None if it has none, and empty if they are not known."""
        if (client, body) in self._bodies:
            return self._bodies[client, body][link + 1]
        parts = self._bullet.getCollisionShapeData(body, link, client)  # it came from a URDF file
        if not parts:
            return None
        _, _, kind, size, _, position, orientation = parts[0]
        frame = {
            "shapeType": kind,
            "collisionFramePosition": position,
            "collisionFrameOrientation": orientation,
        }
        if kind == self._bullet.GEOM_BOX:
            return frame | {"halfExtents": [side / 2 for side in size]}
        if kind == self._bullet.GEOM_CYLINDER:
            return frame | {"height": size[0], "radius": size[1]}
        return {}

    def _convex_parts(self, client: int, body: int, link: int) -> list[Floats]:
        """By default, Bullet collides with the convex hull of each object in a mesh file."""
        hulls = []
        for part in range(len(self._bullet.getCollisionShapeData(body, link, client))):
            data = self._bullet.getMeshData(
                body, link, collisionShapeIndex=part, physicsClientId=client
            )
            if data[0] >= 3:
                corners = np.array(data[1] + data[1][:1])  # Qhull needs four; QJ lets them be flat
                hulls.append(corners[ConvexHull(corners, qhull_options="QJ").simplices])
        return hulls


def link_pose(bullet: Any, client: int, body: int, link: int) -> Any:
    """Its position and its quaternion, in the world's frame."""
    if link == BASE:
        return bullet.getBasePositionAndOrientation(body, physicsClientId=client)
    return bullet.getLinkState(body, link, physicsClientId=client)[:2]


def _store(triangles: Floats, folder: Path) -> str:
    data = stl_bytes(triangles)
    name = f"meshes/{hashlib.sha256(data).hexdigest()[:16]}.stl"
    if not (folder / name).exists() or (folder / name).stat().st_size != len(data):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    return name
