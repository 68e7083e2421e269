from dataclasses import replace

import pytest

from icuas26_evaluation.edges.samples import pose_sample
from icuas26_evaluation.world.model import Rectangle
from support.flights import Flight, airborne, yard
from support.shapes import mesh_of

ORIGIN = (0.0, 0.0, 0.0)


def crashes(flight):
    return [event for event in flight.events if event["code"] == "X1"]


def glitch(flight, name, jumps):
    wreck = flight.at[name]
    for flight.at[name] in [ORIGIN, wreck] * jumps:
        flight.wait(0.7)


@pytest.mark.parametrize(("x", "count"), [(3.84, 0), (3.86, 1)])
def test_closer_than_the_radius_is_a_crash(x, count):
    flight = airborne()
    flight.fly(cf_1=(x, 0, 1))
    flight.wait(1)
    assert len(crashes(flight)) == count
    assert flight.summary["uavs"]["cf_1"]["closest_obstacle"]["distance"] == pytest.approx(4 - x)
    assert len(flight.summary["close_passes"]) == 1 - count
    if count:
        assert flight.messages == ["UAVs ['cf_1'] have collided with an obstacle."]
        finding = flight.finding("X1")
        assert (finding["measured"], finding["threshold"], finding["nearest"]) == (
            0.14,
            0.15,
            [4.0, 0.0, 1.0],
        )


@pytest.mark.parametrize(("silence", "count"), [(0.0, 1), (0.2, 1), (0.4, 0)])
def test_the_path_between_poses_counts_only_if_they_are_close_in_time(silence, count):
    flight = airborne()
    flight.fly(cf_1=(3.6, 0, 1))
    flight.silent = {"cf_1"}
    flight.wait(silence)
    flight.silent, flight.at["cf_1"] = set(), (4.9, 0, 1)
    flight.wait(1)
    assert len(crashes(flight)) == count


def test_a_backlog_with_a_hole_in_it_is_no_path_through_a_wall():
    flight = airborne()
    flight.fly(cf_1=(3.6, 0, 1))
    flight.pause_machine(5)
    flight.samples += [pose_sample(flight.now, 0, (3.6, 0.1, 1.0))]
    flight.at["cf_1"] = (4.9, 0, 1)
    flight.wait(1)
    assert crashes(flight) == []


def test_a_parked_uav_is_not_checked_but_none_slips_through_a_walls_foot():
    for speed in (0.05, 1.0):
        flight = Flight()
        flight.at["cf_1"] = (3.9, 0, 0.02)
        flight.wait(5)
        assert crashes(flight) == []
        flight.fly(speed, cf_1=(5, 0, 0.02))
        assert len(crashes(flight)) == 1


def test_x1_is_logged_once_but_judging_goes_on():
    flight = airborne()
    for goal in [(3.9, 0, 1), (2, 0, 1), (3.95, 1, 1), (2, 0, 1)]:
        flight.fly(cf_1=goal)
    flight.land()
    assert flight.codes == ["X1", "B3"]
    assert flight.summary["unlogged_touches"][0]["measured"] == 0.05
    assert [touch["against"] for touch in flight.verdict["touches"]] == ["obstacle", "obstacle"]


@pytest.mark.parametrize(("geometry", "count"), [("mesh", 0), ("octomap", 1)])
def test_an_alarm_that_the_mesh_clears_is_a_near_miss(geometry, count):
    arena = replace(yard(), mesh=mesh_of([(4.09, -1.95, 0, 4.45, 1.95, 2.95)]))
    flight = airborne(arena=arena, collision_geometry=geometry)
    flight.fly(cf_1=(3.9, 0, 1))
    flight.fly(cf_1=(2, 0, 1))
    assert len(crashes(flight)) == count
    misses = [
        (miss["voxel_distance"], miss["mesh_distance"]) for miss in flight.summary["near_misses"]
    ]
    assert misses == [(0.1, 0.19)] * (1 - count)
    flight.fly(cf_1=(3.95, 0, 1))
    flight.wait(0.4)
    if geometry == "mesh":
        finding = flight.finding("X1")
        assert (finding["voxel_distance"], finding["mesh_distance"], finding["nearest"]) == (
            0.05,
            0.14,
            [4.09, 0, 1],
        )


@pytest.mark.parametrize(
    ("method", "radius", "methods"),
    [
        ("both", 0.15, ["proximity", "glitch"]),
        ("proximity", 0.15, ["proximity"]),
        ("glitch", 0.15, ["glitch"]),
        ("proximity", 0.0, []),
    ],
)
def test_the_method_chooses_the_checks(method, radius, methods):
    flight = airborne(2, collision_method=method, collision_radius=radius)
    flight.fly(cf_1=(3.95, 0, 1))
    glitch(flight, "cf_2", 5)
    assert [event["evidence"]["findings"][0]["method"] for event in crashes(flight)] == methods


def test_glitch_counts_jumps_and_not_poses_at_the_origin():
    flight = Flight()
    flight.at["cf_1"] = ORIGIN
    for _ in range(6):
        flight.wait(1)
        flight.climb(1.0)
        flight.fly(cf_1=ORIGIN)
    flight.climb(1.0)
    glitch(flight, "cf_1", 4)
    assert crashes(flight) == []
    glitch(flight, "cf_1", 1)
    assert flight.finding("X1")["measured"] == 5


def test_a_wreck_causes_no_base_bounds_or_mission_event():
    flight = airborne()
    flight.fly(cf_1=(-3, 3, 1))
    flight.mission_done()
    for flight.at["cf_1"] in [ORIGIN, (-30, 3, -4)] * 8:
        flight.wait(0.8)
    assert flight.codes == ["M3", "X1"]
    assert flight.finding("X1")["position"] == [-3, 3, 1]


def test_a_restart_of_the_evaluator_forgets_no_jump():
    flight = airborne()
    glitch(flight, "cf_1", 3)
    flight.fresh = True
    glitch(flight, "cf_1", 2)
    assert len(crashes(flight)) == 1


def test_a_wreck_that_comes_to_rest_at_the_origin_is_not_home():
    flight = airborne()
    flight.mission_done()
    glitch(flight, "cf_1", 2)
    flight.at["cf_1"] = ORIGIN
    flight.wait(10)
    assert flight.codes == ["M3"]
    assert any("jumped to the origin 3 time(s)" in note for note in flight.verdict["unchecked"])


def test_a_parked_drone_that_reboots_to_the_origin_has_not_left_the_base():
    flight = Flight(mode="hardware", arena=replace(yard(), base=Rectangle(1, 1, 3, 3)))
    for flight.at["cf_1"] in [(2, 2, 0.02), ORIGIN, (2, 2, 0.02)]:
        flight.wait(6)
    assert flight.codes == []
