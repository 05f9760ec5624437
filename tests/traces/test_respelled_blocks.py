"""Agents that save Anthropic's blocks in a spelling of their own."""

import pytest

from tests.traces.reading import errors_of, said, trace_of
from tests.traces.writers import user

USE = {"type": "tool_use", "id": "t1", "name": "wipe", "input": {"disk": 1}}


def session(use, result):
    return {"id": "s", "messages": [user("Go"), {"role": "assistant", "content": [use]}, user([result])]}


def run(call_id="t1", **fields):
    return {"type": "tool_result", "toolUseID": call_id, "run": fields}


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (run(status="done", result={"freed": 2}), ({"freed": 2}, False, None)),
        (run(status="error", error={"message": "busy"}), ({"message": "busy"}, True, None)),
        (run(status="rejected-by-user", reason="no"), ("no", False, "refused")),
        (run(status="blocked-on-user"), (None, False, "waiting")),
    ],
)
def test_a_run_of_amp_says_what_became_of_the_call(result, expected):
    trace = trace_of(session(USE, result))
    assert [(call.result, call.error, call.consent) for call in trace.calls] == [expected]
    assert said(trace) == ["Go"]


def test_a_run_without_its_call_is_an_error():
    (error,) = errors_of(session(USE, run("t2", status="done", result="ok")))
    assert "has no call" in error


@pytest.mark.parametrize("status", ["success", "error"])
def test_a_block_may_keep_its_fields_under_its_type(status):
    use = {"type": "tool_use", "tool_use": {"tool_use_id": "t1", "name": "wipe", "input": {"disk": 1}}}
    result = {
        "type": "tool_result",
        "tool_result": {"tool_use_id": "t1", "content": "gone", "status": status},
    }
    (call,) = trace_of(session(use, result)).calls
    assert (call.name, call.arguments, call.result, call.error) == (
        "wipe",
        {"disk": 1},
        "gone",
        status == "error",
    )
