"""LlamaIndex: chat messages made of blocks, a saved chat store, and the events of an agent's workflow."""

from collections import Counter
from collections.abc import Iterable, Iterator

from replaygate.model.trace import Call, Json, JsonObject, Message
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect, Log
from replaygate.traces.assemble.items import read_items, role_of
from replaygate.traces.assemble.merge_history import identity
from replaygate.traces.assemble.outcomes import ran
from replaygate.traces.calls import make_call
from replaygate.traces.detect.unclaimed import UnclaimedCall
from replaygate.traces.dialects.llamaindex.context import is_context, read_context
from replaygate.traces.dialects.openai_chat import add_calls, listed_calls
from replaygate.traces.shapes import as_id, as_object, as_objects, as_string, first_of, object_at, required

_MEDIA = ("image", "audio", "video", "document", "cache", "citable", "citation", "thinking")


def is_item(node: JsonObject) -> bool:
    if "role" in node:
        blocks = node.get("blocks")
        is_typed = type(blocks) is list and all(
            type(each) is dict and "block_type" in each for each in blocks
        )
        return is_typed and (bool(blocks) or "additional_kwargs" in node)
    if "current_agent_name" in node:
        return "response" in node or type(node.get("input")) is list
    return "tool_kwargs" in node and "tool_id" in node


def read_item(item: JsonObject, conversation: Conversation) -> None:
    if "role" in item:
        _read_message(item, conversation)
    elif "current_agent_name" not in item:
        _read_tool_event(item, conversation)
    else:
        conversation.agent = as_id(item["current_agent_name"])
        if "response" not in item:
            _read_input(item["input"], conversation)
        elif type(item["response"]) is dict:
            _read_output(item, conversation)
        else:
            # `AgentStream` shows calls whose arguments are still arriving.
            for each in as_objects(item.get("tool_calls") or []):
                if name := as_id(each.get("tool_name")):
                    conversation.unclaimed.append(UnclaimedCall(name, None, "an `AgentStream` event"))


def _text(blocks: list[JsonObject]) -> str:
    return "\n".join(as_string(required(each, "text")) for each in blocks if each.get("block_type") == "text")


def _read_message(message: JsonObject, conversation: Conversation) -> None:
    blocks, extras = as_objects(message["blocks"]), as_object(message.get("additional_kwargs") or {})
    for kind in (each.get("block_type") for each in blocks):
        if kind not in ("text", "tool_call", *_MEDIA):
            seen = f"a LlamaIndex message has a block of the unknown type {str(kind)[:40]!r}"
            conversation.faults.append(f"{seen}, which may be a call")
    text = _text(blocks)
    if message["role"] in ("tool", "function"):
        call_id = first_of(extras, "tool_call_id", "tool_use_id")
        # Gemini's calls have no id, so a result gives the tool's name for one.
        conversation.answer(call_id, text, extras.get("name") or (None if call_id is None else str(call_id)))
        return
    conversation.say("assistant" if message["role"] == "chatbot" else role_of(message["role"]), text)
    in_blocks = [_call(each) for each in blocks if each.get("block_type") == "tool_call"]
    start = len(conversation.mentioned)
    for call in in_blocks:
        conversation.add(call)
    # A provider's own copy of the calls may be a stream's last piece, or lack the ids.
    names = {call.name for call in in_blocks}
    add_calls([call for call in listed_calls(extras) if call.name not in names], start, conversation)


def _call(node: JsonObject) -> Call:
    call_id = first_of(node, "tool_call_id", "tool_id")
    return make_call(node.get("tool_name"), required(node, "tool_kwargs"), call_id)


def _read_input(messages: list[Json], conversation: Conversation) -> None:
    """`AgentInput` resends the history before each turn of the model."""
    if not conversation.events:
        read_items(messages, conversation)
        return
    copy = Conversation()
    read_items(messages, copy)
    conversation.faults += copy.faults
    conversation.unclaimed += copy.unclaimed
    for call in list(_missing(copy.calls, conversation)):
        conversation.add(call)
    last = copy.events[-1] if copy.events else None
    if isinstance(last, Message) and last.role == "user" and last != conversation.events[-1]:
        conversation.say("user", last.text)


def _read_output(output: JsonObject, conversation: Conversation) -> None:
    """`AgentOutput` lists the calls of its turn, but the run's last one lists those of the whole run."""
    reply = Conversation()
    read_items([output["response"]], reply)
    listed = as_objects(output.get("tool_calls") or [])
    if reply.calls:
        read_items([output["response"]], conversation)
        return
    calls = list(map(_call, listed))
    for call, entry in zip(calls, listed, strict=True):
        if "tool_output" in entry:
            _finish(call, object_at(entry, "tool_output"))
    for call in list(_missing(calls, conversation)):
        conversation.end_turn()
        conversation.add(call)
    if reply.events[-1:] != conversation.events[-1:] or reply.causes():
        read_items([output["response"]], conversation)


def _missing(calls: list[Call], conversation: Conversation) -> Iterator[Call]:
    known = Counter(map(identity, conversation.calls) if calls else ())
    for call in calls:
        known[identity(call)] -= 1
        if known[identity(call)] < 0:
            yield call


def _read_tool_event(event: JsonObject, conversation: Conversation) -> None:
    """`ToolCall` and `ToolCallResult` each repeat the call."""
    shown = _call(event)
    waiting = conversation.unanswered.get(shown.id) or conversation.unanswered.get(None) or []
    unanswered = [call for call in waiting if call.result is None and call.name == shown.name]
    call = next((each for each in unanswered if each.arguments == shown.arguments), None)
    call = call or conversation.add(shown)
    if "tool_output" in event:
        _finish(call, object_at(event, "tool_output"))


def _finish(call: Call, output: JsonObject) -> None:
    result = output["content"] if "content" in output else _text(as_objects(output.get("blocks") or []))
    ran(call, result, error=output.get("is_error") is True)


class SavedStates(Log):
    """An agent's context, or a chat store, which holds a conversation under each key."""

    self_contained = True

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        return is_context(node) or (node.get("class_name") == "SimpleChatStore" and bool(node.get("store")))

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        if is_context(entry):
            return read_context(entry)
        conversations = []
        for key, messages in object_at(entry, "store").items():
            conversations.append(Conversation(id=key if len(entry["store"]) > 1 else None))
            read_items(list(map(_with_blocks, as_objects(messages))), conversations[-1])
        return conversations


def _with_blocks(message: JsonObject) -> JsonObject:
    """Before 0.12, a message had its text in `content`."""
    if "blocks" in message or type(text := message.get("content") or "") is not str:
        return message
    return message | {"blocks": [{"block_type": "text", "text": text}]}


DIALECT = Dialect(is_item=is_item, read_item=read_item, log=SavedStates)
