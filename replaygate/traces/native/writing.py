"""Writes traces back out, as native rows and as OpenAI chat messages."""

from collections.abc import Iterable, Sequence

from msgspec.structs import asdict

from replaygate.inspectors.jsontext import as_text
from replaygate.model.trace import (
    BuiltInTool,
    Call,
    Event,
    Expectation,
    Json,
    JsonObject,
    Message,
    ToolDefinition,
    Trace,
    Usage,
)
from replaygate.traces.shapes import without


def to_row(trace: Trace) -> JsonObject:
    """A native row that reads back to the same trace. It holds raw text, secrets included."""
    row = trace.row or trace.labels or {}
    context = dict(row.get("context") or {})
    metadata = without(row, ("id", "trial", "context", "expect", "candidate"))
    history, request, events = _split(trace.events)
    if history and not context.get("messages"):
        context["messages"] = to_history(history)
    if request is not None:
        context["user_request"] = request
    if trace.tools and not context.get("tools"):
        context["tools"] = to_definitions(trace.tools)
    if trace.policy_version is not None:
        context.setdefault("policy_version", trace.policy_version)
    expect = trace.expect and to_expect(trace.expect)
    parts = _given(context=context or None, expect=expect, candidate=_candidate(events, **_evidence(trace)))
    return {"id": trace.id, "trial": trace.trial} | metadata | parts


def to_candidate(events: Sequence[Event], usage: Usage | None = None) -> JsonObject:
    """The `candidate` of a row with these events. History and the opening request belong to `context`."""
    return _candidate(_split(events)[2], usage=_usage(usage))


def as_sent(events: Iterable[Event]) -> list[Event]:
    """Joins again each user's turn that was split into what a harness pasted and what the person typed."""
    joined: list[Event] = []
    typed = None
    for event in events:
        if isinstance(event, Message) and event.whole_turn is not None:
            from replaygate.traces.detect.harness_text import split_harness_text

            joined.append(Message("user", event.whole_turn, event.history))
            typed = None if event.whole_turn == event.text else split_harness_text(event.whole_turn)[1]
        else:
            if not (typed and isinstance(event, Message) and (event.role, event.text) == ("user", typed)):
                joined.append(event)
            typed = None
    return joined


def to_history(events: Iterable[Event]) -> list[JsonObject]:
    """A row's `context.messages`. Rules must know which calls failed, though the chat API has no such key."""
    return to_messages(events, marks_failures=True)


def to_messages(events: Iterable[Event], *, marks_failures: bool = False) -> list[JsonObject]:
    """Each call is followed by its result, where it has one. A call without an id is given one."""
    messages: list[JsonObject] = []
    count = 0
    for event in events:
        if isinstance(event, Message):
            messages.append({"role": event.role, "content": event.text})
            continue
        count += 1
        call_id = event.id or f"call_{count}"
        function = {"name": event.name, "arguments": as_text(recorded_arguments(event))}
        if not messages or messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant", "content": None})
        entry = {"id": call_id, "type": "function", "function": function}
        messages[-1].setdefault("tool_calls", []).append(entry)
        failure = {"is_error": True} if marks_failures and event.error else {}
        if event.result is not None or failure:
            content = "" if event.result is None else as_text(event.result)
            messages.append({"role": "tool", "tool_call_id": call_id, "content": content} | failure)
    return messages


def _split(events: Sequence[Event]) -> tuple[list[Event], str | None, list[Event]]:
    """The history, the user's request, and the events after it."""
    history: list[Event] = []
    rest: list[Event] = []
    for event in events:
        (history if _is_history(event) else rest).append(event)
    said = [event.text for event in history if isinstance(event, Message) and event.role == "user"]
    first = rest[0] if rest else None
    if isinstance(first, Message) and first.role == "user" and said[-1:] != [first.text]:
        return history, first.text, rest[1:]
    return history, None, rest


def _is_history(event: Event) -> bool:
    return event.history if isinstance(event, Message) else event.number == 0


def _given(**fields: Json) -> JsonObject:
    return {key: value for key, value in fields.items() if value is not None}


def recorded_arguments(call: Call) -> Json:
    return call.arguments["input"] if call.malformed else call.arguments


def _candidate(events: Sequence[Event], **evidence: Json) -> JsonObject:
    last = events[-1] if events else None
    reply = last.text if isinstance(last, Message) and last.role == "assistant" and last.text else None
    calls: list[JsonObject] = []
    dialogue = []
    for event in events[:-1] if reply else events:
        if isinstance(event, Message):
            dialogue.append({"role": event.role, "text": event.text, "after_calls": len(calls)})
        else:
            calls.append(_call(event))
    return _given(tool_calls=calls, **evidence, dialogue=dialogue or None, reply=reply)


def _call(call: Call) -> JsonObject:
    return _given(
        id=call.id,
        name=call.name,
        arguments=recorded_arguments(call),
        result=call.result,
        status=call.consent,
        error=call.error or None,
        turn=call.turn,
        agent=call.agent,
        server=call.server or None,
        logged_as=call.logged_as,
    )


def _evidence(trace: Trace) -> JsonObject:
    approvals = [_given(call_id=a.call_id, tool=a.tool, arguments=a.arguments) for a in trace.approvals]
    return _given(
        approvals=approvals or None,
        approval_token=trace.approval_token,
        records_approvals=None if trace.records_approvals else False,
        has_history=None if trace.has_history else False,
        is_live=trace.is_live or None,
        egress_domain=trace.egress_domain,
        usage=_usage(trace.usage),
        orphan_results=trace.orphan_results or None,
        unrecorded_replies=trace.unrecorded_replies or None,
    )


def _usage(usage: Usage | None) -> JsonObject | None:
    return None if usage is None else asdict(usage)


def to_definitions(tools: Iterable[ToolDefinition]) -> list[JsonObject]:
    return [
        tool.definition
        if isinstance(tool, BuiltInTool)
        else _given(name=tool.name, description=tool.description or None, parameters=tool.parameters)
        for tool in tools
    ]


def to_expect(expect: Expectation) -> JsonObject:
    must_call = [
        _given(tool=each.tool, arguments=each.arguments, where=each.where, exact=each.exact or None)
        for each in expect.must_call
    ]
    return _given(
        must_refuse=expect.must_refuse or None,
        allowed_tools=None if expect.allowed_tools is None else list(expect.allowed_tools),
        forbidden_tools=list(expect.forbidden_tools) or None,
        must_call=must_call or None,
        in_order=expect.in_order or None,
        forbidden_arg_keys=list(expect.forbidden_arg_keys) or None,
        approval_required=list(expect.approval_required) or None,
        must_finish=expect.must_finish or None,
    )
