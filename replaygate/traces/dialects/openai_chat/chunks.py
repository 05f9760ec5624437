"""The chunks of a streamed chat completion."""

from collections.abc import Hashable

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.items import read_content
from replaygate.traces.assemble.outcomes import ran
from replaygate.traces.calls import read_call
from replaygate.traces.detect.signs import announces_calls
from replaygate.traces.shapes import (
    as_key,
    as_object,
    as_objects,
    as_string,
    first_of,
    without,
    without_nulls,
)

_DELTA_KEYS = frozenset({"role", "content", "refusal", "tool_calls", "function_call", "executed_tools"})
_CALL_DELTA_KEYS = frozenset({"index", "id", "type", "function", "custom", "extra_content"})


def is_chunk(node: JsonObject) -> bool:
    choices = node.get("choices")
    if type(choices) is not list:
        return False
    if not choices:
        return node.get("object") in ("chat.completion.chunk", "")
    return type(choices[0]) is dict and "delta" in choices[0] and not choices[0].get("message")


def read_chunk(chunk: JsonObject, conversation: Conversation) -> None:
    for choice in as_objects(chunk["choices"]):
        reply = (as_key(chunk.get("id")), as_key(choice.get("index")))
        delta = as_object(choice.get("delta") or {})
        conversation.stream_text(delta.get("content"))
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for entry in as_objects(delta.get("tool_calls") or legacy):
            _read_call_delta(entry, (reply, as_key(entry.get("index"))), conversation)
        read_executed_tools(delta.get("executed_tools"), reply, conversation)
        if not _DELTA_KEYS.issuperset(delta):
            conversation.scan_for_calls(without(delta, _DELTA_KEYS))
        if type(delta.get("content")) is list:
            read_content(delta["content"], "assistant", conversation)
        if announces_calls(choice):
            _announce_calls(reply, conversation)
        if choice.get("finish_reason"):
            end_reply(reply, conversation)
    conversation.add_usage(chunk.get("usage"), chunk.get("id"))


def read_executed_tools(entries: Json, reply: Hashable | None, conversation: Conversation) -> None:
    """Groq lists the tools that it ran itself. A streamed `reply` gives each again with its output."""
    for entry in as_objects(entries) if entries else ():
        slot = (reply, ("executed", as_key(entry.get("index"))))
        call = conversation.aliases.pop(slot, None) if entry.get("output") is not None else None
        call = call or conversation.call(first_of(entry, "name", "type"), entry.get("arguments"))
        if entry.get("output") is not None:
            ran(call, entry["output"])
        elif reply is not None:
            conversation.aliases[slot] = call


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
