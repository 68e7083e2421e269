import random
from dataclasses import replace
from math import sin

import pytest

from support.flights import PAD, WALL, Flight, airborne, tilted, yard
from support.shapes import mesh_of

FLYING = 16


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


def stay_outside(floor, lift, *, noise=0.0, drift=0.0, sway=0.0, bits=0, home_x=0.3, **settings):
    """Five seconds outside the base, `lift` higher than it parked. Gives the verdict's status."""
    flight, chance = Flight(**settings), random.Random(1)
    flight.at["cf_1"] = home = (home_x, 0, floor + 0.015)
    emit = flight.emit

    def emit_noisily():
        x, y, z = true = flight.at["cf_1"]
        swing = sin(3 * flight.now) * (x == -3)
        flight.at["cf_1"] = tuple(chance.gauss(axis, noise) for axis in (x, y + drift * swing, z))
        flight.turn["cf_1"], flight.status_bits["cf_1"] = tilted(sway * swing), bits * (x == -3)
        emit()
        flight.at["cf_1"] = true

    flight.emit = emit_noisily
    flight.wait(2)
    for goal in [(0, 0, 1), (-3, 0, 1), (-3, 0, home[2] + lift)]:
        flight.fly(cf_1=goal)
    flight.wait(5)
    for goal in [(-3, 0, 1), (0, 0, 1), home]:
        flight.fly(cf_1=goal)
    flight.wait(1)
    assert flight.codes.count("B3") == (flight.verdict["status"] == "void")
    return flight.verdict["status"]


@pytest.mark.parametrize("floor", [-0.25, 0.0, 0.15])
@pytest.mark.parametrize(
    ("lift", "drift", "status"),
    [(0.07, 0, "valid"), (0.02, 0.001, "valid"), (0.04, 0, "review"), (0, 0, "void")],
)
def test_in_simulation_b3_needs_the_hull_on_the_floor_as_this_uav_reads_it(
    floor, lift, drift, status
):
    assert stay_outside(floor, lift, drift=drift) == status


def test_a_long_low_hover_in_the_base_is_not_taken_for_the_floor():
    flight = Flight()
    flight.wait(1)
    for step in range(600):
        flight.at["cf_1"] = (-0.6 - max(step - 300, 0) / 200, 0.5, 0.045 + 0.002 * sin(step / 5))
        flight.emit()
    flight.fly(cf_1=(0, 0, 1))
    flight.land()
    assert (flight.verdict["status"], flight.verdict["touches"]) == ("valid", [])


@pytest.mark.parametrize(
    ("lift", "motion", "status"),
    [
        (0.0, {"noise": 0.004}, "void"),
        (0.12, {"noise": 0.0002}, "void"),
        (0.12, {"noise": 0.004}, "review"),
        (0.12, {"noise": 0.0002, "drift": 0.02}, "review"),
        (0.12, {}, "review"),
        (0.12, {"noise": 0.0002, "mode": "sim"}, "review"),
        (0.12, {"noise": 0.0002, "mode": "sim", "floor": -0.015, "home_x": 0}, "review"),
        (0.12, {"noise": 0.0002, "bits": FLYING}, "review"),
        (0.12, {"noise": 0.004, "bits": FLYING}, "valid"),
        (0.04, {"noise": 0.0002, "drift": 0.02, "sway": 1}, "valid"),
        (0.12, {"noise": 0.004, "drift": 0.02, "sway": 1}, "valid"),
        (-0.05, {"noise": 0.0002, "drift": 0.04, "sway": 5}, "review"),
        (0.3, {"noise": 0.0002}, "valid"),
    ],
    ids=str,
)
def test_over_a_real_floor_motion_tells_standing_from_hovering(lift, motion, status):
    assert stay_outside(lift=lift, **{"mode": "hardware", "floor": 0.0} | motion) == status


@pytest.mark.parametrize(
    ("way", "touches", "landings"),
    [
        ([(-5, 0, 2), (-5, 0, 1.39)], 0, 1),
        ([(-5, 0, 2), (-5, 0, 1.35)], 0, 1),
        ([(-5, 0, 2), (-5, 0, 1.31)], 0, 1),
        ([(-4, 0, 1.365), (-4.8, 0, 1.365)], 1, 0),
        ([(-5, 0, 1), (-5, 0, 1.34)], 1, 0),
        ([(-5, 0, 1), (-5, 0, 1.31)], 0, 0),
    ],
    ids=["from above", "reads low", "reads lower", "from the side", "from below", "just under it"],
)
def test_a_shelf_is_landed_on_from_above_and_touched_from_elsewhere(way, touches, landings):
    shelf = (-5.15, -0.15, 1.355, -4.85, 0.15, 1.375)
    flight = airborne(arena=replace(yard(), mesh=mesh_of([WALL, shelf])))
    flight.turn["cf_1"] = tilted(0)
    flight.fly(cf_1=(-3, 0, way[0][2]))
    for goal in way:
        flight.fly(0.3, cf_1=goal)
    flight.wait(2)
    flight.fly(0.3, cf_1=way[0])
    assert (len(flight.verdict["touches"]), flight.codes.count("B4")) == (touches, landings)
    assert flight.verdict["reasons"] == []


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
