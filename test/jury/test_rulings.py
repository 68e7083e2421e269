"""`rule`, and what becomes of rulings when a flight is judged again."""

import json
import random
import shutil
from dataclasses import replace

import pytest

from icuas26_evaluation import judge, load_run
from icuas26_evaluation.judging.run_files import RunFiles
from icuas26_evaluation.jury.sync import sync
from icuas26_evaluation.ranking.standings import rank_folder
from support.commands import icuas26_eval, sync_script
from support.missions import BAG_EPOCH, mission, overheard, write_bag_of

CRASH = "UAVs ['cf_1'] have collided with an obstacle."


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    for seed, ending in enumerate(("home", "crash", "aloft")):
        mission(ending, noise=seed, ending=ending).write_logs(folder, ending)
    return folder


@pytest.fixture
def logs(originals, tmp_path):
    """By team: `home` is valid, `crash` is void and `aloft` is under review."""
    folder = shutil.copytree(originals, tmp_path / "results")
    return {path.name.split("_")[1]: path for path in folder.glob("*.json")}


def edit(log, strike="\0", add=None):
    text_log = log.with_suffix(".txt")
    lines = [line for line in text_log.read_text().splitlines() if strike not in line]
    text_log.write_text("\n".join([*lines, *filter(None, [add]), "# edited", ""]))
    return sync(text_log).run


def again(command, log, out, *words):
    """What `judge` printed for the log's recording, and the new log."""
    before = set(out.glob("*.json"))
    printed = command("judge", log.with_suffix(".mcap"), "--out", out, *words)
    (new,) = set(out.glob("*.json")) - before
    assert not sync(new.with_suffix(".txt")).changed
    return printed, new


def statuses(folder):
    return {
        entry.team: entry.status
        for table in rank_folder(folder).scenarios
        for entry in table.entries
    }


@pytest.mark.parametrize(
    ("team", "machine"), [("home", "valid"), ("crash", "void"), ("aloft", "review")]
)
@pytest.mark.parametrize(
    ("word", "status"), [("valid", "valid"), ("VOID", "void"), ("annul", "annulled")]
)
def test_a_ruling_sets_the_status_until_it_is_withdrawn(team, machine, word, status, logs, command):
    log, before = logs[team], json.loads(logs[team].read_text())
    assert "Reason: Seen on video" in command("rule", log, word, "--reason", "Seen on video")
    ruled = json.loads(log.read_text())
    assert (ruled["verdict"]["valid"], ruled["verdict"]["machine_status"]) == (
        status == "valid",
        machine,
    )
    assert (statuses(log.parent)[team], ruled["events"]) == (status, before["events"])
    assert [question.team for question in rank_folder(log.parent).questions] == ["aloft"] * (
        team != "aloft"
    )

    printed = command("rule", log, "--withdraw", 1, "--reason", "Wrong run")
    assert "Reason: Wrong run" in printed
    assert "Reason: Seen on video" in printed
    assert json.loads(log.read_text()) | {"jury": before["jury"]} == before


def test_deductions_add_up_after_the_factor_and_stop_at_zero(logs, command):
    def total():
        return rank_folder(logs["home"].parent).overall[0].total

    before = total()
    command("rule", logs["home"], "--deduct", "2,5", "--reason", "Late")
    command("rule", logs["home"], "valid", "--deduct", 1, "--reason", "Later")
    assert total() == pytest.approx(before - 3.5)
    command("rule", logs["home"], "--deduct", 500, "--reason", "A slip")
    assert (total(), load_run(logs["home"]).summary.score.total) == (0, 0)
    command("rule", logs["home"], "--withdraw", 3, "--reason", "It was a slip")
    assert total() == pytest.approx(before - 3.5)


def test_a_corrected_name_moves_the_run_and_keeps_the_old_one_on_record(logs, command):
    command(
        "rule", logs["home"], logs["aloft"], "--team", " Zagreb  1 ", "--reason", "Stale TEAM_NAME"
    )
    assert [standing.team for standing in rank_folder(logs["home"].parent).overall] == [
        "Zagreb 1",
        "crash",
    ]
    header = load_run(logs["home"]).header
    assert (header.team, header.entered_as) == ("Zagreb 1", "home")
    command("rule", logs["home"], "--withdraw", 1, "--reason", "No")
    assert load_run(logs["home"]).header.team == "home"


def test_editing_the_text_log_on_a_bare_python_keeps_the_decisions(logs, command):
    command("rule", logs["crash"], "--deduct", 1, "--team", "B", "--reason", "Late")
    text_log = logs["crash"].with_suffix(".txt")
    text_log.write_text(text_log.read_text() + "3.0: Network has reconnected.\n")
    assert "1 point is deducted; the team is B. Reason: Late" in sync_script(text_log).stdout
    run = load_run(logs["crash"])
    assert (run.header.team, run.summary.score.deduction, len(run.rulings)) == ("B", 1, 1)


def test_upholding_a_run_does_not_excuse_a_crash_that_is_found_later(logs, command):
    command("rule", logs["aloft"], "valid", "--reason", "It landed after the referee stopped")
    assert edit(logs["aloft"], add=f"5.0: {CRASH}").verdict.status == "void"
    assert "Ruling 1 no longer applies" in rank_folder(logs["aloft"].parent).notes[0]
    assert edit(logs["aloft"], strike="collided").verdict.status == "valid"


@pytest.mark.parametrize("out", ["results/judged", "results", "elsewhere/deep/down"])
def test_rulings_carry_over_when_all_recordings_are_judged_with_a_rule_changed(
    out, logs, tmp_path, command
):
    edit(logs["home"], add=f"5.0: {CRASH}")
    edit(logs["crash"], strike="crashed")
    command(
        "rule", logs["aloft"], "valid", "--deduct", 2, "--team", "C", "--reason", "Seen on video"
    )
    for log in logs.values():
        printed, new = again(command, log, tmp_path / out, "--set", "comm_range=60")
        assert f"Carried over 1 ruling, from {log.parent}" in printed
        old, new = load_run(log), load_run(new)
        assert (new.events, new.rulings, new.jury, new.verdict) == (
            old.events,
            old.rulings,
            old.jury,
            old.verdict,
        )
        assert (new.header.team, new.summary.score) == (old.header.team, old.summary.score)
    (what_if,) = rank_folder(tmp_path / out).what_ifs
    assert [(standing.team, standing.average) for standing in what_if.standings][-1] == (
        "home",
        None,
    )
    assert judge(logs["home"].with_suffix(".mcap")).verdict.status == "void"


def test_a_ruling_that_no_longer_applies_is_reported_and_kept_for_the_next_judging(
    text_log, tmp_path, command
):
    log = text_log.with_suffix(".json")
    edit(log, strike="battery")
    printed, new = again(command, log, tmp_path / "far/away/a", "--set", "min_battery=10")
    assert "No longer applies, as the machine does not make that call. Removed: " in printed
    assert "Carried over 1 ruling, of which 1 no longer applies" in printed
    assert "1 ruling no longer applies" in command("rank", new.parent)
    run = load_run(again(command, new, tmp_path / "far/off/b", "--set", "min_battery=20")[1])
    assert (run.rulings, run.jury.lapsed) == (load_run(log).rulings, ())


def test_a_crash_that_was_added_after_a_what_ifs_end_lapses(logs, tmp_path, command):
    edit(logs["home"], add=f"9.0: {CRASH}")
    printed, new = again(command, logs["home"], tmp_path / "j", "--set", "mission_timeout=3")
    assert "No longer applies, as this judging stops before then" in printed
    assert load_run(new).verdict.valid


def test_what_is_ruled_or_undone_in_any_log_of_a_flight_holds_in_the_ranking(
    logs, tmp_path, command
):
    live, folder = logs["home"], logs["home"].parent
    edit(live, add=f"5.0: {CRASH}")
    command("rule", live, "--deduct", 3, "--reason", "Late")
    _, copy = again(command, live, folder / "a/b/c")
    edit(copy, strike="collided")
    command("rule", copy, "--withdraw", 1, "--reason", "On time after all")
    (entry,) = (entry for entry in rank_folder(folder).scenarios[0].entries if entry.team == "home")
    assert (entry.path, entry.status, entry.run.summary.score.deduction) == (live, "valid", 0)
    edit(copy, add=f"6.0: {CRASH}")
    assert statuses(folder)["home"] == "void"


def test_one_touch_added_to_two_logs_of_a_flight_is_deducted_once(text_log, command):
    live = text_log.with_suffix(".json")
    _, copy = again(command, live, live.parent / "judged")
    touch = "UAVs ['cf_1', 'cf_2'] have touched each other."
    edit(live, add=f"2.0: {touch}")
    edit(copy, add=f"2.5: {touch}")
    assert len(rank_folder(live.parent).scenarios[0].entries[0].run.verdict.touches) == 1
    edit(copy, add=f"3.5: {touch}")
    assert len(rank_folder(live.parent).scenarios[0].entries[0].run.verdict.touches) == 2


def test_corrections_reach_the_bag_of_the_flight_on_its_own_clock(tmp_path, command):
    flight = mission(noise=1, hover=12, ending="crash")
    live = overheard(flight).write_logs(tmp_path, "live", BAG_EPOCH).with_suffix(".json")
    edit(live, strike="crashed", add="9.00: Network has disconnected. Info: AGV disconnected.")
    bag = write_bag_of(flight, tmp_path / "bag", start=5.0)
    command("judge", bag, "--world", "pillars_1", "--set", "team_name=A", "--out", tmp_path / "j")
    run = load_run(next(tmp_path.glob("j/*.json")))
    assert (run.rulings[0].action, run.rulings[0].line[:5]) == ("added", "4.00:")
    assert (len(run.rulings), run.verdict.reasons, run.verdict.machine_status) == (2, (), "void")


def test_edits_that_cannot_be_carried_over_are_pointed_out(logs, tmp_path, command):
    logs["home"].with_suffix(".txt").write_text(f"5.0: {CRASH}\n")
    assert (
        "edits that are not synced are not carried over"
        in again(command, logs["home"], tmp_path / "j")[0]
    )


@pytest.mark.parametrize("seed", range(5))
def test_any_corrections_survive_judging_twice_over(seed, text_log, tmp_path, command):
    chance, lines = random.Random(seed), text_log.read_text().splitlines()
    for index in chance.sample(range(len(lines)), 5):
        moved = f"{chance.uniform(0, 9):.2f}:{lines[index].partition(':')[2]}"
        lines[index] = chance.choice(["#", moved, f"{lines[index]}\n{moved}"])
    text_log.write_text("\n".join([*lines, "#"]))
    corrected, log = sync(text_log).run, text_log.with_suffix(".json")
    for out in ("one/a", "two/b"):
        _, log = again(command, log, tmp_path / out)
    run = load_run(log)
    assert (run.rulings, run.jury, run.verdict) == (
        corrected.rulings,
        corrected.jury,
        corrected.verdict,
    )
    assert (sorted(map(str, run.events)), run.summary) == (
        sorted(map(str, corrected.events)),
        corrected.summary,
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["valid"], "--reason"),
        (["valid", "--reason", " "], "--reason"),
        (["--reason", "x"], "nothing to rule"),
        (["valid", "void", "--reason", "x"], "at most one"),
        (["invalid", "--reason", "x"], "'invalid' is not one of"),
        (["--deduct", "-3", "--reason", "x"], "--deduct"),
        (["--deduct", "nan", "--reason", "x"], "--deduct"),
        (["--team", "", "--reason", "x"], "--team"),
        (["--withdraw", "1", "--reason", "x"], "has no ruling 1"),
        (["missing.json", "void", "--reason", "x"], "missing.json: cannot be read"),
        (["log.txt", "void", "--reason", "x"], "give the JSON log, log.json"),
    ],
)
def test_a_bad_ruling_is_refused_and_changes_nothing(words, message, logs):
    before = logs["home"].read_bytes()
    result = icuas26_eval("rule", logs["home"], *words)
    assert (result.returncode, logs["home"].read_bytes()) == (2, before)
    assert message in result.stderr.splitlines()[-1]


def test_two_logs_of_one_flight_are_ruled_on_once_and_cannot_both_be_adopted(logs, command):
    live, folder = logs["home"], logs["home"].parent
    _, what_if = again(command, live, folder / "judged", "--set", "comm_range=60")
    assert "adopt one of them" in command(
        "rule", live, what_if, "--adopt", "--reason", "x", status=2
    )
    command("rule", what_if, live, live, "--deduct", 1, "--reason", "x")
    assert rank_folder(folder).scenarios[0].entries[0].run.summary.score.deduction == 1


def test_a_cut_log_cannot_be_upheld(logs, command):
    logs["home"].write_text(logs["home"].read_text()[:-900])
    assert "is cut short" in command("rule", logs["home"], "valid", "--reason", "x", status=2)


def test_a_run_that_is_still_being_judged_takes_no_ruling(tmp_path, command):
    flight = mission()
    settings = replace(flight.settings, results_dir=str(tmp_path))
    header = replace(flight.run.header, flight="live")
    files = RunFiles(header, settings, flight.files, flight.logger)
    files.add(None, list(flight.logger.events))
    files.save(json_too=True)
    log, text_log = files.paths["JSON log"], files.paths["Text log"]
    assert "still being judged" in command("rule", log, "void", "--reason", "x", status=2)
    assert "still being judged" in sync_script(text_log).stderr
    files.close()
    assert "Verdict: VOID" in command("rule", log, "void", "--reason", "x")
