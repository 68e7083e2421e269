import math
import random
import shutil
from dataclasses import astuple, replace
from textwrap import indent

import pytest

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.files import WorldFiles, find_world_files
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.model import Rectangle
from icuas26_evaluation.world.world_file import WorldFile
from support.packages import CHARGING, find, include, load, make_hall, world_sdf, write
from support.paths import REAL_DATA, needs_real_data

PAD = """landing_areas:
  - name: a
    coords: [[2, 1, 1.5], [2, 1.3, 1.5], [1.7, 1, 1.5], [1.7, 1.3, 1.5]]
"""
UPRIGHT_TO_MINUS_X = f"{math.pi / 2} 0 {-math.pi / 2}"
MARKERS = world_sdf(
    include("aruco_marker_3", f"1.85 1.15 1.5 {UPRIGHT_TO_MINUS_X}")
    + include("aruco_marker_12", f"2 2.5 1 {UPRIGHT_TO_MINUS_X}")
    + include("aruco_marker_15", f"2 1.15 1.5 {UPRIGHT_TO_MINUS_X}")
)


def from_texts(settings=None, **texts):
    files = {role: WorldFile(f"{role}.file", text.encode()) for role, text in texts.items()}
    return load_world(WorldFiles("empty", files), settings or Settings())


def test_a_world_loads_from_its_bytes_alone(tmp_path):
    files = find(make_hall(tmp_path / "package"))
    shutil.rmtree(tmp_path / "package")
    world = load_world(files, Settings())
    assert world.base == Rectangle(-1, -0.5, 1, 0.5)
    assert astuple(world.bounds) == pytest.approx((-5, -5, 5, 5))
    assert world.voxels.blocked([[0, 2, 1], [0, 0, 1]], [[4, 2, 1], [4, 0, 1]]).tolist() == [
        True,
        False,
    ]
    assert world.mesh is not None


def test_settings_replace_base_and_bounds(tmp_path):
    world = load(make_hall(tmp_path), charging_area=(0, 0, 2, 4), bounds=(-9, -8, 7, 6))
    assert (world.base_position, world.bounds) == ((1, 2, 0), Rectangle(-9, -8, 7, 6))


def test_empty_has_a_base_and_no_bounds():
    world = from_texts()
    assert (world.base, world.bounds, world.voxels, world.pads) == (
        Rectangle(-1, -1, 1, 1),
        None,
        None,
        (),
    )


def test_only_empty_may_lack_a_map():
    with pytest.raises(InputError, match="hall: its map is missing"):
        load_world(WorldFiles("hall", {}), Settings(charging_area=(0, 0, 1, 1)))


def test_a_truncated_map_names_its_file(tmp_path):
    path = make_hall(tmp_path) / "worlds/hall/meshes/hall.bt"
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"hall\.bt"):
        load(tmp_path)


def test_a_world_that_has_and_names_no_mesh_is_judged_by_its_map(tmp_path):
    make_hall(tmp_path)
    for path in ("model.sdf", "meshes/hall.stl"):
        (tmp_path / "worlds/hall" / path).unlink()
    with pytest.raises(InputError, match=r"hall_world\.sdf: line 3: its model is missing"):
        load(tmp_path)
    write(tmp_path / "worlds/hall_world.sdf", MARKERS)
    assert load(tmp_path).mesh is None


def test_a_world_with_no_charging_file_asks_for_charging_area(tmp_path):
    (make_hall(tmp_path) / "config/charging_hall.yaml").unlink()
    with pytest.raises(InputError, match="needs the setting charging_area"):
        load(tmp_path, charging_file="charging_hall.yaml")
    assert load(
        tmp_path, charging_file="charging_hall.yaml", charging_area=(0, 0, 1, 1)
    ).base == Rectangle(0, 0, 1, 1)


def test_a_pad_takes_the_nearest_landing_marker():
    (pad,) = from_texts(sdf=MARKERS, charging=CHARGING + PAD).pads
    assert (pad.square, pad.height, pad.marker_id) == (Rectangle(1.7, 1, 2, 1.3), 1.5, 15)
    assert from_texts(charging=CHARGING + PAD).pads[0].marker_id is None
    assert (
        from_texts(Settings(landing_id_max=14), sdf=MARKERS, charging=CHARGING + PAD)
        .pads[0]
        .marker_id
        == 12
    )


def test_a_pad_whose_marker_has_a_mistyped_id_is_named():
    assert from_texts(sdf=MARKERS, charging=CHARGING + PAD).notes == ()
    world = from_texts(sdf=MARKERS.replace("marker_15", "marker_51"), charging=CHARGING + PAD)
    assert world.notes == ("No landing marker is within 1 m of these landing areas: 1.",)


def test_without_landing_areas_pads_jut_out_from_the_landing_markers():
    pads = {
        pad.marker_id: (*astuple(pad.square), pad.height) for pad in from_texts(sdf=MARKERS).pads
    }
    assert pads == {
        12: pytest.approx((1.7, 2.35, 2, 2.65, 1)),
        15: pytest.approx((1.7, 1, 2, 1.3, 1.5)),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no charging_area"),
        ("charging_area: [", "broken YAML"),
        ("- 1", "expected `charging_area:`"),
        ("charging_area:\n  upper_left: [1, 1]", "charging_area needs"),
        (
            CHARGING.replace("0.5]", "0,5]"),
            r"charging_area: upper_left must be \[x, y\], with decimal points",
        ),
        (CHARGING.replace("[1,", "[-1,"), "charging_area: its corners enclose no area"),
        (CHARGING.replace("[1,", "[.nan,"), "charging_area: down_right: '.nan' is not a number"),
        (
            CHARGING + PAD.replace("landing_areas", "landing_area"),
            "unknown key 'landing_area'; did you mean",
        ),
        (
            CHARGING + PAD.replace("landing_areas", "landing_pads"),
            "unknown key 'landing_pads'; did you mean landing_areas",
        ),
        (
            CHARGING + PAD.replace("landing_areas", "perches"),
            "unknown key 'perches'; did you mean landing_areas",
        ),
        (CHARGING + indent(PAD, "  "), "landing_areas is wrongly indented"),
        (
            CHARGING + indent(PAD.replace("landing_areas", "pads"), "  "),
            "unknown key 'pads'; .* without indentation",
        ),
        (CHARGING + PAD.replace("landing_areas:\n", ""), "broken YAML"),
        (CHARGING + PAD.replace("    coords", "coords"), "coords is wrongly indented"),
        (
            CHARGING + PAD.replace("[2, 1, 1.5], ", ""),
            "landing area 1 needs `coords:` with four corners",
        ),
        (CHARGING + PAD.replace("[2, 1, 1.5]", "[2, 1]"), "landing area 1: corner 1 must be"),
    ],
)
def test_a_bad_charging_file(text, message):
    with pytest.raises(InputError, match=f"^charging.file: {message}"):
        from_texts(charging=text)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("1,2,3\n\n4,5,6.5\n", (0, 1)),
        ("Markers\r\nX;Y;Z\r\n1;2;3\r\n4;5;6,5\r\n", (0, 1)),
        ("x,y,z,id\n1,2,3,7\n4,5,6.5,21\n", (7, 21)),
        ("ArUco ID,x,y,z\n7.0,1,2,3\n0021,4,5,6.5\n", (7, 21)),
    ],
)
def test_the_marker_csv(text, ids):
    assert from_texts(markers=text).markers == dict(zip(ids, [(1, 2, 3), (4, 5, 6.5)], strict=True))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x,y,z\n1.5,1,2,3", "line 2: the id 1.5 is no whole number"),
        ("id,x,y,z\n1,1,2,3\n1,1,2,4", "line 3: marker 1 is given twice"),
        ("Nr.,x,y,z\n7,1,2,3", "does the column 'nr' hold the ids"),
        ("1,2,1e30", "line 1: the marker is farther out"),
        pytest.param("1,2,3\n" * 10_001, "has more than the limit of 10,000 markers", id="many"),
    ],
)
def test_a_bad_marker_csv(text, message):
    with pytest.raises(InputError, match=f"^markers.file: {message}"):
        from_texts(markers=text)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (PAD.replace("[2, 1, 1.5]", "[-2, 1, 1.5]"), "corners of landing area 1"),
        (PAD.replace("[2, 1, 1.5]", "[2, 1, 15]"), "corners of landing area 1"),
        ("  shelves: [[1, 2, 3]]\n", "mean nothing to the referee: shelves"),
        (PAD + "colour: red\n", "mean nothing to the referee: colour"),
    ],
)
def test_what_may_be_a_slip_in_the_charging_file_is_named(text, note):
    assert from_texts(charging=CHARGING + PAD).notes == ()
    (given,) = from_texts(charging=CHARGING + text).notes
    assert note in given


def test_a_recording_with_a_slip_or_a_missing_model_still_opens(tmp_path):
    files = find(make_hall(tmp_path)).files
    sdf = world_sdf(
        include("model://tree") + include("model://hall") + "<model name='aruco_0004'/>"
    )
    files["sdf"] = WorldFile("run.mcap/hall_world.sdf", sdf.encode())
    files["charging"] = WorldFile("run.mcap/charging.yaml", (CHARGING + indent(PAD, "  ")).encode())
    world = load_world(WorldFiles("hall", files, recorded=True), Settings())
    assert len(world.mesh.triangles) == 12
    for word, note in zip(("indented", "aruco_0004", "tree"), world.notes, strict=True):
        assert word in note


@pytest.mark.parametrize(
    "text",
    [
        "points:\n  - [0, 0, 0.5]\n  - [7,-1,0.5]",
        (
            "\ufeff# A lap\r\nPoints:\r\n- {x: 0, y: 0, z: 0.5}\r\n"
            "\r\n- z: 0.5\r\n  y: -1\r\n  x: 7\r\n"
        ),
    ],
)
def test_the_agvs_route_is_read_and_the_bounds_hold_it(tmp_path, text):
    write(make_hall(tmp_path) / "config/AGV_path_hall.yaml", text)
    world = load(tmp_path)
    assert world.agv_route == ((0, 0, 0.5), (7, -1, 0.5))
    assert world.bounds == Rectangle(-5, -5, 9, 5)
    assert world.notes == (
        "The map does not hold the AGV's route, so the bounds were widened to [-5, -5, 9, 5].",
    )
    given = load(tmp_path, bounds=(-4, -4, 4, 4))
    assert (given.bounds, given.notes) == (Rectangle(-4, -4, 4, 4), ())


def test_agv_path_file_names_another_route(tmp_path):
    write(make_hall(tmp_path) / "config/lap.yaml", "points: [[1, 2, 3]]")
    assert load(tmp_path, agv_path_file="AGV_path_hall.yaml").agv_route == ()
    assert load(tmp_path, agv_path_file="lap.yaml").agv_route == ((1, 2, 3),)
    with pytest.raises(InputError, match=r"agv_path_file: there is no lpa\.yaml"):
        load(tmp_path, agv_path_file="lpa.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected `points:`"),
        ("point: [[1, 2, 3]]", "expected `points:`"),
        ("points: [[1, 2]]", "point 1"),
    ],
)
def test_a_bad_route(text, message):
    with pytest.raises(InputError, match=f"^agv_route.file: {message}"):
        from_texts(agv_route=text)


def test_the_bounds_hold_a_base_and_a_pad_beside_the_map(tmp_path):
    write(
        make_hall(tmp_path) / "config/charging_hall.yaml",
        CHARGING + PAD.replace(" 1,", " 8,").replace("1.3", "8.3"),
    )
    assert load(tmp_path, charging_area=(-9, 0, -8, 1)).bounds == Rectangle(-11, -5, 5, 10.3)


@pytest.mark.slow
@pytest.mark.parametrize("role", ["sdf", "model", "charging", "markers"])
def test_fuzzed_files_give_a_world_or_a_clear_error(tmp_path, role):
    rng = random.Random(role)
    files = find(make_hall(tmp_path)).files
    texts = {
        "sdf": MARKERS,
        "charging": CHARGING + PAD,
        "markers": "id,x,y,z\n1,2,3,4\n12,0.5,1,2\n",
    }
    original = texts[role].encode() if role in texts else files[role].data
    others = files if role == "model" else {}
    pieces = b'|0|-|1e999| |\n|\x00|\xff|<|/>|[|]|: |,|&|"'.split(b"|")
    loaded, errors = 0, []
    for _ in range(300):
        at = rng.randrange(len(original))
        data = (
            original[:at] + rng.choice(pieces) + original[at + rng.choice((0, 1, 1, 8, 10_000)) :]
        )
        try:
            world = load_world(
                WorldFiles("empty", others | {role: WorldFile("fuzzed", data)}), Settings()
            )
        except InputError as error:
            errors.append(str(error))
        else:
            loaded += 1
            assert all(math.isfinite(value) for point in world.markers.values() for value in point)
    assert loaded > 5
    assert [
        error for error in errors if "\n" in error or not ("fuzzed" in error or "hall" in error)
    ] == []


@needs_real_data
def test_the_real_competition_world():
    files = find(REAL_DATA / "competition", "icuas26_1")
    world = load_world(files, Settings())
    assert [pad.marker_id for pad in world.pads] == [11, 14, 16, 19, 15, 13, 18, 20, 17]
    assert not {1, 12} & world.markers.keys(), "these two are inside comments"
    assert world.markers[4] == pytest.approx((0.5277, -4.3226, 3.1164), abs=1e-4)
    assert (world.base, world.mesh is not None) == (Rectangle(-1.5, -1.5, 1.5, 1.5), True)

    no_pads = files.files | {"charging": WorldFile("charging", CHARGING.encode())}
    derived = load_world(replace(files, files=no_pads), Settings()).pads
    centres = {pad.marker_id: pytest.approx(pad.centre, abs=0.01) for pad in world.pads}
    assert {pad.marker_id: pad.centre for pad in derived} == centres


@needs_real_data
@pytest.mark.parametrize("name", ["city_1", "city_1_small"])
def test_the_real_cities(name):
    files = find(REAL_DATA / "competition", name)
    with pytest.raises(InputError, match="charging_area"):
        load_world(files, Settings())
    assert load_world(files, Settings(charging_area=(0, 0, 2, 2))).mesh is not None


@needs_real_data
def test_the_real_finals_arena():
    settings = Settings(
        mode="hardware", world="world_simple", competition_dir=str(REAL_DATA / "finals")
    )
    world = load_world(find_world_files(settings), settings)
    assert (world.base, world.pads, world.mesh is not None) == (
        Rectangle(0, -0.8, 1, 0.8),
        (),
        True,
    )


@needs_real_data
def test_the_real_empty_world():
    world = load(REAL_DATA / "competition", "empty")
    assert (sorted(world.markers), world.bounds) == ([1, 2, 3, 4, 5], None)


@needs_real_data
@pytest.mark.parametrize(
    ("package", "name", "markers", "notes"),
    [
        ("icuas25", "city_1", 0, ["bounds were widened"]),
        ("icuas25", "test_1", 5, ["bounds were widened"]),
        ("icuas25", "empty", 5, []),
        ("hero", "basic_1", 44, []),
        ("hero", "basic_2", 44, []),
        ("hero", "perch_1", 0, ["voxelised at 0.1 m"]),
        ("competition", "icuas26_1", 28, []),
    ],
)
def test_real_worlds_of_other_years_and_hosts(package, name, markers, notes):
    world = load(REAL_DATA / package, name, charging_area=(-1, -1, 1, 1))
    assert (len(world.markers), world.mesh is not None) == (markers, name != "empty")
    assert all(words in note for words, note in zip(notes, world.notes, strict=True))
    assert world.bounds is None or world.bounds.overshoot(-1, -1) < 0
