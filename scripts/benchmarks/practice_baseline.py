"""The built-in algorithms on arenas that they were not tuned on.

Usage: practice_baseline.py [FIRST_ARENA [COUNT]]
"""

import os
import sys
from statistics import mean

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from icuas26_evaluation import Run
from icuas26_evaluation.practice import play
from icuas26_evaluation.practice.algorithms import BUILT_IN

GOOD_SHARE, GOOD_TIME = 0.9, 15 * 60


def played(algorithm: str, arena: int, seed: int) -> Run:
    run = play(algorithm, arena, seed=seed, comm_range=6).run
    seconds = run.summary.mission.mission_time
    print(algorithm, arena, run.verdict.status, connected_share(run), seconds, file=sys.stderr)
    return run


def connected_share(run: Run) -> float:
    return run.summary.connectivity.connected_share or 0.0


def is_good(run: Run) -> bool:
    """Valid, connected and long."""
    is_long = run.summary.mission.mission_time >= GOOD_TIME
    return run.verdict.valid and connected_share(run) >= GOOD_SHARE and is_long


def column(runs: list[Run]) -> dict[str, str]:
    """One algorithm's figures, by their titles."""
    summaries = [run.summary for run in runs]
    codes_by_run = [{event.code for event in run.events} for run in runs]
    shares = [connected_share(run) for run in runs]
    minutes = [summary.mission.mission_time / 60 for summary in summaries]
    errors = [find.error or 0.0 for summary in summaries for find in summary.markers.targets_found]
    missed = sum(len(summary.markers.targets_missed) for summary in summaries)
    infractions = sum(summary.score.infractions for summary in summaries)
    return {
        "Valid": str(sum(run.verdict.valid for run in runs)),
        "Valid, at least 90% connected and at least 15 minutes long": str(sum(map(is_good, runs))),
        "Came home (M2)": str(sum("M2" in codes for codes in codes_by_run)),
        "Rested on a pad": str(sum("B4" in codes for codes in codes_by_run)),
        "Touches and extra recharges": str(infractions),
        "Connected: mean, worst": f"{mean(shares):.1%}, {min(shares):.1%}",
        "Mission time in minutes: mean, shortest": f"{mean(minutes):.1f}, {min(minutes):.1f}",
        "Targets found": f"{len(errors)} of {len(errors) + missed}",
        "Their mean error": f"{mean(errors or [0]):.3f} m",
    }


def main(first: int = 2000, count: int = 10) -> None:
    arenas = range(first, first + count)
    columns = [column([played(name, arena, first) for arena in arenas]) for name in BUILT_IN]
    print(f"| Of {count} runs |", *(f"`{name}` |" for name in BUILT_IN))
    print("|---|" + "--:|" * len(columns))
    for title in columns[0]:
        print(f"| {title} |", *(f"{figures[title]} |" for figures in columns))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
