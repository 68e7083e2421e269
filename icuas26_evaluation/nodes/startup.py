"""What every node does around its work: settings, signals, and one message for bad input."""

import gc
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from icuas26_evaluation.common.errors import InputError, report_error
from icuas26_evaluation.common.yaml_file import parse_yaml
from icuas26_evaluation.nodes.launch_plan import LAUNCH_PID
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.settings.layers import RawSetting, resolve
from icuas26_evaluation.settings.schema import PARAMETERS

_ASSIGNMENT = re.compile(r"""(?P<name>\w+):=(?:(?P<quoted>'.*'|".*")|(?P<bare>.*))""", re.DOTALL)
_WAKE_INTERVAL = 0.5
_LONGEST_EXIT = 30  # seconds
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SECRET_SETTINGS = ("world", "charging_file", "agv_path_file", "competition_dir", "results_dir")
"""A generated world's name may hold its seed, and the paths may hold the name."""


class Runtime:
    """A started node. ROS stays up after a stop signal, so the node can still take and publish its last messages."""

    def __init__(self, node: Node, settings: Settings, signals: list[int]) -> None:
        self.node = node
        self.settings = settings
        self._signals = signals
        self._launch = int(os.environ.get(LAUNCH_PID) or 0)
        self._ends_with_launch = False
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        node.create_timer(_WAKE_INTERVAL, self._wake)  # Python runs signal handlers only between callbacks

    @property
    def launched(self) -> bool:
        """Whether `launch.py` started this node."""
        return bool(self._launch)

    @property
    def stopping(self) -> bool:
        """Whether a stop signal has come."""
        return bool(self._signals)

    def end_with_launch(self) -> None:
        """Stop as for Ctrl+C once the launch process is gone, however it ended."""
        self._ends_with_launch = self.launched

    def spin(self, until: Callable[[], bool] = lambda: False) -> None:
        """Run callbacks until the condition holds or a stop signal comes."""
        gc.freeze()  # a full collection over the libraries' objects would hold a tick up for 100 ms
        while not (self.stopping or until()):
            self._executor.spin_once()

    def linger(self, seconds: float, until: Callable[[], bool]) -> None:
        """Run callbacks a little longer, whatever signals come."""
        deadline = time.monotonic() + seconds
        while not until() and time.monotonic() < deadline:
            self._executor.spin_once()

    def _wake(self) -> None:
        if self._ends_with_launch and not _is_alive(self._launch):
            self._signals.append(signal.SIGTERM)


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
        signal.alarm(_LONGEST_EXIT)  # its files are closed, and a node that hung now could not be stopped
        rclpy.try_shutdown()
    return 0


def say(text: str) -> None:
    """Print at once. A closed terminal or a full disk behind it must not stop a run."""
    with suppress(OSError):
        os.write(1, f"{text}\n".encode(errors="backslashreplace"))


def _is_alive(process: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(psutil.Process(process).status() != psutil.STATUS_ZOMBIE)
    return False


def _start(name: str, signals: list[int]) -> Runtime:
    for_ros, typed = _split_arguments(sys.argv)
    try:
        rclpy.init(args=for_ros, signal_handler_options=SignalHandlerOptions.NO)
        node = Node(name)
    except RuntimeError as error:
        raise InputError(f"ROS cannot start with these arguments: {error}") from error
    # rclpy's public way to the overrides is to declare them, which would publish the secret ones as events.
    values = {key: parameter.value for key, parameter in node._parameter_overrides.items()} | typed
    params_file = values.pop("params_file", "")
    given = [
        RawSetting(key, value, "ROS parameter") for key, value in values.items() if _is_ours(key) and value is not None
    ]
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
    """Show the settings that are no secret to `ros2 param`. They are read-only: a run keeps its rules."""
    for name, value in settings.effective().items():
        if name in _SECRET_SETTINGS:
            continue
        description = ParameterDescriptor(description=PARAMETERS[name].description, read_only=True, dynamic_typing=True)
        shown = value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
        node.declare_parameter(name, "" if shown in (None, []) else shown, description, ignore_override=True)
    # The timers must not follow /clock, which the competition does not bridge.
    node.set_parameters([rclpy.Parameter("use_sim_time", value=False)])
