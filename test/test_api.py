"""The library and its examples, as users call them."""

import dataclasses
import json
import runpy
import shutil
import subprocess
import sys

import pytest

import icuas26_evaluation
from icuas26_evaluation import InputError, Run, VoxelMap, judge, load_run
from support.paths import REPO

SAMPLE = REPO / "test/samples/format_1/log_sample_pillars_1_5_70.0"
MAP = REPO / "worlds/pillars_1/meshes/pillars_1.bt"


def python(*words):
    return subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, check=True
    ).stdout


@pytest.fixture
def example(monkeypatch, capsys):
    """Runs one of the examples in this process, and gives what it printed."""

    def run(name, *words):
        monkeypatch.setattr(sys, "argv", [name, *map(str, words)])
        runpy.run_path(str(REPO / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_judge_gives_a_frozen_run_and_writes_nothing(tmp_path, monkeypatch):
    recording = shutil.copy(f"{SAMPLE}.mcap", tmp_path / "flight.mcap")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COMM_RANGE", "0.1")
    run = judge("flight.mcap")
    assert isinstance(run, Run)
    assert [event.line for event in run.events] == [
        event.line for event in load_run(f"{SAMPLE}.json").events
    ]
    assert (run.verdict.valid, run.verdict.status, list(tmp_path.iterdir())) == (
        False,
        "void",
        [recording],
    )
    assert judge(recording, min_battery=5).verdict.reasons == ()
    with pytest.raises(dataclasses.FrozenInstanceError):
        run.verdict.valid = True


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: judge("nowhere.mcap"), "nowhere.mcap"),
        (lambda: judge(f"{SAMPLE}.mcap", com_range=3), "comm_range"),
        (lambda: judge(f"{SAMPLE}.mcap", comm_range=-1), "comm_range"),
        (lambda: load_run(f"{SAMPLE}.txt"), "JSON"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_every_public_name_is_there_and_documented():
    page = (REPO / "docs/reference/python.md").read_text()
    for name in icuas26_evaluation.__all__:
        assert getattr(icuas26_evaluation, name).__doc__
        assert f"`{name}" in page


def test_a_log_opens_on_a_bare_python():
    script = f"import sys; sys.path[:0] = [{str(REPO)!r}]; import icuas26_evaluation as referee\n"
    assert (
        python(
            "-I", "-S", "-c", script + f"print(referee.load_run('{SAMPLE}.json').verdict.status)"
        )
        == "void\n"
    )


def test_the_example_that_explains_a_run(example):
    printed = example("explain_run.py", f"{SAMPLE}.json")
    reasons = json.loads(SAMPLE.with_name(f"{SAMPLE.name}.json").read_text())["verdict"]["reasons"]
    assert [reason["message"] in printed for reason in reasons] == [True] * len(reasons)
    assert "against 20" in printed


def test_the_example_that_shortens_the_range(example):
    lines = example("shortest_range.py", f"{SAMPLE}.mcap").splitlines()
    connected = [float(line.split()[3]) for line in lines]
    assert connected == sorted(connected, reverse=True)
    assert connected[0] > connected[-1]


def test_the_example_that_places_a_relay(example):
    spot = [float(word) for word in example("place_relay.py", MAP, 8, -5, 1).split()[2:5]]
    assert VoxelMap.load(MAP).blocked([spot, spot], [[0, 0, 0.25], [8, -5, 1]]).tolist() == [
        False,
        False,
    ]
