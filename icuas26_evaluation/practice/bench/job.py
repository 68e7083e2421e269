"""What a worker does: play one episode, with a time limit on each call of the algorithm.

The limit is an alarm whose signal kills the process, so neither a loop in C nor a bare `except`
gets past it. numpy and numba are imported late, since a sweep that only resumes needs neither.
"""

import faulthandler
import random
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from icuas26_evaluation.batch import report_share, scratch_folder
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.practice.algorithms import load_algorithm
from icuas26_evaluation.practice.bench.inputs import input_tracker
from icuas26_evaluation.practice.bench.plan import DefaultsByRadio, PlannedRun
from icuas26_evaluation.practice.bench.user_code import AlgorithmCode
from icuas26_evaluation.practice.parameters import parameters_of, with_attributes

if TYPE_CHECKING:
    from icuas26_evaluation.practice.interface import Algorithm


class AlgorithmError(Exception):
    """An algorithm's InputError, which must not pass for a fault in the world or the settings."""


@dataclass(frozen=True)
class PlayedFiles:
    """What a worker sends back of an episode."""

    written: dict[str, bytes]
    """The logs and the recording, by name."""
    read: dict[str, str]
    """The fingerprint of each of the algorithm's inputs, such as its weights."""
    untracked: str
    """What the algorithm did that has no fingerprint, if anything."""


def try_import(code: AlgorithmCode) -> DefaultsByRadio:
    """Its parameters. Raises InputError if the algorithm cannot be loaded on this machine."""
    with code.importable():
        algorithm = load_algorithm(code.name)
        return {radio: parameters_of(algorithm, radio=radio) for radio in (False, True)}


def play_job(run: PlannedRun, step_limit: float) -> PlayedFiles:
    """An algorithm that takes over `step_limit` seconds for one call ends the process."""
    import numpy as np

    from icuas26_evaluation.practice.distributed import flying_form
    from icuas26_evaluation.practice.playing import play_scenario

    _prepare_alarm()
    inputs = input_tracker()
    inputs.start(run.code)
    random.seed(run.seed)
    np.random.seed(run.seed)
    with run.code.importable(), scratch_folder() as folder:
        with _running_user_code(limit=0):
            algorithm = load_algorithm(run.code.name)
        radio = run.scenario.simulator.has_radio
        algorithm = flying_form(algorithm, run.scenario.parameters, radio=radio)
        supervised = _supervised(algorithm, step_limit, run.scenario.settings.mission_timeout)
        episode = play_scenario(supervised, run.scenario, run.seed, folder)
        read = inputs.finish()
        written = {path.name: path.read_bytes() for path in episode.paths.values()}
        return PlayedFiles(written, read, inputs.untracked)


def _supervised(algorithm: Any, step_limit: float, time_limit: float) -> "type[Algorithm]":
    """A subclass, so that it is still the same kind of algorithm, with the same attributes."""

    def construct(self: object, *arguments: Any) -> None:
        with _running_user_code(step_limit):
            algorithm.__init__(self, *arguments)

    def act(self: object, observation: Any) -> Any:
        report_share(float(observation.time) / time_limit)
        with _running_user_code(step_limit):
            return algorithm.act(self, observation)

    supervised: type[Algorithm] = with_attributes(algorithm, {"__init__": construct, "act": act})
    return supervised


@contextmanager
def _running_user_code(limit: float) -> Iterator[None]:
    """Set the alarm, unless `limit` is 0, and note the inputs."""
    signal.setitimer(signal.ITIMER_REAL, limit)
    input_tracker().listening = True
    try:
        yield
    except InputError as error:
        raise AlgorithmError(error) from error
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        input_tracker().listening = False


@cache
def _prepare_alarm() -> None:
    """Make the alarm print where the algorithm is, and wait while numba compiles our kernels."""
    from numba.core import event

    seconds_left: list[float] = []

    class AlarmPauser(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            seconds_left.append(signal.setitimer(signal.ITIMER_REAL, 0)[0])

        def on_end(self, _: object) -> None:
            signal.setitimer(signal.ITIMER_REAL, seconds_left.pop())

    event.register("numba:compiler_lock", AlarmPauser())
    faulthandler.register(signal.SIGALRM, chain=True)
