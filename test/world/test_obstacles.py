"""The map and the SDF's bodies, when they agree and when they do not."""

import shutil

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from icuas26_evaluation import VoxelMap
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.geometry.surfaces import bounds_a_solid
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.files import WorldFiles
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.maps.mesh_file import parse_mesh, stl_bytes
from icuas26_evaluation.world.maps.octomap_file import map_bytes
from icuas26_evaluation.world.model import Rectangle
from icuas26_evaluation.world.world_file import WorldFile
from support.packages import (
    by_the_organisers_recipe,
    find,
    hall_with,
    include,
    load,
    make_hall,
    model,
    world_sdf,
    write,
)
from support.paths import REAL_DATA, needs_real_data
from support.shapes import mesh_of, voxels_of

FLOOR = (-5, -5, -0.1, 5, 5, 0)
PILLARS = [
    (x, y, 0, x + 0.53, y + 0.47, 3) for x, y in np.random.RandomState(0).uniform(-4.5, 4, (12, 2))
]
ARENA = [FLOOR, *PILLARS]
TOWER = (-3.5, 2.5, 0, -2.5, 3.5, 2)
BLOCK = (2.03, 1.03, 0, 2.97, 2.97, 2)
POST = "<cylinder><radius>0.3</radius><length>3</length></cylinder>"
AT = "<pose>-3 -2 1.5 0 0 0</pose>"


def world_of(triangles, voxels, **files):
    files = {"map": map_bytes(voxels), "mesh": stl_bytes(triangles)} | files
    found = {
        role: WorldFile("a.stl" if role == "mesh" else role, data) for role, data in files.items()
    }
    return load_world(WorldFiles("a", found), Settings(charging_area=(-0.1, -0.1, 0.1, 0.1)))


def distance(world, point):
    return world.mesh.nearest([point], [point]).distance[0]


@pytest.mark.parametrize("resolution", [0.07, 0.2, 0.45])
def test_a_map_shifted_by_up_to_a_voxel_loads_and_adds_no_obstacle(resolution):
    triangles = mesh_of(ARENA).triangles
    for shift in [(0.99, 0.99, 0.99), (0.99, 0, 0), *np.random.RandomState(1).rand(3, 3)]:
        world = world_of(triangles, by_the_organisers_recipe(ARENA, resolution, shift))
        assert (world.notes, len(world.mesh.triangles)) == ((), len(triangles))


def test_a_padded_map_adds_no_obstacle():
    padded = [FLOOR, *(np.add(pillar, (-0.1, -0.1, 0, 0.1, 0.1, 0.1)) for pillar in PILLARS)]
    assert world_of(mesh_of(ARENA).triangles, voxels_of(padded)).notes == ()


def misplaced(triangles, resolution):
    centre = (triangles.min(axis=(0, 1)) + triangles.max(axis=(0, 1))) / 2 * (1, 1, 0)
    shift = max(2.5 * resolution, 0.1)
    for offset in [(1, 0, 0), (0, -1, 0), (0, 0, 3), (5, 5, 0), (100, 0, 0), (0, 0, -100)]:
        yield triangles + np.multiply(offset, shift)
    for degrees in (3, 90, 180):
        yield (triangles - centre) @ Rotation.from_euler(
            "z", degrees, degrees=True
        ).as_matrix() + centre
    yield triangles[:, :, [0, 2, 1]]
    for scale in (0.001, 0.95, 1.05, 1000):
        yield triangles * scale


@pytest.mark.slow
def test_a_misplaced_mesh_is_refused():
    for triangles in misplaced(mesh_of(ARENA).triangles, 0.1):
        with pytest.raises(InputError, match=r"^a\.stl: the mesh does not line up with the map"):
            world_of(triangles, voxels_of(ARENA))


@pytest.mark.slow
@needs_real_data
@pytest.mark.parametrize(
    ("package", "name"),
    [
        ("competition", "icuas26_1"),
        ("competition", "city_1"),
        ("finals", "world_simple"),
        ("icuas25", "test_1"),
    ],
)
def test_a_misplaced_real_mesh_is_refused(package, name):
    files = find(REAL_DATA / package, name).files
    resolution = VoxelMap.load(files["map"].path).resolution
    for triangles in misplaced(parse_mesh(files["mesh"].data, "a.stl"), resolution):
        moved = {"map": files["map"], "mesh": WorldFile("a.stl", stl_bytes(triangles))}
        with pytest.raises(InputError, match="does not line up"):
            load_world(WorldFiles(name, moved), Settings(charging_area=(0, 0, 1, 1)))


@pytest.mark.parametrize("resolution", [0.1, 0.25])
def test_an_obstacle_that_only_the_map_has_joins_the_mesh_and_the_others_stay_exact(resolution):
    world = world_of(
        mesh_of([FLOOR, BLOCK]).triangles, voxels_of([FLOOR, BLOCK, TOWER], resolution)
    )
    assert distance(world, (-2.3, 3, 1)) == pytest.approx(0.2)
    assert distance(world, (1.83, 2, 1)) == pytest.approx(0.2, abs=1e-6)
    assert world.notes == (
        "The map has obstacles that the SDF lacks, at (-3.0, 3.0). Their voxels count as solid.",
    )


def test_a_wall_that_only_the_map_has_leaves_no_gap_at_a_meshed_one():
    wall = (-1, 2, 0, 2.03, 2.1, 2)
    world = world_of(mesh_of([FLOOR, BLOCK]).triangles, voxels_of([FLOOR, BLOCK, wall]))
    starts = np.array([(x, 1.5, z) for x in np.linspace(-0.95, 2, 40) for z in (0.35, 1.9)])
    assert not world.mesh.nearest(starts, np.add(starts, (0, 1, 0))).distance.any()


def test_the_voxels_of_an_unmeshed_pillar_leave_room_to_land_on_its_pad():
    shelf, corners = (
        (-2.5, 2.85, 0.9, -2.2, 3.15, 1),
        [[x, y, 1.1] for x in (-2.5, -2.2) for y in (2.85, 3.15)],
    )
    charging = f"landing_areas: [{{coords: {corners}}}]".encode()
    voxels = voxels_of([FLOOR, BLOCK, TOWER, shelf], 0.4)
    assert (
        distance(
            world_of(mesh_of([FLOOR, BLOCK]).triangles, voxels, charging=charging), (-2.35, 3, 1.02)
        )
        > 0.2
    )


def test_a_part_of_the_arenas_mesh_that_the_map_lacks_cuts_links():
    world = world_of(mesh_of([FLOOR, BLOCK, TOWER]).triangles, voxels_of([FLOOR, BLOCK]))
    starts = [(-4, 3, 0.15), (-4, 3, 1), (-4, 3, 2.15), (-4, 2.35, 1)]
    assert world.voxels.blocked(starts, np.add(starts, (2, 0, 0))).tolist() == [
        True,
        True,
        False,
        False,
    ]
    assert world.notes == (
        "The map lacks obstacles that the SDF has, at (-3.0, 3.0). They cut links too.",
    )


def test_a_filled_obstacle_only_in_the_map_is_solid_and_one_on_a_roof_leaves_the_walls_exact():
    mast = (2.1, 1.5, 2, 2.4, 1.8, 4)
    world = world_of(mesh_of([FLOOR, BLOCK]).triangles, voxels_of([FLOOR, BLOCK, TOWER, mast]))
    assert len(world.mesh.triangles) < 200
    assert distance(world, (1.9, 1.6, 3)) == pytest.approx(0.2)
    assert distance(world, (1.83, 1.6, 1)) == pytest.approx(0.2, abs=1e-6)


def test_nothing_is_compared_below_the_lowest_obstacle(tmp_path):
    assert (
        load(hall_with(tmp_path, model(POST, own=AT, name="post")), min_obstacle_z=50).notes == ()
    )


def test_a_cropped_map_keeps_its_bounds():
    world = world_of(
        mesh_of([(-20, -20, -0.1, 20, 20, 0), BLOCK, (9, 9, 0, 15, 15, 9)]).triangles,
        voxels_of([FLOOR, BLOCK]),
    )
    assert (world.bounds, world.notes) == (Rectangle(-5, -5, 5, 5), ())


def test_a_thick_floor_stays_the_floor_when_the_map_grows():
    sdf = world_sdf(model(POST, own="<pose>-8 0 1.5 0 0 0</pose>", name="post")).encode()
    slab = (-5, -5, 0, 5, 5, 0.6)
    route = b"points: [[-30, 0, 0.5]]"
    world = world_of(
        mesh_of([slab, BLOCK]).triangles, voxels_of([slab, BLOCK]), sdf=sdf, agv_route=route
    )
    assert world.voxels.blocked([(-9, 0, 2.5)], [(-7, 0, 2.5)])
    assert world.voxels.floor_top == 0.6


@pytest.mark.parametrize(
    ("geometry", "side", "top", "volume"),
    [
        ("<box><size>0.6 1 3</size></box>", 0.3, 1.5, 1.8),
        (POST, 0.3, 1.5, np.pi * 0.09 * 3),
        ("<sphere><radius>0.7</radius></sphere>", 0.7, 0.7, 4 / 3 * np.pi * 0.7**3),
        ("<capsule><radius>0.3</radius><length>1</length></capsule>", 0.3, 0.8, np.pi * 0.09 * 1.4),
        ("<ellipsoid><radii>0.3 0.5 0.9</radii></ellipsoid>", 0.3, 0.9, 4 / 3 * np.pi * 0.135),
        ("<cone><radius>0.6</radius><length>1</length></cone>", 0.6, 0.5, np.pi * 0.12),
        *(
            (f"<mesh><uri>crate.{kind}</uri><scale>0.6 1 -3</scale></mesh>", 0.3, 1.5, 1.8)
            for kind in ("stl", "obj", "dae")
        ),
    ],
)
def test_every_kind_of_body_is_solid_and_cuts_links(tmp_path, geometry, side, top, volume):
    for kind in ("stl", "obj", "dae"):
        write(
            tmp_path / f"models/crate/crate.{kind}", trimesh.creation.box().export(file_type=kind)
        )
    write(tmp_path / "models/crate/model.sdf", f"<sdf>{model(geometry, name='crate')}</sdf>")
    write(
        tmp_path / "models/yard/model.sdf",
        f"<sdf><model name='yard'>{AT}{include('model://crate')}</model></sdf>",
    )
    world = load(hall_with(tmp_path, include("model://yard")))
    body = world.mesh.triangles[12:]
    assert body.max(axis=(0, 1))[[0, 2]] == pytest.approx((side - 3, top + 1.5))
    assert np.linalg.det(body).sum() / 6 == pytest.approx(volume, rel=0.02)
    assert bounds_a_solid(body, -np.inf).all()
    assert world.voxels.blocked(
        [(-3, -4, 1.5), (-2, -4, 1.5)], [(-3, 0, 1.5), (-2, 0, 1.5)]
    ).tolist() == [True, False]


def test_an_upright_plane_is_a_wall_whatever_its_size(tmp_path):
    plane = "<plane><normal>1 0 0</normal><size>2 2</size></plane>"
    world = load(hall_with(tmp_path, model(plane, own=AT, name="wall")))
    assert distance(world, (-2.6, -2, 1.5)) == pytest.approx(0.4)
    assert distance(world, (-2.8, -4.5, 3.5)) == pytest.approx(0.2)
    assert world.voxels.blocked([(-4, -2, 1.5)], [(-2, -2, 1.5)])
    assert world.voxels.blocked([(-4, -4.5, 3.5)], [(-2, -4.5, 3.5)])


def test_a_prop_beside_an_arena_without_a_mesh_leaves_the_map_to_decide(tmp_path):
    shutil.rmtree(make_hall(tmp_path) / "worlds/hall")
    write(tmp_path / "worlds/hall/meshes/hall.bt", map_bytes(voxels_of(ARENA)))
    write(tmp_path / "worlds/hall_world.sdf", world_sdf(model(POST, own=AT, name="post")))
    world = load(tmp_path)
    assert world.mesh is None
    assert world.voxels.clearance([(-3, -2.3, 2.9)]) < 0.01


@pytest.mark.parametrize("with_mesh", [False, True])
@pytest.mark.parametrize("inline", [False, True])
def test_a_prop_with_a_mesh_is_not_taken_for_a_misplaced_arena(tmp_path, with_mesh, inline):
    worlds = tmp_path / "worlds"
    write(worlds / "hall/meshes/hall.bt", map_bytes(voxels_of([FLOOR, BLOCK, TOWER])))
    write(worlds / "crate.stl", stl_bytes(mesh_of([(1, 1, 0, 1.85, 3, 2)]).triangles))
    write(worlds / "town.stl", stl_bytes(mesh_of([FLOOR, BLOCK, TOWER]).triangles))
    body = ""
    for name in ("crate", "town")[: 1 + with_mesh]:
        text = model(f"<mesh><uri>model://{name}.stl</uri></mesh>", name=name)
        write(worlds / name / "model.sdf", f"<sdf>{text}</sdf>")
        body += text if inline else include(f"model://{name}")
    write(worlds / "hall_world.sdf", world_sdf(body))
    world = load(tmp_path, charging_area=(-1, -1, 0, 0))
    assert (world.mesh is not None, world.voxels.blocked([(1.2, 0, 1)], [(1.2, 4, 1)])[0]) == (
        with_mesh,
        True,
    )
    if with_mesh and inline:
        write(
            worlds / "town.stl",
            stl_bytes(mesh_of([FLOOR, BLOCK, TOWER]).triangles + np.array([0, 1, 0])),
        )
        with pytest.raises(InputError, match=r"town\.stl: the mesh does not line up"):
            load(tmp_path, charging_area=(-1, -1, 0, 0))


def test_many_round_shapes_get_fewer_facets_before_they_are_refused(tmp_path, monkeypatch):
    hall_with(tmp_path, model("<sphere><radius>1</radius></sphere>", own=AT, name="crown"))
    monkeypatch.setattr("icuas26_evaluation.world.sdf.bodies.MAX_TRIANGLES", 1000)
    world = load(tmp_path)
    assert "facets lie up to 0.01 m inside" in world.notes[0]
    assert distance(world, (-3, -2, 1.5)) > 0.98
    monkeypatch.setattr("icuas26_evaluation.world.sdf.bodies.MAX_TRIANGLES", 100)
    with pytest.raises(
        InputError, match=r"hall_world\.sdf: places more than the limit of 100 triangles"
    ):
        load(tmp_path)


def test_xml_that_only_gazebo_would_take_is_read(tmp_path):
    config = "<model><author>Jos\xe9 <a@b></author><sdf version='1.6'>a.sdf</sdf>"
    config += "<!-- <sdf version='1.7'>b.sdf</sdf> --><sdf version='1.11'>b.sdf</sdf>"
    write(tmp_path / "worlds/post/model.config", f"{config}</model>".encode("cp1252"))
    write(tmp_path / "worlds/post/a.sdf", f"<sdf>{model(POST, own=AT, name='R & D')}</sdf>")
    write(tmp_path / "worlds/post/b.sdf", "<sdf/>")
    assert distance(load(hall_with(tmp_path, include("model://post"))), (-3, -2.3, 1)) < 0.01


def test_too_much_surface_gets_larger_voxels_or_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("icuas26_evaluation.world.maps.obstacles.MAX_COVERED_VOXELS", 50_000)
    hall_with(
        tmp_path,
        "".join(
            model("<box><size>9 9 1</size></box>", name=f"slab{number}") for number in range(5)
        ),
    )
    with pytest.raises(
        InputError, match=r"hall\.bt: the surfaces .* more than the limit of 50,000 voxels"
    ):
        load(tmp_path)
    (tmp_path / "worlds/hall/meshes/hall.bt").unlink()
    assert load(tmp_path).voxels.resolution == 0.2


@pytest.mark.parametrize("name", ["hall", "empty"])
@pytest.mark.parametrize(
    "body",
    [
        model("<plane><normal>0 0 1</normal><size>99 99</size></plane>", name="ground_plane"),
        model("<box><size>99 99 0.1</size></box>", name="lawn"),
        include("https://fuel.example/1.0/owner/models/Sun") + include("model://crazyflie"),
        model("<box/>", own=AT, name="aruco_marker_7"),
    ],
)
def test_the_ground_the_markers_and_the_drones_are_no_obstacles(tmp_path, name, body):
    before = load(make_hall(tmp_path), name)
    write(tmp_path / f"worlds/{name}_world.sdf", world_sdf(body))
    world = load(tmp_path, name)
    assert (world.bounds, world.notes, world.mesh is None) == (
        before.bounds,
        (),
        before.mesh is None,
    )
    if name == "hall":
        assert (world.voxels.occupied() == before.voxels.occupied()).all()
        assert distance(world, (-3, -2, 1.5)) > 1


@pytest.mark.parametrize(
    ("own", "given", "is_obstacle"),
    [
        ("", "", False),
        ("", "<static>1</static>", True),
        ("<static>true</static>", "<static>false</static>", False),
        (
            "<joint name='j' type='fixed'><parent>world</parent><child>l</child><pose/></joint>",
            "",
            True,
        ),
    ],
)
def test_only_what_stands_still_is_an_obstacle(tmp_path, own, given, is_obstacle):
    post = model(POST, own=AT, name="post").replace("<static>true</static>", own)
    write(tmp_path / "worlds/post/model.sdf", f"<sdf>{post}</sdf>")
    world = load(hall_with(tmp_path, f"<include><uri>model://post</uri>{given}</include>"))
    assert (distance(world, (-3, -2.3, 1)) < 0.01) == is_obstacle
    assert ("Not static, and so no obstacles: post." in world.notes) != is_obstacle


@pytest.mark.parametrize(
    ("boxes", "bounds", "resolution"),
    [
        ([FLOOR, BLOCK], Rectangle(-5, -5, 5, 5), 0.1),
        ([BLOCK], None, 0.1),
        ([(2, -3, 0, 8, 3, 0.9), (2, 1, 0, 3, 3, 1.1)], None, 0.1),
        ([(-200, -200, -0.1, 200, 200, 0), (*BLOCK[:5], 12)], Rectangle(-200, -200, 200, 200), 0.4),
    ],
    ids=["on a floor", "alone", "a platform", "large"],
)
def test_a_world_without_a_map_is_voxelised_and_says_so(tmp_path, boxes, bounds, resolution):
    meshes = make_hall(tmp_path) / "worlds/hall/meshes"
    (meshes / "hall.bt").unlink()
    write(meshes / "hall.stl", stl_bytes(mesh_of(boxes).triangles))
    world = load(tmp_path)
    assert (world.bounds, world.voxels.floor_top <= 0) == (bounds, True)
    assert world.voxels.blocked(
        [(0, 2, 0.5), (0, 4, 0.5)], [(9, 2, 0.5), (9, 4, 0.5)]
    ).tolist() == [True, False]
    assert world.notes == (
        f"The world has no map, so its collision bodies were voxelised at {resolution} m.",
    )
