"""Crash, touch and close pass; X3; touching the floor."""

import sys
from dataclasses import replace

import pytest

from icuas26_evaluation import load_run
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


@pytest.mark.parametrize("mode", ["sim", "hardware"])
@pytest.mark.parametrize(("gap", "count"), [(0.12, 2), (0.13, 0)])
def test_each_meeting_of_two_uavs_is_one_x3_even_between_ticks(gap, count, mode):
    flight = airborne(2, mode=mode)
    flight.fly(cf_1=(-2, 0, 1), cf_2=(2, gap + 1, 1))
    flight.fly(cf_2=(2, gap, 1))
    for side in (1, -1):
        flight.fly(2.9, cf_1=(2 * side, 0, 1), cf_2=(-2 * side, gap, 1))
    assert [text for text in flight.messages if "touched" in text] == [
        "UAVs ['cf_1', 'cf_2'] have touched each other."
    ] * count
    assert (flight.summary["score"]["infractions"], flight.verdict["reasons"]) == (count, [])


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
