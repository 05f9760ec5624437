"""Anthropic Messages: content blocks and stream events."""

from replaygate.model.trace import JsonObject
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, result_of
from replaygate.traces.shapes import as_key, first_of, object_at

_EVENTS = (
    "message_start",
    "message_delta",
    "message_stop",
    "content_block_start",
    "content_block_delta",
    "content_block_stop",
    "ping",
)


def is_item(node: JsonObject) -> bool:
    kind = node.get("type")
    if type(kind) is not str:
        return False
    if kind.endswith("tool_use"):
        return "name" in node
    return kind in _EVENTS or (kind.endswith("tool_result") and "tool_use_id" in node)


def read_item(item: JsonObject, conversation: Conversation) -> None:
    kind = item["type"]
    if kind.endswith("tool_use"):
        arguments = first_of(item, "input", "arguments", "partial_json")
        conversation.call(item["name"], arguments or item.get("partial_json"), item.get("id"))
        if item.get("result") is not None:
            conversation.answer(item.get("id"), item["result"])
    elif kind.endswith("tool_result"):
        conversation.answer(item["tool_use_id"], result_of(item.get("content")))
    elif kind == "message_start":
        read_content(object_at(item, "message").get("content") or [], "assistant", conversation)
    elif kind == "content_block_start":
        _start_block(item, conversation)
    elif kind == "content_block_delta":
        delta = object_at(item, "delta")
        conversation.stream_text(delta.get("text"))
        conversation.stream_arguments(("block", as_key(item.get("index"))), delta.get("partial_json"))
    elif kind == "content_block_stop":
        conversation.aliases.pop(("block", as_key(item.get("index"))), None)
        conversation.end_streams()


def _start_block(event: JsonObject, conversation: Conversation) -> None:
    block = object_at(event, "content_block")
    if block.get("type") == "text":
        conversation.stream_text(block.get("text"))
        return
    count = len(conversation.mentioned)
    read_content([block], "assistant", conversation)
    if len(conversation.mentioned) > count:
        conversation.aliases["block", as_key(event.get("index"))] = conversation.mentioned[-1]


def _is_failed_batch_request(record: JsonObject) -> bool:
    result = record.get("result") if "custom_id" in record else None
    return type(result) is dict and result.get("type") in ("errored", "canceled", "expired")


DIALECT = Dialect(
    is_item=is_item,
    read_item=read_item,
    is_reply_item=lambda item: "stop_reason" in item and "usage" in item,
    is_empty_reply=_is_failed_batch_request,
)
