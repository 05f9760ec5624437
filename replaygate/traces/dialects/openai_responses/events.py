"""Stream events. A realtime or agent session announces one item in several of them."""

from collections.abc import Hashable

from replaygate.model.trace import Call, JsonObject, Message
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.items import read_items, text_of
from replaygate.traces.definitions import definitions_in
from replaygate.traces.dialects.openai_responses import items
from replaygate.traces.shapes import as_key, as_object, as_objects, as_string, object_at, required

_SESSION_EVENTS = (
    "conversation.item.",
    "conversation.created",
    "agent.session.",
    "input_audio_buffer.",
    "output_audio_buffer.",
    "rate_limits.updated",
)
_SETTINGS_EVENTS = ("session.created", "session.update", "session.updated")
_ENDS = ("response.completed", "response.incomplete", "response.failed", "response.done")
_TRANSCRIPTS = {
    "conversation.item.input_audio_transcription.completed": "user",
    "response.output_audio_transcript.done": "assistant",
    "response.audio_transcript.done": "assistant",
}


def is_event(node: JsonObject) -> bool:
    kind = node.get("type")
    if kind in _SETTINGS_EVENTS:
        return type(node.get("session")) is dict
    if kind == "response.create":
        return "input" not in node  # With `input`, it is a request, sent over a WebSocket.
    return kind == "keepalive" or (type(kind) is str and kind.startswith(("response.", *_SESSION_EVENTS)))


def read_event(event: JsonObject, conversation: Conversation) -> None:
    kind, aliases = event["type"], conversation.aliases
    slot = ("output", as_key(event.get("output_index")))
    if event.get("item") and _is_of_session(event):
        _read_session_item(object_at(event, "item"), slot, conversation)
    elif kind == "response.output_item.added" and items.is_call(item := object_at(event, "item")):
        if not item.get("approval_request_id"):
            aliases[slot] = conversation.add(items.as_call(item))
    elif kind in ("response.function_call_arguments.delta", "response.mcp_call_arguments.delta"):
        if slot in aliases or "mcp_call" not in kind:  # An approved MCP call is read when it is done.
            conversation.stream_arguments(slot, event.get("delta"))
    elif kind == "response.custom_tool_call_input.delta" and slot in aliases:
        arguments = aliases[slot].arguments
        arguments["input"] = as_string(required(arguments, "input")) + as_string(required(event, "delta"))
    elif kind == "response.output_item.done":
        _finish_item(object_at(event, "item"), slot, conversation)
    elif kind in _ENDS:
        _finish_response(object_at(event, "response"), conversation)
    elif kind in _TRANSCRIPTS:
        read_items([{"role": _TRANSCRIPTS[kind], "content": event.get("transcript")}], conversation)
    elif kind in _SETTINGS_EVENTS:
        conversation.define(definitions_in(event["session"].get("tools")))
    elif kind == "agent.session.requires_action":
        conversation.scan_for_calls(as_object(event.get("session") or {}).get("required_actions"))


def _is_of_session(event: JsonObject) -> bool:
    is_realtime = "event_id" in event or object_at(event, "item").get("object") == "realtime.item"
    return is_realtime or event["type"].startswith(_SESSION_EVENTS)


def _session_key(item: JsonObject) -> Hashable:
    return "session", as_key(item.get("type")), items.call_id(item)


def _read_session_item(item: JsonObject, slot: Hashable, conversation: Conversation) -> None:
    key, aliases = _session_key(item), conversation.aliases
    if items.is_call(item):
        call = aliases.get(key) if items.call_id(item) else None
        aliases[key] = aliases[slot] = call = call or items.add_call(item, conversation)
        _complete(item, call, conversation)
    elif "role" in item:
        # Speech arrives as a transcript, in an event of its own.
        latest = conversation.events[-1] if conversation.events else None
        if (text := _text(item)) and not (isinstance(latest, Message) and latest.text == text):
            read_items([item], conversation)
    elif key not in aliases:
        answered = conversation.find(item.get("call_id"))
        read_items([item], conversation)
        if answered is not None:
            aliases[key] = answered


def _complete(item: JsonObject, call: Call, conversation: Conversation) -> None:
    """Gives a call what a later copy of its item adds."""
    whole = items.as_call(item)
    if whole.arguments:
        conversation.set_arguments(call, whole.arguments)
        call.malformed = whole.malformed
    if call.result is None or call.consent is None:
        items.read_outcome(item, call, conversation)


def _finish_item(item: JsonObject, slot: Hashable, conversation: Conversation) -> None:
    if not items.is_call(item):
        read_items([item], conversation)
        return
    call = conversation.aliases.pop(slot, None) or items.add_call(item, conversation)
    conversation.aliases["done", items.call_id(item)] = call
    _complete(item, call, conversation)


def _finish_response(response: JsonObject, conversation: Conversation) -> None:
    """The last event repeats every item, and is the only record of those that were not streamed."""
    output, aliases = as_objects(response.get("output") or []), conversation.aliases
    said = {event.text for event in conversation.events[-len(output) :] if not isinstance(event, Call)}
    for index, item in enumerate(output):
        slot = ("output", index)
        if response.get("object") == "realtime.response" or _session_key(item) in aliases:
            if _text(item) not in said:
                _read_session_item(item, slot, conversation)
        elif not items.is_call(item):
            if _text(item) not in said:
                read_items([item], conversation)
        elif ("done", items.call_id(item)) not in aliases:
            _finish_item(item, slot, conversation)
        aliases.pop(slot, None)
    for item in output:
        aliases.pop(("done", items.call_id(item)), None)
    conversation.add_usage(response.get("usage"), response.get("id"))
    conversation.end_turn()


def _text(message: JsonObject) -> str:
    parts = message.get("content")
    return "\n".join(filter(None, map(text_of, parts if type(parts) is list else [parts])))
