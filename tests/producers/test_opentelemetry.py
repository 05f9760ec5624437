"""Spans made by hand with the OpenTelemetry SDK, as its exporters encode them."""

import pytest

from tests.producers.exporting import as_console, as_otlp, collecting
from tests.traces.reading import read_bytes, transcript

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("encode", [as_otlp, as_console])
def test_two_conversations_in_two_conventions(encode):
    provider, exporter = collecting()
    start = provider.get_tracer("agent").start_as_current_span
    with start("invoke_agent", attributes={"gen_ai.conversation.id": "first", "tags": ["a"], "turn": 1}):
        genai = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.arguments": '{"order": "A1"}'}
        with (
            start("execute_tool delegate", attributes=genai | {"gen_ai.tool.name": "delegate"}),
            start("execute_tool refund", attributes=genai | {"gen_ai.tool.name": "refund"}) as span,
        ):
            span.set_attribute("gen_ai.tool.call.result", "done")
    inference = {"openinference.span.kind": "TOOL", "session.id": "second", "tool.name": "search"}
    with start("search", attributes=inference | {"input.value": "refund rules", "output.value": "none"}):
        pass
    traces, errors = read_bytes(encode(exporter.get_finished_spans()))
    assert errors == []
    assert {trace.id: transcript(trace) for trace in traces} == {
        "first": [("delegate", {"order": "A1"}, None), ("refund", {"order": "A1"}, "done")],
        "second": [("search", {"input": "refund rules"}, "none")],
    }
