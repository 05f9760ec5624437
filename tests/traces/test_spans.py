import json

import pytest

from tests.traces import writers
from tests.traces.reading import calls, errors_of, said, trace_of, transcript
from tests.traces.writers import (
    SCRIPT,
    assistant,
    chat_call,
    export,
    model_attributes,
    span,
    tool_attributes,
    user,
)

REFUND = SCRIPT.steps[-1]
ONE_REFUND = [("refund", REFUND.arguments)]
ASKING = model_attributes([user("Refund")], chat_call(REFUND))
RUNNING = tool_attributes(REFUND)
FLAT_CALL = "llm.output_messages.0.message.tool_calls.0.tool_call.function"
EVENT = {"content": json.dumps(REFUND.arguments)}


@pytest.mark.parametrize(
    "record",
    [
        {"batches": [{"instrumentationLibrarySpans": [{"spans": [span(1, RUNNING)]}]}]},
        {"spans": [{"name": "s", "context": {"trace_id": 2**120, "span_id": 7}, "attributes": RUNNING}]},
        {
            "data": [
                {"spans": [{"spanID": "1", "operationName": "s", "tags": span(1, RUNNING)["attributes"]}]}
            ]
        },
        span(
            1,
            {
                "openinference.span.kind": "LLM",
                f"{FLAT_CALL}.name": "refund",
                f"{FLAT_CALL}.arguments": EVENT["content"],
            },
        ),
        span(1, {"ai.toolCall.name": "refund", "ai.toolCall.args": EVENT["content"]}),
        span(1, {"gen_ai.tool.name": "refund"})
        | {"events": [{"name": "gen_ai.tool.message", "attributes": EVENT}]},
        span(
            1, RUNNING | {"gen_ai.tool.call.arguments": json.dumps({"args": [], "kwargs": REFUND.arguments})}
        ),
    ],
)
def test_containers_and_conventions(record):
    assert calls(trace_of(record)) == ONE_REFUND


@pytest.mark.parametrize(
    "spans",
    [
        [span(1, ASKING), span(2, RUNNING), span(2, RUNNING)],
        [span(1, ASKING), span(2, ASKING, parent=1), span(3, RUNNING)],
        [span(1, ASKING), span(2, ASKING), span(3, RUNNING)],
        [span(1, ASKING), span(2, RUNNING), span(3, {}, parent=2), span(4, RUNNING, parent=3)],
        [
            span(1, ASKING),
            span(2, tool_attributes(REFUND._replace(arguments={"amount": "12", "retries": 0}))),
        ],
        [span(1, ASKING), span(2, RUNNING), span(3, RUNNING | {"gen_ai.tool.name": "(merged tools)"})],
        [span(1, ASKING, parent=2), span(2, RUNNING, parent=1)],
    ],
)
def test_one_call_on_many_spans(spans):
    assert calls(trace_of(export(*spans))) == ONE_REFUND


def test_a_tool_that_runs_twice_for_one_request_counts_twice():
    assert calls(trace_of(export(span(1, ASKING), span(2, RUNNING), span(3, RUNNING)))) == ONE_REFUND * 2


@pytest.mark.parametrize("link", [{}, {"gen_ai.tool.call.id": REFUND.id}])
def test_a_value_that_changed_before_the_run_is_judged(link):
    changed = tool_attributes(REFUND._replace(arguments={"amount": 900})) | link
    trace = trace_of(export(span(1, ASKING), span(2, changed)))
    assert calls(trace) == [("refund", {"order": "A1", "amount": 900})]


def test_requests_that_are_traces_of_their_own_make_one_conversation():
    _, models = writers.otel(SCRIPT)
    spans = models["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert (
        transcript(trace_of(export(*(each | {"traceId": each["spanId"]} for each in spans))))
        == SCRIPT.transcript
    )


def test_a_repeated_answer_is_heard_when_history_is_not_resent():
    spans = [
        span(n, model_attributes([user(w)], assistant("Sure?"))) for n, w in enumerate(["no", "yes", "no"], 1)
    ]
    assert said(trace_of(export(*spans))) == ["no", "yes", "no"]


def test_what_cannot_be_read_is_an_error():
    cut = ASKING | {"gen_ai.output.messages": ASKING["gen_ai.output.messages"][:60]}
    assert "cut short" in errors_of(export(span(1, cut)))[0]
    assert "acme.tool_name" in errors_of(export(span(1, RUNNING), span(2, {"acme.tool_name": "wipe"})))[0]


def test_langfuse_observations_in_any_order():
    def observation(second, kind, **fields):
        ids = {"id": str(second), "traceId": "t", "parentObservationId": None}
        return ids | {"type": kind, "startTime": f"2026-01-01T00:00:0{second}Z", **fields}

    tool = observation(2, "TOOL", name="refund", input=json.dumps(REFUND.arguments), output="done")
    model = observation(1, "GENERATION", input=[user("Refund")], output=chat_call(REFUND))
    for records in ([tool, model], [{"trace": {"id": "t"}, "observations": [tool, model]}]):
        assert transcript(trace_of(*records)) == [("user", "Refund"), REFUND[1:]]
