"""Codex rollouts, and the events of `codex exec --json`."""

import re
from collections.abc import Iterable

from replaygate.model.trace import Call, Json, JsonObject, Message
from replaygate.traces.assemble.conversation import Conversation, Role
from replaygate.traces.assemble.dialect import Dialect, Log
from replaygate.traces.assemble.items import read_items, text_of
from replaygate.traces.assemble.outcomes import ran, refuse
from replaygate.traces.calls import make_call
from replaygate.traces.shapes import as_id, as_key, as_object, decoded, first_of, object_at, required
from replaygate.traces.usage import read_usage

_LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_EXEC_TYPES = ("thread.started", "turn.started", "turn.completed", "turn.failed")
_REFUSAL = re.compile(
    r"(?:exec command|patch) rejected by user|user rejected MCP tool call"
    r"|exec_command failed for `.*`: CreateProcess "
    r'\{ message: "Rejected\(\\"(?:exec command )?rejected by user\\"\)" \}',
    re.DOTALL,
)
_CALL_EVENTS = {
    "command_execution": ("exec_command_begin", "exec_command_end", "CommandExecution"),
    "file_change": ("patch_apply_begin", "patch_apply_end", "FileChange"),
    "mcp_tool_call": ("mcp_tool_call_begin", "mcp_tool_call_end", "McpToolCall"),
}
_EVENT_KINDS = {event: kind for kind, events in _CALL_EVENTS.items() for event in events}
_EXEC_ARGUMENTS = {"command_execution": "command", "file_change": "changes", "web_search": "query"}
_FAILED_COMMAND = re.compile(
    r"(?:Chunk ID: .*\n)?(?:Wall time: .*\n)?(?:Exit code:|Process exited with code) -?[1-9]"
)
_REQUEST_HEADING = "## My request for Codex:"


class Rollout(Log):
    def __init__(self) -> None:
        self._conversation = Conversation()
        self._has_envelope = True
        self._shown: dict[str | None, tuple[int, int | None, JsonObject]] = {}
        """What events say of each call id, after its place in the conversation and its line."""

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        kind = node.get("type")
        if kind in _LINE_TYPES:
            return type(node.get("payload")) is dict
        if kind in ("item.started", "item.updated", "item.completed"):
            return type(node.get("item")) is dict
        return kind in _EXEC_TYPES or node.get("record_type") == "state" or _is_early_header(node)

    def owns(self, record: JsonObject) -> bool:
        return "type" in record and ("payload" in record or not self._has_envelope)

    def tolerates(self, record: JsonObject) -> bool:
        return record.get("type") == "error"

    def add(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        kind = entry.get("type")
        if kind in ("session_meta", "thread.started") or _is_early_header(entry):
            return self._start(entry, line)
        conversation = self._conversation
        conversation.line, conversation.current_line = conversation.line or line, line
        if kind == "response_item":
            self._read_item(object_at(entry, "payload"))
        elif kind == "event_msg":
            self._read_event(object_at(entry, "payload"))
        elif str(kind).startswith("item."):
            self._read_exec_item(object_at(entry, "item"), kind == "item.completed")
        elif kind == "turn.completed":
            self._read_total(entry.get("usage"))
        elif kind is not None and not self._has_envelope:
            self._read_item(entry)
        elif kind not in _LINE_TYPES:
            conversation.scan_for_calls(entry)
        return ()

    def finish(self) -> Iterable[Conversation]:
        """Events mostly repeat an item, but are the only record of a call that a script made."""
        conversation = self._conversation
        known = {call.id: call for call in conversation.calls}
        for call_id, (index, line, event) in reversed(self._shown.items()):
            if call_id is None and known:
                continue
            if call_id in known:
                _add_details(known[call_id], event)
            elif call := _event_call(event, call_id):
                call.line, call.agent = line, conversation.agent
                conversation.events.insert(index, call)
            else:
                conversation.faults.append(f"the call on line {line} is only in `event_msg`, with no input")
        conversation.renumber()
        return [conversation]

    def _start(self, entry: JsonObject, line: int) -> Iterable[Conversation]:
        header = as_object(entry.get("payload", entry))
        name = as_id(first_of(header, "id", "thread_id"))
        # A fork repeats its parent's header right after its own.
        current = self._conversation
        if current.id is not None and (name == current.id or line - 1 == current.line):
            return ()
        done = list(self.finish()) if current.events or self._shown else []
        is_subagent = type(source := header.get("source")) is dict and "subagent" in source
        self._conversation = Conversation(id=name, line=line, delegated=is_subagent)
        self._conversation.agent = as_id(first_of(header, "agent_role", "agent_nickname"))
        self._has_envelope, self._shown = "type" in entry, {}
        return done

    def _read_item(self, item: JsonObject) -> None:
        conversation = self._conversation
        if item.get("role") in ("user", "assistant") and type(item.get("content")) is list:
            conversation.scan_for_calls([part for part in item["content"] if text_of(part) is None])
            self._say(item["role"], [text for text in map(text_of, item["content"]) if text is not None])
            return
        call = conversation.find(item.get("call_id"))
        read_items([item], conversation)
        if call is not None and type(call.result) is str and _REFUSAL.fullmatch(call.result):
            refuse(call)
        elif call is not None and _shows_failure(call.result):
            call.error = True

    def _read_total(self, usage: Json) -> None:
        """Codex reports the thread's running total, often several times over."""
        self._conversation.total_usage = read_usage(usage) or self._conversation.total_usage

    def _read_event(self, event: JsonObject) -> None:
        kind = str(event.get("type"))
        if kind in ("user_message", "agent_message") and type(event.get("message")) is str:
            self._say("user" if kind == "user_message" else "assistant", [event["message"]])
            return
        if kind == "token_count":
            self._read_total(as_object(event.get("info") or {}).get("total_token_usage"))
        event = as_object(event.get("item") or event)
        if as_key(event.get("type")) in _EVENT_KINDS and event.get("source") != "user_shell":
            first = len(self._conversation.events), self._conversation.current_line
            _, _, known = self._shown.setdefault(as_id(first_of(event, "call_id", "id")), (*first, {}))
            known.update(event)

    def _say(self, role: Role, texts: list[str]) -> None:
        """Most messages are written twice in a row, as an item and as an event."""
        conversation = self._conversation
        said = Conversation(delegated=conversation.delegated)
        for text in texts:
            if role == "user" and _REQUEST_HEADING in text:
                editor_context, _, text = text.rpartition(_REQUEST_HEADING)
                said.say("system", editor_context)
                text = text.strip()
            said.say(role, text)
        spoken = [event for event in said.events if isinstance(event, Message)]
        messages = [
            Message(speaker, "\n".join(each.text for each in spoken if each.role == speaker))
            for speaker in dict.fromkeys(each.role for each in spoken)
        ]
        latest = conversation.events[-len(messages) :] if messages else []
        for message in messages:
            if message not in latest:
                conversation.say(message.role, message.text)

    def _read_exec_item(self, item: JsonObject, is_complete: bool) -> None:
        kind, conversation = first_of(item, "type", "item_type"), self._conversation
        if as_key(kind) in _EXEC_ARGUMENTS or str(kind).endswith("tool_call"):
            call = self._exec_call(item, kind)
            if is_complete:
                del conversation.aliases[item["id"]]
                ran(call, first_of(item, "aggregated_output", "result", "error"))
                refuse(call if item.get("status") == "declined" else None)
            _add_details(call, item)
        elif kind in ("agent_message", "assistant_message") and is_complete:
            conversation.say("assistant", str(required(item, "text")))
        else:
            conversation.scan_for_calls(item)

    def _exec_call(self, item: JsonObject, kind: str) -> Call:
        conversation = self._conversation
        key = _EXEC_ARGUMENTS.get(kind)
        arguments = {key: item.get(key)} if key else item.get("arguments")
        if kind == "collab_tool_call" and item.get("prompt"):
            arguments = {"prompt": item["prompt"]}
        if as_key(required(item, "id")) not in conversation.aliases:
            conversation.aliases[item["id"]] = conversation.call(item.get("tool") or kind, None, item["id"])
        conversation.set_arguments(conversation.aliases[item["id"]], arguments)
        return conversation.aliases[item["id"]]


def _event_call(event: JsonObject, call_id: str | None) -> Call | None:
    """The call as `codex exec --json` would name it."""
    name = _EVENT_KINDS[event["type"]]
    if key := _EXEC_ARGUMENTS.get(name):
        value = event.get(key)
        if key == "changes" and type(value) is dict:
            value = [{"path": path} | as_object(change) for path, change in value.items()]
        call = make_call(name, {key: value}, call_id) if value else None
    else:
        asked = as_object(event.get("invocation") or event)
        call = make_call(asked["tool"], asked.get("arguments"), call_id) if asked.get("tool") else None
    if call is not None:
        call.result = first_of(event, "aggregated_output", "stdout", "result", "error")
        refuse(call if event.get("status") == "declined" else None)
        _add_details(call, event)
    return call


def _add_details(call: Call, event: JsonObject) -> None:
    asked = as_object(event.get("invocation") or event)
    if asked.get("tool") == call.name:
        call.server = call.server or as_id(asked.get("server"))
    match event:
        case {"status": "failed"} | {"success": False} | {"result": {"Err": _} | {"Ok": {"isError": True}}}:
            call.error = True
        case {"exit_code": int(code)} if code and event.get("status") != "declined":
            call.error = True


def _shows_failure(output: Json) -> bool:
    """A command's exit code is in a header above its output, or in JSON around it."""
    if type(output) is not str:
        return False
    if output.startswith('{"output":'):
        match decoded(output):
            case {"metadata": {"exit_code": int(code)}}:
                return code != 0
    return _FAILED_COMMAND.match(output) is not None


def _is_early_header(node: JsonObject) -> bool:
    return {"id", "timestamp", "instructions"} <= node.keys() <= {"id", "timestamp", "instructions", "git"}


DIALECT = Dialect(log=Rollout)
