"""What `launch/launch.py` decides, apart from it so that it is tested where the launch system is not installed."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from icuas26_evaluation.common.errors import BAD_INPUT, InputError
from icuas26_evaluation.common.shipped import shipped_dir
from icuas26_evaluation.nodes.check.running import EDGES, REFEREE, SAFETY
from icuas26_evaluation.settings.layers import RawSetting, from_mapping, resolve
from icuas26_evaluation.settings.parameter import Parameter
from icuas26_evaluation.settings.schema import PARAMETERS, Settings

RESTART_DELAY = 0.5  # seconds
LAUNCH_PID = "ICUAS26_LAUNCH_PID"
"""The variable that tells a node which process launched it. Launch leaves its children running when it is killed."""
RVIZ_PREFIX = "setpriv --pdeathsig TERM"
"""Ends RViz with the launch process too."""
_RVIZ = Parameter("flag", True, "Show the run in RViz.")
ARGUMENTS = {
    "params_file": "The file of settings. Unset: config/eval_params.yaml.",
    "rviz": f"{_RVIZ.description} Unset: true.",
    **{name: each.description + (f" In {each.unit}." if each.unit else "") for name, each in PARAMETERS.items()},
}
"""Each launch argument's description. All default to empty, which leaves the value to the files."""
_READ_BY_ROS = {"emulate_tty", "launch-prefix", "launch-prefix-filter", "sigkill_timeout", "sigterm_timeout"}


class Reaction(Enum):
    """What the launch does when a node ends by itself."""

    RESTART = auto()
    CARRY_ON = auto()
    END = auto()
    FAIL = auto()


@dataclass(frozen=True)
class LaunchPlan:
    """Which processes to start, and with what arguments."""

    hardware: bool
    node_arguments: tuple[str, ...]
    rviz_command: tuple[str, ...] | None

    @property
    def executables(self) -> tuple[str, ...]:
        """The nodes, in the order in which they start."""
        return (SAFETY, EDGES, REFEREE) if self.hardware else (EDGES, REFEREE)

    def after_exit(self, executable: str, status: int) -> tuple[Reaction, str]:
        """What to do when a node ends by itself, and what to tell the organiser.

        The referee is never restarted: that would split one run into two logs. Nothing ends a launch on hardware.
        """
        if executable == REFEREE:
            news = "The run has ended." if status == 0 else f"{REFEREE} failed with status {status}; see above."
            if self.hardware:
                return Reaction.CARRY_ON, f"{news} The launch stays up for {SAFETY}; Ctrl+C ends it."
            return Reaction.END if status == 0 else Reaction.FAIL, news
        if status != BAD_INPUT:
            return Reaction.RESTART, f"{executable} stopped with status {status}; starting it again."
        loss = "NOTHING WILL CALL THE DRONES HOME" if executable == SAFETY else "NOTHING IS BEING JUDGED"
        return Reaction.CARRY_ON, f"{executable} refused its input (see above), so {loss}."


def results_folder(settings: Settings, explicit: Iterable[RawSetting]) -> Path:
    """Unless typed as an argument, a relative folder is in the checkout, whose mount outlives the container."""
    typed = any(each.name == "results_dir" for each in explicit)
    start = shipped_dir() if (shipped_dir() / "results").is_dir() and not typed else Path.cwd()
    return start / os.path.expanduser(settings.results_dir)  # noqa: PTH111 - Path.expanduser raises for an unknown user


def plan_launch(arguments: Mapping[str, str], environ: Mapping[str, str]) -> LaunchPlan:
    """Raises InputError for settings that every node would refuse, a misspelt name included."""
    given = {name: value for name, value in arguments.items() if value and name not in {*_READ_BY_ROS, "use_sim_time"}}
    try:
        rviz = _RVIZ.parse(given.pop("rviz", _RVIZ.default))
    except ValueError as error:
        raise InputError(f"launch argument: rviz: {error}") from error
    params_file = Path(given["params_file"]) if "params_file" in given else None
    explicit = from_mapping({name: given[name] for name in given if name != "params_file"}, "launch argument")
    settings = resolve(params_file, environ, explicit).settings
    given.setdefault("results_dir", str(results_folder(settings, explicit)))
    # Quoted, so that ROS does not read a team named 007, NO or 1e3 as a number or a flag.
    rules = [f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in given.items()]
    return LaunchPlan(
        hardware=settings.hardware,
        node_arguments=("--ros-args", *(word for rule in rules for word in ("-p", rule))),
        rviz_command=("rviz2", "-d", str(shipped_dir() / "config" / "eval.rviz")) if rviz else None,
    )
