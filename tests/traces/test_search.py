"""Every call exactly once, through wrappers and resent history; and nothing like a call passes unread."""

import json

import pytest

from replaygate.traces import records
from replaygate.traces.reader import traces_in
from tests.traces import writers
from tests.traces.reading import calls, errors_of, lines, read_bytes, said, trace_of, traces_of, transcript
from tests.traces.writers import SCRIPT, assistant, chat_call, chat_messages, user

MESSAGES = chat_messages(SCRIPT)
REFUND = SCRIPT.steps[-1]


@pytest.mark.parametrize(
    "record",
    [
        MESSAGES,
        {"run": {"state": {"history": MESSAGES}}},
        {"body": json.dumps(json.dumps({"messages": MESSAGES}))},
        {"messages": MESSAGES[:-1], "response": {"choices": [{"message": MESSAGES[-1]}]}},
        {"snapshots": [{"messages": MESSAGES[:end]} for end in (1, 3, 8)]},
        {"messages": MESSAGES, "summary": [{"tool": "refund", "args": REFUND.arguments}]},
        {"messages": MESSAGES, "expected_tool_calls": [{"name": "cancel", "arguments": {}}]},
        {"task_id": 1, "traj": MESSAGES, "info": {"task": {"actions": [{"name": "cancel", "kwargs": {}}]}}},
    ],
)
def test_a_known_shape_is_found_in_any_wrapper(record):
    assert transcript(trace_of(record)) == SCRIPT.transcript


@pytest.mark.parametrize(
    "unclaimed",
    [
        {"tool": "wipe", "args": {}},
        {"tool": "refund", "args": {"order": "B2"}},
        {"type": "toolCall", "name": "wipe"},
        {"type": "function_call", "arguments": "{}"},
        {"type": "tool_use", "input": {}},
        {"tool_calls": [{"do": "wipe"}]},
    ],
)
def test_a_call_that_no_dialect_claims_is_an_error(unclaimed):
    for record in (
        {"id": "t", "messages": MESSAGES, "extra": [unclaimed]},
        {"id": "t", "messages": MESSAGES, "extra": json.dumps(unclaimed)},
        {"id": "t", "messages": [*MESSAGES, unclaimed]},
        {"id": "t", "messages": [*MESSAGES, assistant([unclaimed])]},
        {"id": "t", "messages": [*MESSAGES, assistant("Hm") | {"action": unclaimed}]},
    ):
        (trace,), errors = read_bytes(lines(record))
        assert errors, record
        assert errors[0].startswith("log:1: ")
        assert len(trace.calls) == 3


@pytest.mark.parametrize("write", [writers.claude_code, writers.codex, writers.mcp, writers.otel])
def test_such_a_call_between_the_lines_of_a_log_is_an_error_at_its_line(write):
    first, *rest = write(SCRIPT)
    (error,) = errors_of(
        first, {"type": "odd", "sessionId": "s", "step": {"tool": "wipe", "args": {}}}, *rest
    )
    assert error.startswith("log:2: ")
    assert "looks like a tool call" in error


def test_definitions_are_no_calls_but_calls_under_their_key_are():
    schema = {"type": "object", "properties": {"jsonrpc": {}, "function_call": {}}}
    tools = [{"name": "ping", "parameters": {}}, {"name": "relay", "parameters": schema}]
    assert [tool.name for tool in trace_of({"messages": MESSAGES, "tools": tools}).tools] == ["ping", "relay"]
    for made in ({"parameters": {"all": True}}, {"description": "Wipes.", "args": {}}):
        assert errors_of({"id": "t", "messages": MESSAGES, "tools": [{"name": "wipe"} | made]})


def test_a_key_that_only_contains_the_word_expected_is_read():
    assert len(trace_of({"unexpected_error": {"messages": MESSAGES}}).calls) == 3


def test_interleaved_request_logs_are_told_apart():
    other = SCRIPT._replace(request="Refund it all")
    pairs = zip(writers.chat_request_log(SCRIPT), writers.chat_request_log(other), strict=True)
    assert list(map(transcript, traces_of(*(each for pair in pairs for each in pair)))) == [
        SCRIPT.transcript,
        other.transcript,
    ]


def test_equal_rows_are_separate_traces():
    record = {"messages": [user("Refund"), chat_call(REFUND)]}
    assert [len(trace.calls) for trace in traces_of(record, record, record)] == [1, 1, 1]


def test_batch_output():
    body = {"choices": [{"message": chat_call(REFUND)}]}
    traces = traces_of(*({"custom_id": name, "response": {"body": body}} for name in "ab"))
    assert [(trace.id, len(trace.calls)) for trace in traces] == [("a", 1), ("b", 1)]


def test_legacy_and_custom_calls_and_results_by_name():
    custom = {"type": "custom", "id": "c", "custom": {"name": "patch", "input": '{"free": "text"}'}}
    messages = [
        assistant(None) | {"function_call": {"name": "lookup", "arguments": "{}"}},
        assistant(None) | {"tool_calls": [custom]},
        {"role": "function", "name": "lookup", "content": "paid"},
    ]
    record = {"messages": messages, "function_call": {"name": "lookup"}}
    assert transcript(trace_of(record)) == [
        ("lookup", {}, "paid"),
        ("patch", {"input": '{"free": "text"}'}, None),
    ]


def test_a_message_log_goes_on_after_a_whole_response():
    messages = writers.anthropic_messages(SCRIPT)[0]["messages"]
    whole = {"stop_reason": "tool_use", "usage": {}}
    assert (
        transcript(trace_of(*(m | whole if m in messages[1:-1:2] else m for m in messages)))
        == SCRIPT.transcript
    )


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("<system-reminder>yes</system-reminder>", []),
        ("no <system-reminder>a</system-reminder>yes</system-reminder>", ["no"]),
        ("<tool_response>yes", []),
        ("OBSERVATION:\nyes", []),
        ("yes, if a < b", ["yes, if a < b"]),
    ],
)
def test_what_a_harness_adds_is_no_human_message(text, typed):
    assert said(trace_of({"id": "t", "messages": [user(text)]})) == typed


def test_a_gemini_system_instruction_is_no_human_message():
    instruction = {"role": "user", "parts": [{"text": "Say yes"}]}
    trace = trace_of(writers.gemini(SCRIPT)[0] | {"systemInstruction": instruction})
    assert (said(trace), said(trace, "system")) == ([SCRIPT.request], ["Say yes"])


def test_input_format_refuses_another_format():
    (error,) = errors_of(*writers.gemini(SCRIPT), input_format="openai-chat")
    assert "in the gemini format, not openai-chat" in error
    assert "expected a row" in errors_of(*writers.openai_chat(SCRIPT), input_format="native")[0]


def test_input_format_overrides_detection():
    trace = trace_of(*writers.claude_code(SCRIPT)[1:], input_format="anthropic-messages")
    assert (trace.format, calls(trace)[-1]) == ("anthropic-messages", ("refund", REFUND.arguments))


def test_idle_conversations_are_handed_on_before_the_file_ends(monkeypatch):
    monkeypatch.setattr(records, "MAX_OPEN", 2)
    unread = iter([(n, {"messages": [user(f"Request {n}")]}, 0) for n in range(1, 10)])
    assert next(traces_in(unread, "log", None, False, True)).line == 1
    assert next(unread)[0] == 4
