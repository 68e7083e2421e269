import hashlib
import json
import os
import random
import shutil
import subprocess
import sys

import pytest
from rosbags.highlevel import AnyReader

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.judging.offline import judge_file
from icuas26_evaluation.settings.layers import RawSetting
from icuas26_evaluation.sources.recording.reader import Recording
from icuas26_evaluation.sources.request import Request
from support.commands import icuas26_eval, judged
from support.flights import Flight, airborne
from support.paths import REPO


def document(text_log):
    return json.loads(text_log.with_suffix(".json").read_text())


def test_a_recording_alone_gives_the_same_log_anywhere(text_log, tmp_path, monkeypatch):
    elsewhere = shutil.copy(text_log.with_suffix(".mcap"), tmp_path / "mailed.bin")
    monkeypatch.setenv("COMM_RANGE", "1")
    again, live = judged(elsewhere, tmp_path / "out"), document(text_log)
    assert [again[key] for key in ("events", "summary", "verdict")] == [
        live[key] for key in ("events", "summary", "verdict")
    ]
    assert again["run"]["flight"] == live["run"]["flight"]
    assert elsewhere.read_bytes() == text_log.with_suffix(".mcap").read_bytes()


def test_the_log_holds_the_settings_and_the_hashes(text_log):
    run = document(text_log)["run"]
    assert (
        run["recording"]["sha256"]
        == hashlib.sha256(text_log.with_suffix(".mcap").read_bytes()).hexdigest()
    )
    world_map = (REPO / "worlds/pillars_1/meshes/pillars_1.bt").read_bytes()
    assert run["world_files"]["map"] == {
        "file": "pillars_1.bt",
        "sha256": hashlib.sha256(world_map).hexdigest(),
    }
    assert (run["settings"]["comm_range"], run["settings"]["min_battery"]) == (4.0, 20.0)


def test_what_if(text_log, tmp_path):
    log = judged(
        text_log.with_suffix(".mcap"),
        tmp_path / "out",
        "--set",
        "comm_range=70",
        "--set",
        "min_battery=10",
    )
    before, after = (
        {event["code"] for event in log["events"]} for log in (document(text_log), log)
    )
    assert before - after == {"C2", "C3", "T1"}
    assert (tmp_path / "out" / "log_Aeras_pillars_1_2_70.0.txt").exists()


def test_a_copy_of_our_parameter_file_changes_only_what_was_edited(text_log, tmp_path):
    edited = (REPO / "config" / "eval_params.yaml").read_text().replace("#ceiling", "ceiling")
    (tmp_path / "mine.yaml").write_text(edited.replace('"results"', '"mine"'))
    result = icuas26_eval(
        "judge", text_log.with_suffix(".mcap"), "--params", "mine.yaml", cwd=tmp_path
    )
    assert "Changed: ceiling from None to 6.0\n" in result.stdout
    assert (tmp_path / "mine" / text_log.name).exists()


def test_a_closed_pipe_ends_a_command_quietly_with_its_files_written(text_log, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    for words in (
        ["judge", text_log.with_suffix(".mcap"), "--out", tmp_path / "out"],
        ["rank", tmp_path / "out"],
    ):
        command = [sys.executable, "-m", "icuas26_evaluation", *words]
        assert (
            subprocess.run(
                command, cwd=REPO, stdout=writing, stderr=subprocess.PIPE, check=False
            ).stderr
            == b""
        )
    os.close(writing)
    assert (tmp_path / "out" / "leaderboard.html").exists()


def test_rosbags_reads_every_message(text_log):
    with AnyReader([text_log.with_suffix(".mcap")]) as reader:
        messages = [
            (channel.topic, reader.deserialize(data, channel.msgtype))
            for channel, _, data in reader.messages()
        ]
    assert [json.loads(m.data) for topic, m in messages if topic == "/referee/events"] == document(
        text_log
    )["events"]
    assert (
        next(m for topic, m in messages if topic == "/referee/positions").poses[2].position.x == 1.0
    )
    first = dict(reversed(messages))
    assert set(first) == {
        f"/referee/{name}" for name in ("ticks", "events", "positions", "links", "lifts")
    }
    assert first["/referee/positions"].header.frame_id == "world"
    assert first["/referee/links"].data.tolist() == [0] * 6
    assert first["/referee/lifts"].data[-3:].tolist() == [0, 0, 0.25]


def test_the_footage_is_what_the_referee_saw(tmp_path):
    flight = airborne(2, world="pillars_1", comm_range=4.0)
    flight.silent.add("cf_2")
    flight.fly(2.0, cf_1=(0.0, 0.0, 7.0))
    scenery, frames = Recording(flight.write_logs(tmp_path).with_suffix(".mcap")).footage()
    last = flight.replay.logger.situation()
    assert frames.times[[0, -1]] == pytest.approx([0.0, last.time])
    assert frames.positions[-1] == pytest.approx(last.positions, nan_ok=True)
    assert (frames.positions + frames.anchor_offsets)[-1] == pytest.approx(
        last.links.anchors, nan_ok=True
    )
    assert frames.links[[0, -1]].tolist() == [
        [0, 255, 0, 255, 0, 255],
        [255, 255, 1, 255, 255, 255],
    ]
    assert scenery.site.pads == flight.world.pads
    assert scenery.boxes == pytest.approx(flight.world.voxels.boxes())


def test_a_recording_cut_at_any_byte_gives_what_came_before(text_log, tmp_path):
    whole, cut = text_log.with_suffix(".mcap").read_bytes(), tmp_path / "cut.mcap"
    times = [tick.time for tick in Recording(text_log.with_suffix(".mcap")).ticks()]
    counts = []
    for length in sorted(
        [*random.Random(3).sample(range(len(whole)), 100), *range(40), len(whole) - 1]
    ):
        cut.write_bytes(whole[:length])
        try:
            read = [tick.time for tick in Recording(cut).ticks()]
        except InputError:
            read = []
        assert read == times[: len(read)]
        counts.append(len(read))
    assert counts == sorted(counts)
    assert (counts[-1], len(set(counts)) > 10) == (len(times), True)


def test_judging_a_cut_recording_says_how_much_was_read(text_log, tmp_path):
    recording = text_log.with_suffix(".mcap")
    recording.write_bytes(recording.read_bytes()[:-9000])
    log = judged(recording, tmp_path / "out")
    assert 0 < len(log["events"]) < len(document(text_log)["events"])
    assert log["events"] == document(text_log)["events"][: len(log["events"])]
    copy = judged(next((tmp_path / "out").glob("*.mcap")), tmp_path / "copy")
    assert "was not closed" in copy["verdict"]["unchecked"][0]
    assert (
        f"its first {log['summary']['duration']:.1f} s were read" in log["verdict"]["unchecked"][0]
    )


@pytest.mark.slow
def test_a_damaged_recording_is_refused_or_judged_right(text_log, tmp_path):
    recording, chance = text_log.with_suffix(".mcap"), random.Random(4)
    whole, lines, refusals = recording.read_bytes(), text_log.read_text().splitlines(), 0
    for attempt in range(40):
        spoilt, out = bytearray(whole), tmp_path / f"out{attempt}"
        spoilt[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        recording.write_bytes(spoilt)
        try:
            outcome = judge_file(
                recording, Request(None, {}, [RawSetting("results_dir", out, "test")]), write=True
            )
        except InputError:
            refusals += 1
            assert list(out.glob("*")) == []
        else:
            assert [line[5:] for line in [str(event) for event in outcome.run.events]] == lines
    assert refusals > 10


@pytest.mark.slow
def test_one_bad_file_does_not_stop_the_rest(text_log, tmp_path):
    recording = text_log.with_suffix(".mcap")
    result = icuas26_eval("judge", recording, text_log, recording, "--out", tmp_path / "out")
    assert (result.returncode, result.stdout.count("Verdict: VOID")) == (2, 2)
    assert result.stderr.count("error: ") == 1
    assert str(text_log) in result.stderr
    assert sorted(path.name for path in (tmp_path / "out").glob("*.txt")) == [
        text_log.name,
        f"{text_log.stem}_run2.txt",
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--world", "empty"], "does not match the recording's hashes"),
        (["--competition", "changed"], "charging_pillars_1.yaml"),
        (["--set", "mode=hardware", "--set", "min_battery=3.1"], "was recorded with mode sim"),
        (["--set", "eval_rate=10"], "was recorded with eval_rate 5"),
        (["--set", "comm_range=far"], "comm_range: 'far' is not a number"),
        (["--set", "comm_range"], "expected KEY=VALUE"),
    ],
)
def test_what_cannot_be_judged_exits_2_with_one_message(text_log, tmp_path, words, cause):
    shutil.copytree(REPO / "worlds", tmp_path / "changed" / "worlds")
    with (tmp_path / "changed/worlds/config/charging_pillars_1.yaml").open("a") as charging:
        charging.write("# changed\n")
    result = icuas26_eval("judge", text_log.with_suffix(".mcap"), *words, cwd=tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    "team",
    ["../../up", "a/b\\c", "<script>", "x" * 500, "\u6771\u4eac" * 100, "", "\x1b[2J\n", "\udcff"],
)
def test_any_team_name_is_kept_as_text_and_stays_in_the_folder(tmp_path, team):
    flight = Flight(team_name=team)
    flight.wait(0.4)
    first, second = flight.write_logs(tmp_path), flight.write_logs(tmp_path)
    assert second.stem == first.stem + "_run2"
    assert document(first)["run"]["team"] == team
    assert len(list(tmp_path.glob("log_*"))) == 6
