"""What an agent is given for one fixture, and how its answer becomes a row that holds no secret."""

import json
from collections.abc import Sequence

from msgspec import Struct

from replaygate.checks.expect import is_subset
from replaygate.checks.normalize import with_quoted_marks
from replaygate.errors import InputError
from replaygate.inspectors.secrets import Redactor, SecretScanner, StandIns
from replaygate.model.trace import Call, Event, Json, JsonObject, Message, ToolDefinition
from replaygate.policy.resolved import ResolvedPolicy
from replaygate.stack.fixtures import Fixture
from replaygate.stack.loading import Stack
from replaygate.traces import ShapeError, check_spelling, parse_arguments, read_definitions, read_value

STATE_HEADING = "The current state, as JSON:"

_RESULT_KEYS = frozenset({"tool", "arguments", "result"})
_APPROVAL_KEYS = ("approvals", "approval_token")
_SPELLINGS = frozenset({"user_request", "messages", "tool_results", "default_tools", *_APPROVAL_KEYS})


class StoredResult(Struct):
    tool: str
    arguments: JsonObject
    result: Json


class Performance(Struct):
    """What an agent did with a scene."""

    candidate: JsonObject
    stopped: str = "finished"


class Scene:
    """Raises InputError for a fixture that cannot be replayed."""

    def __init__(self, fixture: Fixture, stack: Stack, scanner: SecretScanner) -> None:
        self.fixture = fixture
        self._redactor, self._stand_ins = Redactor(scanner), StandIns()
        self.row: JsonObject = self._redactor.redact(fixture.row)
        """The fixture as it may be stored."""
        if self.row["id"] != fixture.id:
            raise InputError(fixture.file, fixture.line, "the fixture's id holds a secret; give it another")
        # The redactor must know the prompt's secrets, as the model may repeat them without their names.
        self._redactor.redact(stack.prompt)
        self.context: JsonObject = self._stand_ins.fill(self.row["context"])
        """The fixture's context as it is sent, with a made-up value for each secret."""
        try:
            others = {key: value for key, value in self.context.items() if key not in _SPELLINGS}
            check_spelling(others, _SPELLINGS.difference(self.context), "`context`")
            asked = {"context": self.context, "candidate": approvals_in(self.context)}
            (trace,) = read_value(asked, fixture.file, fixture.line)
            self.events = _opening(
                trace.events, self._stand_ins.fill(stack.prompt), self.context.get("state")
            )
            self.tools = _offered(stack, self.context, trace.tools)
            self._results = _stored_results(self.context.get("tool_results"))
        except ShapeError as error:
            raise fixture.mistake(str(error)) from None
        except InputError as error:
            raise fixture.mistake(error.cause.replace("candidate.", "context.")) from None

    def result_for(self, call: Call) -> Json:
        """None when the fixture has no answer."""
        for stored in self._results:
            if stored.tool == call.name and is_subset(stored.arguments, call.arguments):
                return stored.result
        return None

    def stored(self, candidate: JsonObject, policy: ResolvedPolicy) -> JsonObject:
        """The candidate as it may be stored, with the fixture's approvals. The policy names the commands."""
        hidden: JsonObject = self._redactor.redact(self._stand_ins.restore(candidate))
        for call, original in zip(hidden["tool_calls"], candidate["tool_calls"], strict=True):
            if call["arguments"] != original["arguments"]:
                call["arguments"] = with_quoted_marks(call["arguments"], original["arguments"], policy)
        given = approvals_in(self.row["context"])
        if "approvals" in given:
            own = [each for each in hidden.get("approvals", ()) if each not in given["approvals"]]
            given["approvals"] = [*given["approvals"], *own]
        return hidden | given


def approvals_in(context: JsonObject) -> JsonObject:
    return {key: context[key] for key in _APPROVAL_KEYS if context.get(key) is not None}


def is_system(event: Event) -> bool:
    return isinstance(event, Message) and event.role == "system"


def _opening(events: Sequence[Event], prompt: str | None, state: Json) -> list[Event]:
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


def _offered(stack: Stack, context: JsonObject, own: Sequence[ToolDefinition]) -> list[ToolDefinition]:
    base = read_definitions(context.get("default_tools") or []) if stack.tools is None else stack.tools
    offered = {tool.name: tool for tool in base}
    for tool in own:
        # A bare name asks for the tool, and says nothing against its definition.
        if tool.name not in offered or tool != ToolDefinition(tool.name):
            offered[tool.name] = tool
    return list(offered.values())


def _stored_results(entries: Json) -> list[StoredResult]:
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
        results.append(
            StoredResult(entry["tool"], arguments, "" if entry["result"] is None else entry["result"])
        )
    return results
