"""Worker processes on this machine."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager

from replaygate.errors import ReplaygateError
from replaygate.runner.parallel.overflow import Overflow
from replaygate.runner.parallel.worker import Workers, run_task


@contextmanager
def local_workers(count: int) -> Iterator[Workers]:
    # A fork starts with everything imported, but is safe only on Linux and with no other thread.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    others = set(multiprocessing.active_children())
    overflow = Overflow(f"replaygate-{os.urandom(16).hex()}")
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool = ProcessPoolExecutor(count, context, _start, (overflow,))
    try:
        yield Workers(count, lambda task: pool.submit(run_task, task, overflow.hold).result)
    except BaseException as error:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        if isinstance(error, BrokenExecutor):
            raise ReplaygateError("a worker process died, perhaps for lack of memory. Try --jobs 1") from None
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        overflow.remove()


def _start(overflow: Overflow) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, args=(overflow,), daemon=True).start()


def _end_with_parent(overflow: Overflow) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        overflow.remove()
        os._exit(1)
