"""Runs a case against a model API, and answers the model's calls from the fixture. No tool is ever run."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from replaygate.model.trace import Event, Json, Message
from replaygate.providers.base import Tokens
from replaygate.providers.client import ModelClient
from replaygate.record.access import open_client
from replaygate.record.replay.agents.base import Agent, AgentResult
from replaygate.record.replay.case import Case
from replaygate.record.replay.options import TrialOptions
from replaygate.stack.loading import Stack
from replaygate.traces import to_candidate


@asynccontextmanager
async def open_model(stack: Stack, options: TrialOptions) -> AsyncIterator[Agent]:
    async with open_client(stack, "replay", timeout=options.timeout, retries=options.retries) as client:
        yield ModelAgent(client, stack.settings.max_steps)


class ModelAgent:
    def __init__(self, client: ModelClient, max_steps: int) -> None:
        self._client, self._max_steps = client, max_steps
        self.tokens: Tokens | None = client.tokens

    async def run(self, case: Case) -> AgentResult:
        conversation = self._client.start(case.events, case.tools)
        events: list[Event] = []
        results: list[Json] = []
        count = 0
        for _ in range(self._max_steps):
            reply = await conversation.next_turn(results)
            if reply.text.strip():
                events.append(Message("assistant", reply.text))
            for call in reply.calls:
                count += 1
                # Providers draw ids at random, which would make every recording differ from the last.
                call.number, call.id, call.result = count, f"c{count}", case.result_for(call)
                events.append(call)
            results = [call.result for call in reply.calls]
            if not results or None in results:
                return AgentResult(to_candidate(events), "no_result" if results else "finished")
        return AgentResult(to_candidate(events), "max_steps")
