import hashlib
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world import files, packages, world_file
from icuas26_evaluation.world.files import find_world_files
from support.packages import CHARGING, find, include, load, make_hall, model, world_sdf, write
from support.paths import REPO
from support.workspace import make_host


@pytest.fixture
def ours(tmp_path, monkeypatch):
    """Our checkout, in a workspace with nothing else in it."""
    checkout = tmp_path / "src" / "icuas26_evaluation"
    shutil.copytree(REPO / "worlds", checkout / "worlds")
    for module in (files, packages):
        monkeypatch.setattr(module, "shipped_dir", lambda: checkout)
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)
    return checkout


def map_path(world="hall", **settings):
    return Path(find_world_files(Settings(world=world, **settings)).files["map"].path)


def test_every_file_is_found_and_hashed_whatever_the_collision_geometry(tmp_path):
    found = find(make_hall(tmp_path), collision_geometry="octomap")
    assert set(found.files) == {"map", "mesh", "sdf", "model", "charging"}
    assert found.hashes()["charging"] == hashlib.sha256(CHARGING.encode()).hexdigest()


def test_the_package_beside_us_comes_before_the_installed_one(ours, tmp_path, monkeypatch):
    installed = make_hall(tmp_path / "install/share/icuas26_competition")
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path / 'other'}:{tmp_path / 'install'}")
    assert map_path().is_relative_to(installed)
    beside = make_hall(ours.parent / "icuas26_competition")
    assert map_path().is_relative_to(beside)
    assert map_path("pillars_1").is_relative_to(ours)


def test_another_host_is_found_by_its_layout(ours, tmp_path, monkeypatch):
    make_hall(ours.parent / "a_teams_package")
    installed = make_hall(make_host(tmp_path / "install/share/hero"))
    shutil.rmtree(installed / "startup")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    assert map_path().is_relative_to(installed)
    beside = make_hall(make_host(ours.parent / "hero"))
    assert map_path().is_relative_to(beside)
    competition = make_hall(make_host(ours.parent / "icuas26_competition"))
    assert map_path().is_relative_to(competition)
    monkeypatch.setenv("CFS_TYPE", "sim")
    assert map_path().is_relative_to(beside)


def test_competition_dir_replaces_the_search_but_not_our_worlds(ours, tmp_path, monkeypatch):
    make_hall(ours.parent / "icuas26_competition")
    write(tmp_path / "given/config/charging.yaml", CHARGING)
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(
        InputError, match=r"there is no world 'hall'.*given/worlds.* are empty, pillars_1"
    ):
        map_path(competition_dir="~/given")
    found = find("~/given", "pillars_1")
    assert Path(found.files["charging"].path) == ours / "worlds/config/charging_pillars_1.yaml"


@pytest.mark.parametrize(
    ("folder", "cause"), [("absent", "does not exist"), (".", "has no worlds or config folder")]
)
def test_a_wrong_competition_dir_is_refused_even_for_the_empty_world(tmp_path, folder, cause):
    with pytest.raises(InputError, match=cause):
        find(tmp_path / folder, "empty")


def test_an_unset_world_lists_the_worlds(ours, tmp_path):
    with pytest.raises(InputError, match=r"world: not set.* are empty, hall, pillars_1"):
        find(make_hall(tmp_path / "package"), "")


def test_empty_needs_no_package(ours):
    assert (
        find_world_files(Settings(world="empty", charging_file="charging_empty.yaml")).files == {}
    )


@pytest.mark.parametrize("name", ["hall.binvox.bt", "hall.ot"])
def test_the_other_names_of_a_map(tmp_path, name):
    meshes = make_hall(tmp_path) / "worlds/hall/meshes"
    (meshes / "hall.bt").rename(meshes / name)
    assert find(tmp_path).files["map"].path == str(meshes / name)


@pytest.mark.parametrize("name", ["hall.sdf", "hall.world"])
def test_the_other_names_of_a_world_sdf(tmp_path, name):
    worlds = make_hall(tmp_path) / "worlds"
    (worlds / "hall_world.sdf").rename(worlds / name)
    assert find(tmp_path).files["sdf"].path == str(worlds / name)


def test_a_world_with_neither_map_nor_mesh_is_never_open_space(tmp_path):
    worlds = make_hall(tmp_path) / "worlds"
    for path in ("meshes/hall.bt", "meshes/hall.stl"):
        (worlds / "hall" / path).unlink()
    with pytest.raises(InputError, match=r"hall\.stl is missing"):
        load(tmp_path, collision_geometry="octomap")
    for path in ("hall_world.sdf", "hall/model.sdf"):
        (worlds / path).unlink()
    with pytest.raises(InputError, match="its map is missing"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("uri", "folder"),
    [
        ("model://crate", "package/models/crate"),
        ("model://crate", "elsewhere/crate"),
        ("file://models/crate", "package/models/crate"),
        ("props/crate", "package/worlds/props/crate"),
        ("model://crate/model.sdf", "package/worlds/crate"),
        ("package://package/models/crate", "package/models/crate"),
        ("file:///another/machine/launch/../models/crate", "package/models/crate"),
        ("https://fuel.example/1.0/owner/models/Big%20Crate", "package/worlds/Big Crate"),
    ],
)
def test_a_model_is_found_where_gazebo_finds_it(tmp_path, monkeypatch, uri, folder):
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", f":{tmp_path / 'absent'}:{tmp_path / 'elsewhere'}")
    write(
        make_hall(tmp_path / "package") / "worlds/hall_world.sdf",
        world_sdf(include("model://hall") + include(uri)),
    )
    path = write(tmp_path / folder / "model.sdf", f"<sdf>{model('<box/>', name='crate')}</sdf>")
    assert str(path) in [file.path for file in find(tmp_path / "package").files.values()]


def test_each_sdf_file_is_parsed_once(tmp_path):
    make_hall(tmp_path)
    with patch.object(world_file, "parse_xml", wraps=world_file.parse_xml) as parse:
        load(tmp_path)
    assert [Path(call.args[1]).name for call in parse.call_args_list] == [
        "hall_world.sdf",
        "model.sdf",
    ]


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 3)
    with pytest.raises(
        InputError, match=r"hall\.stl: with it, the world hall passes the limit of 3 files"
    ):
        find(make_hall(tmp_path))


def test_a_dangling_link_is_no_absent_file(tmp_path):
    sdf = make_hall(tmp_path) / "worlds/hall_world.sdf"
    sdf.unlink()
    sdf.symlink_to("gone")
    with pytest.raises(InputError, match=r"hall_world\.sdf: cannot be read"):
        find(tmp_path)


def test_charging_file_is_a_name_in_config_or_a_path(tmp_path, monkeypatch):
    make_hall(tmp_path / "package")
    monkeypatch.chdir(tmp_path)
    for given, path in [
        ("other.yaml", "package/config/other.yaml"),
        ("mine/a.yaml", "mine/a.yaml"),
    ]:
        expected = str(write(tmp_path / path, CHARGING))
        assert find("package", charging_file=given).files["charging"].path == expected
        assert find("package", charging_file=expected).files["charging"].path == expected
    with pytest.raises(InputError, match=r"charging_file: there is no typo\.yaml"):
        find("package", charging_file="typo.yaml")


def test_the_marker_csv_serves_only_worlds_without_an_sdf(ours, tmp_path):
    package = make_hall(tmp_path / "package")
    shipped = write(ours / "config/coordinates_aruco.csv", "1,2,3")
    assert "markers" not in find(package).files
    (package / "worlds/hall_world.sdf").unlink()
    assert find(package).files["markers"].path == str(shipped)
    theirs = write(package / "config/coordinates_aruco.csv", "1,2,3")
    assert find(package).files["markers"].path == str(theirs)


def test_an_oversized_file_is_refused(tmp_path):
    write(make_hall(tmp_path) / "worlds/hall_world.sdf", b" " * (files.max_bytes("sdf") + 1))
    with pytest.raises(InputError, match="larger than the limit of 16 MB"):
        find(tmp_path)


def test_finding_files_does_not_load_the_compiler():
    code = "import sys, icuas26_evaluation.world.files; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=REPO, check=False).returncode == 0
