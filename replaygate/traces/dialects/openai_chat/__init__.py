"""OpenAI chat completions, and the `role` and `content` message that most other formats build on."""

from replaygate.inspectors.jsontext import parse_json
from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation, Role
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, result_of, role_of
from replaygate.traces.calls import parse_arguments, read_call
from replaygate.traces.definitions import certain_definitions
from replaygate.traces.dialects.openai_chat.chunks import is_chunk, read_chunk, read_executed_tools
from replaygate.traces.dialects.openai_chat.plain import read_messages
from replaygate.traces.shapes import ShapeError, decoded, describe, first_of, without
from replaygate.traces.usage import USAGE_KEYS

_BODY_KEYS = frozenset({"content", "parts", "tool_calls", "toolCalls", "function_call", "refusal"})
_READ_KEYS = _BODY_KEYS | {"executed_tools", "tool_call_id", "toolCallId"}
_PLAIN_KEYS = frozenset({"role", "content", "tool_calls"})
_RESULT_ROLES = frozenset(
    "tool function ipython toolResult tool_result tool-result tool_response tool-response tool_output"
    " function_response function_result observation".split()
)
_NOT_TYPED_KEYS = "tool_call_id tool_call_ids toolCallId synthetic isSynthetic isMeta injected".split()
_CALL_ROLES = ("tool_call", "function_call")
_RESULT_PARTS = ("tool-", "tool_")


def is_item(node: JsonObject) -> bool:
    return is_chunk(node) or (type(node.get("role")) is str and not _BODY_KEYS.isdisjoint(node))


def read_item(item: JsonObject, conversation: Conversation) -> None:
    if is_chunk(item):
        read_chunk(item, conversation)
    elif item["role"] in _RESULT_ROLES or (item["role"] == "computer" and item.get("type") == "console"):
        _read_result(item, conversation)
    else:
        _read_message(item, conversation)


def _read_message(message: JsonObject, conversation: Conversation) -> None:
    start = len(conversation.mentioned)
    content = message.get("parts") or first_of(message, "content", "refusal")
    if message.get("parts"):
        content = decoded(content)
        conversation.scan_for_calls(message.get("content"))
    if message["role"] in _CALL_ROLES:
        conversation.scan_for_calls(_decoded(content) if type(content) is str else content, "tool_calls")
    calls = listed_calls(message)
    if calls and conversation.events and isinstance(conversation.events[-1], Call):
        conversation.end_turn()
    role = _speaker(message, conversation)
    read_content(content, role, conversation)
    add_calls(calls, start, conversation)
    if role == "assistant" and not (content or calls or conversation.in_turn):
        conversation.empty_reply_after = conversation.turn
    read_executed_tools(message.get("executed_tools"), None, conversation)
    if not _PLAIN_KEYS.issuperset(message):
        if type(agent := first_of(message, "agent", "sender", "name")) is str and agent:
            for call in conversation.mentioned[start:]:
                call.agent = call.agent or agent
        conversation.add_usage(first_of(message, *USAGE_KEYS), message.get("id"))
        conversation.scan_for_calls(without(message, _READ_KEYS))


def _speaker(message: JsonObject, conversation: Conversation) -> Role:
    """A harness that answers in the user's turn may say so beside the text."""
    role = role_of(message["role"])
    if role != "user" or len(message) == 2:
        return role
    is_output = conversation.turn and message.get("message_type") == "observation"
    is_from_tool = conversation.awaits_result and message.get("name") == conversation.calls[-1].name
    return "system" if is_output or is_from_tool or any(map(message.get, _NOT_TYPED_KEYS)) else role


def listed_calls(message: JsonObject) -> list[Call]:
    entries = first_of(message, "tool_calls", "toolCalls") or []
    if type(entries) is str:
        entries = _decoded(entries)
    if type(entries) is not list:
        raise ShapeError(f"`tool_calls` must be a list, not {describe(entries)}")
    calls = list(map(_read_entry, entries))
    if legacy := message.get("function_call"):
        call = read_call(legacy)
        # Some proxies fill in both the old field and the new one.
        if not any((call.name, call.arguments) == (each.name, each.arguments) for each in calls):
            calls.append(call)
    if not calls and type(extras := message.get("additional_kwargs")) is dict:
        return listed_calls(extras)
    return calls


def _read_entry(entry: Json) -> Call:
    """A database may keep `function` as JSON text, which would pass for the tool's name."""
    if type(entry) is dict and type(function := entry.get("function")) is str and function.startswith("{"):
        entry = entry | {"function": parse_arguments(function)}
    return read_call(entry)


def add_calls(calls: list[Call], start: int, conversation: Conversation) -> None:
    """Adds a message's listed calls, but for those that its content mentioned, from `start` on."""
    in_content: dict[tuple[str | None, str], list[Call]] = {}
    for call in reversed(conversation.mentioned[start:]):
        in_content.setdefault((call.id, call.name), []).append(call)
    for call in calls:
        originals = in_content.get((call.id, call.name)) or in_content.get((None, call.name))
        original = originals.pop() if originals else None
        if original is not None and not original.arguments:
            original.arguments, original.malformed = call.arguments, call.malformed
        elif original is None or original.arguments != call.arguments:
            conversation.add(call)


def _decoded(text: str) -> Json:
    try:
        return parse_json(text.encode()) or []
    except ValueError:
        return text


def _read_result(message: JsonObject, conversation: Conversation) -> None:
    content = first_of(message, "content", "parts")
    call_id = first_of(message, "tool_call_id", "toolCallId", "tool_call_ids", "call_id")
    if call_id is None and type(content) is list and (not content or any(map(_is_result_part, content))):
        read_content(content, "system", conversation)
        return
    # Langfuse lists the tools that a request offers among its messages.
    if call_id is None and _is_definition(content) and (tools := certain_definitions([content])):
        conversation.define(tools)
        return
    if call_id is None and conversation.find(message.get("id")):
        call_id = message["id"]
    name = first_of(message, "name", "function", "tool_name", "toolName")
    failed = first_of(message, "is_error", "isError") is True or message.get("status") == "error"
    for each in call_id if type(call_id) is list else [call_id]:
        conversation.answer(each, result_of(content), name, error=failed or bool(message.get("error")))
    conversation.scan_for_calls(message.get("tool_calls"), "tool_calls")


def _is_definition(content: Json) -> bool:
    return type(content) is dict and not content.keys().isdisjoint(("function", "parameters", "input_schema"))


def _is_result_part(part: Json) -> bool:
    if type(part) is not dict:
        return False
    keyed = first_of(part, "functionResponse", "function_response", "toolResult") is not None
    return keyed or str(part.get("type")).startswith(_RESULT_PARTS)


def _is_failed_batch_request(record: JsonObject) -> bool:
    return "custom_id" in record and record.get("response", "") is None and type(record.get("error")) is dict


def _usage_of_ollama(reply: JsonObject) -> tuple[Json, Json] | None:
    """Its counts stand beside the message."""
    return (reply, reply.get("created_at")) if "message" in reply else None


DIALECT = Dialect(
    is_item=is_item,
    read_item=read_item,
    read_messages=read_messages,
    is_reply=lambda node: type(node.get("choices")) is list,
    step_usage=_usage_of_ollama,
    is_empty_reply=_is_failed_batch_request,
)
