"""CPU time to find and load a world, once the libraries are imported and the kernels compiled."""

import time
from statistics import median

from arenas import REAL_WORLDS, arenas

ROUNDS = 5


def main() -> None:
    seconds: dict[str, list[float]] = {}
    for _ in range(ROUNDS):
        before = time.process_time()
        for arena in arenas(*REAL_WORLDS):
            seconds.setdefault(arena.world.name, []).append(time.process_time() - before)
            before = time.process_time()
    print("| World | Loading |\n|---|--:|")
    for name, rounds in seconds.items():
        print(f"| `{name}` | {median(rounds):.2f} s |")


if __name__ == "__main__":
    main()
