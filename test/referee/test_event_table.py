"""The one table of events: adding a row, knowing an event's row, and what its evidence holds."""

import json
import subprocess
import sys
from string import Formatter
from textwrap import indent

import pytest

from icuas26_evaluation import load_run
from icuas26_evaluation.common.codec import decode, encode
from icuas26_evaluation.record.events import Event, Kind
from icuas26_evaluation.record.evidence import (
    Evidence,
    GlitchFinding,
    LinkFinding,
    MarkerFinding,
    PlaceFinding,
)
from icuas26_evaluation.record.text_log import Names, parse_line
from support.flights import eventful_flight
from support.manual import DOCS, blocks
from support.paths import REPO

NAMES = Names(("cf_1", "cf_2"))
WITH_INSERTIONS = """
import json, runpy, sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

insertions, unchanged = json.loads(sys.argv[1]), SourceFileLoader.get_code

def with_insertions(loader, name):
    if name not in insertions:
        return unchanged(loader, name)
    source = loader.get_source(name)
    for line, addition in insertions[name].items():
        assert source.count(line) == 1, line
        source = source.replace(line, addition + line)
    return compile(source, loader.path, "exec")

SourceFileLoader.get_code = with_insertions
from icuas26_evaluation.cli.main import main
from support.flights import airborne

exec(sys.argv[2])
test_a_high_flight_is_warned_of_once()

flight = airborne(world="empty")
flight.fly(cf_1=(0, 0, 5))
text_log = flight.write_logs(Path(sys.argv[3], "live"))
assert main(["judge", str(text_log.with_suffix(".mcap")), "--out", sys.argv[3] + "/again"]) == 0
text_log.write_text(text_log.read_text() + "2.5: CF1: high flight (4,5 m)\\n")
sys.argv = ["../scripts/sync_json_from_txt.py", str(text_log)]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.slow
def test_following_the_page_on_adding_a_call_gives_a_call_that_is_judged_and_corrected(tmp_path):
    page = blocks(DOCS / "how-to/add-a-call.md")
    row, state, rule, test = (block.text for block in page if block.language == "python")
    insertions = {
        "icuas26_evaluation.record.events": {"    RECALL_RAISED = ": indent(row, " " * 4)},
        "icuas26_evaluation.referee.uav.bounds": {
            "        self._queue = queue\n": indent(state, " " * 8),
            "        x, y, z = pose\n": indent(rule, " " * 8),
        },
    }
    command = [sys.executable, "-c", WITH_INSERTIONS, json.dumps(insertions), test, str(tmp_path)]
    subprocess.run(command, cwd=REPO / "test", check=True)

    def warnings(folder):
        (log,) = folder.glob("*.json")
        return [event.message for event in load_run(log).events if event.code == "W1"]

    assert warnings(tmp_path / "again") == ["cf_1: High flight (4.0 m)"]
    assert warnings(tmp_path / "live") == ["cf_1: High flight (4.5 m)", "cf_1: High flight (4.0 m)"]


@pytest.mark.parametrize("kind", Kind, ids=lambda kind: kind.name)
def test_an_event_knows_its_row_also_when_it_is_loaded(kind):
    lists = {"agents": ["cf_1"], "names": ["cf_1"], "position": [1.0, 2.0, 3.0]}
    values = {
        name: 7 if format_spec else lists.get(name, "cf_1")
        for _, name, format_spec, _ in Formatter().parse(kind.template)
        if name
    }
    event = kind.event(1.0, Evidence(), **values | {"platform_marker_id": 7})
    assert decode(Event, encode(event), "event").kind is event.kind is kind


def test_the_older_wording_of_b3_is_kept_and_is_the_same_call():
    line = "1.00: UAVs ['cf_1'] landed outside the charging area."
    event = parse_line(line, NAMES)
    assert (event.line, event.kind) == (line, Kind.LANDED_OUTSIDE)


@pytest.mark.parametrize(
    "message",
    [
        "Target marker ID 3 found at [1, 2, 3]. Distance from GT: {:e}.",
        "Target marker ID {} found at [1, 2, 3]. Distance from GT: 0.1.",
        "UAV cf_1 landed on landing platform (marker ID -{}).",
        "UAVs [{}] have breached the minimum battery threshold.",
    ],
)
def test_a_typed_number_is_refused_at_once_unless_the_json_log_can_hold_it(message):
    event = parse_line("1.0: " + message.format(9 * 10**18), Names(()))
    assert decode(Event, encode(event), "event") == event
    with pytest.raises(ValueError, match="too large a number"):
        parse_line("1.0: " + message.format(10**19), Names(()))


def test_findings_keep_their_class_in_a_log_and_answer_to_every_key(tmp_path):
    flight = eventful_flight()
    events = load_run(flight.write_logs(tmp_path).with_suffix(".json")).events
    assert events == flight.run.events
    findings = {event.code: event.evidence.findings[0] for event in events}
    classes = [type(findings[code]) for code in ("C2", "A1", "X1", "M2")]
    assert classes == [LinkFinding, MarkerFinding, GlitchFinding, PlaceFinding]
    assert (findings["T1"].measured, findings["T1"].link, findings["C2"].pad) == (19.0, None, None)
    assert not hasattr(findings["T1"], "colour")
