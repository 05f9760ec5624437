"""One model at one URL.

    async with ModelClient(Endpoint(url=url, model=model, key=key, timeout=5, retries=0)) as client:
        text = await client.ask(instructions, question)

Making a client imports httpx, so call `extras.require("httpx", …)` first.
"""

import re
from collections.abc import Sequence
from itertools import count
from typing import Self

from msgspec.structs import replace

from replaygate.inspectors.jsontext import as_text
from replaygate.model.trace import Call, Event, Json, JsonObject, Message, ToolDefinition
from replaygate.providers import anthropic_messages, openai_chat, openai_responses
from replaygate.providers.base import Api, Endpoint, ProviderError, Reply, Tokens, UnfinishedError
from replaygate.providers.names import ToolNames
from replaygate.stack.providers import ApiName

APIS: dict[ApiName, Api] = {
    "chat": openai_chat,
    "responses": openai_responses,
    "messages": anthropic_messages,
}
NO_RESULT = "No result was recorded."

_TOOL_INDEX = re.compile(r"\btools[.\[](\d{1,6})")


class ModelClient:
    """Safe to share among the tasks of one event loop. Every failure is a ProviderError."""

    def __init__(self, endpoint: Endpoint) -> None:
        from replaygate.providers.transport import Transport

        self.api = APIS[endpoint.api]
        self.model = endpoint.model
        self.tokens = Tokens()
        """For every reply so far, finished or not."""
        self._endpoint = endpoint
        self._transport = Transport(endpoint, self.api.headers(endpoint.key))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.close()

    async def ask(self, instructions: str, question: str) -> str:
        """The model's whole answer, with no tools on offer."""
        events = [Message("system", instructions), Message("user", question)]
        return (await self.start(events, ()).next_turn()).text

    def start(self, events: Sequence[Event], tools: Sequence[ToolDefinition]) -> "Conversation":
        return Conversation(self, events, tools)

    async def send(self, request: JsonObject) -> Reply:
        response = await self._transport.post({"model": self.model} | request | self._endpoint.params)
        if isinstance(usage := response.get("usage"), dict):
            counts = {name: value for name, value in usage.items() if isinstance(value, int)}
            self.tokens.input += sum(counts.get(name, 0) for name in self.api.INPUT_TOKENS)
            self.tokens.output += counts.get(self.api.OUTPUT_TOKENS, 0)
        try:
            return self.api.read(response)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ProviderError(f"the reply is not in the shape of the {self._endpoint.api} API") from None


class Conversation:
    """Goes on turn by turn. The caller gives and gets the original tool names, not those that are sent."""

    def __init__(self, client: ModelClient, events: Sequence[Event], tools: Sequence[ToolDefinition]) -> None:
        self._client = client
        self._tools = [tool.name for tool in tools]
        self._names = ToolNames([*self._tools, *(event.name for event in events if isinstance(event, Call))])
        # Ids in logs repeat and go missing. Nine letters and digits suit the strictest servers.
        self._ids = (f"call{number:05}" for number in count(1))
        self._last: Reply | None = None
        self._request = client.api.first_request(
            [self._as_sent(event) if isinstance(event, Call) else event for event in events],
            [replace(tool, name=self._names.sent(tool.name)) for tool in tools],
        )

    async def next_turn(self, results: Sequence[Json] = ()) -> Reply:
        """`results` answer the calls of the turn before, in order."""
        if self._last is not None:
            for call, result in zip(self._last.calls, results, strict=True):
                call.id, call.result = call.id or next(self._ids), as_text(result)
            self._client.api.extend(self._request, self._last)
        try:
            reply = await self._client.send(self._request)
        except ProviderError as error:
            if tool := self._refused_tool(error):
                raise ProviderError(f"the tool {tool} was refused: {error}", error.status) from None
            raise
        # An empty reply is normal after a tool's result. As the only reply, it would look like a refusal.
        if self._last is None and not reply.calls and not reply.text.strip():
            raise UnfinishedError("the reply is empty: it has neither text nor a call")
        self._last = reply
        calls = [replace(call, name=self._names.original(call.name)) for call in reply.calls]
        return replace(reply, calls=calls)

    def _as_sent(self, call: Call) -> Call:
        result = NO_RESULT if call.result is None else as_text(call.result)
        return replace(call, name=self._names.sent(call.name), id=next(self._ids), result=result)

    def _refused_tool(self, error: ProviderError) -> str | None:
        if error.status not in (400, 422, 500):
            return None
        text = str(error)
        if (index := _TOOL_INDEX.search(text)) and int(index[1]) < len(self._tools):
            return self._tools[int(index[1])]
        words = set(re.findall(r"[\w-]+", text)) if re.search("(?i)schema|function|tool", text) else set()
        return next((name for name in self._tools if self._names.sent(name) in words), None)
