"""What `launch/launch.py` decides. This needs no launch system, so it is tested without one."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from icuas26_evaluation.common.errors import BAD_INPUT, InputError
from icuas26_evaluation.common.shipped import shipped_dir
from icuas26_evaluation.nodes.practice import NODE_PARAMETERS, PRACTICE_VARIABLE
from icuas26_evaluation.practice.settings import SIMULATOR_PARAMETERS
from icuas26_evaluation.settings.layers import RawSetting, from_mapping, parse, resolve
from icuas26_evaluation.settings.parameter import Parameter
from icuas26_evaluation.settings.schema import PARAMETERS, Settings

SAFETY, EDGES, REFEREE = "hardware_safety_node", "edge_evaluator_node", "eval_node"
SIMULATOR = "practice_node"
RESTART_DELAY = 0.5  # seconds
LAUNCH_PID = "ICUAS26_LAUNCH_PID"
"""The variable that names the launch's process, which leaves its nodes running if it is killed."""
OPEN_RVIZ = "ICUAS26_OPEN_RVIZ"
"""The variable that has the referee open RViz, which it alone can fit to the arena."""
_FLAGS = {
    "rviz": Parameter("flag", True, "Show the run in RViz. Unset: true."),
    "practice": Parameter("flag", False, "Start the practice simulator too. Unset: false."),
}
_FOR_SIMULATOR = NODE_PARAMETERS | SIMULATOR_PARAMETERS
ARGUMENTS = {
    "params_file": "The file of settings. Unset: config/eval_params.yaml.",
    **{
        name: parameter.description + (f" In {parameter.unit}." if parameter.unit else "")
        for name, parameter in (_FLAGS | PARAMETERS | _FOR_SIMULATOR).items()
    },
}
"""Each launch argument's description. All default to empty, which leaves the value to the files."""
_READ_BY_ROS = {
    "emulate_tty", "launch-prefix", "launch-prefix-filter", "sigkill_timeout", "sigterm_timeout",
    "use_sim_time",
}  # fmt: skip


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
    rviz: bool
    simulator_arguments: tuple[str, ...] | None
    """None for a real run."""

    @property
    def executables(self) -> tuple[str, ...]:
        """The nodes, in the order in which they start."""
        if self.simulator_arguments:
            return EDGES, REFEREE, SIMULATOR
        return (SAFETY, EDGES, REFEREE) if self.hardware else (EDGES, REFEREE)

    @property
    def environment(self) -> dict[str, str]:
        """For every node. A variable left over in the shell cannot make a real run practice."""
        return {
            LAUNCH_PID: str(os.getpid()),
            PRACTICE_VARIABLE: "1" if self.simulator_arguments else "0",
            OPEN_RVIZ: "1" if self.rviz else "0",
        }

    def after_exit(self, executable: str, status: int) -> tuple[Reaction, str]:
        """What to do when a node ends by itself, and what to tell the organiser.

        The referee is never restarted: that would split one run into two logs. Nothing ends a
        launch on hardware.
        """
        if executable == SIMULATOR:
            return Reaction.FAIL, f"{SIMULATOR} stopped with status {status}; see above."
        if executable == REFEREE:
            failure = f"{REFEREE} failed with status {status}; see above."
            news = failure if status else "The run has ended."
            if self.hardware:
                news += f" The launch stays up for {SAFETY}; Ctrl+C ends it."
                return Reaction.CARRY_ON, news
            return Reaction.FAIL if status else Reaction.END, news
        if status != BAD_INPUT:
            news = f"{executable} stopped with status {status}; starting it again."
            return Reaction.RESTART, news
        is_safety = executable == SAFETY
        loss = "NOTHING WILL CALL THE UAVS HOME" if is_safety else "NOTHING IS BEING JUDGED"
        return Reaction.CARRY_ON, f"{executable} refused its input (see above), so {loss}."


def results_folder(settings: Settings, explicit: Iterable[RawSetting]) -> Path:
    """A relative folder is in the checkout, whose mount outlives the container, unless typed."""
    typed = any(setting.name == "results_dir" for setting in explicit)
    start = shipped_dir() if (shipped_dir() / "results").is_dir() and not typed else Path.cwd()
    return start / os.path.expanduser(settings.results_dir)  # noqa: PTH111 - never raises


def plan_launch(arguments: Mapping[str, str], environ: Mapping[str, str]) -> LaunchPlan:
    """Raises InputError for settings that every node would refuse, a misspelt name included."""
    given = {name: value for name, value in arguments.items() if value and name not in _READ_BY_ROS}
    rviz, practice = (
        parse(RawSetting(name, given.pop(name, flag.default), "launch argument"), _FLAGS)
        for name, flag in _FLAGS.items()
    )
    own = {name: given.pop(name) for name in _FOR_SIMULATOR if practice and name in given}
    params_file = Path(given["params_file"]) if "params_file" in given else None
    values = {name: value for name, value in given.items() if name != "params_file"}
    explicit = from_mapping(values, "launch argument")
    settings = resolve(params_file, environ, explicit).settings
    given.setdefault("results_dir", str(results_folder(settings, explicit)))
    if practice and settings.hardware:
        raise InputError("mode: practice simulates the competition's simulator, so it must be sim")
    return LaunchPlan(
        hardware=settings.hardware,
        node_arguments=_ros_arguments(given),
        rviz=bool(rviz),
        simulator_arguments=_ros_arguments(given | own) if practice else None,
    )


def _ros_arguments(values: Mapping[str, str]) -> tuple[str, ...]:
    """Quoted, so that ROS does not read a team named 007, NO or 1e3 as a number or a flag."""
    rules = [f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in values.items()]
    return "--ros-args", *(word for rule in rules for word in ("-p", rule))
