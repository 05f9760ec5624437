"""Makes a request to terminate end a command as Ctrl-C does, so that every `finally` runs."""

import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn


def interrupt_on_termination() -> None:
    """For a program's entry point. A signal that is ignored, as under nohup, stays ignored."""
    if sys.platform == "win32":
        return
    numbers = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) == signal.SIG_DFL]

    def handle(*_: object) -> None:
        # `timeout` signals both the process and its group, and a second interrupt would cut the clean-up.
        for number in numbers:
            signal.signal(number, lambda *_: None)
        if asyncio := sys.modules.get("asyncio"):
            with suppress(RuntimeError):
                # Between two steps of the loop, no task is half-way through starting or ending a process.
                asyncio.get_running_loop().call_soon_threadsafe(_interrupt)
                return
        _interrupt()

    def restore() -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)

    for number in numbers:
        signal.signal(number, handle)
    # A forked worker must not clean up its parent's files.
    os.register_at_fork(after_in_child=restore)


def _interrupt() -> NoReturn:
    raise KeyboardInterrupt
