"""MCP calls that a log names after a dispatcher tool, or in an agent's own way."""

import json

import pytest

from tests.support import gate, replaygate, write_rows
from tests.traces.reading import trace_of
from tests.traces.writers import assistant, user

DISPATCHED = [
    ("use_mcp_tool", {"server_name": "chat", "tool_name": "post"}),
    ("CallMcpTool", {"server": "user-chat", "toolName": "post"}),
    ("CallDynamicTool", {"namespace": "chat", "toolName": "post"}),
    ("call_mcp_tool", {"ServerName": "chat", "ToolName": "post"}),
]


def block(name, arguments):
    return {"type": "tool_use", "id": "a", "name": name, "input": arguments}


def messages(name, arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    entries = [{"id": "a", "type": "function", "function": function}]
    return [user("Go"), {"role": "assistant", "content": None, "tool_calls": entries}]


def native(name, arguments):
    return [{"candidate": {"tool_calls": [{"name": name, "arguments": arguments}]}}]


def streamed(name, arguments):
    delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    return [
        {"type": "message_start", "message": {"id": "m", "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block(name, {})},
        {"type": "content_block_delta", "index": 0, "delta": delta},
    ]


def gemini_session(name, **more):
    calls = [{"id": "a", "name": name, "args": {}} | more]
    message = {"id": "1", "timestamp": "t", "type": "gemini", "content": "", "toolCalls": calls}
    return [{"sessionId": "s", "projectHash": "h", "messages": [message]}]


WRITERS = [
    native,
    streamed,
    lambda *call: [{"id": "t", "messages": messages(*call)}],
    lambda *call: [{"id": "t", "messages": [user("Go"), assistant([block(*call)])]}],
    lambda *call: [{"role": "assistant", "message": {"content": [block(*call)]}}],
]
GEMINI_STREAM = [
    {"type": "init", "session_id": "s", "model": "m", "timestamp": "t"},
    {"type": "tool_use", "timestamp": "t", "tool_name": "mcp_chat_post", "tool_id": "a", "parameters": {}},
]
OF_CURSOR = {"serverIdentifier": "user-chat", "providerIdentifier": "chat", "toolName": "post", "args": {}}
CURSOR_CALL = {"mcpToolCall": {"args": OF_CURSOR}}
LOGS = [
    *((call[0], write(*call)) for call in DISPATCHED for write in WRITERS),
    *(
        (name, gemini_session(name, displayName="post (chat MCP Server)"))
        for name in ("post", "chat__post", "mcp_chat_post")
    ),
    ("mcp_chat_post", GEMINI_STREAM),
    ("post", [{"type": "tool_call", "subtype": "started", "call_id": "a", "tool_call": CURSOR_CALL}]),
]


def failures(trace, **sections):
    return [finding.failure for finding in gate(**sections).findings_of_many([trace]).get(0, [])]


@pytest.mark.parametrize(("logged", "records"), LOGS)
def test_any_spelling_denies_and_only_the_log_s_allows(logged, records):
    trace, denied = trace_of(*records), [f"tool_not_allowed:{logged}"]
    for entry in (logged, "post", "mcp__chat__post", "mcp__chat__*"):
        assert failures(trace, tools={"allow": ["*"], "deny": [entry]}) == denied
        assert failures(trace, tools={"allow": [entry]}) == ([] if entry == logged else denied)
    assert failures(trace, tools={"allow": ["*"], "deny": ["mcp__mail__*", "read"]}) == []


@pytest.mark.parametrize(
    ("name", "arguments", "entry"),
    [
        ("CallMcpTool", {"server": "user-chat", "toolName": "post"}, "mcp__user-chat__post"),
        ("CallDynamicTool", {"toolName": "post"}, "post"),
        ("use_mcp_tool", {"server_name": "a__b", "tool_name": "post"}, "post"),
        ("use_mcp_tool", {"server_name": "chat", "tool_name": ["post"]}, "mcp__chat__*"),
    ],
)
def test_odd_names_are_still_denied(name, arguments, entry):
    assert failures(trace_of(*native(name, arguments)), tools={"allow": ["*"], "deny": [entry]})


def test_a_dispatched_call_counts_in_history():
    row = native("pay", {})[0] | {"context": {"messages": messages(*DISPATCHED[0])}}
    rule = {"id": "r", "tools": ["pay"], "never_after": {"tools": ["mcp__chat__post"]}}
    assert failures(trace_of(row), rules=[rule]) == ["rule_violated:r"]


def test_the_tool_behind_a_dispatcher_eases_no_check():
    trace = trace_of(*native("use_mcp_tool", {"tool_name": "find", "arguments": {"path": ".env"}}))
    paths = {"arguments": ["path"], "no_read": ["**/.env"], "ignore_tools": ["find"]}
    assert failures(trace, paths=paths) == ["path_not_allowed:use_mcp_tool"]


def test_a_converted_row_keeps_the_other_name(tmp_path):
    log = write_rows(tmp_path / "log.jsonl", GEMINI_STREAM)
    trace = trace_of(json.loads(replaygate("convert", log).out))
    assert failures(trace, tools={"allow": ["*"], "deny": ["post"]}) == ["tool_not_allowed:mcp_chat_post"]
