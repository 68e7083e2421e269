"""The obstacles' surface, placed in the world as Gazebo places it."""

import numpy as np

from icuas26_evaluation.arrays import Floats
from icuas26_evaluation.errors import InputError
from icuas26_evaluation.world.files import WorldFiles
from icuas26_evaluation.world.mesh_file import MAX_TRIANGLES, parse_mesh
from icuas26_evaluation.world.sdf import Shape, arena_shapes

_WAY_OUT = "or set collision_geometry: octomap to judge crashes by the map alone"


def collision_triangles(files: WorldFiles) -> tuple[Floats, str] | None:
    """The triangles and the file to blame for them. None for a world that has no mesh and names none."""
    file = files.files.get("mesh")
    shapes = [each for each in arena_shapes(files.sdf("sdf"), files.sdf("model"), files.name) if each.kind != "plane"]
    meshes = [each for each in shapes if each.kind == "mesh"]
    if file is None and meshes:
        what = f"its mesh {meshes[0].uri[:200]} is missing or no STL" if meshes[0].uri else "its model is missing"
        raise InputError(f"{meshes[0].source}: {what}; restore it, {_WAY_OUT}")
    if file is None:
        return None
    triangles = parse_mesh(file.data, file.path)
    if not meshes:
        return triangles, file.path
    _check_complete(shapes, meshes[0].uri)
    if len(meshes) * len(triangles) > MAX_TRIANGLES:
        raise InputError(f"{meshes[0].source}: places more than the limit of {MAX_TRIANGLES:,} triangles")
    from trimesh.creation import box

    placed = [_placed(triangles if shape.kind == "mesh" else box().triangles, shape.transform) for shape in shapes]
    return np.concatenate(placed), file.path


def _check_complete(shapes: list[Shape], uri: str) -> None:
    """A surface with a part left out would clear real crashes into that part."""
    for shape in shapes:
        if shape.kind != "box" and (shape.kind, shape.uri) != ("mesh", uri):
            what = f"a second mesh, {shape.uri[:200]}" if shape.kind == "mesh" else f"a {shape.kind[:60]}"
            raise InputError(f"{shape.source}: the obstacles include {what}; merge them into one STL, {_WAY_OUT}")


def _placed(triangles: Floats, transform: Floats) -> Floats:
    moved: Floats = triangles @ transform[:3, :3].T + transform[:3, 3]
    # A mirroring scale turns the surface inside out.
    return moved[:, ::-1] if np.linalg.det(transform[:3, :3]) < 0 else moved
