"""Scenarios, teams and runs, with and without `contest.yaml`."""

import json
import shutil
from dataclasses import replace
from itertools import count

import pytest

from icuas26_evaluation.practice.playing import play
from icuas26_evaluation.ranking.standings import rank_folder
from icuas26_evaluation.record.header import Practice
from icuas26_evaluation.record.json_log import run_json
from icuas26_evaluation.record.run_status import PlayState, RunStatus, write_status
from support.missions import later, mission
from support.pages import page_words
from support.paths import REPO

WHY = "--reason", "Agreed"
PLAN = """
teams:
  - Aeras
  - name: Borea
    spellings: [BOR]
scenarios:
  - name: Final
    world: pillars_1
    num_robots: 1
    runs: 2
"""


@pytest.fixture
def results(tmp_path):
    (tmp_path / "results").mkdir()
    return tmp_path / "results"


@pytest.fixture
def fly(results):
    numbers = count()

    def fly(team, finds=1, **settings):
        number = next(numbers)
        flight = mission(team, 2.0, noise=number, finds=finds, record=False, **settings)
        return flight.write_logs(results, str(number), later(900 * number)).with_suffix(".json")

    return fly


def totals(folder):
    return {place.team: place.total for place in rank_folder(folder).overall}


def questions(folder):
    return [question.text for question in rank_folder(folder).questions]


def test_a_void_run_fills_its_place_at_zero_and_an_annulled_one_takes_none(results, fly, command):
    fly("A", 4)
    alone = totals(results)["A"]
    weak = fly("A", 0)
    both = totals(results)["A"]
    command("rule", weak, "void", *WHY)
    assert totals(results)["A"] == pytest.approx(alone / 2, abs=0.01)
    assert alone / 2 < both < alone
    command("rule", weak, "annul", *WHY)
    assert totals(results)["A"] == alone


@pytest.mark.parametrize(
    ("edit", "scenarios"),
    [(lambda text: f"# lunch\r\n{text}\n\n", 1), (lambda text: text.replace("1.390", "1.490"), 2)],
)
def test_a_scenario_is_known_by_what_its_files_mean(edit, scenarios, results, fly, tmp_path):
    package = tmp_path / "package"
    for folder in ("config", "worlds"):
        shutil.copytree(REPO / folder, package / folder)
    fly("A", competition_dir=str(package))
    (charging,) = package.glob("**/charging*.yaml")
    charging.write_text(edit(charging.read_text()))
    fly("B", competition_dir=str(package))
    standings = rank_folder(results)
    assert (len(standings.scenarios), standings.provisional) == (scenarios, scenarios == 2)
    marks = [mark.text for entry in standings.scenarios[0].entries for mark in entry.marks]
    assert not any("judged with" in mark for mark in marks)


def test_a_mistyped_range_keeps_the_standings_provisional_until_it_is_settled(
    results, fly, command
):
    fly("Best", 3)
    fly("Weak", 0)
    stray = fly("Weak", 0, comm_range=7.0)
    assert "flown by Weak, but not by Best" in questions(results)[0]
    command("plan", results)
    assert "comm_range 7 in place of 70" in questions(results)[0]
    assert list(totals(results)) == ["Best", "Weak"]
    command("rule", stray, "annul", *WHY)
    assert not rank_folder(results).provisional


@pytest.mark.parametrize("names", [("Équipe", "Equipe"), ("L'Aile", "L\u2019aile")])
def test_spellings_of_one_name_are_one_team_with_a_note(names, results, fly):
    for name in names:
        fly(name)
    standings = rank_folder(results)
    assert len(standings.overall) == 1
    assert "are taken to be one team" in standings.notes[0]


def test_the_plan_shows_who_has_yet_to_fly_until_the_scenario_is_closed(results, fly, command):
    (results / "contest.yaml").write_text(PLAN)
    assert "Yet to fly: Aeras, 2 run(s) of Final" in command("rank", results)
    fly("bor")
    document = json.loads(command("rank", results, "--json"))
    owed = [(row["team"], row["runs"]) for row in document["to_fly"]]
    assert (owed, document["provisional"]) == ([("Borea", 1), ("Aeras", 2)], True)
    assert "Yet to fly Borea 1 run of Final" in page_words(results / "leaderboard.html")
    one_run = totals(results)["Borea"]
    (results / "contest.yaml").write_text(PLAN + "    closed: yes\n")
    assert not rank_folder(results).provisional
    assert totals(results)["Borea"] == pytest.approx(one_run / 2, abs=0.01)


@pytest.mark.parametrize(
    ("team", "settings", "objection", "admitted"),
    [
        ("Aeras", {}, "has had its 2 run(s) of Final", True),
        ("Borea", {"collision_radius": 0.1}, "collision_radius 0.1 in place of 0.15", True),
        ("Borea", {"comm_range": 7.0}, "comm_range 7 in place of 70", False),
        ("Cirrus", {}, "no team 'Cirrus'", False),
    ],
)
def test_a_run_outside_the_plan_waits_for_the_jury(
    team, settings, objection, admitted, results, fly, command
):
    (results / "contest.yaml").write_text(PLAN + "    closed: true\n")
    fly("Aeras")
    fly("Aeras")
    before = totals(results)
    log = fly(team, 4, **settings)
    assert objection in questions(results)[0]
    assert {name: total for name, total in totals(results).items() if name in before} == before
    command("rule", log, "--admit", *WHY)
    assert (questions(results) == [], totals(results)[team] > before.get(team, 0)) == (
        admitted,
        admitted,
    )


def test_check_warns_of_a_wrong_team_or_setting_before_the_flight(results, command):
    (results / "contest.yaml").write_text(PLAN)
    check = "check", "--files-only", "--world", "pillars_1", "--set", f"results_dir={results}"
    assert "No problem" in command(*check, "--set", "team_name=BOR", "--set", "num_robots=1")
    printed = command(*check, "--set", "team_name=Areas", status=2)
    assert "no team 'Areas', only Aeras, Borea" in printed
    assert "num_robots 5 in place of 1 for Final" in printed


@pytest.mark.parametrize("team", ["007", "NO", 'a: "b" # c', "Ωmega"])
def test_a_drafted_plan_changes_no_standing_and_is_never_replaced(team, results, fly, command):
    fly(team, 2, mission_timeout=900.0)
    fly("B", 1, mission_timeout=900.0)
    before = rank_folder(results).overall
    command("plan", results)
    after = rank_folder(results)
    assert (after.overall, after.provisional) == (before, False)
    assert "exists" in command("plan", results, status=2)


def test_a_plan_is_drafted_before_the_first_run_and_gives_the_scoring(tmp_path, command):
    command("plan", tmp_path / "new", "--world", "pillars_1", "--set", "comm_range=6")
    plan = tmp_path / "new/contest.yaml"
    plan.write_text(plan.read_text().replace("target_points: 40.0", "target_points: 7"))
    standings = rank_folder(tmp_path / "new")
    assert standings.scenarios[0].title == "pillars_1, 5 UAVs, range 6 m"
    assert (standings.scoring.target_points, standings.provisional) == (7, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("teams:", "team:", "unknown key 'team'"),
        ("num_robots", "robots", "unknown key 'robots'"),
        ("runs: 2", "runs: two", "'two' is not a number"),
        ("[BOR]", "[aeras]", "names both"),
        ("    world: pillars_1\n", "", "names no world"),
        ("num_robots: 1", "num_robots: 0", "num_robots"),
    ],
)
def test_a_mistake_in_the_plan_is_named(old, new, message, results, command):
    (results / "contest.yaml").write_text(PLAN.replace(old, new))
    printed = command("rank", results, status=2)
    assert (message in printed, "contest.yaml" in printed, printed.count("\n")) == (True, True, 1)


@pytest.mark.slow
def test_practice_episodes_are_not_ranked_with_real_runs(results, fly):
    fly("A")
    before = rank_folder(results).overall
    play("follow", "pillars_1", out=results / "bench", num_robots=1, mission_timeout=30)
    standings = rank_folder(results)
    assert (standings.overall, standings.provisional) == (before, False)
    assert "1 practice episode(s) are left out" in standings.notes[0]


def test_a_lost_episode_counts_as_zero_and_one_that_was_never_played_not_at_all(results, command):
    run = mission("follow", record=False).run
    header = replace(run.header, source="practice", practice=Practice(0, {}))
    (results / "log_follow.json").write_text(run_json(replace(run, header=header)))
    alone = totals(results)["follow"]
    for state in (PlayState.LOST, PlayState.NOT_PLAYED):
        write_status(results / state, RunStatus(state, "it raised", "", header))
    assert totals(results)["follow"] == pytest.approx(alone / 2, abs=0.01)
    assert "lost: it raised" in command("rank", results)
    assert not (results / "rulings.jsonl").exists()
