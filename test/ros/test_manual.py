"""The manual's pages that start nodes."""

import json

import pytest

from icuas26_evaluation.practice.simulation.commander import Problem
from support.manual import DOCS, blocks, follow

pytestmark = pytest.mark.realtime
DECOY_IN_SIGHT = 29


def log_in(ros):
    (path,) = ros.results.glob("log_*.json")
    return json.loads(path.read_text())


def test_the_teams_tutorial_gives_a_valid_run_that_is_logged_as_practice(ros):
    output = follow(DOCS / "tutorials/team.md", ros.folder, ros.environment)
    log = log_in(ros)
    assert (log["verdict"]["status"], log["summary"]["ended_by"]) == ("valid", "M2")
    (report,) = log["summary"]["markers"]["decoys_reported"]
    assert (report["id"], report["error"] < 0.3) == (DECOY_IN_SIGHT, True)
    practice = log["run"]["practice"]
    assert (practice["seed"], practice["settings"]["speed"]) == (7, 5)
    assert [problem for problem in Problem if problem.value in output] == []
    assert "Traceback" not in output


def test_the_pilot_flies_the_algorithm_of_the_other_page(ros):
    hover = blocks(DOCS / "how-to/algorithm.md")[0]
    (ros.folder / hover.tags["file"]).write_text(hover.text)
    follow(DOCS / "how-to/pilot.md", ros.folder, ros.environment)
    assert log_in(ros)["summary"]["ended_by"] == "M2"
