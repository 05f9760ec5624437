"""Plays a scene with the user's own agent, in a process of its own."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from replaygate.errors import InputError, ReplaygateError
from replaygate.inspectors.jsontext import as_text, parse_json
from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.trace import Call, Event, Json, JsonObject
from replaygate.providers.base import HIDDEN_KEY, SHORTEST_REAL_KEY, declared, unfinished
from replaygate.record.access import key_for
from replaygate.record.replay.case import Performance, Scene, is_system
from replaygate.stack.loading import Stack
from replaygate.traces import CANDIDATE_KEYS, MAX_LINE, read_lines, read_value, to_messages, to_row

_NAME = "the agent's output"
_ENDINGS = "finish_reason finishReason stop_reason stopReason status".split()
_UNFINISHED = (
    "length max_tokens model_context_window_exceeded incomplete content_filter content-filter "
    "content_filtered guardrail_intervened refusal safety recitation blocklist prohibited_content "
    "spii malformed_function_call"
).split()
_WRAPPERS = "candidate choices candidates response messages message response_metadata".split()
_QUOTED_LINES = 3


class OwnAgent:
    def __init__(self, stack: Stack, timeout: float, scanner: SecretScanner) -> None:
        self._stack = stack
        self._timeout = timeout
        python = (
            sys.executable,
            "-P",
            "-m",
            "replaygate.record.replay.python_agent",
            stack.settings.python or "",
        )
        self._argv = stack.settings.command or python
        # The agent inherits the environment, so it can repeat any key in it.
        keys = {key_for(stack) or "", *(secret.value for secret in scanner.secrets_in(dict(os.environ)))}
        self._keys = sorted((key for key in keys if len(key) >= SHORTEST_REAL_KEY), key=len, reverse=True)

    async def play(self, scene: Scene) -> Performance:
        """Raises ReplaygateError."""
        request = {
            "id": scene.fixture.id,
            "context": scene.context,
            "messages": to_messages(scene.events),
            "tools": [{"type": "function", "function": declared(tool, "parameters")} for tool in scene.tools],
            "model": self._stack.settings.model,
            "params": self._stack.settings.params,
        }
        output = await self._run(json.dumps(request).encode() + b"\n")
        try:
            return Performance(_candidate(_parsed(output), scene.events))
        except InputError as error:
            raise ReplaygateError(f"{_NAME} cannot be read: {error.cause}") from None

    async def _run(self, request: bytes) -> bytes:
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *self._argv,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=self._stack.folder,
                start_new_session=True,
            )
        except OSError as error:
            raise ReplaygateError(f"{self._argv[0]} cannot be run: {error.strerror}") from None
        assert process.stdin is not None
        try:
            async with asyncio.timeout(self._timeout):
                process.stdin.write(request)
                process.stdin.close()
                output, log = await asyncio.gather(_drained(process.stdout), _drained(process.stderr))
                status = await process.wait()
        except TimeoutError:
            raise ReplaygateError(f"the agent gave no answer in {self._timeout:g} s") from None
        finally:
            await _end(process)
        if status:
            said = self._without_keys(log).decode(errors="replace").strip().splitlines()[-_QUOTED_LINES:]
            raise ReplaygateError(": ".join([f"the agent ended with status {status}", *map(str.strip, said)]))
        return self._without_keys(output)

    def _without_keys(self, data: bytes) -> bytes:
        for key in self._keys:
            data = data.replace(key.encode(errors="replace"), HIDDEN_KEY.encode())
        return data


async def _drained(stream: asyncio.StreamReader | None) -> bytes:
    data = bytearray()
    while stream is not None and (chunk := await stream.read(1 << 16)):
        data += chunk
        if len(data) > MAX_LINE:
            raise ReplaygateError(f"{_NAME} is larger than the limit of {MAX_LINE >> 20} MiB")
    return bytes(data)


async def _end(process: asyncio.subprocess.Process) -> None:
    """Ends the agent, and whatever it started."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    # The pipes close only once they have been read to their end.
    with suppress(TimeoutError, RuntimeError):
        await asyncio.wait_for(process.communicate(), 1)


def _parsed(output: bytes) -> Json:
    """One JSON document, or a conversation as JSON Lines."""
    with suppress(ValueError):
        return parse_json(output.removeprefix(b"\xef\xbb\xbf"))
    records = [record for _, record, _ in read_lines(output.splitlines(keepends=True), _NAME, 1)]
    if not records or any(isinstance(record, InputError) for record in records):
        raise InputError(_NAME, None, "it is not JSON. Print the answer alone, and any log to stderr")
    return records


def _candidate(answer: Json, sent: Sequence[Event]) -> JsonObject:
    _refuse_unfinished(answer)
    is_bare = isinstance(answer, dict) and answer.keys().isdisjoint(("role", "messages", "candidate"))
    if is_bare and not CANDIDATE_KEYS.isdisjoint(answer):
        answer = {"candidate": answer}
    traces = read_value(answer, _NAME)
    if len(traces) != 1:
        raise InputError(_NAME, None, f"expected one candidate or conversation, but found {len(traces)}")
    (trace,) = traces
    events = _after_echo([event for event in trace.events if not is_system(event)], sent)
    if not events and trace.row is None:
        raise InputError(_NAME, None, "the conversation has no reply and no call after the request")
    candidate: JsonObject = to_row(replace(trace, events=events, row=None))["candidate"]
    return candidate


def _refuse_unfinished(answer: Json) -> None:
    """For an agent that hands back its provider's response, or a conversation that ends with one."""
    if isinstance(answer, dict) and (error := answer.get("error")):
        raise ReplaygateError(f"the agent reports an error: {as_text(error)}")
    while isinstance(answer, dict | list) and answer:
        if isinstance(answer, list):
            answer = answer[-1]
            continue
        for name in _ENDINGS:
            if isinstance(reason := answer.get(name), str) and reason.lower() in _UNFINISHED:
                raise unfinished(name, reason.lower())
        answer = next((answer[key] for key in _WRAPPERS if key in answer), None)


def _after_echo(events: list[Event], sent: Sequence[Event]) -> list[Event]:
    """A conversation may begin with what the agent was sent, or with its last turns. That part is history."""
    given = [_outline(event) for event in sent if not is_system(event)]
    returned = list(map(_outline, events))
    for start, first in enumerate(given):
        echo = given[start:]
        # Without a human message in it, the same call could be a new one.
        if (first == "user" or not start) and "user" in echo and returned[: len(echo)] == echo:
            return events[len(echo) :]
    return events


def _outline(event: Event) -> object:
    """A human message counts whatever its text, as agents wrap it in templates."""
    if isinstance(event, Call):
        return event.name, event.arguments
    return "user" if event.role == "user" else [event.text]
