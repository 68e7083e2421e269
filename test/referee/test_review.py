"""A flight that was not seen is never valid, and review stays rare."""

import pytest

from icuas26_evaluation.edges.samples import stranger_sample
from support.flights import Flight, airborne


def status_at_home(flight):
    flight.fly(**{name: (0.4 * number, 0, 1) for number, name in enumerate(flight.uavs)})
    flight.land()
    flight.mission_done()
    flight.wait(0.4)
    assert flight.codes[-1] == "M2"
    return flight.verdict["status"]


def unseen(flight):
    return " ".join(spot["message"] for spot in flight.verdict["unseen"])


def silence(flight, seconds, name="cf_1"):
    flight.silent.add(name)
    flight.wait(seconds)
    flight.silent.clear()


@pytest.mark.parametrize(
    ("x", "seconds", "why"),
    [(0, 3, ""), (0, 6, "hide a crash"), (3.5, 1, ""), (3.5, 3, "within reach")],
)
def test_a_silence_in_flight_needs_a_review_if_it_could_hide_a_crash(x, seconds, why):
    flight = airborne()
    flight.fly(cf_1=(x, 0, 1))
    silence(flight, seconds)
    assert status_at_home(flight) == ("review" if why else "valid")
    assert why in unseen(flight)


def test_a_uav_that_turns_up_beyond_a_wall_or_on_the_ground():
    flight = airborne(height=2.0)
    flight.fly(cf_1=(3.5, 0, 2))
    silence(flight, 0.6)
    flight.at["cf_1"] = (5, 0, 2)
    flight.fly(cf_1=(5, 5, 2))
    flight.fly(cf_1=(0, 0, 2))
    silence(flight, 3)
    flight.at["cf_1"] = (0.5, 0, 0.02)
    flight.wait(1)
    assert ["beyond an obstacle" in unseen(flight), "may have fallen" in unseen(flight)] == [
        True,
        True,
    ]


@pytest.mark.parametrize("floor", [0.02, 0.13])
@pytest.mark.parametrize(("sinking", "status"), [(0.2, "review"), (0.5, "review"), (1.0, "valid")])
def test_only_a_landing_that_was_under_way_explains_a_drop_in_a_dropout(sinking, status, floor):
    flight = airborne(height=1.4)
    flight.fly(cf_1=(0.5, 0, 1.4))
    flight.climb(floor + 0.8, "cf_1", speed=sinking)
    silence(flight, 0.7)
    flight.at["cf_1"] = (0.5, 0, floor)
    flight.wait(2)
    assert flight.verdict["status"] == status


@pytest.mark.parametrize(("vanishes", "status"), [(True, "review"), (False, "valid")])
@pytest.mark.parametrize(
    "ending", [{"mission_timeout": 8.0}, {"disconnection_timeout": 6.0, "comm_range": 0.5}]
)
def test_m1_and_c4_in_the_air_are_valid_unless_a_uav_has_vanished(ending, vanishes, status):
    flight = airborne(**ending)
    flight.silent |= {"cf_1"} if vanishes else set()
    flight.wait(9)
    assert (flight.verdict["finished"], flight.verdict["status"]) == (True, status)


def test_a_stop_from_outside_needs_a_review_only_with_a_uav_in_the_air():
    flight = airborne()
    assert (flight.verdict["status"], flight.verdict["valid"]) == ("review", False)
    flight.land()
    silence(flight, 60)  # a battery swap
    flight.wait(1)
    flight.stop()
    assert flight.verdict["status"] == "valid"


def test_a_uav_that_takes_off_while_silent():
    flight = Flight()
    flight.wait(1)
    silence(flight, 30)
    flight.at["cf_1"] = (0, 0, 1)
    assert status_at_home(flight) == "review"


@pytest.mark.parametrize("first", [(0, 0, 1), (-3, 3, 0.02), (-5, 0, 1.5), (0, 11, 1)])
def test_a_referee_that_joins_a_flight_under_way(first):
    flight = Flight()
    flight.at["cf_1"] = first
    flight.wait(1)
    flight.climb(2.0)
    assert (status_at_home(flight), "when first heard" in unseen(flight)) == ("review", True)


@pytest.mark.parametrize(
    ("flies", "seconds", "status"), [(True, 8, "review"), (True, 1.4, "valid"), (False, 8, "valid")]
)
def test_a_restart_of_the_evaluator(flies, seconds, status):
    flight = airborne() if flies else Flight()
    flight.wait(1)
    flight.answering, flight.fresh = False, True
    flight.wait(seconds)
    flight.answering = True
    flight.wait(1)
    assert status_at_home(flight) == status


@pytest.mark.parametrize(("gaps", "status"), [(1, "valid"), (3, "review")])
def test_short_gaps_with_a_uav_out_add_up(gaps, status):
    flight = airborne()
    for _ in range(gaps):
        flight.pause_machine(2)
        flight.wait(1)
    assert (status_at_home(flight), "links went unjudged" in unseen(flight)) == (status, gaps > 1)


def test_a_gap_that_never_closes_could_hide_a_second_flight():
    flight = airborne(mission_timeout=20.0)
    flight.land()
    flight.answering = False
    flight.wait(20)
    assert (flight.codes[-1], flight.verdict["status"]) == ("M1", "review")


@pytest.mark.parametrize(
    ("level", "back", "mode", "status"),
    [
        (21, None, "sim", "review"),
        (40, None, "sim", "valid"),
        (21, 20.5, "sim", "valid"),
        (3.2, None, "hardware", "valid"),
    ],
)
def test_a_battery_that_goes_quiet(level, back, mode, status):
    flight = airborne(mode=mode)
    flight.battery["cf_1"] = level
    flight.wait(1)
    del flight.battery["cf_1"]
    flight.wait(30)
    flight.battery |= {"cf_1": back} if back else {}
    assert status_at_home(flight) == status


@pytest.mark.parametrize(("height", "status"), [(0.02, "valid"), (1.0, "review")])
def test_a_uav_that_the_settings_leave_out(height, status):
    flight = airborne()
    flight.samples.append(stranger_sample(flight.now, 6, (0, 1, height)))
    assert status_at_home(flight) == status
    assert ("UAV number 6" in unseen(flight)) == ("W1" in flight.codes) == (status == "review")


@pytest.mark.parametrize(
    ("seconds", "flies", "status"), [(3, True, "valid"), (10, True, "review"), (10, False, "valid")]
)
def test_an_agv_that_stops_reporting(seconds, flies, status):
    flight = airborne() if flies else Flight()
    flight.at["AGV"] = (0, 3, 0.5)
    flight.wait(1)
    silence(flight, seconds, "AGV")
    assert status_at_home(flight) == status


@pytest.mark.parametrize(
    ("mode", "absent", "codes"), [("sim", 0, ["M4"]), ("sim", 1, ["M4"]), ("hardware", 0, [])]
)
def test_a_run_in_which_nothing_takes_off_is_no_start(mode, absent, codes):
    flight = Flight(2, mode=mode, start_timeout=10.0)
    flight.silent |= {"cf_2"} if absent else set()
    flight.wait(12)
    assert (flight.codes, flight.verdict["status"]) == (codes, "no_start")
    assert [event["timestamp"] for event in flight.events] == [10.0] * len(codes)


def test_void_wins_over_no_start_and_review():
    parked, flying = Flight(), airborne()
    for flight in (parked, flying):
        flight.battery["cf_1"] = 19.0
        flight.wait(1)
        assert flight.verdict["status"] == "void"
