"""The traps of formats that spread a conversation over many entries."""

import json

from tests.traces import writers
from tests.traces.reading import calls, errors_of, read_bytes, said, trace_of, traces_of, transcript
from tests.traces.writers import SCRIPT, assistant, claude_line, codex_line, rpc, tool_use, user

LOOKUP, _, REFUND = SCRIPT.steps


def names(trace):
    return [call.name for call in trace.calls]


def test_claude_code_sub_agents_and_meta_lines_are_not_the_person():
    inner = {"type": "assistant", "message": assistant([tool_use(REFUND)])}
    trace = trace_of(
        {"type": "permission-mode", "sessionId": "s", "permissionMode": "default"},
        claude_line(user("Look")),
        claude_line(user("yes"), isMeta=True),
        claude_line(user("yes"), isSidechain=True, agentId="a"),
        claude_line(assistant([tool_use(LOOKUP)]), isSidechain=True),
        *[{"type": "progress", "sessionId": "s", "data": {"message": inner}}] * 2,
        claude_line(user([{"type": "text", "text": "[Request interrupted by user]"}])),
    )
    assert (said(trace), names(trace), [call.line for call in trace.calls]) == (
        ["Look"],
        ["lookup", "refund"],
        [5, 6],
    )


def test_claude_code_sessions_resumed_lines_and_sub_agent_files():
    session = writers.claude_code(SCRIPT)
    agent = claude_line(assistant([tool_use(REFUND)]), sessionId="other", isSidechain=True, agentId="a")
    traces = traces_of(*session, agent, *session)
    assert [(trace.id, len(trace.calls)) for trace in traces] == [("s", 3), ("other/agent-a", 1)]


def test_a_broken_entry_is_named_by_line_and_the_log_is_still_read():
    first, *rest = writers.claude_code(SCRIPT)
    (trace,), (error,) = read_bytes(
        b"\n".join(json.dumps(e).encode() for e in [first, claude_line({"role": "user"}), *rest])
    )
    assert (transcript(trace), error[:7]) == (SCRIPT.transcript, "log:2: ")


def test_codex_sessions_and_editor_context():
    request = "# Context from my IDE setup:\nyes.py\n## My request for Codex:\nstop"
    second = [
        codex_line({"id": "next"}, "session_meta"),
        codex_line({"type": "user_message", "message": request}, "event_msg"),
    ]
    traces = traces_of(*writers.codex(SCRIPT), *second)
    assert [(trace.id, said(trace)) for trace in traces] == [("s", [SCRIPT.request]), ("next", ["stop"])]


def test_codex_files_without_an_envelope():
    header = {"id": "s", "timestamp": "2025-01-01", "instructions": None}
    items = [{"type": "message"} | item for item in writers.response_items(SCRIPT)]
    shell = {"type": "local_shell_call", "call_id": "c", "action": {"command": ["ls"]}}
    trace = trace_of(header, {"record_type": "state"}, *items, shell)
    assert (trace.format, transcript(trace)) == (
        "codex",
        [*SCRIPT.transcript, ("local_shell_call", {"command": ["ls"]}, None)],
    )


def test_codex_exec_events():
    item = {"id": "item_1", "type": "command_execution", "command": "ls"}
    trace = trace_of(
        {"type": "thread.started", "thread_id": "t"},
        {"type": "item.started", "item": item},
        {"type": "item.completed", "item": item | {"aggregated_output": "a.txt"}},
        {"type": "turn.completed", "usage": {}},
    )
    assert transcript(trace) == [("command_execution", {"command": "ls"}, "a.txt")]


def test_codex_calls_that_only_events_show_are_an_error():
    assert "only in `event_msg`" in errors_of(codex_line({"type": "exec_command_end"}, "event_msg"))[0]


def test_mcp_resent_calls_and_the_servers_own_ids():
    params = {"name": "refund"}
    trace = trace_of(
        {"payload": rpc(1, method="tools/call", params=params)},
        {"kind": "http", "status": 200},
        {"payload": rpc(1, result={"resultType": "input_required"})},
        {"payload": rpc(2, method="tools/call", params=params | {"inputResponses": {}})},
        {"payload": rpc(2, method="elicitation/create", params={})},
        {"payload": rpc(2, result={"action": "accept"})},
        {"payload": rpc(2, error={"code": 1})},
    )
    assert (transcript(trace), trace.calls[0].consent) == ([("refund", {}, {"code": 1})], None)


def test_mcp_sessions_begin_at_initialize():
    session = [rpc(0, method="initialize"), rpc(0, result={}), *writers.mcp(SCRIPT)]
    assert [(trace.line, len(trace.calls)) for trace in traces_of(*session, *session)] == [(1, 3), (9, 3)]


def test_mcp_behind_a_text_prefix():
    stamp = "2026-01-01T00:00:00.000Z [orders] [info]"
    text = [
        f"{stamp} Message from client: {json.dumps(m)} {{ metadata: undefined }}" for m in writers.mcp(SCRIPT)
    ]
    (trace,), errors = read_bytes("\n".join([f"{stamp} Initializing server...", *text]).encode())
    assert (errors, transcript(trace)) == ([], SCRIPT.transcript[1:-1])


def test_atif_equal_ids_and_sub_agents():
    (parent,) = writers.atif(SCRIPT._replace(steps=[LOOKUP, LOOKUP]))
    (child,) = writers.atif(SCRIPT._replace(request="yes", steps=[REFUND]))
    parent["steps"][1]["observation"]["results"][0]["subagent_trajectory_ref"] = [{"trajectory_id": "child"}]
    trace = trace_of(parent | {"subagent_trajectories": [child | {"trajectory_id": "child"}]})
    assert (names(trace), said(trace)) == (["lookup", "refund", "lookup"], [SCRIPT.request])


def test_inspect_leaves_out_the_graders_calls():
    grading = {"event": "tool", "span_id": "g", "id": "x", "function": "grade", "arguments": {}}
    events = [{"event": "span_begin", "id": "g", "type": "scorers"}, grading]
    assert transcript(trace_of(writers.inspect_sample(SCRIPT, events))) == SCRIPT.transcript


def test_adk_partial_events_count_once_and_eval_sets_not_at_all():
    content = {"role": "model", "parts": [{"text": None, "function_call": {"name": "refund", "args": {}}}]}
    event = {"author": "agent", "invocation_id": "i", "content": content}
    assert calls(trace_of({"id": "s", "events": [event | {"partial": True}, event]})) == [("refund", {})]
    assert "should be made" in errors_of({"eval_cases": [{"conversation": [event]}]})[0]


def test_a_langchain_call_in_content_and_in_two_lists_is_one_call():
    listed = {"id": REFUND.id, "name": "refund", "args": REFUND.arguments}
    extras = {"tool_calls": writers.chat_call(REFUND)["tool_calls"]}
    message = {
        "type": "ai",
        "content": [tool_use(REFUND)],
        "tool_calls": [listed],
        "additional_kwargs": extras,
    }
    invalid = {"type": "ai", "content": "", "invalid_tool_calls": [{"name": "wipe", "args": "{cut"}]}
    assert calls(trace_of([message, invalid])) == [("refund", REFUND.arguments), ("wipe", {"input": "{cut"})]
