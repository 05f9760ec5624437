"""Workers on a dask.distributed cluster. The scheduler runs a dead worker's tasks again."""

import logging
import pickle
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from replaygate import extras
from replaygate.errors import ReplaygateError
from replaygate.runner.parallel.worker import PartResult, Pending, Task, Workers, run_task

CONNECT_SECONDS = 20
WORKER_WAIT_SECONDS = 120


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    distributed = extras.require("distributed", extra="cluster", needed_for="--scheduler")
    for name in ("distributed", "distributed.client"):  # Dask gives each a level of its own.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ReplaygateError(f"cannot reach the scheduler at {address}: {error}") from None
    release = version("replaygate")

    def submit(task: Task) -> Pending:
        return partial(_wait_for, client, client.submit(_run, release, pickle.dumps(task), pure=False))

    try:
        _await_worker(client)
        yield Workers(sum(client.nthreads().values()) or 1, submit)
    except distributed.KilledWorker:
        raise ReplaygateError("one part of the input killed every worker that tried it") from None
    except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError):
        raise ReplaygateError(f"lost the scheduler at {address}") from None
    except ImportError as error:
        raise ReplaygateError(f"install replaygate on the scheduler and on every worker: {error}") from None
    finally:
        client.close()


def _wait_for(client: Any, future: Any) -> list[PartResult]:
    while True:
        try:
            return list(future.result(timeout=CONNECT_SECONDS))
        except TimeoutError:
            _await_worker(client)


def _await_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except TimeoutError:
        raise ReplaygateError(f"the cluster has had no worker for {WORKER_WAIT_SECONDS} seconds") from None


def _run(release: str, task: bytes) -> list[PartResult]:
    if (own := version("replaygate")) != release:
        raise ReplaygateError(f"a worker has replaygate {own}, and this run has {release}")
    return run_task(pickle.loads(task))
