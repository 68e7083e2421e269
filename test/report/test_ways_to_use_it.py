"""Addresses, keys, fingers and paper, in the real browser."""

import json
import re
import shutil
import subprocess

import pytest

from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.report.writing import write_report
from support.browser import NO_WEBGL, PHONE

TWO_FRAMES = "async () => { for (const _ of [0, 1]) await new Promise(requestAnimationFrame); }"
SHARE_OF_PIXELS = """() => {
  const canvas = document.querySelector("#picture canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let [light, dark] = [0, 0];
  for (let at = 0; at < data.length; at += 4) {
    if (data[at + 3]) data[at + 1] > 200 ? light++ : dark++;
  }
  return [(4 * light) / data.length, (4 * dark) / data.length];
}"""


def now(page):
    return float(page.input_value("#scrub"))


def playhead(page):
    return page.evaluate("document.querySelector('.lanes').style.getPropertyValue('--now')")


def place_of_mark(page, run, code):
    page.locator(".marks").scroll_into_view_if_needed()
    box, event = (
        page.locator(".marks").bounding_box(),
        next(event for event in run.events if event.code == code),
    )
    return box["x"] + box["width"] * event.timestamp / run.summary.duration, box["y"] + box[
        "height"
    ] / 2


def swipe(page, start, moves):
    """Real touch events, a few pixels at a time."""
    session = page.context.new_cdp_session(page)
    for kind, (dx, dy) in [("touchStart", (0, 0)), *(("touchMove", move) for move in moves)]:
        point = {"x": start[0] + dx, "y": start[1] + dy}
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.evaluate(TWO_FRAMES)


def test_the_address_holds_the_moment_and_opens_it_in_the_other_copy(log, visit):
    page = visit(log.with_suffix(".html"))
    assert "#" not in page.url
    page.locator("#verdict [data-opens]").last.click()
    address = "#" + page.url.partition("#")[2]
    assert re.fullmatch(r"#t=7\.40&event=\d+", address)
    page.close()
    page = visit(write_report(log, reveal=True).path, address=address)
    assert (
        now(page),
        page.inner_text(".chosen .code"),
        "collided" in page.inner_text("#caption"),
    ) == (7.4, "X1", True)
    for hash_, time, chosen in [
        ("t=6.60&event=1", 6.6, ["T1"]),
        ("t=2.5", 2.5, []),
        ("t=x&event=-4&follow=<b>", 2.5, []),
    ]:
        page.evaluate(
            "hash => new Promise(done => { onhashchange = done; location.hash = hash; })", hash_
        )
        assert (now(page), page.locator(".chosen .code").all_inner_texts()) == (time, chosen)


def test_the_keys_and_following_one_uav(log, visit):
    page = visit(log.with_suffix(".html"), address="#t=3&follow=cf_1")
    page.evaluate(TWO_FRAMES)
    assert page.locator("#labels span").count() >= 3  # the others are still in the picture
    for key, time in [("ArrowRight", 3.2), ("Shift+ArrowRight", 8.2), ("ArrowLeft", 8.0)]:
        page.keyboard.press(key)
        assert now(page) == time
    page.locator("[data-opens]").first.click()
    page.select_option("#speed", "0.25")
    for label in ("Pause", "Play"):
        page.keyboard.press("Space")
        assert (page.get_attribute("#play", "aria-label"), page.evaluate("scrollY")) == (label, 0)

    assert page.input_value("#follow") == "cf_1"
    page.select_option("#follow", "AGV")
    stage = page.locator("#stage").bounding_box()
    for time in ("2", "4.8"):  # the AGV climbs 6.5 m in between
        page.fill("#scrub", time)
        page.evaluate(TWO_FRAMES)
        label = page.locator("#labels :text-is('AGV')").bounding_box()
        assert label["y"] == pytest.approx(stage["y"] + stage["height"] / 2, abs=30)
    page.locator(".key [value=cf_2]").dispatch_event("click")
    page.wait_for_url(re.compile("follow=cf_2"))
    assert {path.get_attribute("data-uav") for path in page.locator(".dimmed").all()} == {"cf_1"}


def test_a_mark_opens_its_event_and_the_arrows_go_on_from_there(log, visit):
    page, run = visit(log.with_suffix(".html")), load_run(log)
    page.fill("#event-search", "battery")
    x, y = place_of_mark(page, run, "C2")
    page.mouse.click(x + 3, y)
    assert page.inner_text(".chosen .code") == "C2"
    for part in (".chosen", "#stage"):
        assert 0 <= page.locator(part).bounding_box()["y"] < page.viewport_size["height"] - 100
    page.keyboard.press("ArrowDown")
    assert page.inner_text(".chosen .code") == "C3"
    page.focus("#event-search")
    page.keyboard.type("a b")
    assert (page.input_value("#event-search"), page.get_attribute("#play", "aria-label")) == (
        "a b",
        "Play",
    )


def test_a_finger_scrolls_over_a_chart_drags_along_it_and_taps_a_mark(log, visit):
    page, run = visit(log.with_suffix(".html"), viewport=PHONE, before=NO_WEBGL), load_run(log)
    page.locator(".plot.battery").evaluate("chart => chart.scrollIntoView({ block: 'center' })")
    box, before, scrolled = (
        page.locator(".plot.battery").bounding_box(),
        playhead(page),
        page.evaluate("scrollY"),
    )
    swipe(page, (box["x"] + 30, box["y"] + 40), [(step, -4 * step) for step in range(1, 20)])
    assert (playhead(page), page.evaluate("scrollY") > scrolled) == (before, True)
    page.reload()
    page.wait_for_selector("body[data-ready]")
    x, y = place_of_mark(page, run, "C3")
    page.touchscreen.tap(x + 8, y)
    assert page.inner_text(".chosen .code") == "C3"
    x, y = place_of_mark(page, run, "B2")
    before = playhead(page)
    swipe(page, (x, y + 60), [(5 * step, 0) for step in range(1, 12)])
    assert playhead(page) != before


def test_paper_gets_every_event_and_a_light_picture(log, visit, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("there is no pdftotext on PATH")
    document = json.loads(log.read_text())
    document["events"][1:1] = [document["events"][0]] * 230
    log.write_text(json.dumps(document))
    page = visit(write_report(log).path)
    page.emulate_media(color_scheme="dark")
    page.fill("#event-search", "battery")
    page.pdf(path=tmp_path / "run.pdf")
    text = subprocess.run(
        ["pdftotext", tmp_path / "run.pdf", "-"], capture_output=True, text=True, check=True
    ).stdout
    assert text.count("left the base.") == 231
    assert "ending run" in text
    assert "comm_range" in text
    light, dark = page.evaluate(SHARE_OF_PIXELS)
    assert (light > 0.7, dark > 0.02) == (True, True)
