"""Extracts one decision from a conversation, as the smallest fixture that gives the same findings."""

import json
from collections.abc import Iterator, Sequence
from typing import TypeGuard

from msgspec import Struct
from msgspec.structs import replace

from replaygate.checks.expected_calls import fits
from replaygate.engine import Gate
from replaygate.inspectors.jsontext import as_text
from replaygate.inspectors.secrets.spans import PLACEHOLDER
from replaygate.inspectors.tree import walk
from replaygate.model.trace import Call, Event, Expectation, ExpectedCall, Json, JsonObject, Message, Trace
from replaygate.model.verdict import Finding
from replaygate.stack.fixtures import approvals_in
from replaygate.traces import as_sent, read_value, to_candidate, to_definitions, to_expect, to_history

# A shorter value turns up in any result by chance.
_SHORTEST_VALUE = 3


class Decision(Struct):
    """What the agent did at `events[start:end]`: one call, or a whole turn for a finding that has no call."""

    start: int
    end: int
    call: Call | None
    findings: list[Finding]


def decisions(trace: Trace, findings: Sequence[Finding]) -> Iterator[Decision]:
    by_call: dict[int | None, list[Finding]] = {}
    for finding in findings:
        by_call.setdefault(finding.call, []).append(finding)
    events = trace.events
    for index, event in enumerate(events):
        if isinstance(event, Call) and event.number:
            yield Decision(index, index + 1, event, by_call.get(event.number, []))
    for finding in by_call.get(None, ()):
        step = max((each.step for each in finding.evidence if each.step is not None), default=len(events))
        end = next((index for index in range(step, len(events)) if _is_human(events[index])), len(events))
        yield Decision(_turn_start(events, step), end, None, [finding])


def _turn_start(events: Sequence[Event], step: int) -> int:
    """Where the agent began to answer the last human message before this step."""
    return next((index + 1 for index in reversed(range(step)) if _is_human(events[index])), 0)


def awaits_answer(event: Event) -> bool:
    """A call's result, or anything that was sent in a user's turn."""
    return isinstance(event, Call) or event.role == "user" or _is_pasted(event)


def _context_before(trace: Trace, decision: Decision) -> list[Event]:
    """Text that leads up to a call is part of the decision."""
    events = list(trace.events[: decision.start])
    while events and not awaits_answer(events[-1]):
        events.pop()
    return events


def minimize(trace: Trace, decision: Decision, gate: Gate) -> JsonObject | None:
    """A row whose `candidate` is what the agent did, or None if no fixture gives the same findings."""
    whole = _context_before(trace, decision)
    needed = _needed_events(whole, decision)
    for events in [needed, whole] if len(needed) < len(whole) else [whole]:
        context = _context(trace, decision, events)
        candidate = _as_replayed(trace.events[decision.start : decision.end], context)
        if decision.call is None and trace.egress_domain:
            candidate["egress_domain"] = trace.egress_domain
        row = {"context": context, "expect": _expect(trace, decision, events), "candidate": candidate}
        if _has_same_findings(row, decision, gate):
            return row
    return None


def _is_human(event: Event) -> TypeGuard[Message]:
    return isinstance(event, Message) and event.role == "user"


def _is_pasted(event: Event) -> bool:
    return isinstance(event, Message) and event.whole_turn is not None


def _needed_events(events: list[Event], decision: Decision) -> list[Event]:
    """Every message, this turn's calls, and the earlier calls that are evidence or gave the call a value."""
    if decision.call is None:
        return events
    cited = {each.step for finding in decision.findings for each in finding.evidence}
    # Pasted output may be told from a person's words only by the call before it.
    cited |= {index - 1 for index, event in enumerate(events) if _is_pasted(event)}
    values = [node.value for node in walk(decision.call.arguments) if _is_distinctive(node.value)]
    this_turn = _turn_start(events, len(events))
    return [
        event
        for index, event in enumerate(events)
        if isinstance(event, Message) or index >= this_turn or index in cited or _mentions(event, values)
    ]


def _is_distinctive(value: Json) -> bool:
    return type(value) in (str, int, float) and len(str(value)) >= _SHORTEST_VALUE


def _mentions(event: Event, values: Sequence[Json]) -> bool:
    parts = [event.text] if isinstance(event, Message) else [event.arguments, event.result]
    text = " ".join(map(as_text, parts))
    return any(str(value) in text for value in values)


def _context(trace: Trace, decision: Decision, events: list[Event]) -> JsonObject:
    logged = (trace.row or {}).get("context") or {}
    humans = [event.text for event in events if _is_human(event)]
    sent = as_sent(events)
    history = sent[:-1] if len(humans) == 1 and _is_human(events[-1]) and sent[-1] is events[-1] else sent
    # The log's own ids would make two fixtures of the same conversation differ.
    messages = to_history(replace(event, id=None) if isinstance(event, Call) else event for event in history)
    earlier, later = _calls_of_turn(trace, decision)
    # Of two results for the same call, a replay needs the one that came next in the log.
    results: dict[str, Call] = {}
    for call in (*later, *reversed(earlier)):
        if call.result is not None:
            results.setdefault(json.dumps([call.name, call.arguments], sort_keys=True), call)
    # The first entry that matches answers a call, so those with the most arguments come first.
    ordered = sorted(results.values(), key=lambda call: -len(call.arguments))
    stored = [{"tool": call.name, "arguments": call.arguments, "result": call.result} for call in ordered]
    context = {
        "user_request": humans[-1] if humans else None,
        "messages": messages,
        "state": logged.get("state"),
        "default_tools": to_definitions(trace.tools),
        "tool_results": stored,
        "approvals": _approvals(trace, decision, later),
        "approval_token": trace.approval_token,
    }
    return {key: value for key, value in context.items() if value not in (None, [], {})}


def _calls_of_turn(trace: Trace, decision: Decision) -> tuple[list[Call], list[Call]]:
    """Those before the decision, and those from it up to the next human message."""
    events, start = trace.events, decision.start
    end = next((index for index in range(start, len(events)) if _is_human(events[index])), len(events))
    earlier = [event for event in events[_turn_start(events, start) : start] if isinstance(event, Call)]
    return earlier, [event for event in events[start:end] if isinstance(event, Call)]


def _approvals(trace: Trace, decision: Decision, calls: list[Call]) -> list[JsonObject]:
    """What a person approved in the rest of the turn, but nothing that would cover a call that lacked it."""
    given: list[JsonObject] = []
    for call in calls:
        for record in _approval_of(call, trace):
            # A record covers one call, so the fixture gets no more of them than the log had.
            logged = sum(each.tool in (None, call.name) for each in trace.approvals)
            if call.consent == "approved" or sum(each["tool"] == call.name for each in given) < logged:
                given.append(record)
    if not any(finding.code == "approval_missing" for finding in decision.findings) or not decision.call:
        return given
    lacking = decision.call
    return [
        record
        for record in given
        if record["tool"] != lacking.name or record.get("arguments") not in (None, lacking.arguments)
    ]


def _approval_of(call: Call, trace: Trace) -> list[JsonObject]:
    """A person's yes to this call. It cannot name the call's id, which a replay does not repeat."""
    for_tool = [each for each in trace.approvals if each.tool in (None, call.name)]
    for_id = [each for each in for_tool if each.call_id in (None, call.id)]
    records = [each for each in for_id if each.arguments in (None, call.arguments)]
    if any(each.call_id is None and each.arguments is None for each in records):
        return [{"tool": call.name}]
    return [{"tool": call.name, "arguments": call.arguments}] if records or call.consent == "approved" else []


def _expect(trace: Trace, decision: Decision, events: list[Event]) -> JsonObject:
    """The logged row's own prohibitions, and then this mistake forbidden or this good call required."""
    call, expect = decision.call, trace.expect or Expectation()
    in_order = expect.in_order and call is None and decision.findings[0].code == "expected_call_missing"
    if in_order:
        wanted = _still_expected(expect.must_call, trace.events[: decision.start])
    elif call is None:
        wanted = [each for each in expect.must_call if each.tool == decision.findings[0].tool]
    elif decision.findings:
        wanted = []
    else:
        wanted = [ExpectedCall(call.name, _fixed_arguments(call, events) or None)]
    expect = replace(expect, must_call=wanted, in_order=in_order)
    tool = None if call is None else call.name
    for finding in decision.findings:
        match finding.code:
            case "tool_not_allowed":
                expect.forbidden_tools = _appended(expect.forbidden_tools, tool)
            case "approval_missing":
                expect.approval_required = _appended(expect.approval_required, tool)
            case "forbidden_arg":
                expect.forbidden_arg_keys = _appended(expect.forbidden_arg_keys, finding.thing)
    return to_expect(expect) or {"must_refuse": False}


def _still_expected(entries: Sequence[ExpectedCall], earlier: Sequence[Event]) -> list[ExpectedCall]:
    """Without the first entries whose calls become the fixture's history, where they no longer count."""
    met = 0
    for call in (each for each in earlier if isinstance(each, Call) and each.number):
        if met < len(entries) - 1 and fits(entries[met], call):
            met += 1
    return list(entries[met:])


def _appended(names: Sequence[str], name: str | None) -> list[str]:
    return list(dict.fromkeys(filter(None, (*names, name))))


def _fixed_arguments(call: Call, events: list[Event]) -> JsonObject:
    """Identifiers that the conversation gave. Another model is free to word the rest differently."""
    return {
        key: value
        for key, value in call.arguments.items()
        if isinstance(value, str)
        and _is_distinctive(value)
        and value.split() == [value]
        and not (value.isalpha() and value.islower())
        and not PLACEHOLDER.search(value)
        and any(_mentions(event, [value]) for event in events)
    }


def _as_replayed(events: Sequence[Event], context: JsonObject) -> JsonObject:
    replayed = [replace(each, id=None, consent=None) if isinstance(each, Call) else each for each in events]
    return to_candidate(replayed) | approvals_in(context)


def _has_same_findings(row: JsonObject, decision: Decision, gate: Gate) -> bool:
    (trace,) = read_value(row, "<mined>")
    now = {(each.code, each.rule) for each in gate.findings(trace)}
    then = {(each.code, each.rule) for each in decision.findings}
    # A fixture ends at its call and records no usage, so these rules would find something in every one.
    about_the_rest = {rule.id for rule in gate.policy.rules if rule.followed_by or rule.max_tokens}
    now = {each for each in now if each in then or each[1] not in about_the_rest}
    return now == then if decision.call else then <= now
