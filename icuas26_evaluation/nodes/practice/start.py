"""Starting a node that takes the simulator's settings and its own, beside the referee's."""

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from icuas26_evaluation.nodes.parameters import split_arguments
from icuas26_evaluation.nodes.runtime import Runtime, run_node
from icuas26_evaluation.practice.scenario import Scenario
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
    """As `run_node`. The body also gets the values of `own`, and of `use_sim_time`."""
    table, words = {**own, **SIMULATOR_PARAMETERS}, []
    for index in range(len(sys.argv) - 2, 0, -1):
        flag, rule = sys.argv[index], "".join(sys.argv[index + 1 : index + 2])
        if flag in ("-p", "--param") and rule.partition(":=")[0] in table:
            words[:0] = flag, rule
            del sys.argv[index : index + 2]  # `run_node` would refuse the name

    def start(runtime: Runtime) -> None:
        given = from_mapping(split_arguments(words)[1], "ROS parameter")
        if agv_speed := os.environ.get("AGV_VEL"):
            given.insert(0, RawSetting("agv_speed", agv_speed, "$AGV_VEL"))
        values = {name: parameter.default for name, parameter in table.items()}
        values |= {setting.name: parse(setting, table) for setting in given}
        simulator = SimulatorSettings(**{name: values.pop(name) for name in SIMULATOR_PARAMETERS})
        sim_time = runtime.node._parameter_overrides.get("use_sim_time")
        values["use_sim_time"] = bool(sim_time and sim_time.value)
        settings = runtime.settings
        scoring, files = read_scoring(settings.scoring_file), find_world_files(settings)
        runtime.end_with_launch()
        body(runtime, Scenario(settings, simulator, scoring, files), values)

    return run_node(name, start)
