import json
import math
import random
import re

import pytest

from icuas26_evaluation.common.codec import encode
from support.flights import Flight, airborne, eventful_flight


def test_time_zero_is_when_every_uav_has_been_heard_and_earlier_news_is_kept():
    flight = Flight(2)
    flight.silent, flight.battery["cf_1"] = {"cf_2"}, 10.0
    flight.report(3, (4.0, 0.0, 1.0))
    flight.wait(30)
    assert (flight.events, flight.replay.logger.unheard_uavs) == ([], ["cf_2"])
    flight.silent = set()
    flight.wait(2)
    flight.climb(1.0)
    assert [(e["code"], round(e["timestamp"])) for e in flight.events] == [
        ("T1", 0),
        ("A1", 0),
        ("B2", 2),
    ]


def test_the_first_take_off_is_time_zero_and_an_unheard_uav_is_no_node():
    flight = Flight(2, comm_range=2.0)
    del flight.at["cf_2"], flight.battery["cf_1"]
    flight.wait(30)
    flight.climb(1.0, "cf_1")
    flight.wait(30)
    assert [(e["timestamp"], e["message"]) for e in flight.events] == [
        (0.0, "UAVs ['cf_1'] left the base."),
        (2.2, "cf_2: Pose timeout (2.2s)"),
    ]
    assert flight.only("W1").keys() == {"timestamp", "type", "code", "message", "evidence"}
    never_heard = {
        "The AGV was never heard.",
        "cf_2 was never heard.",
        "The battery of cf_1 was never heard.",
    }
    assert never_heard <= set(flight.verdict["unchecked"])
    flight.land("cf_1")
    assert flight.verdict["valid"]


def test_joining_a_flight_waits_for_the_relay_to_be_heard():
    flight = Flight(2, comm_range=4.0)
    flight.at, flight.silent = {"cf_1": (0, 6, 1), "cf_2": (0, 3, 1)}, {"cf_2"}
    flight.wait(1)
    flight.silent = set()
    flight.wait(3)
    assert flight.codes == []


@pytest.mark.parametrize("mode", ["sim", "hardware"])
@pytest.mark.parametrize("agent", ["cf_1", "AGV"])
def test_one_warning_per_episode_of_silence(agent, mode):
    flight = Flight(mode=mode)
    flight.at["AGV"] = (0, 3, 0.5)
    for seconds in (1.6, 10, 10):
        flight.silent = set()
        flight.wait(1)
        flight.silent = {agent}
        flight.wait(seconds)
    assert [message.split(" (")[0] for message in flight.messages] == [f"{agent}: Pose timeout"] * 2


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 1e30])
def test_unusable_values_are_dropped_and_reported_once(value):
    flight = airborne()
    flight.at["AGV"] = (0, 3, 0.5)
    good = dict(flight.at)
    for _ in range(5):
        flight.at, flight.battery["cf_1"] = {"cf_1": (value, 0, 1), "AGV": (0, 0, value)}, -value
        flight.report(3, (0.0, value, 0.0))
        flight.emit()
        flight.at, flight.battery["cf_1"] = dict(good), 90.0
        flight.emit()
    assert flight.codes == ["W1"] * 4
    json.dumps([flight.events, flight.summary], allow_nan=False)


def test_a_pause_of_the_machine_is_a_logged_gap_and_causes_nothing_else():
    flight = airborne(2, comm_range=4.0, disconnection_timeout=8.0, mode="hardware")
    flight.cameras, flight.at["AGV"] = {"cf_1"}, (0, 9, 0.5)
    flight.fly(0.5, cf_1=(-2, 0.5, 0.2))
    flight.pause_machine(5)
    flight.tick()
    flight.fly(0.5, cf_1=(-2.5, 0.5, 0.2))
    flight.at["AGV"] = (0, 2, 0.5)
    flight.wait(0.4)
    assert flight.codes == ["C2", "W1", "C3"]
    assert re.fullmatch(r"Referee: Gap in judging \(5\.\ds\)", flight.only("W1")["message"])
    assert flight.summary["connectivity"]["longest_outage"] < 5
    assert any("not judged in full" in note for note in flight.verdict["unchecked"])


def test_a_restart_of_the_evaluator_is_a_gap_in_which_reports_still_count():
    flight = Flight(3, comm_range=4.0)
    flight.at |= {"cf_2": (0, 3, 0.02), "cf_3": (0, 6, 1), "AGV": (0, 9, 0.5)}
    flight.wait(1)
    flight.silent = {"cf_2"}  # parked, and a relay
    flight.wait(3)
    flight.answering = False
    flight.wait(2)
    flight.report(3, (4.0, 0.0, 1.0))
    flight.wait(2)
    flight.answering, flight.fresh, flight.silent = (
        True,
        True,
        {"cf_2", "cf_3"},
    )  # discovery takes its time
    flight.wait(4)
    flight.silent = {"cf_2"}
    flight.wait(4)
    assert [message.split(" (")[0] for message in flight.messages if "marker" not in message] == [
        "cf_2: Pose timeout",
        "Referee: Edge evaluator not answering, judging paused",
        "Referee: Gap in judging",
    ]
    assert flight.codes == ["W1", "W1", "A1", "W1"]
    assert flight.summary["gaps"] == [[3.8, 12.0]]


def test_the_mission_times_out_with_no_evaluator():
    flight = airborne(mission_timeout=10.0)
    flight.answering = False
    flight.wait(10)
    assert flight.codes == ["W1", "M1"]
    assert flight.summary["connectivity"]["judged_time"] < 3


@pytest.mark.parametrize("seed", range(5))
def test_renaming_uavs_only_renames_events(seed):
    numbers = random.Random(seed).sample(range(300, 900), 2)
    names = tuple(f"drone{number}" for number in numbers)
    original, renamed = (
        eventful_flight(),
        Flight(2, world="pillars_1", comm_range=4.0, uav_names=names),
    )
    events = [event for tick in original.ticks for event in renamed.replay.step(tick)]
    expected = json.dumps(original.events).replace("cf_1", names[0]).replace("cf_2", names[1])
    assert json.dumps(encode(events)) == expected.replace("[2]", f"[{numbers[1]}]")
    assert {"T1", "X1", "C2", "B1"} <= set(original.codes)


def test_a_gap_that_never_closes_is_counted_once():
    flight = airborne()
    flight.wait(10)
    flight.fresh = True
    flight.wait(0.2)
    flight.answering = False
    flight.wait(20)
    flight.stop()
    ((start, end),) = flight.summary["gaps"]
    assert (flight.summary["connectivity"]["judged_time"], end) == (
        start,
        flight.summary["duration"],
    )


def test_the_verdict_lists_each_blind_spot():
    flight = Flight(4)
    flight.at |= {"cf_2": (0, 3, 1), "cf_3": (0, 5, 0.02), "cf_4": (0, 12, 1), "AGV": (0, 2, 0.5)}
    flight.wait(1)
    level = flight.battery.pop("cf_2")
    for step in range(200):
        flight.silent = {"cf_1", "AGV"} | ({"cf_4"} if step % 5 else set())
        flight.emit()
    flight.silent, flight.battery["cf_2"] = set(), level
    flight.wait(1)
    assert [re.sub(r"\d+(\.\d s|%)", "N", note) for note in flight.verdict["unchecked"]] == [
        "The AGV was silent for N past the timeout, and taken to stand still.",
        "cf_1 was silent at rest for N past the timeout, and taken to stay put.",
        "cf_2 was already in the air when first heard.",
        "The battery of cf_2 was unheard for over N.",
        "cf_3 was already on the ground outside the base when first heard.",
        "cf_4 was already in the air when first heard.",
        "cf_4 was already out of bounds when first heard.",
        "For N of the poses of cf_4, the path from the one before is unknown.",
    ]


def test_a_clean_run_has_no_blind_spot():
    flight = Flight()
    flight.at["AGV"] = (0, 2, 0.5)
    flight.wait(1)
    flight.climb(1.0)
    flight.mission_done()
    flight.land()
    assert (flight.verdict["unchecked"], flight.verdict["notes"]) == ([], [])
