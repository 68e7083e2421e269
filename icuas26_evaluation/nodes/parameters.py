"""A node's settings: from its command line and ROS parameters, and back to `ros2 param`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from icuas26_evaluation.common.yaml_file import parse_yaml
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.layers import RawSetting, resolve
from icuas26_evaluation.settings.schema import PARAMETERS

_ASSIGNMENT = re.compile(
    r"""(?P<name>(?:param\.)?\w+):=(?:(?P<quoted>'.*'|".*")|(?P<bare>.*))""", re.DOTALL
)
_ROS_PARAMETERS = ("use_sim_time", "start_type_description_service")
_SECRET_SETTINGS = ("world", "charging_file", "agv_path_file", "competition_dir", "results_dir")
"""A generated world's name may hold its seed, and the paths may hold the name."""


def split_arguments(words: list[str]) -> tuple[list[str], dict[str, str]]:
    """The words that ROS is to parse, and our own settings by name.

    ROS would turn a team named 007 into 7, and refuse the list [0, 1.5]. Our parameter file is
    taken out too, so that it stays the layer below the variables of _setup.sh.
    """
    for_ros: list[str] = []
    ours: dict[str, str] = {}
    for word in words:
        flag = for_ros[-1] if for_ros else ""
        assignment = _ASSIGNMENT.fullmatch(word)
        if flag in ("-p", "--param") and assignment and _is_ours(assignment["name"]):
            name, quoted, bare = assignment.groups()
            ours[name] = str(parse_yaml(quoted, f"-p {name}")) if quoted else bare
            for_ros.pop()
        elif flag == "--params-file" and Path(word).name == "eval_params.yaml":
            ours.setdefault("params_file", word)
            for_ros.pop()
        else:
            for_ros.append(word)
    return for_ros, ours


def given_parameters(node: Node, arguments: Mapping[str, str]) -> dict[str, object]:
    """`arguments` are ours from `split_arguments`, and win over the node's ROS parameters."""
    # rclpy's public way to the overrides is to declare them, which would publish the secret ones.
    values = {name: parameter.value for name, parameter in node._parameter_overrides.items()}
    return values | dict(arguments)


def read_settings(values: dict[str, object]) -> Settings:
    """`values` are from `given_parameters`."""
    params_file = values.pop("params_file", "")
    given = [
        RawSetting(name, value, "ROS parameter")
        for name, value in values.items()
        if _is_ours(name) and value is not None
    ]
    return resolve(Path(str(params_file)) if params_file else None, os.environ, given).settings


def declare_settings(node: Node, settings: Settings) -> None:
    """Show the settings that are no secret. They are read-only: a run keeps its rules."""
    for name, value in settings.effective().items():
        if name in _SECRET_SETTINGS:
            continue
        descriptor = ParameterDescriptor(
            description=PARAMETERS[name].description, read_only=True, dynamic_typing=True
        )
        shown = "" if value in (None, []) else value
        if isinstance(shown, str):
            shown = shown.encode(errors="backslashreplace").decode()
        node.declare_parameter(name, shown, descriptor, ignore_override=True)
    # The node's clock must not follow /clock, which the competition does not bridge.
    node.set_parameters([rclpy.Parameter("use_sim_time", value=False)])


def _is_ours(name: str) -> bool:
    return name not in _ROS_PARAMETERS and not name.startswith("qos_overrides.")
