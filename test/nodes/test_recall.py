import math
import random
from itertools import pairwise

import numpy as np
import pytest

from icuas26_evaluation.nodes.safety.recall import Recall
from support.paths import REAL_DATA, needs_real_data


def flags(readings):
    recall, states = Recall(3.1, 3.9), []
    for uav, voltage in readings:
        recall.hear(uav, float(np.float32(voltage)))
        states.append(recall.active)
    return states


def flags_of_one(*voltages):
    return flags(("cf_1", voltage) for voltage in voltages)


def test_it_rises_at_the_first_low_reading_and_outlasts_the_rebound():
    assert flags_of_one(3.4, 3.09, 3.2, 3.05, 3.7, 3.89, 4.1) == [
        False,
        True,
        True,
        True,
        True,
        True,
        False,
    ]


def test_readings_on_the_thresholds_survive_float32():
    assert flags_of_one(3.1, 3.099, 3.9) == [False, True, False]


def test_every_low_uav_must_be_fresh_and_the_others_need_not():
    readings = [
        ("cf_3", 3.5),
        ("cf_1", 3.0),
        ("cf_2", 3.0),
        ("cf_3", 4.2),
        ("cf_3", 3.5),
        ("cf_1", 4.0),
        ("cf_2", 4.0),
    ]
    assert flags(readings) == [False, True, True, True, True, True, False]


@pytest.mark.parametrize("nothing", [0.0, -1.0, math.nan, math.inf, -math.inf, 1e30])
def test_what_is_no_reading_changes_nothing(nothing):
    assert flags_of_one(nothing, 3.0, nothing) == [False, True, True]


@pytest.mark.parametrize("seed", range(10))
def test_the_flag_is_up_exactly_while_some_uav_was_last_decisively_low(seed):
    chance = random.Random(seed)
    readings = [
        (chance.choice("abc"), chance.choice([0, 2.8, 3.3, 3.8, 4.0, 4.2, 4.2])) for _ in range(100)
    ]
    for count, flag in enumerate(flags(readings), start=1):
        last = {uav: voltage for uav, voltage in readings[:count] if voltage in (2.8, 4.0, 4.2)}
        assert flag == (2.8 in last.values())


def low_recall():
    recall = Recall(3.1, 3.9)
    recall.hear("cf_1", 3.0)
    return recall


def test_only_the_officer_clears_the_officers_recall():
    recall = low_recall()
    recall.raise_by_hand()
    recall.hear("cf_1", 4.2)
    recall.run_goes_on("next", in_flight=False)
    assert recall.state.causes == ["raised by the safety officer"]
    recall.clear_by_hand()
    assert not recall.active


@pytest.mark.parametrize(
    ("readings", "raised"),
    [
        ([("cf_1", 3.0, False)] * 3, False),
        ([("cf_1", 3.0, True)], True),
        ([("cf_2", 3.0, False)], True),
        ([("cf_1", 4.2, False), ("cf_1", 3.0, False)], True),
    ],
    ids=["stays parked", "flies", "another drone", "its next battery"],
)
def test_a_retired_drone_is_excused_only_while_it_stays_parked(readings, raised):
    recall = low_recall()
    recall.clear_by_hand()
    for uav, voltage, flying in readings:
        recall.hear(uav, voltage, flying=flying)
    assert recall.active == raised


def test_the_end_of_a_run_holds_the_recall_up_until_the_next_is_on_the_ground():
    recall = Recall(3.1, 3.9)
    recall.run_ended_in_flight("first")
    recall.hear("cf_1", 4.2)
    recall.run_goes_on("second", in_flight=True)
    assert recall.active
    recall.run_goes_on("second", in_flight=False)
    recall.run_ended_in_flight("first")  # heard again, as a latched message is after a restart
    assert not recall.active


def test_a_referee_that_only_stalled_takes_its_recall_back_and_can_raise_it_again():
    recall = Recall(3.1, 3.9)
    recall.run_ended_in_flight("run")
    recall.run_goes_on("run", in_flight=True)
    assert not recall.active
    recall.run_ended_in_flight("run")
    assert recall.active


@needs_real_data
@pytest.mark.parametrize(("flight", "changes"), [(47, 0), (100, 1), (122, 1), (127, 1)])
def test_real_discharge_curves(flight, changes):
    voltages = np.loadtxt(
        REAL_DATA / "discharge" / f"Real_path_{flight}.csv", delimiter=",", skiprows=1, usecols=3
    )
    states = flags_of_one(*voltages)
    assert sum(before != after for before, after in pairwise([False, *states])) == changes
    assert np.argmax(states) == np.argmax(voltages < 3.1)
