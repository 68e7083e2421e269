"""Bags through `icuas26-eval judge`."""

import json
import subprocess
import sys

import pytest

from icuas26_evaluation.cli.main import main
from icuas26_evaluation.edges.samples import STRANGER
from icuas26_evaluation.sources.recording.reader import Recording
from support import bags
from support.paths import REAL_DATA, REPO, needs_real_data

PILLARS = ("--competition", str(REPO), "--world", "pillars_1")
FLIGHT = list(bags.flight(20))
YEAR = 365 * 86400


@pytest.fixture
def judge(tmp_path):
    def judge(bag, *arguments):
        out = tmp_path / f"out{len(list(tmp_path.iterdir()))}"
        assert main(["judge", str(bag), "--out", str(out), *arguments]) == 0
        (log,) = out.glob("*.json")
        return json.loads(log.read_text())

    return judge


def codes(log):
    return [event["code"] for event in log["events"]]


def messages(log):
    return [event["message"] for event in log["events"]]


@needs_real_data
def test_the_real_crash(judge):
    log = judge(REAL_DATA / "crash_bag", "--world", "empty", "--set", "mode=hardware")
    assert [codes(log).count(code) for code in ("T1", "X1", "B1")] == [1, 1, 0]
    assert (log["run"]["uavs"], log["verdict"]["valid"]) == (["cf231"], False)


@pytest.mark.parametrize("storage", ["db3", "mcap"])
def test_a_mission_from_take_off_to_landing(tmp_path, judge, storage):
    def mission():
        for step in range(120):
            time = step / 10
            height = max(0, min(1, (time - 1) / 2, (10 - time) / 2))
            yield from (bags.pose(time, f"cf_{n}", (n / 2 - 0.2, 0.5, height)) for n in (1, 2))
            yield from (
                bags.battery(time, f"cf_{n}", 19 if n == 2 and time >= 6 else 80) for n in (1, 2)
            )
        yield from (bags.report(4, 3, (1, 2, 3)), bags.mission_done(7), bags.image(2, "cf_1"))

    log = judge(bags.write_bag(tmp_path / "run", mission(), storage), *PILLARS)
    times = {event["code"]: event["timestamp"] for event in log["events"]}
    assert [times[code] for code in ("T1", "M3")] == [6, 7]
    assert {"B1", "B2"} <= times.keys()
    assert codes(log)[-1] == "M2"
    assert [reason["code"] for reason in log["verdict"]["reasons"]] == ["T1"]


@pytest.mark.parametrize("by", [-YEAR, -2, 1.85, 5, 3600, YEAR])
@pytest.mark.parametrize("mode", ["sim", "hardware"])
def test_a_clock_step_causes_no_event_but_a_gap(tmp_path, judge, by, mode):
    stepped = [
        sent._replace(time=sent.time + by * (sent.time > 9.91))
        for sent in FLIGHT
        if "pose" in sent.topic
    ]
    settings = ("--set", f"mode={mode}", "--set", "mission_timeout=60")
    log = judge(bags.write_bag(tmp_path / "run", stepped), *PILLARS, *settings)
    assert [message.partition(" (")[0] for message in messages(log)] == [
        "Referee: Gap in judging"
    ] * (by > 0)
    assert "clock stepped" in " ".join(log["run"]["notes"])


def test_one_silent_uav_is_reported(tmp_path, judge):
    kept = [sent for sent in FLIGHT if not ("cf_2" in sent.topic and 5 < sent.time < 10)]
    log = judge(bags.write_bag(tmp_path / "run", kept), *PILLARS)
    assert sum(message.startswith("cf_2: Pose timeout") for message in messages(log)) == 1
    assert log["summary"]["gaps"] == []


@pytest.mark.parametrize("setting", ["num_robots=2", "uav_names=cf_1,cf_2"])
def test_a_uav_that_the_settings_leave_out_is_a_stranger(tmp_path, judge, setting):
    bag = bags.write_bag(tmp_path / "run", bags.flight(2, ("cf_1", "cf_2", "cf_6", "aruco_7")))
    assert judge(bag, *PILLARS, "--set", setting)["run"]["uavs"] == ["cf_1", "cf_2"]
    rows = [
        row
        for tick in Recording(next(tmp_path.glob("out*/*.mcap"))).ticks()
        for row in tick.batch.samples
    ]
    assert {row[2] for row in rows if row[1] == STRANGER} == {6}


def test_a_cut_bag_is_judged_and_the_user_is_told(tmp_path, judge, capsys):
    file = bags.storage_file(bags.write_bag(tmp_path / "run", FLIGHT, "mcap"))
    file.write_bytes(file.read_bytes()[:100_000])
    log = judge(file, *PILLARS)
    assert 5 < log["summary"]["duration"] < 15
    assert "run.mcap was cut short, at byte 100,000." in capsys.readouterr().out


@pytest.mark.slow
def test_bad_bags_exit_2_with_one_message_each_and_do_not_stop_the_rest(tmp_path):
    (tmp_path / "notes.txt").write_text("no bag")
    paths = [
        tmp_path / "notes.txt",
        bags.write_bag(tmp_path / "poseless", [bags.chatter(0)], "mcap") / "poseless.mcap",
        bags.write_bag(tmp_path / "good", FLIGHT),
    ]
    command = [
        sys.executable,
        "-m",
        "icuas26_evaluation",
        "judge",
        *paths,
        *PILLARS,
        "--out",
        tmp_path / "out",
    ]
    done = subprocess.run(command, capture_output=True, text=True, cwd=REPO, check=False)
    first, second = (line for line in done.stderr.splitlines() if not line.startswith("Judging:"))
    assert done.returncode == 2
    assert "notes.txt: cannot be judged" in first
    assert "poseless.mcap: has no UAV poses" in second
    assert "/chatter" in second
    assert len(list((tmp_path / "out").glob("*.json"))) == 1
