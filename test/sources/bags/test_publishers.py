"""A team that publishes on the simulator's topics, or reports on a topic of its own."""

import numpy as np
import pytest

from icuas26_evaluation import judge
from support import bags

SECONDS = 16


def times(rate, start=0.0):
    return np.arange(start, SECONDS, 1 / rate).tolist()


def flight(rate=1.0):
    """A hop in the base beside the AGV, in a simulator that runs at this rate."""
    for at in times(10):
        height = np.interp(at, (1, 3, 13, 15), (0.02, 1, 1, 0.02))
        yield bags.pose(at, "cf_1", (0.3, 0.3, height))
        yield bags.agv(at, (2, 0, 0.5))
    for at in times(50):
        yield bags.battery(at, "cf_1", 90 - at, stamp=(5 + at) * rate)
        yield bags.clock(at, (5 + at) * rate)


@pytest.fixture
def judged(tmp_path):
    def judged(*messages):
        return judge(bags.write_bag(tmp_path / "bag", sorted(messages)), world="empty")

    return judged


INTRUDERS = {
    "fast stamps": lambda at: bags.battery(at, "cf_1", 90 - at, stamp=10 * at - 35),
    "no stamps": lambda at: bags.battery(at, "cf_1", 90 - at),
    "fast clock": lambda at: bags.clock(at, 3 * at - 5),
    "empty battery": lambda at: bags.battery(at, "cf_1", 0, stamp=5 + at),
    "pose": lambda at: bags.pose(at, "cf_1", (0.3, 2, 1)),
    "pose in a frame": lambda at: bags.pose(at, "cf_1", (0.3, 2, 1), "map"),
    "AGV": lambda at: bags.agv(at, (0, 0, 0.5)),
}


@pytest.mark.parametrize("rate", [4, 170])
@pytest.mark.parametrize("intruder", INTRUDERS)
def test_a_second_publisher_gains_no_time_and_voids_nothing(judged, intruder, rate):
    run = judged(*flight(), *map(INTRUDERS[intruder], times(rate, start=5.001)))
    assert run.verdict.status == "review"
    assert "two publishers" in run.verdict.unseen[0].message
    assert run.summary.duration == pytest.approx(SECONDS, abs=1)


@pytest.mark.parametrize("rate", [0.5, 3])
def test_one_publisher_sets_the_pace(judged, rate):
    run = judged(*flight(rate))
    assert run.verdict.status == "valid"
    assert run.summary.duration == pytest.approx(SECONDS * rate, abs=1)


def test_a_second_bridge_and_bad_readings_are_no_intruders(judged):
    copies = [sent._replace(time=sent.time + 0.03) for sent in flight()]
    unknown = [bags.battery(at, "cf_1", -1, stamp=5 + at) for at in times(3)]
    occluded = [bags.pose(at, "cf_1", (0, 0, 0), orientation=(0, 0, 0, 0)) for at in times(4)]
    assert judged(*flight(), *copies, *unknown, *occluded).verdict.status == "valid"


def test_reports_on_another_topic_reach_the_verdict(judged):
    run = judged(*flight(), bags.report(6, 1, (0, 0, 1))._replace(topic="/cf_1/target_found"))
    assert any("/cf_1/target_found" in line for line in run.verdict.unchecked)
