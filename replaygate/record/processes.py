"""Starts the user's programs, and ends them with everything that they started."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from replaygate.errors import ReplaygateError


@asynccontextmanager
async def child_process(argv: Sequence[str], **options: Any) -> AsyncIterator[Process]:
    """A process with three pipes, which does not outlive the block. `options` go to asyncio."""
    usual: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "start_new_session": True}
    try:
        process = await asyncio.create_subprocess_exec(*argv, **usual | options)
    except OSError as error:
        raise ReplaygateError(f"{argv[0]} cannot be run: {error.strerror}") from None
    try:
        yield process
    finally:
        if process.returncode is None:
            kill_tree(process.pid)
        else:
            _kill_group(process.pid)
        # The pipes close only once they have been read to their end.
        with suppress(TimeoutError, RuntimeError):
            await asyncio.wait_for(process.communicate(), 1)


def kill_tree(pid: int) -> None:
    """Ends a running child, and its descendants: also those in a session of their own, as MCP servers are."""
    import psutil

    members = []
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        members = [root, *root.children(recursive=True)]
    _kill_group(pid)
    for member in members:
        _kill_group(member.pid)
        with suppress(psutil.Error):
            member.kill()


def _kill_group(leader: int) -> None:
    """A group still holds the processes whose parent has ended."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
