"""What a worker does: one episode, with a watch on the algorithm."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from icuas26_evaluation.batch import report_share, scratch_folder
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.practice.algorithms import load_algorithm
from icuas26_evaluation.practice.bench.alarm import prepare_alarm, set_alarm
from icuas26_evaluation.practice.bench.file_reads import file_reads
from icuas26_evaluation.practice.bench.user_code import Code

if TYPE_CHECKING:
    from icuas26_evaluation.practice.interface import Action, Algorithm, Briefing, Observation
    from icuas26_evaluation.practice.scenario import Scenario


class AlgorithmError(Exception):
    """An InputError from an algorithm, which must not pass for a fault in the world or the settings."""


@dataclass(frozen=True)
class Played:
    """An episode on its way back."""

    key: str
    files: dict[str, bytes] = field(default_factory=dict)
    data: dict[str, str] = field(default_factory=dict)
    """The digest of each other file that the algorithm read, such as its weights."""


def try_import(code: Code) -> None:
    """Raises InputError if the algorithm cannot be loaded on this machine."""
    with code.importable():
        load_algorithm(code.name)


def play_job(key: str, code: Code, scenario: "Scenario", seed: int, step_limit: float) -> Played:
    """An algorithm that takes over `step_limit` seconds for one call ends the process."""
    import numpy as np

    from icuas26_evaluation.practice.playing import play_scenario

    prepare_alarm()
    reads = file_reads()
    reads.watch(code)
    random.seed(seed)
    np.random.seed(seed)
    with code.importable(), scratch_folder() as folder:
        with _its_turn(0):
            kind = load_algorithm(code.name)
        episode = play_scenario(_watched(kind, step_limit), scenario, seed, folder)
        reads.forget_modules()
        return Played(key, {path.name: path.read_bytes() for path in episode.paths.values()}, reads.digests())


def _watched(kind: "type[Algorithm]", step_limit: float) -> "type[Algorithm]":
    from icuas26_evaluation.practice.interface import Algorithm

    class Watched(Algorithm):
        control = getattr(kind, "control", Algorithm.control)

        def __init__(self, briefing: "Briefing") -> None:
            super().__init__(briefing)
            with _its_turn(step_limit):
                self._pilot = kind(briefing)

        def act(self, observation: "Observation") -> "Action":
            report_share(float(observation.time) / self.briefing.time_limit)
            with _its_turn(step_limit):
                return self._pilot.act(observation)

    return Watched


@contextmanager
def _its_turn(seconds: float) -> Iterator[None]:
    set_alarm(seconds)
    file_reads().listening = True
    try:
        yield
    except InputError as error:
        raise AlgorithmError(error) from error
    finally:
        set_alarm(0)
        file_reads().listening = False
