"""Calls, results and approvals, as the API and the Agents SDK write them."""

from itertools import takewhile

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.items import read_content, result_of
from replaygate.traces.assemble.outcomes import decide, ran, refuse, wait
from replaygate.traces.calls import keep_generic_name, make_call
from replaygate.traces.definitions import definitions_in
from replaygate.traces.registry import REFUSALS
from replaygate.traces.shapes import as_id, as_key, as_object, first_of, required, without, without_nulls

_NAMED_CALLS = ("function_call", "custom_tool_call", "mcp_call", "mcp_approval_request", "hosted_tool_call")
_OTHER_CALLS = ("mcp_approval_request", "program", "command_execution")
_TOOL_LISTS = ("mcp_list_tools", "additional_tools")
_SESSION_ITEMS = (
    "command_execution",
    "agent_message",
    "computer_use_approval_request",
    "computer_use_approval_request_result",
)
_RESULT_ENDINGS = ("_call_output", "_call_result", "tool_search_output", "program_output")
_NOT_ARGUMENTS = frozenset(
    {"type", "id", "call_id", "callId", "status", "result", "results", "outputs", "output", "fingerprint"}
    | {"error", "exit_code", "duration_ms", "turn_id", "providerData"}
)
_GENERIC_NAME = "hosted_name"
_SDK_ERRORS = ("An error occurred while running the tool.", "An error occurred while parsing tool arguments.")


def is_item(node: JsonObject) -> bool:
    kind = node.get("type")
    if type(kind) is not str:
        return False
    if kind in _NAMED_CALLS:
        return "name" in node
    if kind == "reasoning":
        return "summary" in node or "encrypted_content" in node or "rawContent" in node
    if kind in _SESSION_ITEMS:
        return "turn_id" in node
    if kind.endswith("_call"):
        # Any other named call is someone else's shape, and is reported rather than guessed at.
        return "name" not in node and kind != "tool_call"
    return kind in ("mcp_approval_response", "program", *_TOOL_LISTS) or kind.endswith(_RESULT_ENDINGS)


def read_item(item: JsonObject, conversation: Conversation) -> None:
    item = unwrap_hosted(item)
    kind = item["type"]
    if is_call(item):
        read_outcome(item, add_call(item, conversation), conversation)
    elif kind == "mcp_approval_response":
        alias = ("approval", as_key(required(item, "approval_request_id")))
        decide(conversation.aliases.get(alias), item.get("approve"))
    elif kind.endswith(_RESULT_ENDINGS):
        _read_result(item, conversation)
    elif kind == "agent_message":
        read_content(item.get("content"), "system", conversation)
    elif kind in _TOOL_LISTS:
        conversation.define(definitions_in(item.get("tools")))


def unwrap_hosted(item: JsonObject) -> JsonObject:
    """The JavaScript SDK names a hosted item after its type, and moves its fields to `providerData`."""
    if item.get("type") != "hosted_tool_call" or not (fields := as_object(item.get("providerData") or {})):
        return item
    kind = item.get("name") if is_item(fields | {"type": item.get("name")}) else fields.get("type")
    inner = without_nulls(without(item, {"name", "providerData"})) | without_nulls(fields) | {"type": kind}
    if kind in _NAMED_CALLS:
        inner.setdefault("name", item.get("name"))
        inner[_GENERIC_NAME] = item.get("name")
    return inner if is_item(inner) else item


def is_call(item: JsonObject) -> bool:
    return is_item(item) and (item["type"].endswith("_call") or item["type"] in _OTHER_CALLS)


def call_id(item: JsonObject) -> str | None:
    return as_id(first_of(item, "call_id", "callId", "id"))


def as_call(item: JsonObject) -> Call:
    arguments: Json
    if item["type"] == "custom_tool_call":
        name, arguments = item["name"], {"input": item.get("input") or ""}
    elif item["type"] in _NAMED_CALLS:
        name, arguments = item["name"], item.get("arguments")
    else:
        # A built-in tool has no name but its type.
        name, arguments = item["type"], first_of(item, "action", "operation", "arguments")
        if type(arguments) is not dict:
            arguments = without(item, _NOT_ARGUMENTS)
    call = make_call(name, arguments, call_id(item))
    call.server, call.agent = _server(item), as_id(item.get("sender_agent_id"))
    return keep_generic_name(call, item.get(_GENERIC_NAME))


def _server(item: JsonObject) -> str | None:
    """Codex offers the tools of an MCP server in the namespace `mcp__SERVER`."""
    if type(namespace := item.get("namespace")) is str and namespace.startswith("mcp__"):
        return as_id(namespace.removeprefix("mcp__").removesuffix("__"))
    return as_id(first_of(item, "server_label", "serverLabel"))


def add_call(item: JsonObject, conversation: Conversation) -> Call:
    """A request for approval and the `mcp_call` that quotes it are one call, unless the call was changed."""
    call = as_call(item)
    request = conversation.aliases.pop(("approval", as_key(item.get("approval_request_id"))), None)
    if request is not None and (request.name, request.arguments) == (call.name, call.arguments):
        return keep_generic_name(request, call.logged_as)
    turn, count = conversation.turn, len(conversation.calls)
    # A hosted call has its result at once, but the turn goes on while another call waits for its own.
    of_turn = takewhile(lambda each: each.turn == turn, reversed(conversation.calls))
    continues = conversation.in_turn and any(each.result is None for each in of_turn)
    call = conversation.add(call)
    if continues and len(conversation.calls) > count:
        call.turn = conversation.turn = turn
    return call


def read_outcome(item: JsonObject, call: Call, conversation: Conversation) -> None:
    if item["type"] == "mcp_approval_request":
        conversation.aliases["approval", as_key(item.get("id"))] = call
        wait(call)
        return
    result = first_of(item, "output", "error", "results", "outputs", "result")
    if result is not None or _has_failed(item) or (item["type"] == "mcp_call" and call.consent == "waiting"):
        ran(call, result, error=_has_failed(item))


def _has_failed(item: JsonObject) -> bool:
    return item.get("status") == "failed" or bool(item.get("error") or item.get("exit_code"))


def _read_result(item: JsonObject, conversation: Conversation) -> None:
    output = first_of(item, "output", "result", "tools", "error")
    result = result_of([output] if type(output) is dict and output.get("type") == "text" else output)
    commands = output if item["type"] == "shell_call_output" and type(output) is list else []
    failed = _has_failed(item) or any(map(_has_command_failed, commands))
    failed = failed or (type(result) is str and result.startswith(_SDK_ERRORS))
    call = conversation.answer(call_id(item), result, item.get("name"), error=failed)
    match output:
        case [{"stderr": text}] if commands and text in REFUSALS:
            refuse(call)
        case {"providerData": {"approvalStatus": "rejected"}} if item["type"] == "computer_call_result":
            refuse(call)


def _has_command_failed(output: Json) -> bool:
    outcome = as_object(output.get("outcome") or {}) if type(output) is dict else {}
    return outcome.get("type") == "timeout" or bool(first_of(outcome, "exit_code", "exitCode"))
