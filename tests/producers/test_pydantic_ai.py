"""Pydantic AI writes its own history, and spans through the OpenTelemetry SDK."""

import pytest

from tests.producers.exporting import as_console, as_otlp, collecting
from tests.traces.reading import calls, consents, read_bytes, said, transcript

pytestmark = pytest.mark.slow

TRANSCRIPT = [
    ("user", "Refund A1"),
    ("lookup", {"order": "A1"}, "paid"),
    ("lookup", {"order": "A1"}, "paid"),
    ("refund", {"order": "A1"}, "done"),
    ("assistant", "Refunded."),
]


def scripted(*names):
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    parts = iter([*(ToolCallPart(name, {"order": "A1"}) for name in names), TextPart("Refunded.")])
    return FunctionModel(lambda messages, info: ModelResponse([next(parts)]))


def lookup(order: str) -> str:
    return "paid"


def refund(order: str) -> str:
    return "done"


def instrumented(**settings):
    """The capability, and the exporter that collects its spans."""
    from pydantic_ai.capabilities import Instrumentation
    from pydantic_ai.models.instrumented import InstrumentationSettings

    provider, exporter = collecting()
    return Instrumentation(InstrumentationSettings(tracer_provider=provider, **settings)), exporter


def only_trace(data):
    traces, errors = read_bytes(data)
    assert (len(traces), errors) == (1, [])
    return traces[0]


def test_history():
    from pydantic_ai import Agent

    agent = Agent(scripted("lookup", "lookup", "refund"), tools=[lookup, refund], instructions="Be kind.")
    trace = only_trace(agent.run_sync("Refund A1").all_messages_json())
    assert (trace.format, transcript(trace), said(trace, "system")) == (
        "pydantic-ai",
        TRANSCRIPT,
        ["Be kind."],
    )


def test_denied_call():
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool

    tools = [Tool(refund, requires_approval=True)]
    agent = Agent(scripted("refund"), tools=tools, output_type=[str, DeferredToolRequests])
    paused = agent.run_sync("Refund A1")
    answers = DeferredToolResults(approvals={call.tool_call_id: False for call in paused.output.approvals})
    resumed = agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=answers)
    trace = only_trace(paused.all_messages_json() + b"\n" + resumed.all_messages_json())
    assert consents(trace) == ["refused"]


@pytest.mark.parametrize("encode", [as_otlp, as_console])
@pytest.mark.parametrize("settings", [{}, {"version": 2}])
@pytest.mark.filterwarnings("ignore:Instrumentation format")
def test_spans(encode, settings):
    from pydantic_ai import Agent

    capability, exporter = instrumented(**settings)
    agent = Agent(scripted("lookup", "lookup", "refund"), tools=[lookup, refund], capabilities=[capability])
    agent.run_sync("Refund A1")
    trace = only_trace(encode(exporter.get_finished_spans()))
    assert (trace.format, transcript(trace)) == ("otel", TRANSCRIPT)
    assert [tool.name for tool in trace.tools] == ["lookup", "refund"]


def test_spans_without_content_do_not_pass_for_empty_arguments():
    from pydantic_ai import Agent

    capability, exporter = instrumented(include_content=False)
    Agent(scripted("lookup", "refund"), tools=[lookup, refund], capabilities=[capability]).run_sync("Go")
    trace = only_trace(as_otlp(exporter.get_finished_spans()))
    assert [(call.name, call.malformed) for call in trace.calls] == [("lookup", True), ("refund", True)]


def test_a_sub_agents_prompt_is_no_human_message():
    from pydantic_ai import Agent

    capability, exporter = instrumented()
    clerk = Agent(scripted("refund"), tools=[refund], capabilities=[capability])

    async def delegate(order: str) -> str:
        return (await clerk.run("yes, refund it")).output

    Agent(scripted("delegate"), tools=[delegate], capabilities=[capability]).run_sync("Look at A1")
    trace = only_trace(as_otlp(exporter.get_finished_spans()))
    assert ([name for name, _ in calls(trace)], said(trace)) == (["delegate", "refund"], ["Look at A1"])
