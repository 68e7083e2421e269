"""Files of each released format open, whole, in every later release. Never regenerate them."""

import json
import re
import shutil

import pytest

from icuas26_evaluation import __version__
from icuas26_evaluation.jury.sync import sync
from icuas26_evaluation.record.json_log import load_run, run_json
from support.commands import icuas26_eval, judged
from support.paths import REPO

RUN = "log_sample_pillars_1_5_70.0"


@pytest.fixture
def samples(tmp_path):
    return shutil.copytree(REPO / "test" / "samples", tmp_path / "samples")


def holds(now, stored):
    """Whether every stored value is still there."""
    if isinstance(stored, dict):
        return all(key in now and holds(now[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored


@pytest.mark.parametrize(
    ("version", "name", "reasons"),
    [
        (1, RUN, {"T1", "X1"}),
        (1, "corrected", {"T1"}),
        (2, RUN, {"T1", "X2"}),
        (2, "corrected", set()),
    ],
)
def test_the_logs_open_whole_with_their_stored_verdict(samples, version, name, reasons):
    path = samples / f"format_{version}" / f"{name}.json"
    stored, run = json.loads(path.read_text()), load_run(path)
    assert stored.pop("format") == version
    if version == 1:  # the score is worked out by today's formula
        del stored["run"]["scoring"], stored["summary"]["score"]
    assert holds(json.loads(run_json(run)), stored)
    assert {reason.code for reason in run.verdict.reasons} == reasons
    assert run.verdict.status == ("void" if reasons else "valid")
    assert not sync(path.with_suffix(".txt")).changed
    assert icuas26_eval("report", path).returncode == 0


def test_a_format_1_log_is_never_sent_to_review(samples):
    """Its release called a run valid that stopped in the air, or in which nothing took off."""
    text_log = samples / "format_1" / "corrected.txt"
    document = json.loads(text_log.with_suffix(".json").read_text())
    for uav in document["summary"]["uavs"].values():
        uav["has_flown"] = False
    text_log.with_suffix(".json").write_text(json.dumps(document))
    text_log.write_text(re.sub(r"(?m)^(.*(battery|ending run))", r"#\1", text_log.read_text()))
    assert (
        sync(text_log).run.verdict.status
        == load_run(text_log.with_suffix(".json")).verdict.status
        == "valid"
    )


def test_a_format_1_recording_gives_its_live_events_and_a_grade_for_its_x1(samples, tmp_path):
    again = judged(samples / "format_1" / f"{RUN}.mcap", tmp_path / "out")
    (x1,) = (event["evidence"] for event in again["events"] if event["code"] == "X1")
    assert (x1["grade"], x1["findings"].pop()["method"]) == ("touch", "hull")
    assert holds(
        again["events"], json.loads((samples / "format_1" / f"{RUN}.json").read_text())["events"]
    )
    assert (again["format"], again["summary"]["real_time_factor"]) == (2, None)


def test_a_format_2_recording_gives_its_live_log(samples, tmp_path):
    again = judged(samples / "format_2" / f"{RUN}.mcap", tmp_path / "out")
    stored = json.loads((samples / "format_2" / f"{RUN}.json").read_text())
    (x3,) = (event for event in stored["events"] if event["code"] == "X3")
    del x3["evidence"]  # its release measured between centres, not between hulls
    assert [
        part for part in ("events", "summary", "verdict") if not holds(again[part], stored[part])
    ] == []


def test_a_folder_of_both_formats_is_ranked_in_one_table(samples, tmp_path):
    for version in (1, 2):
        shutil.copy(samples / f"format_{version}" / f"{RUN}.json", tmp_path / f"log_{version}.json")
    result = icuas26_eval("rank", tmp_path, "--json")
    assert (result.returncode, len(json.loads(result.stdout)["scenarios"])) == (0, 1)


def test_a_format_1_ledger_gives_its_rulings_to_a_log_that_has_none(samples, tmp_path):
    folder = tmp_path / "results"
    folder.mkdir()
    shutil.copy(samples / "ledger_format_1.jsonl", folder / "rulings.jsonl")
    shutil.copy(samples / "format_2" / f"{RUN}.json", folder)
    table = icuas26_eval("rank", folder).stdout
    assert "counts; 2 touches; upheld by the jury; 2 deducted by the jury" in table
    assert "sample loses 3 of its total. Reason: Late entry" in table


def test_every_file_that_states_the_version_agrees():
    for name in (
        "setup.py",
        "package.xml",
        "interfaces/package.xml",
        "CHANGELOG.md",
        "CITATION.cff",
    ):
        assert __version__ in (REPO / name).read_text()
