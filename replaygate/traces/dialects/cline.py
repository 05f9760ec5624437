"""The `messages.json` of a session of Cline's SDK, whose blocks are those of Anthropic Messages."""

from collections.abc import Iterable

from replaygate.model.trace import Json, JsonObject
from replaygate.traces.agent_log import usage_of
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect, Log
from replaygate.traces.assemble.items import read_content, role_of
from replaygate.traces.shapes import ShapeError, as_id, as_object, as_objects, decoded, required, without


class Sessions(Log):
    self_contained = True

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        return {"version", "updated_at", "sessionId", "agent"} <= node.keys() and type(
            node.get("messages")
        ) is list

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        if entry["version"] not in (1, "1"):
            raise ShapeError("this Cline session is not of version 1, the only one that is known")
        conversation = Conversation(id=as_id(entry["sessionId"]), agent=as_id(entry["agent"]))
        conversation.delegated = entry["agent"] in ("subagent", "teammate")
        read_content(entry.get("system_prompt"), "system", conversation)
        for message in as_objects(entry["messages"]):
            _read_message(message, conversation)
        conversation.scan_for_calls(without(entry, {"messages"}))
        for call in conversation.calls:
            call.error = call.error or _reports_failure(decoded(call.result))
        return [conversation]


def _read_message(message: JsonObject, conversation: Conversation) -> None:
    role = role_of(message.get("role"))
    if role == "assistant":
        conversation.begin_turn()
    elif type(about := message.get("metadata")) is dict and about.get("kind") == "compaction_summary":
        role = "system"
    read_content(required(message, "content"), role, conversation)
    metrics = as_object(message.get("metrics") or {})
    conversation.add_usage(usage_of([metrics.get("inputTokens")], [metrics.get("outputTokens")]))
    conversation.scan_for_calls(without(message, {"content"}))


def _reports_failure(result: Json) -> bool:
    """The built-in tools report on each of their commands or files."""
    reports = result if type(result) is list else [result]
    return any(type(each) is dict and "query" in each and each.get("success") is False for each in reports)


DIALECT = Dialect(log=Sessions)
