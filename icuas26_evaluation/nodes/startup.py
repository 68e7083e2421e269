"""What every node does around its work: settings, signals, and one message for bad input."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from icuas26_evaluation.errors import InputError, report_error
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.layers import Given, from_file, resolve
from icuas26_evaluation.settings.schema import PARAMETERS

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
        rclpy.try_shutdown()
    return 0


def say(text: str) -> None:
    """Print at once. A closed terminal or a full disk behind it must not stop a run."""
    with suppress(OSError):
        os.write(1, f"{text}\n".encode(errors="backslashreplace"))


def _start(name: str, signals: list[int]) -> Runtime:
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = Node(name, automatically_declare_parameters_from_overrides=True)
    except RuntimeError as error:
        raise InputError(f"ROS cannot start with these arguments: {error}") from error
    settings = _settings_of(node)
    _declare(node, settings)
    return Runtime(node, settings, signals)


def _settings_of(node: Node) -> Settings:
    values = {key: parameter.value for key, parameter in node.get_parameters_by_prefix("").items()}
    typed = _typed_parameters()
    values |= {key: text for key, text in typed.items() if not isinstance(values.get(key, ""), str)}
    named = values.pop("params_file", "")
    params_file = Path(str(named)) if named else None
    for path in map(Path, _arguments_after("--params-file")):
        # Handed to ROS, our file is still the layer below the variables of _setup.sh.
        if path.name == "eval_params.yaml" and params_file is None:
            params_file, in_file = path, {each.name for each in from_file(path)}
            values = {key: value for key, value in values.items() if key in typed or key not in in_file}
    given = [Given(key, value, "ROS parameter") for key, value in values.items() if _is_ours(key) and value is not None]
    return resolve(params_file, os.environ, given).settings


def _is_ours(name: str) -> bool:
    return name not in ("use_sim_time", "start_type_description_service") and not name.startswith("qos_overrides.")


def _typed_parameters() -> dict[str, str]:
    """The text of each `-p name:=value`, since ROS turns a team named 007 into 7 and NO into False."""
    assignments = (word.partition(":=") for word in _arguments_after("-p", "--param"))
    return {name.rpartition(":")[2]: value for name, _, value in assignments}


def _arguments_after(*flags: str) -> list[str]:
    return [word for flag, word in pairwise(sys.argv) if flag in flags]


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
