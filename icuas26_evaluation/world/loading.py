"""A World from its files' bytes alone, so that a recording is judged alike on any machine."""

from dataclasses import replace
from functools import partial

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.text import shortlist
from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.agv_route import parse_agv_route
from icuas26_evaluation.world.bounds import default_bounds
from icuas26_evaluation.world.charging import Charging, landing_pads, parse_charging
from icuas26_evaluation.world.files import EMPTY, WorldFiles
from icuas26_evaluation.world.maps.obstacles import reconciled, voxelised
from icuas26_evaluation.world.maps.octomap_file import parse_map
from icuas26_evaluation.world.markers import MAX_MARKERS, Marker, parse_marker_csv
from icuas26_evaluation.world.model import Rectangle, World
from icuas26_evaluation.world.remarks import Remarks
from icuas26_evaluation.world.sdf.bodies import bodies_of
from icuas26_evaluation.world.sdf.layout import Layout, read_layout
from icuas26_evaluation.world.sdf.markers import markers_of
from icuas26_evaluation.world.sdf.mistakes import check_slips

EMPTY_BASE = Rectangle(-1.0, -1.0, 1.0, 1.0)


def load_world(files: WorldFiles, settings: Settings) -> World:
    """Raises InputError for a world that cannot be judged in. `collision_geometry: octomap` leaves the mesh out."""
    remarks = Remarks(recorded=files.recorded)
    file = files.files.get("charging")
    charging = parse_charging(file.data, file.path, remarks) if file else Charging()
    base = _base(files, charging, settings)
    file = files.files.get("agv_route")
    route = parse_agv_route(file.data, file.path) if file else ()

    layout = read_layout(files.name, files.files.get("sdf"), lambda role, _: files.files.get(role))
    if file := files.files.get("sdf"):
        check_slips(file, layout.world, remarks)
    markers = _markers(files, layout, remarks)
    landing = {each: marker for each, marker in markers.items() if settings.marker_type(each) == "landing"}
    pads = landing_pads(charging.pads, landing, remarks)
    world = World(
        name=files.name,
        base=base,
        pads=pads,
        markers={each: markers[each].position for each in sorted(markers)},
        agv_route=route,
        marker_normals={each: markers[each].normal for each in sorted(markers)},
    )

    on_unreadable = partial(_leave_out_or_refuse, files, settings, remarks)
    lowest = settings.min_obstacle_z
    bodies = bodies_of(layout, max(lowest, 0.0), remarks, on_unreadable)
    if layout.movable:
        remarks.note(f"Not static, and so no obstacles: {shortlist([model.name for model in layout.movable])}.")

    bounds = Rectangle(*settings.bounds) if settings.bounds else None
    if file := files.files.get("map"):
        voxels = parse_map(file.data, file.path)
        bounds = bounds or default_bounds(voxels, world, remarks)
        obstacles = reconciled(voxels, file.path, bodies, pads, bounds, lowest, remarks, on_unreadable)
    else:
        obstacles = voxelised(bodies, base, lowest, remarks)
        # Without a floor, the box around the obstacles says nothing of the arena's size.
        if obstacles.voxels and obstacles.voxels.floor_layers:
            bounds = bounds or default_bounds(obstacles.voxels, world, remarks)
        if obstacles.voxels is None:
            _check_open_space(files, remarks)

    triangles = obstacles.triangles if settings.collision_geometry == "mesh" else None
    mesh = None if triangles is None else Mesh(triangles)
    return replace(world, bounds=bounds, voxels=obstacles.voxels, mesh=mesh, notes=tuple(remarks.notes))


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


def _markers(files: WorldFiles, layout: Layout, remarks: Remarks) -> dict[int, Marker]:
    source, markers = layout.world.placing.source, markers_of(layout.world, remarks)
    if file := files.files.get("markers"):
        source, markers = file.path, markers | parse_marker_csv(file.data, file.path)
    if len(markers) > MAX_MARKERS:
        raise InputError(f"{source}: has more than the limit of {MAX_MARKERS:,} markers")
    return markers


def _leave_out_or_refuse(files: WorldFiles, settings: Settings, remarks: Remarks, error: InputError) -> None:
    """A world with a part left out would clear real crashes into that part, so the user must have asked for it."""
    has_map = "map" in files.files
    if not files.recorded and not (has_map and settings.collision_geometry == "octomap"):
        way_out = ", or set collision_geometry: octomap to judge by the map" if has_map else ""
        raise InputError(f"{error}{way_out}") from error
    path, _, cause = str(error).partition(": ")
    remarks.note(f"An obstacle was left out, unless the map has it. {path.rpartition('/')[2]}: {cause.split('; ')[0]}.")


def _check_open_space(files: WorldFiles, remarks: Remarks) -> None:
    if files.name == EMPTY:
        return
    if "sdf" not in files.files:
        name = files.name
        raise InputError(
            f"world {name}: its map is missing, and it has no mesh; expected meshes/{name}.bt or {name}.stl"
        )
    remarks.note("The world has no map and its SDF has no obstacle, so it is open space without bounds.")
