"""An algorithm in a process of its own.

A thread would not do: native code that holds the interpreter's lock, or that crashes, would stop
the stream of commands, and the firmware drops a UAV 2 s after the last one.
"""

import ctypes
import multiprocessing
import signal
import time
from multiprocessing.connection import Connection
from typing import NamedTuple, get_args

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.edges.samples import Report
from icuas26_evaluation.practice.algorithms import load_algorithm
from icuas26_evaluation.practice.distributed import flying_form
from icuas26_evaluation.practice.interface import Algorithm, Briefing, Control, Observation
from icuas26_evaluation.practice.parameters import parameters_of, parse_parameters
from icuas26_evaluation.practice.spaces import checked_action
from icuas26_evaluation.settings.layers import RawSetting

_PR_SET_PDEATHSIG = 1


class Answer(NamedTuple):
    """An `Action` that has been checked, and what its commands are."""

    commands: Floats
    reports: tuple[Report, ...]
    done: bool
    control: Control


class AlgorithmProcess:
    """It is asked one observation at a time. What the algorithm raises ends the process."""

    def __init__(self, name: str, parameters: list[RawSetting], briefing: Briefing) -> None:
        """Raises InputError if there is no such algorithm, or it has no such `parameters`."""
        self.idle = False
        """Whether the algorithm has been constructed, and has answered all that it was asked."""
        self.asked_at = time.monotonic()
        self._connection, child_end = multiprocessing.Pipe()
        context = multiprocessing.get_context("fork")  # a briefing holds compiled code
        self._process = context.Process(
            target=_serve, args=(name, parameters, briefing, child_end), name=name
        )
        with child_end:
            self._process.start()
        try:
            error = self._connection.recv()
        except EOFError:
            error = InputError(f"{name}: importing it ended the process")
        if error:
            raise error

    def ask(self, observation: Observation) -> None:
        """Only while `idle`. Raises OSError if the process has ended."""
        self.idle, self.asked_at = False, time.monotonic()
        self._connection.send(observation)

    def receive(self, timeout: float) -> Answer | None:
        """Raises EOFError or OSError if the process has ended."""
        if self.idle or not self._connection.poll(timeout):
            return None
        answer: Answer | None = self._connection.recv()
        self.idle = True
        return answer

    def close(self) -> None:
        self._process.kill()


def _serve(
    name: str, parameters: list[RawSetting], briefing: Briefing, connection: Connection
) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # even in an endless loop
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C ends an import that hangs
    try:
        named = load_algorithm(name)
        values = parse_parameters(parameters, parameters_of(named, radio=False))
        algorithm_class = flying_form(named, values, radio=False)
        control = getattr(algorithm_class, "control", Algorithm.control)
        if control not in get_args(Control):
            raise InputError(f"{name}: control must be position or velocity, not {control!r}")
    except InputError as error:
        connection.send(error)
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    connection.send(None)  # imported
    algorithm = algorithm_class(briefing)
    connection.send(None)  # constructed
    while True:
        action = algorithm.act(connection.recv())
        connection.send(Answer(*checked_action(action, briefing.uav_count), control))
