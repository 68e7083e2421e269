"""The RViz that a launched referee opens, with its view fitted to the arena.

`launch` ends its own processes when the run ends. This one is not among them, and holds none of
their streams, so it can keep the final verdict on the screen while a waiting script goes on.
"""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import yaml
from rclpy.logging import get_logging_directory

from icuas26_evaluation.common.shipped import shipped_dir
from icuas26_evaluation.nodes.runtime import say

_OPENED_BY = "ICUAS26_RVIZ_OPENED_BY"
_DOMAIN = "ROS_DOMAIN_ID"


class RvizWindow:
    """Judging goes on whatever becomes of it."""

    def __init__(self, focus: tuple[float, float], distance: float) -> None:
        config = yaml.safe_load((shipped_dir() / "config" / "eval.rviz").read_bytes())
        view = {"Distance": distance, "Focal Point": {"X": focus[0], "Y": focus[1], "Z": 0}}
        config["Visualization Manager"]["Views"]["Current"] |= view
        self._log = Path(get_logging_directory(), f"rviz2_{os.getpid()}.log")
        self._process: subprocess.Popen[bytes] | None = None
        _close_earlier_windows()
        try:
            self._log.parent.mkdir(parents=True, exist_ok=True)
            self._log.with_suffix(".rviz").write_text(yaml.safe_dump(config))
            with self._log.open("wb") as output:
                self._process = subprocess.Popen(
                    ["rviz2", "-d", self._log.with_suffix(".rviz")],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=os.environ | {_OPENED_BY: str(os.getpid())},
                    start_new_session=True,
                )
        except OSError as error:
            say(f"RViz cannot be opened ({error}); judging goes on.")

    def report_exit(self) -> None:
        """Say once that it has gone, as it does at once where there is no screen."""
        if self._process and self._process.poll() is not None:
            self._process = None
            say(f"RViz has closed; judging goes on. Its output is in {self._log}.")

    def close(self, *, leave_open: bool) -> None:
        """Does not wait for it."""
        if self._process and leave_open:
            say("RViz stays open with the final verdict, until you close it or start the next run.")
        elif self._process:
            self._process.terminate()


def _close_earlier_windows() -> None:
    """Those that a referee left open in this ROS domain. They would mix two runs' markers."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            variables = process.environ() if process.name() == "rviz2" else {}
            is_left = variables.get(_OPENED_BY) not in (None, str(process.ppid()))
            if is_left and variables.get(_DOMAIN) == os.environ.get(_DOMAIN):
                process.terminate()
