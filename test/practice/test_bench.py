"""`bench`, with real worker processes and algorithms in the user's folder."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

import pytest

from icuas26_evaluation import load_run
from icuas26_evaluation.cli.main import main
from icuas26_evaluation.practice import play
from icuas26_evaluation.record.run_status import read_status
from support.cluster import dask_cluster
from support.commands import icuas26_eval
from support.jobs import until
from support.paths import REPO

SHORT = ("--world", "empty", "--set", "mission_timeout=4", "--set", "num_robots=2")
HOVER = """
import os, pathlib, random, sys, time
import numpy as np
from icuas26_evaluation.practice import Action, Algorithm

class Hover(Algorithm):
    def height(self):
        return 1.0

    def act(self, observation):
        return Action(observation.positions * (1, 1, 0) + (0, 0, self.height()))
"""
REPORTS = """
import importlib
from plain import *

class Reports(Hover):
    calls = []

    def act(self, observation):
        {extra}
        self.calls.append(0)
        return super().act(observation)._replace(reports=[(1, (0, 0, {value}))])
"""
WAITS = """
class Waits(Hover):
    def act(self, observation):
        folder = pathlib.Path({folder!r})
        if observation.time == 0 and self.briefing.comm_range > 5:
            (folder / f"began_{{os.getpid()}}").touch()
            while not (folder / "gate").exists():
                time.sleep(0.05)
        return super().act(observation)
"""


def bench(folder, *words, status=0):
    result = icuas26_eval("bench", *words, "--json", cwd=folder)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)["runs"], result.stderr


def compared(folder):
    result = icuas26_eval("compare", "bench_results", "--json", cwd=folder)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def story(run):
    return run.events, run.summary


@contextmanager
def started(folder, *words):
    command = [sys.executable, "-m", "icuas26_evaluation", "bench", *words, "--json"]
    environment = os.environ | {"PYTHONPATH": str(REPO)}
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.slow
def test_a_sweep_plays_every_combination_as_the_library_does(tmp_path):
    words = (
        "follow",
        "--generated",
        2,
        "--seed",
        7,
        "--seeds",
        2,
        "--sweep",
        "comm_range=3, 6,6.0",
    )
    runs, _ = bench(tmp_path, *words, "--set", "mission_timeout=8", "--workers", 1)
    tasks = [(run["world"], run["seed"], run["settings"]["comm_range"]) for run in runs]
    assert sorted(tasks) == [
        (f"generated_{n}", seed, reach) for n in (7, 8) for seed in (7, 8) for reach in (3, 6)
    ]
    last, expected = runs[-1], play("follow", 8, seed=8, comm_range=6, mission_timeout=8).run
    assert story(load_run(tmp_path / last["log"])) == story(expected)
    assert [last[key] for key in ("status", "duration", "connected_share", "score")] == [
        expected.verdict.status,
        expected.summary.duration,
        expected.summary.connectivity.connected_share,
        expected.summary.score.total,
    ]
    assert {path.suffix for path in (tmp_path / last["log"]).parent.glob("log_*")} == {
        ".txt",
        ".json",
        ".mcap",
    }


@pytest.mark.slow
def test_a_suite_is_scored_with_zero_for_void_and_lost_runs_and_a_variant_is_not_the_suite(
    tmp_path,
):
    (tmp_path / "mine.py").write_text(
        """
from support.idlers import Hop

class Mine(Hop):
    seconds = 8

    def fly(self, goals, observation):
        goals[0, 2] = 1 / (self.briefing.uav_count - 3) * 2
"""
    )

    def played(*words):
        words = ("mine:Mine", "--suite", "central-v1", *words, "--workers", 1, "--json")
        return json.loads(icuas26_eval("bench", *words, cwd=tmp_path).stdout)

    quick = played("--quick")
    logs = [load_run(tmp_path / run["log"]) for run in quick["runs"]]
    assert [astuple(log.header.practice.suite) for log in logs] == [
        ("central-v1", family, seed, "test", ())
        for seed, family in enumerate(("pillars", "rooms", "city", "reach"))
    ]
    assert [run["score"] for run in quick["runs"]] == [log.summary.score.total for log in logs]
    assert {log.summary.score.reference_time for log in logs} == {900}

    training = played("--generated", 2, "--seed", 1011)
    valid, lost = training["runs"]
    assert (valid["world"], valid["score"] > 0, lost["status"]) == ("reach_6_1011", True, "lost")
    assert training["scores"][0]["score"]["mean"] == valid["score"] / 2
    variant = played("--quick", "--set", "ceiling=0.4")
    assert {(run["status"], run["resumed"]) for run in variant["runs"]} == {("void", False)}
    assert variant["scores"][0]["score"]["mean"] == 0
    assert [result["scores"][0]["played"] for result in (quick, training, variant)] == [
        "part of central-v1",
        "central-v1 on training seeds",
        "part of a variant of central-v1",
    ]


@pytest.mark.slow
def test_parameters_reach_the_algorithms_that_have_them(tmp_path):
    (tmp_path / "mine.py").write_text(
        HOVER
        + """
class Tuned(Hover):
    Marker, loud = 1, False

    def act(self, observation):
        return super().act(observation)._replace(reports=[(self.Marker, (0, 0, 0))] * self.loud)
"""
    )
    words = ("--param", "loud=yes", "--sweep", "param.Marker=1,2,2.0", "--workers", 1)
    runs, _ = bench(tmp_path, "mine:Tuned", "mine:Hover", *SHORT, *words)
    logs = [load_run(tmp_path / run["log"]) for run in runs]
    assert [log.header.practice.parameters for log in logs] == [
        {"loud": True},
        {},
        {"Marker": 2, "loud": True},
    ]
    assert [{event.aruco_id for event in log.events} - {None} for log in logs] == [{1}, set(), {2}]
    assert runs[2]["settings"]["param.Marker"] == 2


@pytest.mark.slow
def test_a_swept_parameter_reaches_the_form_that_flies(tmp_path):
    (tmp_path / "mine.py").write_text(
        HOVER
        + """
from icuas26_evaluation.practice import UavAction, UavAlgorithm

class OnBoard(UavAlgorithm):
    marker = 2

    def act(self, observation):
        return UavAction(observation.position, reports=[(self.marker, (0, 0, 0))])

class Both(Hover):
    marker, distributed = 1, OnBoard

    def act(self, observation):
        return super().act(observation)._replace(reports=[(self.marker, (0, 0, 0))])
"""
    )
    words = ("--sweep", "radio_delay=0,0.1", "--sweep", "param.marker=1,2", "--workers", 1)
    runs, _ = bench(tmp_path, "mine:Both", *SHORT, *words)
    logs = [load_run(tmp_path / run["log"]) for run in runs]
    assert [{event.aruco_id for event in log.events} - {None} for log in logs] == [{1}, {2}] * 2


@pytest.mark.slow
def test_endurance_counts_up_to_the_time_limit(tmp_path):
    (tmp_path / "mine.py").write_text(HOVER)
    words = ("--set", "num_robots=1", "--set", "eval_rate=2", "--set", "mission_timeout=1400")
    runs, _ = bench(tmp_path, "mine:Hover", "--world", "empty", *words, "--set", "drain_time=800")
    (run,) = runs
    assert 600 < run["mission_time"] < 1400
    assert run["score"] < load_run(tmp_path / run["log"]).summary.score.total


@pytest.mark.slow
def test_an_algorithm_that_goes_wrong_loses_its_run_and_the_comparison_counts_that(tmp_path):
    (tmp_path / "mine.py").write_text(
        HOVER
        + """
from icuas26_evaluation import InputError
print("on import")

class Moody(Hover):
    def height(self):
        mood = self.briefing.comm_range
        os.write(1, b"{ chatter")
        if mood == 2:
            raise InputError("no idea")
        if mood == 3:
            os._exit(0)
        while mood == 4:
            try:
                sum(range(10**15))
            except BaseException:
                pass
        return 1.0
"""
    )
    runs, errors = bench(
        tmp_path, "mine:Moody", *SHORT, "--sweep", "comm_range=2,3,4,5", "--step-limit", 2
    )
    assert [run["status"] for run in runs] == ["lost", "lost", "lost", "valid"]
    for run, cause in zip(
        runs, ("no idea", "exited with status 0", "step limit of 2 s"), strict=False
    ):
        assert (cause in run["why"], cause in errors, run["score"], run["log"]) == (
            True,
            True,
            None,
            None,
        )
    raised, _, hung, chatty = ((tmp_path / run["output"]).read_text() for run in runs)
    assert (
        'raise InputError("no idea")' in raised,
        "in height" in hung,
        "{ chatter" in chatty,
    ) == (True,) * 3
    assert "chatter" not in errors

    comparison = compared(tmp_path)
    assert [(mean["lost"], mean["valid_share"]) for mean in comparison["means"]] == [(1, 0)] * 3 + [
        (0, 1)
    ]
    assert ["3 of 4 runs lost" in warning for warning in comparison["warnings"]] == [True]


@pytest.mark.slow
def test_only_what_changed_is_played_again_and_a_seed_repeats(tmp_path):
    reported = {
        "imports": "tuning.LIFT",
        "reads": "float(pathlib.Path('weights.txt').read_text())",
        "loads": "importlib.import_module('plug' + 'in').BIAS",
        "draws": "random.random() + np.random.rand() + hash('a') % 9 + len(self.calls)",
    }
    (tmp_path / "pilots").mkdir()
    (tmp_path / "plain.py").write_text(HOVER)
    for name, value in reported.items():
        extra = "from . import tuning" if name == "imports" else "pass"
        (tmp_path / f"pilots/{name}.py").write_text(REPORTS.format(extra=extra, value=value))

    def played(number):
        (tmp_path / "pilots/tuning.py").write_text(f"LIFT = {number}")
        (tmp_path / "weights.txt").write_text(number)
        (tmp_path / "plugin.py").write_text(f"BIAS = {number}")
        algorithms = [f"./pilots/{name}.py:Reports" for name in reported]
        runs, _ = bench(tmp_path, *algorithms, *SHORT, "--seeds", 2, "--workers", 1)
        return runs, [story(load_run(tmp_path / run["log"])) for run in runs]

    runs, before = played("0.5")
    assert not any(run["resumed"] for run in runs)
    assert before[3] != before[7]
    (tmp_path / runs[7]["log"]).unlink()  # so that another process plays it, without seed 0 first
    runs, after = played("0.75")
    assert [run["resumed"] for run in runs] == [False, False, False, True] + [False] * 4
    unchanged = [old == new for old, new in zip(before, after, strict=True)]
    assert unchanged == [False, False, False, True] * 2
    assert len(list(tmp_path.glob("bench_results/**/*.json"))) == 8


@pytest.mark.slow
def test_a_resumed_result_is_never_stale(tmp_path):
    untracked = {
        "database": "sqlite3.connect('w.db').execute('pragma user_version').fetchone()[0]",
        "variable": "int(os.getenv('WEIGHT'))",
        "process": "int(subprocess.check_output(['cat', 'w.txt']))",
        "c_code": "importlib.import_module('ctypes').CDLL(None).access(b'late', 0) + 2",
        "library": "__import__('yaml').safe_load('1')",
        "sockets": "socket.socket().bind(('127.0.0.1', 0)) or 1",
    }
    tracked = {
        "appears": "1 + pathlib.Path('late').exists()",
        "vanishes": "attempt('early')",
        "listed": "len(os.listdir('checkpoints'))",
        "updated": "int(open('w.txt', 'r+').read())",
        "linked": "int(pathlib.Path('latest').resolve().name)",
    }
    steady = {"steady": "int(np.loadtxt(pathlib.Path(__file__).resolve().parent / 'same.txt'))"}
    (tmp_path / "plain.py").write_text(
        HOVER
        + """
import importlib, socket, sqlite3, subprocess, scipy.spatial

def attempt(name):
    try:
        return int(open(name).read())
    except OSError:
        return 2
"""
    )
    for name, value in (untracked | tracked | steady).items():
        source = REPORTS.replace("(1, (0, 0, {value}))", "(WEIGHT, (0, 0, 0))").format(extra="")
        (tmp_path / f"{name}.py").write_text(f"{source}\nWEIGHT = {value}")
    for name in ("same.txt", "early"):
        (tmp_path / name).write_text("1")

    def change(weight):
        with closing(sqlite3.connect(tmp_path / "w.db")) as database:
            database.execute(f"pragma user_version = {weight}")
        (tmp_path / "w.txt").write_text(str(weight))
        (tmp_path / f"checkpoints/{weight}").mkdir(parents=True)
        (tmp_path / "latest").unlink(missing_ok=True)
        (tmp_path / "latest").symlink_to(f"checkpoints/{weight}")

    def played(weight):
        names = [*untracked, *tracked, *steady]
        words = (*(f"{name}:Reports" for name in names), *SHORT, "--workers", 1, "--json")
        result = icuas26_eval("bench", *words, cwd=tmp_path, variables={"WEIGHT": str(weight)})
        runs = dict(zip(names, json.loads(result.stdout)["runs"], strict=True))
        assert result.stderr.count("will not resume") == len(untracked), result.stderr
        logs = {name: load_run(tmp_path / run["log"]) for name, run in runs.items()}
        stale = [name for name in names if weight not in [e.aruco_id for e in logs[name].events]]
        return [name for name in names if runs[name]["resumed"]], stale

    change(1)
    assert played(1) == ([], [])
    assert played(1) == ([*tracked, *steady], [])
    change(2)
    (tmp_path / "early").rename(tmp_path / "late")
    assert played(2) == (["steady"], ["library", "sockets", "steady"])  # these always give 1


@pytest.mark.slow
def test_a_status_without_inputs_or_a_deleted_journal_starts_afresh(tmp_path):
    def resumed():
        runs, _ = bench(tmp_path, "follow", *SHORT, "--seeds", 2, "--workers", 1)
        return [run["resumed"] for run in runs]

    assert resumed() == [False, False]
    path = next(tmp_path.glob("bench_results/*/*/*_seed1/run.ticket"))
    older = json.loads(path.read_text())
    del older["inputs"]
    path.write_text(json.dumps(older, indent=1))
    assert read_status(path.parent).log
    assert resumed() == [True, False]
    (tmp_path / "bench_results/journal.jsonl").unlink()
    assert resumed() == [False, False]


@pytest.mark.slow
def test_an_interrupted_sweep_shows_in_a_comparison_and_resumes(tmp_path):
    (tmp_path / "mine.py").write_text(HOVER + WAITS.format(folder=str(tmp_path)))
    words = ("mine:Waits", *SHORT, "--sweep", "comm_range=5,6,7", "--workers", "1")
    with started(tmp_path, *words) as process:
        until(lambda: list(tmp_path.glob("began_*")))
        (first,) = tmp_path.glob("bench_results/*/comm_range=5*/*")
        until(lambda: read_status(first).log)
        second = icuas26_eval("bench", "follow", *SHORT, cwd=tmp_path)
        assert (second.returncode, "another command is using it" in second.stderr) == (2, True)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    comparison = compared(tmp_path)
    assert [run["status"] for run in comparison["runs"]] == ["valid", "not_played", "not_played"]
    assert "2 of 3 runs not played" in comparison["warnings"][0]

    (tmp_path / "gate").touch()
    runs, _ = bench(tmp_path, *words, "--step-limit", 60)
    assert [(run["status"], run["resumed"]) for run in runs] == [
        ("valid", True),
        ("valid", False),
        ("valid", False),
    ]


@pytest.mark.slow
def test_the_users_modules_reach_dask_workers_and_a_killed_worker_costs_no_run(tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "plain.py").write_text(HOVER)
    (home / "mine.py").write_text("from plain import *\n" + WAITS.format(folder=str(tmp_path)))
    (home / "needy.py").write_text("import a_library_that_is_not_there")
    with dask_cluster(tmp_path / "cluster") as cluster:
        refused = icuas26_eval("bench", "needy:Needy", "--scheduler", cluster.address, cwd=home)
        assert refused.returncode == 2
        assert (
            "a_library_that_is_not_there" in refused.stderr,
            "Dask worker" in refused.stderr,
        ) == (True, True)
        words = ("follow", "--suite", "distributed-v1", "--generated", 1)
        first, again = (bench(home, *words, "--scheduler", cluster.address)[0][0] for _ in "12")
        assert (first["score"] > 0, again) == (True, first | {"resumed": True})
        with started(
            home, "mine:Waits", *SHORT, "--seeds", "3", "--scheduler", cluster.address
        ) as process:
            until(lambda: len(list(tmp_path.glob("began_*"))) == 2)
            for name in ("plain.py", "mine.py"):  # the workers cannot have them from this disk
                (home / name).rename(tmp_path / name)
            cluster.workers[0].kill()
            (tmp_path / "gate").touch()
            runs = json.loads(process.communicate()[0])["runs"]
    assert [run["status"] for run in runs] == ["valid"] * 3
    here, _ = bench(tmp_path, "mine:Waits", *SHORT, "--seeds", 3, "--workers", 1)
    assert [story(load_run(home / run["log"])) for run in runs] == [
        story(load_run(tmp_path / run["log"])) for run in here
    ]


@pytest.mark.slow
def test_a_world_that_cannot_be_played_is_not_the_algorithms_loss(tmp_path):
    runs, errors = bench(
        tmp_path,
        "follow",
        "--set",
        "mission_timeout=2",
        "--sweep",
        "num_robots=250,1",
        "--workers",
        1,
        status=2,
    )
    assert [run["status"] for run in runs] == ["not_played", "valid"]
    assert "error: num_robots: the base of generated_0 has room for" in errors


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("mine.py", "module:Class"),
        ("absent:Mine", "no absent.py in"),
        ("random:Mine", "another module called random"),
        ("broken:Mine", "SyntaxError"),
        ("leaves:Mine", "leaves:Mine: cannot be imported: SystemExit"),
        ("follow --world nowhere", "no world 'nowhere'"),
        ("follow --generated 0", "no world"),
        ("follow --sweep comm_range", "expected KEY=A,B"),
        ("follow --sweep comm_range=", "has no value"),
        ("follow --sweep com_range=1,2", "did you mean comm_range"),
        ("follow --sweep comm_range=1,far", "--sweep: comm_range"),
        ("follow --sweep bounds=0,0,1,1", "is a list"),
        ("follow --sweep comm_range=1,2 --set comm_range=3", "given twice"),
        ("follow --sweep world=a,b", "give --world"),
        ("follow --set json_log=false", "json_log cannot be set"),
        ("follow relay --generated 101 --seeds 100", "20,200 runs"),
        ("follow --quick", "give --suite"),
        ("follow --suite central", "there are central-v1"),
        ("follow --suite central-v1 --world empty", "its own arenas"),
        ("follow --suite central-v1 --generated 2 --seed 3", "from 1000 up"),
        ("tuned:Mine --param gian=2", "unknown parameter 'gian'; the parameters are gain"),
        ("tuned:Mine --sweep param.gain=1,1.5", "gain, whose default is 1: 1.5 is not a whole"),
        ("follow --out broken.py", "cannot be written"),
    ],
)
def test_bad_input_is_refused_before_any_run(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("broken.py").write_text("class Mine(")
    Path("tuned.py").write_text("class Mine:\n gain = 1\n act = None")
    Path("leaves.py").write_text("raise SystemExit")
    assert main(["bench", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not Path("bench_results").exists()


@pytest.mark.parametrize(
    "words", ["bench --help", "bench follow --sweep comm_range=-1", "compare nowhere"]
)
def test_help_and_refusals_import_nothing_heavy(words):
    imported = icuas26_eval(
        *words.split(), variables={"PYTHONPROFILEIMPORTTIME": "1"}, fresh=True
    ).stderr
    assert "argparse" in imported
    assert [
        name for name in ("numpy", "rich", "matplotlib", "distributed") if f" {name}\n" in imported
    ] == []
