"""How long `rank` takes to its table and its reports, and `rule`. Usage: ranking.py [RUNS]..."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from icuas26_evaluation.practice.playing import play

TO_THE_TABLE = """
import sys
from icuas26_evaluation.cli import main
from icuas26_evaluation.report.site import leaderboard
leaderboard.write_linked_reports = lambda *arguments, **options: {}
main.main(["rank", sys.argv[1]])
"""
COMMAND = "-m", "icuas26_evaluation"
COLUMNS = (
    "Runs",
    "First table",
    "Later tables",
    "Each report",
    "`rank` with no new report",
    "`rule` on one log",
    "`rule` on all",
)


def fill(folder: Path, log: Path, runs: int) -> None:
    """One ten-minute flight as so many live ones, three to a team. All share its recording."""
    document, random = json.loads(log.read_text()), np.random.RandomState(0)
    del document["run"]["practice"]
    (folder / log.with_suffix(".mcap").name).symlink_to(log.with_suffix(".mcap"))
    for number in range(runs):
        own = {"team": f"Team {number // 3}", "flight": f"{number:032x}", "source": "live"}
        document["run"] |= own
        document["summary"]["trace"]["digests"] = sorted(random.randint(2**40, size=64).tolist())
        (folder / f"log_{number}.json").write_text(json.dumps(document))
        (folder / f"log_{number}.txt").symlink_to(log.with_suffix(".txt"))


def cpu_seconds(*words: str | Path) -> float:
    """Of a Python process and its workers, start-up included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *words], capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure(folder: Path, runs: int) -> list[float]:
    """The figures of one row."""
    first, later = (cpu_seconds("-c", TO_THE_TABLE, folder) for _ in range(2))
    with_reports, again = (cpu_seconds(*COMMAND, "rank", folder) for _ in range(2))
    logs = sorted(folder.glob("*.json"))
    rule = *COMMAND, "rule", "--deduct", "1", "--reason", "Late"
    ruling = cpu_seconds(*rule, logs[0]), cpu_seconds(*rule, *logs)
    return [first, later, (with_reports - later) / runs, again, *ruling]


def main(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as source:
        episode = play(
            "relay", "pillars_1", out=source, comm_range=6, agv_speed=0.08, mission_timeout=600
        )
        run = episode.run
        print(f"Each run has five UAVs, {run.summary.duration:g} s and {len(run.events)} events.\n")
        print("|", " | ".join(COLUMNS), "|\n" + "|--:" * len(COLUMNS) + "|")
        for runs in sizes:
            with tempfile.TemporaryDirectory() as folder:
                fill(Path(folder), episode.paths["JSON log"], runs)
                figures = " | ".join(f"{seconds:.2f} s" for seconds in measure(Path(folder), runs))
            print(f"| {runs} | {figures} |", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [4, 40, 200, 400])
