import numpy as np
import pytest

from support.flights import Flight, airborne


def feed(flight, levels, name="cf_1"):
    for flight.battery[name] in levels:
        flight.wait(0.2)


def test_t1_fires_once_per_discharge_and_names_uavs_by_number():
    flight = airborne(2)
    feed(flight, [21, 20, 19.9, 20.1, 19, 23, 15, 60, 19], "cf_2")
    assert flight.messages == ["UAVs [2] have breached the minimum battery threshold."] * 2
    assert [(e["agents"], e["evidence"]["findings"][0]["measured"]) for e in flight.events] == [
        ([2], 19.9),
        ([2], 19),
    ]
    assert (flight.verdict["valid"], flight.summary["uavs"]["cf_2"]["lowest_battery"]) == (
        False,
        15,
    )


@pytest.mark.parametrize("level", [0.9, 0.0])
def test_the_scale_is_never_guessed(level):
    flight = Flight()
    feed(flight, [level] * 3)
    assert flight.codes == ["T1"]


def test_on_hardware_t1_waits_for_a_fresh_battery_and_voids_nothing():
    flight = airborne(mode="hardware")
    feed(flight, [0.0, float(np.float32(3.1))])
    assert flight.codes == []
    feed(flight, [3.09, 3.2, 3.0, 3.7, 3.05, 3.95, 3.0, 3.0])
    assert flight.codes == ["T1", "T1"]
    flight.land()
    assert flight.verdict["valid"]


def test_a_recharge_is_a_gain_of_five_in_one_stay_after_a_flight_and_a_second_is_a_violation():
    flight = Flight()
    feed(flight, [50, 60, 70])
    counts = []
    for gain in (4.9, 30, 5):
        flight.climb(1.0)
        feed(flight, [40])
        flight.land()
        feed(flight, np.linspace(40, 40 + gain, 12).tolist() + [40 + gain] * 2)
        counts.append(
            (flight.summary["uavs"]["cf_1"]["recharges"], len(flight.verdict["violations"]))
        )
    assert counts == [(0, 0), (1, 0), (2, 1)]
    assert flight.verdict["valid"]


def test_a_recharge_counts_while_circling_low_over_the_base_and_sips_add_up():
    flight = airborne()
    for gain in (20, 20, 3, 3):
        flight.fly(cf_1=(0.5, 0, 0.15))
        for corner in [(0, 0.5), (-0.5, 0), (0, -0.5), (0.5, 0)]:
            flight.battery["cf_1"] += gain / 4
            flight.fly(cf_1=(*corner, 0.15))
        flight.climb(1.0)
        flight.battery["cf_1"] -= gain * (gain > 5)
    assert (flight.codes, flight.summary["uavs"]["cf_1"]["recharges"]) == ([], 3)
