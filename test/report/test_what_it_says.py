"""The words and the curves of a page, read without a browser."""

from bisect import bisect_right
from math import dist

import numpy as np
import pytest

from icuas26_evaluation.edges.links import LinkState
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Evidence, LinkFinding
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.report.run.nearest_links import NearestLinks
from icuas26_evaluation.report.run.replay_frames import HiddenInterval, ReplayFrames
from icuas26_evaluation.report.writing import write_report
from icuas26_evaluation.sources.recording.frames import Frames
from support.flights import Flight, airborne, demo_flight, tilted
from support.missions import mission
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


@pytest.mark.parametrize("reveal", [False, True])
def test_an_agv_that_was_cut_off_earlier_is_shown_with_its_nearest_link(reveal, tmp_path):
    flight = airborne(2, world="pillars_1", comm_range=4.0)
    flight.at |= {"cf_1": (0.0, 0.0, 1.0), "cf_2": (0.5, 0.0, 1.0), "AGV": (0.0, 0.0, 9.0)}
    flight.wait(0.4)
    flight.fly(4.0, cf_2=(0.5, 0.0, 3.0))
    flight.at["AGV"] = (0.0, 0.0, 20.0)
    flight.fly(4.0, cf_2=(0.5, 0.0, 6.0))
    events = page_data(report_of(flight, tmp_path, reveal=reveal))["lists"]["event"]
    split = [event for event in events if event["code"] == "C2"][-1]
    logged = [event for event in flight.events if event["code"] == "C2"][-1]
    assert not any("AGV" in finding["link"] for finding in logged["evidence"]["findings"])
    nearest = split["findings"][0]
    assert (nearest["link"], nearest["cause"]) == (["cf_2", "AGV"], "range")
    cf_2 = logged["evidence"]["findings"][0]["ends"][1]
    assert nearest["measured"] == pytest.approx(dist(cf_2, (0.0, 0.0, 20.0)), abs=1e-3)
    assert split["why"][0].startswith("The nearest link of AGV is down. cf_2")


@pytest.mark.parametrize(("pause", "named"), [(0.0, True), (4.0, False)])
def test_a_crash_names_the_collision_that_led_to_it(pause, named, tmp_path):
    flight = airborne(2)
    home = flight.at["cf_1"]
    flight.fly(cf_1=flight.at["cf_2"])
    flight.fly(cf_1=home)
    flight.wait(pause)
    flipped(flight)
    reason = page_words(report_of(flight, tmp_path)).partition("cf_1 crashed")[2][:99]
    assert "It turned over" in reason
    assert ("cf_1 and cf_2 collided at" in reason) is named


def test_a_run_in_which_nothing_was_left_out_says_so_and_explains_its_two_times(tmp_path):
    flight = mission(hover=1.0)
    words = page_words(report_of(flight, tmp_path))
    assert "Everything was checked." in words
    assert (
        f"Mission time is the part of the run\u2019s {flight.run.summary.duration:.0f} s" in words
    )


def test_a_uav_that_is_hidden_at_a_pad_is_nobodys_nearest_link():
    positions = np.array([[(8, 0, 0), (5, 0, 0), (9, 0, 0), (0, 0, 0)]], dtype=float)
    frames = Frames(np.ones(1), positions, 0 * positions, np.full((1, 6), LinkState.OBSTRUCTED))
    evidence = Evidence((LinkFinding(1.0, link=("cf_1", "cf_2")),))
    split = Kind.DISCONNECTED.event(1.0, evidence, names=("AGV",))
    for hidden, nearest in [((), "cf_1"), ((HiddenInterval("cf_1", 0.0, 2.0),), "cf_2")]:
        links = NearestLinks(ReplayFrames(None, frames, hidden), ("cf_1", "cf_2"), 70.0)
        assert dict(links.missing_from(split))["AGV"].link == (nearest, "AGV")
