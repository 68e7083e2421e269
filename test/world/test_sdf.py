import math
import random

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.world.problems import LoadProblems
from icuas26_evaluation.world.sdf.layout import read_layout
from icuas26_evaluation.world.sdf.markers import markers_of
from icuas26_evaluation.world.world_file import WorldFile
from support.packages import BLOCK, MESH, include, load, make_hall, model, world_sdf, write

MARKER = "model://aruco_markers/aruco_marker_0011"
CUBE = ((0, 0, 0), (1, 1, 1))
FUEL_TREE = "https://fuel.example/1.0/owner/models/Oak tree"
DOOR = "door"
QUARTER = math.pi / 2
MARKER_ON_A = f"<include><uri>{MARKER}</uri><pose relative_to='a'/></include>"


def markers(text):
    layout = read_layout("w", WorldFile("w.sdf", text.encode()), lambda *_: None)
    return markers_of(layout.world, LoadProblems())


def corners(package):
    points = load(package).mesh.triangles.reshape(-1, 3)
    return np.array([points.min(axis=0), points.max(axis=0)])


@pytest.mark.parametrize(
    "body",
    [
        include(MARKER, "1 2 3 0 0 0"),
        include("model://aruco_marker_11/", "\n 1\t2 3 0 0 0 "),
        include("file:///home/x/my%20ws/aruco_marker_0011/model.sdf", "1, 2, 3, 0, 0, 0"),
        include(MARKER, "1 2 3 0 0 0") * 2,
        include("model://Aruco-Marker-11", "1 2 3 0 0 0"),
        include("model://tag", "1 2 3 0 0 0").replace("<uri>", "<name>aruco_marker_11</name><uri>"),
        include(MARKER, "1 2 3 0 0 0").replace("<uri>", "<name>aruco_marker_5</name><uri>"),
        *(
            f"{include(MARKER, '2 0 3 0 0 0').replace('<pose', f'<pose {attribute}={DOOR!r}')}"
            f"<frame name='door'><pose>1 0 0 0 0 {QUARTER}</pose></frame>"
            for attribute in ("relative_to", "frame")
        ),
        include(MARKER, "1 2 3 0 0 0") + f"<!-- old -- {include('model://aruco_marker_0012')} -->",
        (
            "<gz:option/><model name='aruco_marker_0011_1'>"
            "<pose relative_to='world'>1 2 3 0 0 0</pose></model>"
        ),
        (
            f"<model name='wall'><pose>1 0 0 0 0 {QUARTER}</pose>"
            f"{include(MARKER, '2 0 3 0 0 0')}</model>"
        ),
    ],
)
@pytest.mark.parametrize("start", ["", "\ufeff", "\r\n  "])
def test_every_form_of_a_marker(start, body):
    found = markers(start + world_sdf(body))
    assert {marker_id: marker.position for marker_id, marker in found.items()} == {
        11: pytest.approx((1, 2, 3))
    }


def test_rotations_match_scipy_in_every_notation():
    rng = random.Random(4)
    for _ in range(30):
        angles = [rng.uniform(-3, 3) for _ in range(3)]
        rotation = Rotation.from_euler("xyz", angles)
        for attribute, values in [
            ("", angles),
            ('degrees="true"', np.degrees(angles)),
            ('rotation_format="quat_xyzw"', rotation.as_quat()),
        ]:
            pose = f"<pose {attribute}>0 0 0 {' '.join(map(str, values))}</pose>"
            marker = markers(world_sdf(f"<include><uri>{MARKER}</uri>{pose}</include>"))[11]
            assert marker.normal == pytest.approx(tuple(rotation.apply([0, 0, 1])))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "broken XML at line 1"),
        ("\n" + world_sdf("<!--\n-->\n<include>\n"), "broken XML at line 7: mismatched tag"),
        ("<sdf><model/></sdf>", "has no <world>"),
        ('<?xml version="1.0" encoding="klingon"?><sdf/>', "unknown encoding"),
        (world_sdf(include(MARKER, "1 2 3")), "line 3: <pose> needs 6 numbers, and has 3"),
        (world_sdf(include(MARKER, "1 2 nan 0 0 0")), "line 3: <pose>: 'nan' is not a finite"),
        (world_sdf(include(MARKER, "1 2 1e30 0 0 0")), "line 3: .* beyond the limit"),
        (
            world_sdf(include(MARKER) + include(MARKER, "1 0 0 0 0 0")),
            "line 4: marker 11 is also at line 3",
        ),
        (
            world_sdf(f"<include><uri>{MARKER}</uri><pose relative_to='door'/></include>"),
            "line 3: .* frame 'door'",
        ),
        (
            world_sdf("<model name='aruco_marker_1' placement_frame='top'><pose/></model>"),
            "line 3: .* frame 'top'",
        ),
        (
            world_sdf(f"<frame name='a' attached_to='a'/>{MARKER_ON_A}"),
            "line 3: the frame 'a' depends on itself",
        ),
        (world_sdf("<include><pose/></include>"), "line 3: this <include> has no <uri>"),
        *(
            (
                world_sdf(include(f"model://aruco_markers/{name}", "1 2 3 0 0 0")),
                f"line 3: '{name}' looks like a marker",
            )
            for name in (
                "aruco_0004",
                "aruco_makrer_0004",
                "aruco_marker_00O4",
                "ArUco4",
                "arcuo_marker_4",
            )
        ),
        (world_sdf("<model name='aruco_0004'/>"), "line 3: 'aruco_0004' looks like a marker"),
        ('<!DOCTYPE s [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><sdf>&b;</sdf>', "a DOCTYPE"),
        pytest.param("<a>" * 65, "nested deeper than the limit of 64", id="deep"),
        pytest.param("<a>" + "<b/>" * 300_000, "holds more than the limit of 300,000", id="wide"),
    ],
)
def test_a_broken_sdf_names_the_file_and_the_cause(text, message):
    with pytest.raises(InputError, match=f"^w.sdf: {message}"):
        markers(text)


def cube_as_block(own=""):
    """The unit cube, stretched and turned so that with its model at (2, 0, 0) it fills BLOCK."""
    return model(
        MESH.replace("</mesh>", "<scale>2 1 2</scale></mesh>"),
        own=own,
        link=f"<pose>1 0 0 0 0 {QUARTER}</pose>",
        collision="<pose>1 0 0 0 0 0</pose>",
    )


@pytest.mark.parametrize(
    ("body", "own"),
    [
        (include("model://hall", "2 0 0 0 0 0"), ""),
        (include("model://hall"), "<pose>2 0 0 0 0 0</pose>"),
        (include("model://hall", "2 0 0 0 0 0"), "<pose>9 9 9 0 0 1</pose>"),
        (
            include("file:///another/machine/worlds/hall", "2 0 0 0 0 0")
            + include("model://Ground Plane"),
            "",
        ),
        (
            cube_as_block("<pose>2 0 0 0 0 0</pose>").replace(
                "model://", "file:///another/machine/worlds/"
            ),
            "",
        ),
        (
            cube_as_block("<pose>2 0 0 0 0 0</pose>").replace('"hall"', '"arena"')
            + "<model name='cf_1'/>",
            "",
        ),
    ],
)
def test_poses_and_scale_place_the_mesh(tmp_path, body, own):
    make_hall(tmp_path, mesh=CUBE)
    write(tmp_path / "worlds/hall/model.sdf", f"<sdf>{cube_as_block(own)}</sdf>")
    write(tmp_path / "worlds/hall_world.sdf", world_sdf(body))
    assert corners(tmp_path) == pytest.approx(np.array(BLOCK))
    assert load(tmp_path).mesh is not None


def test_the_sdf_chooses_the_model_and_the_mesh(tmp_path):
    worlds = make_hall(tmp_path) / "worlds"
    write(worlds / "shed/walls.STL", (worlds / "hall/meshes/hall.stl").read_bytes())
    write(worlds / "hall/meshes/hall.stl", "not this one")
    write(worlds / "shed/model.sdf", f"<sdf>{model('<mesh><uri>walls.STL</uri></mesh>')}</sdf>")
    write(worlds / "hall_world.sdf", world_sdf(include("model://sun") + include("model://shed")))
    assert corners(tmp_path) == pytest.approx(np.array(BLOCK))


def test_boxes_beside_the_mesh_are_part_of_the_surface(tmp_path):
    shelf = model("<box><size>1 2 4</size></box>", own="<pose>-3 0 2 0 0 0</pose>")
    write(make_hall(tmp_path) / "worlds/hall/model.sdf", f"<sdf>{model(own=shelf)}</sdf>")
    assert corners(tmp_path).tolist() == [[-3.5, -1, 0], [3, 3, 4]]


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        (
            "hall/meshes/hall.stl",
            None,
            r"model\.sdf: line 1: its mesh .*hall\.stl is missing.*collision_geometry: octomap",
        ),
        ("hall/meshes/hall.stl", "rubbish", r"hall\.stl"),
        (
            "hall/model.sdf",
            f"<sdf>{model(MESH.replace('.stl', '.dae'))}</sdf>",
            r"hall\.dae is missing",
        ),
        (
            "hall/model.sdf",
            f"<sdf>{model(own=model('<heightmap/>'))}</sdf>",
            "a <heightmap> cannot be read",
        ),
        (
            "hall/model.sdf",
            f"<sdf>{model(MESH.replace('</mesh>', '<submesh/></mesh>'))}</sdf>",
            "a <submesh> cannot",
        ),
        (
            "hall/model.sdf",
            f"<sdf>{model(own=include('model://tree'))}</sdf>",
            "model://tree was not found",
        ),
        (
            "hall_world.sdf",
            world_sdf(include("model://hall", "-4 0 0 0 0 0")),
            r"hall\.stl: the mesh does not line up",
        ),
        (
            "hall_world.sdf",
            world_sdf(include("model://hall") + include(FUEL_TREE)),
            "line 4: .*Oak tree was not found",
        ),
        (
            "hall_world.sdf",
            world_sdf(include("model://hall").replace("<uri>", "<experimental:params/><uri>")),
            "params",
        ),
    ],
)
def test_a_mesh_that_cannot_be_used_stops_start_up_unless_the_map_alone_is_chosen(
    tmp_path, path, content, message
):
    file = make_hall(tmp_path) / "worlds" / path
    file.unlink() if content is None else write(file, content)
    with pytest.raises(InputError, match=message):
        load(tmp_path)
    world = load(tmp_path, collision_geometry="octomap")
    assert world.mesh is None
    assert [note for note in world.notes if "was left out" in note and str(tmp_path) not in note]


def test_a_marker_inside_an_included_model_is_found_and_takes_its_models_own_pose(tmp_path):
    worlds = make_hall(tmp_path) / "worlds"
    stand = f"<pose>1 0 0 0 0 {QUARTER}</pose>{include(MARKER)}"
    write(worlds / "aruco_stand/model.sdf", f"<sdf><model name='aruco_stand'>{stand}</model></sdf>")
    write(
        worlds / "aruco_markers/aruco_marker_0011/model.sdf",
        "<sdf><model><pose>2 0 3 0 0 0</pose></model></sdf>",
    )
    write(
        worlds / "hall_world.sdf",
        world_sdf(include("model://hall") + include("model://aruco_stand")),
    )
    world = load(tmp_path)
    assert (world.markers, world.notes) == ({11: pytest.approx((1, 2, 3))}, ())


@pytest.mark.parametrize(
    ("right", "typed", "meant"),
    [
        ("include>", "inlcude>", "<include>"),
        ("pose>", "Pose>", "<pose>"),
        ("<pose>", "<pose relativeto='a'>", "relative_to"),
        ("static>", "statc>", "<static>"),
        ("collision", "colision", "<collision>"),
        ("radius>", "raduis>", "<radius>"),
        ("pose>", "position>", "<pose>"),
    ],
)
def test_a_misspelt_element_is_refused(tmp_path, right, typed, meant):
    text = world_sdf(
        include(MARKER, "1 2 3 0 0 0") + model("<sphere><radius>2</radius></sphere>", name="ball")
    )
    write(tmp_path / "worlds/empty.sdf", text.replace(right, typed))
    with pytest.raises(InputError, match=rf"empty\.sdf: line \d: .*did you mean {meant}"):
        load(tmp_path, "empty")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            world_sdf("").replace("</sdf>", f"{include(MARKER)}</sdf>"),
            "this <include> is outside the first <world>",
        ),
        (world_sdf("").replace("</sdf>", "<world/></sdf>"), "this <world> is outside"),
        (
            world_sdf(f"<include><uri>model://sun</uri>{include(MARKER)}</include>"),
            "<include> does not belong inside",
        ),
        (
            world_sdf("<model name='a'><collision/></model>"),
            "<collision> does not belong inside <model>",
        ),
        (
            world_sdf(include(MARKER).strip() + "<pose>1 2 3 0 0 0</pose>"),
            "<pose> does not belong inside <world>",
        ),
        (
            world_sdf(model("<box/>").replace("geometry>", "box>")),
            "<box> does not belong inside <collision>",
        ),
        (
            world_sdf(model("<cylinder><height>3</height></cylinder>")),
            "a <cylinder> is measured by",
        ),
        (
            world_sdf(model("<box size='1 2 3'/>")),
            "a <box> is measured by the elements <size> alone",
        ),
        (
            world_sdf(model("<box/><scale>2 2 2</scale>")),
            "<scale> does not belong inside <geometry>",
        ),
        (world_sdf(model("<sphere>2</sphere>")), "a <sphere> is measured by"),
        (world_sdf(model("<box/>", own="<pose xyz='1 2 3'/>")), "write a pose as"),
        (world_sdf(model("<box/>", own="<pose><x>1</x></pose>")), "write a pose as"),
        (world_sdf(include("model://crazyflie_cage")), "its model is missing"),
        (
            world_sdf("<population><model name='can'/></population>"),
            "a <population> cannot be read",
        ),
    ],
)
def test_an_element_whose_contents_would_be_lost_is_refused(tmp_path, text, message):
    write(tmp_path / "worlds/empty.sdf", text)
    with pytest.raises(InputError, match=rf"empty\.sdf: line 3: {message}"):
        load(tmp_path, "empty")


@pytest.mark.parametrize(
    ("body", "note"),
    [
        (
            include(MARKER, "1 2 3 0 0 0").replace("</pose>", "</pose><pose/>"),
            "line 3: only the first <pose> counts",
        ),
        (include(MARKER), "Marker 11 has no <pose>"),
        (
            include(MARKER, "1 2 3 0 0 0").replace("<uri>", "<name>aruco_marker_5</name><uri>"),
            "is named aruco_marker_5",
        ),
        (
            include(MARKER, "1 2 3 0 0 0").replace("<uri>", "<scale>2 2 2</scale><uri>"),
            "counts only inside a <mesh>",
        ),
        (
            model("<box/>", name="aruco_marker_3", link="<pose>1 2 3 0 0 0</pose>"),
            "Marker 3 counts at its model's",
        ),
        (
            "<model name='wall'><link name='l'><visual name='aruco_marker_4'/></link></model>",
            ": aruco_marker_4.",
        ),
        (
            "<state><model name='a'><pose>1 2 3 0 0 0</pose></model></state>",
            "<state> is passed over",
        ),
    ],
)
def test_a_pose_that_may_not_be_the_meant_one_is_named(tmp_path, body, note):
    write(tmp_path / "worlds/empty.sdf", world_sdf(body))
    (given,) = load(tmp_path, "empty").notes
    assert note in given


def test_a_shape_that_has_all_its_measures_may_hold_more(tmp_path):
    write(
        tmp_path / "worlds/empty.sdf", world_sdf(model("<box><size>1 2 3</size><material/></box>"))
    )
    assert load(tmp_path, "empty").mesh.triangles.max(axis=(0, 1)).tolist() == [0.5, 1, 1.5]


def test_a_model_that_only_sounds_like_a_marker_is_named(tmp_path):
    write(tmp_path / "worlds/empty.sdf", world_sdf("<model name='marker_4'/>"))
    assert load(tmp_path, "empty").notes == (
        "Not counted as markers, which are models named like aruco_marker_0004: marker_4.",
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (include("model://m1"), "includes itself"),
        (include("model://m0") * 10, "limit of 20,000 models"),
    ],
)
def test_includes_without_end_are_refused(tmp_path, body, message):
    write(
        tmp_path / "worlds/m0/model.sdf",
        "<sdf><model name='m0'>" + "<model name='a'/>" * 2001 + "</model></sdf>",
    )
    write(tmp_path / "worlds/m1/model.sdf", f"<sdf><model name='m1'>{body}</model></sdf>")
    write(tmp_path / "worlds/empty.sdf", world_sdf(include("model://m1")))
    with pytest.raises(InputError, match=message):
        load(tmp_path, "empty")
