"""The one place that sees the agent's HTTP requests before they are sent, and their responses."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from . import state, variables
from .conversation import Conversation
from .exchanges import Exchanges, give_up, reply_in
from .patching import after_import, wrap

_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_CONVERSATION_KEYS = frozenset({"messages", "input", "contents"})
_REASON_HOLDERS = ("incomplete_details", "response", "delta")
_HOSTED_OPTIONS = ("web_search_options", "search_parameters", "mcp_servers")
# A tool search only loads the definitions of other tools.
_HARMLESS_TYPES = ("function", "custom", "tool_search")
# Gemini and Bedrock name a tool's kind by its only key.
_FUNCTION_KEYS = frozenset({"functionDeclarations", "function_declarations", "toolSpec", "cachePoint"})


def install() -> None:
    for library in ("httpx", "httpx2"):
        after_import(library, _watch_clients)


def check_request(body: dict[str, Any]) -> None:
    """Refuses a model request that would let the provider run a tool."""
    for tool in (*_hosted_tools(body.get("tools")), *_HOSTED_OPTIONS):
        if tool not in _HOSTED_OPTIONS or body.get(tool) not in (None, []):
            state.refuse_hosted(tool)
    if isinstance(body.get("prompt"), dict):
        state.refuse_uncovered("the tools of a prompt that is stored with the provider")


def offered_names(body: dict[str, Any]) -> list[str]:
    """Each provider has its own shape of a tool's definition, but all have a `name`."""
    return re.findall(r"'name': '([^']+)'", str(body.get("tools")))


def _hosted_tools(tools: Any) -> Iterator[str]:
    for tool in tools if isinstance(tools, list) else ():
        if not isinstance(tool, dict):
            continue
        if (kind := tool.get("type")) == "namespace":
            yield from _hosted_tools(tool.get("tools"))
        elif isinstance(kind, str):
            if not kind.startswith(_HARMLESS_TYPES):
                yield kind
        elif "name" not in tool:
            yield from (key for key, value in tool.items() if value is not None and key not in _FUNCTION_KEYS)


def _watch_clients(library: Any) -> None:
    wrap(f"{library.__name__}:Client.send", _send, "request")
    wrap(f"{library.__name__}:AsyncClient.send", _send_async, "request")


def _send(send: Any, client: Any, request: Any, **options: Any) -> Any:
    if (body := _model_request(request)) is None:
        return send(client, request, **options)
    response = _stored(request, body) if state.is_offline else send(client, request, **options)
    # Nobody waits for a stream's first words here, so it is read whole before the agent has it.
    response.read()
    _after(request, body, response)
    return response


async def _send_async(send: Any, client: Any, request: Any, **options: Any) -> Any:
    if (body := _model_request(request)) is None:
        return await send(client, request, **options)
    response = _stored(request, body) if state.is_offline else await send(client, request, **options)
    await response.aread()
    _after(request, body, response)
    return response


def _model_request(request: Any) -> dict[str, Any] | None:
    """The body, if the request is for a model."""
    for name in _KEY_HEADERS:
        variables.sent_keys.update(request.headers.get(name, "").split()[-1:])
    body = _json_object(request)
    if _CONVERSATION_KEYS.isdisjoint(body):
        return None
    if state.refusals or state.unanswered:
        raise state.Stop
    check_request(body)
    _check_observed(body)
    return body


def _stored(request: Any, body: dict[str, Any]) -> Any:
    if Exchanges.current is None:
        give_up("the agent asks a model while it is imported, and only a conversation's exchanges are stored")
    return Exchanges.current.answer(request, body)


def _check_observed(body: dict[str, Any]) -> None:
    """The calls in the reply to a request that no framework made would be neither recorded nor answered."""
    conversation = Conversation.current
    if conversation is None or conversation.open_requests or conversation.tools_running:
        return
    for name in offered_names(body):
        if not state.may_run(name) and name not in state.tool_names:
            state.refuse(
                f"the agent's code offers a model the tool {name} through a client of its own, so replay can "
                "neither record it nor keep it from running. Use the framework's model and tools, or "
                "`replaygate snapshot`"
            )


def _after(request: Any, body: dict[str, Any], response: Any) -> None:
    if (exchanges := Exchanges.current) is None or (reply := reply_in(response)) is None:
        return
    exchanges.keep(request, body, reply)
    if (conversation := Conversation.current) is not None:
        exchanges.turns += bool(conversation.open_requests)
        parts = [event["data"] for event in reply["reply"]] if "stream" in reply else [reply["reply"]]
        # Not every framework says why a reply ended.
        conversation.finish_reason = next(filter(None, _finish_reasons(parts)), None)


def _finish_reasons(parts: list[Any]) -> Iterator[Any]:
    for part in parts:
        if isinstance(part, dict):
            yield from _finish_reasons([*(part.get("choices") or ()), *map(part.get, _REASON_HOLDERS)])
            yield from map(part.get, ("finish_reason", "reason", "stop_reason"))


def _json_object(message: Any) -> dict[str, Any]:
    # httpx raises a RuntimeError for a body that is streamed.
    with suppress(ValueError, RuntimeError):
        if isinstance(body := json.loads(message.content), dict):
            return body
    return {}
