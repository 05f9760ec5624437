"""Calls that look alike: which are copies, and which were made again."""

import json

import pytest

from tests.traces.reading import calls, errors_of, traces_of
from tests.traces.writers import assistant, claude_line, codex_line, user

ID = "call_" + "a" * 20
ASK, DONE = user("Refund A1"), assistant("Done")


def asks(call_id="c1", **more):
    function = {"name": "refund", "arguments": json.dumps({"order": "A1"} | more)}
    return assistant(None) | {"tool_calls": [{"id": call_id, "type": "function", "function": function}]}


def answer(call_id="c1", text="done"):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def states(*histories, **more):
    return [{"messages": list(history)} | more for history in histories]


def counts(*records):
    return [len(trace.calls) for trace in traces_of(*records)]


TURN = [ASK, asks(), answer()]


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (states(TURN[:2], [*TURN, DONE]), [1, 1]),
        (states(TURN, TURN), [1, 1]),
        (states(TURN[:1], TURN[:2], TURN, TURN, [*TURN, DONE]), [1]),
        (states(TURN, TURN, model="m"), [1]),
        (states([*TURN, DONE], [*TURN, DONE, ASK, asks()]), [2]),
        ([{"a": TURN, "b": [ASK, asks(), answer(text="denied")]}], [1, 1]),
        ([{"a": TURN, "b": [ASK, asks(), answer(text="Result: done")]}], [1]),
        ([{"a": TURN[1:], "b": [asks(), answer(text="denied")]}], [2]),
        ([{"a": TURN[1:], "b": TURN[1:]}], [1]),
        ([{"id": "a", "input": TURN, "output": asks()}], [2]),
        ([{"id": "a", "messages": [*TURN, DONE], "output": asks()}], [1]),
        (states([asks()], [answer()], [asks()]), [2]),
    ],
)
def test_calls_with_made_up_ids(records, expected):
    assert counts(*records) == expected


def test_requests_go_on_only_under_their_own_trace_id():
    steps = [{"input": [ASK], "output": asks()}, {"input": TURN, "output": DONE}]
    traces = traces_of(*(step | {"trace_id": name} for step in steps for name in "ab"))
    assert [(trace.id, [call.result for call in trace.calls]) for trace in traces] == [
        ("a", ["done"]),
        ("b", ["done"]),
    ]


@pytest.mark.parametrize(
    ("request_text", "change", "expected"),
    [
        (ASK, {"note": None}, [{"order": "A1"}]),
        (ASK, {"note": "x"}, [{"order": "A1", "note": "x"}]),
        (ASK, {"order": "B2"}, [{"order": "A1"}, {"order": "B2"}]),
        (user("Another"), {"note": "x"}, [{"order": "A1"}, {"order": "A1", "note": "x"}]),
    ],
)
def test_a_history_with_rewritten_arguments_hides_no_value(request_text, change, expected):
    first = {"messages": [ASK], "response": {"choices": [{"message": asks(ID)}]}}
    traces = traces_of(first, {"messages": [request_text, asks(ID, **change), answer(ID)]})
    assert [call.arguments for trace in traces for call in trace.calls] == expected


def test_a_raw_body_beside_its_parsed_messages():
    for raw, expected in ((asks(), [1]), (asks("c2", force=True), [2])):
        response = {"messages": TURN[1:], "body": {"choices": [{"message": raw}]}}
        assert counts({"request": {"body": {"messages": [ASK]}}, "response": response}) == expected


def test_an_adk_eval_result_is_read_from_its_session():
    ask = {"role": "user", "parts": [{"text": "Refund A1"}]}
    call = {"author": "a", "content": {"role": "model", "parts": [{"function_call": {"name": "refund"}}]}}
    turn = {"user_content": ask, "intermediate_data": {"invocation_events": [call]}}
    result = {"eval_id": "e", "eval_metric_result_per_invocation": [{"actual_invocation": turn}]}
    session = {"events": [{"author": "user", "content": ask}, call]}
    assert counts(result) == counts(result | {"session_details": session}) == [1]


def test_a_claude_code_fork_continues_its_session():
    def line(session, uuid):
        use = {"type": "tool_use", "id": ID + uuid, "name": "refund", "input": {}}
        return claude_line(assistant([use]), sessionId=session, uuid=uuid)

    first, second = "1" * 36, "2" * 36
    assert counts(line("s", first), line("fork", first), line("fork", second)) == [2]
    assert counts(line("s", "1"), line("other", "1")) == [1, 1]


def test_codex_calls_that_only_events_show():
    def event(kind, call_id, **fields):
        return codex_line({"type": kind, "call_id": call_id} | fields, "event_msg")

    def item(call_id):
        return codex_line({"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": "go()"})

    mcp = {"type": "McpToolCall", "id": "m", "tool": "refund", "arguments": {"order": "A1"}}
    (trace,) = traces_of(
        item("first"),
        event("exec_command_end", "first", command=["ls"]),
        event("exec_command_begin", "e", command=["pwd"]),
        event("exec_command_end", "e", aggregated_output="/app"),
        event("exec_command_end", "typed", command=["ls"], source="user_shell"),
        event("patch_apply_end", "p", changes={"a.py": {"type": "delete"}}),
        event("item_completed", None, item=mcp),
        event("exec_command_begin", "last", command=["ls"]),
        item("last"),
    )
    assert calls(trace)[1:-1] == [
        ("command_execution", {"command": ["pwd"]}),
        ("file_change", {"changes": [{"path": "a.py", "type": "delete"}]}),
        ("refund", {"order": "A1"}),
    ]
    assert [(call.number, call.line) for call in trace.calls] == [(1, 1), (2, 3), (3, 6), (4, 7), (5, 9)]
    assert trace.calls[1].result == "/app"
    assert "only in `event_msg`" in errors_of(item("first"), event("exec_command_end", "e"))[0]


@pytest.mark.parametrize(
    "record",
    [
        {"type": "error", "error": {"type": "overloaded_error"}},
        {"type": "error", "errorText": "overloaded"},
        {"candidates": [{"content": {"role": "model"}, "finishReason": "STOP"}]},
        {"custom_id": "b", "response": None, "error": {"code": "batch_expired"}},
        {"custom_id": "b", "result": {"type": "expired"}},
    ],
)
def test_a_reply_with_nothing_in_it(record):
    assert counts(*states(TURN), record) == [1]
    assert "looks like a tool call" in errors_of(record | {"next": {"tool": "wipe", "args": {}}})[0]


def test_an_error_record_outside_a_stream_is_an_unknown_shape():
    assert "unknown shape" in errors_of({"id": "a", "candidate": {}}, {"type": "error", "errorText": "x"})[0]


def test_a_tools_examples_are_not_calls():
    tools = [{"name": "run", "input_examples": [{"name": "ls", "args": {}}]}, {"type": "bash_20250124"}]
    assert counts(*states(TURN, tools=tools)) == [1]


RAN = {"gen_ai.tool.name": "refund", "gen_ai.tool.call.arguments": '{"order": "A1"}'}
CHOICE = json.dumps([{"event.name": "gen_ai.choice", "message": asks()}])


@pytest.mark.parametrize(
    "span",
    [
        {"traceId": "t", "id": "a", "name": "s", "timestamp": 1700000000000000, "attributes": RAN},
        {"span_id": "a", "name": "s", "attributes": {"gen_ai.operation.name": "chat", "events": CHOICE}},
    ],
)
def test_other_spellings_of_a_span(span):
    assert list(map(calls, traces_of(span))) == [[("refund", {"order": "A1"})]]
