"""Pydantic AI's message histories."""

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, read_items, role_of
from replaygate.traces.assemble.outcomes import refuse
from replaygate.traces.calls import keep_generic_name, parse_arguments
from replaygate.traces.shapes import as_id, as_string

_SPEAKERS = {"user-prompt": "user", "text": "assistant", "system-prompt": "system"}
_MCP_PREFIX = "mcp_server:"
_FAILURES = ("failed", "retried", "interrupted")


def is_item(node: JsonObject) -> bool:
    is_message = node.get("kind") in ("request", "response") and type(node.get("parts")) is list
    return is_message or type(node.get("part_kind")) is str


def read_item(item: JsonObject, conversation: Conversation) -> None:
    kind = item.get("part_kind")
    if kind is None:
        conversation.id = conversation.id or as_id(item.get("conversation_id"))
        if not conversation.events and type(item.get("instructions")) is str:
            conversation.say("system", item["instructions"])
        conversation.end_turn()
        read_items(_without_tool_lists(item["parts"]), conversation)
        conversation.add_usage(item.get("usage"), item.get("provider_response_id"))
    elif as_string(kind).endswith("tool-call"):
        _read_call(item, conversation)
    elif kind.endswith("tool-return") or (kind == "retry-prompt" and item.get("tool_name")):
        failed = kind == "retry-prompt" or item.get("outcome") in _FAILURES
        call_id, name = item.get("tool_call_id"), item.get("tool_name")
        call = conversation.answer(call_id, item.get("content"), name, error=failed)
        if item.get("outcome") == "denied":
            refuse(call)
    elif kind in _SPEAKERS:
        read_content(item.get("content"), role_of(_SPEAKERS[kind]), conversation)
    elif kind == "speech" and type(item.get("transcript")) is str:
        conversation.say(role_of(item.get("speaker")), item["transcript"])
    else:
        conversation.scan_for_calls(item)


def _read_call(part: JsonObject, conversation: Conversation) -> None:
    name, arguments, server = part.get("tool_name"), part.get("args"), None
    if (request := _mcp_request(part)).get("tool_name"):
        server = part["tool_name"].removeprefix(_MCP_PREFIX)
        name, arguments = request["tool_name"], request.get("tool_args")
    call = conversation.call(name, arguments, part.get("tool_call_id"), server=server)
    keep_generic_name(call, part.get("tool_name"))


def _mcp_request(part: Json) -> JsonObject:
    """A provider's call to an MCP server is named after the server, and has the tool in its arguments."""
    is_hosted = type(part) is dict and part.get("part_kind") == "builtin-tool-call"
    is_mcp = is_hosted and type(name := part.get("tool_name")) is str and name.startswith(_MCP_PREFIX)
    return (parse_arguments(part.get("args")) or {}) if is_mcp else {}


def _without_tool_lists(parts: list[Json]) -> list[Json]:
    """Listing a server's tools is written as a call, but the model did not ask for it."""
    ids = [part.get("tool_call_id") for part in parts if _mcp_request(part).get("action") == "list_tools"]
    return [
        part for part in parts if type(part) is not dict or part.get("tool_call_id") not in filter(None, ids)
    ]


DIALECT = Dialect(is_item=is_item, read_item=read_item)
