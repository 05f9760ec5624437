"""Cursor's agent transcripts, and the `stream-json` output of its command line."""

from replaygate.inspectors.toolnames import qualified
from replaygate.model.trace import Json, JsonObject
from replaygate.traces.agent_log import AgentLog, usage_of
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, role_of, text_of
from replaygate.traces.assemble.outcomes import refuse
from replaygate.traces.calls import keep_generic_name
from replaygate.traces.shapes import ShapeError, as_object, describe, first_of, object_at, required, without

_REFUSALS = {"rejected", "permissionDenied"}
_TOKENS_READ = ("inputTokens", "cacheReadTokens", "cacheWriteTokens")


class Sessions(AgentLog):
    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        if node.keys() == {"role", "message"}:
            return type(node["message"]) is dict and node["message"].keys() == {"content"}
        if node.get("type") == "tool_call":
            return "subtype" in node and "call_id" in node and type(node.get("tool_call")) is dict
        # Claude Code opens alike, but lists its tools.
        return node.get("subtype") == "init" and "apiKeySource" in node and "tools" not in node

    def owns(self, record: JsonObject) -> bool:
        is_event = "type" in record and record.get("session_id", "") == self.conversation.id
        return is_event or record.get("type") == "turn_ended"

    def read(self, entry: JsonObject) -> None:
        kind = first_of(entry, "role", "type")
        if "session_id" in entry:
            self.start_session(entry["session_id"])
        if "role" in entry or kind in ("user", "assistant"):
            if kind == "assistant":
                self.conversation.begin_turn(entry.get("model_call_id"))
            self._read_message(kind, object_at(entry, "message"))
        elif kind == "tool_call":
            if entry.get("model_call_id"):
                self.conversation.begin_turn(entry["model_call_id"])
            else:
                self.conversation.release_turn()
            self._read_call(entry, object_at(entry, "tool_call"))
        elif kind == "result":
            usage = as_object(entry.get("usage") or {})
            self.conversation.add_usage(usage_of(map(usage.get, _TOKENS_READ), [usage.get("outputTokens")]))
        else:
            self.conversation.scan_for_calls(entry)

    def _read_message(self, role: Json, message: JsonObject) -> None:
        conversation, content = self.conversation, required(message, "content")
        parts = content if type(content) is list else [content]
        text = "\n".join(filter(None, map(text_of, parts))) if role == "user" else ""
        # The last opening counts, since the attached files before it may hold a forged one.
        attached, opening, query = text.rpartition("<user_query>")
        if opening:
            typed, _, after = query.partition("</user_query>")
            read_content([part for part in parts if text_of(part) is None], "system", conversation)
            conversation.say("system", (attached + after).strip())
            conversation.say("user", typed.strip())
        else:
            read_content(parts, role_of(role), conversation)
        conversation.scan_for_calls(without(message, {"content"}))

    def _read_call(self, event: JsonObject, holder: JsonObject) -> None:
        keys = [key for key in holder if key == "function" or key.endswith("ToolCall")]
        if len(keys) != 1:
            raise ShapeError(f"a tool call has no name: it is {describe(holder)}")
        body, call_id = object_at(holder, keys[0]), required(event, "call_id")
        name: Json = keys[0].removesuffix("ToolCall")
        arguments, server, provider = body.get("args"), None, None
        if name == "function":
            name, arguments = body.get("name"), body.get("arguments")
        elif name == "mcp":
            asked = as_object(arguments or {})
            name, arguments = first_of(asked, "toolName", "name"), asked.get("args")
            # Where the user named the provider `files`, Cursor calls its server `user-files`.
            provider = asked.get("providerIdentifier")
            server = asked.get("serverIdentifier") or provider
        is_complete = event.get("subtype") == "completed"
        known = self.conversation.find(call_id) if is_complete and not arguments else None
        call = known or self.mention(name, arguments, call_id, server)
        if provider and provider != server:
            keep_generic_name(call, qualified(provider, call.name))
        if is_complete:
            result = body.get("result")
            outcome = result if type(result) is dict else {}
            is_refused = not _REFUSALS.isdisjoint(outcome)
            failed = bool(outcome) and "success" not in outcome and not is_refused
            self.conversation.answer(call_id, outcome.get("success", result), call.name, error=failed)
            refuse(call if is_refused else None)


DIALECT = Dialect(log=Sessions)
