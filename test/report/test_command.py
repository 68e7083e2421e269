import json
import random

import pytest

from icuas26_evaluation.cli.main import main
from icuas26_evaluation.jury.sync import sync
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.report.writing import ReportOrder, write_reports
from support.commands import icuas26_eval
from support.pages import page_data
from support.paths import REPO


def report(capsys, *words):
    status = main(["report", *map(str, words)])
    return status, capsys.readouterr().err


def edit(log, change):
    document = json.loads(log.read_text())
    change(document)
    log.write_text(json.dumps(document))


def has_replay(log):
    return "<canvas" in log.with_suffix(".html").read_text()


def test_it_writes_the_same_page_again_and_changes_nothing_else(log, capsys):
    before = {path: path.read_bytes() for path in log.parent.iterdir()}
    assert report(capsys, log) == (0, "")
    assert {path: path.read_bytes() for path in log.parent.iterdir()} == before
    page = log.with_suffix(".html").read_text()
    assert "Permission is hereby granted" in page
    assert str(log.parent.parent.parent) not in page


@pytest.mark.parametrize("suffix", [".json", ".txt", ".mcap"])
def test_it_never_overwrites_what_is_not_a_report(suffix, log, capsys):
    before = log.with_suffix(suffix).read_bytes()
    status, error = report(capsys, log, "--out", log.with_suffix(suffix))
    assert status == 2
    assert "exists" in error
    assert log.with_suffix(suffix).read_bytes() == before


def test_a_recording_that_goes_on_after_the_log_still_plays(log, capsys):
    recording = log.with_suffix(".mcap")
    recording.write_bytes(recording.read_bytes() + b"\x06 a torn record")
    assert report(capsys, log) == (0, "")
    assert has_replay(log)


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda path: path.unlink(), "is not beside the log"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "does not match the log's hash"),
        (lambda path: path.write_bytes(path.read_bytes()[::-1]), "does not match the log's hash"),
    ],
)
def test_without_the_right_recording_there_is_no_replay_and_the_page_says_why(
    spoil, why, log, capsys
):
    spoil(log.with_suffix(".mcap"))
    status, error = report(capsys, log)
    page = log.with_suffix(".html").read_text().replace("&#39;", "'")
    assert status == 0
    assert why in error
    assert why in page
    assert str(log.parent) not in page
    assert not has_replay(log)


def test_a_report_loads_neither_the_referee_nor_the_world(log):
    imported = icuas26_eval(
        "report", log, variables={"PYTHONPROFILEIMPORTTIME": "1"}, fresh=True
    ).stderr
    assert "jinja2" in imported
    assert [
        name for name in ("numba", "networkx", "trimesh", "referee.logger") if name in imported
    ] == []


def test_a_log_of_format_1_gets_its_replay(tmp_path, capsys):
    old = REPO / "test/samples/format_1/log_sample_pillars_1_5_70.0.json"
    assert report(capsys, old, "--out", tmp_path / "old.html") == (0, "")
    data, run = page_data(tmp_path / "old.html"), load_run(old)
    assert len(data["lists"]["event"]) == len(run.events)
    assert data["replay"]["times"][-1] == run.summary.duration


def test_many_reports_are_written_once_and_one_failure_stays_alone(log):
    run, jurys = load_run(log), log.with_name("jury.html")
    orders = [
        ReportOrder(log, run, jurys, reveal=True),
        ReportOrder(log, run, log.with_suffix(".txt")),
    ]
    written, failed, *others = write_reports(
        [*orders, *(ReportOrder(log, run, log.with_name(f"{n}.html")) for n in range(6))]
    )
    assert [other.path.stem for other in others] == list("012345")
    assert (written.path, "exists" in failed.message) == (jurys, True)
    stamp = jurys.stat().st_mtime_ns
    write_reports(orders[:1])
    assert jurys.stat().st_mtime_ns == stamp
    write_reports([ReportOrder(log, run, jurys)])
    assert page_data(jurys)["replay"]["site"]["markers"] == []


def test_the_recording_is_looked_for_only_beside_the_log(log, capsys):
    moved = log.with_suffix(".mcap").rename(log.parent.parent / "moved.mcap")
    edit(log, lambda document: document["run"]["recording"].update(file=str(moved)))
    assert "is not beside the log (moved.mcap)" in report(capsys, log)[1]


def test_an_edit_that_is_not_synced_is_pointed_out_until_it_is(log, capsys):
    text = log.with_suffix(".txt")
    lines = text.read_text().splitlines()
    text.write_bytes("\r\n\r\n".join(["# checked", *lines]).encode("utf-8-sig"))
    assert report(capsys, log) == (0, "")
    text.write_text(
        "\n".join(line for line in lines if "collided" not in line and "battery" not in line)
    )
    before = log.read_bytes()
    assert "the run would then be valid" in report(capsys, log)[1]
    assert "differs from the JSON log" in log.with_suffix(".html").read_text()
    assert log.read_bytes() == before
    sync(text)
    assert report(capsys, log) == (0, "")
    text.write_text("no event")
    assert "may be out of date" in report(capsys, log)[1]


def test_logs_that_are_cut_short_or_made_from_text_alone_give_a_report(log, capsys):
    log.write_text(log.read_text().split('"code": "T1"')[0])
    status, error = report(capsys, log)
    assert status == 0
    assert "cut short" in error
    log.unlink()
    sync(log.with_suffix(".txt"))
    assert report(capsys, log) == (0, f"warning: {log}: No replay: the run was not recorded.\n")


def test_one_bad_file_does_not_stop_the_rest(log, capsys):
    log.with_suffix(".html").unlink()
    status, error = report(capsys, log.with_name("none.json"), log.with_suffix(".txt"), log)
    assert status == 2
    assert "none.json: cannot be read" in error
    assert f"give the JSON log, {log.name}" in error
    assert has_replay(log)


def places(value):
    for key in (
        value
        if isinstance(value, dict)
        else range(min(len(value), 8))
        if isinstance(value, list)
        else ()
    ):
        yield value, key
        yield from places(value[key])


def test_any_spoilt_value_gives_a_page_or_a_message_and_never_markup(log, capsys):
    log.with_suffix(".mcap").unlink()
    log.with_suffix(".txt").unlink()
    text, chance, statuses = log.read_text(), random.Random(1), set()
    for _ in range(100):
        document = json.loads(text)
        holder, key = chance.choice(list(places(document)))
        holder[key] = chance.choice([None, '"><img>', [], {}, -1, 1e300, "\ud800"])
        log.write_text(json.dumps(document))
        statuses |= {report(capsys, log)[0], main(["rank", str(log.parent)])}
        assert not any("<img>" in page.read_text() for page in log.parent.glob("*.html"))
    assert statuses == {0, 2}
