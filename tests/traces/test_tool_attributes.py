"""Tool spans that keep their name, arguments and result under attributes of their own choosing."""

import json

import pytest

from tests.traces.reading import calls, errors_of, trace_of, transcript

ORDER = {"order": "A1"}
TEXT = json.dumps(ORDER)
KINDS = [
    {"openinference.span.kind": "TOOL"},
    {"openinference.span.kind": "TOOL", "mlflow.traceRequestId": "tr-1"},
    {"mlflow.spanType": '"TOOL"'},
]


def span(*attributes, span_id="s1"):
    merged = {key: value for each in attributes for key, value in each.items()}
    return {"name": "step", "span_id": span_id, "trace_id": "t1", "start_time": 1, "attributes": merged}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "attributes",
    [
        {"tool_call.function.name": "refund", "tool_call.function.arguments": TEXT, "output.value": "done"},
        {"tool.name": "refund", "input.value": TEXT, "output.value": "done"},
        {"tool.name": "refund", "tool.args": TEXT, "tool.result": "done"},
        {"tool.name": "refund", "tool.parameters": TEXT, "tool.output": "done"},
        {"app.tool.name": "refund", "app.tool.input.order": "A1", "app.tool.output": "done"},
        {"tool_name": "refund", "arguments": TEXT, "result": "done"},
    ],
)
def test_the_call_is_found_under_any_usual_attribute(kind, attributes):
    assert transcript(trace_of(span(kind, attributes))) == [("refund", ORDER, "done")]


@pytest.mark.parametrize(
    "attributes",
    [
        {"tool.parameters": json.dumps({"type": "object", "properties": {"order": {"type": "string"}}})},
        {"tool.parameters": json.dumps({"order": {"type": "string"}})},
        {"tool.parameters.order.type": "string"},
        {"process.command_args": "agent.py", "input.mime_type": "text/plain"},
    ],
)
def test_a_schema_or_a_command_line_is_not_the_arguments(attributes):
    trace = trace_of(span(KINDS[0], {"tool.name": "refund", "output.value": "done"}, attributes))
    assert calls(trace) == [("refund", {})]


@pytest.mark.parametrize("kind", KINDS)
def test_hidden_arguments_cannot_pass_as_checked(kind):
    hidden = {"tool.name": "refund", "input.value": "__REDACTED__", "output.value": "__REDACTED__"}
    (call,) = trace_of(span(kind, hidden)).calls
    assert call.malformed


def test_a_call_on_a_span_of_no_kind_is_refused():
    (error,) = errors_of(span({"tool_call.function.name": "refund", "session.id": "s"}))
    assert "tool_call.function.name" in error


def test_a_printed_tool_is_no_definition():
    offered = {"tools": ["name='refund' func=<function refund at 0x1>"]}
    agent = span({"openinference.span.kind": "AGENT", "input.value": json.dumps(offered)}, span_id="s0")
    assert not trace_of([agent, span(KINDS[0], {"tool.name": "refund", "input.value": TEXT})]).tools


@pytest.mark.parametrize("names", [["refund"], ["refund", "notify"]])
def test_a_response_that_holds_its_trace_has_each_call_once(names):
    ran = span(KINDS[2], {"tool.name": "refund", "mlflow.spanInputs": TEXT, "mlflow.spanOutputs": '"done"'})
    output = [{"type": "function_call", "call_id": name, "name": name, "arguments": TEXT} for name in names]
    attached = {"trace": {"info": {"trace_id": "t1"}, "data": {"spans": [ran]}}}
    trace = trace_of({"object": "response", "id": "r1", "output": output, "databricks_output": attached})
    assert calls(trace) == [(name, ORDER) for name in names]
