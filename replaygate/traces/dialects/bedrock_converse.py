"""Bedrock Converse: blocks and stream events, which are told apart by key."""

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import result_of
from replaygate.traces.shapes import as_key, as_object, object_at

_KEYS = (
    "toolUse",
    "toolResult",
    "contentBlockStart",
    "contentBlockDelta",
    "contentBlockStop",
    "messageStart",
    "messageStop",
)


def is_item(node: JsonObject) -> bool:
    if len(node) == 1 and type(node.get("metadata")) is dict:
        return "usage" in node["metadata"]
    return "role" not in node and any(type(node.get(key)) is dict for key in _KEYS)


def read_item(item: JsonObject, conversation: Conversation) -> None:
    if use := _block(item, "toolUse"):
        conversation.call(use.get("name"), use.get("input"), use.get("toolUseId"))
    if result := _block(item, "toolResult"):
        conversation.answer(result.get("toolUseId"), _result(result.get("content")))
    if (event := _block(item, "contentBlockStart")) and (use := _block(_block(event, "start"), "toolUse")):
        conversation.aliases[_slot(event)] = conversation.call(use.get("name"), None, use.get("toolUseId"))
    if event := _block(item, "contentBlockDelta"):
        delta = object_at(event, "delta")
        conversation.stream_text(delta.get("text"))
        conversation.stream_arguments(_slot(event), _block(delta, "toolUse").get("input"))
    if (stop := item.get("contentBlockStop")) is not None:
        conversation.aliases.pop(_slot(as_object(stop)), None)
        conversation.end_streams()


def _block(node: JsonObject, key: str) -> JsonObject:
    return as_object(node.get(key) or {})


def _slot(event: JsonObject) -> tuple[str, Json]:
    return "block", as_key(event.get("contentBlockIndex"))


def _result(content: Json) -> Json:
    if type(content) is list and len(content) == 1 and type(content[0]) is dict and "json" in content[0]:
        return content[0]["json"]
    return result_of(content)


DIALECT = Dialect(
    is_item=is_item, read_item=read_item, is_reply=lambda node: "stopReason" in node and "output" in node
)
