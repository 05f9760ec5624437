"""The Vercel AI SDK: model messages, UI messages, and the streams of both."""

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, result_of, role_of
from replaygate.traces.assemble.outcomes import decide, refuse, wait
from replaygate.traces.shapes import as_id, as_key, as_object, as_objects, as_string, first_of, required

_STARTS = ("tool-input-start", "tool-call-streaming-start")
_DELTAS = ("tool-input-delta", "tool-call-delta")
_CALLS = ("tool-call", "tool-input-available", "tool-input-error")
_RESULTS = ("tool-result", "tool-error", "tool-output-available", "tool-output-error", "tool-output-denied")
_FRAMES = frozenset(
    {"start", "finish", "abort", "start-step", "finish-step", "step-start", "step-finish", "tool-input-end"}
    | {"text-start", "text-delta", "text-end", "reasoning-start", "reasoning-delta", "reasoning-end"}
    | {"source-url", "source-document", "message-metadata", "stream-start", "response-metadata"}
)
_STEP_STARTS = ("start-step", "step-start")
_TOOL_PART_KEYS = frozenset({"toolCallId", "approvalId", "toolInvocation", "toolName", "delta"})
_OUTPUT_TYPES = ("text", "json", "error-text", "error-json", "content")


def is_item(node: JsonObject) -> bool:
    if "role" in node:
        return type(node.get("toolInvocations")) is list and not node.get("parts")
    kind = node.get("type")
    if type(kind) is not str:
        return "toolCallId" in node and "toolName" in node
    if kind.startswith(("tool-", "dynamic-tool")) and not _TOOL_PART_KEYS.isdisjoint(node):
        return True
    return kind in _FRAMES or (kind.startswith("data-") and "data" in node)


def read_item(item: JsonObject, conversation: Conversation) -> None:
    kind = item.get("type")
    if "role" in item:
        message = object()
        for invocation in as_objects(item["toolInvocations"]):
            conversation.begin_turn((message, invocation.get("step")))
            _read_invocation(invocation, conversation)
        read_content(item.get("content"), role_of(item["role"]), conversation)
    elif kind == "text-delta":
        conversation.stream_text(first_of(item, "delta", "textDelta", "text"))
    elif as_key(kind) in _FRAMES or str(kind).startswith("data-"):
        _read_frame(item, conversation)
    elif kind == "tool-approval-request":
        _ask(item, conversation)
    elif kind == "tool-approval-response":
        alias = ("approval", as_key(required(item, "approvalId")))
        decide(conversation.aliases.pop(alias, None), item.get("approved"))
    elif kind is None or "state" in item or "toolInvocation" in item:
        _read_invocation(as_object(item.get("toolInvocation", item)), conversation)
    else:
        _read_step(item, conversation)


def _read_frame(frame: JsonObject, conversation: Conversation) -> None:
    kind, usage = frame["type"], frame.get("usage")
    if kind in _STEP_STARTS:
        conversation.end_turn()
        conversation.begin_turn()
    # In version 4, `finish` repeats the sum of the steps. Later, only a provider's stream has usage there.
    elif kind != "finish" or (type(usage) is dict and "inputTokens" in usage):
        conversation.add_usage(usage)
    conversation.scan_for_calls(frame.get("data"))


def _call_id(item: JsonObject) -> str | None:
    return as_id(first_of(item, "toolCallId", "id"))


def _read_step(item: JsonObject, conversation: Conversation) -> None:
    kind, call_id = item["type"], _call_id(item)
    slot = ("input", call_id)
    if kind in _STARTS:
        conversation.aliases[slot] = conversation.call(
            item.get("toolName"), None, call_id, server=_server(item)
        )
    elif kind in _DELTAS:
        conversation.stream_arguments(slot, first_of(item, "inputTextDelta", "argsTextDelta", "delta"))
    elif kind in _CALLS:
        if started := conversation.aliases.pop(slot, None):
            conversation.set_arguments(started, first_of(item, "input", "args"))
            started.server = started.server or _server(item)
        else:
            _add(item, conversation)
    elif kind in _RESULTS:
        if call_id not in conversation.unanswered and first_of(item, "input", "args") is not None:
            _add(item, conversation)
        if not item.get("preliminary"):
            _answer(item, conversation)
    else:
        _read_invocation(item, conversation)


def _add(item: JsonObject, conversation: Conversation) -> Call:
    name = item.get("toolName") or ("state" in item and as_string(item.get("type", "")).removeprefix("tool-"))
    arguments = first_of(item, "input", "args", "rawInput")
    return conversation.call(name, arguments, _call_id(item), server=_server(item))


def _server(item: JsonObject) -> str | None:
    match first_of(item, "callProviderMetadata", "providerMetadata", "providerOptions"):
        case {"anthropic": {"type": "mcp-tool-use", "serverName": name}}:
            return as_id(name)
    return None


def _ask(request: JsonObject, conversation: Conversation) -> None:
    quoted = as_object(request.get("toolCall", request))
    call = conversation.find(required(quoted, "toolCallId"))
    if call is None and "toolName" in quoted:
        call = _add(quoted, conversation)
    if call is not None:
        conversation.aliases["approval", as_key(required(request, "approvalId"))] = call
        wait(call)


def _read_invocation(part: JsonObject, conversation: Conversation) -> None:
    """A UI part holds the call, its approval and its result together."""
    call = _add(part, conversation)
    state, approval = part.get("state"), as_object(part.get("approval") or {})
    if approval.get("approved") is not None:
        decide(call, approval["approved"])
    elif state == "approval-requested":
        wait(call)
    if str(state).startswith("output-") or first_of(part, "result", "output") is not None:
        _answer(part, conversation)


def _answer(item: JsonObject, conversation: Conversation) -> None:
    output: Json = first_of(item, "output", "result", "errorText", "error")
    is_denied = item.get("type") == "tool-output-denied" or item.get("state") == "output-denied"
    failed = item.get("type") in ("tool-error", "tool-output-error") or item.get("state") == "output-error"
    # Only a model message wraps the output; elsewhere it is the tool's own value, whatever it looks like.
    if item.get("type") == "tool-result" and "input" not in item and type(output) is dict:
        is_denied = output.get("type") == "execution-denied"
        failed = output.get("type") in ("error-text", "error-json")
        output = result_of(output.get("value")) if output.get("type") in _OUTPUT_TYPES else output
    failed = failed or item.get("isError") is True
    call = conversation.answer(_call_id(item), output, item.get("toolName"), error=failed)
    # OpenAI's provider names a hosted MCP call `mcp.TOOL`, and its server only in the result.
    if call is not None and call.name.startswith("mcp.") and type(output) is dict:
        call.server = call.server or as_id(output.get("serverLabel"))
    if is_denied:
        refuse(call)


def _step_usage(node: JsonObject) -> tuple[Json, Json] | None:
    """A result repeats the usage of its last step, or sums them all."""
    match node:
        case {"usage": usage, "response": {"id": response_id}} if "steps" not in node:
            return usage, response_id
    return None


DIALECT = Dialect(is_item=is_item, read_item=read_item, step_usage=_step_usage)
