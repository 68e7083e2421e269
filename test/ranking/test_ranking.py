import csv
import json
import random

import pytest

from icuas26_evaluation.cli.main import main
from icuas26_evaluation.ranking.log_folder import read_folder
from icuas26_evaluation.ranking.standings import rank
from icuas26_evaluation.record.codec import encode
from icuas26_evaluation.record.corrections import sync
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Evidence
from support.flights import Flight, airborne, eventful_flight


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return airborne(record=False).write_logs(tmp_path_factory.mktemp("run")).with_suffix(".json").read_text()


@pytest.fixture
def add(template, tmp_path):
    """Writes a log whose score is `points`, at ten for each target."""

    def add(name, team, points, *, void=False, finished=True, settings=(), scoring=(), **run):
        document = json.loads(template)
        document["run"] |= {"team": team, "flight": name} | run
        document["run"]["settings"].update(settings)
        document["run"]["scoring"].update({"fully_connected": 0.0, "target_accuracy": 0.0}, **dict(scoring))
        events = [
            Kind.TARGET_FOUND.event(1.0, Evidence(), aruco_id=each, position=[0.0] * 3, distance=0.1)
            for each in range(points // 10)
        ]
        events += [Kind.COLLISION.event(2.0, Evidence(), agents=["cf_1"])] * void + [
            Kind.MISSION_COMPLETE.event(3.0, Evidence())
        ] * finished
        path = tmp_path / f"{name}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(document | {"events": encode(events)}, indent=1))
        path.with_suffix(".txt").write_text("".join(f"{event.line}\n" for event in events))
        return path

    return add


def standings(folder):
    return [
        [(each.rank, each.team, each.average) for each in table.standings] for table in rank(read_folder(folder).runs)
    ]


def run_rank(folder, capsys, *words):
    assert main(["rank", str(folder), *words]) == 0
    return capsys.readouterr()


def csv_rows(folder):
    with (folder / "leaderboard.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_best_valid_runs_are_averaged_and_ties_share_a_rank(add, tmp_path, capsys):
    for team, scores in {"A": (10, 50, 40, 30), "B": (40, 40, 40), "C": (90,)}.items():
        for number, points in enumerate(scores):
            add(f"{team}/{number}", team, points, finished=team != "C")
    add("A/crash", "A", 100, void=True)
    add("D", "D", 100, void=True)
    assert standings(tmp_path) == [[(1, "C", 90), (2, "A", 40), (2, "B", 40), (None, "D", None)]]
    printed = run_rank(tmp_path, capsys).out
    for text in ("Unofficial", "1 of 3 valid runs", "VOID: crash at 2.00 s", "counts; unfinished"):
        assert text in printed
    rows = csv_rows(tmp_path)
    assert [(row["unofficial_score"], row["counted"], row["void_reasons"]) for row in rows if row["team"] == "A"] == [
        ("50.0", "yes", ""),
        ("40.0", "yes", ""),
        ("30.0", "yes", ""),
        ("10.0", "no", ""),
        ("100.0", "no", "crash at 2.00 s"),
    ]


def test_while_every_team_has_one_run_that_run_is_its_average(add, tmp_path):
    add("a", "A", 20)
    add("b", "B", 30)
    assert standings(tmp_path) == [[(1, "B", 30), (2, "A", 20)]]


def test_a_false_start_is_listed_but_does_not_count(tmp_path, capsys):
    flight = Flight(record=False)
    flight.wait(5)
    flight.write_logs(tmp_path)
    assert standings(tmp_path) == [[(None, "team", None)]]
    assert "false start" in run_rank(tmp_path, capsys).out


def test_a_fragment_of_a_flight_never_stands_in_for_the_whole(tmp_path, capsys):
    recording = eventful_flight().write_logs(tmp_path).with_suffix(".mcap")
    (tmp_path / "cut.mcap").write_bytes(recording.read_bytes()[:-12_000])
    for each in (tmp_path / "cut.mcap", recording):
        assert main(["judge", str(each), "--out", str(tmp_path / "again")]) == 0
    assert sorted(run.status for run in read_folder(tmp_path / "again").runs) == ["valid", "void"]
    assert standings(tmp_path / "again") == [[(None, "team", None)]]
    assert "covers more of the flight" in run_rank(tmp_path / "again", capsys).out


def test_void_runs_never_change_a_standing(add, tmp_path):
    chance = random.Random(0)
    for number in range(15):
        add(str(number), "ABCDE"[number % 5], 10 * chance.randrange(8))
    before = standings(tmp_path)
    for number in range(15, 25):
        add(str(number), chance.choice("ABCDE"), 10 * chance.randrange(12), void=True)
    assert standings(tmp_path) == before


@pytest.mark.parametrize(
    ("other", "difference"),
    [
        ({"settings": {"comm_range": 3.0}}, "comm_range: 3.0"),
        ({"scoring": {"best_runs": 1}}, "scoring.best_runs: 1"),
        ({"world": "other"}, "world: other"),
        ({"world_files": {"map": {"file": "a.bt", "sha256": "0123456789"}}}, "map file: 01234567"),
    ],
)
def test_runs_under_other_conditions_get_a_table_that_says_what_differs(other, difference, add, tmp_path, capsys):
    add("a", "A", 10, source="a.mcap", flight="one", **other)
    add("b", "A", 20, flight="one")
    add("c", "B", 30, settings={"results_dir": "elsewhere", "comm_range": 70})
    assert standings(tmp_path) == [[(1, "B", 30), (2, "A", 20)], [(1, "A", 10)]]
    assert f"Here, {difference}\n" in run_rank(tmp_path, capsys).out
    assert csv_rows(tmp_path)[-1]["differences"] == difference


def test_a_flight_counts_once_the_corrected_log_first_and_then_the_live_one(add, tmp_path, capsys):
    again = add("judged/again", "A", 20, void=True, flight="one", source="live.mcap")
    add("live", "A", 20, void=True, flight="one")
    assert "judged/again.json is the same flight as live.json" in run_rank(tmp_path, capsys).out
    text = again.with_suffix(".txt")
    text.write_text(text.read_text().replace("2.00:", "#"))
    assert "again.txt differs from the JSON log" in run_rank(tmp_path, capsys).out
    sync(text)
    assert "corrected by hand. They disagree: the one left out is void" in run_rank(tmp_path, capsys).out
    assert [(row["log"], row["status"], row["marks"]) for row in csv_rows(tmp_path)] == [
        ("judged/again.json", "valid", "1 ruling by hand; 1 thing not checked")
    ]


def test_a_team_that_was_typed_in_another_case_is_one_team(add, tmp_path, capsys):
    add("a", "Sky Team", 20)
    add("b", "sky  team ", 40)
    assert standings(tmp_path) == [[(1, "Sky Team", 30)]]
    assert "are taken to be one team" in run_rank(tmp_path, capsys).out


def test_a_log_that_was_cut_before_its_crash_does_not_count(add, tmp_path):
    log = add("a", "A", 20, void=True)
    log.write_text(log.read_text().split('collision",')[0])
    (table,) = rank(read_folder(tmp_path).runs)
    assert [(entry.run.status, entry.counted) for entry in table.standings[0].entries] == [("cut short", False)]


def test_files_that_cannot_be_ranked_and_stale_verdicts_are_named(add, tmp_path, capsys):
    add("a", "A", 20, void=True).with_suffix(".txt").write_text("# all struck")
    (tmp_path / "package.json").write_text('{"name": "x"}')
    (tmp_path / "broken.JSON").write_bytes(b"\xff")
    (tmp_path / "log_lonely.txt").write_text("# all struck")
    warnings, page = run_rank(tmp_path, capsys).err, (tmp_path / "leaderboard.html").read_text()
    for text in ("package.json: not a log", "broken.JSON: not UTF-8", "log_lonely.txt: has no JSON", "a.txt differs"):
        assert text in warnings
        assert text in page
    assert [(row["status"], row["marks"]) for row in csv_rows(tmp_path)] == [
        ("void", "1 thing not checked; text log not synced")
    ]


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
    add("a", team, 10)
    assert printed in run_rank(tmp_path, capsys).out
    assert csv_rows(tmp_path)[0]["team"] == cell


def test_only_reports_that_are_missing_or_stale_are_written(add, tmp_path, capsys):
    reports = [add(name, name, 10).with_suffix(".html") for name in "ab"]
    run_rank(tmp_path, capsys)
    before = [report.stat().st_ino for report in reports]
    add("b", "b", 10, void=True)
    run_rank(tmp_path, capsys, "--out", str(tmp_path / "site"))
    assert reports[0].stat().st_ino == before[0]
    assert "<h2>Void</h2>" in reports[1].read_text()
    assert 'href="../a.html"' in (tmp_path / "site" / "leaderboard.html").read_text()


def test_someone_elses_files_are_never_replaced(add, tmp_path, capsys):
    add("a", "A", 10).with_suffix(".html").write_text("mine")
    assert "No report: a.html: exists" in run_rank(tmp_path, capsys).err
    assert 'a.html"' not in (tmp_path / "leaderboard.html").read_text()
    (tmp_path / "leaderboard.csv").write_text("mine")
    assert main(["rank", str(tmp_path)]) == 2
    assert (tmp_path / "a.html").read_text() == (tmp_path / "leaderboard.csv").read_text() == "mine"


def test_linked_folders_are_searched_once(add, tmp_path):
    add("elsewhere/a", "A", 10, flight=None)
    root = add("root/b", "B", 20, flight=None).parent
    (root / "linked").symlink_to(tmp_path / "elsewhere")
    (root / "loop").symlink_to(root)
    assert [run.name for run in read_folder(root).runs] == ["b.json", "linked/a.json"]


def test_a_folder_without_logs_is_refused(tmp_path, capsys):
    assert (main(["rank", str(tmp_path)]), main(["rank", str(tmp_path / "none")])) == (2, 2)
    assert (
        capsys.readouterr().err
        == f"error: {tmp_path}: holds no JSON log to rank\nerror: {tmp_path}/none: not a folder\n"
    )
