"""Where jobs run: on this machine's cores, or on a Dask cluster. Both use a Pool."""

import os
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from icuas26_evaluation.batch.digests import digest_of_our_code
from icuas26_evaluation.batch.jobs import Cause, Failed, ShareListener
from icuas26_evaluation.batch.pool import Pool
from icuas26_evaluation.batch.worker import Reply, SerializedJob
from icuas26_evaluation.common.errors import InputError

_CONNECT_SECONDS = 5
_MAX_QUEUED_ON_CLUSTER = 1024
_pools: defaultdict[str, Pool] = defaultdict(Pool)
"""On a Dask worker, the pool of each batch."""


@dataclass(frozen=True)
class Backend:
    """Where jobs are queued."""

    submit: Callable[[SerializedJob], Future[Reply]]
    max_queued: int
    """Enough to keep every worker busy. More would only take memory."""
    reply_of: Callable[[str, Future[Reply]], Reply]
    """What became of the job with this key. A fault of the backend itself ends the batch."""


@contextmanager
def local_backend(workers: int | None, on_share: ShareListener) -> Iterator[Backend]:
    """One worker for each core that we may use, unless `workers` says otherwise."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = workers or cores or 1
    executor = ThreadPoolExecutor(threads)
    with executor, closing(Pool()) as pool:
        try:
            yield Backend(
                submit=lambda job: executor.submit(pool.run, job, on_share),
                max_queued=4 * threads,
                reply_of=lambda _, future: future.result(),
            )
        finally:
            executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def cluster_backend(scheduler: str, on_share: ShareListener) -> Iterator[Backend]:
    """One worker for each thread of the cluster. Dask gives a lost machine's jobs to another."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            '--scheduler needs Dask: pip install "icuas26_evaluation[cluster]"'
        ) from None
    if not scheduler.strip():  # Dask would start a cluster of its own
        raise InputError(f"--scheduler {scheduler}: give an address, such as tcp://HOST:8786")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {scheduler}: no Dask scheduler answers there ({error})"
        ) from error

    batch = f"icuas26-{uuid.uuid4()}"

    def submit(job: SerializedJob) -> Future[Reply]:
        with _explaining_faults(scheduler):
            return executor.submit(_run_on_cluster, batch, digest_of_our_code(), job)

    def reply_of(key: str, future: Future[Reply]) -> Reply:
        with _explaining_faults(scheduler), suppress(distributed.KilledWorker):
            return future.result()
        return Failed(key, Cause.DIED, "each Dask worker that took it was lost")

    with client:
        client.subscribe_topic(batch, lambda event: on_share(*event[1]))
        executor: Executor = client.get_executor(pure=False)
        try:
            yield Backend(submit, _MAX_QUEUED_ON_CLUSTER, reply_of)
        finally:
            if client.status == "running":
                with suppress(OSError):
                    executor.shutdown(wait=False)
                    client.run(_close_pool, batch, on_error="ignore")


@contextmanager
def _explaining_faults(scheduler: str) -> Iterator[None]:
    try:
        yield
    except CancelledError as error:
        raise InputError(f"--scheduler {scheduler}: the connection was lost") from error
    except Exception as error:
        raise InputError(f"--scheduler {scheduler}: {error.__cause__ or error}") from error


def _run_on_cluster(batch: str, our_code: str, job: SerializedJob) -> Reply:
    import distributed

    machine = distributed.get_worker()
    if digest_of_our_code() != our_code:
        raise InputError(f"the worker {machine.address} has another version of icuas26_evaluation")
    task = machine.state.tasks[machine.get_current_task()]
    return _pools[batch].run(
        job,
        on_share=lambda key, share: machine.log_event(batch, (key, share)),
        abandoned=lambda: task.state == "cancelled" or machine.status.name in ("closing", "closed"),
    )


def _close_pool(batch: str) -> None:
    _pools[batch].close()
