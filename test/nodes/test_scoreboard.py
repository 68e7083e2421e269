from dataclasses import replace

import pytest

from icuas26_evaluation.nodes.display.scoreboard import LastEvents, Scoreboard
from icuas26_evaluation.nodes.display.secrecy import MOST_REPORTS
from icuas26_evaluation.nodes.display.standing import standing_of
from support.flights import MARKERS, WALL, Flight, airborne, tilted, yard
from support.shapes import mesh_of


def verdict_line(flight, *, final=False):
    return Scoreboard("", flight.now, standing_of(flight.run, final=final)).verdict.text


def last_events(flight):
    last = LastEvents()
    last.add(flight.run.events, flight.replay.logger.situation())
    return last.lines(standing_of(flight.run, final=False).x1_grades)


def test_a_uav_in_the_air_is_no_ground_for_review_until_it_is_lost_or_the_run_is_stopped():
    flight = Flight()
    flight.wait(1)
    assert verdict_line(flight) == "No take-off yet"
    flight.climb(1.0)
    assert (verdict_line(flight), verdict_line(flight, final=True)) == (
        "VALID so far",
        "Final: REVIEW",
    )
    flight.silent = {"cf_1"}
    flight.wait(3)
    assert verdict_line(flight) == "REVIEW so far"
    assert (
        standing_of(flight.run, final=False).reason == "cf_1 was lost in flight and not seen again."
    )
    flight.silent = set()
    flight.wait(1)
    assert verdict_line(flight) == "VALID so far"


@pytest.mark.parametrize(
    ("gap", "grade", "touches"), [(0.12, "close pass", 0), (0.05, "touch", 1), (-0.1, "crash", 0)]
)
def test_an_x1_is_shown_with_its_last_grade_and_at_its_place(gap, grade, touches):
    flight = airborne(arena=replace(yard(), mesh=mesh_of([WALL])))
    flight.turn["cf_1"] = tilted(0)
    for goal in [(4 - gap, -3, 1), (4 - gap, 3, 1)]:
        flight.fly(2.0, cf_1=goal)
    standing = standing_of(flight.run, final=False)
    ((shown, (x, y, z)),) = standing.places
    assert (shown, standing.touches) == (grade, touches)
    assert (x, z, abs(y) < 2.2) == (pytest.approx(4 - gap), 1, True)
    assert [
        line for line in last_events(flight) if " X1 " in line and line.endswith(f"Grade: {grade}.")
    ]


@pytest.mark.slow
def test_true_and_false_ids_read_the_same_even_past_the_referees_limit():
    def lines(last_id):
        flight = airborne()
        for marker_id in (*range(1000, 1000 + filler), last_id):
            flight.report(marker_id, (1, 1, 1))
        flight.wait(0.4)
        return [line.replace(f"ID {last_id} ", "ID N ") for line in last_events(flight)]

    for filler in (0, MOST_REPORTS - 1, MOST_REPORTS + 24):
        assert lines(min(MARKERS)) == lines(99) != []
        assert any(line.endswith("ID N reported.") for line in lines(99)) == (filler < MOST_REPORTS)
