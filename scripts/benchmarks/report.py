"""The report's size, the time to write it, and what a frame of its replay costs in Chromium."""

import importlib
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from icuas26_evaluation.record.header import Origin

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "test"))

import numpy as np
from arenas import REAL_DATA, REPO

from icuas26_evaluation.edges.samples import BATTERY, POSE, Batch, Report, Tick, sample, sample_array
from icuas26_evaluation.judging.header import run_header
from icuas26_evaluation.judging.run_files import RunFiles
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.score import Scoring
from icuas26_evaluation.referee.replay import Replay
from icuas26_evaluation.report.writing import write_report
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import find_world_files
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.model import World

browsers: Any = importlib.import_module("support.browser")  # untyped, like all test code

REAL_CASES = [("icuas26_1", 5, 10, 30), ("icuas26_1", 5, 10, 1), ("city_1", 5, 10, 30), ("city_1", 50, 60, 30)]
"""The world, the UAVs, the minutes, and the seconds between two reports of each marker."""
OWN_CASES = [("pillars_1", 5, 10, 30), ("pillars_1", 50, 60, 30)]
FRAMES = 40
WAIT_FOR_FRAMES = "async (count) => { while (count--) await new Promise(requestAnimationFrame); }"


def ticks(world: World, uavs: int, seconds: int, between_reports: int) -> Iterator[Tick]:
    """Noisy loops through the whole arena, obstacles and all. Every marker is reported again and again."""
    assert world.bounds
    random, area = np.random.RandomState(0), world.bounds
    rates, phases = random.uniform(0.01, 0.04, (uavs + 1, 3)), random.uniform(0, 6, (uavs + 1, 3))
    height = 0.05 * (area.x_max - area.x_min)
    centre, swing = np.array([*area.centre, 2 * height]), height * np.array([8, 8, 1])
    for step in range(seconds * 5):
        now = step / 5
        places = centre + swing * np.sin(rates * now + phases) + random.normal(0, 0.003, rates.shape)
        places[-1, 2] = 0.5
        samples = [sample(now, POSE, agent, (x, y, z)) for agent, (x, y, z) in enumerate(places.tolist())]
        samples += [sample(now, BATTERY, uav, (95 - (50 + uav % 20) * now / seconds, 0, 0)) for uav in range(uavs)]
        seen = world.markers.items() if step % (5 * between_reports) == 0 else ()
        reports = tuple(Report(each, tuple(random.normal(place, 0.2).tolist())) for each, place in seen)
        yield Tick(now, Batch(now, sample_array(samples)), reports)


def write_log(folder: Path, name: str, uavs: int, minutes: int, between_reports: int) -> Path:
    settings = Settings(
        world=name,
        num_robots=uavs,
        competition_dir=str(REAL_DATA / "competition" if REAL_DATA.is_dir() else REPO),
        results_dir=str(folder),
        charging_area=(0.0, 0.0, 2.0, 2.0),
        disconnection_timeout=86400.0,
    )
    files = find_world_files(settings)
    world = load_world(files, settings)
    replay, run = (
        Replay(world, settings),
        run_header(settings, files, world, Scoring(), Origin("live", "", "2026-06-15T10:00:00+00:00")),
    )
    output = RunFiles(run, settings, files, replay.logger)
    for number, tick in enumerate(ticks(world, uavs, minutes * 60, between_reports)):
        output.add(tick, replay.step(tick))
        if number % 500 == 0:
            output.save(json_too=False)
    output.close()
    return next(folder.glob("*.json"))


def whole_command(log: Path) -> float:
    """CPU seconds, start-up included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "icuas26_evaluation", "report", log], capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def frame_cost(browser: Any, report: Path) -> tuple[float, float]:
    """CPU milliseconds for a frame while playing: in the page's main thread, and in the whole browser."""
    page = browsers.open_page(browser, report)
    of_page, of_browser = page.context.new_cdp_session(page), browser.new_browser_cdp_session()
    of_page.send("Performance.enable")

    def used() -> Any:
        metrics = {each["name"]: each["value"] for each in of_page.send("Performance.getMetrics")["metrics"]}
        processes = of_browser.send("SystemInfo.getProcessInfo")["processInfo"]
        return np.array([metrics["ThreadTime"], sum(each["cpuTime"] for each in processes)])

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
    print("| World | UAVs | Length | Events | Size | Writing | Command | A frame: main thread | A frame: browser |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for name, uavs, minutes, between_reports in REAL_CASES if REAL_DATA.is_dir() else OWN_CASES:
        with tempfile.TemporaryDirectory() as folder:
            log = write_log(Path(folder), name, uavs, minutes, between_reports)
            report = write_report(log).path
            writing = min(timeit.repeat(partial(write_report, log), timer=time.process_time, number=1, repeat=3))
            written = f"{report.stat().st_size / 1e6:.1f} MB | {writing:.2f} s | {whole_command(log):.2f} s"
            with browsers.chromium() as browser:
                script, drawing = frame_cost(browser, report)
            case = f"`{name}` | {uavs} | {minutes} min | {len(load_run(log).events):,}"
            print(f"| {case} | {written} | {script:.1f} ms | {drawing:.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
