"""How fast practice runs: whole episodes on one core, from making the arena to the verdict."""

import os
import statistics
import tempfile
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from icuas26_evaluation.practice import play

ARENAS = (0, 1, 2)
CASES = [("follow", 5, False), ("follow", 5, True), ("follow", 20, False), ("relay", 5, False)]


def times_real_time(algorithm: str, arena: int, uavs: int, *, write: bool) -> float:
    """The mission's seconds for each second of CPU. No outage cuts it short."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        out = folder if write else None
        played = play(
            algorithm, arena, out=out, num_robots=uavs, comm_range=6, disconnection_timeout=3600
        )
        return played.run.summary.duration / (time.process_time() - start)


def main() -> None:
    for algorithm in ("follow", "relay"):
        play(algorithm, max(ARENAS) + 1, mission_timeout=40)  # imports, and loads the kernels
    print("| Algorithm | UAVs | Logs and recording | Times real time | Slowest to fastest |")
    print("|---|--:|---|--:|--:|")
    for algorithm, uavs, write in CASES:
        speeds = [times_real_time(algorithm, arena, uavs, write=write) for arena in ARENAS]
        figures = f"{statistics.median(speeds):.0f} | {min(speeds):.0f} to {max(speeds):.0f}"
        print(f"| `{algorithm}` | {uavs} | {'Yes' if write else 'No'} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
