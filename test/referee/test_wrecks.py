"""X2: flips, falls and tumbles."""

import random

import pytest

from icuas26_evaluation import judge
from support.flights import PAD, Flight, airborne, tilted
from support.paths import REAL_DATA, needs_real_data

FLYING, TUMBLED, ARMED = 16, 32, 2


def cause_of(flight):
    return flight.only("X2")["evidence"]["cause"]


@pytest.mark.parametrize(
    ("degrees", "axis", "codes"), [(87, 0, []), (93, 0, ["X2"]), (180, 1, ["X2"]), (180, 2, [])]
)
def test_a_tilt_past_ninety_degrees_is_one_crash(degrees, axis, codes):
    flight = airborne()
    flight.turn["cf_1"] = tilted(degrees, axis)
    flight.wait(2)
    assert flight.codes == codes
    if codes:
        assert (flight.messages, cause_of(flight)) == (["UAVs ['cf_1'] have crashed."], "flip")
        assert flight.finding("X2")["measured"] == pytest.approx(degrees)


@pytest.mark.parametrize(
    "spot", [(0, 0, 0.02), (*PAD.centre[:2], 1.5), (-3, 3, 0.02), (4.25, 0, 3.02)]
)
def test_a_fall_is_a_crash_on_any_surface_and_a_wreck_is_not_home(spot):
    flight = airborne(height=5.0)
    flight.fly(2.0, cf_1=(*spot[:2], 5.0))
    flight.drop(floor=spot[2])
    flight.mission_done()
    flight.wait(3)
    assert (cause_of(flight), flight.verdict["status"]) == ("fall", "void")
    assert not {"B1", "B4", "M2"} & set(flight.codes)
    assert (flight.finding("M3")["place"] in ("air", "wreck"), flight.verdict["touches"]) == (
        True,
        [],
    )


@pytest.mark.parametrize("phase", [step / 100 for step in range(-9, 1)])
@pytest.mark.parametrize(("impact", "codes"), [(4.05, ["X2"]), (3.2, ["X2"]), (2.9, ["B1"])])
def test_a_free_fall_is_judged_alike_wherever_the_poses_catch_it(impact, codes, phase):
    flight = airborne(height=0.02 + impact**2 / (2 * 9.81))
    flight.drop(phase=phase)
    flight.wait(1)
    assert flight.codes == codes


@pytest.mark.parametrize("caught_at", [0.15, 0.5])
def test_a_dive_that_is_caught_in_the_air_is_no_crash(caught_at):
    flight = airborne(height=5.0)
    flight.climb(caught_at, speed=4.0)
    flight.climb(1.0)
    flight.land()
    assert (flight.codes, flight.summary["hard_landings"]) == (["B1"], [])


@pytest.mark.parametrize("floor", [0.02, 0.11])
@pytest.mark.parametrize("lost", [range(2, 4), range(3, 5), range(3, 18), range(5, 9)], ids=str)
@pytest.mark.parametrize("falls", [True, False])
def test_a_fall_that_a_dropout_hides_is_not_valid_but_a_landing_is(falls, lost, floor):
    flight = airborne(mode="hardware")
    for step in range(30):
        drop = 9.81 * (step / 10) ** 2 / 2 if falls else 0.08 * step
        flight.at["cf_1"] = (-0.6, 0.5, max(1 - drop, floor))
        flight.silent = {"cf_1"} if step in lost else set()
        flight.emit()
    assert flight.verdict["valid"] != falls


@pytest.mark.parametrize(("held_for", "status"), [(0.1, "void"), (2, "valid")])
def test_a_flip_at_take_off_is_a_crash_but_a_hand_that_turns_a_drone_is_not(held_for, status):
    flight = airborne(mode="hardware")
    flight.land()
    flight.wait(2)
    flight.turn["cf_1"] = tilted(0)
    flight.climb(0.15)
    flight.turn["cf_1"] = tilted(170)
    flight.wait(held_for)
    flight.land()
    assert flight.verdict["status"] == status


@pytest.mark.parametrize("spot", [(0, 0, 0.01), (0.5, 0, 0.02)])
@pytest.mark.parametrize("seconds", [0.1, 0.2])
def test_a_spike_while_parked_is_no_flight(spot, seconds):
    flight = Flight(mode="hardware")
    for flight.at["cf_1"], wait in [(spot, 1), ((*spot[:2], 0.7), seconds), (spot, 1)]:
        flight.wait(wait)
    assert (flight.codes, flight.summary["uavs"]["cf_1"]["jumps"]) == ([], 0)


@pytest.mark.parametrize("share", [0.9, 0.6, 0.35])
@pytest.mark.parametrize("hover", [(-0.6, 0.5, 2), (6, 0, 2)])
def test_an_estimate_that_follows_a_reset_to_the_spawn_has_not_crashed(hover, share):
    flight = airborne(height=4)
    for goal in [(*hover[:2], 4), hover]:
        flight.fly(2.0, cf_1=goal)
    flight.wait(1)
    for _ in range(20):
        ends = zip(flight.at["cf_1"], (-0.6, 0.5, 0.02), strict=True)
        flight.at["cf_1"] = tuple(now + share * (spawn - now) for now, spawn in ends)
        flight.emit()
    assert flight.verdict["reasons"] == []


def test_a_hard_landing_is_only_noted_and_a_jump_of_the_estimate_is_nothing():
    flight = airborne(height=2.62)
    flight.climb(0.02, speed=2.6)
    flight.wait(1)
    flight.climb(1.0)
    flight.wait(2)
    flight.at["cf_1"] = (-0.6, 0.5, 0.02)
    flight.wait(1)
    assert (flight.codes, flight.verdict["status"]) == (["B1", "B2", "B1"], "valid")
    assert [note[:28] for note in flight.verdict["notes"] if "hard" in note] == [
        "cf_1 landed hard, at 2.6 m/s"
    ]


@pytest.mark.parametrize("seed", range(20))
def test_late_and_bunched_poses_make_no_fall_of_a_landing(seed):
    flight, chance = airborne(height=3.0), random.Random(seed)
    tick, latest = flight.tick, [0.0]

    def late_tick():
        for row, (time, *rest) in enumerate(flight.samples):
            latest[0] = max(latest[0], min(time + chance.choice([0, 0.025, 0.1]), flight.now))
            flight.samples[row] = (latest[0], *rest)
        tick()

    flight.tick = late_tick
    flight.climb(0.02, speed=2.6)
    flight.wait(1.5)
    assert flight.codes == ["B1"]


def test_on_hardware_the_tumbled_bit_is_a_crash_in_flight():
    flight = Flight(mode="hardware")
    flight.status_bits["cf_1"] = ARMED | FLYING
    flight.climb(1.0, speed=0.5)
    flight.status_bits["cf_1"] = TUMBLED
    flight.wait(1)
    assert (cause_of(flight), flight.verdict["status"]) == ("tumbled", "void")


@pytest.mark.parametrize("lifted_to", [0.02, 1.0])
def test_a_parked_drone_that_is_turned_over_has_not_crashed(lifted_to):
    flight = Flight(mode="hardware")
    flight.status_bits["cf_1"] = ARMED | FLYING
    flight.climb(1.0, speed=0.5)
    flight.climb(0.02, speed=0.5)
    flight.status_bits["cf_1"] = ARMED
    flight.wait(3)
    flight.climb(lifted_to, speed=0.5)
    flight.status_bits["cf_1"], flight.turn["cf_1"] = TUMBLED, tilted(180)
    flight.wait(3)
    flight.status_bits["cf_1"], flight.turn["cf_1"] = ARMED, tilted(0)
    flight.climb(0.02, speed=0.5)
    flight.mission_done()
    flight.wait(1)
    assert ("X2" in flight.codes, flight.codes[-1], flight.verdict["status"]) == (
        False,
        "M2",
        "valid",
    )


@pytest.mark.parametrize(("turn", "jumps"), [((0, 0, 0, 0), 0), (tilted(0), 6)])
def test_all_zeros_are_an_occlusion_and_no_glitch(turn, jumps):
    flight = airborne()
    hover = flight.at["cf_1"]
    for _ in range(6):
        flight.at["cf_1"], flight.turn["cf_1"] = (0.0, 0.0, 0.0), turn
        flight.wait(0.2)
        flight.at["cf_1"], flight.turn["cf_1"] = hover, (0, 0, 0, 0)  # merely unset
        flight.wait(0.4)
    flight.land()
    assert (flight.summary["uavs"]["cf_1"]["jumps"], flight.verdict["valid"]) == (jumps, not jumps)


@needs_real_data
def test_the_real_crash_is_void_from_its_flip():
    run = judge(REAL_DATA / "crash_bag", world="empty", charging_area=[-9, -9, 9, 9])
    flip, glitch = run.verdict.reasons
    assert (flip.code, glitch.code) == ("X2", "X1")
    assert glitch.timestamp - flip.timestamp == pytest.approx(3.2, abs=0.25)
