import json
import math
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
from icuas26_evaluation.rulebooks.uav_testing.judging import Approach
from icuas26_evaluation.rulebooks.uav_testing.placement import Placer
from icuas26_evaluation.rulebooks.uav_testing.search import Candidate, Search
from icuas26_evaluation.rulebooks.uav_testing.similarity import footprint_similarity
from icuas26_evaluation.rulebooks.uav_testing.trajectory import Trajectory
from support.paths import REPO

PILOT = f"{shlex.quote(sys.executable)} -m icuas26_evaluation.rulebooks.uav_testing.practice_pilot"


@pytest.fixture
def generate(files):
    return "uav-testing", "generate", files.plan((0, 50)), "--out", files.folder / "out"


@pytest.fixture
def runner(files):
    """A shell script with a log of a straight flight in $FLIGHT, and the run's number in $RUN."""

    def write(body):
        flight = shlex.quote(str(files.log("straight.ulg", seconds=6)))
        script = files.write("runner.sh", f'FLIGHT={flight}\nRUN=$(basename "$(dirname "$1")")\n{body}\n')
        return f"sh {shlex.quote(str(script))}"

    return write


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout
    return state.strip()[:1] in ("", "Z")


def test_without_a_runner_tests_are_valid_varied_and_said_to_be_unflown(cli, files, generate):
    assert "Nothing was flown" in cli.text(*generate, "--count", 8)
    tests = sorted((files.folder / "out").glob("*.yaml"))
    reports = cli.json("uav-testing", "check", *tests)["tests"]
    assert [report["obstacles"] for report in reports] == [1, 1, 1, 1, 2, 2, 2, 3]
    assert all(report["valid"] and report["path"]["length"] > 50.01 for report in reports)
    assert reports[0]["path"]["length"] > reports[3]["path"]["length"]
    layouts = [read_case(test).obstacles for test in tests]
    assert max(footprint_similarity(*pair) for pair in combinations(layouts, 2)) <= 0.6


def test_a_second_search_repeats_by_seed_and_replaces_nothing(cli, files, generate):
    for seed in (1, 1, 2):
        cli.run(*generate, "--count", 1, "--seed", seed)
    first, again, other = (
        (files.folder / name / "test_01.yaml").read_text() for name in ("out", "out_run2", "out_run3")
    )
    assert first == again != other


def test_a_case_study_passes_its_settings_on(cli, files):
    files.plan((0, 50))
    study = files.write(
        "study.yaml", "robot: {mission_file: mission.plan, params: {NAV_ACC_RAD: 0.5}}\nsimulation: {speed: 2}"
    )
    cli.run("uav-testing", "generate", study, "--out", files.folder / "out", "--count", 1)
    written = yaml.safe_load((files.folder / "out/test_01.yaml").read_text())
    assert (written["robot"]["params"], written["simulation"]["speed"]) == ({"NAV_ACC_RAD": 0.5}, 2)


def test_a_mission_that_misses_the_area_is_refused(cli, files):
    assert "no valid box" in cli.error("uav-testing", "generate", files.plan((0, -50)), "--out", files.folder / "out")
    assert not (files.folder / "out").exists()


def test_what_the_practice_pilot_flew_can_be_judged_again(cli, files, generate, monkeypatch):
    monkeypatch.chdir(REPO)
    report = cli.json(*generate, "--runner", PILOT, "--budget", 2)
    assert (report["runs"], report["finished"], report["failed_runs"]) == (2, True, [])
    (again,) = cli.json("uav-testing", "suite", report["folder"], "--year", 2025)["2025"]["suites"]
    assert [test["runs"][0]["min_distance"] for test in again["tests"]] == [t["min_distance"] for t in report["tests"]]


def test_names_reach_the_runner_as_whole_arguments(cli, files, runner, monkeypatch):
    monkeypatch.chdir(files.folder)
    out = files.folder / "a b'; touch made; $(touch made) {log}"
    command = runner('test -f "$2" && cp "$FLIGHT" "${1#--log=}"') + " --log={log} {test}"
    report = cli.json("uav-testing", "generate", files.plan((0, 50)), "--out", out, "--runner", command, "--budget", 3)
    assert (report["runs"], report["failed_runs"], len(list((out / "runs").iterdir()))) == (3, [], 3)
    assert not (files.folder / "made").exists()


def test_a_log_that_is_announced_as_aerialist_does_is_fetched(cli, generate, runner):
    report = cli.json(*generate, "--runner", runner('echo "entry - INFO - LOG:$FLIGHT" >&2'), "--budget", 1)
    assert report["tests"][0]["verdict"] == "hard fail"


@pytest.mark.parametrize("command", ["", "no-such-simulator", "sh -c 'fly {test}'", "sh a | tee b", "sh 'a"])
def test_an_unusable_runner_is_refused_before_anything_is_written(cli, files, generate, command):
    assert "--runner" in cli.error(*generate, "--runner", command)
    assert not (files.folder / "out").exists()


def test_failing_and_hanging_runs_cost_only_themselves(cli, files, generate, runner):
    body = 'case $RUN in 002) exit 3;; 003) ;; 004) echo x > "$2";; 005) sleep 99 & echo $! > "$1.pid"; wait;;'
    report = cli.json(
        *generate, "--runner", runner(body + ' *) cp "$FLIGHT" "$2";; esac'), "--budget", 6, "--timeout", 2
    )
    causes = [failure["cause"] for failure in report["failed_runs"]]
    assert all(map(str.__contains__, causes, ("status 3", "no log", "not a PX4 log", "after 2 s")))
    assert (len(causes), sorted(test["run"] for test in report["tests"])) == (4, [1, 6])
    assert has_ended(int((files.folder / "out/runs/005/test.yaml.pid").read_text()))


def test_a_runner_that_keeps_failing_ends_the_search_with_its_finds(cli, generate, runner):
    report = cli.json(*generate, "--runner", runner('[ $RUN = 001 ] && cp "$FLIGHT" "$2"'), status=2)
    assert (report["runs"], report["finished"], len(report["tests"])) == (6, False, 1)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_search_keeps_what_it_found(files, generate, runner, stop, status):
    marker = files.folder / "out/runs/003/test.yaml.pid"
    command = runner('[ $RUN = 003 ] && echo $$ > "$1.tmp" && mv "$1.tmp" "$1.pid" && exec sleep 99; cp "$FLIGHT" "$2"')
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
        assert has_ended(int(marker.read_text()))
    report = json.loads((files.folder / "out/ranking.json").read_text())
    assert (report["runs"], report["finished"]) == (2, False)
    assert len(list((files.folder / "out").glob("test_*"))) == 3 * len(report["tests"]) > 0


@pytest.mark.parametrize("seed", range(3))
def test_the_search_closes_in_on_where_the_distances_are_small(seed):
    """The distances here are made up: they fall toward one place for the first box."""

    def near_misses(guided):
        placer = Placer(np.array([[0.0, 0], [3, 53]]), seed)
        search, distances = Search(placer, 40), []
        for _ in range(40):
            candidate = search.propose() if guided else Candidate(placer.fresh(1))
            distances.append(0.3 + math.hypot(candidate.layout[0].x - 4, candidate.layout[0].y - 30) / 3)
            candidate.run = Approach(Trajectory(np.zeros(1), np.zeros((1, 3)), 1.0), distances[-1], 1, 0.0, None, None)
            search.record(candidate)
        return sum(distance < 1.5 for distance in distances)

    assert near_misses(guided=True) > 1.5 * near_misses(guided=False)
