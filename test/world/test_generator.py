import re
import runpy
import subprocess
import sys
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from icuas26_evaluation.geometry.mesh import Mesh
from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.generation.arena_files import arena_files, write_files
from icuas26_evaluation.world.generation.generator import MIN_SIZE, generate_arena
from icuas26_evaluation.world.maps.mesh_file import parse_mesh
from icuas26_evaluation.world.maps.octomap_file import parse_map
from support.packages import load
from support.paths import REPO

SCRIPT = REPO / "scripts/generate_world.py"


@pytest.fixture
def script(monkeypatch, capsys):
    """Runs the script in this process, and gives its exit status and its errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", [str(word) for word in (SCRIPT, *arguments)])
        try:
            runpy.run_path(str(SCRIPT), run_name="__main__")
        except SystemExit as stop:
            return stop.code, capsys.readouterr().err
        return 0, capsys.readouterr().err

    return run


@pytest.mark.parametrize("size", [MIN_SIZE, 20])
def test_any_seed_gives_a_clear_route_and_landable_pads(size):
    for seed in range(40):
        arena = generate_arena(seed, size)
        mesh = Mesh(arena.triangles())
        route = np.array(arena.route)
        assert np.abs(route[:, :2]).max() < size / 2
        assert mesh.nearest(route[:-1], route[1:]).distance.min() >= 0.499, (
            "nothing is nearer than the floor"
        )
        pads = np.array([pad.centre for pad in arena.pads])
        outward = np.array([arena.markers[pad.marker_id].normal for pad in arena.pads])
        assert len(pads) == 6
        assert mesh.nearest(pads, pads).distance == pytest.approx(0.125), "the shelf is below"
        for approach in (np.array([0, 0, 5]), outward):
            assert mesh.nearest(pads, pads + approach).distance.min() >= 0.124


@pytest.mark.parametrize(
    ("seed", "size"), [(2, MIN_SIZE), (3, 20), pytest.param(4, 40, marks=pytest.mark.slow)]
)
def test_the_files_load_as_the_arena_that_was_generated(tmp_path, seed, size):
    arena = generate_arena(seed, size)
    write_files(arena_files(arena, "unseen", tmp_path / "worlds", tmp_path), overwrite=False)
    world = load(tmp_path, "unseen")
    assert world.markers == {
        marker_id: marker.position for marker_id, marker in arena.markers.items()
    }
    assert set(map(Settings().marker_type, world.markers)) == {"target", "landing", "decoy"}
    assert world.bounds.x_max == -world.bounds.y_min == pytest.approx(size / 2)
    assert world.notes == ()
    without_pads = replace(arena, markers={})
    assert world.voxels.clearance(without_pads.triangles().reshape(-1, 3), above_z=-1).max() < 1e-5
    assert np.array_equal(world.voxels.boxes(), without_pads.voxel_map().boxes()), (
        "the map hides the pads"
    )

    route = np.array(world.agv_route)
    assert world.agv_route == arena.route
    assert not world.voxels.blocked(route[:-1], route[1:]).any()
    spawns = np.loadtxt(tmp_path / "launch/drone_spawn_list/positions_unseen.txt", delimiter=",")
    assert all(world.base.overshoot(x, y) < 0 for x, y in spawns)

    (tmp_path / "config/charging_unseen.yaml").unlink()
    derived = load(tmp_path, "unseen", charging_area=(0, 0, 1, 1)).pads
    assert {pad.marker_id: pad.centre for pad in derived} == {
        pad.marker_id: pytest.approx(pad.centre) for pad in world.pads
    }, "each landing marker faces its pad"


@pytest.mark.slow
def test_the_shipped_world_is_seed_1(tmp_path):
    subprocess.run([sys.executable, SCRIPT, "--seed", "1", "--out", "."], cwd=tmp_path, check=True)
    made = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(made) == 8
    for path in made:
        ours, again = (REPO / "worlds" / path.relative_to(tmp_path)).read_bytes(), path.read_bytes()
        if path.suffix == ".stl":
            for one, other in permutations(parse_mesh(data, path.name) for data in (ours, again)):
                points = np.vstack([one.mean(axis=1), *one])
                assert Mesh(other).nearest(points, points).distance.max() < 1e-5
        elif path.suffix == ".bt":
            only_ours = (
                parse_map(ours, "ours").occupied().astype(int)
                - parse_map(again, "again").occupied()
            )
            assert (only_ours.min(), only_ours.sum() < 6 * 32) == (0, True), (
                "ours also shows the shelves"
            )
        else:
            assert ours == again, path.name


def test_a_different_world_of_the_same_name_is_kept(tmp_path, script):
    arguments = ("--name", "final", "--competition", tmp_path)
    assert script(*arguments) == (0, "")
    first = load(tmp_path, "final").markers
    status, error = script(*arguments, "--seed", 7)
    assert (status, "exists and differs" in error) == (2, True)
    assert load(tmp_path, "final").markers == first
    assert script(*arguments, "--seed", 7, "--overwrite") == (0, "")
    assert load(tmp_path, "final").markers != first


def test_the_default_seed_cannot_be_guessed_and_only_the_sdf_gives_it_away(tmp_path, script):
    assert script("--out", tmp_path) == (0, "")
    (sdf,) = tmp_path.glob("*_world.sdf")
    seed = re.search(r"seed (\d+)", sdf.read_text())[1]
    assert int(seed).bit_length() > 96
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if seed in str(path) or seed.encode() in path.read_bytes()] == [
        sdf
    ]


@pytest.mark.parametrize(
    "arguments", [("--name", "../up"), ("--name", "empty"), ("--size", 7), ("--seed", -1)]
)
def test_bad_arguments_write_nothing(tmp_path, script, arguments):
    status, error = script("--out", tmp_path, *arguments)
    assert (status, error.startswith(f"error: {arguments[0]}")) == (2, True)
    assert not list(tmp_path.iterdir())
