"""The session events of GitHub Copilot CLI: its `events.jsonl`, and its JSON output."""

from collections.abc import Hashable

from replaygate.model.trace import Call, Json, JsonObject
from replaygate.traces.agent_log import AgentLog, usage_of
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content
from replaygate.traces.assemble.outcomes import decide, refuse, wait
from replaygate.traces.shapes import as_id, as_key, as_object, as_objects, first_of, object_at, without

_FAMILIES = ("session.", "user.message", "assistant.", "tool.execution_")
_ONLY_ABOUT_CALLS = ("tool.execution_", "assistant.tool_call_delta", "hook.", "permission.", "session.")


class Events(AgentLog):
    def __init__(self) -> None:
        super().__init__()
        self._prompts: dict[Hashable, Call | None] = {}
        self._agents: dict[str | None, str | None] = {}
        """The names of sub-agents, by their id and by that of the call which started them."""
        self._run_by_user: set[str | None] = set()

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        return _is_event(node) and node["type"].startswith(_FAMILIES) and "timestamp" in node

    def owns(self, record: JsonObject) -> bool:
        return _is_event(record)

    def tolerates(self, record: JsonObject) -> bool:
        return record.get("type") == "result"

    def read(self, entry: JsonObject) -> None:
        kind, data = entry["type"], entry["data"]
        if kind == "session.start":
            self.start_session(data.get("sessionId"))
        conversation = self.conversation
        agent = as_id(entry.get("agentId") or data.get("parentToolCallId"))
        conversation.agent, conversation.delegated = (
            self._agents.get(agent, agent) if agent else None,
            bool(agent),
        )
        if kind in ("user.message", "system.message"):
            is_typed = data.get("source") in (None, "user") and not data.get("isAutopilotContinuation")
            read_content(
                data.get("content"), "user" if is_typed and kind == "user.message" else "system", conversation
            )
        elif kind == "assistant.message":
            self._read_reply(data)
        elif kind == "tool.user_requested":
            self._run_by_user.add(as_id(data.get("toolCallId")))
        elif kind in ("tool.execution_start", "external_tool.requested"):
            if as_id(data.get("toolCallId")) not in self._run_by_user:
                self.mention(
                    data.get("toolName"),
                    data.get("arguments"),
                    data.get("toolCallId"),
                    data.get("mcpServerName"),
                )
        elif kind == "tool.execution_complete":
            self._read_result(data)
        elif kind in ("permission.requested", "permission.completed"):
            self._read_permission(data, kind == "permission.completed")
        elif kind == "subagent.started":
            for key in (entry.get("agentId"), data.get("toolCallId")):
                self._agents[as_id(key)] = as_id(data.get("agentName"))
        elif kind == "assistant.usage":
            usage = usage_of([data.get("inputTokens")], [data.get("outputTokens")])
            conversation.add_usage(usage, data.get("apiCallId"))
        elif kind == "session.shutdown":
            models = as_objects(list(as_object(data.get("modelMetrics") or {}).values()))
            counts = [as_object(model.get("usage") or {}) for model in models]
            inputs, outputs = ([each.get(key) for each in counts] for key in ("inputTokens", "outputTokens"))
            conversation.total_usage = usage_of(inputs, outputs)
        elif not kind.startswith(_ONLY_ABOUT_CALLS):
            conversation.scan_for_calls(data)

    def _read_reply(self, data: JsonObject) -> None:
        conversation = self.conversation
        conversation.begin_turn(as_key(first_of(data, "apiCallId", "messageId")))
        read_content(data.get("content") or [], "assistant", conversation)
        hosted = as_object(data.get("serverTools") or {})
        read_content(first_of(hosted, "items", "rawContentBlocks") or [], "assistant", conversation)
        for request in as_objects(data.get("toolRequests") or []):
            arguments = request.get("arguments")
            if request.get("type") == "custom" and type(arguments) is str:
                arguments = {"input": arguments}
            self.ask(request.get("name"), arguments, request.get("toolCallId"), request.get("mcpServerName"))
        conversation.add_usage(usage_of([], [data.get("outputTokens")]), data.get("apiCallId"))
        conversation.scan_for_calls(without(data, {"content", "toolRequests", "serverTools"}))

    def mention(self, name: Json, arguments: Json, call_id: Json, server: Json = None) -> Call:
        """A custom tool's free text is given again as it starts."""
        known = self.conversation.find(call_id)
        is_free_text = known is not None and known.arguments == {"input": arguments}
        name = name or (known and known.name)
        return super().mention(name, None if is_free_text else arguments, call_id, server)

    def _read_result(self, data: JsonObject) -> None:
        call_id = as_id(data.get("toolCallId"))
        if data.get("isUserRequested") or call_id in self._run_by_user:
            return
        error, call = as_object(data.get("error") or {}), self.conversation.find(call_id)
        failed = data.get("success") is False
        is_refused = failed and (
            error.get("code") in ("denied", "rejected") or bool(call and call.consent == "refused")
        )
        output = data.get("result")
        result = (output.get("content") if type(output) is dict else output) or error.get("message")
        call = self.conversation.answer(call_id, result, error=failed and not is_refused)
        refuse(call if is_refused else None)

    def _read_permission(self, data: JsonObject, is_answer: bool) -> None:
        request_id = as_key(data.get("requestId"))
        if not is_answer:
            call = self.conversation.find(object_at(data, "permissionRequest").get("toolCallId"))
            self._prompts[request_id] = None if data.get("resolvedByHook") else call
            wait(call)
            return
        prompted = self._prompts.pop(request_id, None)
        call = prompted or self.conversation.find(data.get("toolCallId"))
        if not str(object_at(data, "result").get("kind")).startswith("approved"):
            refuse(call)
        elif prompted and data.get("decisionSource") in (None, "human_response"):
            decide(call, True)
        elif call is not None and call.consent == "waiting":
            call.consent = None  # A rule, a hook or a model allowed it, and no person did.


def _is_event(node: JsonObject) -> bool:
    is_typed = type(node.get("type")) is str and type(node.get("data")) is dict
    return is_typed and ("id" in node or "timestamp" in node)


DIALECT = Dialect(log=Events)
