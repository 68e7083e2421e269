"""A flight counts once, and two flights twice."""

import json
import shutil
from itertools import combinations

import pytest

from icuas26_evaluation import judge
from icuas26_evaluation.jury.matching import match, shared_poses
from icuas26_evaluation.ranking.standings import rank_folder
from support.missions import later, mission, overheard, write_bag_of
from support.paths import REAL_DATA, REPO, needs_real_data


def ranked(folder):
    return sorted(
        (entry.name, entry.status)
        for table in rank_folder(folder).scenarios
        for entry in table.entries
    )


def logged(flight, folder, name, started=0):
    """Gives the JSON log, as `name`.json."""
    text_log = flight.write_logs(folder, name, later(started))
    text_log.rename(folder / f"{name}.txt")
    return text_log.with_suffix(".json").rename(folder / f"{name}.json")


@pytest.mark.parametrize("noise", [None, 1])
@pytest.mark.parametrize("team", [("--set", "team_name=A"), ()])
def test_a_bag_and_the_recording_are_one_flight_of_the_live_logs_team(
    noise, team, tmp_path, command
):
    flight = mission(noise=noise)
    logged(flight, tmp_path, "live")
    command(
        "judge",
        write_bag_of(flight, tmp_path / "bag"),
        "--world",
        "pillars_1",
        "--out",
        tmp_path / "j",
        *team,
    )
    standings = rank_folder(tmp_path)
    assert ranked(tmp_path) == [("live.json", "valid")]
    assert ([standing.team for standing in standings.overall], standings.provisional) == (
        ["A"],
        False,
    )
    assert (
        "same flight as live.json, which is ranked instead because it is the live log"
        in standings.notes[-1]
    )


@pytest.mark.parametrize(
    ("listening", "started"),
    [({"loss": 0.15}, 0), ({"start": 20}, 20), ({"end": 20}, 0), ({"start": 0.3}, 7200)],
    ids=["lossy", "late", "killed", "wrong clock"],
)
def test_a_second_referee_adds_no_run(listening, started, tmp_path):
    flight = mission(hover=40, noise=1)
    logged(flight, tmp_path, "first")
    logged(overheard(flight, **listening), tmp_path, "second", started)
    assert ranked(tmp_path) == [("first.json", "valid")]


def test_the_halves_of_a_restarted_referee_give_way_to_the_bag_and_its_crash(tmp_path, command):
    flight = mission(hover=30, noise=1, ending="crash")
    logged(overheard(flight, end=12), tmp_path, "before")
    logged(overheard(flight, start=16, end=30), tmp_path, "after", 16)
    assert ranked(tmp_path) == [("after.json", "review")]
    command(
        "judge",
        write_bag_of(flight, tmp_path / "bag"),
        "--world",
        "pillars_1",
        "--out",
        tmp_path / "j",
    )
    (entry,) = rank_folder(tmp_path).scenarios[0].entries
    assert (entry.team, entry.status, entry.name[:2]) == ("A", "void", "j/")


@pytest.mark.parametrize(
    ("first", "second", "started"),
    [
        ({"noise": 1}, {"noise": 2}, 0),
        ({"noise": 1}, {"noise": 2, "team": "B"}, 0),
        ({}, {}, 300),
        ({}, {"team": "B", "finds": 2}, 0),
        ({"hover": 6}, {"hover": 12}, 0),
    ],
    ids=[
        "two machines",
        "two teams at once",
        "a script flown twice",
        "one path, other finds",
        "one path, slower",
    ],
)
def test_two_flights_stay_two_however_alike(first, second, started, tmp_path):
    logged(mission(**first), tmp_path, "a")
    logged(mission(**second), tmp_path, "b", started)
    assert ranked(tmp_path) == [("a.json", "valid"), ("b.json", "valid")]
    assert not rank_folder(tmp_path).provisional


@pytest.mark.slow
@needs_real_data
def test_no_two_of_the_simulators_flights_are_taken_for_one():
    """Many were commanded along one path. Only a `jit_` one repeats another's physics."""
    tables = [
        path
        for path in sorted((REAL_DATA / "gazebo").glob("*.csv"))
        if path.stem not in ("truth", "contacts")
    ]
    runs = [judge(path, world="empty", charging_area=[-9, -9, 9, 9]) for path in tables]
    assert [run.header.source for run in runs if not shared_poses(run, run)] == []
    alike = [(a, b) for a, b in combinations(runs, 2) if shared_poses(a, b)]
    assert {len({run.header.source.removeprefix("jit_") for run in pair}) for pair in alike} == {1}
    assert [pair for pair in alike if (found := match(*pair)) and found.one_flight] == []


def test_one_teams_flight_replayed_for_another_goes_to_the_jury(tmp_path, command):
    flight = mission(noise=1)
    own, copy = (
        logged(flight, tmp_path, "a"),
        logged(overheard(flight, team_name="B"), tmp_path, "b", 3600),
    )
    assert [(question.log, question.text[:30]) for question in rank_folder(tmp_path).questions] == [
        ("a.json", "Its poses are those of b.json,"),
        ("b.json", "Its poses are those of a.json,"),
    ]
    command("rule", copy, "void", "--reason", "A replay")
    command("rule", own, "valid", "--reason", "The original")
    assert (ranked(tmp_path), rank_folder(tmp_path).provisional) == (
        [("a.json", "valid"), ("b.json", "void")],
        False,
    )


def test_referees_that_name_different_teams_leave_it_to_the_jury(tmp_path, command):
    flight = mission(noise=1)
    logged(flight, tmp_path, "a")
    other = logged(overheard(flight, team_name="B"), tmp_path, "b")
    assert [question.text for question in rank_folder(tmp_path).questions] == [
        "b.json gives the same flight to B. Settle it with --team."
    ]
    command("rule", other, "--team", "B", "--reason", "The first referee had yesterday's name")
    standings = rank_folder(tmp_path)
    assert ([standing.team for standing in standings.overall], standings.provisional) == (
        ["B"],
        False,
    )


def test_a_crash_that_only_one_referee_saw_stands_until_the_jury_rules(tmp_path, command):
    flight = mission(noise=1)
    seeing = overheard(flight)
    for tick in seeing.ticks[20:25]:
        tick.batch.samples[:, 6:] = (1.0, 0.0, 0.0, 0.0)
    valid, void = logged(flight, tmp_path, "a"), logged(seeing, tmp_path, "b")
    command("rule", valid, "valid", "--reason", "Looked at the wrong log")
    assert ranked(tmp_path) == [("b.json", "void")]
    assert "a.json of the same flight is valid" in rank_folder(tmp_path).questions[0].text
    command("rule", void, "valid", "--reason", "The video shows no flip")
    assert ([status for _, status in ranked(tmp_path)], rank_folder(tmp_path).provisional) == (
        ["valid"],
        False,
    )


def test_a_fragment_of_a_recording_never_stands_in_for_the_whole(tmp_path, command):
    recording = mission(hover=20, noise=1, ending="crash").write_logs(tmp_path).with_suffix(".mcap")
    (tmp_path / "cut.mcap").write_bytes(recording.read_bytes()[:-25_000])
    verdicts = [
        command("judge", file, "--out", tmp_path / "again")
        for file in (tmp_path / "cut.mcap", recording)
    ]
    assert ["Verdict: VOID" in printed for printed in verdicts] == [False, True]
    assert [status for _, status in ranked(tmp_path / "again")] == ["void"]
    assert "covers more of the flight" in rank_folder(tmp_path / "again").notes[0]


def test_a_format_1_log_is_known_by_its_calls(tmp_path):
    flight = mission(noise=1)
    old = logged(flight, tmp_path, "old")
    document = json.loads(old.read_text())
    del document["summary"]["trace"]
    old.write_text(json.dumps(document))
    logged(overheard(flight, start=0.3), tmp_path, "same")
    logged(mission(noise=2), tmp_path, "next", 60)
    logged(mission(noise=3, hover=9, finds=2), tmp_path, "beside")
    assert [name for name, _ in ranked(tmp_path)] == ["beside.json", "next.json", "old.json"]


def test_a_format_1_flight_that_is_judged_again_keeps_its_corrections(tmp_path, command):
    folder = shutil.copytree(REPO / "test" / "samples" / "format_1", tmp_path / "results")
    (old,) = rank_folder(folder).scenarios[0].entries
    assert (old.status, old.why[:25], len(old.run.rulings)) == (
        "void",
        "battery below the minimum",
        1,
    )
    assert 0 < old.score <= 100
    assert "Carried over 1 ruling" in command(
        "judge", next(folder.glob("*.mcap")), "--out", folder / "judged"
    )
    (new,) = rank_folder(folder).scenarios[0].entries
    assert (new.name[:7], [ruling.line for ruling in new.run.rulings]) == (
        "judged/",
        [old.run.rulings[0].line],
    )


def test_a_what_if_is_marked_and_wins_no_place_until_it_is_adopted(tmp_path, command):
    logs = [
        mission(team, noise=1 + len(team), finds=len(team)).write_logs(tmp_path, team)
        for team in ("A", "BB")
    ]
    before = rank_folder(tmp_path).overall
    printed = command(
        "judge", logs[0].with_suffix(".mcap"), "--set", "target_id_max=0", "--out", tmp_path / "j"
    )
    assert "WHAT-IF, which wins no place: target_id_max 0 in place of 10" in printed
    standings = rank_folder(tmp_path)
    ((standing,),) = (table.standings for table in standings.what_ifs)
    assert (standings.overall, standings.provisional) == (before, False)
    assert (standing.rank, standing.entries[0].counted, standing.entries[0].marks[0].text) == (
        None,
        False,
        "what-if",
    )
    assert [(standing.team, standing.rank) for standing in rank_folder(tmp_path / "j").overall] == [
        ("A", None)
    ]

    (what_if,) = (tmp_path / "j").glob("*.json")
    assert [str(change) for change in judge(what_if.with_suffix(".mcap")).what_if] == [
        "target_id_max 0 in place of 10"
    ]
    assert judge(what_if.with_suffix(".mcap"), target_id_max=10).what_if == ()
    command("rule", what_if, "--adopt", "--reason", "The wrong ids were set")
    standings = rank_folder(tmp_path)
    assert [
        entry.name[:2]
        for table in standings.scenarios
        for entry in table.entries
        if entry.team == "A"
    ] == ["j/"]
    assert [table.differences for table in standings.what_ifs] == [
        ["target_id_max 10 in place of 0"]
    ]


def test_a_bag_judged_at_two_ranges_fills_one_scenario(tmp_path, command):
    bag = write_bag_of(mission(noise=1), tmp_path / "bag")
    for reach in (70, 5):
        command(
            "judge",
            bag,
            "--world",
            "pillars_1",
            "--set",
            f"comm_range={reach}",
            "--out",
            tmp_path / "j",
        )
    standings = rank_folder(tmp_path / "j")
    assert [table.scenario.comm_range for table in standings.scenarios] == [70]
    assert [str(change) for change in standings.what_ifs[0].entries[0].run.what_if] == [
        "comm_range 5 in place of 70"
    ]
    assert "--adopt" in standings.questions[0].text
    command(
        "rule",
        next(tmp_path.glob("j/*_5.0.json")),
        "--adopt",
        "--reason",
        "The first judging lacked the range",
    )
    standings = rank_folder(tmp_path / "j")
    assert (
        [table.scenario.comm_range for table in standings.scenarios],
        standings.provisional,
    ) == ([5], False)
