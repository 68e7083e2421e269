"""Playing a sweep's runs, and keeping what becomes of each."""

from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from icuas26_evaluation.batch import Cause, Done, Failed, Job, Journal, run_batch
from icuas26_evaluation.batch.digests import digest_of_files
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import write_own_file
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.judging.naming import prepare_folder
from icuas26_evaluation.practice.algorithms import BUILT_IN
from icuas26_evaluation.practice.bench.alarm import ALARM
from icuas26_evaluation.practice.bench.job import Played, play_job, try_import
from icuas26_evaluation.practice.bench.plan import PlannedRun
from icuas26_evaluation.practice.bench.ticket import State, Ticket, read_ticket, write_ticket
from icuas26_evaluation.practice.bench.user_code import Code
from icuas26_evaluation.record.json_log import load_run
from icuas26_evaluation.record.run import Run

JOURNAL = "journal.jsonl"
OUTPUT = "output.txt"
_IMPORT_SECONDS = 120.0
_ON_CLUSTER = " (on a Dask worker, which gets your source, but no library or data file)"


@dataclass(frozen=True)
class TimeLimits:
    """Seconds of real time."""

    step: float
    run: float


@dataclass(frozen=True)
class Result:
    """A planned run in a few figures. They are None where it has no log."""

    algorithm: str
    world: str
    seed: int
    settings: dict[str, object]
    """Those that are not at their defaults."""
    status: str
    """The verdict's, or `lost` or `not_played`."""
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


class Sweep:
    """The runs of one command, in the folder `out`."""

    def __init__(self, slots: Mapping[str, PlannedRun], out: Path, limits: TimeLimits, scheduler: str | None) -> None:
        self._slots, self._out, self._limits, self._scheduler = slots, out, limits, scheduler
        self._results: dict[str, Result] = {}
        self._digest_of = cache(lambda path: digest_of_files([path]))

    def play(self, workers: int | None) -> list[Result]:
        """In the plan's order. Raises InputError if an algorithm cannot be imported, or the folder be written."""
        codes = {slot.code.name: slot.code for slot in self._slots.values()}
        _try_imports(codes.values(), self._limits, self._scheduler)
        prepare_folder(str(self._out))
        jobs = [
            Job(
                key,
                partial(play_job, key, slot.code, slot.scenario, slot.seed, self._limits.step),
                inputs=(slot.code.version, slot.header()),
            )
            for key, slot in self._slots.items()
        ]
        outcomes = run_batch(
            jobs,
            title="Runs",
            workers=workers,
            scheduler=self._scheduler,
            time_limit=self._limits.run,
            journal=Journal(self._out / JOURNAL, encode=lambda value: value.key, decode=self._resume),
            on_start=self._announce,
        )
        with closing(outcomes):
            for outcome in outcomes:
                if isinstance(outcome, Failed) or not outcome.resumed:
                    self._keep(outcome)
        return [self._results[key] for key in self._slots]

    def _resume(self, key: str) -> Played:
        """Raises InputError unless the run's files are there, and the files that its algorithm read are the same."""
        ticket = read_ticket(self._out / key)
        gone = any(not (self._out / key / name).exists() for name in ticket.files if name != OUTPUT)
        changed = any(Path(path).is_file() and self._digest_of(Path(path)) != was for path, was in ticket.data.items())
        if gone or changed or not ticket.log or not (run := load_run(self._out / key / ticket.log)).whole:
            raise InputError(f"{key}: must be played again")
        self._results[key] = replace(self._result(key, ticket, run), resumed=True)
        return Played(key)

    def _announce(self, keys: list[str]) -> None:
        """An outdated log stays until its successor is there, but no longer counts. A lost run stays lost."""
        for key in keys:
            slot, earlier = self._slots[key], self._earlier(key)
            if not (earlier and earlier.state is State.LOST and earlier.version == slot.code.version):
                why, files = "the sweep has not reached it", earlier.files if earlier else ()
                write_ticket(self._out / key, Ticket(State.NOT_PLAYED, why, slot.code.version, slot.header(), files))

    def _earlier(self, key: str) -> Ticket | None:
        with suppress(InputError):
            return read_ticket(self._out / key)
        return None

    def _keep(self, outcome: Done[Played] | Failed) -> None:
        slot, folder, earlier = self._slots[outcome.key], self._out / outcome.key, self._earlier(outcome.key)
        played = outcome.value if isinstance(outcome, Done) else Played(outcome.key)
        files = played.files | ({OUTPUT: outcome.printed.encode()} if outcome.printed else {})
        state, why = (State.PLAYED, "") if isinstance(outcome, Done) else self._explain(outcome)
        for name, data in files.items():
            write_own_file(folder / name, data, opening=b"")
        outdated = set(earlier.files if earlier else ())
        reports = {name.removesuffix(".json") + ".html" for name in outdated if name.endswith(".json")}
        for path in folder.iterdir():
            if path.name in (outdated | reports) and path.name not in files:
                path.unlink()
        ticket = Ticket(state, why, slot.code.version, slot.header(), tuple(files), played.data)
        write_ticket(folder, ticket)
        self._results[outcome.key] = self._result(
            outcome.key, ticket, load_run(folder / ticket.log) if ticket.log else None
        )

    def _explain(self, failure: Failed) -> tuple[State, str]:
        if failure.cause is Cause.REFUSED:
            return State.NOT_PLAYED, failure.message
        if failure.cause is Cause.DIED and failure.message.endswith(ALARM):
            return State.LOST, f"it gave no answer within the step limit of {self._limits.step:g} s"
        is_absent = self._scheduler and failure.message.startswith(("FileNotFoundError", "ModuleNotFoundError"))
        return State.LOST, failure.message[:1000] + (_ON_CLUSTER if is_absent else "")

    def _result(self, key: str, ticket: Ticket, run: Run | None) -> Result:
        slot, folder = self._slots[key], self._out / key
        result = Result(
            slot.code.name,
            slot.scenario.settings.world,
            slot.seed,
            slot.changed_settings,
            ticket.state.value,
            ticket.why,
            output=str(folder / OUTPUT) if OUTPUT in ticket.files else None,
        )
        if run is None:
            return result
        return replace(
            result,
            status=run.verdict.status.value,
            why="; ".join(dict.fromkeys(each.reason for each in run.verdict.reasons)),
            duration=run.summary.duration,
            connected_share=run.summary.connectivity.connected_share,
            mission_time=run.summary.mission.mission_time,
            targets_found=len(run.summary.markers.targets_found),
            score=run.summary.score.total,
            log=str(folder / str(ticket.log)),
        )


def _try_imports(codes: Iterable[Code], limits: TimeLimits, scheduler: str | None) -> None:
    """In a worker, where a module that prints, hangs or exits as it loads does no harm."""
    jobs = [Job(code.name, partial(try_import, code)) for code in codes if code.name not in BUILT_IN]
    if not jobs:
        return
    time_limit = min(limits.run, max(_IMPORT_SECONDS, limits.step))
    with closing(run_batch(jobs, title="Importing", workers=1, time_limit=time_limit, scheduler=scheduler)) as outcomes:
        for failure in (each for each in outcomes if isinstance(each, Failed)):
            refused = failure.cause is Cause.REFUSED
            message = failure.message if refused else f"{failure.key}: cannot be imported: {failure.message}"
            raise InputError(printable(message + (_ON_CLUSTER if scheduler else "")))
