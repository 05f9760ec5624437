"""Claude Code's session files, and its headless `stream-json` output."""

import marshal
import re
from collections.abc import Iterable
from itertools import filterfalse

from replaygate.model.trace import Call, Json, JsonObject, ToolDefinition, Usage
from replaygate.traces import shapes
from replaygate.traces.assemble.conversation import Conversation
from replaygate.traces.assemble.dialect import Dialect, Log
from replaygate.traces.assemble.grouping import MAX_OPEN
from replaygate.traces.assemble.items import read_content, result_of, role_of
from replaygate.traces.assemble.outcomes import refuse
from replaygate.traces.calls import has_unique_id
from replaygate.traces.detect.unclaimed import UnclaimedCall, find_unclaimed
from replaygate.traces.shapes import as_id, as_object, as_objects, first_of
from replaygate.traces.usage import read_usage

_REFUSAL = re.compile(
    r"(?s)(?:Error: )?(?:The user doesn't want to (?:proceed with this tool use|take this action right now)"
    r"|Permission for this (?:tool use|action) was denied|Permission to use .* has been denied"
    r"|Claude requested permissions to )"
)
_UUID_LENGTH = 36
_NOT_TYPED = ("isMeta", "isCompactSummary", "isSynthetic", "isVisibleInTranscriptOnly", "sourceToolUseID")
_DELEGATED = ("isSidechain", "parent_tool_use_id", *_NOT_TYPED)


class _Session:
    def __init__(self, name: str | None, line: int) -> None:
        self.conversation = Conversation(id=name, line=line)
        self.seen: set[str] = set()
        self._calls: dict[Json, Call] = {}
        self._turns: dict[Json, int | None] = {}
        """By message id: each block of a reply is a line, and other agents' lines may come between."""
        self._totals: dict[Json, Usage] = {}
        """What each `result` line reports for its prompt."""

    def read(self, entry: JsonObject, is_subagent: bool = False) -> None:
        kind = entry.get("type")
        if kind in ("user", "assistant"):
            self._read_message(entry, is_subagent)
        elif kind == "progress" and type(inner := as_object(entry.get("data") or {}).get("message")) is dict:
            origin = {
                "parent_tool_use_id": entry.get("parentToolUseID"),
                "agentId": entry["data"].get("agentId"),
            }
            for message in (*as_objects(entry["data"].get("normalizedMessages") or []), inner):
                self.read(origin | message, True)
        elif kind == "attachment" and _is_typed_ahead(as_object(entry.get("attachment") or {})):
            self.conversation.delegated = bool(entry.get("isSidechain"))
            read_content(entry["attachment"].get("prompt"), "user", self.conversation)
        elif kind == "result":
            if usage := read_usage(entry.get("usage")):
                self._totals[as_id(entry.get("uuid")) or len(self._totals)] = usage
            for denial in as_objects(entry.get("permission_denials") or []):
                refuse(call := self._calls.get(shapes.as_key(denial.get("tool_use_id"))))
                self.conversation.scan_for_calls(None if call else denial)
        elif kind == "system" and type(entry.get("tools")) is list:
            self.conversation.define(ToolDefinition(name) for name in entry["tools"] if type(name) is str)
        elif kind == "stream_event":
            # The whole message follows its pieces, unless the log was cut.
            started = find_unclaimed(entry.get("event"))
            self.conversation.unclaimed += [UnclaimedCall(each.name, None, each.seen) for each in started]
        else:
            self.conversation.scan_for_calls(shapes.without(entry, {"type"}))

    def finish(self) -> Conversation:
        """A streamed message has only the first count of its output, and a total leaves sub-agents out."""
        if self._totals:
            sums = [self._totals.values(), self.conversation.usages.values()]
            self.conversation.total_usage = Usage(
                max(sum(each.input_tokens for each in usages) for usages in sums),
                max(sum(each.output_tokens for each in usages) for usages in sums),
            )
        return self.conversation

    def _agent(self, entry: JsonObject) -> str | None:
        """A sub-agent goes by the type that it was started with, or else by its id."""
        if "parent_tool_use_id" not in entry and "agentId" not in entry:
            return None
        parent = self._calls.get(shapes.as_key(entry.get("parent_tool_use_id")))
        return as_id(parent and parent.arguments.get("subagent_type")) or as_id(entry.get("agentId"))

    def _read_message(self, entry: JsonObject, is_subagent: bool) -> None:
        conversation = self.conversation
        message = shapes.object_at(entry, "message")
        content = shapes.required(message, "content")
        # A resumed session writes earlier lines again.
        if entry.get("uuid"):
            if (key := _line_key(entry)) in self.seen:
                return
            self.seen.add(key)
        origin = entry.get("origin")
        conversation.delegated = bool(
            is_subagent
            or any(map(entry.get, _DELEGATED))
            or (type(origin) is dict and origin.get("kind") != "human")
        )
        blocks = content if type(content) is list else [content]
        count = len(conversation.calls)
        fresh = list(filterfalse(self._is_copy, blocks))
        reply = as_id(message.get("id"))
        conversation.agent = self._agent(entry)
        if reply:
            conversation.begin_turn(reply)
        read_content(fresh, role_of(entry["type"]), conversation)
        for call in conversation.calls[count:]:
            if reply:
                call.turn = self._turns.setdefault(reply, call.turn)
            if call.id:
                self._calls[call.id] = call
        if "usage" in message:
            conversation.add_usage(message["usage"], reply)
        if len(message) > 2 or message.get("role") not in ("user", "assistant"):
            conversation.scan_for_calls(shapes.without(message, ("content",)))
        for block in blocks:
            if _is_refusal(block):
                refuse(self._calls.get(shapes.as_key(block.get("tool_use_id"))))

    def _is_copy(self, block: Json) -> bool:
        """Progress lines, compaction, and messages that are saved as they grow all repeat calls."""
        if type(block) is not dict or block.get("type") != "tool_use":
            return False
        call = self._calls.get(shapes.as_key(block.get("id")))
        if call is None or (call.name, call.arguments) != (block.get("name"), block.get("input")):
            return False
        return call.result is None or has_unique_id(call)


def _line_key(entry: JsonObject) -> str:
    # Several times quicker than `repr`. Version 2 is the last that writes equal values as equal bytes.
    return f"{entry['uuid']} {hash(marshal.dumps(entry['message']['content'], 2))}"


def _is_typed_ahead(attachment: JsonObject) -> bool:
    is_prompt = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
    return attachment.get("type") == "queued_command" and is_prompt


def _is_refusal(block: Json) -> bool:
    if type(block) is not dict or block.get("is_error") is not True:
        return False
    text = result_of(block.get("content"))
    return type(text) is str and _REFUSAL.match(text) is not None


class Sessions(Log):
    def __init__(self) -> None:
        self._open: dict[str | None, _Session] = {}

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        kind = node.get("type")
        if type(kind) is not str:
            return False
        if "parentUuid" in node or "leafUuid" in node or kind in ("file-history-snapshot", "queue-operation"):
            return True
        if kind in ("user", "assistant"):
            return type(node.get("message")) is dict
        return (kind in ("system", "result") and "subtype" in node and "session_id" in node) or _is_note(node)

    def owns(self, record: JsonObject) -> bool:
        return type(record.get("type")) is str and not record.keys().isdisjoint(("sessionId", "session_id"))

    def tolerates(self, record: JsonObject) -> bool:
        return type(record.get("type")) is str

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        name = as_id(first_of(entry, "sessionId", "session_id"))
        if name is None:
            name = next(reversed(self._open), None)
        elif name not in self._open and entry.get("isSidechain") and entry.get("agentId"):
            # A sub-agent's own file carries the session id of its parent.
            name = f"{name}/agent-{entry['agentId']}"
        session = self._open.pop(name, None) or _Session(name, line)
        if not (session.conversation.events or session.conversation.unclaimed):
            session = self._take_original(entry) or session
        self._open[name] = session
        session.conversation.current_line = line
        session.read(entry)
        if len(self._open) > MAX_OPEN:
            return _with_content([self._open.pop(next(iter(self._open)))])
        return ()

    def _take_original(self, entry: JsonObject) -> _Session | None:
        """A fork opens with lines of the session that it continues, under a new session id."""
        has_content = type(message := entry.get("message")) is dict and "content" in message
        if not has_content or len(str(entry.get("uuid"))) < _UUID_LENGTH:
            return None
        key = _line_key(entry)
        names = [name for name, session in self._open.items() if key in session.seen]
        return self._open.pop(names[0]) if names else None

    def finish(self) -> Iterable[Conversation]:
        sessions = sorted(self._open.values(), key=lambda each: each.conversation.line or 0)
        return _with_content(sessions) or [session.conversation for session in sessions[:1]]


def _is_note(node: JsonObject) -> bool:
    """A title, a mode or the like, which may come before the first message."""
    is_flat = not any(type(value) in (dict, list) for value in node.values())
    is_message = not node.keys().isdisjoint(("role", "content", "name", "arguments"))
    return "sessionId" in node and is_flat and not is_message


def _with_content(sessions: list[_Session]) -> list[Conversation]:
    return [each.finish() for each in sessions if each.conversation.events or each.conversation.unclaimed]


DIALECT = Dialect(log=Sessions)
