"""Gemini CLI's saved sessions, as one document or as lines, and its headless `stream-json` output."""

import re

from replaygate.inspectors.toolnames import qualified
from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.agent_log import AgentLog, usage_of
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, role_of, text_of
from replaygate.traces.assemble.outcomes import refuse, wait
from replaygate.traces.calls import keep_generic_name, make_call
from replaygate.traces.shapes import as_id, as_key, as_object, as_objects, first_of, required, without

_REFUSALS = (
    "[Operation Cancelled] Reason: User denied",
    "[Operation Cancelled] Reason: User did not allow",
    "Tool execution denied by policy",
)
_MESSAGE_KEYS = {"type", "content", "displayContent", "toolCalls", "tokens"}
_STREAM_TYPES = ("message", "tool_use", "tool_result", "error", "result")
_SHOWN_MCP_NAME = re.compile(r"(?P<tool>\S+) \((?P<server>.+) MCP Server\)").fullmatch
_MCP_NAME = re.compile(r"mcp_(?P<server>[^_]+)_(?P<tool>.+)").fullmatch


class Sessions(AgentLog):
    def __init__(self) -> None:
        super().__init__()
        self._messages: dict[tuple[Json, ...], list[Call]] = {}
        """The calls of each message. A message is written again whenever it grows."""

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        if node.get("type") == "init":
            return {"session_id", "model", "timestamp"} <= node.keys()
        if node.get("type") == "gemini":
            return "id" in node and "timestamp" in node
        return "projectHash" in node and "sessionId" in node

    def owns(self, record: JsonObject) -> bool:
        if "$set" in record or "$rewindTo" in record:
            return True
        is_message = "id" in record and "content" in record
        return "timestamp" in record and (is_message or record.get("type") in _STREAM_TYPES)

    def read(self, entry: JsonObject) -> None:
        if "projectHash" in entry or entry.get("type") == "init":
            self.start_session(first_of(entry, "sessionId", "session_id"))
            self.conversation.delegated = entry.get("kind") == "subagent"
            self._read_state(entry)
        elif "$set" in entry:
            self._read_state(as_object(entry["$set"]))
        elif "id" in entry:
            self._read_message(entry)
        else:
            self._read_event(entry)  # A rewind takes back no call: they have run.

    def _read_state(self, state: JsonObject) -> None:
        for message in as_objects(state.get("messages") or []):
            self._read_message(message)
        self.conversation.scan_for_calls(without(state, {"messages"}))

    def _read_message(self, message: JsonObject) -> None:
        conversation, kind = self.conversation, as_key(required(message, "type"))
        key = conversation.id, as_key(required(message, "id")), kind
        is_new, calls = key not in self._messages, self._messages.setdefault(key, [])
        content = message.get("content")
        parts: list[Json] = content if type(content) is list else [content]
        if kind == "gemini" and is_new:
            conversation.begin_turn(key)
        if is_new:
            role = "assistant" if kind == "gemini" else role_of(kind)
            spoken = [
                each for each in parts if not (_has(each, "functionCall") or _has(each, "functionResponse"))
            ]
            if role == "user" and len(spoken) < len(parts):
                role = "system"  # Text beside a result is part of it.
            read_content(spoken, role, conversation)
        asked = [as_object(each["functionCall"]) for each in parts if _has(each, "functionCall")]
        for records in (asked, as_objects(message.get("toolCalls") or [])):
            unmatched = list(calls)
            for record in records:
                self._read_call(record, calls, unmatched, is_new)
        for part in parts if is_new else ():
            if _has(part, "functionResponse"):
                self._read_response(as_object(part["functionResponse"]))
        tokens = as_object(message.get("tokens") or {})
        usage = usage_of(map(tokens.get, ("input", "tool")), map(tokens.get, ("output", "thoughts")))
        conversation.add_usage(usage, f"response of message {message['id']}")
        conversation.scan_for_calls(without(message, _MESSAGE_KEYS))

    def _read_call(self, record: JsonObject, calls: list[Call], unmatched: list[Call], is_new: bool) -> None:
        seen = make_call(record.get("name"), record.get("args"), record.get("id"))
        index = next((n for n, each in enumerate(unmatched) if _is_same(each, seen)), None)
        earlier = self.calls.get(seen.id)
        if index is not None:
            call = unmatched.pop(index)
            call.arguments, call.malformed = seen.arguments, seen.malformed
        elif is_new and "status" not in record and earlier and earlier.arguments == seen.arguments:
            return  # Compressed history repeats calls in new messages.
        else:
            calls.append(call := self.ask(seen.name, record.get("args"), seen.id))
        _name_mcp_tool(call, record.get("displayName"))
        call.agent = as_id(record.get("agentId")) or call.agent
        if (result := record.get("result")) is not None and call.result is None:
            parts = result if type(result) is list else [result]
            responses = [
                as_object(each["functionResponse"]) for each in parts if _has(each, "functionResponse")
            ]
            text = "\n".join(filter(None, map(text_of, parts)))
            self._answer(call.id, call.name, responses[0].get("response") if responses else text)
        call.error = call.error or record.get("status") == "error"
        wait(call if record.get("status") == "awaiting_approval" else None)

    def _read_response(self, response: JsonObject) -> None:
        call_id, name = as_id(response.get("id")), response.get("name")
        last = (each for each in reversed(self.conversation.calls) if each.name == name)
        call = self.calls.get(call_id) if call_id else next(last, None)
        if call is None or call.result is None:
            self._answer(call_id, name, response.get("response"))

    def _answer(self, call_id: Json, name: Json, response: Json) -> None:
        error = response.get("error") if type(response) is dict else None
        if type(response) is dict and response.keys() == {"output"}:
            response = response["output"]
        is_refused = type(error) is str and error.startswith(_REFUSALS)
        call = self.conversation.answer(
            call_id, error or response, name, error=bool(error) and not is_refused
        )
        refuse(call if is_refused else None)

    def _read_event(self, event: JsonObject) -> None:
        conversation, kind = self.conversation, event.get("type")
        if kind == "message" and event.get("delta"):
            conversation.stream_text(event.get("content"))
        elif kind == "message":
            read_content(event.get("content"), role_of(event.get("role")), conversation)
        elif kind == "tool_use":
            _name_mcp_tool(
                self.ask(event.get("tool_name"), required(event, "parameters"), event.get("tool_id"))
            )
        elif kind == "tool_result":
            error = as_object(event.get("error") or {}).get("message") or event.get("output") or "error"
            is_error = event.get("status") == "error"
            self._answer(event.get("tool_id"), None, {"error": error} if is_error else event.get("output"))
        elif kind == "result":
            stats = as_object(event.get("stats") or {})
            conversation.add_usage(usage_of([stats.get("input_tokens")], [stats.get("output_tokens")]))
        else:
            conversation.scan_for_calls(event)


def _name_mcp_tool(call: Call, shown: Json = None) -> None:
    """The name for display is exact. The other may be shortened, and is split as Gemini CLI splits it."""
    found = _SHOWN_MCP_NAME(shown) if type(shown) is str else None
    if found := found or (None if call.server else _MCP_NAME(call.name)):
        call.server = found["server"]
        if found["tool"] != call.name:
            keep_generic_name(call, qualified(found["server"], found["tool"]))


def _has(part: Json, key: str) -> bool:
    return type(part) is dict and part.get(key) is not None


def _is_same(call: Call, other: Call) -> bool:
    if call.id is None or other.id is None:
        return (call.name, call.arguments) == (other.name, other.arguments)
    return (call.name, call.id) == (other.name, other.id)


DIALECT = Dialect(log=Sessions)
