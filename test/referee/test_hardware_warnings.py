import random

import pytest

from icuas26_evaluation.edges.samples import pose_sample
from support.flights import Flight, airborne


def warnings(flight):
    return [event["message"] for event in flight.events if event["code"] == "W1"]


def cruise(speed, arrival_of, noise):
    """Twenty seconds in a straight line, with each pose delivered at `arrival_of(time sent)`."""
    flight = Flight(mode="hardware", world="empty")
    flight.silent, pending, latest = {"cf_1"}, [], 0.0
    for step in range(200):
        latest = max(latest, arrival_of(step / 10))
        pending.append(pose_sample(latest, 0, (speed * step / 10 + noise(), noise(), 1 + noise())))
    while pending:
        while pending and pending[0][0] <= flight.now:
            flight.samples.append(pending.pop(0))
        flight.emit()
    return warnings(flight)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("speed", "count"), [(0.9, 0), (1.3, 1)])
@pytest.mark.parametrize("bunch", [0.0, 0.3, 0.5, 1.0])
def test_jitter_and_bunched_arrivals_are_not_speeding_and_do_not_hide_it(bunch, speed, count, seed):
    chance = random.Random(seed)

    def arrival_of(sent):
        return (
            (sent // bunch + 1) * bunch + sent % bunch / 100
            if bunch
            else sent + chance.uniform(0, 0.08)
        )

    assert len(cruise(speed, arrival_of, lambda: chance.uniform(-0.02, 0.02))) == count


def test_each_episode_of_speeding_is_one_warning_and_a_step_of_the_estimate_is_none():
    flight = airborne(mode="hardware")
    flight.at["cf_1"] = (-0.6, 1.4, 1.0)
    flight.wait(2)
    flight.fly(1.0, cf_1=(-0.6, 4.4, 1))
    assert warnings(flight) == []
    for goal in [(-0.6, -3.6, 1), (-0.6, 4.4, 1)]:
        flight.wait(2)
        flight.fly(2.0, cf_1=goal)
    assert [message[:23] for message in warnings(flight)] == ["cf_1: Velocity exceeded"] * 2


def test_two_flying_uavs_too_close_in_the_plane_get_one_warning_per_episode():
    flight = airborne(2, mode="hardware")
    flight.climb(2.0, "cf_2", speed=0.5)
    for x in [-0.35, -0.29, -0.35, 0.5, -0.4]:
        flight.fly(0.5, cf_2=(x, 0.5, 2.0))
        flight.wait(1)
    assert [message[:23] for message in warnings(flight)] == ["cf_1: Proximity warning"] * 2
    assert flight.summary["uavs"]["cf_1"]["closest_uav"]["distance"] == 0.4


def test_a_crossing_between_ticks_is_seen_and_a_parked_uav_is_no_danger():
    flight = Flight(3, mode="hardware", max_vel=5.0)
    flight.at = {"cf_1": (-2.2, 0.0, 1.0), "cf_2": (2.2, 0.25, 1.0), "cf_3": (0.0, 0.1, 0.02)}
    flight.wait(0.1)
    flight.fly(2.0, cf_1=(2.2, 0.0, 1.0), cf_2=(-2.2, 0.25, 1.0))
    assert warnings(flight) == ["cf_1: Proximity warning (0.25 m from cf_2)"]


def test_a_camera_that_stops_gets_one_warning_and_one_never_heard_gets_none():
    flight = airborne(2, mode="hardware")
    flight.cameras = {"cf_2"}
    flight.wait(1)
    flight.cameras = set()
    flight.wait(10)
    assert [message[:19] for message in warnings(flight)] == ["cf_2: Image timeout"]
    assert "The camera of cf_1 was never heard." in flight.verdict["unchecked"]


def test_simulation_gives_no_speed_or_proximity_warning():
    flight = airborne(2)
    flight.fly(3.0, cf_1=(-5, 5, 1), cf_2=(-5, 5.1, 1))
    assert warnings(flight) == []
