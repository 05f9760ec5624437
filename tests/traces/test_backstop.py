"""A log that shows a call which no reader found is refused, and an ordinary one is not."""

import json

import pytest

from tests.traces import writers
from tests.traces.formats import FORMAT_OF
from tests.traces.reading import calls, errors_of, trace_of, traces_of
from tests.traces.writers import SCRIPT, Step, assistant, chat_call, chat_result, user

LOOKUP, _, REFUND = SCRIPT.steps
ASK, DONE = user("Tidy up"), assistant("Done")
SYSTEM = {"role": "system", "content": "Be brief."}


def row(*messages, **more):
    return {"id": "t", "messages": list(messages), **more}


def the_error(*records):
    (error,) = errors_of(*records)
    return error


# A result with no call.


@pytest.mark.parametrize(
    "result",
    [
        chat_result(REFUND),
        {"role": "tool", "content": "done"},
        {"role": "observation", "content": "done"},
        user([writers.tool_result(REFUND)]),
        {"type": "function_call_output", "call_id": "c", "output": "done"},
        {"role": "user", "parts": [{"functionResponse": {"name": "refund", "response": {}}}]},
        {"type": "tool", "tool_call_id": "c", "content": "done"},
        {"sender": "runtime", "toolUseId": "c", "output": "done"},
        chat_result(LOOKUP._replace(result="another call's, under an id that was used before")),
        user("<tool_response>done</tool_response>"),
    ],
)
def test_a_result_without_a_call_is_refused(result):
    error = the_error(row(ASK, chat_call(LOOKUP), chat_result(LOOKUP), assistant("Next"), result, DONE))
    assert error.startswith("log:1: a tool result")
    assert "has no call" in error


def test_a_result_right_after_the_request_is_refused():
    assert "has no call" in the_error(row(ASK, chat_result(LOOKUP), DONE))


def test_the_error_names_the_line_of_the_result():
    assert the_error(ASK, DONE, ASK, chat_result(LOOKUP), DONE).startswith("log:4: ")


def test_a_later_request_shows_a_call_that_the_reply_before_it_lacked():
    first, second, *_ = writers.openai_responses(SCRIPT)
    first["response"]["output"] = [assistant("Looking")]
    assert the_error(first, second).startswith("log:2: a tool result has no call")


@pytest.mark.parametrize("prompt", [[], [SYSTEM]])
def test_a_log_may_open_with_the_results_of_earlier_calls(prompt):
    earlier = [chat_result(LOOKUP), {"role": "tool", "content": "ok"}]
    trace = trace_of(row(*prompt, *earlier, chat_call(REFUND), chat_result(REFUND), DONE))
    assert (trace.orphan_results, len(trace.calls)) == (2, 1)


def test_a_chain_of_responses_may_start_in_the_middle():
    trace = trace_of(*writers.openai_responses(SCRIPT)[1:])
    assert (trace.orphan_results, len(trace.calls)) == (1, 2)


def test_a_rows_history_may_be_trimmed_anywhere():
    history = [ASK, chat_result(LOOKUP), DONE, user([{"type": "widget"}]), chat_result(REFUND)]
    assert trace_of({"context": {"messages": history}, "candidate": {}}).orphan_results == 2


@pytest.mark.parametrize("write", FORMAT_OF, ids=lambda write: write.__name__)
def test_a_whole_log_has_no_trimmed_history(write):
    assert trace_of(*write(SCRIPT)).orphan_results == 0


def test_a_result_may_be_repeated_or_be_alone_in_having_the_id():
    progress = chat_result(LOOKUP._replace(result="working"))
    assert trace_of(row(ASK, chat_call(LOOKUP), progress, chat_result(LOOKUP), DONE)).orphan_results == 0
    nameless = assistant(None) | {"tool_calls": [{"name": "lookup", "arguments": {}}]}
    assert trace_of(row(ASK, nameless, chat_result(LOOKUP), DONE)).calls[0].result == "paid"


@pytest.mark.parametrize(
    ("call_id", "between"),
    [
        ("call_0", [ASK]),
        ("call_0", [assistant("")]),
        ("call_0", [ASK, assistant(None)]),
        ("call_" + "a" * 24, [ASK, assistant(None)]),
    ],
)
def test_an_id_that_is_used_again_does_not_stand_for_a_lost_call(call_id, between):
    step = Step(call_id, "lookup", {}, "paid")
    start = [ASK, chat_call(step), chat_result(step), *between]
    assert "has no call" in the_error(row(*start, chat_result(step._replace(result="deleted")), DONE))
    assert len(trace_of(row(*start, chat_result(step), DONE)).calls) == 1


@pytest.mark.parametrize("between", [ASK, DONE])
def test_a_slow_tool_may_report_again_later_under_a_long_id(between):
    step = Step("call_" + "a" * 24, "export", {}, "started")
    late = chat_result(step._replace(result="finished"))
    assert len(trace_of(row(ASK, chat_call(step), chat_result(step), between, late, DONE)).calls) == 1


def test_the_output_of_open_interpreter_is_a_result():
    code = assistant("ls") | {"type": "code", "format": "shell"}
    output = {"role": "computer", "type": "console", "format": "output", "content": "a.py"}
    assert "has no call" in the_error(row(ASK, code, output, DONE))
    assert traces_of(row(ASK, code, {"role": "computer", "content": "Hello"}))


def test_a_definition_among_the_messages_is_no_result():
    tool = {"type": "function", "function": {"name": "lookup", "parameters": {"type": "object"}}}
    assert trace_of(row(ASK, {"role": "tool", "content": tool}, DONE)).tools[0].name == "lookup"


# A finish reason.


def chunk(delta, reason=None, reply="r"):
    return {"id": reply, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


CALL_DELTA = {"tool_calls": [{"index": 0, "id": "c", "function": {"name": "lookup", "arguments": "{}"}}]}


@pytest.mark.parametrize(
    "records",
    [
        [{"choices": [{"message": assistant(None), "finish_reason": "tool_calls"}]}],
        [{"choices": [{"text": "", "finish_reason": "function_call"}]}],
        [assistant([{"type": "text", "text": "On it"}]) | {"stop_reason": "tool_use", "usage": {}}],
        [{"output": {"message": assistant([{"text": "On it"}])}, "stopReason": "tool_use"}],
        [row(ASK, {"type": "ai", "content": "", "response_metadata": {"finish_reason": "tool_calls"}})],
        [row(ASK, DONE, finishReason="tool-calls")],
        [row(ASK, DONE, details={"finish_reasons": ["tool_call"]})],
        [row(ASK, chat_call(LOOKUP), chat_result(LOOKUP), assistant(None) | {"finish_reason": "tool_calls"})],
        [chunk({"content": "On it"}), chunk({}, "tool_calls")],
        [chunk(CALL_DELTA), chunk({}, "tool_calls"), chunk({}, "tool_calls", reply="next")],
        [{"type": "message_delta", "delta": {"stop_reason": "tool_use"}}],
        [{"messageStop": {"stopReason": "tool_use"}}],
    ],
)
def test_a_finish_reason_without_its_call_is_refused(records):
    assert "a finish reason announces tool calls" in the_error(*records)


@pytest.mark.parametrize(
    "records",
    [
        [chunk(CALL_DELTA), chunk({}, "tool_calls"), chunk({}, "tool_calls")],
        [row(ASK, chat_call(LOOKUP), details={"finish_reason": "tool_calls"})],
        [
            ASK,
            *(
                assistant([part]) | {"stop_reason": "tool_use"}
                for part in ("On it", writers.tool_use(LOOKUP))
            ),
        ],
    ],
)
def test_a_finish_reason_may_come_twice_apart_or_before_its_call(records):
    assert len(trace_of(*records).calls) == 1


# Spans, parts and items.


@pytest.mark.parametrize(
    "span",
    [
        {"kind": "TOOL", "name": "wipe", "start_time": 1},
        {"span_kind": "tool", "name": "wipe", "inputs": "/"},
        {"name": "wipe", "meta": {"span.kind": "tool"}},
        {"name": "step 2", "tags": {"acme.tool.name": "wipe"}},
        {"event_type": "tool_start", "tool": "wipe", "duration_ms": 3},
    ],
)
def test_a_tool_span_of_an_unknown_tracer_is_refused_unless_its_call_was_read(span):
    assert "is a tool's span" in the_error(row(ASK, DONE, timeline=[span]))
    assert traces_of(row(ASK, chat_call(LOOKUP._replace(name="wipe")), timeline=[span]))


@pytest.mark.parametrize(
    "part",
    [{"type": kind, "what": "rm -rf /"} for kind in ("shell_run", "file_change", "text_editor", "x", "input")]
    + [{"runShell": {"what": "rm -rf /"}}],
)
def test_a_part_or_item_of_an_unknown_type_is_refused(part):
    response = {"id": "r", "object": "response", "output": [part]}
    for records in ([row(ASK, assistant([part]))], [row(ASK, part, DONE)], [response]):
        assert "is neither text nor media" in the_error(*records)


@pytest.mark.parametrize(
    "part",
    [
        {"type": kind}
        for kind in "image image_url input_image input_audio output_audio input_file file video_url document"
        " thinking redacted_thinking reasoning reasoning_content reasoning.encrypted summary_text text-plain"
        " search_result container_upload compaction resource_link ImageContent source-url step-start".split()
    ]
    + [
        {key: {"a": 1}}
        for key in ("inlineData", "file_data", "reasoningContent", "cachePoint", "guardContent")
    ],
)
def test_text_and_media_are_no_calls(part):
    assert trace_of(row(user([part]), assistant([part]))).calls == []


@pytest.mark.parametrize(
    "beside",
    [
        {"steps": [{"tool": "lookup", "result": "paid"}]},
        {"metadata": {"toolsUsed": [{"name": "lookup", "output": "paid"}]}},
        {"actions": [{"type": "shell", "command": "A1", "exit_code": 0}]},
        {"recipient": "functions.lookup"},
        {"recipient": "lookup", "channel": "commentary"},
    ],
)
def test_a_call_beside_the_text_of_a_reply_is_refused_unless_it_was_read(beside):
    assert "looks like a tool call" in the_error(row(ASK, DONE | beside))
    assert errors_of(row(ASK, chat_call(Step("c", "other", {}, "")), DONE | beside))
    assert traces_of(row(ASK, chat_call(LOOKUP), chat_result(LOOKUP), DONE | beside))


def test_a_rows_own_steps_count_if_they_name_a_tool():
    assert errors_of(row(ASK, DONE, steps=[{"tool": "lookup", "result": "paid"}]))
    assert traces_of(row(ASK, DONE, steps=[{"type": "setup", "command": "make", "exit_code": 0}]))


@pytest.mark.parametrize(
    "beside",
    [
        {"steps": [{"tool": "lookup", "result": None}, {"command": "ls"}, {"name": "plan", "output": "x"}]},
        {"tools": [{"name": "lookup", "output": "string"}]},
        {"lint": {"tool": "ruff", "result": "clean"}},
        {"recipient": "all", "channel": "commentary"},
        {"recipient": "user_proxy"},
        {"recipient": "jo.doe", "channel": "chat"},
    ],
)
def test_plans_and_addressees_are_no_calls(beside):
    assert trace_of(row(ASK, DONE | beside)).calls == []


def test_a_structured_answer_is_no_part():
    assert trace_of(row(ASK, assistant({"type": "invoice", "total": {"eur": 3}}))).calls == []


@pytest.mark.parametrize(
    "part", [{"type": "badge", "id": "call_0"}, {"type": "use", "name": "lookup", "args": {"order": "A1"}}]
)
def test_an_unknown_part_may_repeat_a_call_of_its_message(part):
    assert len(trace_of(row(ASK, chat_call(LOOKUP) | {"content": [part]})).calls) == 1


# Printed objects.

PRINTED = [
    "ChatCompletionMessage(content=None, tool_calls=[ChatCompletionMessageToolCall(id='call_0', "
    "function=Function(arguments='{\"order\": \"A1\"}', name='lookup'), type='function')])",
    "[TextBlock(text='On it', type='text'), ToolUseBlock(id='call_0', input={'order': 'A1'}, name='lookup')]",
    "content='' name=None tool_calls=[{'name': 'lookup', 'args': {'order': 'A1'}, 'id': 'call_0'}]",
    "ModelResponse(parts=[ToolCallPart(tool_name='lookup', args={'order': 'A1'})])",
    "parts=[Part(\n  function_call=FunctionCall(\n    args={'order': 'A1'},\n    name='lookup'\n  )\n)]",
    repr(chat_call(LOOKUP)),
    "tool='lookup' tool_input={'order': 'A1'} log='Invoking'",
    "[(ToolAgentAction(tool='lookup', tool_input={'order': 'A1'}, log=''), 'paid')]",
    'role: "model"\nparts {\n  function_call {\n    name: "lookup"\n    args { string_value: "A1" }\n  }\n}',
    'parts {\n  function_call {\n    name: "lookup"\n    args { string_value: "A1" }\n  }\n}',
    "Part(\n  call=FunctionCall(\n    args={'order': 'A1'},\n    name='lookup'\n  )\n)",
]


@pytest.mark.parametrize("text", PRINTED)
def test_a_printed_object_is_refused_unless_its_call_was_read(text):
    for record in (
        row(ASK, text),
        row(ASK, assistant(text)),
        row(ASK, reply=text),
        row(ASK, DONE | {"raw": text}),
    ):
        assert "an SDK object was printed as text" in the_error(record)
    assert traces_of(row(ASK, chat_call(LOOKUP), reply=text))
    assert errors_of(row(ASK, chat_call(Step("other", "lookup", {"order": "B2"}, "")), reply=text))


@pytest.mark.parametrize(
    "text",
    [
        "[ToolUseBlock(id='call_0', name='lookup'), ToolUseBlock(id='call_1', name='lookup')]",
        "[AgentAction(tool='lookup', tool_input='A1'), AgentAction(tool='wipe', tool_input='A1')]",
    ],
)
def test_one_call_does_not_explain_two_that_were_printed(text):
    assert "printed as text" in the_error(row(ASK, chat_call(LOOKUP), reply=text))


@pytest.mark.parametrize("text", ["<sdk.types.Message object at 0x7f3a>", "[object Object]"])
def test_a_message_that_was_printed_without_its_fields_is_refused(text):
    assert "printed as text" in the_error(row(ASK, text, DONE))


def test_talk_about_objects_and_objects_without_calls_pass():
    result = chat_result(LOOKUP._replace(result=PRINTED[0].replace("lookup", "other")))
    reply = assistant(f"You get `{PRINTED[1]}` back.")
    assert traces_of(row(user(PRINTED[1]), chat_call(LOOKUP), result, reply))
    assert traces_of(row(ASK, DONE, reply="ChatCompletionMessage(content='Done', tool_calls=None)"))


def test_a_message_that_was_saved_as_json_text_is_read():
    assert calls(trace_of(row(ASK, json.dumps(chat_call(LOOKUP))))) == [LOOKUP[1:3]]


@pytest.mark.parametrize("reason", ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"])
def test_a_call_that_the_provider_dropped_is_refused(reason):
    candidate = {"content": {"role": "model", "parts": [{"text": "x"}]}, "finishReason": reason}
    assert "a finish reason announces" in the_error({"candidates": [candidate]})


def test_searches_that_the_usage_counts_need_a_call():
    def response(searches, *parts):
        usage = {"input_tokens": 1, "output_tokens": 1, "server_tool_use": {"web_search_requests": searches}}
        content = [*parts, {"type": "text", "text": "x"}]
        return {"id": "m", "type": "message", "role": "assistant", "content": content, "usage": usage}

    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "tides"}}
    assert "a search by the provider" in the_error(response(1))
    assert len(trace_of(response(1, search)).calls) == 1
    assert trace_of(response(0)).calls == []
