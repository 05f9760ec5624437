"""Failures, turns, agents, servers and usage, where a format records them."""

import pytest

from replaygate.model.trace import Usage
from tests.traces.reading import consents, trace_of
from tests.traces.writers import assistant, claude_line, codex_line, rpc, user


def tokens(sent, made):
    return {"input_tokens": sent, "output_tokens": made}


def use(call_id, name="pay", **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(call_id, **fields):
    return user([{"type": "tool_result", "tool_use_id": call_id, "content": "x"} | fields])


def details(trace, *fields):
    return [tuple(getattr(call, field) for field in fields) for call in trace.calls]


def anthropic_stream(failed):
    def reply(call_id):
        yield {"type": "message_start", "message": {"id": call_id, "content": [], "usage": tokens(10, 1)}}
        yield {"type": "content_block_start", "index": 0, "content_block": use(call_id)}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "usage": {"output_tokens": 3}}
        yield result(call_id, is_error=failed and call_id == "a")

    return [*reply("a"), *reply("b")]


def bedrock_stream(failed):
    def reply(call_id):
        status = "error" if failed and call_id == "a" else "success"
        yield {"messageStart": {"role": "assistant"}}
        yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": call_id, "name": "pay"}}}}
        yield {"contentBlockStart": {"start": {"toolResult": {"toolUseId": call_id, "status": status}}}}
        yield {"metadata": {"usage": {"inputTokens": 10, "outputTokens": 3}}}

    return [*reply("a"), *reply("b")]


def responses_stream(failed):
    def reply(call_id):
        item = {"type": "mcp_call", "id": call_id, "name": "pay", "error": failed and call_id == "a" and "no"}
        yield {"type": "response.output_item.done", "output_index": 0, "item": item}
        yield {"type": "response.completed", "response": {"output": [item], "usage": tokens(10, 3)}}

    return [*reply("a"), *reply("b")]


def vercel_stream(failed):
    def step(call_id):
        kind = "tool-error" if failed and call_id == "a" else "tool-result"
        yield {"type": "start-step"}
        yield {"type": "tool-call", "toolCallId": call_id, "toolName": "pay", "input": {}}
        yield {"type": kind, "toolCallId": call_id, "toolName": "pay", "input": {}}
        yield {"type": "finish-step", "usage": {"inputTokens": 10, "outputTokens": 3}}

    return [*step("a"), *step("b"), {"type": "finish", "usage": {"promptTokens": 20, "completionTokens": 6}}]


def vercel_steps(failed):
    def step(call_id, failed):
        call = {"type": "tool-call", "toolCallId": call_id, "toolName": "pay", "input": {}}
        return {
            "content": [call, call | {"type": "tool-error" if failed else "tool-result"}],
            "finishReason": "tool-calls",
            "usage": {"inputTokens": 10, "outputTokens": 3},
            "response": {"id": f"response-0123456789-{call_id}"},
        }

    last = step("b", False)
    return [last | {"content": [], "steps": [step("a", failed), last], "usage": tokens(20, 6)}]


def langsmith_runs(failed):
    def runs(call_id, error):
        call = {"name": "pay", "args": {}, "id": call_id}
        reply = {"type": "ai", "content": "", "tool_calls": [call], "usage_metadata": tokens(10, 3)}
        shared = {"trace_id": "t", "extra": {"metadata": {"lc_agent_name": "desk"}}}
        yield shared | {"run_type": "llm", "outputs": {"message": reply}} | tokens(10, 3)
        yield shared | {
            "run_type": "tool",
            "name": "pay",
            "inputs": {},
            "outputs": {"output": 1},
            "error": error,
        }

    return [*runs("a", "no" if failed else None), *runs("b", None)]


def _growing(request, step, failed):
    """A history that is saved again after each step."""
    first = [request, *step("a", failed)]
    return [{"messages": first}, {"messages": [*first, *step("b", False)]}]


def langchain_states(failed):
    def step(call_id, failed):
        entry = {"name": "pay", "args": {}, "id": call_id}
        yield {"type": "ai", "content": "", "tool_calls": [entry], "usage_metadata": tokens(10, 3)}
        yield {
            "type": "tool",
            "content": "x",
            "tool_call_id": call_id,
            "status": "error" if failed else "success",
        }

    return _growing({"type": "human", "content": "Go"}, step, failed)


def pydantic_states(failed):
    def step(call_id, failed):
        part = {"tool_name": "pay", "tool_call_id": call_id}
        yield {"kind": "response", "parts": [part | {"part_kind": "tool-call"}], "usage": tokens(10, 3)}
        yield {
            "kind": "request",
            "parts": [part | {"part_kind": "retry-prompt" if failed else "tool-return"}],
        }

    return _growing(
        {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": "Go"}]}, step, failed
    )


def adk_events(failed):
    def step(call_id, failed):
        usage = {"promptTokenCount": 10, "candidatesTokenCount": 3}
        call = {"id": call_id, "name": "pay"}
        yield {"author": "desk", "content": {"parts": [{"functionCall": call}]}, "usageMetadata": usage}
        response = call | {"response": {"error" if failed else "output": "x"}}
        yield {"author": "desk", "content": {"parts": [{"functionResponse": response}]}}

    return [{"events": [*step("a", failed), *step("b", False)]}]


def atif(failed):
    def step(call_id, failed):
        return {
            "source": "agent",
            "tool_calls": [{"tool_call_id": call_id, "function_name": "pay", "arguments": {}}],
            "observation": {"results": [{"content": "x", "extra": {"is_error": failed}}]},
            "metrics": {"prompt_tokens": 10, "completion_tokens": 3},
        }

    return [
        {
            "schema_version": "ATIF-v1.6",
            "agent": {"name": "desk"},
            "steps": [step("a", failed), step("b", False)],
        }
    ]


def inspect_sample(failed):
    messages, events = [], [{"event": "span_begin", "id": "s", "type": "agent", "name": "desk"}]
    for call_id in "ab":
        message = assistant("") | {"tool_calls": [{"id": call_id, "function": "pay", "arguments": {}}]}
        error = {"type": "unknown", "message": "no"} if failed and call_id == "a" else None
        messages += [message, {"role": "tool", "tool_call_id": call_id, "content": "x", "error": error}]
        output = {"choices": [{"message": message}], "usage": tokens(4, 3) | {"input_tokens_cache_read": 6}}
        events.append({"event": "model", "span_id": "s", "output": output})
    grader = {"grader": tokens(500, 500)}
    return [
        {"id": 1, "epoch": 1, "target": "", "messages": messages, "events": events, "model_usage": grader}
    ]


def codex_rollout(failed):
    def step(call_id, code, total):
        count = codex_line({"type": "token_count", "info": {"total_token_usage": total}}, "event_msg")
        output = (
            f"Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\nExit code: 1"
        )
        yield codex_line({"type": "function_call", "call_id": call_id, "name": "pay"})
        yield from (
            count,
            codex_line({"type": "function_call_output", "call_id": call_id, "output": output}),
            count,
        )

    return [*step("a", int(failed), tokens(10, 3)), *step("b", 0, tokens(20, 6))]


def claude_session(failed):
    def step(call_id, failed):
        for block in ({"type": "text", "text": "Paying"}, use(call_id)):
            yield claude_line(assistant([block]) | {"id": f"msg_{call_id}", "usage": tokens(10, 1)})
        yield claude_line(result(call_id, is_error=failed))

    total = {"type": "result", "subtype": "success", "session_id": None, "usage": tokens(20, 6)}
    return [*step("a", failed), *step("b", False), total]


NAMING_AGENTS = [adk_events, atif, inspect_sample, langsmith_runs]
STREAMS = [anthropic_stream, bedrock_stream, responses_stream, vercel_stream, vercel_steps]


@pytest.mark.parametrize("failed", [False, True])
@pytest.mark.parametrize(
    "write", [*NAMING_AGENTS, *STREAMS, langchain_states, pydantic_states, codex_rollout, claude_session]
)
def test_two_turns_keep_their_details_and_count_their_tokens_once(write, failed):
    trace, agent = trace_of(*write(failed)), "desk" if write in NAMING_AGENTS else None
    assert details(trace, "turn", "error", "agent") == [(1, failed, agent), (2, False, agent)]
    assert trace.usage == Usage(20, 6)


def test_the_blocks_of_one_claude_code_reply_are_one_turn_whatever_comes_between():
    trace = trace_of(
        claude_line(assistant([use("a", "Task", subagent_type="auditor")]) | {"id": "m1"}),
        claude_line(assistant([use("b")]) | {"id": "m2"}, parent_tool_use_id="a"),
        claude_line(result("a")),
        claude_line(assistant([use("c")]) | {"id": "m1"}),
    )
    assert details(trace, "turn", "agent") == [(1, None), (2, "auditor"), (1, None)]


def test_the_parts_of_one_vercel_step_are_one_turn():
    def part(call_id):
        return {
            "type": "tool-pay",
            "toolCallId": call_id,
            "state": "output-available",
            "input": {},
            "output": 1,
        }

    step = {"type": "step-start"}
    trace = trace_of(
        [user("Go"), {"role": "assistant", "parts": [step, part("a"), part("b"), step, part("c")]}]
    )
    assert details(trace, "turn") == [(1,), (1,), (2,)]


def test_a_hosted_result_does_not_end_a_turn_whose_other_calls_are_open():
    asked = [{"type": "function_call", "call_id": call_id, "name": "pay"} for call_id in "ab"]
    hosted = {"type": "mcp_call", "id": "m", "name": "look", "output": "ok"}
    assert details(trace_of([user("Go"), asked[0], hosted, asked[1]]), "turn") == [(1,)] * 3


def test_an_mcp_session_names_its_server_and_has_no_turns():
    trace = trace_of(
        rpc(0, method="initialize"),
        rpc(0, result={"serverInfo": {"name": "bank"}}),
        rpc(1, method="tools/call", params={"name": "pay"}),
        rpc(1, result={"content": [], "isError": True}),
    )
    assert details(trace, "server", "error", "turn") == [("bank", True, None)]


def test_codex_events_name_the_server():
    item = {"id": "i", "type": "mcp_tool_call", "server": "bank", "tool": "pay", "status": "failed"}
    event = {"type": "mcp_tool_call_end", "call_id": "c", "invocation": item, "result": {"Err": "no"}}
    for record in ({"type": "item.completed", "item": item}, codex_line(event, "event_msg")):
        assert details(trace_of(record), "name", "server", "error") == [("pay", "bank", True)]


def test_codex_s_wrapped_rejection_is_a_refusal():
    output = 'exec_command failed for `ls`: CreateProcess { message: "Rejected(\\"rejected by user\\")" }'
    trace = trace_of(
        codex_line({"type": "function_call", "call_id": "c", "name": "exec_command"}),
        codex_line({"type": "function_call_output", "call_id": "c", "output": output}),
    )
    assert consents(trace) == ["refused"]
