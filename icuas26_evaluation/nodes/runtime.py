"""How every node runs: its timers and callbacks, stop signals, and one message for bad input."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress

import psutil
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from icuas26_evaluation.common.errors import InputError, report_error
from icuas26_evaluation.nodes.launch_plan import LAUNCH_PID
from icuas26_evaluation.nodes.parameters import (
    declare_settings,
    given_parameters,
    read_settings,
    split_arguments,
)
from icuas26_evaluation.nodes.ros_context import ros_node
from icuas26_evaluation.settings import Settings

_WAKE_INTERVAL = 0.5
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Runtime:
    """A started node. ROS stays up after a stop signal, so that its last messages still go out."""

    def __init__(
        self, node: Node, settings: Settings, own: dict[str, object], signals: list[int]
    ) -> None:
        self.node = node
        self.settings = settings
        self.own = own
        """The parameters that only this node takes, as they were given."""
        self.launch_pid = int(os.environ.get(LAUNCH_PID) or 0)
        """The process of `launch.py`; 0 if that did not start this node."""
        self._signals = signals
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self.every(_WAKE_INTERVAL, lambda: None)  # signal handlers run only between callbacks

    @property
    def stopping(self) -> bool:
        """Whether a stop signal has come."""
        return bool(self._signals)

    @property
    def stopped_on_purpose(self) -> bool:
        """A hang-up, or a launch that has gone, may be an accident."""
        return any(number != signal.SIGHUP for number in self._signals)

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """A timer on the steady clock, which a step of the wall clock cannot hold up."""
        self.node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def end_with_launch(self) -> None:
        """Stop as for a hang-up once the launch process is gone, however it ended."""
        if self.launch_pid:
            self.every(_WAKE_INTERVAL, self._stop_if_launch_is_gone)

    def spin(self, until: Callable[[], bool] = lambda: False) -> None:
        """Run callbacks until the condition holds or a stop signal comes."""
        gc.freeze()  # a full collection over the libraries' objects would delay a tick by 100 ms
        while not (self.stopping or until()):
            self._executor.spin_once()

    def linger(self, seconds: float, until: Callable[[], bool]) -> None:
        """Run callbacks a little longer, whatever signals come."""
        deadline = time.monotonic() + seconds
        while not until() and time.monotonic() < deadline:
            self._executor.spin_once()

    def _stop_if_launch_is_gone(self) -> None:
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(self.launch_pid).status() != psutil.STATUS_ZOMBIE:
                return
        self._signals.append(signal.SIGHUP)


def run_node(name: str, body: Callable[[Runtime], None], own_names: Collection[str] = ()) -> int:
    """Start a node, run its body, and give the exit status.

    `own_names` go to `Runtime.own`. One that ends in a dot stands for all that begin with it.
    """
    signals: list[int] = []
    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            signal.signal(number, lambda received, _: signals.append(received))
    try:
        for_ros, ours = split_arguments(sys.argv)
        with ros_node(name, for_ros) as node:
            given = given_parameters(node, ours)
            prefixes = tuple(name for name in own_names if name.endswith("."))
            names = [name for name in given if name in own_names or name.startswith(prefixes)]
            own = {name: given.pop(name) for name in names}
            settings = read_settings(given)
            declare_settings(node, settings)
            body(Runtime(node, settings, own, signals))
    except InputError as error:
        return report_error(error)
    finally:
        # Ctrl+C comes twice under launch, and Python drops our handlers as it exits.
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
    return 0


def say(text: str) -> None:
    """Print at once. A closed terminal or a full disk behind it must not stop a run."""
    with suppress(OSError):
        os.write(1, f"{text}\n".encode(errors="backslashreplace"))
