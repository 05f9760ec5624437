"""What an agent is given for one fixture, and how its answer becomes a row that holds no secret."""

import json
from collections.abc import Sequence

from replaygate.checks.expect import is_subset
from replaygate.checks.normalize import with_quoted_marks
from replaygate.errors import InputError
from replaygate.inspectors.secrets import Redactor, StandIns
from replaygate.model.trace import Call, Event, Json, JsonObject, Message, ToolDefinition
from replaygate.record.replay.options import TrialOptions
from replaygate.stack.fixtures import APPROVAL_KEYS, Fixture, approvals_in
from replaygate.stack.loading import Stack
from replaygate.stack.providers import PROVIDERS
from replaygate.traces import (
    ShapeError,
    as_sent,
    check_spelling,
    parse_arguments,
    read_definitions,
    read_value,
)

STATE_HEADING = "The current state, as JSON:"

_RESULT_KEYS = frozenset({"tool", "arguments", "result"})
_CONTEXT_KEYS = frozenset({"user_request", "messages", "tool_results", "default_tools", *APPROVAL_KEYS})


class Case:
    """A fixture prepared for one stack. Raises InputError for a fixture that cannot be replayed."""

    def __init__(self, fixture: Fixture, stack: Stack, options: TrialOptions) -> None:
        self.fixture, self._policy = fixture, options.policy
        self._copies_approvals = PROVIDERS[stack.settings.provider].copies_approvals
        self._redactor, self._stand_ins = Redactor(options.scanner), StandIns()
        self.row: JsonObject = self._redactor.redact(fixture.row)
        """The fixture as it may be stored."""
        if self.row["id"] != fixture.id:
            raise InputError(fixture.file, fixture.line, "the fixture's id holds a secret; give it another")
        # The redactor must know the prompt's secrets, as the model may repeat them without their names.
        self._redactor.redact(stack.prompt)
        self.context: JsonObject = self._stand_ins.fill(self.row["context"])
        """The fixture's context as it is sent, with a made-up value for each secret."""
        try:
            others = {key: value for key, value in self.context.items() if key not in _CONTEXT_KEYS}
            check_spelling(others, _CONTEXT_KEYS.difference(self.context), "`context`")
            asked = {"context": self.context, "candidate": approvals_in(self.context)}
            (trace,) = read_value(asked, fixture.file, fixture.line)
            prompt = self._stand_ins.fill(stack.prompt)
            self.events = _initial_events(as_sent(trace.events), prompt, self.context.get("state"))
            self.tools = _offered_tools(stack, self.context, trace.tools)
            self._results = _stored_results(self.context.get("tool_results"))
        except ShapeError as error:
            raise fixture.mistake(str(error)) from None
        except InputError as error:
            raise fixture.mistake(error.cause.replace("candidate.", "context.")) from None

    def result_for(self, call: Call) -> Json:
        """None when the fixture has no answer."""
        same_tool = (stored for stored in self._results if stored.name == call.name)
        return next((each.result for each in same_tool if is_subset(each.arguments, call.arguments)), None)

    def with_stand_ins(self, value: Json) -> Json:
        """A stored value as an agent may be given it. `redact` puts its placeholders back."""
        return self._stand_ins.fill(value)

    def redact(self, value: Json) -> Json:
        return self._redactor.redact(self._stand_ins.restore(value))

    def redacted(self, candidate: JsonObject) -> JsonObject:
        """The candidate as it may be stored, with the fixture's approvals if the provider copies them."""
        redacted: JsonObject = self.redact(candidate)
        for call, original in zip(redacted["tool_calls"], candidate["tool_calls"], strict=True):
            if call["arguments"] != original["arguments"]:
                call["arguments"] = with_quoted_marks(call["arguments"], original["arguments"], self._policy)
        given = approvals_in(self.row["context"]) if self._copies_approvals else {}
        if "approvals" in given:
            own = [each for each in redacted.get("approvals", ()) if each not in given["approvals"]]
            given["approvals"] = [*given["approvals"], *own]
        return redacted | given


def is_system(event: Event) -> bool:
    return isinstance(event, Message) and event.role == "system"


def _initial_events(events: Sequence[Event], prompt: str | None, state: Json) -> list[Event]:
    rest = list(events)
    if rest and isinstance(first := rest[0], Message) and first.role == "system":
        del rest[0]
        prompt = first.text if prompt is None else prompt
    last = next((event for event in reversed(rest) if not is_system(event)), None)
    if last is None or (isinstance(last, Message) and last.role == "assistant"):
        raise ShapeError(
            "there is nothing to answer. Give `context.user_request`, "
            "or end `context.messages` with a human message or a tool result"
        )
    parts = [prompt] if prompt else []
    if state not in (None, {}):
        parts.append(f"{STATE_HEADING}\n{json.dumps(state, ensure_ascii=False, sort_keys=True)}")
    return [Message("system", "\n\n".join(parts)), *rest] if parts else rest


def _offered_tools(stack: Stack, context: JsonObject, own: Sequence[ToolDefinition]) -> list[ToolDefinition]:
    base = read_definitions(context.get("default_tools") or []) if stack.tools is None else stack.tools
    offered = {tool.name: tool for tool in base}
    for tool in own:
        # A bare name asks for the tool, and says nothing against its definition.
        if tool.name not in offered or tool != ToolDefinition(tool.name):
            offered[tool.name] = tool
    return list(offered.values())


def _stored_results(entries: Json) -> list[Call]:
    if entries is not None and not isinstance(entries, list):
        raise ShapeError("`context.tool_results` must be a list")
    results = []
    for entry in entries or ():
        if isinstance(entry, dict):
            check_spelling(entry, _RESULT_KEYS, "`context.tool_results`")
        if not isinstance(entry, dict) or not isinstance(entry.get("tool"), str) or "result" not in entry:
            raise ShapeError("each entry of `context.tool_results` needs a `tool` and a `result`")
        if (arguments := parse_arguments(entry.get("arguments"))) is None:
            raise ShapeError("`arguments` in `context.tool_results` must be an object")
        result = "" if entry["result"] is None else entry["result"]
        results.append(Call(entry["tool"], arguments, result=result))
    return results
