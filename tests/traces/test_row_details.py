"""A call's error, turn, agent and server, and a trace's usage, from logs and through native rows."""

from pathlib import Path

import pytest

from replaygate.model.trace import Usage
from replaygate.traces import read_usage, to_row
from tests.traces import writers
from tests.traces.reading import calls, read_path, trace_of
from tests.traces.writers import SCRIPT, assistant, chat_call, chat_result, user

FIRST, SECOND, THIRD = SCRIPT.steps
STORED = Path(__file__).parents[1] / "stored" / "call-details" / "rows.jsonl"
BOTH = assistant("Looking") | {"tool_calls": chat_call(FIRST)["tool_calls"] + chat_call(SECOND)["tool_calls"]}
MESSAGES = [
    *(user("Hello"), assistant("Hello"), user("Refund A1")),
    *(BOTH, chat_result(FIRST), chat_result(SECOND) | {"is_error": True}),
    *(chat_call(THIRD) | {"name": "billing"}, chat_result(THIRD), assistant("Done")),
]
DETAILS = [(False, 2, None, None), (True, 2, None, None), (False, 3, "billing", None)]
TOKENS = {"prompt_tokens": 90, "completion_tokens": 10}


def details(trace):
    return [(call.error, call.turn, call.agent, call.server) for call in trace.calls]


def test_a_chat_log_gives_them_and_its_row_keeps_them():
    trace = trace_of({"id": "t", "messages": MESSAGES})
    assert details(trace) == details(trace_of(to_row(trace))) == details(trace_of(*MESSAGES)) == DETAILS
    assert trace.usage is None


def test_resent_history_keeps_the_turns():
    assert details(trace_of({"messages": MESSAGES[:3]}, {"messages": MESSAGES})) == DETAILS


def test_each_message_is_a_turn_in_a_log_without_results():
    trace = trace_of({"id": "t", "messages": [user("Go"), chat_call(FIRST), chat_call(THIRD)]})
    assert [call.turn for call in trace.calls] == [1, 2]


def test_the_usage_of_each_response_counts_once():
    log = writers.chat_request_log(SCRIPT)
    for exchange in log:
        exchange["response"]["usage"] = TOKENS
    trace = trace_of(*log)
    assert trace.usage == trace_of(to_row(trace)).usage == Usage(360, 40)
    assert [call.turn for call in trace.calls] == [1, 2, 3]


def test_a_stream_gives_a_custom_call_and_its_usage():
    pieces = [{"id": "c", "custom": {"name": "run", "input": '{"a"'}}, {"custom": {"input": ": 1}"}}]
    chunks = [{"choices": [{"delta": {"tool_calls": [{"index": 0} | piece]}}]} for piece in pieces]
    trace = trace_of(*chunks, {"object": "chat.completion.chunk", "choices": [], "usage": TOKENS})
    assert (calls(trace), trace.usage) == ([("run", {"input": '{"a": 1}'})], Usage(90, 10))


def test_tools_that_the_server_ran_count():
    reply = assistant("Found") | {
        "executed_tools": [{"type": "search", "arguments": '{"q": 1}', "output": "x"}]
    }
    assert calls(trace_of({"choices": [{"message": reply}]})) == [("search", {"q": 1})]


def test_a_call_that_several_events_announce_counts_once():
    item = {"type": "function_call", "call_id": "call_" + "a" * 20, "name": "refund"}
    events = [
        {"type": "conversation.item.added", "item": item | {"arguments": ""}},
        {"type": "conversation.item.done", "item": item | {"arguments": '{"order": "A1"}'}},
    ]
    assert calls(trace_of(*events)) == [("refund", {"order": "A1"})]


@pytest.mark.parametrize(
    ("value", "usage"),
    [
        ({"input_tokens": 1, "cache_read_input_tokens": 20, "output_tokens": 3}, Usage(21, 3)),
        ({"promptTokenCount": 1, "candidatesTokenCount": 2, "thoughtsTokenCount": 30}, Usage(1, 32)),
        ({"inputTokens": 1, "outputTokens": 2}, Usage(1, 2)),
        ({"input_tokens": "many", "output_tokens": True}, None),
        ("heavy", None),
    ],
)
def test_usage_is_read_as_each_api_spells_it(value, usage):
    assert read_usage(value) == usage


def test_stored_rows_open_also_where_they_use_the_keys_for_something_else():
    (filled, own), errors = read_path(STORED)
    assert errors == []
    assert details(filled) == [(True, 1, "clerk", "shop"), (False, 2, "billing", None)]
    assert (filled.usage, to_row(filled)) == (Usage(812, 64), filled.row)
    assert (details(own), own.usage) == ([(False, None, None, None)] * 2, None)
