"""How long `rank` takes to its table and to its last report. Usage: ranking.py [RUNS]..."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from icuas26_evaluation.practice.playing import play

TO_THE_TABLE = """
import sys, time
from icuas26_evaluation.cli import main, rank
rank._write_reports = lambda *arguments, **options: sys.exit(print(time.process_time(), file=sys.stderr))
main.main(["rank", sys.argv[1]])
"""
REPEATS = 3


def fill(folder: Path, log: Path, runs: int) -> None:
    """One ten-minute flight under other ids and poses' hashes, three to a team. All share its recording."""
    document, random = json.loads(log.read_text()), np.random.RandomState(0)
    (folder / log.with_suffix(".mcap").name).symlink_to(log.with_suffix(".mcap"))
    for number in range(runs):
        document["run"] |= {"team": f"Team {number // 3}", "flight": f"{number:032x}"}
        document["summary"]["trace"]["digests"] = sorted(random.randint(2**40, size=64).tolist())
        (folder / f"log_{number}.json").write_text(json.dumps(document))
        (folder / f"log_{number}.txt").symlink_to(log.with_suffix(".txt"))


def whole_command(folder: Path) -> float:
    """CPU seconds, with those of its workers."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [sys.executable, "-m", "icuas26_evaluation", "rank", folder],
        capture_output=True,
        check=True,
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def to_the_table(folder: Path) -> float:
    """CPU seconds, start-up included."""
    result = subprocess.run(
        [sys.executable, "-c", TO_THE_TABLE, folder], capture_output=True, text=True, check=True
    )
    return float(result.stderr.split()[-1])


def main(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as source:
        episode = play(
            "relay", "pillars_1", out=source, comm_range=6, agv_speed=0.08, mission_timeout=600
        )
        log = episode.paths["JSON log"]
        print(
            f"Each run has five UAVs, {episode.run.summary.duration:g} s and {len(episode.run.events)} events.\n"
        )
        print(
            "| Runs | To the table | First `rank`, for each run | Next `rank`, in all |\n|--:|--:|--:|--:|"
        )
        for runs in sizes:
            with tempfile.TemporaryDirectory() as name:
                fill(Path(name), log, runs)
                tables = sorted(to_the_table(Path(name)) for _ in range(REPEATS))
                first, second = whole_command(Path(name)), whole_command(Path(name))
            print(
                f"| {runs} | {tables[0]:.2f} to {tables[-1]:.2f} s | {first / runs:.2f} s | {second:.1f} s |",
                flush=True,
            )


if __name__ == "__main__":
    main([int(each) for each in sys.argv[1:]] or [4, 40, 400])
