"""OpenAI Responses: items, approvals of MCP calls, and stream events."""

from collections.abc import Hashable

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation, decide, ran, wait
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_items, result_of, text_of
from replaygate.traces.calls import make_call
from replaygate.traces.definitions import definitions_in
from replaygate.traces.shapes import as_id, as_key, as_objects, as_string, first_of, object_at, required

_NAMED_CALLS = ("function_call", "custom_tool_call", "mcp_call", "mcp_approval_request", "hosted_tool_call")
_OTHER_ITEMS = ("mcp_approval_response", "mcp_list_tools", "additional_tools", "program")
_RESULT_ENDINGS = ("_call_output", "_call_result", "tool_search_output", "program_output")
_NOT_ARGUMENTS = frozenset(
    {"type", "id", "call_id", "callId", "status", "result", "results", "outputs", "output", "fingerprint"}
)


def is_item(node: JsonObject) -> bool:
    kind = node.get("type")
    if type(kind) is not str:
        return False
    if kind in _NAMED_CALLS:
        return "name" in node
    if kind == "reasoning":
        return "summary" in node or "encrypted_content" in node
    if kind.endswith("_call"):
        # Any other named call is someone else's shape, and is reported rather than guessed at.
        return "name" not in node and kind != "tool_call"
    return kind in _OTHER_ITEMS or kind.endswith(_RESULT_ENDINGS) or kind.startswith("response.")


def read_item(item: JsonObject, conversation: Conversation) -> None:
    kind = item["type"]
    if kind.startswith("response."):
        _read_event(item, conversation)
    elif _is_call(item):
        _read_outcome(item, _add(item, conversation), conversation)
    elif kind == "mcp_approval_response":
        alias = ("approval", as_key(required(item, "approval_request_id")))
        decide(conversation.aliases.get(alias), item.get("approve"))
    elif kind.endswith(_RESULT_ENDINGS):
        output = first_of(item, "output", "result", "tools")
        is_text = type(output) is dict and output.get("type") == "text"
        conversation.answer(_call_id(item), result_of([output] if is_text else output), item.get("name"))
    elif kind != "reasoning":
        conversation.define(definitions_in(item.get("tools")))


def _is_call(item: JsonObject) -> bool:
    kind = str(item.get("type"))
    return is_item(item) and (kind.endswith("_call") or kind in ("mcp_approval_request", "program"))


def _call_id(item: JsonObject) -> Json:
    return first_of(item, "call_id", "callId", "id")


def _as_call(item: JsonObject) -> Call:
    if item["type"] == "custom_tool_call":
        return make_call(item["name"], {"input": item.get("input") or ""}, _call_id(item))
    if item["type"] in _NAMED_CALLS:
        return make_call(item["name"], item.get("arguments"), _call_id(item))
    # A built-in tool has no name but its type.
    arguments = first_of(item, "action", "operation", "arguments")
    if type(arguments) is not dict:
        arguments = {key: value for key, value in item.items() if key not in _NOT_ARGUMENTS}
    return make_call(item["type"], arguments, _call_id(item))


def _add(item: JsonObject, conversation: Conversation) -> Call:
    """A request for approval and the `mcp_call` that quotes it are one call, unless the call was changed."""
    call = _as_call(item)
    request = conversation.aliases.pop(("approval", as_key(item.get("approval_request_id"))), None)
    if request is not None and (request.name, request.arguments) == (call.name, call.arguments):
        return request
    return conversation.add(call)


def _read_outcome(item: JsonObject, call: Call, conversation: Conversation) -> None:
    if item["type"] == "mcp_approval_request":
        conversation.aliases["approval", as_key(item.get("id"))] = call
        wait(call)
        return
    result = first_of(item, "output", "error", "results", "outputs", "result")
    if result is not None or (item["type"] == "mcp_call" and call.consent == "waiting"):
        ran(call, result)


def _read_event(event: JsonObject, conversation: Conversation) -> None:
    kind, aliases = event["type"], conversation.aliases
    slot = ("output", as_key(event.get("output_index")))
    if kind == "response.output_item.added" and _is_call(item := object_at(event, "item")):
        if not item.get("approval_request_id"):
            aliases[slot] = conversation.add(_as_call(item))
    elif kind == "response.function_call_arguments.delta":
        conversation.stream_arguments(slot, event.get("delta"))
    elif kind == "response.custom_tool_call_input.delta" and slot in aliases:
        arguments = aliases[slot].arguments
        arguments["input"] = as_string(required(arguments, "input")) + as_string(required(event, "delta"))
    elif kind == "response.output_item.done":
        _finish_item(object_at(event, "item"), slot, conversation)
    elif kind in ("response.completed", "response.incomplete", "response.failed", "response.done"):
        _finish_response(as_objects(object_at(event, "response").get("output") or []), conversation)


def _finish_item(item: JsonObject, slot: Hashable, conversation: Conversation) -> None:
    if not _is_call(item):
        read_items([item], conversation)
        return
    call = conversation.aliases.pop(slot, None)
    if call is None:
        call = _add(item, conversation)
    else:
        whole = _as_call(item)
        conversation.set_arguments(call, whole.arguments)
        call.malformed = whole.malformed
    conversation.aliases["done", as_id(_call_id(item))] = call
    _read_outcome(item, call, conversation)


def _finish_response(output: list[JsonObject], conversation: Conversation) -> None:
    """The last event repeats every item, and is the only record of those that were not streamed."""
    said = {event.text for event in conversation.events[-len(output) :] if not isinstance(event, Call)}
    for index, item in enumerate(output):
        if not _is_call(item):
            if _text(item) not in said:
                read_items([item], conversation)
        elif ("done", as_id(_call_id(item))) not in conversation.aliases:
            _finish_item(item, ("output", index), conversation)
    for item in output:
        conversation.aliases.pop(("done", as_id(_call_id(item))), None)


def _text(message: JsonObject) -> str:
    parts = message.get("content")
    return "\n".join(filter(None, map(text_of, parts if type(parts) is list else [parts])))


def _is_response(node: JsonObject) -> bool:
    return node.get("object") == "response"


def _approval_links(output: list[Json]) -> tuple[list[Json], Json]:
    """A response that runs an approved MCP call continues the response that asked for the approval."""
    items = [item for item in output if type(item) is dict]
    asked = [item.get("id") for item in items if item.get("type") == "mcp_approval_request"]
    quoted = (item.get("approval_request_id") for item in items if item.get("type") == "mcp_call")
    return asked, next(filter(None, quoted), None)


DIALECT = Dialect(
    is_item=is_item,
    read_item=read_item,
    is_reply=_is_response,
    is_empty_reply=_is_response,
    reply_links=_approval_links,
)
