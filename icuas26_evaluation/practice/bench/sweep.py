"""Playing a sweep's runs, and storing what becomes of each.

A run resumes, which means that it is not played again, if its status file says that it was played
with the same inputs, and all its files are still there.
"""

import json
import signal
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from importlib.metadata import distributions
from pathlib import Path
from typing import BinaryIO

from icuas26_evaluation.batch import Cause, Done, Failed, Job, run_batch
from icuas26_evaluation.batch.digests import digest_of, digest_of_our_code
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import locked, prepare_folder, replace_file, writing
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.practice.algorithms import BUILT_IN, plain_name
from icuas26_evaluation.practice.bench.grid import SweepGrid
from icuas26_evaluation.practice.bench.inputs import LIBRARIES, fingerprint
from icuas26_evaluation.practice.bench.job import PlayedFiles, play_job, try_import
from icuas26_evaluation.practice.bench.plan import DefaultsByRadio, PlannedRun, plan_runs
from icuas26_evaluation.practice.bench.user_code import AlgorithmCode
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.run import Run, rescored
from icuas26_evaluation.record.run_status import (
    PlayState,
    RunStatus,
    read_status,
    write_status,
)
from icuas26_evaluation.record.score import ONE_BATTERY
from icuas26_evaluation.record.verdict import Status

_LOCK_FILE = "journal.jsonl"
_OUTPUT_FILE = "output.txt"
_IMPORT_SECONDS = 120.0
_LONGEST_CAUSE = 1000
_NOT_FOUND_ERRORS = (FileNotFoundError.__name__, ModuleNotFoundError.__name__)
_ON_CLUSTER = " (on a Dask worker, which gets your source, but no library or data file)"


@dataclass(frozen=True)
class BenchResult:
    """A planned run in a few figures, which are None if it has no log. `--json` prints it."""

    algorithm: str
    world: str
    seed: int
    settings: dict[str, object]
    """Those that are not at their defaults or the suite's, with such parameters as `param.K`."""
    status: Status | PlayState
    why: str
    duration: float | None = None
    connected_share: float | None = None
    mission_time: float | None = None
    targets_found: int | None = None
    score: float | None = None
    log: str | None = None
    output: str | None = None
    """The file with what the algorithm printed, and its traceback."""
    resumed: bool = False


@dataclass(frozen=True)
class Sweep:
    """The runs of one command. Limits are in seconds of real time."""

    grid: SweepGrid
    out: Path
    step_limit: float
    run_limit: float
    workers: int | None
    scheduler: str | None
    untracked: dict[str, str] = field(default_factory=dict)
    """By algorithm, what `play` has seen it do that keeps its runs from resuming."""

    @cached_property
    def runs(self) -> dict[str, PlannedRun]:
        """By their folders below `out`. Raises InputError if an algorithm cannot be imported."""
        codes = {name: AlgorithmCode.of(name) for name in map(plain_name, self.grid.algorithms)}
        return plan_runs(self.grid, codes, dict(self._parameters(codes)))

    def play(self) -> list[BenchResult]:
        """The results, in the order of `runs`. Raises InputError if `out` cannot be written."""
        runs = self.runs
        prepare_folder(str(self.out))
        with locked(self.out / _LOCK_FILE) as lock:
            folder_id = _folder_id(lock)
            planned = {key: _planned_status(run, folder_id) for key, run in runs.items()}
            results = dict(self._resumed(planned))
            jobs = [
                Job(key, partial(play_job, run, self.step_limit))
                for key, run in runs.items()
                if key not in results
            ]
            outcomes = run_batch(
                jobs,
                title="Runs",
                workers=self.workers,
                scheduler=self.scheduler,
                time_limit=self.run_limit,
                on_start=partial(self._mark_as_planned, planned),
            )
            with closing(outcomes):
                for outcome in outcomes:
                    results[outcome.key] = self._store(outcome, planned[outcome.key])
        return [results[key] for key in self.runs]

    def _parameters(self, codes: dict[str, AlgorithmCode]) -> Iterator[tuple[str, DefaultsByRadio]]:
        """Imports each in a worker, where a module that prints, hangs or exits does no harm."""
        are_set = any(self.grid.parameter_combinations())
        names = [name for name in codes if are_set or name not in BUILT_IN]
        jobs = [Job(name, partial(try_import, codes[name])) for name in names]
        if not jobs:
            return
        outcomes = run_batch(
            jobs,
            title="Importing",
            workers=1,
            time_limit=min(self.run_limit, max(_IMPORT_SECONDS, self.step_limit)),
            scheduler=self.scheduler,
        )
        with closing(outcomes):
            for outcome in outcomes:
                if isinstance(outcome, Failed):
                    refused = outcome.cause is Cause.REFUSED
                    prefix = "" if refused else f"{outcome.key}: cannot be imported: "
                    hint = _ON_CLUSTER if self.scheduler else ""
                    raise InputError(printable(prefix + outcome.message + hint))
                yield outcome.key, outcome.value

    def _resumed(self, planned: Mapping[str, RunStatus]) -> Iterator[tuple[str, BenchResult]]:
        """The keys and results of the runs that need not be played again."""
        current = cache(fingerprint)
        for key in self.runs:
            folder = self.out / key
            with suppress(InputError, OSError):
                status = read_status(folder)
                if (
                    status.log
                    and status.inputs == planned[key].inputs
                    and all((folder / name).exists() for name in {*status.files} - {_OUTPUT_FILE})
                    and not status.untracked
                    and not (self.scheduler and status.data)  # the workers' files are out of sight
                    and all(current(name) == old for name, old in status.data.items())
                    and (log := load_run(folder / status.log)).whole
                ):
                    yield key, replace(self._result(key, status, log), resumed=True)

    def _mark_as_planned(self, planned: Mapping[str, RunStatus], keys: list[str]) -> None:
        """An outdated log stays until the new one is there, but no longer counts."""
        for key in keys:
            status = planned[key]
            earlier = self._stored_status(key, default=status)
            # A lost run stays lost until it is played, or its algorithm is edited.
            if earlier.state is not PlayState.LOST or earlier.version != status.version:
                write_status(self.out / key, replace(status, files=earlier.files))

    def _stored_status(self, key: str, default: RunStatus) -> RunStatus:
        try:
            return read_status(self.out / key)
        except InputError:
            return default

    def _store(self, outcome: Done[PlayedFiles] | Failed, planned: RunStatus) -> BenchResult:
        """Write the run's files, delete the outdated ones, and only then write its status."""
        if isinstance(outcome, Done):
            files = outcome.value.written
            read, untracked = outcome.value.read, outcome.value.untracked
            status = replace(
                planned, state=PlayState.PLAYED, why="", data=read, untracked=untracked
            )
            if untracked:
                self.untracked[planned.header.team] = untracked
        elif outcome.cause is Cause.REFUSED:
            files, status = {}, replace(planned, why=outcome.message)
        else:
            files, status = {}, replace(planned, state=PlayState.LOST, why=self._why_lost(outcome))
        if outcome.printed:
            files[_OUTPUT_FILE] = outcome.printed.encode()

        folder = self.out / outcome.key
        earlier = self._stored_status(outcome.key, default=planned).files
        reports = [name.removesuffix("json") + "html" for name in earlier if name.endswith(".json")]
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            for name, data in files.items():
                replace_file(folder / name, data)
            for path in folder.iterdir():
                if path.name in (*earlier, *reports) and path.name not in files:
                    path.unlink()
        status = replace(status, files=tuple(files))
        write_status(folder, status)
        log = load_run(folder / status.log) if status.log else None
        return self._result(outcome.key, status, log)

    def _why_lost(self, failure: Failed) -> str:
        if failure.signal == signal.SIGALRM:
            return f"it gave no answer within the step limit of {self.step_limit:g} s"
        hint = _ON_CLUSTER if self.scheduler and failure.error_type in _NOT_FOUND_ERRORS else ""
        return failure.message[:_LONGEST_CAUSE] + hint

    def _result(self, key: str, status: RunStatus, log: Run | None) -> BenchResult:
        run, folder = self.runs[key], self.out / key
        result = BenchResult(
            algorithm=run.code.name,
            world=run.scenario.settings.world,
            seed=run.seed,
            settings=run.changed_settings,
            status=status.state,
            why=status.why,
            output=str(folder / _OUTPUT_FILE) if _OUTPUT_FILE in status.files else None,
        )
        if log is None:
            return result
        # Alone, a log gives all the points for time at ONE_BATTERY, however long a run may last.
        longest = max(run.scenario.settings.mission_timeout, ONE_BATTERY)
        return replace(
            result,
            status=log.verdict.status,
            why="; ".join(dict.fromkeys(reason.reason for reason in log.verdict.reasons)),
            duration=log.summary.duration,
            connected_share=log.summary.connectivity.connected_share,
            mission_time=log.summary.mission.mission_time,
            targets_found=log.summary.markers.targets_located,
            score=rescored(log, run.scenario.scoring, longest).summary.score.total,
            log=str(folder / str(status.log)),
        )


def _planned_status(run: PlannedRun, folder_id: bytes) -> RunStatus:
    header, why = run.header(), "the sweep has not reached it"
    # From another place, the same source would find other files.
    places = [(module.path, Path.cwd()) for module in run.code.modules.values()]
    code = digest_of_our_code(), _library_versions(), run.code.version, places
    inputs = digest_of((folder_id, code, header, run.scenario.spawn_list))
    return RunStatus(PlayState.NOT_PLAYED, why, run.code.version, header, inputs=inputs)


@cache
def _library_versions() -> list[str]:
    installed = (found for name in LIBRARIES for found in distributions(name=name))
    return [sys.version, *(found.version for found in installed)]


def _folder_id(lock: BinaryIO) -> bytes:
    """The lock file holds it. It is among each run's inputs, so deleting the file starts afresh."""
    with writing(lock.name):
        if lock.tell() == 0:
            lock.write(json.dumps({"id": uuid.uuid4().hex}).encode())
        lock.seek(0)
        return lock.readline()
