"""Bags and tables that a script made, and files that were copied or renamed."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from icuas26_evaluation import judge, load_run
from icuas26_evaluation.jury.matching import match
from icuas26_evaluation.jury.sync import sync
from icuas26_evaluation.ranking.marks import TableBaseline
from icuas26_evaluation.ranking.standings import rank_folder
from support import bags
from support.missions import mission, write_bag_of
from support.pages import page_words
from support.paths import REPO

CRASH = "2.00: UAVs ['cf_1'] have collided with an obstacle.\n"


def judged(path, team="A", **settings):
    return judge(path, world="pillars_1", team_name=team, **settings)


def same_flight(run, other):
    """The shift between two logs of one flight, or None."""
    if run.header.capture == other.header.capture:
        return 0
    found = match(run, other)
    return found.shift if found and found.one_flight else None


def table(path, padding="", last_x=0.0):
    """A climb, a hover and a landing."""
    rows = [["t", "agent", "x", "y", "z", "remark"]]
    for step in range(140):
        time = step / 10
        height = max(min(time - 1, 1.0, 9 - time), 0.02)
        rows.append(
            [f"{time:.1f}", "cf_1", f"{last_x * (time > 5):.1f}", "0", f"{height:.2f}", padding]
        )
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(",".join(row) + "\n" for row in rows))
    return path


@pytest.mark.parametrize("noise", [None, 1])
@pytest.mark.parametrize(
    "other", [{"finds": 2}, {"finds": 0}, {"ending": "crash"}, {"hover": 7.5}], ids=str
)
def test_a_teams_runs_of_one_path_at_one_time_are_told_apart_by_any_call(noise, other, tmp_path):
    first = judged(write_bag_of(mission(noise=noise), tmp_path / "a"))
    assert (
        same_flight(first, judged(write_bag_of(mission(noise=noise, **other), tmp_path / "b")))
        is None
    )


@pytest.mark.parametrize(
    ("judging", "is_one"),
    [({}, True), ({"team": "team"}, True), ({"team": "B"}, False), ({"comm_range": 6}, False)],
)
def test_two_bags_of_one_script_are_one_flight_only_for_one_team_and_scenario(
    judging, is_one, tmp_path
):
    first = judged(write_bag_of(mission(), tmp_path / "a"))
    second = judged(write_bag_of(mission(), tmp_path / "b", start=0.2), **judging)
    found = match(first, second)
    assert (found and (found.one_flight, found.doubt)) == ((True, None) if is_one else None)


def test_one_script_with_and_without_an_agv_is_two_flights(tmp_path):
    messages = list(bags.flight(8))
    alone = [message for message in messages if message.topic != "/AGV/pose"]
    first, second = bags.write_bag(tmp_path / "a", messages), bags.write_bag(tmp_path / "b", alone)
    assert same_flight(judged(first), judged(second)) is None


def test_two_recorders_of_a_real_flight_give_one_flight_under_any_names(tmp_path):
    flight = mission(noise=1, hover=20)
    first, second = (
        write_bag_of(flight, tmp_path / "a"),
        write_bag_of(flight, tmp_path / "b", start=0.3),
    )
    assert same_flight(judged(first), judged(second, "B")) == pytest.approx(0.3, abs=0.2)


def test_a_script_that_never_stands_still_is_not_taken_for_noise(tmp_path):
    assert not judged(bags.write_bag(tmp_path / "a", bags.flight(5))).summary.trace.jitters
    assert judged(write_bag_of(mission(noise=1), tmp_path / "b")).summary.trace.jitters


def test_a_table_without_a_clock_shows_no_date(tmp_path, command):
    command(
        "judge", table(tmp_path / "a.csv"), "--world", "pillars_1", "--out", tmp_path / "results"
    )
    command("publish", tmp_path / "results", "--out", tmp_path / "site")
    assert ["UTC" in page_words(file) for file in tmp_path.glob("site/teams/*/*.html")] == [
        False,
        False,
    ]


def test_an_unmarked_what_if_of_format_1_is_known_whatever_the_files_times(tmp_path, command):
    command("judge", table(tmp_path / "a.csv"), "--world", "pillars_1", "--out", tmp_path)
    command("judge", next(tmp_path.glob("*.mcap")), "--set", "comm_range=3", "--out", tmp_path)
    what_if = next(tmp_path.glob("*_3.0.json"))
    document = json.loads(what_if.read_text())
    for key in ("what_if", "parent", "judged_at"):
        del document["run"][key]
    (tmp_path / "rulings.jsonl").unlink()
    what_if.write_text(json.dumps(document))
    os.utime(what_if, (0, 0))
    standings = rank_folder(tmp_path)
    assert (
        [table.scenario.comm_range for table in standings.scenarios],
        standings.provisional,
    ) == (
        [70],
        False,
    )


def test_files_that_differ_only_after_their_first_megabyte_are_two_flights(tmp_path):
    first, second = (
        judged(table(tmp_path / f"{x}.csv", padding="-" * 22_000, last_x=x)) for x in (0.0, 0.1)
    )
    assert first.header.flight == second.header.flight
    assert same_flight(first, second) is None


def test_one_script_for_two_teams_keeps_both_and_their_rulings_apart(tmp_path, command):
    out = tmp_path / "results"
    for team in "AB":
        path = table(tmp_path / team / "run.csv")
        command("judge", path, "--world", "pillars_1", "--set", f"team_name={team}", "--out", out)
    assert [question.log[:5] for question in rank_folder(out).questions] == ["log_A", "log_B"]
    command("rule", next(out.glob("log_B*.json")), "void", "--reason", "A copy")
    command("judge", next(out.glob("log_A*.mcap")), "--out", out / "again")
    assert [(entry.team, entry.status) for entry in rank_folder(out).scenarios[0].entries] == [
        ("A", "valid"),
        ("B", "void"),
    ]
    assert same_flight(judged(path, "B"), judged(path, "C")) == 0


def test_short_live_runs_of_one_script_stay_two(tmp_path):
    flight = mission(hover=2)
    for name, started_at in (("a", "2026-05-28T20:00:00"), ("b", "2026-05-28T20:00:12")):
        flight.write_logs(tmp_path, name, started_at)
    assert len(rank_folder(tmp_path).scenarios[0].entries) == 2


def test_renamed_files_keep_their_rulings_and_their_replay(tmp_path, command):
    text = mission().write_logs(tmp_path)
    for suffix in (".txt", ".json", ".mcap"):
        text.with_suffix(suffix).rename(tmp_path / f"final{suffix}")
    command("rule", tmp_path / "final.json", "void", "--reason", "Remote control")
    assert "Verdict: VOID" in command("judge", tmp_path / "final.mcap", "--out", tmp_path)
    assert "Verdict: VOID" in command("judge", tmp_path / "final.mcap", "--out", tmp_path / "again")
    assert "warning" not in command("report", tmp_path / "final.json")


def test_a_recording_that_is_judged_again_keeps_its_number(tmp_path, command):
    _, second = (mission().write_logs(tmp_path, name) for name in "ab")
    command("judge", second.with_suffix(".mcap"), "--out", tmp_path / "again")
    assert [file.name for file in tmp_path.glob("again/*.txt")] == [second.name]


def test_a_report_has_the_corrections_of_the_flights_other_logs_and_no_false_warning(
    tmp_path, command
):
    text = mission().write_logs(tmp_path)
    command("judge", text.with_suffix(".mcap"), "--out", tmp_path / "again")
    again = tmp_path / "again" / text.name
    again.write_text(again.read_text() + CRASH)
    sync(again)
    for words in (("report", text.with_suffix(".json")), ("rank", tmp_path)):
        assert "warning" not in command(*words)
        shown = page_words(text.with_suffix(".html"))
        assert ("This run does not count" in shown, "out of date" in shown) == (True, False)


def test_a_format_1_run_that_never_flew_does_not_count(tmp_path):
    path = shutil.copy(
        next((REPO / "test/samples/format_1").glob("log_*.json")), tmp_path / "parked.json"
    )
    document = json.loads(path.read_text()) | {"events": []}
    for uav in document["summary"]["uavs"].values():
        uav["has_flown"] = False
    path.write_text(json.dumps(document))
    assert [
        (entry.status, entry.counted) for entry in rank_folder(tmp_path).scenarios[0].entries
    ] == [("no_start", False)]


def test_an_older_release_is_marked_among_other_runs(tmp_path):
    run = load_run(mission().write_logs(tmp_path).with_suffix(".json"))
    old = replace(run, header=replace(run.header, version="1.0.0"))
    (mark,) = TableBaseline([run, old]).marks(old)
    assert mark.text == "judged by the rules of release 1.0.0"
    assert TableBaseline([old]).marks(old) == []
