"""The built-in algorithms on arenas that they were not tuned on. Usage: practice_baseline.py [FIRST_ARENA [COUNT]]"""

import os
import sys
from statistics import mean

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from icuas26_evaluation import Run
from icuas26_evaluation.practice import play

GOOD_SHARE, GOOD_TIME = 0.9, 15 * 60


def played(algorithm: str, arena: int, seed: int) -> Run:
    run = play(algorithm, arena, seed=seed, comm_range=6).run
    print(algorithm, arena, run.verdict.status, connected_share(run), run.summary.mission.mission_time, file=sys.stderr)
    return run


def connected_share(run: Run) -> float:
    return run.summary.connectivity.connected_share or 0.0


def is_good(run: Run) -> bool:
    """Valid, connected and long."""
    return run.verdict.valid and connected_share(run) >= GOOD_SHARE and run.summary.mission.mission_time >= GOOD_TIME


def column(runs: list[Run]) -> dict[str, str]:
    """One algorithm's figures, by their titles."""
    summaries, codes = [run.summary for run in runs], [{event.code for event in run.events} for run in runs]
    shares, minutes = [connected_share(run) for run in runs], [each.mission.mission_time / 60 for each in summaries]
    errors = [find.error or 0.0 for each in summaries for find in each.markers.targets_found]
    missed = sum(len(each.markers.targets_missed) for each in summaries)
    return {
        "Valid": str(sum(run.verdict.valid for run in runs)),
        "Valid, at least 90% connected and at least 15 minutes long": str(sum(map(is_good, runs))),
        "Came home (M2)": str(sum("M2" in each for each in codes)),
        "Rested on a pad": str(sum("B4" in each for each in codes)),
        "Touches and extra recharges": str(sum(each.score.infractions for each in summaries)),
        "Connected: mean, worst": f"{mean(shares):.1%}, {min(shares):.1%}",
        "Mission time in minutes: mean, shortest": f"{mean(minutes):.1f}, {min(minutes):.1f}",
        "Targets found": f"{len(errors)} of {len(errors) + missed}",
        "Their mean error": f"{mean(errors or [0]):.3f} m",
    }


def main(first: int = 2000, count: int = 20) -> None:
    arenas = range(first, first + count)
    follow, relay = (column([played(name, arena, first) for arena in arenas]) for name in ("follow", "relay"))
    print(f"| Of {count} runs | `follow` | `relay` |\n|---|--:|--:|")
    for title in relay:
        print(f"| {title} | {follow[title]} | {relay[title]} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
