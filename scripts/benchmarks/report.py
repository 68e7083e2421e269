"""The report's size, the time to write it, and what a frame of its replay costs in Chromium.

Writing is the least of three times and includes reading the log. The browser has no graphics card,
so its time for a frame includes drawing in software.
"""

import importlib
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "test"))

import numpy as np
from arenas import COMPETITION, REAL_DATA
from meter import EVAL, command_cost, print_heading, print_row

from icuas26_evaluation.edges.samples import (
    Batch,
    Report,
    Tick,
    battery_sample,
    pose_sample,
    sample_array,
)
from icuas26_evaluation.judging.header import run_header
from icuas26_evaluation.judging.run_files import RunFiles
from icuas26_evaluation.record.header import Origin
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.referee.replay import Replay
from icuas26_evaluation.report.writing import write_report
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import find_world_files
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.model import World

browsers: Any = importlib.import_module("support.browser")  # untyped, like all test code

REAL_CASES = [
    ("icuas26_1", 5, 10, 30),
    ("icuas26_1", 5, 10, 1),
    ("city_1", 5, 10, 30),
    ("city_1", 50, 60, 30),
]
"""The world, the UAVs, the minutes, and the seconds between two reports of each marker."""
OWN_CASES = [("pillars_1", 5, 10, 30), ("pillars_1", 50, 60, 30)]
FRAMES = 40
WAIT_FOR_FRAMES = "async (count) => { while (count--) await new Promise(requestAnimationFrame); }"


def ticks(world: World, uavs: int, seconds: int, between_reports: int) -> Iterator[Tick]:
    """Noisy loops through the arena, obstacles and all. Markers are reported again and again."""
    assert world.bounds
    random, area = np.random.RandomState(0), world.bounds
    rates, phases = random.uniform(0.01, 0.04, (uavs + 1, 3)), random.uniform(0, 6, (uavs + 1, 3))
    height = 0.05 * (area.x_max - area.x_min)
    centre, swing = np.array([*area.centre, 2 * height]), height * np.array([8, 8, 1])
    for step in range(seconds * 5):
        now = step / 5
        places = (
            centre + swing * np.sin(rates * now + phases) + random.normal(0, 0.003, rates.shape)
        )
        places[-1, 2] = 0.5
        samples = [
            pose_sample(now, agent, (x, y, z)) for agent, (x, y, z) in enumerate(places.tolist())
        ]
        samples += [
            battery_sample(now, uav, 95 - (50 + uav % 20) * now / seconds) for uav in range(uavs)
        ]
        seen = world.markers.items() if step % (5 * between_reports) == 0 else ()
        reports = tuple(
            Report(marker, tuple(random.normal(place, 0.2).tolist())) for marker, place in seen
        )
        yield Tick(now, Batch(now, sample_array(samples)), reports)


def write_log(folder: Path, name: str, uavs: int, minutes: int, between_reports: int) -> Path:
    settings = Settings(
        world=name,
        num_robots=uavs,
        competition_dir=str(COMPETITION),
        results_dir=str(folder),
        charging_area=(0.0, 0.0, 2.0, 2.0),
        disconnection_timeout=86400.0,
    )
    files = find_world_files(settings)
    world = load_world(files, settings)
    replay = Replay(world, settings)
    origin = Origin("live", "", "2026-06-15T10:00:00+00:00")
    run = run_header(settings, files, world, Scoring(), origin)
    output = RunFiles(run, settings, files, replay.logger)
    for number, tick in enumerate(ticks(world, uavs, minutes * 60, between_reports)):
        output.add(tick, replay.step(tick))
        if number % 500 == 0:
            output.save(json_too=False)
    output.close()
    return next(folder.glob("*.json"))


def frame_cost(browser: Any, report: Path) -> tuple[float, float]:
    """CPU milliseconds for a frame while playing: of the page's main thread, and of the browser."""
    page = browsers.open_page(browser, report)
    of_page, of_browser = page.context.new_cdp_session(page), browser.new_browser_cdp_session()
    of_page.send("Performance.enable")

    def used() -> Any:
        listed = of_page.send("Performance.getMetrics")["metrics"]
        metrics = {metric["name"]: metric["value"] for metric in listed}
        processes = of_browser.send("SystemInfo.getProcessInfo")["processInfo"]
        return np.array([metrics["ThreadTime"], sum(process["cpuTime"] for process in processes)])

    page.fill("#scrub", "300")
    page.click("#play")
    page.evaluate(WAIT_FOR_FRAMES, 20)
    before = used()
    page.evaluate(WAIT_FOR_FRAMES, FRAMES)
    script, drawing = 1000 * (used() - before) / FRAMES
    if page.problems:
        raise RuntimeError(page.problems)
    page.close()
    return script, drawing


def main() -> None:
    writing_titles = ["World", "UAVs", "Length", "Events", "Size", "Writing", "Command"]
    print_heading([*writing_titles, "A frame: main thread", "A frame: browser"])
    for name, uavs, minutes, between_reports in REAL_CASES if REAL_DATA.is_dir() else OWN_CASES:
        with tempfile.TemporaryDirectory() as folder:
            log = write_log(Path(folder), name, uavs, minutes, between_reports)
            report = write_report(log).path
            timer = timeit.Timer(partial(write_report, log), timer=time.process_time)
            writing = min(timer.repeat(repeat=3, number=1))
            command = command_cost(*EVAL, "report", log).seconds
            with browsers.chromium() as browser:
                script, drawing = frame_cost(browser, report)
            print_row(
                [
                    f"`{name}`",
                    str(uavs),
                    f"{minutes} min",
                    f"{len(load_run(log).events):,}",
                    f"{report.stat().st_size / 1e6:.1f} MB",
                    f"{writing:.2f} s",
                    f"{command:.2f} s",
                    f"{script:.1f} ms",
                    f"{drawing:.0f} ms",
                ]
            )


if __name__ == "__main__":
    main()
