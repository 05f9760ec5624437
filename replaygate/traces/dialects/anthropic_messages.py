"""Anthropic Messages: content blocks and stream events."""

from replaygate.model.trace import Json, JsonObject, Usage
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, result_of
from replaygate.traces.assemble.outcomes import refuse, wait
from replaygate.traces.shapes import as_key, first_of, object_at
from replaygate.traces.usage import read_usage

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
        return "name" in node or "name" in _nested(node)
    if kind.endswith("tool_result"):
        return "tool_use_id" in node or "tool_use_id" in _nested(node) or {"toolUseID", "run"} <= node.keys()
    return kind in _EVENTS


def _nested(block: JsonObject) -> JsonObject:
    """Cortex Code keeps a block's fields under the name of its type."""
    fields = block.get(block["type"])
    if type(fields) is not dict or "tool_use_id" not in fields:
        return {}
    return fields | {
        "type": block["type"],
        "id": fields["tool_use_id"],
        "is_error": fields.get("status") == "error",
    }


def read_item(item: JsonObject, conversation: Conversation) -> None:
    kind = item["type"]
    if kind.endswith("tool_use"):
        item = item if "name" in item else _nested(item)
        arguments = first_of(item, "input", "arguments", "partial_json")
        # Inspect writes a provider's own tools as these blocks too, with the result inside.
        server = item.get("context") if item.get("tool_type") == "mcp_call" else item.get("server_name")
        conversation.call(item["name"], arguments or item.get("partial_json"), item.get("id"), server=server)
        if item.get("result") is not None:
            conversation.answer(item.get("id"), item["result"], error=bool(item.get("error")))
    elif kind.endswith("tool_result"):
        if result := item if "tool_use_id" in item else _nested(item):
            conversation.answer(
                result["tool_use_id"], result_of(result.get("content")), error=_has_failed(result)
            )
        else:
            _read_run(item["toolUseID"], object_at(item, "run"), conversation)
    elif kind == "message_start":
        _start_message(object_at(item, "message"), conversation)
    elif kind == "message_delta":
        _update_usage(item.get("usage"), conversation)
    elif kind == "content_block_start":
        _start_block(item, conversation)
    elif kind == "content_block_delta":
        delta = object_at(item, "delta")
        conversation.stream_text(delta.get("text"))
        conversation.stream_arguments(("block", as_key(item.get("index"))), delta.get("partial_json"))
    elif kind == "content_block_stop":
        conversation.aliases.pop(("block", as_key(item.get("index"))), None)
        conversation.end_streams()


def _read_run(call_id: Json, run: JsonObject, conversation: Conversation) -> None:
    """Amp's threads have the state of the tool's run in place of its result."""
    status = run.get("status")
    if status == "blocked-on-user":
        wait(conversation.find(call_id))
    else:
        result = first_of(run, "result", "error", "reason")
        call = conversation.answer(call_id, result, error=status in ("error", "cancelled"))
        refuse(call if status == "rejected-by-user" else None)


def _has_failed(result: JsonObject) -> bool:
    """A server-side tool reports a failure in its content."""
    content = result.get("content")
    if result["type"] != "tool_result" and type(content) is dict:
        return str(content.get("type")).endswith("_error") or bool(content.get("return_code"))
    return result.get("is_error") is True


def _start_message(message: JsonObject, conversation: Conversation) -> None:
    conversation.end_turn()
    read_content(message.get("content") or [], "assistant", conversation)
    if (usage := read_usage(message.get("usage"))) or conversation.usages:
        conversation.add_usage(usage or Usage(), message.get("id"))


def _update_usage(counts: Json, conversation: Conversation) -> None:
    """A delta has the running counts of the latest message, and not its id."""
    if usage := read_usage(counts):
        key = next(reversed(conversation.usages), None)
        known = conversation.usages.get(key, usage)
        conversation.usages[key] = Usage(max(known.input_tokens, usage.input_tokens), usage.output_tokens)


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
