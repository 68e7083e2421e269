"""Running a batch from its first job to its last."""

import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from icuas26_evaluation.batch.executors import Backend, cluster_backend, local_backend
from icuas26_evaluation.batch.jobs import Cause, Done, Failed, Job, Value
from icuas26_evaluation.batch.journal import Journal, OpenJournal
from icuas26_evaluation.batch.progress import ProgressLines, showing_progress
from icuas26_evaluation.batch.worker import Reply, SerializedJob
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import locked

_UPDATE_INTERVAL = 0.2
_MAX_TIME_LIMIT = 365 * 24 * 3600


def run_batch(
    jobs: Sequence[Job[Value]],
    *,
    title: str,
    workers: int | None = None,
    time_limit: float | None = None,
    journal: Journal[Value] | None = None,
    scheduler: str | None = None,
    in_order: bool = False,
    on_start: Callable[[list[str]], None] = lambda _: None,
) -> Generator[Done[Value] | Failed, None, None]:
    """Yield what became of each job, as it ends or, with `in_order`, in the order given.

    `time_limit` is in seconds for each job. `scheduler` is the address of a Dask cluster to use in
    place of `workers` processes here. `on_start` gets the keys of the jobs that will run, once the
    journal is locked and the cluster has answered.

    A value enters the journal once the caller has handled it and asks for the next; failures never
    do. Closing the generator stops every job.
    """
    if len({job.key for job in jobs}) < len(jobs):
        raise ValueError("two jobs have the same key")
    if time_limit is not None and not 0 < time_limit <= _MAX_TIME_LIMIT:
        raise InputError(
            f"a time limit must be above 0 and at most {_MAX_TIME_LIMIT} s, not {time_limit:g}"
        )

    with ExitStack() as stack:
        opened = journal and OpenJournal(journal, stack.enter_context(locked(journal.path)), jobs)
        resumed = opened.resume() if opened else {}
        progress = stack.enter_context(showing_progress(title, len(jobs), len(resumed)))
        backend = stack.enter_context(
            local_backend(workers, progress.set_share)
            if scheduler is None
            else cluster_backend(scheduler, progress.set_share)
        )

        pending = [job for job in jobs if job.key not in resumed]
        on_start([job.key for job in pending])
        queue = (SerializedJob(job.key, pickle.dumps(job.work), time_limit) for job in pending)
        results = chain(resumed.values(), _as_they_end(queue, backend, progress))
        for result in _sorted_like(jobs, results) if in_order else results:
            yield result
            if opened and isinstance(result, Done) and not result.resumed:
                opened.record(result)


def _as_they_end(
    queue: Iterator[SerializedJob], backend: Backend, progress: ProgressLines
) -> Iterator[Done[Any] | Failed]:
    running: dict[Future[Reply], str] = {}
    while True:
        for job in islice(queue, backend.max_queued - len(running)):
            running[backend.submit(job)] = job.key
        if not running:
            return
        for future in wait(running, _UPDATE_INTERVAL, FIRST_COMPLETED).done:
            result = _unpickled(backend.reply_of(running.pop(future), future))
            progress.finish(result.key, failed=isinstance(result, Failed))
            yield result
        progress.show()


def _unpickled(reply: Reply) -> Done[Any] | Failed:
    if isinstance(reply, Failed):
        return reply
    try:
        return replace(reply, value=pickle.loads(reply.value))
    except Exception as error:  # noqa: BLE001 (a value's class can raise anything)
        return Failed(
            reply.key, Cause.RAISED, f"its value cannot be read here: {error!r}", reply.printed
        )


def _sorted_like(
    jobs: Sequence[Job[Value]], results: Iterator[Done[Value] | Failed]
) -> Iterator[Done[Value] | Failed]:
    early: dict[str, Done[Value] | Failed] = {}
    for job in jobs:
        while job.key not in early:
            result = next(results)
            early[result.key] = result
        yield early.pop(job.key)
