"""A bag that is cut or spoilt gives all that it still holds, and says so."""

import random

import pytest
import zstandard

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.bags.bag import Bag
from support import bags

MESSAGES = list(bags.flight(8))
PAGE = 4096


def samples_or_none(read, file):
    try:
        result = read(file, uav_names=("cf_1", "cf_2"), num_robots=2)
    except InputError as error:
        return [], str(error)
    return result.samples, result.notes


@pytest.mark.parametrize(
    ("storage", "compression"),
    [("db3", "none"), ("mcap", "none"), ("db3", "file"), ("mcap", "storage")],
)
def test_cut_anywhere_it_gives_what_came_before(tmp_path, read, storage, compression):
    file = bags.storage_file(
        bags.write_bag(tmp_path / "run", bags.flight(20), storage, compression)
    )
    data, everything = file.read_bytes(), read(file).samples
    count = 0
    for size in sorted(
        [0, 5, 17, 99, PAGE, len(data) - 1, *random.Random(1).sample(range(len(data)), 25)]
    ):
        file.write_bytes(data[:size])
        samples, told = samples_or_none(read, file)
        assert samples == everything[: len(samples)]
        assert len(samples) >= count
        assert "was cut short" in told
        count = len(samples)
    assert count > len(everything) * 0.7


def test_a_cut_mcap_says_how_much_was_read(tmp_path, read):
    file = bags.storage_file(bags.write_bag(tmp_path / "run", MESSAGES, "mcap"))
    data = file.read_bytes()
    last = bags.pose(0, "cf_1", (0.5, 0, 1)).data
    assert last == MESSAGES[1].data
    size = data.index(MESSAGES[40 * 13 + 1].data) + len(last)
    file.write_bytes(data[:size])
    assert (
        read(file).notes
        == f"run.mcap was cut short, at byte {size:,}. In all, 522 messages were read, over 4.0 s."
    )


def test_a_cut_db3_gives_every_message_of_its_whole_pages(tmp_path, read):
    """With over 2 MB, the table's inner pages lie beyond the cut, and SQLite finds nothing."""
    poses = [bags.pose(step / 10, "cf_1", (step, 1, 2)) for step in range(30_000)]
    file = bags.storage_file(
        bags.write_bag(tmp_path / "run", [poses[0], bags.image(0, "cf_1"), *poses[1:]])
    )
    kept = file.read_bytes()[: 100 * PAGE + 1000]
    file.write_bytes(kept)
    count = sum(sent.data in kept[: 100 * PAGE] for sent in poses[:5000])
    assert [sample[3] for sample in read(file).samples] == list(range(count))
    assert 2000 < count < 5000


def test_a_spoilt_db3_page_costs_only_its_own_messages(tmp_path, read):
    file = bags.storage_file(bags.write_bag(tmp_path / "run", MESSAGES))
    data, everything = bytearray(file.read_bytes()), read(file).samples
    start = data.index(MESSAGES[40 * 13 + 1].data) // PAGE * PAGE
    data[start : start + PAGE] = bytes(PAGE)
    file.write_bytes(data)
    result = read(file)
    lost = [index for index, sample in enumerate(everything) if sample not in result.samples]
    assert lost == list(range(lost[0], lost[-1] + 1))
    assert len(everything) - len(result.samples) == len(lost) < 60
    assert "run.db3 is damaged" in result.notes


def test_a_spoilt_db3_schema_costs_no_message(tmp_path, read):
    file = bags.storage_file(bags.write_bag(tmp_path / "run", MESSAGES))
    file.write_bytes(file.read_bytes().replace(b"CREATE TABLE topics", b"CREATE \xe7ABLE topics"))
    assert len(read(file).samples) == len(MESSAGES)


def test_files_after_a_damaged_one_are_read(tmp_path, read):
    folder = bags.write_split_bag(tmp_path / "run", MESSAGES, 4, "mcap")
    data = (folder / "run_1.mcap").read_bytes()
    (folder / "run_1.mcap").write_bytes(data[:9] + b"\xff" * 8 + data[17:])
    result = read(folder)
    assert len(result.samples) == len(MESSAGES) * 3 // 4
    assert "run_1.mcap is damaged at byte 8 " in result.notes


@pytest.mark.parametrize("storage", ["db3", "mcap"])
@pytest.mark.parametrize("compression", ["none", "message", "file"])
def test_random_damage_gives_ticks_or_a_clear_error(tmp_path, read, storage, compression):
    file = bags.storage_file(bags.write_bag(tmp_path / "run", bags.flight(1), storage, compression))
    original, rng = file.read_bytes(), random.Random(2)
    for _ in range(60):
        data = bytearray(original)
        for _ in range(1 + len(data) // 1000):
            data[rng.randrange(len(data))] = rng.randrange(256)
        file.write_bytes(data)
        samples, told = samples_or_none(read, file)
        assert samples or told.startswith(str(file))
        assert [sample[0] for sample in samples] == sorted(sample[0] for sample in samples)


def test_a_compressed_file_cannot_fill_the_temporary_folder(tmp_path):
    with zstandard.open(tmp_path / "bag.db3.zstd", "wb") as packed:
        packed.write(b"SQLite format 3\0")
        for _ in range(300):
            packed.write(bytes(1 << 20))
    with pytest.raises(InputError, match="expands past the limit"):
        Bag(tmp_path / "bag.db3.zstd", Settings())
