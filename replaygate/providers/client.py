"""One model at one URL.

    async with ModelClient(Endpoint(url=url, model=model, key=key, timeout=5, retries=0)) as client:
        text = await client.ask(instructions, question)

Making a client imports httpx, so call `extras.require("httpx", …)` first.
"""

from collections.abc import Sequence
from itertools import count
from typing import Self

from msgspec.structs import replace

from replaygate.errors import InputError
from replaygate.inspectors.jsontext import as_text
from replaygate.model.trace import Call, Event, Json, JsonObject, Message, ToolDefinition, Usage
from replaygate.providers import anthropic_messages, openai_chat, openai_responses
from replaygate.providers.base import Api, Endpoint, ProviderError, Reply, Tokens, UnfinishedError
from replaygate.providers.names import ToolNames
from replaygate.providers.reasoning import REQUIREMENTS
from replaygate.providers.refusals import refused_tool
from replaygate.stack.providers import ApiName

APIS: dict[ApiName, Api] = {
    "chat": openai_chat,
    "responses": openai_responses,
    "messages": anthropic_messages,
}
NO_RESULT = "No result was recorded."


class ModelClient:
    """Safe to share among the tasks of one event loop. Every failure is a ProviderError."""

    def __init__(self, endpoint: Endpoint) -> None:
        from replaygate.providers.transport import Transport

        self.api = APIS[endpoint.api]
        self.model = endpoint.model
        self.tokens = Tokens()
        """For every reply so far, finished or not."""
        self._endpoint = endpoint
        self._transport = Transport(endpoint, self.api.headers(endpoint.key) | endpoint.headers)
        self._known = REQUIREMENTS if endpoint.api == "chat" else ()
        self._required = {each for each in self._known if each.applies_to(endpoint)}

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
        response = await self._post(request)
        usage = None
        if isinstance(given := response.get("usage"), dict):
            counts = {name: value for name, value in given.items() if type(value) is int and value > 0}
            sent = sum(counts.get(name, 0) for name in self.api.INPUT_TOKENS)
            usage = Usage(sent, counts.get(self.api.OUTPUT_TOKENS, 0))
            self.tokens.input += usage.input_tokens
            self.tokens.output += usage.output_tokens
        try:
            return replace(self.api.read(response), usage=usage)
        except (AttributeError, InputError, LookupError, TypeError, ValueError):
            raise ProviderError(f"the reply is not in the shape of the {self._endpoint.api} API") from None

    async def _post(self, request: JsonObject) -> JsonObject:
        """Behind a gateway, a model's name may not show what it requires. Its first refusal does."""
        sent = request
        for requirement in filter(self._required.__contains__, self._known):
            sent = requirement.met(sent)
        try:
            return await self._transport.post({"model": self.model} | sent | self._endpoint.params)
        except ProviderError as error:
            named = (each for each in self._known if error.status == 400 and each.field in str(error))
            if (unmet := next((each for each in named if each.met(sent) != sent), None)) is None:
                raise
        self._required.add(unmet)
        return await self._post(request)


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
        index = refused_tool(str(error), [self._names.sent(name) for name in self._tools])
        return None if index is None else self._tools[index]
