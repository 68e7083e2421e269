"""Flights that the machine cannot tell apart by itself, and what the jury does with them."""

import csv
import json

import pytest

from icuas26_evaluation import load_run
from icuas26_evaluation.edges.samples import POSE
from icuas26_evaluation.ranking.standings import rank_folder
from support import bags
from support.missions import BAG_EPOCH, later, messages_of, mission, overheard

WHY = "--reason", "Seen on video"
WORLD = "--world", "pillars_1"


def runs(folder):
    standings = rank_folder(folder)
    entries = [entry for table in standings.scenarios for entry in table.entries]
    return sorted((entry.team, entry.status) for entry in entries), standings.provisional


def logged(flight, folder, name, started=0):
    return flight.write_logs(folder, name, later(started)).with_suffix(".json")


def never_done(team, noise):
    """It sends no `mission_done`, so a bag's judging runs on past its landing."""
    flight = mission(team, noise=noise, finds=noise, ending="aloft")
    flight.land()
    return flight


@pytest.mark.parametrize("bag_first", [False, True])
@pytest.mark.parametrize("second_team", ["A", "B"])
def test_a_bag_over_two_flights_joins_neither_until_it_is_split(
    bag_first, second_team, tmp_path, command
):
    first, second = never_done("A", 1), never_done(second_team, 2)
    begins = round(first.now + 0.2, 1)
    bag = bags.write_bag(tmp_path / "bag", [*messages_of(first), *messages_of(second, begins)])
    results = tmp_path / "results"
    steps = [
        lambda: [logged(first, results, "a"), logged(second, results, "b", begins)],
        lambda: command("judge", bag, *WORLD, "--out", results),
    ]
    for step in steps[:: -1 if bag_first else 1]:
        step()
    both = [("A", "valid"), (second_team, "valid")]
    assert runs(results) == (both, True)
    (question,) = rank_folder(results).questions
    assert f"--split {begins:.0f}" in question.text

    command("rule", results / question.log, "--split", begins, *WHY)
    assert runs(results) == (both, False)
    assert len(rank_folder(results).notes) == 2  # each part is its flight's second log


@pytest.mark.parametrize(("answer", "count"), [("--join", 1), ("--separate", 2)])
def test_the_halves_of_a_restarted_referee_count_once_unless_separated(
    answer, count, tmp_path, command
):
    flight = mission(hover=30, noise=1)
    halves = [
        logged(overheard(flight, end=12), tmp_path, "before"),
        logged(overheard(flight, start=16), tmp_path, "after", 16),
    ]
    for half in halves:
        command("rule", half, "valid", *WHY)
    assert runs(tmp_path) == ([("A", "valid")], True)
    command("rule", *halves, answer, *WHY)
    assert runs(tmp_path) == ([("A", "valid")] * count, False)


def test_the_sortie_after_a_killed_referee_is_no_second_run_until_the_jury_says_so(
    tmp_path, command
):
    logs = [logged(never_done("A", seed), tmp_path, str(seed), 40 * seed) for seed in (1, 2)]
    document = json.loads(logs[0].read_text())
    document["summary"]["referee_exit"] = "killed"
    logs[0].write_text(json.dumps(document))
    (tmp_path / "rulings.jsonl").unlink(missing_ok=True)
    command("rule", *logs, "valid", *WHY)
    assert runs(tmp_path) == ([("A", "valid")], True)


def test_the_latest_word_of_the_jury_holds_and_rulings_follow_their_own_log(tmp_path, command):
    logs = [logged(mission(noise=seed), tmp_path, str(seed), 900 * seed) for seed in (1, 2)]
    command("rule", logs[0], "void", *WHY)
    command("rule", *logs, "--join", *WHY)
    assert (runs(tmp_path), load_run(logs[1]).verdict.status) == (([("A", "void")], False), "void")
    command("rule", *logs, "--separate", *WHY)
    assert runs(tmp_path) == ([("A", "valid"), ("A", "void")], False)
    assert load_run(logs[1]).verdict.valid
    command("rule", *logs, "--join", *WHY)
    command("rule", logs[1], "--withdraw", 1, *WHY)
    command("rule", *logs, "--separate", *WHY)
    assert runs(tmp_path) == ([("A", "valid")] * 2, False)


def test_the_parts_of_a_split_keep_the_team_and_drop_no_ruling(tmp_path, command):
    first, second = never_done("A", 1), never_done("A", 2)
    bag = bags.write_bag(tmp_path / "bag", [*messages_of(first), *messages_of(second, 12)])
    command("judge", bag, *WORLD, "--set", "team_name=A", "--out", tmp_path / "results")
    (log,) = tmp_path.glob("results/*.json")
    command("rule", log, "void", *WHY)
    assert "withdraw its rulings first" in command("rule", log, "--split", 12, *WHY, status=2)
    command("rule", log, "--withdraw", 1, *WHY)
    command("rule", log, "--split", 12, *WHY)
    assert runs(log.parent) == ([("A", "valid")] * 2, False)
    assert "split already" in command("rule", log, "--split", 12, *WHY, status=2)


@pytest.mark.parametrize("noise", [None, 1])
def test_a_table_that_is_exported_twice_is_one_run(noise, tmp_path, command):
    samples = [row for tick in mission(noise=noise).ticks for row in tick.batch.samples.tolist()]
    rows = [(row[0], "cf_1", *row[3:6]) for row in samples if row[1:3] == [POSE, 0]]
    for name, delimiter in (("a.csv", ","), ("b.csv", ";")):
        with (tmp_path / name).open("w") as file:
            csv.writer(file, delimiter=delimiter).writerows([("t", "agent", *"xyz"), *rows])
        out = "--out", tmp_path / "results"
        command("judge", tmp_path / name, *WORLD, "--set", "team_name=A", *out)
    assert len(runs(tmp_path / "results")[0]) == 1


@pytest.mark.parametrize(("team", "expected"), [("A", 1), ("team", 1), ("B", 2)])
def test_a_bag_with_the_referees_id_is_its_flight_unless_another_team_claims_it(
    team, expected, tmp_path, command
):
    """The bag has other poses, as when it recorded the motion capture's."""
    flight_id, results = "0123456789abcdef" * 2, tmp_path / "results"
    mission(noise=1).write_logs(results, flight_id, BAG_EPOCH)
    messages = [bags.flight_id(0.0, flight_id), *messages_of(mission(noise=2))]
    bag = bags.write_bag(tmp_path / "bag", messages)
    command("judge", bag, *WORLD, "--set", f"team_name={team}", "--out", results / "bags")
    (log,) = (results / "bags").glob("*.json")
    assert load_run(log).header.flight == flight_id
    found, provisional = runs(results)
    assert (len(found), provisional) == (expected, expected == 2)


def test_a_log_that_was_away_when_its_twin_came_is_matched_on_its_return(tmp_path):
    flight = mission(noise=1)
    first = logged(flight, tmp_path / "results", "first")
    first.rename(tmp_path / "away")
    logged(overheard(flight, start=0.3), tmp_path / "results", "second")
    (tmp_path / "away").rename(first)
    assert runs(tmp_path / "results") == ([("A", "valid")], False)
