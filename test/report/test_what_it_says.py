"""The words and the curves of a page, read without a browser."""

from bisect import bisect_right

import pytest

from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.report.writing import write_report
from support.flights import Flight, airborne, demo_flight, tilted
from support.pages import page_data, page_words, report_of


def reading(data, chart, name, time):
    curve = data["readings"][chart]["curves"][name]
    return curve[bisect_right([at for at, _ in curve], time) - 1][1]


def flipped(flight):
    flight.turn["cf_1"] = tilted(140)
    flight.wait(0.4)


def fallen(flight):
    flight.climb(3.0)
    flight.drop()
    flight.wait(0.4)


def into_the_wall(flight):
    flight.fly(cf_1=(4.2, 0.0, 1.0))
    flight.wait(0.4)


def touched_and_home(flight):
    flight.fly(cf_1=(3.9, 0.0, 1.0))
    flight.fly(cf_1=(0.0, 0.0, 1.0))
    flight.land()


def lost(flight):
    flight.silent.add("cf_1")
    flight.wait(4.0)


@pytest.mark.parametrize(
    ("fly", "phrases"),
    [
        (
            flipped,
            [
                "Void This run does not count.",
                "cf_1 crashed",
                "It turned over, to a tilt of 140 degrees",
            ],
        ),
        (fallen, ["cf_1 crashed", "It fell, and hit a surface at"]),
        (into_the_wall, ["cf_1 crashed", "Its path led through a surface."]),
        (
            touched_and_home,
            ["Valid This run counts.", "A touch", "cf_1 touched an obstacle.", "1 infraction"],
        ),
        (lost, ["Under review", "Not seen", "cf_1 was lost in flight", "does not count yet"]),
    ],
)
def test_the_verdict_and_its_ground_come_before_the_timeline(fly, phrases, tmp_path):
    flight = airborne()
    fly(flight)
    first_screen = page_words(report_of(flight, tmp_path)).partition("Timeline")[0]
    assert [phrase for phrase in phrases if phrase not in first_screen] == []


def test_what_was_not_checked_does_not_read_as_a_success(tmp_path):
    flight = Flight(world="empty", start_timeout=2.0)
    flight.world = type(flight.world)("empty", flight.world.base)
    flight.wait(3.0)
    words = page_words(report_of(flight, tmp_path))
    assert "No start There is no flight to count." in words
    assert "AGV's link: no AGV heard not checked" in words
    assert "Targets missed not checked" in words
    assert "100" not in words.partition("Timeline")[0].replace("of 100", "")


@pytest.mark.parametrize("hovering", [1.0, pytest.param(450.0, marks=pytest.mark.slow)])
@pytest.mark.parametrize("drift", [0.0, 0.07, 0.13])
def test_the_curves_agree_with_the_events_however_the_ticks_fall(drift, hovering, tmp_path):
    flight = airborne(mode="hardware", comm_range=4.0)
    flight.at["AGV"] = (1.0, 0.0, 0.5)
    flight.pause_machine(drift)
    flight.wait(hovering)
    for flight.battery["cf_1"] in (3.4, 3.3, 2.85, 2.85, 2.99, 2.99, 2.99):
        flight.wait(0.1)
    for flight.at["AGV"] in ((1.0, 0.0, 9.0), (1.0, 0.0, 0.5)):
        flight.wait(1.4)
    log = flight.write_logs(tmp_path).with_suffix(".json")
    run, data = load_run(log), page_data(write_report(log).path)
    (low,), (outage,) = (
        (event for event in run.events if event.code == "T1"),
        run.summary.connectivity.outages,
    )
    assert reading(data, "battery", "cf_1", low.timestamp) == 2.85
    assert reading(data, "battery", "cf_1", low.timestamp - 0.2) > 3.1
    moments = outage.start - 0.01, outage.start, outage.end - 0.01, outage.end, outage.end + 0.7
    assert [reading(data, "fiedler", "", time) > 0 for time in moments] == [
        True,
        False,
        False,
        True,
        True,
    ]


def test_a_uav_on_a_pad_is_not_drawn_on_the_line(tmp_path):
    clearance = page_data(report_of(demo_flight(), tmp_path, reveal=True))["readings"]["clearance"]
    ((start, end),) = clearance["on_pads"]["cf_5"]
    assert start < 22 < 30 < end < 34
    assert min(value for _, value in clearance["curves"]["cf_5"] if value is not None) >= 0.3


def test_a_disconnection_leads_with_the_link_of_the_one_that_it_names(tmp_path):
    flight = airborne(2, comm_range=4.0)
    flight.at["AGV"] = (1.0, 0.0, 0.5)
    flight.wait(0.4)
    flight.at |= {"cf_1": (0.0, 0.0, 4.4), "cf_2": (0.5, 0.0, 4.4), "AGV": (0.0, 9.0, 0.5)}
    flight.wait(0.4)
    (split,) = (
        event
        for event in page_data(report_of(flight, tmp_path))["lists"]["event"]
        if event["code"] == "C2"
    )
    assert "AGV" not in flight.finding("C2")["link"]
    assert "AGV" in split["why"][0]
    assert "AGV" in split["findings"][0]["link"]
