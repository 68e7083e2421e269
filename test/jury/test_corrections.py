import json
import random
import re
from string import Formatter

import pytest

from icuas26_evaluation.common.codec import encode
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.jury.sync import sync
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Evidence
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.text_log import Names, parse_line
from support.commands import sync_script
from support.flights import airborne
from support.logs import line_of

CRASH = "UAVs ['cf_1'] have collided with an obstacle."


def document(text_log):
    return json.loads(text_log.with_suffix(".json").read_text())


def strike(text_log, *words):
    lines = text_log.read_text().splitlines(keepends=True)
    text_log.write_text("".join(line for line in lines if not any(word in line for word in words)))


def append(text_log, line):
    text_log.write_text(text_log.read_text() + line + "\n", encoding="utf-8")


def test_an_untouched_log_changes_nothing(text_log):
    before = text_log.with_suffix(".json").stat()
    result = sync_script(text_log)
    assert (result.returncode, result.stderr) == (0, "")
    after = text_log.with_suffix(".json").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_striking_calls_updates_verdict_and_score_and_putting_them_back_restores_the_log(text_log):
    original_text, original = text_log.read_text(), document(text_log)
    strike(text_log, "collided", "battery", "Decoy")
    assert "Verdict: VALID" in sync_script(text_log).stdout
    corrected = document(text_log)
    struck = [event for event in original["events"] if event["code"] in ("X1", "T1", "A3")]
    assert [(ruling["action"], ruling["original"]) for ruling in corrected["rulings"]] == [
        ("removed", e) for e in struck
    ]
    assert corrected["events"] == [event for event in original["events"] if event not in struck]
    assert corrected["summary"]["score"]["total"] == original["summary"]["score"]["total"]
    assert not sync(text_log).changed
    text_log.write_text(original_text)
    sync(text_log)
    restored = document(text_log)
    assert [withdrawal["ruling"] for withdrawal in restored["jury"]["withdrawn"]] == corrected[
        "rulings"
    ]
    assert restored | {"jury": original["jury"]} == original


def test_striking_an_outage_gives_the_time_back(text_log):
    assert document(text_log)["summary"]["connectivity"]["connected_share"] < 1
    strike(text_log, "disconnected")
    summary = encode(sync(text_log).run.summary)
    assert summary["connectivity"]["connected_share"] == 1
    assert summary["connectivity"]["agv_connected_time"] == summary["duration"]


def test_an_added_crash_is_sorted_in_and_voids_the_run(tmp_path):
    flight = airborne()
    flight.land()
    text_log = flight.write_logs(tmp_path)
    append(text_log, f"2.5: {CRASH}.")
    log = sync(text_log).run
    assert [event.code for event in log.events] == ["B2", "X1", "B1"]
    assert [(reason.code, reason.timestamp) for reason in log.verdict.reasons] == [("X1", 2.5)]
    assert [(ruling.action, ruling.original, ruling.event) for ruling in log.rulings] == [
        ("added", None, log.events[1])
    ]


def test_edits_keep_the_machines_call_however_often_they_change(text_log):
    (call,) = (event for event in document(text_log)["events"] if event["code"] == "X1")
    edits = [(f"{call['timestamp'] - 1:.2f}: {CRASH}", True), (f"1.00: {CRASH}", False)]
    edits += [(line_of(call).replace("cf_1", "cf_2"), False)]
    for line, keeps_evidence in edits:
        strike(text_log, "collided")
        append(text_log, line)
        (ruling,) = encode(sync(text_log).run.rulings)
        assert (ruling["action"], ruling["original"], line_of(ruling["event"])) == (
            "edited",
            call,
            line,
        )
        assert ("findings" in ruling["event"]["evidence"]) == keeps_evidence


def test_a_struck_x1_takes_its_touch_along_and_leaves_a_later_crash(tmp_path):
    flight = airborne()
    for goal in [(3.9, 0, 1), (2, 0, 1), (4.2, 1, 1)]:
        flight.fly(cf_1=goal)
    flight.wait(0.2)
    text_log = flight.write_logs(tmp_path)
    assert len(sync(text_log).run.verdict.touches) == 1
    strike(text_log, "collided")
    verdict = sync(text_log).run.verdict
    assert (verdict.touches, [reason.code for reason in verdict.reasons]) == ((), ["X2"])
    assert "in the run was 0.000 m" in " ".join(verdict.notes)


@pytest.mark.parametrize(
    ("line", "status", "touches"),
    [
        ("UAVs ['cf_1'] have crashed.", "void", 0),
        ("uavs [cf1, cf2] have touched each other", "valid", 1),
    ],
)
def test_the_new_calls_can_be_added_by_hand(line, status, touches, tmp_path):
    flight = airborne(2)
    flight.land()
    text_log = flight.write_logs(tmp_path)
    append(text_log, f"2.5: {line}")
    verdict = sync(text_log).run.verdict
    assert (verdict.status, len(verdict.touches)) == (status, touches)


def test_a_time_far_beyond_the_run_is_refused(text_log):
    before = document(text_log)
    append(text_log, f"2384: {CRASH}")
    with pytest.raises(InputError, match=r"the run stopped at .* 2384\.00: UAVs"):
        sync(text_log)
    assert document(text_log) == before


def test_nothing_counts_after_an_ending_that_was_added_by_hand(text_log):
    append(text_log, "1.0: Mission done received, all UAVs in base, ending run.")
    log = sync(text_log).run
    assert (log.summary.duration, log.verdict.valid, log.summary.markers.targets_found) == (
        1,
        True,
        (),
    )
    assert "do not count" in log.verdict.notes[0]


RESAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "curly quotes": lambda text: re.sub(r"'(\w+)'", "\u2018\\1\u2019", text),
    "double quotes": lambda text: text.replace("'", '"'),
    "stray spaces": lambda text: (
        "  " + text.replace(" ", " \u00a0").replace("\n", " \t\n\n ").replace(":", " :")
    ),
    "decimal commas": lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text),
    "no full stops": lambda text: text.replace(".\n", "\n").rstrip(),
    "upper case": str.upper,
    "comments": lambda text: "# Reviewed on Monday\n" + text,
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_log_saved_another_way_is_untouched(text_log, form):
    text_log.write_bytes(RESAVED[form](text_log.read_text()).encode())
    assert not sync(text_log).changed


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("3.0: cf_1 blew up", "none of the referee's messages"),
        (CRASH, "expected seconds"),
        (f"1:23: {CRASH}", "expected seconds"),
        ("4: Target marker ID 2 found at [1, 1, 1]. Distance from GT: 1e19.", ""),
        (f"-4: {CRASH}", "no time in the run"),
        (f"1,234: {CRASH}", "ambiguous"),
        (f"4: {CRASH.replace('cf_1', 'cf_9')}", "no UAV cf_9"),
        (f"4: {CRASH.replace('cf_1', '')}", "names no UAV"),
    ],
)
def test_an_unreadable_line_is_reported_by_number_and_the_json_stays(text_log, line, cause):
    before = text_log.with_suffix(".json").read_bytes()
    strike(text_log, "battery")
    append(text_log, line)
    result = sync_script(text_log)
    assert result.returncode == 2
    assert re.search(f"line {len(text_log.read_text().splitlines())}: .*{cause}", result.stderr)
    assert text_log.with_suffix(".json").read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_a_clear_error(text_log, encoding):
    text_log.write_bytes(text_log.read_text().replace("'", "\u2019").encode(encoding))
    with pytest.raises(InputError, match="not UTF-8"):
        sync(text_log)


def test_a_text_log_of_the_original_package_gets_a_json_log(tmp_path):
    text_log = tmp_path / "log_aeras_icuas26_1_5_70.0.txt"
    text_log.write_text(
        "0.23: UAVs ['cf_1'] left the base.\n"
        "0.23: UAVs ['cf_1'] landed outside the charging area.\n"
    )
    log = sync(text_log).run
    assert ([event.code for event in log.events], log.rulings, log.verdict.valid) == (
        ["B2", "B3"],
        (),
        False,
    )
    strike(text_log, "outside")
    assert sync(text_log).run.verdict.valid


@pytest.mark.parametrize("kind", Kind, ids=lambda kind: kind.code)
def test_text_to_json_to_text_is_the_identity(kind):
    chance, uavs = random.Random(kind.template), ["cf_1", "cf_12", "cf231"]
    for _ in range(30):
        some = chance.sample(uavs, chance.randint(1, 3))
        values = {
            name: round(chance.uniform(0, 99), 1)
            for name in ("distance", "seconds", "minutes", "speed")
        }
        values |= {
            "uav": some[0],
            "other": some[-1],
            "agent": chance.choice([*uavs, "AGV"]),
            "count": 1024,
            "topic": chance.choice([f"/{some[0]}/battery_status", "/clock"]),
        }
        values |= {
            "agents": [1, 231] if kind.code == "T1" else some,
            "names": [*some, "AGV", "base"][chance.randrange(3) :],
        }
        values |= {
            "aruco_id": chance.randint(-(2**63), 2**63),
            "platform_marker_id": chance.choice([None, 15]),
        }
        values["position"] = [
            round(chance.uniform(-1, 1) * 10 ** chance.randint(-3, 5), 3) for _ in range(3)
        ]
        fields = {name: values[name] for _, name, _, _ in Formatter().parse(kind.template) if name}
        event = kind.event(chance.uniform(0, 3600), Evidence(), **fields)
        assert parse_line(event.line, Names(uavs)) == event


def test_a_text_log_cut_inside_a_line_strikes_nothing(text_log):
    whole = text_log.read_bytes()
    for length in random.Random(1).sample(range(1, len(whole)), 150):
        text_log.write_bytes(whole[:length])
        if b"\n" not in whole[length - 1 : length + 2]:
            assert not sync(text_log).changed


def test_a_json_log_cut_at_any_byte_holds_what_came_before_and_is_rebuilt(text_log):
    path = text_log.with_suffix(".json")
    whole, original = path.read_bytes(), document(text_log)["events"]
    for length in range(whole.index(b'"events"'), len(whole), 53):
        path.write_bytes(whole[:length])
        complete = sum(json.dumps(event).encode() in whole[:length] for event in original)
        assert encode(load_run(path).events) == original[:complete]
        log = sync(text_log).run
        assert ([event.line for event in log.events], log.rulings) == (
            list(map(line_of, original)),
            (),
        )


@pytest.mark.parametrize("suffix", [".txt", ".json"])
def test_fuzzed_logs_give_a_result_or_a_clear_error(text_log, suffix):
    files = {path: path.read_bytes() for path in (text_log, text_log.with_suffix(".json"))}
    chance, outcomes = random.Random(2), set()
    tokens = re.findall(rb'"[^"]*"|[\w.]+|.', files[text_log.with_suffix(suffix)], re.DOTALL)
    for _ in range(400):
        for path, data in files.items():
            path.write_bytes(data)
        spoilt = list(tokens)
        junk = [
            b"null",
            b"[]",
            b"{}",
            b"-1",
            b"1e999",
            b"NaN",
            b'"x"',
            b"\xff",
            b"",
            b"9" * 5000,
            chance.choice(tokens),
        ]
        spoilt[chance.choice([i for i, token in enumerate(tokens) if len(token) > 1])] = (
            chance.choice(junk)
        )
        text_log.with_suffix(suffix).write_bytes(b"".join(spoilt))
        try:
            outcomes.add(type(sync(text_log).run.verdict.valid))
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {bool, InputError}


@pytest.mark.parametrize("kept", [0, 3])
def test_a_text_log_that_stops_at_a_lines_end_is_not_taken_as_struck_unless_it_says_so(
    text_log, kept
):
    text_log.write_text("".join(text_log.read_text().splitlines(keepends=True)[:kept]))
    with pytest.raises(InputError, match="as if cut short"):
        sync(text_log)
    append(text_log, "# the rest is struck")
    assert len(sync(text_log).run.events) == kept


def test_lines_that_look_like_slips_are_pointed_out(text_log):
    append(text_log, f"23.84: {CRASH}")
    append(text_log, "2: Target marker ID 55 found at [1, 1, 1]. Distance from GT: 0.1")
    assert [remark.split(":")[0][:34] for remark in sync(text_log).remarks] == [
        "Check this line, as the world has ",
        "Check this line, as the run stoppe",
    ]


@pytest.mark.parametrize("path", [".", "", "missing.txt"])
def test_a_path_that_is_no_log_exits_2(path):
    result = sync_script(path)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
