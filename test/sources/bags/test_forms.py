"""However a bag is stored, it gives the same ticks, and is left as it was."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
import zstandard
from mcap.writer import CompressionType, Writer

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.sources.folders import flights_in
from support import bags

MESSAGES = sorted(
    [
        *bags.flight(3),
        bags.report(1.05, 4, (1, 2, 3)),
        bags.image(1.1, "cf_1"),
        bags.mission_done(2.5),
    ]
)
STORAGES = pytest.mark.parametrize("storage", ["db3", "mcap"])


@pytest.fixture
def expected(record):
    result = record(MESSAGES)
    assert len(result.samples) == len(MESSAGES) - 3
    return result.heard


def contents(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()
    }, folder.stat().st_mtime_ns


@pytest.mark.parametrize(
    ("storage", "compression"),
    [(storage, how) for storage in ("db3", "mcap") for how in ("none", "file", "message")]
    + [("mcap", "storage")],
)
def test_every_storage_and_every_way_to_name_it(tmp_path, read, expected, storage, compression):
    folder = bags.write_bag(tmp_path / "outer" / "my run", MESSAGES, storage, compression)
    file, before = bags.storage_file(folder), contents(folder)
    for path in (folder, folder.parent, folder / "metadata.yaml", file):
        result = read(path)
        assert (result.heard, result.notes, result.bag.files) == (expected, "", [file])
    assert contents(folder) == before
    assert read(file.rename(tmp_path / "100% odd?name#1")).heard == expected


@STORAGES
@pytest.mark.parametrize("compression", ["none", "file"])
def test_split_files_are_read_in_the_order_of_their_numbers(
    tmp_path, read, expected, storage, compression
):
    folder = bags.write_split_bag(tmp_path / "run", MESSAGES, 12, storage, compression)
    result = read(folder)
    assert (result.heard, result.notes, len(result.bag.files)) == (expected, "", 12)
    (folder / "metadata.yaml").unlink()
    (folder / f"._run_0.{storage}").write_text("left by macOS")
    result = read(folder)
    assert result.heard == expected
    assert result.bag.notes == [
        "The bag has no metadata.yaml, as when its recorder is killed.",
        "In all, 393 messages were read, over 3.0 s.",
    ]


def test_missing_and_unread_parts_are_named(tmp_path, read):
    folder = bags.write_split_bag(tmp_path / "run", MESSAGES, 5)
    assert "Only run_0.db3 was read, of a bag with 5 files" in read(folder / "run_0.db3").notes
    (folder / "run_1.db3").unlink()
    (folder / "run_4.db3").unlink()
    (folder / "run_2.db3").write_text("something else")
    assert (
        "lacks 2 of its files, so a part of the run is unseen: run_1.db3, run_4.db3."
        in read(folder).notes
    )
    assert "run_2.db3 is neither" in read(folder).notes
    (folder / "metadata.yaml").unlink()
    assert "unseen: run_1.db3." in read(folder).notes


@pytest.mark.parametrize(
    "text", [b"", b"relative_file_paths: [", b"\xff\xfe\0", b"relative_file_paths: 3"]
)
def test_broken_metadata_is_passed_over(tmp_path, read, expected, text):
    folder = bags.write_bag(tmp_path / "run", MESSAGES)
    (folder / "metadata.yaml").write_bytes(text)
    result = read(folder)
    assert result.heard == expected
    assert "metadata.yaml has no readable list of files" in result.notes


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_metadata_with_other_line_ends_is_read(tmp_path, read, expected, line_end):
    metadata = bags.write_split_bag(tmp_path / "run", MESSAGES, 3) / "metadata.yaml"
    metadata.write_bytes(metadata.read_bytes().replace(b"\n", line_end))
    result = read(metadata)
    assert (result.heard, result.notes) == (expected, "")


def test_parts_that_the_metadata_leaves_out_are_read(tmp_path, read, expected):
    metadata = bags.write_split_bag(tmp_path / "run", MESSAGES, 3) / "metadata.yaml"
    metadata.write_text(metadata.read_text().partition("  - run_1")[0])
    assert read(metadata).heard == expected


def test_a_file_that_was_being_compressed_is_read_once(tmp_path, read, expected):
    folder = bags.write_bag(tmp_path / "run", MESSAGES)
    (folder / "run.db3.zstd").write_bytes(
        zstandard.compress((folder / "run.db3").read_bytes())[:200]
    )
    assert read(folder).heard == expected


def test_db3_needs_no_type_definitions(tmp_path, read, expected):
    folder = bags.write_bag(tmp_path / "run", MESSAGES)
    bags.drop_definitions(folder / "run.db3")
    assert read(folder).heard == expected


def test_mcap_needs_no_schemas(tmp_path, read, expected):
    with (tmp_path / "run.mcap").open("wb") as file:
        writer = Writer(file, compression=CompressionType.LZ4)
        writer.start()
        channels = {
            topic: writer.register_channel(topic, "cdr", 0)
            for topic in {sent.topic for sent in MESSAGES}
        }
        for sent in MESSAGES:
            writer.add_message(channels[sent.topic], round(sent.time * 1e9), sent.data, 0)
        writer.finish()
    assert read(tmp_path / "run.mcap").heard == expected


@pytest.mark.parametrize(("mode", "log"), [("WAL", "run.db3-wal"), ("DELETE", "run.db3-journal")])
def test_a_killed_recorders_log_is_applied_to_a_copy(tmp_path, read, expected, mode, log):
    live = bags.write_bag(tmp_path / "run", MESSAGES)
    with closing(sqlite3.connect(live / "run.db3", isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 100").fetchall()
        database.execute("DELETE FROM messages WHERE id > 100")
        database.executescript(f"PRAGMA journal_mode = {mode}; PRAGMA cache_size = 1; BEGIN")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        database.executescript("BEGIN; UPDATE messages SET data = zeroblob(500)")  # never committed
        killed = shutil.copytree(live, tmp_path / "killed", ignore=shutil.ignore_patterns("*.yaml"))
    assert (killed / log).stat().st_size
    before = contents(killed)
    assert read(killed).heard == expected
    assert "run.db3 was not closed" in read(killed).notes
    assert contents(killed) == before


def test_a_closed_wal_database_gets_no_files_beside_it(tmp_path, read, expected):
    folder = bags.write_bag(tmp_path / "run", MESSAGES)
    with closing(sqlite3.connect(folder / "run.db3")) as database:
        database.execute("PRAGMA journal_mode = WAL")
    before = contents(folder)
    assert read(folder).heard == expected
    assert contents(folder) == before


@pytest.mark.parametrize("data", [b"time,x,y,z\n", zstandard.compress(bytes(10**6))], ids=len)
def test_a_file_that_is_no_bag_is_refused(tmp_path, read, data):
    (tmp_path / "run.db3").write_bytes(data)
    with pytest.raises(InputError, match=r"run\.db3: cannot be judged"):
        read(tmp_path / "run.db3")


def test_other_things_that_are_no_bag_are_refused(tmp_path, read):
    os.mkfifo(tmp_path / "pipe")
    with closing(sqlite3.connect(tmp_path / "other.sqlite")) as database:
        database.execute("CREATE TABLE people (name)")
    causes = {
        "absent": "no such file",
        "pipe": "not a file",
        "other.sqlite": "cannot be judged",
        ".": "no .db3 or .mcap",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name)


def test_separate_recordings_in_one_folder_are_not_joined(tmp_path, read):
    for name in ("monday", "tuesday"):
        bags.write_bag(tmp_path / name, MESSAGES)
    with pytest.raises(InputError, match="several bags; name each one: monday, tuesday"):
        read(tmp_path)
    for name in ("monday", "tuesday"):
        (tmp_path / name / f"{name}.db3").rename(tmp_path / f"{name}_0.db3")
    with pytest.raises(InputError, match="several bags"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("names", "is_one_bag"),
    [
        (["blue.db3", "red.db3"], False),
        (["blue.db3", "red.csv"], False),
        (["run.db3"], True),
        (["run_0.db3", "run_1.db3"], True),
        (["export.csv", "run_0.db3"], True),
    ],
)
def test_files_that_were_collected_in_a_folder_are_a_flight_each(tmp_path, names, is_one_bag):
    for name in names:
        (tmp_path / name).write_text("t,agent,x,y,z")
    assert flights_in(tmp_path) == (
        [tmp_path] if is_one_bag else [tmp_path / name for name in names]
    )
