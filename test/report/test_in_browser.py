import json

import pytest

from icuas26_evaluation.cli.main import main
from icuas26_evaluation.jury.sync import sync
from icuas26_evaluation.practice import UavAction, UavAlgorithm, play
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.report.writing import write_report
from support.browser import NO_WEBGL, PHONE
from support.flights import Flight, airborne
from support.pages import report_of
from support.paths import REAL_DATA, needs_real_data

# The picture can be read only in the frame that drew it, so a redraw is asked for and followed.
COUNT_PIXELS = """async () => {
  const toggle = document.querySelector("[data-link='1']");
  toggle.click(), toggle.click();
  await new Promise(requestAnimationFrame);
  const gl = document.querySelector("#stage canvas").getContext("webgl2");
  const [width, height] = [gl.drawingBufferWidth, gl.drawingBufferHeight];
  const pixels = new Uint8Array(4 * width * height);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  const counts = { red: 0, green: 0, obstacle: 0 };
  for (let at = 0; at < pixels.length; at += 4) {
    const [r, g, b] = pixels.subarray(at, at + 3);
    counts.red += r > 120 && r > 1.8 * g && r > 1.8 * b;
    counts.green += g > 150 && g > 2 * r && g > 1.3 * b;
    counts.obstacle += r > 70 && g > r && b > g && b < 1.7 * r;
  }
  return counts;
}"""


def rows(page, section="events"):
    return page.locator(f"#{section} li:not(.more) > button")


def choose(page, text, section="events"):
    """Without Playwright's own scrolling, which the replay's move down the page would race."""
    rows(page, section).filter(has_text=text).first.dispatch_event("click")


def test_the_first_screen_has_the_verdict_the_score_and_the_replay(log, visit):
    page, judged = visit(log.with_suffix(".html")), load_run(log)
    assert page.inner_text("h1") == f"<script>alert(1)</script> {judged.header.run_name}"
    assert page.inner_text("#verdict h2") == "Void"
    assert page.locator(".reasons b").all_inner_texts() == [
        "The battery of cf_2 ran too low",
        "cf_1 crashed",
    ]
    assert "jumped to the origin 5 times" in page.inner_text("#verdict")
    assert page.inner_text("#score h2") == f"{judged.summary.score.total:.2f} of 100"
    for part in ("#verdict", "#score h2", "#stage", "#play"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= page.viewport_size["height"]
    assert rows(page).count() == len(judged.events)
    assert page.evaluate(COUNT_PIXELS)["obstacle"] > 5000


def test_a_click_on_an_event_moves_the_replay_there_and_says_why(log, visit):
    page = visit(log.with_suffix(".html"))
    split = next(event for event in load_run(log).events if event.code == "C2")
    length = f"{split.evidence.findings[0].measured:.2f} m"
    page.locator("#events").scroll_into_view_if_needed()
    page.wait_for_selector("#lower-dock canvas")
    rows(page).filter(has_text="C2").click()
    assert page.inner_text("#now") == f"{split.timestamp:.2f} s"
    assert f"{length} long, beyond the range of 4 m" in page.inner_text("#events .why")
    assert page.locator(".callout").first.inner_text() == f"{length} > 4 m"
    assert page.inner_text("[data-chart=fiedler]").strip() == "0.00"
    for index in range(rows(page).count()):
        rows(page).nth(index).dispatch_event("click")
        assert page.inner_text("#events .why")


@pytest.mark.parametrize("reveal", [False, True])
def test_the_obstacle_that_cut_a_link_lights_up(reveal, tmp_path, visit):
    flight = airborne(world="pillars_1")
    (x1, y1, _, x2, y2, _) = min(
        flight.world.voxels.boxes(), key=lambda box: abs(box[0]) + abs(box[1])
    )
    flight.climb(7.0, speed=4.0)
    flight.fly(4.0, cf_1=(0.7 * (x1 + x2), 0.7 * (y1 + y2), 7.0))
    flight.climb(1.0, speed=4.0)
    page = visit(report_of(flight, tmp_path, reveal=reveal))
    choose(page, "C2")
    assert (
        "blocked by the obstacle at" if reveal else "blocked by an obstacle"
    ) in page.inner_text("#caption")
    assert page.inner_text(".callout") == "blocked here"
    lit = page.evaluate(COUNT_PIXELS)["red"]
    page.locator("#scrub").dispatch_event("input")
    assert lit > page.evaluate(COUNT_PIXELS)["red"] + 2000


def test_play_speed_scrubbing_orbit_and_the_links_switch(log, visit):
    page, duration = visit(log.with_suffix(".html")), load_run(log).summary.duration
    page.fill("#scrub", "2")
    assert page.inner_text("#now") == "2.00 s"
    linked = page.evaluate(COUNT_PIXELS)["green"]
    page.click("[data-link='0']")
    assert page.evaluate(COUNT_PIXELS)["green"] < linked
    before = page.inner_html("#labels")
    page.drag_and_drop("#stage canvas", "#hint", force=True)
    page.wait_for_function(
        "(before) => document.querySelector('#labels').innerHTML !== before", arg=before
    )
    page.select_option("#speed", "30")
    page.click("#play")
    page.wait_for_selector(f"#now:text-is('{duration:.2f} s')")
    assert page.get_attribute("#play", "aria-label") == "Play"
    page.click(".plot.battery")
    assert float(page.input_value("#scrub")) == pytest.approx(duration / 2, abs=0.05)


def test_rulings_are_marked_and_events_can_be_filtered(log, visit):
    text = log.with_suffix(".txt")
    kept = [
        line
        for line in text.read_text().splitlines()
        if "collided" not in line and "battery" not in line
    ]
    kept = [line.replace("GT: 0.100", "GT: 0.500") if "Target" in line else line for line in kept]
    text.write_text("\n".join([*kept, "3.00: cf_2: Pose timeout (2.5s)"]))
    sync(text)
    log.with_suffix(".mcap").unlink()
    page = visit(write_report(log).path)
    assert page.inner_text("#verdict h2") == "Valid"
    page.click("[value=rulings]")
    marks = page.locator("#events .ruling").all_inner_texts()
    assert marks == ["edited by hand", "added by hand", "struck by hand", "struck by hand"]
    page.fill("#event-search", "x1, CF_1")
    assert rows(page).count() == 1
    choose(page, "X1")
    assert "jumps to the origin 5, against a threshold of 5" in page.inner_text(".why")
    page.fill("#event-search", "([")
    assert rows(page).count() == 0


@pytest.mark.parametrize("lacking", ["recording", "WebGL"])
def test_all_but_the_replay_works_without(lacking, log, visit):
    if lacking == "recording":
        log.with_suffix(".mcap").unlink()
    page = visit(write_report(log).path, before=NO_WEBGL if lacking == "WebGL" else "")
    assert lacking in page.inner_text("#no-replay")
    assert page.locator("canvas").count() == 0
    assert page.locator(".series").count() == 5
    page.locator("[data-opens]").first.click()
    assert "battery 19.00 %, against a threshold of 20 %" in page.inner_text(".why")


def test_on_a_phone_nothing_overflows_and_the_replay_stays_above_the_chosen_event(log, visit):
    page = visit(log.with_suffix(".html"), viewport=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.locator("#events").scroll_into_view_if_needed()
    page.wait_for_selector("#lower-dock canvas")
    choose(page, "X1")
    replay, chosen = page.locator("#player").bounding_box(), page.locator(".chosen").bounding_box()
    assert -1 <= replay["y"] < replay["y"] + replay["height"] <= chosen["y"] + 1
    assert chosen["y"] + chosen["height"] <= PHONE["height"] + 1


def test_thousands_of_events_are_listed_a_page_at_a_time(log, visit):
    document = json.loads(log.read_text())
    document["events"][1:1] = [document["events"][0]] * 5000
    log.write_text(json.dumps(document))
    page = visit(write_report(log).path, before=NO_WEBGL)
    assert rows(page).count() == 200
    page.click("#events .more button")
    assert rows(page).count() == 400
    page.locator("#verdict [data-opens]").last.click()
    assert "have collided" in page.inner_text("#events .chosen")
    page.click(".plot.battery", position={"x": 1, "y": 9})
    assert page.locator("#events .more").count() == 1  # it is back at the first page


def test_a_world_with_no_map_and_a_uav_that_was_never_heard(tmp_path, visit):
    flight = Flight(2, world="empty", mode="hardware")
    del flight.at["cf_2"]
    flight.wait(0.6)
    flight.climb(1.0, "cf_1")
    flight.wait(3.0)
    page = visit(report_of(flight, tmp_path))
    choose(page, "cf_2: Pose timeout")
    assert "time unheard" in page.inner_text("#caption")
    page.wait_for_selector("#labels :text-is('cf_1')")
    assert "cf_2" not in page.inner_text("#labels")


@needs_real_data
def test_a_city_is_drawn_and_its_report_is_small(tmp_path, visit):
    competition = str(REAL_DATA / "competition")
    flight = Flight(
        world="city_1", competition_dir=competition, charging_area=(-1.0, -1.0, 1.0, 1.0)
    )
    flight.climb(40.0, speed=4.0)
    flight.fly(4.0, cf_1=(100.0, 100.0, 40.0))
    report = report_of(flight, tmp_path)
    assert report.stat().st_size < 1_500_000
    assert visit(report).evaluate(COUNT_PIXELS)["obstacle"] > 30_000


def test_the_leaderboard_links_to_reports_wherever_they_lie(log, visit, tmp_path):
    odd = log.parent.rename(tmp_path / "javascript:a #1?%41 é")
    assert main(["rank", str(tmp_path)]) == 0
    page = visit(tmp_path / "leaderboard.html", viewport=PHONE, before=NO_WEBGL)
    assert page.inner_text(".team h3") == "<script>alert(1)</script>"
    assert "crash at" in page.inner_text(".reasons")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.click(".runs a")
    page.wait_for_selector("body[data-ready]")
    assert page.url == (odd / log.name).with_suffix(".html").as_uri()
    page.click("#leaderboard")
    assert page.url == (tmp_path / "leaderboard.html").as_uri()


@pytest.mark.slow
def test_what_each_uav_notes_is_shown_at_its_time_and_never_gives_a_secret_away(tmp_path, visit):
    class Noting(UavAlgorithm):
        def act(self, observation):
            note = self.briefing.note
            note(f"state {self.uav}", "<b>climb</b>" if observation.time < 1.95 else "hover")
            note("plan", points=[(0, 0, 1), (3, 3, 1)] if observation.time < 1.95 else ())
            return UavAction((*observation.position[:2], 1))

    log = play(Noting, out=tmp_path, num_robots=2, mission_timeout=4).paths["JSON log"]
    page = visit(write_report(log, reveal=True).path)
    for time, state, labels in ((1.9, "<b>climb</b>", 1), (2, "hover", 0)):
        page.locator("#scrub").fill(str(time))
        page.evaluate(COUNT_PIXELS)
        assert page.inner_text("#notes") == f"state 0: {state}\nstate 1: {state}"
        assert page.locator("#labels span", has_text="plan").count() == labels
    public = write_report(log)
    assert "--reveal shows them" in public.warnings[0]
    assert not visit(public.path).locator("[data-notes]").is_visible()
