"""A World from its files' bytes alone, so that a recording is judged alike on any machine."""

from dataclasses import astuple, replace

import numpy as np

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.bounds import default_bounds
from icuas26_evaluation.world.config_files import (
    Charging,
    landing_pads,
    parse_agv_route,
    parse_charging,
)
from icuas26_evaluation.world.files import WorldFiles
from icuas26_evaluation.world.maps.obstacles import with_mapped_obstacles, with_voxelised_obstacles
from icuas26_evaluation.world.maps.octomap_file import parse_map
from icuas26_evaluation.world.markers import MAX_MARKERS, Marker, parse_marker_csv
from icuas26_evaluation.world.model import Rectangle, World
from icuas26_evaluation.world.packages import EMPTY_WORLDS
from icuas26_evaluation.world.problems import LoadProblems
from icuas26_evaluation.world.sdf.bodies import bodies_of, with_endless_planes
from icuas26_evaluation.world.sdf.layout import SdfLayout, read_layout
from icuas26_evaluation.world.sdf.markers import markers_of
from icuas26_evaluation.world.sdf.mistakes import check_mistakes

EMPTY_BASE = Rectangle(-1.0, -1.0, 1.0, 1.0)


def load_world(files: WorldFiles, settings: Settings) -> World:
    """Raises InputError for a world that cannot be judged in.

    `collision_geometry: octomap` leaves the mesh out.
    """
    by_role = files.files
    problems = LoadProblems(
        recorded=files.recorded,
        has_map="map" in by_role,
        judged_by_map=settings.collision_geometry == "octomap",
    )
    charging = Charging()
    if "charging" in by_role:
        charging = parse_charging(by_role["charging"], problems)
    base = _base(files, charging, settings)
    route = parse_agv_route(by_role["agv_route"]) if "agv_route" in by_role else ()

    layout = read_layout(files.name, by_role.get("sdf"), lambda role, _: by_role.get(role))
    if "sdf" in by_role:
        check_mistakes(by_role["sdf"], layout.world, problems)
    markers = _markers(files, layout, problems)
    landing_markers = {
        marker_id: marker
        for marker_id, marker in markers.items()
        if settings.marker_type(marker_id) == "landing"
    }
    world = World(
        name=files.name,
        base=base,
        pads=landing_pads(charging.pads, landing_markers, problems),
        markers={marker_id: marker.position for marker_id, marker in markers.items()},
        bounds=Rectangle(*settings.bounds) if settings.bounds else None,
        agv_route=route,
        marker_normals={marker_id: marker.normal for marker_id, marker in markers.items()},
    )
    world = _with_obstacles(world, files, layout, settings.min_obstacle_z, problems)
    mesh = None if problems.judged_by_map else world.mesh
    return replace(world, mesh=mesh, notes=tuple(problems.notes))


def _with_obstacles(
    world: World, files: WorldFiles, layout: SdfLayout, lowest: float, problems: LoadProblems
) -> World:
    """The world with its map and mesh, and with the bounds that the map implies if it had none."""
    bodies = bodies_of(layout, max(lowest, 0.0), problems)
    if file := files.files.get("map"):
        voxels = parse_map(file.data, file.path)
        world = replace(world, bounds=world.bounds or default_bounds(voxels, world, problems))
        bodies = with_endless_planes(bodies, _corners(world))
        return with_mapped_obstacles(world, voxels, file.path, bodies, lowest, problems)

    bodies = with_endless_planes(bodies, _corners(world))
    world = with_voxelised_obstacles(world, bodies, lowest, problems)
    if world.voxels is None:
        _check_open_space(files, problems)
    # Without a floor, the box around the obstacles says nothing of the arena's size.
    elif world.voxels.floor_layers and not world.bounds:
        return replace(world, bounds=default_bounds(world.voxels, world, problems))
    return world


def _corners(world: World) -> Floats:
    """Of the base and the bounds, on the floor."""
    areas = map(astuple, (world.base, world.bounds or world.base))
    return np.array([(*corner, 0.0) for area in areas for corner in (area[:2], area[2:])])


def _base(files: WorldFiles, charging: Charging, settings: Settings) -> Rectangle:
    if settings.charging_area:
        return Rectangle(*settings.charging_area)
    if charging.base:
        return charging.base
    if "charging" in files.files:
        raise InputError(f"{files.files['charging'].path}: has no charging_area")
    if files.name in EMPTY_WORLDS:
        return EMPTY_BASE
    raise InputError(
        f"world {files.name}: there is no config/charging_{files.name}.yaml, "
        "so the base needs the setting charging_area: [x1, y1, x2, y2]"
    )


def _markers(files: WorldFiles, layout: SdfLayout, problems: LoadProblems) -> dict[int, Marker]:
    """In the order of their ids."""
    source, markers = layout.world.declaration.source, markers_of(layout.world, problems)
    if file := files.files.get("markers"):
        source, markers = file.path, markers | parse_marker_csv(file.data, file.path)
    if len(markers) > MAX_MARKERS:
        raise InputError(f"{source}: has more than the limit of {MAX_MARKERS:,} markers")
    return dict(sorted(markers.items()))


def _check_open_space(files: WorldFiles, problems: LoadProblems) -> None:
    if files.name in EMPTY_WORLDS:
        return
    if "sdf" not in files.files:
        raise InputError(
            f"world {files.name}: its map is missing, and it has no mesh; "
            f"expected meshes/{files.name}.bt or {files.name}.stl"
        )
    problems.note(
        "The world has no map and its SDF has no obstacle, so it is open space without bounds."
    )
