import re
import shutil
import sys

import pytest

from icuas26_evaluation.cli.main import main
from icuas26_evaluation.settings.schema import PARAMETERS
from support.paths import REAL_DATA, REPO, needs_real_data


@pytest.fixture
def check(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)  # as on a machine without ROS

    def run(*words):
        status = main(["check", *map(str, words)])
        printed = capsys.readouterr()
        rows = (re.split(r"\s{2,}", line.strip()) for line in printed.out.splitlines())
        return status, {row[0]: row[1:] for row in rows}, printed.out + printed.err

    return run


def test_each_setting_is_shown_with_where_it_came_from(check, monkeypatch, tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text("comm_range: 3\nmax_vel: 2\nteam_name: '[red]:smile:'\n")
    monkeypatch.setenv("COMM_RANGE", "4")
    status, rows, output = check(
        "--world", "pillars_1", "--params", params, "--set", "mode=hardware"
    )
    assert status == 0
    assert PARAMETERS.keys() <= rows.keys()
    assert rows["mode"] == ["hardware", "--set"]
    assert rows["comm_range"] == ["4.0 m", "$COMM_RANGE"]
    assert rows["max_vel"] == ["2.0 m/s", str(params)]
    assert rows["min_battery"] == ["3.1 V", "default"]
    assert rows["team_name"][0] == "[red]:smile:"
    assert rows["map"] == [str(REPO / "worlds/pillars_1/meshes/pillars_1.bt"), "ok"]
    assert output.splitlines()[-2:] == [
        "The topics were not checked, since ROS 2 is not sourced.",
        "No problem found in the settings and files.",
    ]


def test_every_problem_is_listed_at_once(check, tmp_path):
    shutil.copytree(REPO / "worlds", tmp_path / "worlds")
    damaged = tmp_path / "worlds/pillars_1/meshes/pillars_1.bt"
    damaged.write_bytes(damaged.read_bytes()[:500])
    settings = (
        f"results_dir={damaged}/out",
        "scoring_file=absent.yaml",
        "mode=hardware",
        "voltage_source=radio",
    )
    status, _, output = check(
        "--competition",
        tmp_path,
        "--world",
        "pillars_1",
        *(f"--set={setting}" for setting in settings),
    )
    assert status == 2
    problems = output.partition("4 problems:\n")[2].splitlines()
    starts = (
        f"- world: {damaged}: ",
        "- scoring: absent.yaml: ",
        f"- results: {damaged}/out: ",
        "- radio: radio_uris: ",
    )
    assert [line.startswith(start) for line, start in zip(problems, starts, strict=True)] == [
        True
    ] * 4


def test_an_unset_world_lists_the_choices(check):
    status, _, output = check()
    assert status == 2
    assert "pillars_1" in output.splitlines()[-1]


def test_it_leaves_nothing_behind(check, tmp_path):
    assert check("--world", "empty", "--set", f"results_dir={tmp_path}/new/results")[0] == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "words", [("--set", "comm_rang=3"), ("--listen", "nan"), ("--params", "absent.yaml")]
)
def test_bad_input_is_one_message(check, words):
    status, _, output = check(*words)
    assert (status, output.count("\n")) == (2, 1)


@needs_real_data
def test_the_real_finals_arena_passes(check):
    status, _, output = check(
        "--competition", REAL_DATA / "finals", "--world", "world_simple", "--set", "mode=hardware"
    )
    assert status == 0, output
