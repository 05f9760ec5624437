"""Runs the user's own agent, in a new process for each trial."""

import asyncio
import json
import os
from collections.abc import Sequence
from contextlib import nullcontext

from replaygate.errors import ReplaygateError
from replaygate.providers.base import Tokens, hide_keys
from replaygate.providers.openai_chat import tool_entries
from replaygate.record.access import key_for
from replaygate.record.processes import child_process
from replaygate.record.replay.agents.answer import read_answer
from replaygate.record.replay.agents.base import Agent, AgentResult
from replaygate.record.replay.case import Case
from replaygate.record.replay.options import TrialOptions
from replaygate.stack.loading import Stack
from replaygate.traces import MAX_LINE, to_messages

_QUOTED_LINES = 3


def open_command(stack: Stack, options: TrialOptions) -> nullcontext[Agent]:
    return nullcontext(ProcessAgent(stack.settings.command, stack, options))


def open_python(stack: Stack, options: TrialOptions) -> nullcontext[Agent]:
    # It is run by its path, since the stack's interpreter need not have this package.
    main = os.path.join(os.path.dirname(__file__), "python_main.py")
    argv = [stack.interpreter, main, stack.settings.python or ""]
    return nullcontext(ProcessAgent(argv, stack, options))


class ProcessAgent:
    tokens: Tokens | None = None

    def __init__(self, argv: Sequence[str], stack: Stack, options: TrialOptions) -> None:
        self._argv, self._stack, self._timeout = argv, stack, options.timeout
        # The agent inherits the environment, so it can repeat any key in it.
        inherited = options.scanner.secrets_in(dict(os.environ))
        self._keys = {key_for(stack) or "", *(secret.value for secret in inherited)}

    async def run(self, case: Case) -> AgentResult:
        request = {
            "id": case.fixture.id,
            "context": case.context,
            "messages": to_messages(case.events),
            "tools": tool_entries(case.tools),
            "model": self._stack.settings.model,
            "params": self._stack.settings.params,
        }
        output = await self._communicate(json.dumps(request).encode() + b"\n")
        return AgentResult(read_answer(output, case.events))

    async def _communicate(self, request: bytes) -> bytes:
        environment = os.environ | self._stack.environment
        async with child_process(self._argv, cwd=self._stack.folder, env=environment) as process:
            assert process.stdin is not None
            try:
                async with asyncio.timeout(self._timeout):
                    process.stdin.write(request)
                    process.stdin.close()
                    output, log = await asyncio.gather(_read_all(process.stdout), _read_all(process.stderr))
                    status = await process.wait()
            except TimeoutError:
                raise ReplaygateError(f"the agent gave no answer in {self._timeout:g} s") from None
        if status:
            last = hide_keys(log, self._keys).decode(errors="replace").strip().splitlines()[-_QUOTED_LINES:]
            raise ReplaygateError(": ".join([f"the agent ended with status {status}", *map(str.strip, last)]))
        return hide_keys(output, self._keys)


async def _read_all(stream: asyncio.StreamReader | None) -> bytes:
    data = bytearray()
    while stream is not None and (chunk := await stream.read(1 << 16)):
        data += chunk
        if len(data) > MAX_LINE:
            raise ReplaygateError(f"the agent's output is larger than the limit of {MAX_LINE >> 20} MiB")
    return bytes(data)
