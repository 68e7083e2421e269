"""What `bench` adds to its episodes, and how long `compare` takes. Usage: sweeps.py [RUNS]..."""

import json
import sys
import tempfile
from pathlib import Path

from meter import EVAL, command_cost, print_heading, print_row

from icuas26_evaluation.practice import play

SHORT = ("--set", "mission_timeout=1", "--world", "empty")


def cost(*words: object) -> str:
    return f"{command_cost(*EVAL, *words).seconds:.2f} s"


def fill(folder: Path, log: Path, runs: int) -> None:
    """Copies of one episode: two algorithms at five ranges, in as many worlds as it takes."""
    document = json.loads(log.read_text())
    folder.mkdir()
    for number in range(runs):
        document["run"] |= {
            "team": f"algorithm_{number % 2}",
            "world": f"w{number // 10}",
            "flight": f"{number:032x}",
        }
        document["run"]["settings"]["comm_range"] = 4.0 + number // 2 % 5
        (folder / f"log_{number}.json").write_text(json.dumps(document))


def main(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        log = play("follow", out=folder, comm_range=10).paths["JSON log"]
        print(f"`bench --help`: {cost('bench', '--help')}\n")
        print_heading(
            [
                "Runs",
                "`bench`, of one second each",
                "The same again",
                "`compare`, of whole missions",
            ]
        )
        for runs in sizes:
            sweep = ("bench", "follow", *SHORT, "--seeds", runs, "--out", folder / f"sweep_{runs}")
            fill(logs := folder / f"logs_{runs}", log, runs)
            print_row([f"{runs:,}", cost(*sweep), cost(*sweep), cost("compare", logs)])


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [10, 300])
