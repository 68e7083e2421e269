"""Only flying and the jury move the standings: no copy, loss, accident or stranger's file does."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from icuas26_evaluation import judge, load_run
from icuas26_evaluation.jury.sync import sync
from icuas26_evaluation.ranking.standings import rank_folder
from support.commands import icuas26_eval, sync_script
from support.missions import mission, write_bag_of
from support.pages import page_words
from support.paths import REPO

CRASH = "5.00: UAVs ['cf_1'] have collided with an obstacle.\n"
WHY = "--reason", "Seen on video"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    for team, finds in (("A", 3), ("B", 2)):
        mission(team, noise=finds, finds=finds).write_logs(folder / "results", team)
    write_bag_of(mission(noise=9, finds=5), folder / "bag")
    return folder


@pytest.fixture
def results(originals, tmp_path):
    """A leads B."""
    return shutil.copytree(originals / "results", tmp_path / "results")


@pytest.fixture
def judge_bag(originals, tmp_path, command):
    bag = shutil.copytree(originals / "bag", tmp_path / "handed_in" / "bag")

    def judge_bag(out, *words):
        before = set(out.glob("*.json"))
        command("judge", bag, "--world", "pillars_1", "--set", "team_name=C", "--out", out, *words)
        (log,) = set(out.glob("*.json")) - before
        return log

    return judge_bag


def log_of(folder, team):
    return next(folder.glob(f"log_{team}_*.json"))


def ranks(folder):
    standings = rank_folder(folder)
    return {place.team: place.rank for place in standings.overall}, standings.provisional


def test_a_ruling_in_a_copy_of_the_folder_stays_there(results, command):
    trial = shutil.copytree(results, results.with_name("results_trial"))
    command("rule", log_of(trial, "A"), "void", *WHY)
    command("rule", log_of(results, "A"), "--deduct", 1, *WHY)
    command("judge", log_of(trial, "A").with_suffix(".mcap"), "--out", trial / "again")
    assert ranks(results) == ({"A": 1, "B": 2}, False)
    assert ranks(trial) == ({"B": 1, "A": None}, False)


def test_a_correction_does_not_pass_between_sibling_folders(judge_bag, tmp_path):
    first, second = judge_bag(tmp_path / "one"), judge_bag(tmp_path / "two")
    first.with_suffix(".txt").write_text(first.with_suffix(".txt").read_text() + CRASH)
    assert sync(first.with_suffix(".txt")).run.verdict.status == "void"
    later = judge_bag(tmp_path / "three"), judge_bag(tmp_path / "two"), judge_bag(tmp_path / "one")
    statuses = [load_run(log).verdict.status for log in (second, *later)]
    assert statuses == ["valid", "valid", "valid", "void"]


@pytest.mark.parametrize("brought", ["log", "folder", "recording"])
@pytest.mark.parametrize(("answer", "rank"), [("--accept", 1), ("--reject", None)])
def test_a_teams_own_rulings_wait_for_the_jury(
    brought, answer, rank, results, judge_bag, tmp_path, command
):
    ours = judge_bag(results)
    command("rule", ours, "void", *WHY)
    theirs = judge_bag(tmp_path / "handed_in")
    command("rule", theirs, "valid", "--reason", "We say so")
    assert load_run(judge_bag(results / "again")).verdict.status == "void"
    assert ranks(results) == ({"A": 1, "B": 2, "C": None}, False)

    if brought == "log":
        shutil.copy(theirs, results / "theirs.json")
    elif brought == "folder":
        shutil.copytree(theirs.parent, results / "theirs")
    else:
        assert "not in force" in command("judge", theirs.with_suffix(".mcap"), "--out", results)
    assert ranks(results) == ({"A": 1, "B": 2, "C": None}, True)
    (question,) = rank_folder(results).questions
    command("rule", results / question.log, answer, *WHY)
    places, provisional = ranks(results)
    assert (places["C"], provisional) == (rank, False)


def test_a_teams_log_in_a_new_results_folder_is_not_taken_for_the_jurys(
    judge_bag, tmp_path, command
):
    theirs = judge_bag(tmp_path / "handed_in")
    command("rule", theirs, "--deduct", 3, *WHY)
    (results := tmp_path / "results").mkdir()
    shutil.copy(theirs, results / "theirs.json")
    assert load_run(judge_bag(results)).summary.score.deduction == 0
    assert rank_folder(results).provisional


@pytest.mark.slow
@pytest.mark.parametrize("has_ledger", [True, False])
def test_rulings_that_are_made_at_once_all_count(has_ledger, results):
    if not has_ledger:
        (results / "rulings.jsonl").unlink()
    log = log_of(results, "A")
    with ThreadPoolExecutor(12) as pool:
        done = pool.map(
            lambda _: icuas26_eval("rule", log, "--deduct", 1, *WHY, fresh=True), range(12)
        )
    assert [result.returncode for result in done] == [0] * 12
    assert load_run(log).summary.score.deduction == 12
    entry = next(e for e in rank_folder(results).scenarios[0].entries if e.team == "A")
    assert entry.run.summary.score.deduction == 12


def test_every_command_has_the_same_verdict_at_any_depth(results, command):
    log = log_of(results, "A")
    command("judge", log.with_suffix(".mcap"), "--out", results / "a/b/c")
    (deep,) = (results / "a/b/c").glob("*.json")
    stale = deep.read_bytes()
    command("rule", log, "void", *WHY)
    assert load_run(deep).verdict.status == "void"
    deep.write_bytes(stale)
    command("report", deep)
    assert "This run does not count" in page_words(deep.with_suffix(".html"))
    assert judge(deep.with_suffix(".mcap")).verdict.status == "void"
    assert "Verdict: VOID" in sync_script(deep.with_suffix(".txt")).stdout
    assert ranks(results / "a") == ({"A": None}, False)


@pytest.mark.parametrize("fate", ["cut", "broken", "deleted", "all deleted"])
def test_a_lost_log_keeps_its_team_and_its_rulings(fate, results, tmp_path, command):
    log = log_of(results, "A")
    recording = shutil.copy(log.with_suffix(".mcap"), tmp_path)
    command("rule", log, "void", *WHY)
    if fate in ("cut", "broken"):
        log.write_text(log.read_text()[:-900] if fate == "cut" else "{")
    else:
        for path in results.glob(f"{log.stem}.*" if fate == "all deleted" else log.name):
            path.unlink()
    assert ranks(results) == ({"B": 1, "A": None}, True)
    command("publish", results, "--out", tmp_path / "site")
    assert "Provisional" in (words := page_words(tmp_path / "site/index.html"))
    assert " A no valid run" in words
    assert "Verdict: VOID" in command("judge", recording, "--out", results / "again")
    assert ranks(results) == ({"B": 1, "A": None}, False)


def test_a_recording_that_the_ledger_never_saw_waits_to_be_judged(results, tmp_path, command):
    recording = mission("C", noise=7).write_logs(tmp_path / "elsewhere", "C").with_suffix(".mcap")
    shutil.copy(recording, results / "found.mcap")
    assert ranks(results) == ({"A": 1, "B": 2}, True)
    command("judge", results / "found.mcap", "--out", results / "judged")
    assert ranks(results) == ({"A": 1, "B": 2, "C": 3}, False)


def test_a_text_log_that_is_synced_without_its_json_log_stays_void(results, command):
    log = log_of(results, "A")
    command("rule", log, "void", *WHY)
    log.unlink()
    assert sync(log.with_suffix(".txt")).run.verdict.status == "void"
    assert ranks(results)[0]["A"] is None


def test_no_file_time_decides_which_judging_counts(results, judge_bag):
    first = judge_bag(results, "--set", "comm_range=70")
    second = judge_bag(results, "--set", "comm_range=3")
    for has_ledger in (True, False):
        for path in results.iterdir():
            os.utime(path, (0, 0) if path.stem == second.stem else (2e9, 2e9))
        standings = rank_folder(results)
        assert [entry.path for entry in standings.what_ifs[0].entries] == [second], has_ledger
        assert first in [entry.path for entry in standings.scenarios[0].entries]
        (results / "rulings.jsonl").unlink()


def test_a_ledger_cut_in_its_last_line_loses_nothing_else(results, command):
    log, ledger = log_of(results, "A"), results / "rulings.jsonl"
    command("rule", log, "--deduct", 1, *WHY)
    before, whole = log.read_bytes(), len(ledger.read_bytes())
    command("rule", log, "--deduct", 2, *WHY)
    data = ledger.read_bytes()
    for length in (whole + 1, whole + 40, len(data) - 2, len(data) - 1):
        ledger.write_bytes(data[:length])
        log.write_bytes(before)
        command("rule", log, "--deduct", 4, *WHY)
        assert ledger.read_bytes().startswith(data[:length])
        assert load_run(log).summary.score.deduction == (7 if length == len(data) - 1 else 5)
        assert not rank_folder(results).provisional


def test_a_ledger_that_is_damaged_further_up_is_refused_by_line(results, command):
    ledger = results / "rulings.jsonl"
    lines = ledger.read_text().splitlines(keepends=True)
    ledger.write_text("".join([lines[0], lines[1][:30], "\n", *lines[2:]]))
    assert "rulings.jsonl: line 2 is damaged" in command("rank", results, status=2)
    mission("C", noise=7).write_logs(results, "C")
    assert load_run(log_of(results, "C")).verdict.valid


def test_a_ledger_that_an_editor_saved_reads_the_same(results, command):
    command("rule", log_of(results, "A"), "void", *WHY)
    ledger = results / "rulings.jsonl"
    ledger.write_bytes(b"\xef\xbb\xbf" + ledger.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    command("rule", log_of(results, "B"), "--deduct", 1, *WHY)
    assert ranks(results) == ({"B": 1, "A": None}, False)


@pytest.mark.parametrize(("version", "decisions"), [(1, 0), (2, 1)])
def test_the_rulings_of_released_logs_are_imported_once_and_whole(
    version, decisions, tmp_path, command
):
    folder = shutil.copytree(REPO / f"test/samples/format_{version}", tmp_path / "results")
    logs = {path: path.read_bytes() for path in folder.glob("*.json")}
    stored = load_run(folder / "corrected.json")
    for _ in range(2):
        standings = rank_folder(folder)
        (entry,) = standings.scenarios[0].entries
        assert (entry.run.rulings, entry.run.jury) == (stored.rulings, stored.jury)
        assert (entry.run.verdict, standings.provisional) == (stored.verdict, False)
    lines = (folder / "rulings.jsonl").read_text().splitlines()
    kinds = [json.loads(line)["kind"] for line in lines]
    assert (kinds.count("corrected"), kinds.count("decided")) == (len(stored.rulings), decisions)
    assert {path: path.read_bytes() for path in logs} == logs
    (folder / "corrected.json").unlink()
    assert len(judge(next(folder.glob("*.mcap"))).rulings) == len(stored.rulings)


def test_a_folder_of_results_folders_is_ranked_with_their_rulings(judge_bag, results, command):
    command("rule", judge_bag(results.parent / "more"), "void", *WHY)
    assert ranks(results.parent) == ({"A": 1, "B": 2, "C": None}, False)
    assert not (results.parent / "rulings.jsonl").exists()


def test_a_whole_team_can_be_penalised(results, command):
    before = rank_folder(results).overall[0].total
    assert "has no team 'Z'" in command("rule", results, "void", "--team", "Z", *WHY, status=2)
    command("rule", results, "--team", "a", "--deduct", 2.5, *WHY)
    assert rank_folder(results).overall[0].total == pytest.approx(before - 2.5)
    assert "Team ruling 2" in command("rule", results, "void", "--team", "A", *WHY)
    assert ranks(results) == ({"B": 1, "A": None}, False)
    assert "A is disqualified. Reason: Seen on video" in command("rank", results)
    command("rule", results, "--withdraw", 2, *WHY)
    assert ranks(results) == ({"A": 1, "B": 2}, False)


@pytest.mark.parametrize(
    ("name", "team", "world"),
    [
        ("log_aeras_icuas26_1_5_70.0", "aeras", "icuas26_1"),
        ("log_LARICS_NONE_5_2.5_run2", "LARICS", "NONE"),
        ("log_sky_team_city_1_small_world_3_70", "sky_team", "city_1_small_world"),
    ],
)
def test_a_text_log_alone_gets_its_team_from_its_name(name, team, world, tmp_path):
    (tmp_path / f"{name}.txt").write_text(CRASH)
    header = sync(tmp_path / f"{name}.txt").run.header
    assert (header.team, header.world) == (team, world)


@pytest.mark.parametrize("folder", [".", "day1"])
@pytest.mark.parametrize(("outcome", "share"), [("void", 0.5), ("annul", 1)])
def test_a_run_whose_files_are_gone_holds_its_place_until_it_is_annulled(
    folder, outcome, share, results, command
):
    day = results / folder
    mission("C", noise=7, finds=3).write_logs(day, "good")
    alone = next(place.total for place in rank_folder(day).overall if place.team == "C")
    log = mission("C", noise=8, ending="crash").write_logs(day, "bad").with_suffix(".json")
    for path in day.glob(f"{log.stem}.*"):
        path.unlink()

    def figure():
        standings = rank_folder(day)
        total = next(place.total for place in standings.overall if place.team == "C")
        return pytest.approx(total / alone, abs=0.001), standings.provisional

    assert figure() == (0.5, True)
    assert "annul the run" in command("rule", log, "valid", *WHY, status=2)
    command("rule", log, outcome, *WHY)
    assert figure() == (share, False)


@pytest.mark.parametrize("place", ["a/copy.json", "in place"])
def test_a_log_with_its_crash_edited_out_wins_nothing(place, results):
    log = mission("C", noise=7, finds=5, ending="crash").write_logs(results, "C")
    document = json.loads(log.with_suffix(".json").read_text())
    document["events"] = [event for event in document["events"] if event["code"] != "X2"]
    document["summary"]["in_air"] = []
    forged = log.with_suffix(".json") if place == "in place" else results / place
    forged.parent.mkdir(exist_ok=True)
    forged.write_text(json.dumps(document))
    log.unlink()
    assert load_run(forged).verdict.valid
    places, provisional = ranks(results)
    assert provisional if place == "in place" else (places["C"], provisional) == (None, False)


def test_an_accepted_ledger_cannot_be_sent_again_with_more(results, judge_bag, tmp_path, command):
    theirs = judge_bag(tmp_path / "theirs")
    command("rule", theirs, "--deduct", 1, *WHY)
    inside = shutil.copytree(theirs.parent, results / "theirs")
    command("rule", inside / "rulings.jsonl", "--accept", *WHY)
    command("rule", inside / theirs.name, "void", *WHY)
    command("rule", theirs, "valid", "--reason", "We say so")
    shutil.copytree(theirs.parent, inside, dirs_exist_ok=True)
    assert ranks(results) == ({"A": 1, "B": 2, "C": None}, True)


def test_a_plan_makes_one_results_folder_of_several(results, judge_bag, command):
    log = judge_bag(results.parent / "day2")
    command("rule", log, "void", *WHY)
    command("plan", results.parent)
    command("rule", judge_bag(results.parent / "again"), "valid", *WHY)
    assert judge(log.with_suffix(".mcap")).verdict.valid
    assert ranks(results.parent) == ({"C": 1, "A": 2, "B": 3}, False)


def test_a_penalty_is_never_lost_in_silence(results, command):
    command("rule", results, "--team", "A", "void", *WHY)
    assert [row.rank for row in rank_folder(results).scenarios[0].standings] == [1, None]
    command("rule", log_of(results, "A"), "--team", "Aeras", *WHY)
    assert "No run has that team any more" in rank_folder(results).questions[0].text
    ledger = results / "rulings.jsonl"
    ledger.write_bytes(bytes(len(ledger.read_bytes())))
    assert "is no ledger" in command("rank", results, status=2)
    ledger.unlink()
    assert "rulings.jsonl: was missing" in command("rank", results)
