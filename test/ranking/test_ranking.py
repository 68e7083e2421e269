import csv
import json
import random
from dataclasses import replace

import pytest

from icuas26_evaluation.cli.main import main
from icuas26_evaluation.jury.log_files import read_folder
from icuas26_evaluation.ranking.standings import rank_folder
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Evidence
from icuas26_evaluation.record.header import FileHash
from icuas26_evaluation.record.json_log import load_run, run_json
from icuas26_evaluation.record.run import conclude
from support.commands import icuas26_eval
from support.flights import Flight, airborne


@pytest.fixture(scope="module")
def template():
    flight = airborne(record=False)
    flight.land()
    return flight.run


@pytest.fixture
def add(template, tmp_path):
    """Writes a log that scores `points`, at four for each of ten targets, from the base."""

    def add(name, team, points, *, void=False, finished=True, settings=(), measured=(), **run):
        arena = replace(template.header.arena, target_ids=tuple(range(10)))
        header = replace(
            template.header,
            team=team,
            arena=arena,
            settings=template.header.settings | dict(settings),
        )
        events = [
            Kind.TARGET_FOUND.event(
                1.0, Evidence(), aruco_id=index, position=[0.0] * 3, distance=0.0
            )
            for index in range(points // 4)
        ]
        events += [Kind.COLLISION.event(2.0, Evidence(), agents=["cf_1"])] * void
        events += [Kind.MISSION_COMPLETE.event(3.0, Evidence())] * finished
        header = replace(header, **{"flight": name, "started_at": None} | run)
        path = tmp_path / f"{name}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            run_json(conclude(header, events, replace(template.summary, **dict(measured))))
        )
        path.with_suffix(".txt").write_text("".join(f"{event.line}\n" for event in events))
        return path

    return add


def standings(folder, scoring=""):
    tables = rank_folder(folder, scoring).scenarios
    return [
        [(standing.rank, standing.team, standing.average) for standing in table.standings]
        for table in tables
    ]


def overall(folder):
    return [
        (standing.rank, standing.team, standing.total) for standing in rank_folder(folder).overall
    ]


def marks(folder):
    """By team, without the count of what was not checked."""
    entries = rank_folder(folder).scenarios[0].entries
    return {
        entry.team: [mark.text for mark in entry.marks if "not checked" not in mark.text]
        for entry in entries
    }


def run_rank(folder, capsys, *words):
    assert main(["rank", str(folder), *words]) == 0
    return capsys.readouterr()


def csv_rows(folder):
    with (folder / "leaderboard.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_best_valid_runs_are_averaged_and_ties_share_a_rank(add, tmp_path, capsys):
    for team, scores in {"A": (4, 20, 16, 12), "B": (16, 16, 16), "C": (36,), "E": (8,)}.items():
        for number, points in enumerate(scores):
            add(f"{team}/{number}", team, points, finished=team != "C")
    add("A/crash", "A", 40, void=True)
    add("D", "D", 40, void=True)
    assert standings(tmp_path) == [
        [(1, "C", 36), (2, "A", 16), (2, "B", 16), (4, "E", 8), (None, "D", None)]
    ]
    printed = run_rank(tmp_path, capsys).out
    for text in ("unofficial", "no valid run", "void: crash at 2.00 s", "counts; unfinished"):
        assert text in printed
    rows = csv_rows(tmp_path)
    assert [
        (row["unofficial_score"], row["counted"], row["void_reasons"])
        for row in rows
        if row["team"] == "A"
    ] == [
        ("20.0", "yes", ""),
        ("16.0", "yes", ""),
        ("12.0", "yes", ""),
        ("4.0", "no", ""),
        ("40.0", "no", "crash at 2.00 s"),
    ]


def test_the_overall_ranking_sums_the_averages_with_nothing_for_a_missing_scenario(
    add, tmp_path, capsys
):
    for name, points in {"A1": 40, "B1": 20, "B2": 28, "C1": 16}.items():
        add(name, name[0], points)
    for name, points in {"A3": 40, "b3": 20, "C3": 24, "D3": 40}.items():
        add(name, name[0], points, void=name[0] in "AD", settings={"comm_range": 3.0})
    assert overall(tmp_path) == [(1, "B", 44), (2, "A", 40), (2, "C", 40), (None, "D", 0)]
    document = json.loads(run_rank(tmp_path, capsys, "--json").out)
    assert [table["comm_range"] for table in document["scenarios"]] == [3, 70]
    assert document["overall"][1] == {"team": "A", "rank": 2, "total": 40, "averages": [None, 40]}
    assert {
        (row["team"], row["overall_rank"], row["overall_total"]) for row in csv_rows(tmp_path)
    } == {
        ("B", "1", "44.0"),
        ("A", "2", "40.0"),
        ("C", "2", "40.0"),
        ("D", "", "0.0"),
    }


def hover(folder, team, seconds, *, crash=False, **settings):
    flight = airborne(team_name=team, record=False, **settings)
    flight.wait(seconds)
    if crash:
        flight.drop()
    flight.land()
    flight.write_logs(folder, team)
    return flight.run.summary.mission.mission_time


def test_mission_time_counts_against_the_scenarios_longest_valid_run(tmp_path):
    long, short = hover(tmp_path, "long", 70), hover(tmp_path, "short", 28)
    hover(tmp_path, "wreck", 100, crash=True)
    hover(tmp_path, "elsewhere", 90, comm_range=5.0)
    expected = 30 * short / 60 + 30 * short / long
    assert standings(tmp_path)[0][:2] == [
        (1, "long", 60),
        (2, "short", pytest.approx(expected, abs=0.011)),
    ]


def test_new_weights_need_no_judging_again(add, tmp_path):
    add("finds", "finds", 40)
    flown = hover(tmp_path, "flies", 8)
    assert [team for _, team, _ in overall(tmp_path)] == ["finds", "flies"]
    weights = tmp_path / "weights.yaml"
    weights.write_text(
        "target_points: 10\nconnectivity_points: 0\nmission_time_points: 40\nreference_time: 20\n"
    )
    assert standings(tmp_path, str(weights)) == [
        [(1, "flies", pytest.approx(2 * flown)), (2, "finds", 10)]
    ]


def test_the_scoring_file_that_the_runs_were_judged_with_is_read_afresh(add, tmp_path):
    weights = tmp_path / "weights.yaml"
    weights.write_text("target_points: 10")
    add("a", "A", 40, settings={"scoring_file": str(weights)})
    assert overall(tmp_path) == [(1, "A", 10)]
    add("b", "B", 20)
    assert overall(tmp_path) == [(1, "A", 40), (2, "B", 20)]


def test_an_old_scoring_file_gets_the_new_keys_named(add, tmp_path, command):
    add("a", "A", 40)
    (tmp_path / "old.yaml").write_text("target_found: 10.0\nfully_connected: 20.0\nbest_runs: 3\n")
    message = command("rank", tmp_path, "--scoring", tmp_path / "old.yaml", status=2)
    assert all(
        key in message
        for key in ("old.yaml", "connectivity_points", "target_points", "infraction_factor")
    )


def test_a_false_start_is_listed_but_does_not_count(tmp_path, capsys):
    flight = Flight(record=False)
    flight.wait(5)
    flight.write_logs(tmp_path)
    assert standings(tmp_path) == [[(None, "team", None)]]
    assert "no start" in run_rank(tmp_path, capsys).out


def test_a_run_under_review_is_listed_for_the_jury_and_counts_only_once_upheld(
    add, tmp_path, command
):
    add("a", "A", 20)
    log = add("b", "B", 40, finished=False, measured={"in_air": ("cf_1",)})
    printed, page = command("rank", tmp_path), (tmp_path / "leaderboard.html").read_text()
    assert "PROVISIONAL" in printed
    assert f"B, {load_run(log).header.run_name}, {log}\n    Under review." in printed
    assert ">Provisional<" in page
    assert (overall(tmp_path), csv_rows(tmp_path)[0]["provisional"]) == (
        [(1, "A", 20), (None, "B", 0)],
        "yes",
    )
    command("rule", log, "valid", "--reason", "It landed")
    assert (
        "provisional"
        not in (command("rank", tmp_path) + (tmp_path / "leaderboard.html").read_text()).lower()
    )
    assert overall(tmp_path) == [(1, "B", 40), (2, "A", 20)]


def test_neither_copies_nor_the_files_names_change_a_standing(add, tmp_path):
    chance = random.Random(0)
    runs = [
        ("ABCDE"[number % 5], 4 * chance.randrange(8), {"comm_range": chance.choice([3, 70])})
        for number in range(20)
    ]
    for number, (team, points, settings) in enumerate(runs):
        add(f"one/{number}", team, points, settings=settings)
    for name, (number, (team, points, settings)) in enumerate(
        chance.sample(list(enumerate(runs)) * 2, 40)
    ):
        add(f"two/{name}", team, points, settings=settings, flight=str(number))
    assert overall(tmp_path / "two") == overall(tmp_path / "one")


@pytest.mark.parametrize(
    ("other", "difference", "title"),
    [
        ({"settings": {"comm_range": 3.0}}, "comm_range: 3.0", "yard, 1 UAV, range 3 m"),
        ({"world": "other"}, "world: other", "other, 1 UAV, range 70 m"),
        ({"mode": "hardware"}, "mode: hardware", "yard, hardware, 1 UAV, range 70 m"),
        (
            {"world_files": {"map": FileHash("a.bt", "0123456789")}, "layout": {"obstacles": "1"}},
            "map file: 01234567",
            "m, map file: 01234567",
        ),
    ],
)
def test_another_scenario_gets_a_table_that_says_what_differs(
    other, difference, title, add, tmp_path, capsys
):
    add("a", "A", 8, **other)
    add("b", "A", 20)
    add("c", "B", 32, settings={"results_dir": "elsewhere", "comm_range": 70})
    assert standings(tmp_path) == [[(1, "B", 32), (2, "A", 20)], [(1, "A", 8)]]
    printed = run_rank(tmp_path, capsys).out
    assert f"{title}\n" in printed
    assert "was flown by A, but not by B" in printed
    assert csv_rows(tmp_path)[-1]["differences"] == difference


def test_a_run_with_another_threshold_is_marked_and_earns_no_second_scenario(add, tmp_path):
    add("a", "A", 20)
    add("b", "B", 24)
    add("c", "A", 20, settings={"collision_radius": 0.1})
    assert overall(tmp_path) == [(1, "B", 24), (2, "A", 20)]
    assert marks(tmp_path) == {"A": ["judged with collision_radius 0.1 in place of 0.15"], "B": []}


def escort(folder, team, goals=((0, 6, 0.5),), speed=0.5, act=lambda flight: None):
    flight = Flight(team_name=team, record=False)
    if goals:
        flight.at["AGV"] = (0, 0, 0.5)
    flight.wait(0.6)
    flight.climb(1.0)
    for goal in goals:
        flight.fly(speed, AGV=goal)
    act(flight)
    flight.mission_done()
    flight.land()
    flight.write_logs(folder, team)


def test_touches_recharges_and_an_odd_agv_are_marked(tmp_path):
    def touch(flight):
        flight.fly(2.0, cf_1=(3.93, 0.5, 1))
        flight.fly(2.0, cf_1=(0, 0.5, 1))

    def recharge_twice(flight):
        for _ in range(2):
            flight.battery["cf_1"] = 50.0
            flight.land()
            flight.battery["cf_1"] = 80.0
            flight.wait(1)
            flight.climb(1.0)

    escort(tmp_path, "short", [(0, 3, 0.5)])
    escort(tmp_path, "long", [(0, 6, 0.5), (-8, 6, 0.5)])
    escort(tmp_path, "touch", act=touch)
    escort(tmp_path, "recharge", act=recharge_twice)
    escort(tmp_path, "none", [])
    escort(tmp_path, "fast", speed=1.0)
    escort(tmp_path, "parked", [(0, 0, 0.5)])
    escort(tmp_path, "astray", [(0, -9, 0.5), (-9, -9, 0.5)])
    assert marks(tmp_path) == {
        "short": [],
        "long": [],
        "touch": ["1 touch"],
        "recharge": ["1 extra recharge"],
        "none": ["no AGV"],
        "fast": ["different AGV (1 m/s in place of 0.5)"],
        "parked": ["different AGV (0 m/s in place of 0.5)"],
        "astray": ["different AGV (another route)"],
    }


def test_a_slow_simulator_is_marked(add, tmp_path):
    add("a", "A", 20, measured={"real_time_factor": 0.45})
    add("b", "B", 20, measured={"real_time_factor": 0.97})
    assert marks(tmp_path) == {"A": ["slow simulator (0.45 of real time)"], "B": []}


def test_a_team_that_was_typed_in_another_case_is_one_team(add, tmp_path, capsys):
    add("a", "Sky Team", 20)
    add("b", "sky  team ", 40)
    assert standings(tmp_path) == [[(1, "Sky Team", 30)]]
    assert "are taken to be one team" in run_rank(tmp_path, capsys).out


def test_a_log_that_was_cut_before_its_crash_does_not_count(add, tmp_path):
    log = add("a", "A", 20, void=True)
    log.write_text(log.read_text().split('"collision",')[0])
    (entry,) = rank_folder(tmp_path).scenarios[0].entries
    assert (entry.status, entry.counted, entry.marks[0].text) == ("review", False, "cut short")


def test_files_that_cannot_be_ranked_and_stale_verdicts_are_named(add, tmp_path, capsys):
    add("a", "A", 20, void=True).with_suffix(".txt").write_text("# all struck")
    (tmp_path / "package.json").write_text('{"name": "x"}')
    (tmp_path / "broken.JSON").write_bytes(b"\xff")
    (tmp_path / "log_lonely.txt").write_text("# all struck")
    warnings, page = run_rank(tmp_path, capsys).err, (tmp_path / "leaderboard.html").read_text()
    for text in (
        "package.json: not a log",
        "broken.JSON: not UTF-8",
        "log_lonely.txt has no JSON",
        "a.txt differs",
    ):
        assert text in warnings
        assert text in page
    (row,) = csv_rows(tmp_path)
    assert (row["status"], row["marks"].split("; ")[-1], row["provisional"]) == (
        "void",
        "text log not synced",
        "yes",
    )


def test_the_table_needs_none_of_the_heavy_libraries(add, tmp_path):
    add("a", "A", 20)
    result = icuas26_eval("rank", tmp_path, variables={"PYTHONPROFILEIMPORTTIME": "1"}, fresh=True)
    imported = [line.rpartition("|")[2].strip() for line in result.stderr.splitlines()]
    assert {"numpy", "numba", "scipy"}.isdisjoint(
        imported[: imported.index("icuas26_evaluation.report.site.leaderboard")]
    )


@pytest.mark.parametrize(
    ("team", "printed", "cell"),
    [
        ("=1+1", "=1+1", "'=1+1"),
        (" @SUM(A1);-2", "@SUM(A1);-2", "' @SUM(A1);'-2"),
        ("[red]:smile:[/x]", "[red]:smile:[/x]", "[red]:smile:[/x]"),
        ('\x1b[2J"a",\nb', '\\x1b[2J"a",\\nb', '\\x1b[2J"a",\\nb'),
    ],
)
def test_a_teams_name_stays_text(team, printed, cell, add, tmp_path, capsys):
    add("a", team, 8)
    assert printed in run_rank(tmp_path, capsys).out
    assert csv_rows(tmp_path)[0]["team"] == cell


def test_only_reports_that_are_missing_or_stale_are_written(add, tmp_path, capsys):
    reports = [add(name, name, 8).with_suffix(".html") for name in "ab"]
    run_rank(tmp_path, capsys, "--out", str(tmp_path / "site"))
    before = [report.stat().st_ino for report in reports]
    add("b", "b", 8, void=True)
    run_rank(tmp_path, capsys, "--out", str(tmp_path / "site"))
    assert reports[0].stat().st_ino == before[0]
    assert reports[1].stat().st_ino != before[1]
    assert 'href="../a.html"' in (tmp_path / "site" / "leaderboard.html").read_text()


def test_someone_elses_files_are_never_replaced(add, tmp_path, capsys):
    add("a", "A", 8).with_suffix(".html").write_text("mine")
    assert "No report: a.html: exists" in run_rank(tmp_path, capsys).err
    assert 'a.html"' not in (tmp_path / "leaderboard.html").read_text()
    (tmp_path / "leaderboard.csv").write_text("mine")
    assert main(["rank", str(tmp_path)]) == 2
    assert (tmp_path / "a.html").read_text() == (tmp_path / "leaderboard.csv").read_text() == "mine"


def test_linked_folders_are_searched_once(add, tmp_path):
    add("elsewhere/a", "A", 8, flight=None)
    root = add("root/b", "B", 20, flight=None).parent
    (root / "linked").symlink_to(tmp_path / "elsewhere")
    (root / "loop").symlink_to(root)
    assert [log.path for log in read_folder(root).logs] == [root / "b.json", root / "linked/a.json"]


def test_a_folder_without_logs_is_refused(tmp_path, capsys):
    assert (main(["rank", str(tmp_path)]), main(["rank", str(tmp_path / "none")])) == (2, 2)
    assert (
        capsys.readouterr().err
        == f"error: {tmp_path}: holds no JSON log to rank\nerror: {tmp_path}/none: not a folder\n"
    )
