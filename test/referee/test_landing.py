import random
from dataclasses import replace

import pytest

from support.flights import PAD, WALL, Flight, airborne, yard
from support.shapes import mesh_of


def test_take_off_and_landing_in_the_base():
    flight = Flight()
    flight.wait(1)
    flight.climb(1.0)
    flight.land()
    assert flight.messages == ["UAVs ['cf_1'] left the base.", "UAVs ['cf_1'] entered the base."]
    assert flight.only("B2").keys() == {
        "timestamp",
        "type",
        "code",
        "message",
        "agents",
        "evidence",
    }
    assert flight.finding("B2")["threshold"] == 0.25 < flight.finding("B2")["measured"]


def test_uavs_that_leave_and_enter_together_share_an_event():
    flight = Flight(3)
    flight.wait(1)
    flight.climb(1.0, "cf_3", "cf_1")
    flight.land("cf_3", "cf_1")
    assert [(e["code"], e["agents"]) for e in flight.events] == [
        ("B2", ["cf_1", "cf_3"]),
        ("B1", ["cf_1", "cf_3"]),
    ]


@pytest.mark.parametrize(
    "first_pose", [(0, 0.5, 0.02), (3, 3, -0.026), (3, 3, 2.0), PAD.centre, (12, 0, 1)]
)
def test_a_uav_starts_in_the_state_of_its_first_pose_with_no_event(first_pose):
    flight = Flight()
    flight.at["cf_1"] = first_pose
    flight.wait(3)
    assert [code for code in flight.codes if code[0] != "C"] == []


def test_a_low_pass_over_the_base_the_ground_or_a_pad_is_no_landing():
    flight = airborne()
    for goal in [
        (2, 0, 0.2),
        (2, 0, 0.6),
        (1.5, 0, 0.2),
        (-3, 0, 0.2),
        (-4, 0, 1.55),
        (-6, 0, 1.55),
    ]:
        flight.fly(0.3, cf_1=goal)
    assert flight.codes == []


def test_sliding_out_of_the_base_leaves_it():
    flight = Flight()
    flight.wait(1)
    flight.fly(0.5, cf_1=(-2.0, 0.5, 0.02))
    flight.wait(1)
    assert flight.codes == ["B2", "B3"]


def test_hovering_just_above_the_height_is_a_take_off_and_the_height_is_a_setting():
    for height_sensitivity, codes in [(0.25, ["B2"]), (0.5, [])]:
        flight = Flight(height_sensitivity=height_sensitivity)
        flight.wait(1)
        flight.climb(0.3)
        flight.wait(1)
        assert flight.codes == codes


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("edge", [(1.0, 0.0, 0.02), (0.5, 0.0, 0.25)])
def test_noise_on_the_edge_of_the_base_does_not_flap(edge, seed):
    flight, noise = airborne(), random.Random(seed)
    flight.fly(cf_1=(*edge[:2], 1.0))
    flight.fly(cf_1=edge)
    for _ in range(300):
        flight.at["cf_1"] = tuple(axis + noise.uniform(-0.025, 0.025) for axis in edge)
        flight.emit()
    assert flight.codes == ["B1"]


@pytest.mark.parametrize("x", [1.01, 3.0])
def test_landing_elsewhere_is_one_b3_per_landing_and_voids_the_run(x):
    flight = airborne()
    flight.fly(cf_1=(x, 0, 1))
    for _ in range(2):
        flight.land()
        flight.wait(5)
        flight.climb(1.0)
    assert (
        flight.messages == ["UAVs ['cf_1'] landed outside the charging area and landing pads."] * 2
    )
    assert [reason["timestamp"] for reason in flight.verdict["reasons"]] == [
        e["timestamp"] for e in flight.events
    ]


@pytest.mark.parametrize(
    ("offset", "codes"),
    [
        ((0, 0, -0.125), ["B4"]),
        ((0.14, -0.14, 0.19), ["B4"]),
        ((0, 0, 0.25), []),
        ((0.2, 0, 0), []),
    ],
)
def test_a_pad_landing_is_rest_inside_its_square_near_its_height(offset, codes):
    flight = airborne(height=2.5)
    x, y, z = (a + b for a, b in zip(PAD.centre, offset, strict=True))
    flight.fly(cf_1=(x, y, 2.5))
    flight.climb(z)
    flight.wait(10.5)
    assert flight.codes == codes
    if codes:
        assert flight.messages == ["UAV cf_1 landed on landing platform (marker ID 15)."]
        assert (flight.only("B4")["agents"], flight.only("B4")["platform_marker_id"]) == (
            ["cf_1"],
            15,
        )
        assert flight.summary["uavs"]["cf_1"]["pad_time"] == pytest.approx(10, abs=0.4)


def test_leaving_and_entering_the_bounds():
    flight = airborne()
    flight.fly(3, cf_1=(0, 9.99, 50.0))
    assert flight.codes == []
    for y in [10.01, 9.99] * 20:
        flight.fly(cf_1=(0, y, 50.0))
    flight.fly(cf_1=(0, 9, 50.0))
    assert flight.messages == [
        f"UAVs ['cf_1'] has {verb} the environment bounds." for verb in ("left", "entered")
    ]
    assert flight.finding("E2")["measured"] == 0.01
    assert not flight.verdict["valid"]


def test_a_ceiling_applies_only_when_set_and_a_world_without_a_map_has_no_bounds():
    flight = airborne(world="empty", ceiling=5.0, comm_range=1e4)
    flight.fly(9, cf_1=(300, 0, 4.9))
    assert flight.codes == []
    flight.climb(5.5)
    assert (flight.codes, flight.finding("E2")["threshold"]) == (["E2"], 5.0)


@pytest.mark.parametrize("floor", [-0.25, 0.0, 0.15])
@pytest.mark.parametrize(
    ("lift", "codes"), [(0.2, ["B2", "B1"]), (0.07, ["B2", "B1"]), (0.05, ["B2", "B3", "B1"])]
)
def test_b3_needs_rest_on_the_floor_as_this_uav_reads_it(floor, lift, codes):
    flight = Flight()
    flight.at["cf_1"] = home = (0, 0, floor + 0.015)
    flight.wait(1)
    for goal in [(0, 0, 1), (-3, 0, 1), (-3, 0, home[2] + lift)]:
        flight.fly(cf_1=goal)
    flight.wait(5)
    for goal in [(-3, 0, 1), (0, 0, 1), home]:
        flight.fly(cf_1=goal)
    flight.wait(1)
    assert flight.codes == codes


@pytest.mark.parametrize("mesh", [True, False])
@pytest.mark.parametrize(
    ("spot", "lands"), [((4.25, 0, 3.02), True), ((4.25, 0, 3.1), False), ((3.94, 0, 3.02), False)]
)
def test_resting_on_top_of_an_obstacle_is_a_landing_outside(spot, lands, mesh):
    flight = airborne(height=4.0, arena=replace(yard(), mesh=mesh_of([WALL]) if mesh else None))
    flight.fly(2.0, cf_1=(*spot[:2], 4.0))
    flight.fly(cf_1=spot)
    flight.wait(3)
    assert flight.codes.count("B3") == lands


def test_a_run_that_ends_with_a_uav_standing_just_outside_the_base_gets_its_b3():
    flight = airborne()
    flight.fly(cf_1=(1.03, 0, 1))
    flight.land()
    flight.stop()
    assert flight.codes == ["B3"]
