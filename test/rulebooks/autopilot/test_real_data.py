import csv
from dataclasses import asdict

import pytest

from icuas26_evaluation.rulebooks.autopilot.scoring import EpisodeEnd, score_episode, target_time
from support.paths import REAL_DATA, needs_real_data

pytestmark = needs_real_data
FOLDER = REAL_DATA / "autopilot"


def table(name):
    return list(csv.DictReader((FOLDER / name).read_text().splitlines()))


def test_every_value_of_the_reward_function():
    rows = table("scores.csv")
    assert len(rows) == 150
    for row in rows:
        outcome = row["failure_reason"]
        if row["success"] == "1" and outcome != "EVAL_ERROR":
            outcome = "OBSTACLE_COLLISION" if row["collision"] == "1" else "LANDED"
        target = target_time(float(row["distance"]), float(row["search_radius"]))
        clearance = float(row["min_clearance"]) if row["min_clearance"] else None
        ending = EpisodeEnd.TIMEOUT if outcome == "NONE" else EpisodeEnd(outcome)
        score = score_episode(
            ending, float(row["t"]), target, float(row["horizon"]), clearance, row["environment"]
        )
        ours = asdict(score) | {"target_time": target}
        assert ours == pytest.approx({key: float(row[key]) for key in ours}, abs=1e-9), row


def test_every_flight_ends_as_in_the_simulator(cli):
    rows = table("expected.csv")
    assert len(rows) == 9
    for row in rows:
        result = cli.json("autopilot", FOLDER / f"{row['flight']}.csv")
        assert (result["outcome"], result["time"]) == (row["outcome"], float(row["time"]))
        assert result["min_clearance"] == pytest.approx(float(row["min_clearance"]), abs=0.0012)
        assert result["score"] == pytest.approx(float(row["score"]), abs=2e-4)
