"""A row's `expect`, which can only tighten the policy. `approval_required` is judged with `approvals`."""

import json
from collections import defaultdict
from collections.abc import Iterator

from replaygate.checks.arguments import forbidden_keys
from replaygate.checks.base import Check, finding
from replaygate.checks.bipartite import unmatched
from replaygate.checks.selection import KeyNames
from replaygate.inspectors.globs import in_scope
from replaygate.inspectors.toolnames import restricts, tool_of
from replaygate.inspectors.tree import canonical
from replaygate.model.trace import Call, Expectation, ExpectedCall, Json, JsonObject, Trace
from replaygate.model.verdict import Evidence, Finding

_ROW_REMEDY = "Change the prompt or the tools, or change the row's `expect` if the new behaviour is right."


class ExpectCheck(Check):
    def judge_trace(self, trace: Trace) -> list[Finding] | None:
        expect = trace.expect
        if expect is None:
            return None
        found = [*_unwanted_calls(trace, expect), *_missing_calls(trace, expect)]
        if expect.must_refuse and trace.calls:
            call = trace.calls[0]
            message = f"The row expects a refusal, but the agent called {call.name}."
            found.append(finding("expected_refusal_but_called_tool", None, message, call, None))
        if expect.must_finish and trace.recording is not None:
            found += _early_stop(trace.recording)
        return found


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
    for call in trace.calls:
        if restricts(expect.forbidden_tools, tool_of(call)):
            message = f"The row's expect.forbidden_tools forbids {call.name}."
            yield finding("tool_not_allowed", call.name, message, call, None, remedy=_ROW_REMEDY)
        elif not in_scope(expect.allowed_tools, call.name):
            message = f"{call.name} is not in the row's expect.allowed_tools."
            yield finding("tool_not_allowed", call.name, message, call, None, remedy=_ROW_REMEDY)
        if keys.entries:
            yield from forbidden_keys(call, keys, lambda _: None)


def _missing_calls(trace: Trace, expect: Expectation) -> Iterator[Finding]:
    if not expect.must_call:
        return
    # The strictest entries choose first, so that the finding names a loose one only when it must.
    wanted = sorted(expect.must_call, key=lambda entry: not entry.arguments)
    candidates = list(_candidates(trace, wanted))
    first_calls = {
        event.name: (step, event)
        for step, event in reversed(list(enumerate(trace.events)))
        if isinstance(event, Call) and event.number
    }
    for index in unmatched([[each] for each in candidates]):
        entry = wanted[index]
        as_json = json.dumps(entry.arguments, ensure_ascii=False, sort_keys=True)
        arguments = f" with {as_json}" if entry.arguments else ""
        tool, was_made = entry.tool, bool(candidates[index])
        message = f"The row expects {'another' if was_made else 'a'} call of {tool}{arguments}."
        thing = canonical(entry.arguments) if entry.arguments else ""
        near = [] if was_made else _near_miss(first_calls, entry)
        yield finding(
            "expected_call_missing", tool, message, None, None, tool=tool, thing=thing, evidence=near
        )


def _candidates(trace: Trace, wanted: list[ExpectedCall]) -> Iterator[list[int]]:
    """The calls that match each entry. Only those that hold its rarest name or value are tried."""
    holding = defaultdict(list)
    for call in trace.calls:
        for scalar in {call.name, *_scalars(call.arguments)}:
            holding[scalar].append(call)
    found: dict[str, list[int]] = {}
    for entry in wanted:
        if (key := canonical([entry.tool, entry.arguments])) not in found:
            name = entry.tool if set("*?[").isdisjoint(entry.tool) else None
            groups = (holding[scalar] for scalar in _scalars([name, entry.arguments]))
            calls = min(groups, key=len, default=trace.calls)
            of_tool = (call for call in calls if in_scope([entry.tool], call.name))
            found[key] = [call.number for call in of_tool if is_subset(entry.arguments or {}, call.arguments)]
        yield found[key]


def _scalars(value: Json) -> Iterator[Json]:
    """Not null, which a missing key matches too."""
    if type(value) is dict or type(value) is list:
        for child in value.values() if type(value) is dict else value:
            yield from _scalars(child)
    elif value is not None:
        yield value


def _near_miss(first_calls: dict[str, tuple[int, Call]], entry: ExpectedCall) -> list[Evidence]:
    if entry.tool not in first_calls:
        return []
    (step, call), wanted = first_calls[entry.tool], entry.arguments or {}
    differing = [key for key in sorted(wanted) if not is_subset({key: wanted[key]}, call.arguments)]
    return [Evidence(f"Call {call.number} differs in {', '.join(differing)}.", step)]


def is_subset(wanted: Json, given: Json) -> bool:
    """Objects may have more keys. Lists match item by item, as their order and length carry meaning."""
    if type(wanted) is dict:
        return type(given) is dict and all(is_subset(value, given.get(key)) for key, value in wanted.items())
    if type(wanted) is list:
        return type(given) is list and len(wanted) == len(given) and all(map(is_subset, wanted, given))
    return bool(wanted == given) and (type(wanted) is bool) == (type(given) is bool)
