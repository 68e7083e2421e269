"""Whole runs in the kinds of world that people have."""

import shutil

import pytest
import trimesh

from icuas26_evaluation import judge
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.world.maps.mesh_file import stl_bytes
from icuas26_evaluation.world.maps.octomap_file import map_bytes
from support.commands import icuas26_eval
from support.flights import Flight, airborne
from support.packages import (
    BLOCK,
    by_the_organisers_recipe,
    hall_with,
    include,
    make_hall,
    model,
    world_sdf,
    write,
)
from support.paths import REAL_DATA, needs_real_data
from support.shapes import mesh_of, voxels_of

MESHES = "worlds/hall/meshes"


def out_and_home(package, far=(4.0, 0.0, 1.0), world="hall"):
    flight = airborne(world=world, competition_dir=str(package))
    home = flight.at["cf_1"]
    flight.fly(6.0, cf_1=far)
    flight.fly(6.0, cf_1=home)
    flight.mission_done()
    flight.land()
    return flight


def test_a_map_by_the_organisers_recipe_gives_a_valid_run(tmp_path):
    boxes = [(-5, -5, -0.1, 5, 5, 0), (*BLOCK[0], *BLOCK[1])]
    write(make_hall(tmp_path) / MESHES / "hall.stl", stl_bytes(mesh_of(boxes).triangles))
    write(
        tmp_path / MESHES / "hall.bt",
        map_bytes(by_the_organisers_recipe(boxes, 0.23, (0.95, 0.95, 0.95))),
    )
    flight = out_and_home(tmp_path)
    assert (flight.codes, flight.run.verdict.valid) == (["M3", "B1", "M2"], True)


def test_flying_home_to_a_base_beside_the_map_is_valid(tmp_path):
    write(make_hall(tmp_path) / MESHES / "hall.bt", map_bytes(voxels_of([(*BLOCK[0], *BLOCK[1])])))
    flight = out_and_home(tmp_path, far=(2.5, 2.0, 4.0))
    assert ({"E1", "E2"} & set(flight.codes), flight.run.verdict.valid) == (set(), True)


@pytest.mark.parametrize(
    ("far", "is_out"),
    [((6.0, 0.0, 1.0), False), ((0.0, 6.0, 1.0), False), ((-7.0, 0.0, 1.0), True)],
)
def test_a_map_without_a_floor_leaves_room_to_fly_round_its_outer_buildings(tmp_path, far, is_out):
    write(make_hall(tmp_path) / MESHES / "hall.bt", map_bytes(voxels_of([(*BLOCK[0], *BLOCK[1])])))
    assert ("E2" in out_and_home(tmp_path, far=far).codes) == is_out


def test_a_marker_in_a_plainly_named_sdf_is_found(tmp_path):
    write(
        tmp_path / "worlds/empty.sdf",
        world_sdf(include("model://aruco_marker_0002", "3 1 1 0 0 0")),
    )
    flight = airborne(world="empty", competition_dir=str(tmp_path))
    flight.report(2, (3.1, 1.0, 1.0))
    flight.wait(1.0)
    flight.stop()
    assert "0.100" in flight.only("A1")["message"]


@pytest.mark.parametrize("geometry", ["mesh", "octomap"])
def test_flying_into_a_second_model_is_a_collision(tmp_path, geometry):
    post = "<cylinder><radius>0.4</radius><length>3</length></cylinder>"
    hall_with(tmp_path, model(post, own="<pose>4 0 1.5 0 0 0</pose>", name="post"))
    flight = airborne(world="hall", competition_dir=str(tmp_path), collision_geometry=geometry)
    flight.fly(4.0, cf_1=(3.0, 0.0, 1.0))
    assert "X1" not in flight.codes
    flight.fly(2.0, cf_1=(4.0, 0.0, 1.0))
    flight.stop()
    assert "X1" in flight.codes


def test_flying_into_an_obstacle_that_only_the_map_has_is_a_crash(tmp_path):
    boxes = [(-5, -5, -0.1, 5, 5, 0), (*BLOCK[0], *BLOCK[1]), (-3.5, -0.5, 0, -2.5, 0.5, 2)]
    write(make_hall(tmp_path) / MESHES / "hall.bt", map_bytes(voxels_of(boxes)))
    flight = out_and_home(tmp_path, far=(-3.0, 0.0, 1.0))
    assert ("X1" in flight.codes, flight.run.verdict.status) == (True, "void")


@pytest.mark.slow
def test_check_and_judge_say_what_loading_did_and_the_log_keeps_it(tmp_path):
    (make_hall(tmp_path) / MESHES / "hall.bt").unlink()
    recording = out_and_home(tmp_path).write_logs(tmp_path / "logs").with_suffix(".mcap")
    for words in [
        ("check", "--files-only", "--competition", tmp_path, "--world", "hall"),
        ("judge", recording, "--out", tmp_path / "out"),
    ]:
        result = icuas26_eval(*words)
        assert (result.returncode, result.stdout.count("voxelised")) == (0, 1)
    assert "voxelised" in recording.with_suffix(".json").read_text()


def test_judging_again_cannot_swap_the_agvs_route(tmp_path):
    write(make_hall(tmp_path) / "config/AGV_path_hall.yaml", "points: [[0, 0, 0.5]]")
    write(tmp_path / "config/wide.yaml", "points: [[9, 0, 0.5]]")
    recording = out_and_home(tmp_path).write_logs(tmp_path / "logs").with_suffix(".mcap")
    with pytest.raises(InputError, match=r"does not match the recording's hashes .*wide\.yaml"):
        judge(recording, competition_dir=str(tmp_path), agv_path_file="wide.yaml")


def test_a_recording_holds_every_file_and_judges_alike_without_them(tmp_path):
    package = hall_with(tmp_path / "package", include("model://crate", "-3 0 0.5 0 0 0"))
    write(
        package / "worlds/crate/model.sdf",
        f"<sdf>{model('<mesh><uri>a.obj</uri></mesh>', name='crate')}</sdf>",
    )
    write(package / "worlds/crate/a.obj", trimesh.creation.box((1, 1, 3)).export(file_type="obj"))
    write(package / "config/AGV_path_hall.yaml", "points: [[0, 0, 0.5], [-7, 0, 0.5]]")
    flight = Flight(world="hall", competition_dir=str(package))
    flight.wait(0.6)
    flight.climb(1.0)
    flight.fly(14.0, cf_1=(-6.0, 0.0, 1.0))
    flight.wait(1.0)
    flight.stop()
    assert {"X1", "C2"} <= set(flight.codes)
    assert "E2" not in flight.codes

    recording = flight.write_logs(tmp_path / "logs").with_suffix(".mcap")
    shutil.rmtree(package)
    assert [event.code for event in judge(recording).events] == flight.codes


def case(name, world):
    folder = REAL_DATA / "cases" / name
    return judge(folder / "bag", world=world, competition_dir=str(folder))


@needs_real_data
def test_the_reference_cases():
    shifted, off_map = case("binvox_shift", "yard"), case("base_off_map", "blocks")
    assert (
        [event.code for event in shifted.events if event.code[0] != "C"],
        shifted.verdict.valid,
    ) == (
        ["B2", "B1", "M2"],
        True,
    )
    assert ("E2" in [event.code for event in off_map.events], off_map.verdict.valid) == (
        False,
        True,
    )
    (found,) = (event for event in case("plain_sdf_name", "empty").events if event.code[0] == "A")
    assert (found.code, "0.100" in found.message) == ("A1", True)
    assert "X1" in [event.code for event in case("second_model", "grove").events]
