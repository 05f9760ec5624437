"""Logs whose first records do not show their format."""

import pytest

from tests.traces.reading import calls, errors_of, said, trace_of

REPLY = {"id": "2", "timestamp": "t", "type": "gemini", "toolCalls": [{"id": "a", "name": "pay", "args": {}}]}


@pytest.mark.parametrize("content", ["Go", [{"text": "Go"}]])
def test_gemini_cli_s_lines_need_no_header(content):
    trace = trace_of({"id": "1", "timestamp": "t", "type": "user", "content": content}, REPLY)
    assert (said(trace), calls(trace), trace.line) == (["Go"], [("pay", {})], 1)


def test_an_opening_record_that_the_log_does_not_own_is_still_refused():
    (error,) = errors_of({"step": "run", "what": "ls"}, REPLY)
    assert error.startswith("log:1: unknown shape")


def test_the_traces_of_the_agents_sdk_need_no_workflow_name():
    records = []
    for name in "ab":
        details = {"type": "function", "name": name, "input": "{}", "output": "ok"}
        records.append({"object": "trace", "id": name, "group_id": "chat"})
        records.append({"object": "trace.span", "id": f"span_{name}", "trace_id": name, "span_data": details})
    assert calls(trace_of(*records)) == [("a", {}), ("b", {})]
