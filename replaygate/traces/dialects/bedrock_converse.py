"""Bedrock Converse: blocks and stream events, which are told apart by key."""

from replaygate.model.trace import Call, Json, JsonObject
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
    if type(node.get("metadata")) is dict and node.keys() <= {"metadata", "amazon-bedrock-invocationMetrics"}:
        return "usage" in node["metadata"]
    return "role" not in node and any(type(node.get(key)) is dict for key in _KEYS)


def read_item(item: JsonObject, conversation: Conversation) -> None:
    if use := _block(item, "toolUse"):
        conversation.call(use.get("name"), use.get("input"), use.get("toolUseId"))
    if result := _block(item, "toolResult"):
        _answer(result, conversation)
    if "messageStart" in item:
        conversation.end_turn()
    if event := _block(item, "contentBlockStart"):
        _start_block(event, conversation)
    if event := _block(item, "contentBlockDelta"):
        delta = object_at(event, "delta")
        conversation.stream_text(delta.get("text"))
        conversation.stream_arguments(_slot(event), _block(delta, "toolUse").get("input"))
        if delta.get("toolResult") and (call := conversation.aliases.get(_slot(event))):
            piece = _result(delta["toolResult"])
            call.result = call.result + piece if type(call.result) is type(piece) is str else piece
    if (stop := item.get("contentBlockStop")) is not None:
        conversation.aliases.pop(_slot(as_object(stop)), None)
        conversation.end_streams()
    conversation.add_usage(_block(item, "metadata").get("usage"))


def _start_block(event: JsonObject, conversation: Conversation) -> None:
    start = _block(event, "start")
    if use := _block(start, "toolUse"):
        conversation.aliases[_slot(event)] = conversation.call(use.get("name"), None, use.get("toolUseId"))
    # The result of a server-side tool is streamed too.
    elif (result := _block(start, "toolResult")) and (call := _answer(result, conversation)):
        conversation.aliases[_slot(event)] = call


def _answer(result: JsonObject, conversation: Conversation) -> Call | None:
    failed = result.get("status") == "error"
    return conversation.answer(result.get("toolUseId"), _result(result.get("content")), error=failed)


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
