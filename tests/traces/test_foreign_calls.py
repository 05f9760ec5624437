"""Calls as producers without a reader write them: each is read or refused, and never passed over."""

import json

import pytest

from tests.traces.reading import calls, errors_of, trace_of
from tests.traces.test_recorders import aws_frame, encoded

ASK = {"role": "user", "content": "Cancel booking B7"}
DONE = {"role": "assistant", "content": "It is cancelled."}
ARGUMENTS = {"booking": "B7"}
TEXT = json.dumps(ARGUMENTS)
CALL = {"id": "c1", "type": "function", "function": {"name": "cancel", "arguments": TEXT}}
ASKS = {"role": "assistant", "content": None, "tool_calls": [CALL]}
INVOCATION = {"invocationInput": {"actionGroupInvocationInput": {"apiPath": "/cancel", "verb": "post"}}}


def branch(arguments):
    given = {"node_type": "Action Input", "description": arguments}
    return {"node_type": "Action", "description": "cancel", "children": [given]}


FIELDS = [
    {"tools_called": [{"name": "cancel", "input_parameters": ARGUMENTS}]},
    {"mcpToolsCalled": [{"name": "cancel"}]},
    {"path": {"tool_name_0": "cancel", "tool_args_0": ARGUMENTS}},
    {"apis": [{"api_name": "cancel", "param_dict": ARGUMENTS}]},
    {"log": [{"function_name": "cancel", "function_args": TEXT}]},
    {"log": [{"Name": "cancel", "Arguments": ARGUMENTS}]},
    {"log": [{"action": "cancel", "action_input": "B7"}]},
    {"log": [{"action": "cancel B7", "observation": "ok"}]},
    {"log": [{"type": "TOOL_CALL_START", "toolCallId": "c1", "toolCallName": "cancel"}]},
    {"log": [{"sessionUpdate": "tool_call", "toolCallId": "c1", "title": "Cancel B7"}]},
    {"log": [INVOCATION]},
    {"runs": {"ai_tool": [[{"json": ARGUMENTS}]]}},
    {"tree": branch(TEXT)},
]


@pytest.mark.parametrize("field", FIELDS)
def test_a_call_beside_the_messages_is_refused_unless_they_hold_it(field):
    for row in ({"messages": [ASK, DONE], **field}, {"messages": [ASK, DONE | field]}):
        assert "looks like a tool call" in errors_of({"id": "r", **row})[0]
    assert calls(trace_of({"id": "r", "messages": [ASK, ASKS], **field})) == [("cancel", ARGUMENTS)]


def test_an_abandoned_branch_is_refused_though_its_tool_was_called_again():
    assert "search tree" in errors_of({"id": "r", "messages": [ASK, ASKS], "tree": branch('{"a": 1}')})[0]


@pytest.mark.parametrize(
    "field",
    [
        {"expected_tools_called": [{"name": "cancel"}]},
        {"offered": [{"api_name": "cancel", "description": "Cancels", "parameters": {"booking": "str"}}]},
        {"offered": [{"api_name": "cancel", "parameters": {"properties": {}}}]},
        {"problem": {"function_name": "add", "inputs": [[1, 2]]}},
        {"review": {"action": "keep"}},
        {"connections": {"ai_tool": [[{"node": "Agent", "index": 0}]]}},
    ],
)
def test_what_only_names_a_tool_is_no_call(field):
    assert calls(trace_of({"id": "r", "messages": [ASK, DONE], **field})) == []


@pytest.mark.parametrize(
    "given",
    [{"input_parameters": ARGUMENTS}, {"toolArgs": ARGUMENTS}, {"params_as_json": TEXT}, {"inputs": TEXT}],
)
def test_arguments_under_a_rare_key_are_read(given):
    reply = ASKS | {"tool_calls": [{"name": "cancel", "input_tokens": 5, **given}]}
    assert calls(trace_of({"id": "r", "messages": [ASK, reply]})) == [("cancel", ARGUMENTS)]


def test_empty_arguments_under_the_usual_key_stand():
    row = {"id": "r", "candidate": {"tool_calls": [{"name": "ping", "arguments": {}, "raw_input": "ping"}]}}
    assert calls(trace_of(row)) == [("ping", {})]


def span(number, attributes, **more):
    ids = {"span_id": str(number), "trace_id": "t", "start_time": number}
    return {"name": "step", **ids, "attributes": attributes, **more}


CHAT = {"gen_ai.operation.name": "chat"}
TALK = span(1, CHAT | {"gen_ai.input.messages": [ASK], "gen_ai.output.messages": [DONE]})
RUN = span(3, {"gen_ai.tool.name": "cancel", "gen_ai.tool.call.arguments": TEXT})


@pytest.mark.parametrize(
    "other",
    [
        span(2, CHAT | {"gen_ai.response.tool_calls": json.dumps([CALL])}),
        span(2, CHAT | {"gen_ai.completion": [DONE], "llm.function_call": json.dumps(CALL["function"])}),
        span(2, {"app.reply": json.dumps(ASKS)}),
        span(2, CHAT | {"gen_ai.response.finish_reasons": ["tool_calls"]}),
        span(2, CHAT | {"llm.finish_reason": "tool_use"}),
        span(2, {"lk.function_tool.name": "cancel"}),
        span(2, {}, events=[{"name": "ran", "attributes": {"tool_name": "cancel"}}]),
        span(2, {}, name="tools/call cancel"),
    ],
)
def test_a_call_outside_the_conventions_is_refused_unless_a_tool_span_shows_it(other):
    assert "tool" in errors_of(TALK, other)[0]
    assert calls(trace_of(TALK, other, RUN)) == [("cancel", ARGUMENTS)]


def test_other_attributes_are_no_call():
    attributes = {"job": '{"name": "sync", "args": {"a": 1}}', "expected.tool_calls": json.dumps([CALL])}
    assert calls(trace_of(TALK, span(2, attributes | {"llm.finish_reason": "stop"}))) == []


@pytest.mark.parametrize(
    "attributes",
    [
        {"lmnr.span.type": "TOOL", "lmnr.span.input": TEXT, "lmnr.span.output": "ok"},
        {"genkit:metadata:subtype": "tool", "genkit:input": TEXT, "genkit:output": "ok"},
    ],
)
def test_a_tool_span_is_read_from_its_general_input(attributes):
    (call,) = trace_of(span(1, attributes, name="cancel")).calls
    assert (call.name, call.arguments, call.result) == ("cancel", ARGUMENTS, "ok")


def test_early_any_agent_spans_keep_the_arguments_on_the_model_span():
    asked = span(1, {"gen_ai.operation.name": "call_llm", "genai.output": json.dumps([CALL])})
    (call,) = trace_of(asked, span(2, {"gen_ai.tool.name": "cancel", "genai.output": "ok"})).calls
    assert (call.name, call.arguments, call.result) == ("cancel", ARGUMENTS, "ok")


@pytest.mark.parametrize(("answer", "cause"), [(b"Done.", "invocationInput"), (b'{"a', "cannot be read")])
def test_the_answer_of_a_bedrock_agent_does_not_hide_its_trace(answer, cause):
    stream = aws_frame("trace", INVOCATION) + aws_frame("chunk", {"bytes": encoded(answer)})
    request = {"method": "POST", "url": "https://example.test/agents/a/agentAliases/b/sessions/c/text"}
    content = {"encoding": "base64", "text": encoded(stream)}
    entry = {"request": request, "response": {"status": 200, "content": content}}
    assert cause in errors_of({"log": {"version": "1.2", "creator": {"name": "x"}, "entries": [entry]}})[0]


def test_a_count_of_searches_beside_the_messages_is_refused():
    def row(searches):
        return {
            "id": "r",
            "messages": [ASK, DONE],
            "usage": {"server_tool_use": {"web_search_requests": searches}},
        }

    assert "search" in errors_of(row(2))[0]
    assert not trace_of(row(0)).calls


def test_log_records_beside_a_batch_of_spans_are_refused():
    spans = {"resourceSpans": [{"scopeSpans": [{"spans": [{"spanId": "1", "name": "chat"}]}]}]}
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [{"body": {"stringValue": "tool_result"}}]}]}]}
    assert "`resourceLogs` is not read" in errors_of(spans | logs)[0]
