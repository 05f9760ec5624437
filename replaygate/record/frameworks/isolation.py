"""Runs each conversation in a fork of the worker, so that nothing that it changes reaches the next."""

import importlib
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import Any

from .sources import library_modules

_DESCRIPTORS = "/proc/self/fd"


class Isolation:
    """Make it before the agent is imported."""

    def __init__(self) -> None:
        self._own_connections = _connections()
        self._wanted_modules: list[str] = []

    def run(self, step: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """Where a fork is unsafe, the step runs in this process, and the outcome says that it is `spent`."""
        self._import_wanted_modules()
        if not self._can_fork():
            return step() | {"spent": True}
        with _files_rewound(), TemporaryFile("w+", encoding="utf-8") as handover:
            if not (child := os.fork()):
                try:
                    json.dump([step(), library_modules()], handover, default=str)
                    handover.flush()
                    os._exit(0)
                finally:
                    os._exit(1)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            handover.seek(0)
            if status or not (text := handover.read()):
                os._exit(status if status >= 0 else 128 - status)
        outcome, self._wanted_modules = json.loads(text)
        return dict(outcome)

    def _can_fork(self) -> bool:
        # A fork loses threads and shares connections, and the system libraries of macOS crash in one.
        is_alone = threading.active_count() == 1 and _connections() <= self._own_connections
        return sys.platform == "linux" and is_alone and os.path.isdir(_DESCRIPTORS)

    def _import_wanted_modules(self) -> None:
        """Libraries import much of themselves on first use, which every fork would otherwise pay for."""
        for name in self._wanted_modules:
            if name not in sys.modules:
                with suppress(Exception):
                    importlib.import_module(name)


def _connections() -> set[str]:
    """The open sockets and pipes, on Linux."""
    targets = set()
    for number in os.listdir(_DESCRIPTORS) if os.path.isdir(_DESCRIPTORS) else ():
        with suppress(OSError):
            targets.add(os.readlink(os.path.join(_DESCRIPTORS, number)))
    return {target for target in targets if not os.path.isabs(target)}


@contextmanager
def _files_rewound() -> Iterator[None]:
    """A fork shares its place in each open file, so the next one would read on from where it stopped."""
    import fcntl

    places = {}
    for number in map(int, os.listdir(_DESCRIPTORS)):
        with suppress(OSError):
            # A log must go on from its last line.
            if not fcntl.fcntl(number, fcntl.F_GETFL) & os.O_WRONLY:
                places[number] = os.lseek(number, 0, os.SEEK_CUR)
    yield
    for number, place in places.items():
        os.lseek(number, place, os.SEEK_SET)
