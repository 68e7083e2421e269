import numpy as np
import octomap
import pytest

from icuas26_evaluation import VoxelMap
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.world.maps.octomap_file import map_bytes, parse_map
from support.paths import REAL_DATA, needs_real_data
from support.shapes import voxels_of

BOXES = [(-1, -1, 0, 2, 1, 0.1), (0, 0, 0, 0.8, 0.8, 1.2)]


def binary(body, size):
    return b"# Octomap OcTree binary file\nid OcTree\nsize %d\nres 0.1\ndata\n" % size + body


@pytest.fixture(scope="module", params=[".bt", ".ot"])
def file(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("maps") / "map.bt"
    path.write_bytes(map_bytes(voxels_of(BOXES)))
    if request.param == ".ot":
        tree = octomap.OcTree(0.1)
        tree.readBinary(bytes(path))
        path = path.with_suffix(".ot")
        tree.write(bytes(path))
    return path


def test_a_saved_map_loads_the_same_and_in_silence(file, capfd):
    capfd.readouterr()
    loaded, original = VoxelMap.load(file), voxels_of(BOXES)
    assert (loaded.resolution, loaded.extent, loaded.floor_top) == (0.1, original.extent, 0.1)
    assert loaded.boxes().tolist() == original.boxes().tolist()
    assert capfd.readouterr() == ("", "")


def test_saving_keeps_free_margins_and_every_digit_of_the_resolution(tmp_path, capfd):
    occupied = np.pad(np.ones((1, 1, 1), dtype=bool), 3)
    original = VoxelMap(occupied, (-1, 0, 0), 1 / 3)
    (tmp_path / "map.bt").write_bytes(map_bytes(original))
    loaded = VoxelMap.load(str(tmp_path / "map.bt"))
    assert (loaded.resolution, loaded.extent) == (1 / 3, original.extent)
    assert loaded.boxes().tolist() == original.boxes().tolist()
    assert capfd.readouterr() == ("", "")


def test_an_origin_between_voxels_cannot_be_saved():
    with pytest.raises(ValueError, match="whole number of voxels"):
        map_bytes(VoxelMap(np.ones((1, 1, 1), dtype=bool), (0.05, 0, 0), 0.1))


def test_a_coloured_map(tmp_path):
    tree = octomap.ColorOcTree(0.5)
    tree.updateNode(np.array([1.2, 0.2, 2.2]), True)
    tree.write(bytes(tmp_path / "map.ot"))
    assert VoxelMap.load(tmp_path / "map.ot").boxes().tolist() == [[1, 0, 2, 1.5, 0.5, 2.5]]


@needs_real_data
def test_the_finals_arena_is_the_same_in_both_formats():
    folder = REAL_DATA / "finals" / "worlds" / "world_simple" / "meshes"
    full, compact = (
        VoxelMap.load(folder / f"world_simple{suffix}") for suffix in (".ot", ".binvox.bt")
    )
    assert full.boxes().tolist() == compact.boxes().tolist() != []


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.bt: cannot be read"):
        VoxelMap.load(tmp_path / "absent.bt")


def test_a_file_cut_anywhere_is_refused(file, capfd):
    data = file.read_bytes()
    for length in [*range(0, len(data), len(data) // 60), len(data) - 1]:
        with pytest.raises(InputError, match=r"^the\.map: .*(empty|cut short)"):
            parse_map(data[:length], "the.map")
    assert capfd.readouterr().err == ""


def test_a_damaged_file_gives_a_map_or_a_message(file):
    random, data, refused = np.random.RandomState(0), file.read_bytes(), 0
    for _ in range(60):
        damaged = bytearray(data)
        damaged[random.randint(len(data))] = random.randint(256)
        try:
            parse_map(bytes(damaged), "map")
        except InputError:
            refused += 1
    assert 0 < refused < 60


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(b"solid pillar\n", "not an OctoMap", id="another format"),
        pytest.param(binary(b"", 0), "empty", id="no nodes"),
        pytest.param(binary(b"\x01\x00", 2), "no occupied voxel", id="only free space"),
        pytest.param(
            binary(b"\x02\x00", 2),
            "32768 x 32768 x 32768 voxels, over the limit",
            id="tiny but huge",
        ),
        pytest.param(binary(b"\xff" * 100_000, 9), "deeper than 16", id="endless"),
        pytest.param(
            binary(b"\xaa" * 4_000_002, 9), "limit of 16,000,000 nodes", id="too many nodes"
        ),
        pytest.param(
            binary(b"\x03\x00" * 15 + b"\x02\x00", 99),
            "17 nodes, and its header says 99",
            id="wrong size",
        ),
        pytest.param(
            binary(b"\x02\x00", 2).replace(b"0.1", b"nan"), "resolution", id="no resolution"
        ),
        pytest.param(
            binary(b"\x02\x00", 2).replace(b"size", b"# size"), "header needs", id="no size"
        ),
    ],
)
def test_refusals_name_the_cause(data, cause):
    with pytest.raises(InputError, match=f"^map.bt: .*{cause}"):
        parse_map(data, "map.bt")
