"""What AutoGen, LlamaIndex and smolagents record besides a plain run."""

from replaygate.model.trace import Usage
from tests.traces.formats import frameworks as write
from tests.traces.formats.frameworks import autogen_message, llama_message, smol_message, smol_step
from tests.traces.reading import calls, errors_of, said, trace_of, traces_of
from tests.traces.writers import SCRIPT, chat_call

LOOKUP, _, REFUND = SCRIPT.steps
ALL_CALLS = [(step.name, step.arguments) for step in SCRIPT.steps]
TASK = autogen_message("TextMessage", "Go", "user")


def test_autogen_keeps_failures_turns_agents_and_usage():
    usage = {"prompt_tokens": 10, "completion_tokens": 2}
    asked = list(map(write.autogen_call, (LOOKUP, REFUND)))
    results = [write.autogen_result(LOOKUP), write.autogen_result(REFUND, is_error=True)]
    trace = trace_of(
        TASK,
        autogen_message("ToolCallRequestEvent", asked, models_usage=usage),
        autogen_message("ToolCallExecutionEvent", results),
        autogen_message("TextMessage", "It failed", models_usage=usage),
    )
    assert [(call.error, call.turn, call.agent) for call in trace.calls] == [
        (False, 1, "clerk"),
        (True, 1, "clerk"),
    ]
    assert trace.usage == Usage(20, 4)


def test_autogen_summaries_alone_give_each_call():
    summary = write.autogen_events(LOOKUP)[-1]
    assert [call.result for call in trace_of([TASK, summary, summary]).calls] == ["paid", "paid"]


def test_autogen_handoff_repeats_no_call():
    context = write.autogen_agent_state(SCRIPT._replace(steps=[LOOKUP]))[0]["llm_context"]["messages"][1:3]
    handoff = autogen_message("HandoffMessage", "Over to you", target="billing", context=context)
    for events in (write.autogen_events(LOOKUP)[:2], []):
        assert [call.result for call in trace_of([TASK, *events, handoff]).calls] == ["paid"]


def test_another_autogen_agent_is_no_person():
    relayed = {"type": "UserMessage", "source": "critic", "content": "Go ahead"}
    assert said(trace_of([TASK, relayed, autogen_message("TextMessage", "Go ahead", "critic")])) == ["Go"]


def test_autogen_calls_that_only_an_agents_context_has_count():
    (state,) = write.autogen_team_state(SCRIPT)
    state["agent_states"]["manager"]["message_thread"] = [TASK]
    assert calls(trace_of(state)) == ALL_CALLS


def test_autogen_code_blocks_are_calls():
    block = {"code": "rm -r build", "language": "sh"}
    generated = autogen_message("CodeGenerationEvent", "Cleaning", code_blocks=[block])
    executed = autogen_message("CodeExecutionEvent", None, result={"exit_code": 1, "output": "denied"})
    trace = trace_of([TASK, generated, executed])
    assert (calls(trace), trace.calls[0].error) == ([("code_execution", block)], True)
    assert errors_of([TASK, autogen_message("TextMessage", "Cleaning"), executed])


def test_an_unknown_autogen_message_that_holds_a_call_is_an_error():
    assert errors_of([TASK, autogen_message("PlanEvent", {"name": "refund", "arguments": "{}"})])


def test_llamaindex_calls_may_be_only_in_the_providers_fields():
    asked = llama_message("assistant", "", tool_calls=chat_call(LOOKUP)["tool_calls"])
    trace = trace_of(
        [llama_message("user", "Go"), asked, llama_message("tool", "paid", tool_call_id=LOOKUP.id)]
    )
    assert [(call.name, call.result) for call in trace.calls] == [("lookup", "paid")]


def test_each_key_of_a_chat_store_is_a_conversation():
    store = dict.fromkeys(["a", "b"], write.llama_messages(SCRIPT))
    traces = traces_of({"chat_store": {"store": store, "class_name": "SimpleChatStore"}})
    assert [(trace.id, calls(trace)) for trace in traces] == [("a", ALL_CALLS), ("b", ALL_CALLS)]


def test_a_llamaindex_runs_last_output_has_all_its_calls():
    trace = trace_of({"id": "case", "result": write.llamaindex_events(SCRIPT)[-1]})
    assert (calls(trace), [call.turn for call in trace.calls]) == (ALL_CALLS, [1, 2, 3])


def test_llamaindex_results_alone_give_each_call():
    trace = trace_of(write.llama_tool_result(LOOKUP), write.llama_tool_result(LOOKUP, is_error=True))
    assert [call.error for call in trace.calls] == [False, True]


def test_llamaindex_parts_that_may_hide_a_call_are_errors():
    assert (
        "unknown type" in errors_of([llama_message("assistant", "") | {"blocks": [{"block_type": "act"}]}])[0]
    )
    assert "AgentStream" in errors_of(*write.llamaindex_events(SCRIPT)[:2])[0]


def test_a_failed_smolagents_step_has_its_calls_only_in_the_reply():
    reply = {
        "role": "assistant",
        "tool_calls": chat_call(LOOKUP)["tool_calls"] + chat_call(REFUND)["tool_calls"],
    }
    error = {"type": "AgentToolExecutionError", "message": "Error executing tool 'refund'"}
    usage = {"input_tokens": 8, "output_tokens": 1}
    trace = trace_of([smol_step([], None, model_output_message=reply, error=error, token_usage=usage)])
    assert [(call.name, call.error, call.turn) for call in trace.calls] == [
        ("lookup", False, 1),
        ("refund", True, 1),
    ]
    assert trace.usage == Usage(8, 1)


def test_a_code_agents_step_is_one_call_and_its_prompt_has_the_task():
    asked = {"id": "call_1", "function": {"name": "python_interpreter", "arguments": "print(1)"}}
    trace = trace_of(smol_step([asked], "1", model_input_messages=[smol_message("user", "New task:\nCount")]))
    assert (said(trace), calls(trace)) == (["Count"], [("python_interpreter", {"code": "print(1)"})])


def test_smolagents_results_without_their_calls_are_errors():
    assert "not the call" in errors_of([smol_step([], "refunded")])[0]
    failure = smol_message("tool-response", "Error:\nError executing tool 'refund'")
    assert "save the steps" in errors_of([smol_message("user", "Go"), failure])[0]


def test_autogen_calls_that_are_wrapped_in_an_object_are_an_error():
    content = {"calls": [write.autogen_call(LOOKUP)]}
    assert errors_of([TASK, {"type": "AssistantMessage", "source": "clerk", "content": content}])
