"""Crash, touch and close pass; X3; touching the floor."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial.transform import Rotation

from icuas26_evaluation import load_run
from icuas26_evaluation.geometry.kernels.hulls import AXES, Hull, first_touch
from icuas26_evaluation.jury.sync import sync
from support.flights import WALL, airborne, tilted, yard
from support.paths import REPO
from support.shapes import mesh_of

sys.path.append(str(REPO / "scripts" / "benchmarks"))


def past_the_wall(gap, turn=None, *, mesh=True, **settings):
    flight = airborne(arena=replace(yard(), mesh=mesh_of([WALL]) if mesh else None), **settings)
    if turn:
        flight.turn["cf_1"] = turn
    for goal in [(4 - gap, -3, 1), (4 - gap, 3, 1), (0, 0, 1)]:
        flight.fly(2.0, cf_1=goal)
    flight.land()
    return flight


@pytest.mark.parametrize(
    ("gap", "turn", "grade"),
    [
        (0.12, tilted(0), "close pass"),
        (0.06, tilted(0), "close pass"),
        (0.06, tilted(45, axis=2), "touch"),
        (0.05, tilted(0), "touch"),
        (0.06, None, "touch"),
        (0.07, None, "close pass"),
        (-0.1, tilted(0), "crash"),
    ],
)
def test_the_hull_and_its_heading_decide_the_grade(gap, turn, grade):
    flight = past_the_wall(gap, turn)
    (x1,) = (event for event in flight.run.events if event.code == "X1")
    assert x1.evidence.grade == grade
    assert (flight.verdict["valid"], len(flight.verdict["touches"])) == (
        grade != "crash",
        grade == "touch",
    )
    assert f"The X1 of cf_1 is a {grade}" in flight.replay.logger.remarks[-1]


def test_without_a_mesh_every_x1_is_a_touch_and_the_strict_reading_voids_a_close_pass():
    assert [touch["against"] for touch in past_the_wall(0.12, mesh=False).verdict["touches"]] == [
        "obstacle"
    ]
    assert [reason["code"] for reason in past_the_wall(0.12, x1_voids=True).verdict["reasons"]] == [
        "X1"
    ]


def test_an_x1_before_a_flip_is_a_crash_in_the_log_and_a_touch_once_the_flip_is_struck(tmp_path):
    flight = airborne(arena=replace(yard(), mesh=mesh_of([WALL])))
    flight.fly(cf_1=(3.95, 0, 1))
    flight.turn["cf_1"] = tilted(120)
    flight.fly(cf_1=(0, 0, 1))
    flight.land()
    text_log = flight.write_logs(tmp_path)
    run = load_run(text_log.with_suffix(".json"))
    assert [(event.code, event.evidence.grade) for event in run.events[1:]] == [
        ("X1", "crash"),
        ("X2", None),
    ]
    assert ([reason.code for reason in run.verdict.reasons], run.verdict.touches) == (["X2"], ())
    text_log.write_text(
        "".join(f"{'#' * (event.code == 'X2')}{event.line}\n" for event in run.events)
    )
    verdict = sync(text_log).run.verdict
    assert (verdict.status, len(verdict.touches)) == ("valid", 1)


@pytest.mark.parametrize(
    ("gap", "above", "turns", "count"),
    [
        (0.115, 0, (), 2),
        (0.125, 0, (), 0),
        (0.095, 0, (tilted(0), tilted(0)), 2),
        (0.102, 0, (tilted(0), tilted(0)), 0),
        (0.135, 0, (tilted(45, axis=2), tilted(45, axis=2)), 2),
        (0.135, 0, (tilted(45, axis=2), tilted(0)), 0),
        (0, 0.025, (), 2),
        (0, 0.05, (), 0),
        (0, 0.045, (tilted(30), tilted(0)), 2),
    ],
)
def test_each_meeting_of_two_hulls_is_one_x3_even_between_ticks(gap, above, turns, count):
    flight = airborne(2)
    flight.turn |= dict(zip(flight.uavs, turns, strict=False))
    flight.fly(cf_1=(-2, 0, 1), cf_2=(2, gap + 1, 1))
    flight.fly(cf_2=(2, gap, 1 + above))
    for side in (1, -1):
        flight.fly(2.9, cf_1=(2 * side, 0, 1), cf_2=(-2 * side, gap, 1 + above))
    assert [text for text in flight.messages if "touched" in text] == [
        "UAVs ['cf_1', 'cf_2'] have touched each other."
    ] * count
    assert (flight.summary["score"]["infractions"], flight.verdict["reasons"]) == (count, [])


def test_the_hull_test_agrees_with_a_linear_program():
    """Two boxes overlap during a step if some point lies in both at some share of it."""
    chance, half = np.random.default_rng(1), np.array([0.05, 0.05, 0.015])
    hull, found = Hull(0.05, 0.015, 0.06, 0.0, 0.0), []
    for _ in range(100):
        turns, (start, end) = Rotation.random(2, chance), chance.uniform(-0.13, 0.13, (2, 3))
        own, others = turns.inv().as_matrix()
        rows = np.block([[own, np.zeros((3, 1))], [others, (others @ (start - end))[:, None]]])
        centres, sizes = np.r_[0, 0, 0, others @ start], np.tile(half, 2)
        overlap = linprog(
            np.zeros(4),
            np.r_[rows, -rows],
            np.r_[sizes + centres, sizes - centres],
            bounds=[(None, None)] * 3 + [(0, 1)],
            method="highs",
        ).success
        first, second = turns.as_quat()
        paths = [[0, 0, 0, 0, *first]], [[0, *start, *second], [1, *end, *second]]
        time, *_ = first_touch(*map(np.array, paths), 0.0, 1.0, hull, np.empty((AXES, 5)))
        found.append((overlap, time <= 1))
    assert set(found) == {(True, True), (False, False)}


def test_proximity_with_no_radius_turns_off_every_collision_call():
    def flown(**settings):
        flight = airborne(2, arena=replace(yard(), mesh=mesh_of([WALL])), **settings)
        flight.fly(cf_1=(2, 0, 2), cf_2=(2, 0.05, 2))
        flight.fly(cf_1=(6, 0, 2), cf_2=(2, 2, 0.02))
        flight.fly(cf_1=(0.5, 0, 2), cf_2=(-0.5, 0, 2))
        flight.turn["cf_2"] = tilted(180)
        flight.drop()
        flight.land()
        return flight

    assert {"X1", "X2", "X3"} <= set(flown(collision_method="proximity").codes)
    off = flown(collision_method="proximity", collision_radius=0.0)
    assert (set(off.codes), off.verdict["status"], off.verdict["touches"]) == (
        {"B1", "C2", "C3"},
        "valid",
        [],
    )
    assert any("all collision calls" in line for line in off.verdict["unchecked"])
    assert flown(collision_method="glitch", glitch_threshold=9999).verdict == off.verdict


def test_landing_on_a_parked_and_silent_uav_is_one_touch():
    flight = airborne(2)
    flight.land("cf_2")
    flight.silent.add("cf_2")
    flight.fly(cf_1=(*flight.at["cf_2"][:2], 1))
    flight.wait(3)
    flight.climb(0.05, "cf_1")
    flight.wait(5)
    assert [touch["agents"] for touch in flight.verdict["touches"]] == [["cf_1", "cf_2"]]


@pytest.mark.parametrize(
    ("x", "lowest", "touches"), [(-3, 0.02, ["floor"]), (-3, 0.04, []), (0, 0.02, [])]
)
def test_touching_the_floor_costs_only_outside_the_base(x, lowest, touches):
    flight = airborne()
    flight.fly(cf_1=(x, 0, 1))
    flight.climb(lowest)
    flight.wait(0.2)
    flight.fly(cf_1=(0, 0, 2))
    flight.land()
    assert ([touch["against"] for touch in flight.verdict["touches"]], flight.verdict["valid"]) == (
        touches,
        True,
    )
