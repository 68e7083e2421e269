import math
import random
from itertools import pairwise

import numpy as np
import pytest

from icuas26_evaluation.referee.recall import Recall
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
    assert flags_of_one(3.4, 3.09, 3.2, 3.05, 3.7, 3.89, 4.1) == [False, True, True, True, True, True, False]


def test_readings_on_the_thresholds_survive_float32():
    assert flags_of_one(3.1, 3.099, 3.9) == [False, True, False]


def test_every_low_uav_must_be_fresh_and_the_others_need_not():
    readings = [("cf_3", 3.5), ("cf_1", 3.0), ("cf_2", 3.0), ("cf_3", 4.2), ("cf_3", 3.5), ("cf_1", 4.0), ("cf_2", 4.0)]
    assert flags(readings) == [False, True, True, True, True, True, False]


@pytest.mark.parametrize("nothing", [0.0, -1.0, math.nan, math.inf, -math.inf, 1e30])
def test_what_is_no_reading_changes_nothing(nothing):
    assert flags_of_one(nothing, 3.0, nothing) == [False, True, True]


@pytest.mark.parametrize("seed", range(10))
def test_the_flag_is_up_exactly_while_some_uav_was_last_decisively_low(seed):
    chance = random.Random(seed)
    readings = [(chance.choice("abc"), chance.choice([0, 2.8, 3.3, 3.8, 4.0, 4.2, 4.2])) for _ in range(100)]
    for count, flag in enumerate(flags(readings), start=1):
        last = {uav: voltage for uav, voltage in readings[:count] if voltage in (2.8, 4.0, 4.2)}
        assert flag == (2.8 in last.values())


@needs_real_data
@pytest.mark.parametrize(("flight", "changes"), [(47, 0), (100, 1), (122, 1), (127, 1)])
def test_real_discharge_curves(flight, changes):
    voltages = np.loadtxt(REAL_DATA / "discharge" / f"Real_path_{flight}.csv", delimiter=",", skiprows=1, usecols=3)
    states = flags_of_one(*voltages)
    assert sum(before != after for before, after in pairwise([False, *states])) == changes
    assert np.argmax(states) == np.argmax(voltages < 3.1)
