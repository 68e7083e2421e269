"""Starting ROS in a process, and ending it without a hang."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from icuas26_evaluation.common.errors import InputError


@contextmanager
def ros_node(name: str, arguments: Sequence[str] = ()) -> Iterator[Node]:
    """The process's one node. Signals are left to the caller."""
    try:
        rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
        node = Node(name)
    except RuntimeError as error:
        raise InputError(f"ROS cannot start with these arguments: {error}") from error
    if find_spec("fastrtps"):  # only the PyPI wheels have this package
        _never_delete_participant(node)
    try:
        yield node
    finally:
        # Otherwise C++ destructors would take the node apart at exit, under its running threads.
        node.destroy_node()
        rclpy.try_shutdown()


def _never_delete_participant(node: Node) -> None:
    """Avoid a deadlock in the PyPI build of Fast DDS, which the demo and the tests use.

    Deleting the DDS participant waits for any discovery callback that is running, with a deadline
    of `steady_clock::time_point::max()`. That build converts it to wall-clock time, which
    overflows, so the wait spins without releasing the mutex that the callback needs. It takes
    another node starting or stopping at that moment. Humble's Fast DDS 2.6 has no such wait.
    """
    # The participant lasts as long as the node's handle, so that stays in use and referenced.
    node.handle.__enter__()
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(node.handle))
    # Exit handlers run newest first, so this ends the process before Fast DDS's destructors.
    libc = ctypes.CDLL(None)
    libc.on_exit(libc._exit, None)
