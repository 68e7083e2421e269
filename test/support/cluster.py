"""A real Dask scheduler and workers on 127.0.0.1, each a process with a folder of its own."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from support.paths import REPO

# `dask scheduler` and `dask worker` always serve HTTP, so these ask for loopback and any free port.
_SERVE = """
import asyncio, sys, distributed

async def serve(kind, *scheduler):
    async with getattr(distributed, kind)(*scheduler, **OPTIONS[kind]) as server:
        print(server.address, flush=True)
        await server.finished()

LOOPBACK = dict(host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0")
OPTIONS = dict(Scheduler=LOOPBACK, Worker=dict(nthreads=1, local_directory=".", **LOOPBACK))
asyncio.run(serve(*sys.argv[1:]))
"""


@dataclass(frozen=True)
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


@contextmanager
def dask_cluster(folder, workers=2):
    """The workers can import the package and `support`. Each has one thread."""
    environment = os.environ | {"PYTHONPATH": f"{REPO}:{REPO / 'test'}"}
    with ExitStack() as stack:

        def start(name, *words):
            (folder / name).mkdir(parents=True)
            command = [sys.executable, "-c", _SERVE, *words]
            process = subprocess.Popen(
                command, cwd=folder / name, env=environment, stdout=subprocess.PIPE, text=True
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "Scheduler")
        address = scheduler.stdout.readline().strip()
        started = [start(f"worker{number}", "Worker", address) for number in range(workers)]
        assert all(worker.stdout.readline() for worker in started)
        yield Cluster(address, scheduler, started)
