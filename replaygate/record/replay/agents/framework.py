"""Runs the user's agent of a known framework, in one long-lived worker for each job. No tool's body runs."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from msgspec.structs import replace

from replaygate.errors import ReplaygateError
from replaygate.model.trace import Call, Event, Json, JsonObject, Message, Usage
from replaygate.providers.base import ProviderError, Tokens, unfinished
from replaygate.providers.client import NO_RESULT
from replaygate.record.access import key_for, require_review
from replaygate.record.frameworks.inventory import Tool
from replaygate.record.replay.agents.answer import UNFINISHED
from replaygate.record.replay.agents.base import AgentResult
from replaygate.record.replay.agents.worker_process import WorkerProcess, start_worker
from replaygate.record.replay.case import STATE_HEADING, Case
from replaygate.record.replay.options import TrialOptions
from replaygate.record.replay.traffic.replies import NotStoredError, StoredReplies
from replaygate.record.replay.traffic.storing import Traffic, stored_traffic
from replaygate.stack.loading import Stack
from replaygate.traces import to_candidate, to_messages

# A short --timeout is meant for the conversation, and importing a framework takes seconds.
_LEAST_SECONDS_TO_LOAD = 60
_NO_KEY = "offline-and-without-a-key"
_NO_ADDRESS = "https://offline.invalid/v1"


def open_offline(
    stack: Stack, options: TrialOptions, stored: Sequence[Traffic]
) -> AbstractAsyncContextManager["FrameworkAgent"]:
    """Clients want a key as they are built, so each variable that the agent had gets a made-up value."""
    needed = {name: _NO_KEY for each in stored for name in each.key_variables}
    needed |= {name: _NO_ADDRESS for each in stored for name in each.url_variables}
    needed |= {name: url for each in stored for name, url in each.addresses.items()}
    environment = {name: value for name, value in needed.items() if not os.environ.get(name)}
    # With no real key, not even a program that the agent starts can spend anything.
    real = (name for name in os.environ if name.endswith("API_KEY"))
    environment |= dict.fromkeys(filter(None, (*real, stack.settings.api_key_env)), _NO_KEY)
    return open_framework(replace(stack, environment=stack.environment | environment), options, offline=True)


@asynccontextmanager
async def open_framework(
    stack: Stack, options: TrialOptions, *, offline: bool = False
) -> AsyncIterator["FrameworkAgent"]:
    agent = FrameworkAgent(stack, options, offline=offline)
    try:
        await agent.load()
        yield agent
    finally:
        await agent.close()


class FrameworkAgent:
    def __init__(self, stack: Stack, options: TrialOptions, *, offline: bool = False) -> None:
        require_review(stack)
        self._stack, self._options, self._tokens = stack, options, Tokens()
        self.tokens: Tokens | None = self._tokens
        # The agent inherits the environment, so it can repeat any key in it.
        inherited = options.scanner.secrets_in(dict(os.environ))
        self._keys = {_NO_KEY if offline else key_for(stack) or "", *(secret.value for secret in inherited)}
        self._is_offline = offline
        self._workers: set[WorkerProcess] = set()
        self._idle: list[WorkerProcess] = []
        self._refusal: str | None = None

    async def load(self) -> None:
        """Starts the first worker, so that an agent that cannot be used is reported once."""
        try:
            self._idle.append(await self._new_worker())
        except ReplaygateError as error:
            raise self._stack.mistake(str(error)) from None

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._workers))

    async def tools(self) -> list[Tool]:
        """Asks no model. Raises ReplaygateError for an agent that cannot be loaded or would be refused."""
        worker = await self._new_worker()
        async with self._ended_on_error(worker, self._options.timeout, "did not list its tools"):
            message = await worker.exchange({"list_tools": True})
        self._raise_failure(message, "the agent's tools cannot be listed")
        return [Tool(**tool) for tool in message["tools"]]

    async def run(self, case: Case, stored: StoredReplies | None = None) -> AgentResult:
        """Offline, `stored` takes the place of the model."""
        if self._refusal:
            raise ReplaygateError(self._refusal)
        worker = self._idle.pop() if self._idle else await self._new_worker()
        async with self._ended_on_error(worker, self._options.timeout, "gave no answer"):
            message = await worker.exchange(self._request(case))
            while answer := _answer_to(message, case, stored):
                message = await worker.exchange(answer)
        if message.get("spent"):
            await self._end(worker)
        else:
            self._idle.append(worker)
        if stored is not None and stored.miss and "refused" not in message:
            raise stored.miss
        self._raise_failure(message, "the agent failed")
        if self._is_offline and message["traffic"] is None:
            raise NotStoredError("the agent now has a model that is not asked through httpx")
        report = message["report"]
        usage = Usage(**report["usage"])
        self._tokens.input += usage.input_tokens
        self._tokens.output += usage.output_tokens
        if (reason := str(report["finish_reason"]).lower()) in UNFINISHED:
            raise unfinished("finish_reason", reason)
        candidate = _candidate(report["turns"], usage)
        if report["stopped"] == "finished" and not candidate["tool_calls"] and "reply" not in candidate:
            raise ReplaygateError("the agent gave neither a model's reply nor a call")
        if (seen := message["traffic"]) and stored:
            seen["key_variables"] = sorted({*seen["key_variables"], *stored.key_variables})
        # Together, since either may show that a word in the other is a secret.
        traffic = seen and stored_traffic(seen, lambda exchanges: case.redact([candidate, exchanges])[1])
        return AgentResult(candidate, report["stopped"], report["missing_result"], message["files"], traffic)

    async def _new_worker(self) -> WorkerProcess:
        settings = self._stack.settings
        worker = await start_worker(self._stack, self._keys)
        self._workers.add(worker)
        seconds = max(self._options.timeout, _LEAST_SECONDS_TO_LOAD)
        async with self._ended_on_error(worker, seconds, "was not loaded"):
            given = {"agent": settings.agent, "deps": settings.deps, "run_tools": settings.run_tools}
            failure = f"{settings.agent} cannot be loaded by {self._stack.interpreter}"
            self._raise_failure(await worker.exchange(given | {"offline": self._is_offline}), failure)
        return worker

    @asynccontextmanager
    async def _ended_on_error(self, worker: WorkerProcess, seconds: float, late: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(seconds):
                yield
        except (TimeoutError, ReplaygateError) as error:
            await self._end(worker)
            cause = f"the agent {late} in {seconds:g} s" if isinstance(error, TimeoutError) else str(error)
            raise ReplaygateError(self._options.scanner.mask(cause)) from None

    async def _end(self, worker: WorkerProcess) -> None:
        await worker.close()
        self._workers.discard(worker)

    def _raise_failure(self, message: JsonObject, heading: str) -> None:
        if "refused" in message:
            self._refusal = message["refused"]
            raise ReplaygateError(self._refusal)
        if "unanswered" in message:
            raise NotStoredError(self._options.scanner.mask(message["unanswered"]))
        if "failed" in message:
            cause = " ".join(self._options.scanner.mask(message["failed"]).split())
            raise ProviderError(f"{heading}: {cause}", message["status"])

    def _request(self, case: Case) -> JsonObject:
        return {
            "messages": to_messages(_history(case.events)),
            "state": case.context.get("state"),
            "agent_name": (self._stack.settings.agent or "").partition(":")[2],
            "approvals": case.context.get("approvals") or [],
            "has_token": bool(case.context.get("approval_token")),
            "max_steps": self._stack.settings.max_steps,
        }


def _answer_to(message: JsonObject, case: Case, stored: StoredReplies | None) -> JsonObject | None:
    """None if the worker's message is no question."""
    if asked := message.get("result_for"):
        return {"result": case.result_for(_call(asked))}
    if sent := message.get("reply_for"):
        return {"reply": stored and stored.reply_for(sent)}
    return None


def _history(events: Sequence[Event]) -> list[Event]:
    """The agent has its own prompt. One that came with the fixture, from a log, would hide a change to it."""
    history = list(events)
    if isinstance(first := history[0], Message) and first.role == "system":
        _, heading, state = first.text.rpartition(STATE_HEADING)
        history[:1] = [Message("system", heading + state)] if heading else []
    return [
        replace(event, id=None, result=NO_RESULT if event.result is None else event.result)
        if isinstance(event, Call)
        else event
        for event in history
    ]


def _call(described: JsonObject, **fields: Json) -> Call:
    arguments = described["arguments"]
    if isinstance(arguments, dict):
        return Call(described["name"], arguments, **fields)
    return Call(described["name"], {"input": arguments}, malformed=True, **fields)


def _candidate(turns: list[JsonObject], usage: Usage) -> JsonObject:
    events: list[Event] = []
    count = 0
    for number, turn in enumerate(turns, 1):
        if turn["text"].strip():
            events.append(Message("assistant", turn["text"]))
        for described in turn["calls"]:
            count += 1
            # Providers draw ids at random, which would make every recording differ from the last.
            call = _call(described, number=count, id=f"c{count}", turn=number, agent=turn["agent"])
            call.result, call.error = described["result"], described["error"]
            call.consent, call.server = described["status"], described["server"]
            events.append(call)
    return to_candidate(events, usage if usage != Usage() else None)
