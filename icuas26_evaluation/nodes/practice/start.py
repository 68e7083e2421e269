"""Starting a node that takes the simulator's settings and its own, beside the referee's."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from icuas26_evaluation.nodes.runtime import Runtime, run_node
from icuas26_evaluation.practice.parameters import PREFIX
from icuas26_evaluation.practice.scenario import Scenario, read_spawn_list
from icuas26_evaluation.practice.settings import SIMULATOR_PARAMETERS, SimulatorSettings
from icuas26_evaluation.ranking.scoring_file import read_scoring
from icuas26_evaluation.settings.layers import RawSetting, from_mapping, parse
from icuas26_evaluation.settings.parameter import Parameter
from icuas26_evaluation.world.files import find_world_files


def run_practice_node(
    name: str,
    own: Mapping[str, Parameter],
    body: Callable[[Runtime, Scenario, dict[str, Any]], None],
) -> int:
    """As `run_node`. The body also gets the values of `own`, which may name `use_sim_time`.

    With an `algorithm` among those, the node takes `param.K` too, and leaves it in `Runtime.own`.
    """
    table = {**own, **SIMULATOR_PARAMETERS}

    def start(runtime: Runtime) -> None:
        given = from_mapping(runtime.own, "ROS parameter")
        if agv_speed := os.environ.get("AGV_VEL"):
            given.insert(0, RawSetting("agv_speed", agv_speed, "$AGV_VEL"))
        values = {name: parameter.default for name, parameter in table.items()}
        values |= {
            setting.name: parse(setting, table)
            for setting in given
            if not setting.name.startswith(PREFIX)
        }
        simulator = SimulatorSettings(**{name: values.pop(name) for name in SIMULATOR_PARAMETERS})
        settings = runtime.settings
        scoring, files = read_scoring(settings.scoring_file), find_world_files(settings)
        runtime.end_with_launch()
        spawns = read_spawn_list(settings, _spawn_file(settings.world))
        body(runtime, Scenario(settings, simulator, scoring, files, spawns), values)

    return run_node(name, start, [*table, *[PREFIX] * ("algorithm" in own)])


def _spawn_file(world: str) -> str:
    """The list that `_setup.sh` names, unless an argument has chosen another world."""
    in_shell = (os.environ.get("ENV_NAME") or world).removesuffix("_world")
    return os.environ.get("SPAWN_POSE_DOC", "") if in_shell == world else ""
