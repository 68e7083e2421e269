"""A disputed flight in the real browser, as its jury and its team read it.

It visits a pad, has a battery that was never heard, stops in the air, and has one call struck.
"""

import re

import pytest

from icuas26_evaluation.cli.main import main
from icuas26_evaluation.jury.sync import sync
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.report.writing import write_report
from support.browser import NO_WEBGL, PHONE
from support.flights import Flight


def disputed_flight():
    flight = Flight(2, world="pillars_1", comm_range=6.0, team_name="Aeras")
    del flight.battery["cf_2"]
    flight.at["AGV"] = (1.0, 0.0, 0.5)
    flight.wait(0.6)
    flight.climb(6.0, "cf_1", speed=4.0)
    for marker_id in (3, 30, 31, *range(130, 150)):
        flight.report(marker_id, (1.0, 1.0, 1.0))
        flight.wait(0.2)
    x, y, z = flight.world.pads[0].centre
    flight.fly(4.0, cf_1=(x, y, 6.0))
    flight.fly(4.0, cf_1=(x, y, z + 0.5))
    flight.fly(0.5, cf_1=(x, y, z + 0.02))
    flight.wait(2.0)
    flight.fly(2.0, cf_1=(x, y, 6.0))
    flight.fly(4.0, cf_1=(0.0, 0.0, 6.0))
    flight.battery["cf_1"] = 19.0
    flight.wait(1.0)
    return flight


@pytest.fixture(scope="module")
def disputed(tmp_path_factory):
    text = disputed_flight().write_logs(tmp_path_factory.mktemp("disputed"))
    text.write_text(re.sub(".*minimum battery.*\n", "", text.read_text()))
    sync(text)
    return write_report(text.with_suffix(".json")).path


def first(report, code):
    events = load_run(report.with_suffix(".json")).events
    return next(event for event in events if event.code == code)


def is_in_its_list(page, selector):
    row, box = page.locator(selector).bounding_box(), page.locator("#events ol").bounding_box()
    return box["y"] <= row["y"] <= box["y"] + box["height"] - row["height"] + 1


def test_a_phone_opens_a_sent_pad_visit_of_a_run_under_review(disputed, visit):
    landed = first(disputed, "B4").timestamp
    page = visit(disputed, viewport=PHONE, address=f"#t={landed:.2f}&event=0")
    name = page.locator("#caption b")
    assert name.is_visible()
    assert name.inner_text().startswith("B4 UAV cf_1")
    assert 0 < name.bounding_box()["y"] < PHONE["height"] - 20
    page.wait_for_selector("#labels :text-is('cf_1: near a pad, not shown')")
    assert "in the jury's copy alone" in page.inner_text("#caption")

    assert page.inner_text("#verdict h2") == "Under review"
    assert "Not checked. The battery of cf_2 was never heard." in page.inner_text("#verdict")
    assert "Everything was checked" not in page.inner_text("#verdict")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    scrolling = "parts => parts.filter(part => part.scrollHeight > part.clientHeight + 9).length"
    assert page.locator("#verdict :is(ol, ul), #rulings ul").evaluate_all(scrolling) == 0


def test_the_search_finds_what_rows_show_by_phrase_and_whole_numbers(disputed, visit):
    page, landed = visit(disputed, before=NO_WEBGL), first(disputed, "B4").timestamp
    for query, count in {
        "ID 3": 1,
        "ID 13": 0,
        "id 130": 1,
        "cf_1 disconnected": 1,
        "AGV disconnected": 0,  # its evidence names the AGV
        f"{landed:.1f}, b4": 1,
        f"{landed % 10:.1f}, b4": 0,
        "struck": 1,
    }.items():
        page.fill("#event-search", query)
        assert (query, page.locator("#events li").count()) == (query, count)
    page.click("#events .struck button")
    assert "counts for neither the verdict nor the score" in page.inner_text(".why")
    page.click("#uavs .when")
    assert page.inner_text("#uavs .when").split() == page.inner_text("#charts .now").split()


def test_the_list_keeps_up_with_the_replay_and_an_arrow_key_keeps_its_row(disputed, visit):
    page, landed = visit(disputed, address="#t=0"), first(disputed, "B4").timestamp
    page.fill("#scrub", f"{landed + 0.1:.2f}".rstrip("0"))
    assert page.inner_text("#events .current .code") == "B4"
    assert is_in_its_list(page, "#events .current")
    page.select_option("#speed", "30")
    page.click("#play")
    page.wait_for_selector("#events .current.struck")
    page.wait_for_selector("#play[aria-label=Play]")
    assert is_in_its_list(page, "#events .current")

    page.locator("#events li > button", has_text="B4").dispatch_event("click")
    for key, time in [("ArrowRight", landed + 0.2), ("ArrowLeft", landed)]:
        page.keyboard.press(key)
        assert (page.inner_text("#now"), page.inner_text(".chosen .code")) == (
            f"{time:.2f} s",
            "B4",
        )
        assert page.is_visible("#caption") is (time == landed)


def test_a_what_if_has_its_flights_name_and_wins_no_place(disputed, visit):
    folder, name = disputed.parent, load_run(disputed.with_suffix(".json")).header.run_name
    recording = str(disputed.with_suffix(".mcap"))
    assert main(["judge", recording, "--set", "comm_range=30", "--out", str(folder / "if")]) == 0
    assert main(["rank", str(folder)]) == 0
    page = visit(folder / "leaderboard.html", before=NO_WEBGL)
    assert page.locator(".runs a, #jury a").all_inner_texts() == [name] * 3
    page.click("#what-if-1 .runs a")
    page.wait_for_selector("body[data-ready]")
    assert page.inner_text("h1") == f"Aeras {name}, what-if"
    assert "comm_range 30 in place of 6. It wins no place." in page.inner_text("#what-if")
    assert page.inner_text("#verdict .eyebrow >> nth=1").startswith("WHAT-IF VERDICT")
