"""Ends all that the worker started when replaygate cannot: it was killed, or the worker crashed."""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any, NoReturn

_POLL_MILLISECONDS = 500


def start_watchdog() -> None:
    """Call it before any thread starts. It is a process, as a hung agent can keep a thread from running."""
    if sys.platform == "win32":
        return
    worker = os.getpid()
    reader, writer = os.pipe()
    if not os.fork():
        os.close(writer)
        os.close(1)
        _watch(worker, reader)
    os.close(reader)
    start = subprocess.Popen.__init__

    # MCP clients start each server in a process group of its own.
    def start_and_report(process: Any, *args: Any, **kwargs: Any) -> None:
        start(process, *args, **kwargs)
        os.write(writer, b"%15d\n" % process.pid)

    subprocess.Popen.__init__ = start_and_report  # type: ignore[method-assign,assignment]


def _watch(worker: int, reports: int) -> NoReturn:
    groups: list[int] = []
    poll = select.poll()
    poll.register(0, select.POLLHUP)
    poll.register(reports, select.POLLIN)
    try:
        while os.getppid() == worker:
            ready = dict(poll.poll(_POLL_MILLISECONDS))
            started = os.read(reports, 1 << 16) if reports in ready else b""
            # A group that has ended is dropped, since its number can be given out again.
            groups = [group for group in (*groups, *map(int, started.split())) if _signal(group, 0)]
            if ready and not started:
                break
    finally:
        for group in (*groups, worker):
            _signal(group, signal.SIGKILL)
        os._exit(0)


def _signal(group: int, number: int) -> bool:
    with suppress(OSError):
        os.killpg(group, number)
        return True
    return False
