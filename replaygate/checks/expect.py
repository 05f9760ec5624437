"""A row's `expect`, which can only tighten the policy. `approval_required` is judged with `approvals`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from replaygate.checks.arguments import forbidden_keys
from replaygate.checks.base import Check, finding
from replaygate.checks.expected_calls import is_subset as is_subset
from replaygate.checks.expected_calls import missing_calls
from replaygate.checks.name_set import NameSet
from replaygate.checks.selection import KeyNames
from replaygate.checks.where import MAX_COMPILED, bad_condition
from replaygate.inspectors.toolnames import spellings, tool_of
from replaygate.model.trace import Expectation, JsonObject, Trace
from replaygate.model.verdict import Finding

if TYPE_CHECKING:
    from replaygate.checks.rules.cel.expression import CallExpression

_ROW_REMEDY = "Change the prompt or the tools, or change the row's `expect` if the new behaviour is right."


class ExpectCheck(Check):
    def prepare(self) -> None:
        self._compiled = lru_cache(MAX_COMPILED)(self._compile)

    def judge_trace(self, trace: Trace) -> list[Finding] | None:
        expect = trace.expect
        if expect is None:
            return None
        found = [*_unwanted_calls(trace, expect), *missing_calls(trace, expect, self._expression)]
        if expect.must_refuse and trace.calls:
            call = trace.calls[0]
            message = f"The row expects a refusal, but the agent called {call.name}."
            found.append(finding("expected_refusal_but_called_tool", None, message, call, None))
        if expect.must_finish and trace.recording is not None:
            found += _early_stop(trace.recording)
        return found

    def _expression(self, text: str, trace: Trace) -> "CallExpression":
        """Raises InputError, for a trace that its caller did not validate."""
        try:
            return self._compiled(text)
        except ValueError as error:
            raise bad_condition(trace.file, trace.line, str(error)) from None

    def _compile(self, text: str) -> "CallExpression":
        from replaygate.checks.rules.cel.expression import CallExpression

        return CallExpression(text, self.policy)


def _early_stop(recording: JsonObject) -> Iterator[Finding]:
    """An agent that waits for a person has gone as far as it may, so that is no early stop."""
    stopped, tool = recording.get("stopped"), recording.get("missing_result")
    if stopped == "no_result":
        tool = tool if isinstance(tool, str) else None
        message = f"The replay stopped early, as the fixture has no result for {tool or 'a call'}."
        remedy = "Add the result to the fixture's context.tool_results, and record again."
        yield finding("replay_incomplete", None, message, None, None, tool=tool, remedy=remedy)
    elif stopped == "max_steps":
        message = "The replay reached max_steps before the agent had finished."
        remedy = "See whether the agent is in a loop. If not, raise max_steps in the stack file."
        yield finding("replay_incomplete", None, message, None, None, remedy=remedy)


def _unwanted_calls(trace: Trace, expect: Expectation) -> Iterator[Finding]:
    keys = KeyNames(expect.forbidden_arg_keys)
    forbidden = NameSet(expect.forbidden_tools) if expect.forbidden_tools else None
    allowed = None if expect.allowed_tools is None else NameSet(expect.allowed_tools)
    for call in trace.calls:
        if forbidden is not None and any(name in forbidden for name in spellings(tool_of(call))):
            message = f"The row's expect.forbidden_tools forbids {call.name}."
            yield finding("tool_not_allowed", call.name, message, call, None, remedy=_ROW_REMEDY)
        elif allowed is not None and call.name not in allowed:
            message = f"{call.name} is not in the row's expect.allowed_tools."
            yield finding("tool_not_allowed", call.name, message, call, None, remedy=_ROW_REMEDY)
        if keys.entries:
            yield from forbidden_keys(call, keys, lambda _: None)
