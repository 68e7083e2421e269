"""Fly each baseline's whole mission in process and over ROS, and compare the two runs."""

import importlib
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "test"))

from meter import print_heading, print_row

live: Any = importlib.import_module("support.live")  # untyped, like all test code
carry_over: Any = importlib.import_module("support.carry_over")

DOMAIN = 100


def main() -> None:
    print_heading(["Algorithm", "Flown", "Verdict", "Minutes", "Connected", "Touches", "Score"])
    for algorithm in sys.argv[1:] or ("follow", "relay"):
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(live.Ros(DOMAIN, Path(folder))) as ros,
        ):
            runs = carry_over.both_runs(ros, algorithm)
        for place, run in zip(("In process", "Over ROS"), runs, strict=True):
            summary, codes = run.summary, [reason.code for reason in run.verdict.reasons]
            print_row(
                [
                    f"`{algorithm}`",
                    place,
                    " ".join([run.verdict.status.value, *codes]),
                    f"{summary.duration / 60:.1f}",
                    f"{summary.connectivity.connected_share:.1%}",
                    str(len(run.verdict.touches)),
                    f"{summary.score.total:.1f}",
                ]
            )


if __name__ == "__main__":
    main()
