"""What the OpenAI Agents SDK, MLflow, Phoenix, Langfuse and OpenTelemetry record besides a plain run."""

import json

import pytest

from replaygate.model.trace import Usage
from tests.traces.formats.tracers import agents_span, agents_spans, mlflow_span, phoenix_rows
from tests.traces.reading import calls, consents, errors_of, said, trace_of, traces_of
from tests.traces.writers import SCRIPT, assistant, chat_call, user

LOOKUP = SCRIPT.steps[0]
ORDER = {"order": "A1"}


def function(n, name="refund", parent=None, **more):
    return agents_span(
        n, "function", parent, **{"name": name, "input": json.dumps(ORDER), "output": "ok"} | more
    )


def otel_span(n, attributes, parent=None, **more):
    ids = {"spanId": f"s{n}", "parentSpanId": parent and f"s{parent}", "traceId": "t", "startTimeUnixNano": n}
    return ids | {"name": "step", "attributes": attributes} | more


def test_calls_have_their_turn_and_agent():
    trace = trace_of(*agents_spans(SCRIPT))
    assert [(call.turn, call.agent) for call in trace.calls] == [(1, "clerk"), (2, "clerk"), (3, "clerk")]


def test_response_spans_without_content_still_give_turns_and_usage():
    usage = {"input_tokens": 10, "output_tokens": 2}
    first, second = (agents_span(n, "response", response_id="r", usage=usage) for n in (1, 4))
    failed = function(5, error={"message": "Error running tool"}, mcp_data={"server": "shop"})
    trace = trace_of({"data": [first, function(2, "lookup"), function(3, "search"), second, failed]})
    assert [(call.turn, call.error, call.server) for call in trace.calls] == [
        (1, False, None),
        (1, False, None),
        (2, True, "shop"),
    ]
    assert trace.usage == Usage(20, 4)


def test_a_response_that_the_processor_added_shows_hosted_calls():
    search = {"type": "web_search_call", "id": "ws", "action": {"type": "search", "query": "A1"}}
    trace = trace_of(
        agents_span(1, "response", _input="Find A1", _response={"object": "response", "output": [search]})
    )
    assert (said(trace), [call.name for call in trace.calls]) == (["Find A1"], ["web_search_call"])


def test_javascript_gives_the_whole_completion_as_output():
    completion = {
        "choices": [{"message": chat_call(LOOKUP)}],
        "usage": {"prompt_tokens": 7, "completion_tokens": 1},
    }
    trace = trace_of(
        agents_span(1, "generation", input=[user("Go")], output=[completion]), function(2, "lookup")
    )
    assert (calls(trace), trace.usage) == ([("lookup", ORDER)], Usage(7, 1))


@pytest.mark.parametrize("hidden", [None, ""])
def test_hidden_arguments_are_not_taken_for_none(hidden):
    assert trace_of(function(1, input=hidden, output=hidden)).calls[0].malformed


def test_a_call_that_paused_for_approval_counts_once():
    rejected = {"message": "No", "data": {"error": "Tool execution for c1 was manually rejected by user."}}
    paused = function(1, parent=8, output=None)
    assert consents(trace_of(paused, function(2, parent=9))) == [None]
    trace = trace_of(paused, function(2, parent=9, output=None, error=rejected))
    assert [(call.consent, call.error) for call in trace.calls] == [("refused", False)]


def test_a_tool_that_returns_nothing_counts_each_time():
    spans = [
        function(1, parent=8, output=None),
        agents_span(2, "response"),
        function(3, parent=9, output=None),
    ]
    assert consents(trace_of(*spans)) == [None, None]


def test_a_handoff_is_a_call_once():
    handoff = agents_span(2, "handoff", from_agent="Triage", to_agent="Billing desk")
    assert calls(trace_of(agents_span(1, "response"), handoff)) == [("transfer_to_billing_desk", {})]
    asked = chat_call(LOOKUP._replace(name="escalate", arguments={}))
    assert calls(trace_of(agents_span(1, "generation", output=[asked]), handoff)) == [("escalate", {})]


def test_traces_of_one_group_are_one_conversation():
    spans = [function(n, trace=f"trace_{n}") for n in (1, 2, 3)]
    groups = [
        {"object": "trace", "id": f"trace_{n}", "workflow_name": "w", "group_id": "chat"} for n in (1, 2)
    ]
    assert [(each.id, len(each.calls)) for each in traces_of(*spans, *groups)] == [
        ("chat", 2),
        ("trace_3", 1),
    ]


def test_a_span_that_may_hide_a_call_is_an_error():
    assert "unknown type" in errors_of(agents_span(1, "browser_action"))[0]
    assert errors_of(agents_span(1, "custom", name="run", data={"tool": "shell", "args": {"cmd": "ls"}}))


def test_mlflow_sessions_failures_agents_and_usage():
    def trace(n):
        usage = {"mlflow.chat.tokenUsage": {"input_tokens": 5, "output_tokens": 1}}
        spans = [
            mlflow_span(n, "AGENT", "clerk", {}, {}, **usage),
            mlflow_span(n + 1, "LLM", "chat", "Go", "Sure", n, **usage),
            mlflow_span(n + 2, "TOOL", "refund", ORDER, None, n) | {"status": {"code": "STATUS_CODE_ERROR"}},
        ]
        for span in spans:
            span["attributes"]["mlflow.traceRequestId"] = f'"tr-{n}"'
        info = {
            "request_id": f"tr-{n}",
            "experiment_id": "0",
            "request_metadata": {"mlflow.trace.session": "chat"},
        }
        return {"info": info, "data": {"spans": spans}}

    read = trace_of(trace(1), trace(4))
    assert (read.id, read.usage) == ("chat", Usage(10, 2))
    assert [(call.error, call.agent) for call in read.calls] == [(True, "clerk")] * 2


@pytest.mark.parametrize(
    ("title", "inputs", "more"),
    [
        ("FunctionTool.call", {"kwargs": ORDER}, {"name": "lookup"}),
        ("Tool.run", {"message": {"part_kind": "tool-call", "tool_name": "lookup", "args": ORDER}}, {}),
        ("MCPServerStdio.call_tool", {"name": "lookup", "tool_args": ORDER}, {}),
        ("lookup_2", ORDER, {"mlflow.spanFunctionName": "lookup"}),
        ("lookup", str(ORDER), {}),
    ],
)
def test_mlflow_integrations_name_a_tool_in_their_own_ways(title, inputs, more):
    assert calls(trace_of(mlflow_span(1, "TOOL", title, inputs, "ok", **more))) == [("lookup", ORDER)]


def test_listing_an_mcp_servers_tools_is_no_call():
    listing = mlflow_span(1, "TOOL", "MCPServerStdio.list_tools", {}, [])
    assert calls(trace_of(listing, mlflow_span(2, "TOOL", "lookup", ORDER, "ok"))) == [("lookup", ORDER)]


def test_mlflow_numbers_spans_of_one_name():
    model = mlflow_span(1, "LLM", "chat", [user("Go")], chat_call(LOOKUP))
    tools = [mlflow_span(n, "TOOL", name, ORDER, "ok") for n, name in ((2, "lookup_1"), (3, "step_2"))]
    assert calls(trace_of(model, *tools)) == [("lookup", ORDER), ("step_2", ORDER)]


def test_mlflow_traces_without_spans_are_an_error():
    assert "include_spans" in errors_of({"trace_id": "tr-1", "trace_metadata": {}, "spans": []})[0]


def test_phoenix_counts_are_floats_and_a_langchain_result_is_wrapped():
    rows = phoenix_rows(SCRIPT._replace(steps=[LOOKUP]))
    rows[0] |= {"attributes.llm.token_count.prompt": 30.0, "attributes.llm.token_count.completion": 4.0}
    message = {
        "type": "tool",
        "data": {"content": "no such order", "tool_call_id": "call_0", "status": "error"},
    }
    rows[1]["attributes.output.value"] = json.dumps(message)
    trace = trace_of(rows)
    assert (trace.usage, [(call.result, call.error) for call in trace.calls]) == (
        Usage(30, 4),
        [("no such order", True)],
    )


@pytest.mark.parametrize("kind", ["TOOL", "SPAN"])
@pytest.mark.parametrize("key", ["ai.toolCall.name", "gen_ai.tool.name", "tool.name"])
def test_langfuse_names_a_tool_by_its_attribute(kind, key):
    row = {
        "id": "o",
        "traceId": "t",
        "parentObservationId": None,
        "type": kind,
        "name": "step",
        "level": "ERROR",
    }
    for metadata in (json.dumps({"attributes": {key: "refund"}}), {f"attributes.{key}": "refund"}):
        trace = trace_of(row | {"input": ORDER, "output": "no", "metadata": metadata})
        assert (calls(trace), trace.calls[0].error) == ([("refund", ORDER)], True)


def test_any_tracers_label_makes_a_tool_span():
    span = otel_span(
        1, {"acme.span.type": "TOOL", "acme.tool_name": "refund", "input.value": json.dumps(ORDER)}
    )
    assert calls(trace_of(span)) == [("refund", ORDER)]


def test_a_server_side_call_counts_with_its_result():
    parts = [
        {
            "type": "server_tool_call",
            "id": "s",
            "name": "fetch",
            "server_tool_call": {"type": "f", "url": "u"},
        },
        {
            "type": "server_tool_call_response",
            "id": "s",
            "server_tool_call_response": {"type": "f", "page": "p"},
        },
    ]
    reply = json.dumps([{"role": "assistant", "parts": parts}])
    trace = trace_of(otel_span(1, {"gen_ai.operation.name": "chat", "gen_ai.output.messages": reply}))
    assert (calls(trace), trace.calls[0].result["page"]) == ([("fetch", {"url": "u"})], "p")


def test_nested_model_spans_count_their_tokens_once():
    model = {
        "gen_ai.operation.name": "chat",
        "gen_ai.usage.input_tokens": "9",
        "gen_ai.usage.output_tokens": 3,
    }
    reply = {"gen_ai.output.messages": json.dumps([assistant("Hi")])}
    for inner in (model, model | reply):
        assert trace_of(otel_span(1, model | reply), otel_span(2, inner, 1)).usage == Usage(9, 3)


@pytest.mark.parametrize(
    "resource",
    [
        {"scope_spans": [{"spans": [otel_span(1, {})]}]},
        {"scopeSpans": [{"items": [otel_span(1, {})]}]},
        {"scopeSpans": [{"spans": [{"span": otel_span(1, {})}]}]},
    ],
)
def test_spans_in_an_unknown_place_of_a_batch_are_an_error(resource):
    assert "expected" in errors_of({"resourceSpans": [resource]})[0]
