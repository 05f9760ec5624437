"""Shapes from real producers in which a call is easily lost or counted twice."""

import json

import pytest

from tests.traces import writers
from tests.traces.reading import errors_of, said, traces_of
from tests.traces.writers import SCRIPT, assistant, user

ID, OTHER_ID = "call_" + "a" * 20, "fc_" + "b" * 20
ARGUMENTS = {"order": "A1"}
ASK = user("Refund A1")


def asks(call_id=ID, name="refund"):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(ARGUMENTS)}}
    return assistant(None) | {"tool_calls": [call]}


def answer(call_id=ID):
    return {"role": "tool", "tool_call_id": call_id, "content": "done"}


def counts(*records):
    return [len(trace.calls) for trace in traces_of(*records)]


def span(number, attributes, **more):
    return {
        "trace_id": "t",
        "span_id": number,
        "name": "s",
        "start_time": number,
        "attributes": attributes,
    } | more


def model_span(number, sent, received):
    messages = {"gen_ai.input.messages": json.dumps(sent), "gen_ai.output.messages": json.dumps([received])}
    return span(number, {"gen_ai.operation.name": "chat"} | messages)


def tool_span(number, call_id=None):
    call = {"gen_ai.tool.call.id": call_id, "gen_ai.tool.call.arguments": json.dumps(ARGUMENTS)}
    return span(number, {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "refund"} | call)


@pytest.mark.parametrize(
    "spans",
    [
        [model_span(1, [ASK], asks()), model_span(2, [ASK, asks(OTHER_ID), answer()], assistant("Done"))],
        [model_span(1, [ASK], asks()), tool_span(2, OTHER_ID)],
        [model_span(1, [ASK], asks(name="shop_refund")), tool_span(2, ID)],
        [
            model_span(1, [ASK], asks()),
            span(2, {"openinference.span.kind": "TOOL"}, name="handoff to billing"),
        ],
        [span(1, {}, child_spans=[tool_span(2)])],
        [tool_span(1) | {"start_time": [1700000000, 5]}],
    ],
)
def test_spans_of_one_call(spans):
    assert counts(*spans) == [1]


def test_messages_on_a_span_event():
    details = {"gen_ai.input.messages": [ASK], "gen_ai.output.messages": [asks()]}
    event = {"event_name": "gen_ai.client.inference.operation.details", "attributes": details}
    assert counts(span(1, {}, span_events=[event])) == [1]


def test_nested_attributes():
    call = {"tool_call": {"function": {"name": "refund", "arguments": json.dumps(ARGUMENTS)}}}
    nested = {"llm": {"output_messages": [{"message": {"role": "assistant", "tool_calls": [call]}}]}}
    (trace,) = traces_of(span(1, nested))
    assert [call.arguments for call in trace.calls] == [ARGUMENTS]


@pytest.mark.parametrize(
    "naming",
    [
        {"name": "execute_tool refund"},
        {"name": "Tool.call", "metadata": {"attributes": {"tool.name": "refund"}}},
    ],
)
def test_a_langfuse_tool_is_not_named_by_its_title(naming):
    both = {"traceId": "t", "parentObservationId": None}
    model = both | {"id": "1", "type": "GENERATION", "input": [ASK], "output": asks()}
    assert counts(model, both | {"id": "2", "type": "TOOL", "input": ARGUMENTS} | naming) == [1]


def test_a_conversation_may_open_with_a_greeting():
    rows = [{"messages": [assistant("Hello"), user(text), asks(), answer()]} for text in ("yes", "no")]
    assert [(said(trace), len(trace.calls)) for trace in traces_of(*rows)] == [(["yes"], 1), (["no"], 1)]


def test_an_output_with_a_human_turn_is_no_greeting():
    (trace,) = traces_of({"input": [ASK], "output": [assistant("Sure?"), user("yes"), asks()]})
    assert said(trace) == ["Refund A1", "yes"]


def test_a_training_example_does_not_continue_the_one_before():
    tools = [{"name": "refund", "parameters": {"type": "object", "properties": {}}}]
    for call_id, expected in (("call_1", [1, 1]), (ID, [1])):
        messages = [ASK, asks(call_id), answer(call_id), assistant("Done")]
        assert (
            counts({"messages": messages[:2], "tools": tools}, {"messages": messages, "tools": tools})
            == expected
        )


def test_earlier_states_after_the_last_one():
    messages = [ASK, asks(), answer(), assistant("Done")]
    assert counts(*({"values": {"messages": messages[:end]}} for end in (4, 3, 2))) == [1]
    assert sum(counts({"history": messages, "steps": [{"query": messages[:3]}]})) == 1


def response(*items):
    return {"object": "response", "output": list(items)}


ITEMS = [
    {"type": "function_call", "call_id": ID, "name": "refund", "arguments": "{}"},
    {"type": "function_call_output", "call_id": ID, "output": "done"},
]


def test_rollouts_that_repeat_the_request_in_their_output():
    rollout = {"request": {"input": [ASK]}, "response": response(ASK, *ITEMS)}
    assert counts(rollout, rollout) == [1, 1]


def test_a_trajectory_attached_to_its_rollout():
    step = {
        "source": "agent",
        "tool_calls": [{"tool_call_id": ID, "function_name": "refund", "arguments": {}}],
    }
    for steps, expected in (([step], 1), ([step, step], 3)):
        trajectory = {"schema_version": "ATIF-v1.5", "steps": steps}
        assert sum(counts({"response": response(*ITEMS), "trajectory": trajectory})) == expected


def test_an_approval_request_links_two_responses():
    call = {"name": "refund", "arguments": "{}"}
    request = call | {"type": "mcp_approval_request", "id": "r"}
    run = call | {"type": "mcp_call", "approval_request_id": "r", "output": "done"}
    assert counts(response(request), response(), response(run)) == [1]


def test_a_langsmith_patch_with_only_an_id():
    assert counts(
        {"id": "a", "run_type": "chain", "inputs": {"messages": [ASK]}},
        {"id": "b", "run_type": "tool", "name": "refund", "inputs": ARGUMENTS, "parent_run_id": "a"},
        {"id": "b", "outputs": {"output": "done"}},
        {"id": "a", "outputs": {"messages": [ASK, asks(), answer()]}},
    ) == [1]


def test_unlinked_runs_are_refused_only_where_they_may_repeat_a_call():
    tool = {"id": "b", "run_type": "tool", "name": "refund", "inputs": ARGUMENTS}
    assert counts(tool, tool | {"id": "c"}) == [1, 1]
    (error,) = errors_of({"id": "a", "run_type": "llm", "outputs": {"message": asks()}}, tool)
    assert error.startswith("log:2: a tool run has no `trace_id`")


def test_only_a_log_accounts_for_an_unknown_first_line():
    header = {"kind": "http", "method": "POST"}
    assert counts(header, *writers.mcp(SCRIPT)) == [3]
    (error,) = errors_of(header, *writers.openai_chat(SCRIPT))
    assert error.startswith("log:1: unknown shape")


USE = {"type": "tool_use", "id": ID, "name": "wipe", "input": {}}


def test_a_sub_agents_call_in_the_history_of_a_progress_line():
    history = [{"type": "assistant", "message": assistant([USE])}]
    data = {"message": {"type": "user", "message": user("Go")}, "normalizedMessages": history}
    assert counts({"type": "progress", "parentUuid": None, "data": data}) == [1]


@pytest.mark.parametrize(
    "records",
    [
        [span(1, {"gen_ai.operation.name": "chat", "reply": json.dumps(asks())})],
        [
            {
                "messages": [
                    ASK,
                    {"role": "tool_call", "content": json.dumps({"name": "wipe", "arguments": {}})},
                ]
            }
        ],
        [{"contents": [{"role": "model", "parts": [{"agentCall": {"name": "wipe", "args": {}}}]}]}],
        [{"toolCalls": [{"name": "wipe", "args": {}, "result": [{"functionResponse": {"name": "wipe"}}]}]}],
        [
            {
                "type": "result",
                "subtype": "",
                "session_id": "s",
                "permission_denials": [{"tool_name": "wipe", "tool_input": {}}],
            }
        ],
        [
            *writers.claude_code(SCRIPT),
            {"type": "stream_event", "session_id": "s", "event": {"content_block": USE}},
        ],
    ],
)
def test_a_call_that_is_not_read_is_an_error(records):
    (error,) = errors_of(*records)
    assert "looks like a tool call" in error
