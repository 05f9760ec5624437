"""OpenAI chat completions, and the `role` and `content` message that most other formats build on."""

from collections.abc import Hashable

from replaygate.inspectors.jsontext import parse_json
from replaygate.model.trace import Call, Json, JsonObject, Message
from replaygate.traces.assemble.conversation import Conversation, Role, ran
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, read_items, result_of, role_of
from replaygate.traces.calls import parse_arguments, read_call
from replaygate.traces.definitions import certain_definitions
from replaygate.traces.detect.harness_text import may_hold_harness_text
from replaygate.traces.detect.signs import announces_calls
from replaygate.traces.registry import REFUSALS
from replaygate.traces.shapes import (
    ShapeError,
    as_key,
    as_object,
    as_objects,
    as_string,
    decoded,
    describe,
    first_of,
    without,
    without_nulls,
)
from replaygate.traces.usage import USAGE_KEYS

_BODY_KEYS = frozenset({"content", "parts", "tool_calls", "toolCalls", "function_call", "refusal"})
_READ_KEYS = _BODY_KEYS | {"executed_tools", "tool_call_id", "toolCallId"}
_PLAIN_KEYS = frozenset({"role", "content", "tool_calls"})
_RESULT_ROLES = frozenset(
    "tool function ipython toolResult tool_result tool-result tool_response tool-response tool_output"
    " function_response function_result observation".split()
)
_NOT_TYPED_KEYS = ("tool_call_id", "tool_call_ids", "toolCallId", "synthetic", "isSynthetic", "isMeta")
_DELTA_KEYS = frozenset({"role", "content", "refusal", "tool_calls", "function_call"})
_CALL_DELTA_KEYS = frozenset({"index", "id", "type", "function", "custom", "extra_content"})
_CALL_ROLES = ("tool_call", "function_call")
_RESULT_PARTS = ("tool-", "tool_")


def is_item(node: JsonObject) -> bool:
    return _is_chunk(node) or (type(node.get("role")) is str and not _BODY_KEYS.isdisjoint(node))


def read_item(item: JsonObject, conversation: Conversation) -> None:
    if _is_chunk(item):
        _read_chunk(item, conversation)
    elif item["role"] in _RESULT_ROLES:
        _read_result(item, conversation)
    else:
        _read_message(item, conversation)


def _read_messages(messages: list[Json], conversation: Conversation) -> None:
    """Gives a new conversation what `read_items` would, with the commonest messages read in line."""
    events, unanswered = conversation.events, conversation.unanswered
    remaining = iter(messages)
    for message in remaining:
        try:
            role, content = message["role"], message["content"]
        except (KeyError, TypeError):
            role = content = None
        if type(content) is str:
            if role == "tool":
                call_id = message.get("tool_call_id")
                waiting = unanswered.get(call_id) if type(call_id) is str else None
                is_plain = len(message) == 3 + ("name" in message)
                if waiting and is_plain and waiting[-1].consent is None and content not in REFUSALS:
                    waiting.pop().result = content
                    conversation.in_turn = False
                    continue
            elif len(message) == 2 and content:
                if role == "assistant" and not conversation.in_turn:
                    conversation.turn += 1
                    conversation.in_turn = True
                    events.append(Message(role, content))
                    continue
                if role == "system" or (role == "user" and not may_hold_harness_text(content)):
                    conversation.in_turn = False
                    events.append(Message(role, content))
                    continue
                if role == "user":
                    conversation.say(role, content)
                    continue
        is_new_turn = role == "assistant" and not conversation.in_turn
        if is_new_turn and len(message) == 3 and _read_plain_calls(message, conversation):
            continue
        read_items((message,), conversation)
        if conversation.announced is not None:
            read_items(remaining, conversation)


def _read_plain_calls(message: JsonObject, conversation: Conversation) -> bool:
    try:
        (entry,) = message["tool_calls"]
        function, call_id, content = entry["function"], entry["id"], message["content"]
        name, arguments = function["name"], parse_json(function["arguments"].encode())
        is_plain = len(entry) == 3 and len(function) == 2 and entry["type"] == "function"
    except (KeyError, TypeError, ValueError, AttributeError):
        return False
    if not (is_plain and type(arguments) is dict and type(name) is type(call_id) is str and name and call_id):
        return False
    if content is not None:
        if type(content) is not str:
            return False
        if content:
            conversation.events.append(Message("assistant", content))
    conversation.turn += 1
    conversation.in_turn = True
    calls = conversation.calls
    call = Call(name, arguments, len(calls) + 1, call_id)
    call.turn = conversation.turn
    calls.append(call)
    conversation.events.append(call)
    conversation.unanswered.setdefault(call_id, []).append(call)
    return True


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
    read_content(content, _speaker(message, conversation), conversation)
    add_calls(calls, start, conversation)
    _read_executed_tools(message.get("executed_tools"), conversation)
    if not _PLAIN_KEYS.issuperset(message):
        if type(agent := first_of(message, "agent", "sender", "name")) is str and agent:
            for call in conversation.mentioned[start:]:
                call.agent = call.agent or agent
        conversation.add_usage(first_of(message, *USAGE_KEYS), message.get("id"))
        conversation.scan_for_calls(without(message, _READ_KEYS))


def _read_executed_tools(entries: Json, conversation: Conversation) -> None:
    """Groq lists the tools that it ran on its own servers, each named by its type."""
    for entry in as_objects(entries or []):
        call = conversation.call(first_of(entry, "name", "type"), entry.get("arguments"))
        if entry.get("output") is not None:
            ran(call, entry["output"])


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


def _is_chunk(node: JsonObject) -> bool:
    choices = node.get("choices")
    if type(choices) is not list:
        return False
    if not choices:
        return node.get("object") in ("chat.completion.chunk", "")
    return type(choices[0]) is dict and "delta" in choices[0] and not choices[0].get("message")


def _read_chunk(chunk: JsonObject, conversation: Conversation) -> None:
    for choice in as_objects(chunk["choices"]):
        reply = (as_key(chunk.get("id")), as_key(choice.get("index")))
        delta = as_object(choice.get("delta") or {})
        conversation.stream_text(delta.get("content"))
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for entry in as_objects(delta.get("tool_calls") or legacy):
            _read_call_delta(entry, (reply, as_key(entry.get("index"))), conversation)
        if not _DELTA_KEYS.issuperset(delta):
            conversation.scan_for_calls(without(delta, _DELTA_KEYS))
        if type(delta.get("content")) is list:
            read_content(delta["content"], "assistant", conversation)
        if announces_calls(choice):
            _announce_calls(reply, conversation)
        if choice.get("finish_reason"):
            end_reply(reply, conversation)
    conversation.add_usage(chunk.get("usage"), chunk.get("id"))


def _announce_calls(reply: Hashable, conversation: Conversation) -> None:
    """Some servers repeat a finish reason. One that ends another reply needs a call of its own."""
    if not conversation.in_turn and ("finished", reply) not in conversation.aliases:
        conversation.turn += 1
    conversation.announce_calls(may_have_run=True)
    if conversation.calls:
        conversation.aliases["finished", reply] = conversation.calls[-1]


def _read_call_delta(entry: JsonObject, slot: Hashable, conversation: Conversation) -> None:
    if entry.get("custom"):
        custom = as_object(entry["custom"])
        read_piece(slot, custom.get("name"), None, entry.get("id"), conversation)
        conversation.stream_input(slot, as_string(custom.get("input") or ""))
    elif entry.get("function") or _CALL_DELTA_KEYS.issuperset(without_nulls(entry)):
        function = as_object(entry.get("function") or {})
        read_piece(slot, function.get("name"), function.get("arguments"), entry.get("id"), conversation)
    else:
        conversation.aliases[slot] = conversation.add(read_call(entry))


def end_reply(reply: Hashable, conversation: Conversation) -> None:
    """The next reply may number its calls as this one did."""
    conversation.end_turn()
    for slot in [slot for slot in conversation.aliases if type(slot) is tuple and slot[0] == reply]:
        del conversation.aliases[slot]


def read_piece(
    slot: Hashable, name: Json, arguments: Json, call_id: Json, conversation: Conversation
) -> None:
    """One delta of a streamed call."""
    call = conversation.aliases.get(slot)
    # Some servers repeat the name in every piece, and some give every call index 0.
    is_new = call is None or call.id is None or call.result is not None or call_id not in (call.id, None, "")
    if name and is_new:
        conversation.aliases[slot] = conversation.call(name, None, call_id)
    conversation.stream_arguments(slot, arguments)


def _is_failed_batch_request(record: JsonObject) -> bool:
    return "custom_id" in record and record.get("response", "") is None and type(record.get("error")) is dict


DIALECT = Dialect(
    is_item=is_item,
    read_item=read_item,
    read_messages=_read_messages,
    is_reply=lambda node: type(node.get("choices")) is list,
    is_empty_reply=_is_failed_batch_request,
)
