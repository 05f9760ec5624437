"""OpenHands' events: the actions and observations of a trajectory, and those of its agent SDK."""

from collections.abc import Hashable

from replaygate.model.trace import Call, JsonObject
from replaygate.traces.agent_log import AgentLog
from replaygate.traces.assemble.dialect import Dialect
from replaygate.traces.assemble.items import read_content, result_of, role_of
from replaygate.traces.assemble.outcomes import decide, ran, refuse, wait
from replaygate.traces.calls import read_call
from replaygate.traces.shapes import (
    ShapeError,
    as_id,
    as_key,
    as_object,
    as_objects,
    object_at,
    required,
    without,
)

_NO_TOOL = ("null", "recall", "condensation", "condensation_request", "change_agent_state", "loop_recovery")
_SOURCES = ("user", "agent", "environment", "hook")
_RESULTS = ("ObservationEvent", "UserRejectObservation", "AgentErrorEvent")


class Events(AgentLog):
    def __init__(self) -> None:
        super().__init__()
        self._actions: dict[Hashable, Call] = {}
        self._latest = -1

    @staticmethod
    def is_entry(node: JsonObject) -> bool:
        if "source" not in node or "id" not in node:
            return False
        if "kind" in node:
            is_class_name = type(node["kind"]) is str and node["kind"][:1].isupper()
            return is_class_name and "timestamp" in node and node["source"] in _SOURCES
        return type(node.get("action")) is str or type(node.get("observation")) is str

    def read(self, entry: JsonObject) -> None:
        if "kind" in entry:
            self._read_sdk_event(entry)
            return
        if type(number := entry["id"]) is int and number >= 0:
            if number <= self._latest:  # Each trajectory counts its events from 0.
                self.start_session(None)
                self._actions = {}
            self._latest = number
        if type(entry.get("action")) is str:
            self._read_action(entry, as_object(entry.get("args") or {}))
        else:
            self._read_observation(entry)

    def _read_action(self, event: JsonObject, args: JsonObject) -> None:
        conversation, action = self.conversation, event["action"]
        if event.get("tool_call_metadata"):
            call = self._asked_by_model(object_at(event, "tool_call_metadata"))
        elif action in ("message", "system"):
            role = role_of(event["source"]) if action == "message" else "system"
            read_content(args.get("content"), role, conversation)
            return
        elif action in _NO_TOOL or event["source"] in ("user", "environment"):
            self._read_decision(args.get("agent_state"))
            return
        else:
            # An agent that does not use function calling has only its actions.
            conversation.begin_turn()
            call = self.ask(action, without(args, {"thought", "confirmation_state"}), event["id"])
        self._actions[as_key(event["id"])] = call
        wait(call if args.get("confirmation_state") == "awaiting_confirmation" else None)
        refuse(call if args.get("confirmation_state") == "rejected" else None)

    def _read_decision(self, state: object) -> None:
        calls = self.conversation.calls
        if state in ("user_confirmed", "user_rejected") and calls and calls[-1].consent == "waiting":
            decide(calls[-1], state == "user_confirmed")

    def _asked_by_model(self, metadata: JsonObject) -> Call:
        """The action has a name and arguments of its own. The model's are in the response that it quotes."""
        conversation, response = self.conversation, object_at(metadata, "model_response")
        call_id = as_id(metadata.get("tool_call_id"))
        conversation.begin_turn(as_key(response.get("id")))
        for choice in as_objects(required(response, "choices")):
            message = object_at(choice, "message")
            for index, call in enumerate(map(read_call, as_objects(message.get("tool_calls") or []))):
                if call.id != call_id:
                    continue
                known = conversation.find(call_id)
                # An action is written again once the person has answered.
                if known and known.consent and (known.name, known.arguments) == (call.name, call.arguments):
                    return known
                read_content(message.get("content") if index == 0 else None, "assistant", conversation)
                call = conversation.add(call)
                conversation.add_usage(response.get("usage"), response.get("id"))
                return call
        raise ShapeError("an action's tool call is missing from the model's response that it quotes")

    def _read_observation(self, event: JsonObject) -> None:
        kind, extras = event["observation"], as_object(event.get("extras") or {})
        call = self._actions.get(as_key(event.get("cause")))
        if kind == "agent_state_changed":
            self._read_decision(extras.get("agent_state"))
        elif call is not None and kind != "null":
            failed = kind == "error" or event.get("success") is False
            ran(call, event.get("content"), error=failed and kind != "user_rejected")
            refuse(call if kind == "user_rejected" else None)
        elif metadata := event.get("tool_call_metadata"):
            call_id = as_object(metadata).get("tool_call_id")
            self.conversation.answer(call_id, event.get("content"), error=kind == "error")

    def _read_sdk_event(self, event: JsonObject) -> None:
        conversation, kind = self.conversation, event["kind"]
        if kind == "MessageEvent":
            message = object_at(event, "llm_message")
            role = "system" if event.get("sender") else role_of(event["source"])
            read_content(message.get("content"), role, conversation)
            conversation.scan_for_calls(without(message, {"content"}))
        elif kind == "ActionEvent":
            conversation.begin_turn(as_key(event.get("llm_response_id")))
            read_content(event.get("thought"), "assistant", conversation)
            conversation.add(read_call(required(event, "tool_call")))
        elif kind in _RESULTS:
            observation = as_object(event.get("observation") or {})
            result = (
                result_of(observation.get("content")) or event.get("error") or event.get("rejection_reason")
            )
            failed = kind == "AgentErrorEvent" or observation.get("is_error") is True
            call = conversation.answer(event.get("tool_call_id"), result or observation or None, error=failed)
            refuse(call if kind == "UserRejectObservation" else None)
        elif kind == "SystemPromptEvent":
            read_content([event.get("system_prompt")], "system", conversation)
        elif kind != "ConversationStateUpdateEvent":
            conversation.scan_for_calls(event)


DIALECT = Dialect(log=Events)
