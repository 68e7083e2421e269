"""Files of each released format must open, whole, in every later release. Never regenerate these samples."""

import json
import shutil

import pytest

from icuas26_evaluation import __version__
from icuas26_evaluation.record.corrections import sync
from icuas26_evaluation.record.json_log import load_run, run_json
from support.commands import icuas26_eval, judged
from support.paths import REPO

RUN = "log_sample_pillars_1_5_70.0"


@pytest.fixture
def samples(tmp_path):
    return shutil.copytree(REPO / "test" / "samples" / "format_1", tmp_path / "samples")


@pytest.mark.parametrize(("name", "reasons"), [(RUN, {"T1", "X1"}), ("corrected", {"T1"})])
def test_the_logs_open_whole(samples, name, reasons):
    stored, log = json.loads((samples / f"{name}.json").read_text()), load_run(samples / f"{name}.json")
    assert json.loads(run_json(log)) == stored
    assert {reason.code for reason in log.verdict.reasons} == reasons
    assert not sync(samples / f"{name}.txt").changed
    assert icuas26_eval("report", samples / f"{name}.json").returncode == 0


def test_the_recording_gives_its_live_events(samples, tmp_path):
    again = judged(samples / f"{RUN}.mcap", tmp_path / "out")
    assert again["events"] == json.loads((samples / f"{RUN}.json").read_text())["events"]


def test_every_file_that_states_the_version_agrees():
    for name in ("setup.py", "package.xml", "interfaces/package.xml", "CHANGELOG.md"):
        assert __version__ in (REPO / name).read_text()
