"""The sessions that `opencode export` writes, and the events of `opencode run --format json`."""

from replaygate.model.trace import JsonObject
from replaygate.traces.agent_log import AgentLog, usage_of
from replaygate.traces.assemble.conversation import Role
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, role_of
from replaygate.traces.assemble.outcomes import refuse
from replaygate.traces.shapes import (
    as_id,
    as_object,
    as_objects,
    as_string,
    first_of,
    object_at,
    required,
    without,
)

_REFUSALS = (
    "The user rejected permission to use this specific tool call",
    "The user has specified a rule which prevents you from using this specific tool call",
)
# A `subtask` is the person's request for one. The `task` call that runs it has a part of its own.
_BOOKKEEPING = ("reasoning", "file", "snapshot", "patch", "agent", "retry", "compaction", "subtask")


class Sessions(AgentLog):
    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        if type(info := node.get("info")) is not dict:
            return "sessionID" in node and "type" in node and type(node.get("part")) is dict
        if type(node.get("messages")) is list:
            return "projectID" in info or any(map(_is_message, node["messages"]))
        return _is_message(node)

    def tolerates(self, record: JsonObject) -> bool:
        return "sessionID" in record and record.get("type") == "error"

    def read(self, entry: JsonObject) -> None:
        if "part" in entry:
            self.start_session(entry.get("sessionID"))
            self._read_part(object_at(entry, "part"), "assistant")
        elif "messages" in entry:
            self.start_session(None)
            self.conversation.id = as_id(entry["info"].get("id"))
            self.conversation.delegated = bool(entry["info"].get("parentID"))
            for message in as_objects(entry["messages"]):
                self._read_message(message)
            self.conversation.scan_for_calls(without(entry, {"info", "messages"}))
        else:
            self.start_session(object_at(entry, "info").get("sessionID"))
            self._read_message(entry)

    def _read_message(self, message: JsonObject) -> None:
        conversation, info = self.conversation, object_at(message, "info")
        role, parts = role_of(info.get("role")), as_objects(required(message, "parts"))
        conversation.agent = as_id(first_of(info, "agent", "mode"))
        if role == "assistant":
            conversation.begin_turn()
        typed = [
            each
            for each in parts
            if role == "user" and each.get("type") == "text" and not each.get("synthetic")
        ]
        if typed:
            conversation.say(role, "\n".join(as_string(each.get("text")) for each in typed))
        for part in parts:
            if part not in typed:
                self._read_part(part, "system" if role == "user" else role)
        if not any(part.get("type") == "step-finish" for part in parts):
            self._end_step(info.get("finish"), as_object(info.get("tokens") or {}))
        conversation.scan_for_calls(without(message, {"info", "parts"}))

    def _read_part(self, part: JsonObject, role: Role) -> None:
        kind = part.get("type")
        if kind == "tool":
            self._read_call(part, object_at(part, "state"))
        elif kind == "text":
            self.conversation.say(role, as_string(part.get("text")))
        elif kind == "step-start":
            self.conversation.begin_turn()
        elif kind == "step-finish":
            self._end_step(part.get("reason"), as_object(part.get("tokens") or {}))
        elif kind not in _BOOKKEEPING:
            read_content([part], role, self.conversation)

    def _read_call(self, part: JsonObject, state: JsonObject) -> None:
        arguments = required(state, "input") or state.get("raw")
        call = self.mention(part.get("tool"), arguments, part.get("callID"))
        if state.get("status") == "completed":
            self.conversation.answer(call.id, state.get("output"), call.name)
        elif state.get("status") == "error":
            is_refused = str(state.get("error")).removeprefix("Error: ").startswith(_REFUSALS)
            self.conversation.answer(call.id, state.get("error"), call.name, error=not is_refused)
            refuse(call if is_refused else None)

    def _end_step(self, reason: object, tokens: JsonObject) -> None:
        if reason == "tool-calls":
            self.conversation.announce_calls(may_have_run=True)
        cache = as_object(tokens.get("cache") or {})
        inputs = tokens.get("input"), cache.get("read"), cache.get("write")
        self.conversation.add_usage(usage_of(inputs, map(tokens.get, ("output", "reasoning"))))


def _is_message(node: object) -> bool:
    return (
        type(node) is dict and "parts" in node and type(info := node.get("info")) is dict and "role" in info
    )


DIALECT = Dialect(log=Sessions)
