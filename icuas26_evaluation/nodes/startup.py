"""What every node does around its work: settings, signals, and one message for bad input."""

import gc
import os
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from icuas26_evaluation.errors import InputError, report_error
from icuas26_evaluation.inputs.yaml_file import parse_yaml
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.layers import Given, resolve
from icuas26_evaluation.settings.schema import PARAMETERS

_ASSIGNMENT = re.compile(r"""(?P<name>\w+):=(?:(?P<quoted>'.*'|".*")|(?P<bare>.*))""", re.DOTALL)
_WAKE_INTERVAL = 0.25
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Runtime:
    """A started node. ROS stays up after a stop signal, so the node can still take and publish its last messages."""

    def __init__(self, node: Node, settings: Settings, signals: list[int]) -> None:
        self.node = node
        self.settings = settings
        self._signals = signals

    def spin(self, until: Callable[[], bool] = lambda: False) -> None:
        """Run callbacks until the condition holds or a stop signal comes."""
        executor = SingleThreadedExecutor()
        executor.add_node(self.node)
        self.node.create_timer(_WAKE_INTERVAL, lambda: None)  # Python runs signal handlers only between callbacks
        gc.freeze()  # a full collection over the libraries' objects would hold a tick up for 100 ms
        while not (self._signals or until()):
            executor.spin_once()


def run_node(name: str, body: Callable[[Runtime], None]) -> int:
    """Start a node, run its body, and give the exit status."""
    signals: list[int] = []
    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            signal.signal(number, lambda received, _: signals.append(received))
    try:
        body(_start(name, signals))
    except InputError as error:
        return report_error(error)
    finally:
        for number in _STOP_SIGNALS:  # Ctrl+C comes twice under launch, and Python drops our handlers as it exits
            signal.signal(number, signal.SIG_IGN)
        rclpy.try_shutdown()
    return 0


def say(text: str) -> None:
    """Print at once. A closed terminal or a full disk behind it must not stop a run."""
    with suppress(OSError):
        os.write(1, f"{text}\n".encode(errors="backslashreplace"))


def _start(name: str, signals: list[int]) -> Runtime:
    for_ros, typed = _split_arguments(sys.argv)
    try:
        rclpy.init(args=for_ros, signal_handler_options=SignalHandlerOptions.NO)
        node = Node(name, automatically_declare_parameters_from_overrides=True)
    except RuntimeError as error:
        raise InputError(f"ROS cannot start with these arguments: {error}") from error
    values = {key: parameter.value for key, parameter in node.get_parameters_by_prefix("").items()} | typed
    params_file = values.pop("params_file", "")
    given = [Given(key, value, "ROS parameter") for key, value in values.items() if _is_ours(key) and value is not None]
    settings = resolve(Path(str(params_file)) if params_file else None, os.environ, given).settings
    _declare(node, settings)
    return Runtime(node, settings, signals)


def _is_ours(name: str) -> bool:
    return name not in ("use_sim_time", "start_type_description_service") and not name.startswith("qos_overrides.")


def _split_arguments(words: list[str]) -> tuple[list[str], dict[str, str]]:
    """Keep our settings from ROS's parser, which turns a team named 007 into 7 and refuses the list [0, 1.5].

    Our parameter file is taken out too, so that it stays the layer below the variables of _setup.sh.
    """
    for_ros: list[str] = []
    typed: dict[str, str] = {}
    for word in words:
        flag, assignment = for_ros[-1] if for_ros else "", _ASSIGNMENT.fullmatch(word)
        if flag in ("-p", "--param") and assignment and _is_ours(assignment["name"]):
            name, quoted, bare = assignment.groups()
            typed[name] = str(parse_yaml(quoted, f"-p {name}")) if quoted else bare
        elif flag == "--params-file" and Path(word).name == "eval_params.yaml":
            typed.setdefault("params_file", word)
        else:
            for_ros.append(word)
            continue
        for_ros.pop()
    return for_ros, typed


def _declare(node: Node, settings: Settings) -> None:
    """Show the effective settings to `ros2 param`. They are read-only: a run keeps its rules."""
    for name, value in settings.effective().items():
        if node.has_parameter(name):
            node.undeclare_parameter(name)
        description = ParameterDescriptor(description=PARAMETERS[name].description, read_only=True, dynamic_typing=True)
        shown = value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
        node.declare_parameter(name, "" if shown in (None, []) else shown, description, ignore_override=True)
    # The timers must not follow /clock, which the competition does not bridge.
    node.set_parameters([rclpy.Parameter("use_sim_time", value=False)])
