"""`judge` as a script would call it."""

import json
import shutil

import pytest

from support import bags
from support.commands import icuas26_eval
from support.flights import Flight

HOP = "t,agent,x,y,z\n" + "".join(
    f"{step / 10},cf_1,0.3,0.3,{max(1 - abs(step - 30) / 20, 0.02)}\n" for step in range(70)
)


@pytest.fixture
def valid(tmp_path):
    flight = Flight(world="pillars_1", team_name="Valid")
    flight.wait(1)
    flight.climb(1.0)
    flight.land()
    return flight.write_logs(tmp_path / "run", flight="1" * 32).with_suffix(".mcap")


def test_json_prints_the_log_and_nothing_else(text_log, tmp_path):
    result = icuas26_eval(
        "judge", text_log.with_suffix(".mcap"), "--json", "--out", tmp_path / "out"
    )
    (written,) = (tmp_path / "out").glob("*.json")
    assert (result.returncode, result.stdout) == (0, written.read_text())


def test_require_valid_gives_1_and_bad_input_wins(text_log, valid, tmp_path):
    void = text_log.with_suffix(".mcap")
    statuses = [
        icuas26_eval("judge", *inputs, "--require-valid", "--out", tmp_path / "out").returncode
        for inputs in ([valid], [void], [void, valid], [text_log, void])
    ]
    assert statuses == [0, 1, 1, 2]


def test_a_folder_stands_for_the_flights_directly_in_it(text_log, valid):
    folder = text_log.parent
    bags.write_bag(
        folder / "bag", [bags.pose(step / 10, "cf_1", (0.3, 0.3, 0.02)) for step in range(20)]
    )
    (folder / "hop.csv").write_text(HOP)
    (folder / "leaderboard.csv").write_text("team,time,score\nValid,5,1\n")
    (folder / "judged").mkdir()
    shutil.copy(valid, folder / "judged")

    result = icuas26_eval(
        "judge", folder, "--world", "pillars_1", "--json", "--out", folder / "judged"
    )
    assert result.returncode == 0, result.stderr
    verdicts = [(log["run"]["team"], log["verdict"]["status"]) for log in json.loads(result.stdout)]
    assert verdicts == [
        ("bag", "no_start"),
        ("hop", "valid"),
        ("Aeras", "void"),
        ("Valid", "valid"),
    ]


def test_a_folder_of_one_recording_gives_a_list_and_an_empty_one_an_error(valid, tmp_path):
    result = icuas26_eval("judge", valid.parent, "--json", cwd=tmp_path)
    assert [log["verdict"]["valid"] for log in json.loads(result.stdout)] == [True]
    (tmp_path / "nothing").mkdir()
    result = icuas26_eval("judge", "nothing", "--json", cwd=tmp_path)
    assert (result.returncode, result.stdout, "holds no recording" in result.stderr) == (
        2,
        "",
        True,
    )
