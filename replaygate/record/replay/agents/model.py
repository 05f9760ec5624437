"""Runs a case against a model API, and answers the model's calls from the fixture. No tool is ever run."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from replaygate.model.trace import Event, Json, Message, Usage
from replaygate.providers.base import Tokens
from replaygate.providers.built_ins import Offer, offer
from replaygate.providers.client import APIS, ModelClient
from replaygate.record.access import api_of, open_client
from replaygate.record.replay.agents.base import Agent, AgentResult
from replaygate.record.replay.case import Case
from replaygate.record.replay.options import TrialOptions
from replaygate.stack.loading import Stack
from replaygate.traces import to_candidate


@asynccontextmanager
async def open_model(stack: Stack, options: TrialOptions) -> AsyncIterator[Agent]:
    async with open_client(stack, "replay", timeout=options.timeout, retries=options.retries) as client:
        yield ModelAgent(client, stack)


def tools_left_out(stack: Stack, cases: Iterable[Case]) -> list[str]:
    """The built-in tools that the model is not offered."""
    return list(dict.fromkeys(name for case in cases for name in _offer(stack, case).left_out))


def _offer(stack: Stack, case: Case) -> Offer:
    base = case.context.get("default_tools") if stack.tools is None else stack.tools_document
    return offer(case.tools, [base, case.context.get("tools")], APIS[api_of(stack.settings)].client_runs)


class ModelAgent:
    def __init__(self, client: ModelClient, stack: Stack) -> None:
        self._client, self._stack = client, stack
        self.tokens: Tokens | None = client.tokens

    async def run(self, case: Case) -> AgentResult:
        conversation = self._client.start(case.events, _offer(self._stack, case).tools)
        events: list[Event] = []
        results: list[Json] = []
        usages: list[Usage | None] = []
        count = 0
        for turn in range(1, self._stack.settings.max_steps + 1):
            reply = await conversation.next_turn(results)
            usages.append(reply.usage)
            if reply.text.strip():
                events.append(Message("assistant", reply.text))
            for call in reply.calls:
                count += 1
                # Providers draw ids at random, which would make every recording differ from the last.
                call.number, call.id, call.result = count, f"c{count}", case.result_for(call)
                call.turn = turn
                events.append(call)
            results = [call.result for call in reply.calls]
            if not results:
                return AgentResult(to_candidate(events, _total(usages)))
            if lacking := next((call.name for call in reply.calls if call.result is None), None):
                return AgentResult(to_candidate(events, _total(usages)), "no_result", missing_result=lacking)
        return AgentResult(to_candidate(events, _total(usages)), "max_steps")


def _total(usages: list[Usage | None]) -> Usage | None:
    if not (known := [usage for usage in usages if usage is not None]):
        return None
    return Usage(sum(each.input_tokens for each in known), sum(each.output_tokens for each in known))
