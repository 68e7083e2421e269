import json
import os
import shlex
import signal
import subprocess
import sys
import time
from itertools import combinations

import numpy as np
import pytest
import yaml

from icuas26_evaluation.rulebooks.uav_testing.aerialist_file import read_case
from icuas26_evaluation.rulebooks.uav_testing.generation.candidates import (
    best_by_forecast,
    by_forecast,
    explore,
    varied,
)
from icuas26_evaluation.rulebooks.uav_testing.generation.placement import Placer
from icuas26_evaluation.rulebooks.uav_testing.generation.search import FlownTest, Search
from icuas26_evaluation.rulebooks.uav_testing.judging import ClosestApproach
from icuas26_evaluation.rulebooks.uav_testing.rules import LATEST, points_at
from icuas26_evaluation.rulebooks.uav_testing.similarity import footprint_similarity
from icuas26_evaluation.rulebooks.uav_testing.trajectory import Trajectory
from icuas26_evaluation.rulebooks.uav_testing.validity import check_layout
from support.jobs import is_gone
from support.paths import REPO

pytestmark = pytest.mark.slow
PILOT = f"{shlex.quote(sys.executable)} -m icuas26_evaluation.rulebooks.uav_testing.practice_pilot"


@pytest.fixture
def generate(files):
    return (
        "uav-testing",
        "generate",
        files.plan((0, 50)),
        "--out",
        files.folder / "out",
        "--count",
        "2",
    )


@pytest.fixture
def runner(files):
    """A shell script with a log of a straight flight in $FLIGHT, and the run's number in $RUN."""

    def write(body):
        flight = shlex.quote(str(files.log("straight.ulg", seconds=6)))
        script = files.write(
            "runner.sh", f'FLIGHT={flight}\nRUN=$(basename "$(dirname "$1")")\n{body}\n'
        )
        return f"sh {shlex.quote(str(script))}"

    return write


def test_without_a_runner_tests_are_valid_varied_and_ranked_by_forecast(cli, files, generate):
    assert "Nothing was flown" in cli.text(*generate, "--count", 4)
    tests = sorted((files.folder / "out").glob("*.yaml"))
    assert [report["valid"] for report in cli.json("uav-testing", "check", *tests)["tests"]] == [
        True
    ] * 4
    layouts = [read_case(test).obstacles for test in tests]
    assert max(footprint_similarity(*pair) for pair in combinations(layouts, 2)) <= 0.6

    listed = json.loads((files.folder / "out/ranking.json").read_text())["tests"]
    forecasts = cli.json("uav-testing", "predict", *tests)
    assert [test["forecast"] for test in listed] == [
        forecast["min_distance"] for forecast in forecasts
    ]
    assert all(forecast["blocks_path"] and forecast["min_distance"] < 1.5 for forecast in forecasts)
    order = [
        (-points_at(test["forecast"]) / test["boxes"] ** 2, test["forecast"]) for test in listed
    ]
    assert order == sorted(order)


def test_leaving_out_more_boxes_does_not_change_the_best():
    waypoints = np.array([[0.0, 0], [3, 53]])
    placer = Placer(waypoints, 0)
    everything = [candidate for boxes in (1, 2, 3) for candidate in explore(placer, boxes, 3)]
    expected = varied(by_forecast(everything), 3)
    best = best_by_forecast(Placer(waypoints, 0), 3)
    assert [found.layout for found in best] == [found.layout for found in expected]


@pytest.mark.parametrize("seed", range(3))
def test_every_layout_that_is_tried_is_valid(seed):
    waypoints = np.array([[0.0, 0], [3, 25], [-20, 45], [-15, 0]])  # the first is among the boxes
    placer = Placer(waypoints, seed)
    layouts = [placer.changed(placer.fresh(boxes)) for boxes in (1, 2, 3, 3, 3)]
    assert all(check_layout(layout, LATEST, waypoints).valid for layout in layouts)


def test_a_second_search_repeats_by_seed_and_replaces_nothing(cli, files, generate):
    for seed in (1, 1, 2):
        cli.run(*generate, "--count", 1, "--seed", seed)
    first, again, other = (
        (files.folder / name / "test_01.yaml").read_text()
        for name in ("out", "out_run2", "out_run3")
    )
    assert first == again != other


def test_a_case_study_passes_its_settings_on(cli, files):
    files.plan((0, 50))
    study = files.write(
        "study.yaml",
        "robot: {mission_file: mission.plan, params: {NAV_ACC_RAD: 0.5}}\nsimulation: {speed: 2}",
    )
    cli.run("uav-testing", "generate", study, "--out", files.folder / "out", "--count", 1)
    written = yaml.safe_load((files.folder / "out/test_01.yaml").read_text())
    assert (written["robot"]["params"], written["simulation"]["speed"]) == ({"NAV_ACC_RAD": 0.5}, 2)


def test_a_mission_that_misses_the_area_is_refused(cli, files):
    assert "no valid box" in cli.error(
        "uav-testing", "generate", files.plan((0, -50)), "--out", files.folder / "out"
    )
    assert not (files.folder / "out").exists()


def test_what_the_practice_pilot_flew_can_be_judged_again(cli, files, generate, monkeypatch):
    monkeypatch.chdir(REPO)
    report = cli.json(*generate, "--runner", PILOT, "--budget", 2)
    assert (report["runs"], report["finished"], report["failed_runs"]) == (2, True, [])
    assert report["tests"][0]["min_distance"] == pytest.approx(
        report["tests"][0]["forecast"], abs=0.1
    )
    (again,) = cli.json("uav-testing", "suite", report["folder"], "--year", 2025)["2025"]["suites"]
    assert [test["runs"][0]["min_distance"] for test in again["tests"]] == [
        t["min_distance"] for t in report["tests"]
    ]


def test_names_reach_the_runner_as_whole_arguments(cli, files, runner, monkeypatch):
    monkeypatch.chdir(files.folder)
    out = files.folder / "a b'; touch made; $(touch made) {log}"
    command = runner('test -f "$2" && cp "$FLIGHT" "${1#--log=}"') + " --log={log} {test}"
    report = cli.json(
        "uav-testing",
        "generate",
        files.plan((0, 50)),
        "--out",
        out,
        "--runner",
        command,
        "--budget",
        1,
    )
    assert (report["runs"], report["failed_runs"], len(list((out / "runs").iterdir()))) == (
        1,
        [],
        1,
    )
    assert not (files.folder / "made").exists()


def test_a_log_that_is_announced_as_aerialist_does_is_fetched(cli, generate, runner):
    report = cli.json(
        *generate, "--runner", runner('echo "entry - INFO - LOG:$FLIGHT" >&2'), "--budget", 1
    )
    assert report["tests"][0]["verdict"] == "hard fail"


@pytest.mark.parametrize(
    "command", ["", "no-such-simulator", "sh -c 'fly {test}'", "sh a | tee b", "sh 'a"]
)
def test_an_unusable_runner_is_refused_before_anything_is_written(cli, files, generate, command):
    assert "--runner" in cli.error(*generate, "--runner", command)
    assert not (files.folder / "out").exists()


def test_failing_and_hanging_runs_cost_only_themselves(cli, files, generate, runner):
    command = runner("""
        case $RUN in
            002) exit 3;;
            003) ;;
            004) echo x > "$2";;
            005) sleep 99 & echo $! > "$1.pid"; wait;;
            *) cp "$FLIGHT" "$2";;
        esac
    """)
    report = cli.json(*generate, "--runner", command, "--budget", 6, "--timeout", 2)
    causes = [failure["cause"] for failure in report["failed_runs"]]
    assert all(map(str.__contains__, causes, ("status 3", "no log", "not a PX4 log", "after 2 s")))
    assert (len(causes), sorted(test["run"] for test in report["tests"])) == (4, [1, 6])
    assert is_gone(int((files.folder / "out/runs/005/test.yaml.pid").read_text()))


def test_a_runner_that_keeps_failing_ends_the_search_with_its_finds(cli, generate, runner):
    report = cli.json(
        *generate, "--runner", runner('[ $RUN = 001 ] && cp "$FLIGHT" "$2"'), status=2
    )
    assert (report["runs"], report["finished"], len(report["tests"])) == (6, False, 1)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_search_keeps_what_it_found(files, generate, runner, stop, status):
    marker = files.folder / "out/runs/003/test.yaml.pid"
    command = runner("""
        [ $RUN = 003 ] && echo $$ > "$1.tmp" && mv "$1.tmp" "$1.pid" && exec sleep 99
        cp "$FLIGHT" "$2"
    """)
    with subprocess.Popen(
        [sys.executable, "-m", "icuas26_evaluation", *generate, "--runner", command], cwd=REPO
    ) as search:
        while not marker.exists() and search.poll() is None:
            time.sleep(0.05)
        search.send_signal(stop)
        assert search.wait() == status
    if stop == signal.SIGKILL:
        os.kill(int(marker.read_text()), signal.SIGKILL)
    else:
        assert is_gone(int(marker.read_text()))
    report = json.loads((files.folder / "out/ranking.json").read_text())
    assert (report["runs"], report["finished"]) == (2, False)
    assert len(list((files.folder / "out").glob("test_*"))) == 3 * len(report["tests"]) > 0


def test_only_failing_tests_are_listed(cli, files, generate, runner):
    wide = shlex.quote(
        str(files.log("wide.ulg", [(0, 0, 0), (50, 0, 10), (50, 50, 10)], seconds=6))
    )
    command = runner(f'[ $RUN = 002 ] || FLIGHT={wide}; cp "$FLIGHT" "$2"')
    report = cli.json(*generate, "--runner", command, "--budget", 3)
    assert (report["runs"], [test["run"] for test in report["tests"]]) == (3, [2])
    assert sorted(path.suffix for path in (files.folder / "out").glob("test_*")) == [
        ".svg",
        ".ulg",
        ".yaml",
    ]


def test_the_organisers_form_spends_its_budget_and_prints_the_folder(
    cli, files, runner, monkeypatch
):
    monkeypatch.chdir(files.folder)
    files.plan((0, 50))
    study = files.write("study.yaml", "drone: {mission_file: mission.plan}\nsimulation: {speed: 1}")
    words = "uav-testing", "generate", study, 2, "--runner", runner('cp "$FLIGHT" "$2"')
    assert cli.text(*words).endswith("output folder: generated_tests\n")
    assert len(list((files.folder / "generated_tests/runs").iterdir())) == 2
    assert "give one of them" in cli.error(*words, "--budget", 3)
    for budget in (0, "many"):
        with pytest.raises(SystemExit, match="2"):
            cli.run("uav-testing", "generate", study, budget)


def test_without_aerialist_the_budget_is_said_to_be_unspent(cli, files, generate, monkeypatch):
    monkeypatch.chdir(files.folder)
    files.write("aerialist.py", "raise ImportError")  # hides any that is installed
    assert "no Python that has Aerialist" in cli.error(
        *generate, "--aerialist-python", sys.executable
    )
    assert not (files.folder / "out").exists()
    printed = cli.run(*generate[:3], 5, *generate[3:], "--count", 1)
    assert "Aerialist was not found" in printed.err
    assert "Nothing was flown" in printed.out


def spend(budget, real_distance, seed=0):
    """The search, against a made-up simulator that the pilot does not describe."""
    search = Search(Placer(np.array([[0.0, 0], [3, 53]]), seed), 3)
    flown = []
    for number in range(budget):
        candidate = search.propose()
        flight = Trajectory(np.zeros(1), np.zeros((1, 3)), 1.0)
        flown.append(
            FlownTest(
                candidate,
                number,
                ClosestApproach(flight, real_distance(candidate), 1, 0.0, None, None),
            )
        )
        search.record(flown[-1])
    return flown, search


def test_runs_go_to_varied_layouts_that_are_forecast_to_fail():
    flown, search = spend(10, lambda candidate: candidate.forecast)
    assert all(test.candidate.forecast < 1.5 for test in flown)
    assert len(search.failing_tests(20)) >= 8


def test_the_search_adds_a_box_when_one_never_fails():
    flown, _ = spend(
        12, lambda candidate: 3.0 if len(candidate.layout) == 1 else candidate.forecast
    )
    assert len(flown[0].candidate.layout) == 1
    assert sum(len(test.candidate.layout) > 1 for test in flown[4:]) > 4


@pytest.mark.parametrize("sign", [1, -1])
def test_the_search_goes_where_real_runs_fail(sign):
    def in_the_weak_half(candidate):
        return sign * (candidate.layout[0].y - 25) > 0

    flown, _ = spend(20, lambda candidate: 0.8 if in_the_weak_half(candidate) else 3.0)
    assert sum(in_the_weak_half(test.candidate) for test in flown[5:]) >= 10
