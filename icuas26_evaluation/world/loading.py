"""A World from its files' bytes alone, so that a recording is judged alike on any machine."""

from icuas26_evaluation.errors import InputError
from icuas26_evaluation.geometry.mesh import Mesh, check_alignment
from icuas26_evaluation.geometry.voxel_map import VoxelMap
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.charging import Charging, landing_pads, parse_charging
from icuas26_evaluation.world.collision_model import collision_triangles
from icuas26_evaluation.world.files import EMPTY, WorldFiles
from icuas26_evaluation.world.markers import MAX_MARKERS, Marker, parse_marker_csv
from icuas26_evaluation.world.model import Rectangle, World
from icuas26_evaluation.world.octomap_file import parse_map
from icuas26_evaluation.world.sdf import markers_of

EMPTY_BASE = Rectangle(-1.0, -1.0, 1.0, 1.0)


def load_world(files: WorldFiles, settings: Settings) -> World:
    """The mesh is left out under `collision_geometry: octomap`."""
    file = files.files.get("charging")
    charging = parse_charging(file.data, file.path) if file else Charging()
    base = _base(files, charging, settings)
    markers = _markers(files)
    landing = {each: marker for each, marker in markers.items() if settings.marker_type(each) == "landing"}
    voxels = _voxels(files)
    extent = None if voxels is None else Rectangle(*voxels.extent[0][:2], *voxels.extent[1][:2])
    return World(
        name=files.name,
        base=base,
        pads=landing_pads(charging.pads, landing),
        markers={each: markers[each].position for each in sorted(markers)},
        bounds=Rectangle(*settings.bounds) if settings.bounds else extent,
        voxels=voxels,
        mesh=_mesh(files, voxels) if voxels is not None and settings.collision_geometry == "mesh" else None,
    )


def _base(files: WorldFiles, charging: Charging, settings: Settings) -> Rectangle:
    if settings.charging_area:
        return Rectangle(*settings.charging_area)
    if charging.base:
        return charging.base
    if "charging" in files.files:
        raise InputError(f"{files.files['charging'].path}: has no charging_area")
    if files.name == EMPTY:
        return EMPTY_BASE
    raise InputError(
        f"world {files.name}: there is no config/charging_{files.name}.yaml, "
        "so the base needs the setting charging_area: [x1, y1, x2, y2]"
    )


def _markers(files: WorldFiles) -> dict[int, Marker]:
    if world := files.sdf("sdf"):
        source, markers = world.source, markers_of(world)
    elif file := files.files.get("markers"):
        source, markers = file.path, parse_marker_csv(file.data, file.path)
    else:
        return {}
    if len(markers) > MAX_MARKERS:
        raise InputError(f"{source}: has more than the limit of {MAX_MARKERS:,} markers")
    return markers


def _voxels(files: WorldFiles) -> VoxelMap | None:
    if file := files.files.get("map"):
        return parse_map(file.data, file.path)
    if files.name != EMPTY:
        raise InputError(f"world {files.name}: its map is missing")
    return None


def _mesh(files: WorldFiles, voxels: VoxelMap) -> Mesh | None:
    found = collision_triangles(files)
    if found is None:
        return None
    triangles, source = found
    mesh = Mesh(triangles)
    check_alignment(mesh, voxels, source)
    return mesh
