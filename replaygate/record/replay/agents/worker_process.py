"""replaygate's end of one worker of `record/frameworks/`: starts it, talks to it, and ends it."""

import asyncio
import json
import os
from asyncio.subprocess import Process
from contextlib import AsyncExitStack
from shutil import which

from replaygate.errors import ReplaygateError
from replaygate.model.trace import JsonObject
from replaygate.providers.base import hide_keys
from replaygate.record import frameworks
from replaygate.record.processes import child_process
from replaygate.stack.loading import Stack
from replaygate.traces import MAX_LINE

_MAIN = os.path.join(os.path.dirname(frameworks.__file__), "__main__.py")
_PYTHONS = ("bin/python", "Scripts/python.exe", "python", "python.exe")
_LOG_BYTES = 1 << 16
_QUOTED_LINES = 3
_SECONDS_TO_END = 2


async def start_worker(stack: Stack, keys: set[str]) -> "WorkerProcess":
    """`keys` are hidden in all that the worker says. It adds those that it sees the agent send."""
    _refuse_folder(stack)
    lifetime = AsyncExitStack()
    # A prompt or a schema that is made from a set would otherwise differ from one process to the next.
    environment = {"PYTHONHASHSEED": "0", **os.environ, **stack.environment}
    starting = child_process([stack.interpreter, _MAIN], cwd=stack.folder, env=environment, limit=MAX_LINE)
    return WorkerProcess(await lifetime.enter_async_context(starting), lifetime, keys)


def _refuse_folder(stack: Stack) -> None:
    given = stack.settings.interpreter or ""
    folder = os.path.join(os.path.dirname(stack.file), os.path.expanduser(given))
    found = [name for name in _PYTHONS if os.path.isfile(os.path.join(folder, name))]
    # `env` is a program too, and `python` may be a folder of code.
    if given and os.path.isdir(folder) and (found or not which(stack.interpreter)):
        python = f"{given.rstrip('/')}/{(found or _PYTHONS)[0]}"
        raise ReplaygateError(f"interpreter: {given} is a folder. Name its Python: {python}")


class WorkerProcess:
    def __init__(self, process: Process, lifetime: AsyncExitStack, keys: set[str]) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._process, self._input, self._output, self._keys = process, process.stdin, process.stdout, keys
        self._lifetime, self._log = lifetime, b""
        self._logging = asyncio.create_task(self._keep_end_of_log())

    async def exchange(self, message: JsonObject) -> JsonObject:
        """Sends a message and returns the worker's next. After a ReplaygateError the worker is of no use."""
        self._input.write(json.dumps(message).encode() + b"\n")
        try:
            line = await self._output.readline()
        except ValueError:
            raise ReplaygateError(
                f"the conversation is larger than the limit of {MAX_LINE >> 20} MiB"
            ) from None
        if not line.endswith(b"\n"):
            # The log ends once the worker's watchdog has killed what the worker left behind.
            await asyncio.wait([self._logging], timeout=_SECONDS_TO_END)
            await self.close()
            last = hide_keys(self._log, self._keys).decode(errors="replace").strip().splitlines()
            ending = f"the agent ended with status {self._process.returncode}"
            raise ReplaygateError(": ".join([ending, *map(str.strip, last[-_QUOTED_LINES:])]))
        self._keys.update(json.loads(line).get("credentials", ()))
        answer: JsonObject = json.loads(hide_keys(line, self._keys))
        return answer

    async def close(self) -> None:
        self._logging.cancel()
        await asyncio.wait([self._logging])
        await self._lifetime.aclose()

    async def _keep_end_of_log(self) -> None:
        while self._process.stderr is not None and (chunk := await self._process.stderr.read(_LOG_BYTES)):
            self._log = (self._log + chunk)[-_LOG_BYTES:]
