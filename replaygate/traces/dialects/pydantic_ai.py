"""Pydantic AI's message histories."""

from replaygate.model.trace import JsonObject
from replaygate.traces.assemble.conversation import Conversation, refuse
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, read_items, role_of
from replaygate.traces.shapes import as_id, as_string

_SPEAKERS = {"user-prompt": "user", "text": "assistant", "system-prompt": "system"}


def is_item(node: JsonObject) -> bool:
    is_message = node.get("kind") in ("request", "response") and type(node.get("parts")) is list
    return is_message or type(node.get("part_kind")) is str


def read_item(item: JsonObject, conversation: Conversation) -> None:
    kind = item.get("part_kind")
    if kind is None:
        conversation.id = conversation.id or as_id(item.get("conversation_id"))
        if not conversation.events and type(item.get("instructions")) is str:
            conversation.say("system", item["instructions"])
        read_items(item["parts"], conversation)
    elif as_string(kind).endswith("tool-call"):
        conversation.call(item.get("tool_name"), item.get("args"), item.get("tool_call_id"))
    elif kind.endswith("tool-return") or (kind == "retry-prompt" and item.get("tool_name")):
        call = conversation.answer(item.get("tool_call_id"), item.get("content"), item.get("tool_name"))
        if item.get("outcome") == "denied":
            refuse(call)
    elif kind in _SPEAKERS:
        read_content(item.get("content"), role_of(_SPEAKERS[kind]), conversation)
    elif kind == "speech" and type(item.get("transcript")) is str:
        conversation.say(role_of(item.get("speaker")), item["transcript"])
    else:
        conversation.scan_for_calls(item)


DIALECT = Dialect(is_item=is_item, read_item=read_item)
