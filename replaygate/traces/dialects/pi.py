"""The session files of the pi coding agent, and the events of `pi --mode json`."""

from replaygate.model.trace import JsonObject
from replaygate.traces.agent_log import AgentLog, usage_of
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, result_of, role_of
from replaygate.traces.shapes import as_id, as_object, as_objects, object_at, required, without

_MESSAGES = ("message", "message_end")
# They give a message in pieces or again. Its `message_end` is what is read.
_REPEATS = (
    "message_start",
    "message_update",
    "turn_end",
    "agent_end",
    "tool_execution_update",
    "tool_execution_end",
)
_EVENTS = (*_MESSAGES, *_REPEATS, "agent_start", "turn_start", "tool_execution_start")


class Sessions(AgentLog):
    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        if node.get("type") == "session":
            return {"id", "timestamp", "cwd"} <= node.keys()
        return node.get("type") == "message" and "parentId" in node and type(node.get("message")) is dict

    def owns(self, record: JsonObject) -> bool:
        return record.get("type") in _EVENTS or (
            "type" in record and "parentId" in record and "data" not in record
        )

    def tolerates(self, record: JsonObject) -> bool:
        return type(record.get("type")) is str

    def read(self, entry: JsonObject) -> None:
        """Every branch of the session's tree is read, since the calls of each have run."""
        kind = entry["type"]
        if kind == "session":
            self.start_session(entry["id"])
        elif kind in _MESSAGES or (kind not in _EVENTS and _is_message_of_tree(entry)):
            self._read_message(object_at(entry, "message"))
        elif kind == "tool_execution_start":
            self.mention(entry.get("toolName"), entry.get("args"), entry.get("toolCallId"))
        elif kind in ("turn_end", "agent_end"):
            repeated = [entry["message"]] if entry.get("message") else entry.get("messages") or []
            self._read_missed([*as_objects(repeated), *as_objects(entry.get("toolResults") or [])])
        elif kind == "tool_execution_end" and as_id(entry.get("toolCallId")) not in self.calls:
            self.conversation.answer(entry.get("toolCallId"), entry.get("result"))
        elif kind not in _REPEATS:
            self.conversation.scan_for_calls(entry)

    def _read_missed(self, messages: list[JsonObject]) -> None:
        """A filtered stream may have a call or its result only in the event that sums up a turn or a run."""
        for message in messages:
            blocks = message["content"] if type(message.get("content")) is list else []
            asked = (each for each in blocks if type(each) is dict and each.get("type") == "toolCall")
            is_new = any(as_id(each.get("id")) not in self.calls for each in asked)
            if is_new or self.conversation.find(message.get("toolCallId")):
                self._read_message(message)

    def _read_message(self, message: JsonObject) -> None:
        conversation, role = self.conversation, required(message, "role")
        content = message.get("content")
        if role == "assistant":
            self._read_reply(message)
        elif role == "toolResult":
            failed = message.get("isError") is True
            conversation.answer(
                message.get("toolCallId"), result_of(content), message.get("toolName"), error=failed
            )
        else:
            # A `bashExecution` is a command that the person ran, and has no content.
            read_content(content, role_of(role), conversation)

    def _read_reply(self, message: JsonObject) -> None:
        conversation, content = self.conversation, required(message, "content")
        conversation.begin_turn()
        for block in as_objects([{"type": "text", "text": content}] if type(content) is str else content):
            if block.get("type") == "toolCall":
                self.ask(block.get("name"), required(block, "arguments"), block.get("id"))
            elif block.get("type") == "text":
                read_content(block.get("text"), "assistant", conversation)
            elif block.get("type") != "thinking":
                read_content([block], "assistant", conversation)
        if message.get("stopReason") == "toolUse":
            conversation.announce_calls()
        usage = as_object(message.get("usage") or {})
        conversation.add_usage(
            usage_of(map(usage.get, ("input", "cacheRead", "cacheWrite")), [usage.get("output")])
        )
        conversation.scan_for_calls(without(message, {"content", "stopReason"}))


def _is_message_of_tree(entry: JsonObject) -> bool:
    return "parentId" in entry and type(message := entry.get("message")) is dict and "role" in message


DIALECT = Dialect(log=Sessions)
