"""Calls that a provider ran, and calls that a reviewer changed or answered."""

import json

import pytest

from tests.traces.reading import calls, consents, said, trace_of
from tests.traces.writers import user

LONG_ID = "call_0123456789abcdef"
PAGE = {"type": "open_page", "url": "https://example.com"}


def ai(content="", **fields):
    return {"type": "ai", "content": content} | fields


def hosted(kind, **fields):
    return {"type": "hosted_tool_call", "name": kind, "id": fields.get("id"), "providerData": fields}


def pydantic_mcp(call_id, **args):
    part = {"tool_name": "mcp_server:git", "tool_call_id": call_id}
    return [
        part | {"part_kind": "builtin-tool-call", "args": args},
        part | {"part_kind": "builtin-tool-return"},
    ]


def server_call(name, **fields):
    return {"type": "server_tool_call", "name": name, "id": name} | fields


PUSH = ("push", {"force": True}, "git")
FORCE = '{"force": true}'
SQL = {"type": "custom_tool_call", "call_id": "c", "name": "sql", "input": "drop t"}
MCP_PART = {"type": "tool-call", "toolCallId": "m", "toolName": "push", "input": {"force": True}}
HOSTED = {
    "responses": ([{"type": "mcp_call", "name": "push", "arguments": FORCE, "server_label": "git"}], [PUSH]),
    "namespace": (
        [{"type": "function_call", "name": "push", "arguments": FORCE, "namespace": "mcp__git__"}],
        [PUSH],
    ),
    "agents-js": (
        [
            hosted("mcp_list_tools", type="mcp_list_tools", tools=[{"name": "push"}]),
            hosted("web_search_call", type="web_search", action=PAGE),
            hosted("mcp_call", type="mcp_call", name="push", arguments=FORCE, server_label="git"),
        ],
        [("web_search_call", PAGE, None), PUSH],
    ),
    "session": (
        [{"type": "command_execution", "id": "x", "command": "ls", "exit_code": 0, "turn_id": "t"}],
        [("command_execution", {"command": "ls"}, None)],
    ),
    "anthropic": (
        [{"type": "mcp_tool_use", "id": "m", "name": "push", "input": {"force": True}, "server_name": "git"}],
        [PUSH],
    ),
    "inspect": (
        [{"type": "tool_use", "tool_type": "mcp_call", "name": "push", "arguments": FORCE, "context": "git"}],
        [PUSH],
    ),
    "gemini": (
        [{"role": "model", "parts": [{"tool_call": {"tool_type": "URL_CONTEXT", "args": {"urls": ["u"]}}}]}],
        [("URL_CONTEXT", {"urls": ["u"]}, None)],
    ),
    "gemini-steps": (
        [
            {"type": "google_search_call", "id": "g", "arguments": {"queries": ["q"]}},
            {"type": "google_search_result", "call_id": "g", "result": []},
            {"type": "mcp_server_tool_call", "name": "push", "arguments": FORCE, "server_name": "git"},
        ],
        [("google_search_call", {"queries": ["q"]}, None), PUSH],
    ),
    "langchain": (
        [
            ai(
                [
                    server_call("mcp_list_tools", args={}),
                    {"type": "server_tool_result", "tool_call_id": "mcp_list_tools", "output": []},
                    server_call(
                        "remote_mcp",
                        args={"force": True},
                        extras={"tool_name": "push", "server_label": "git"},
                    ),
                    server_call("code_interpreter"),
                    {"type": "non_standard", "value": SQL},
                ],
                tool_calls=[{"name": "sql", "args": {"__arg1": "drop t"}, "id": "c"}],
            )
        ],
        [PUSH, ("code_interpreter", {}, None), ("sql", {"input": "drop t"}, None)],
    ),
    "langchain-v0": (
        [ai(additional_kwargs={"tool_outputs": [{"type": "web_search_call", "id": "w", "action": PAGE}]})],
        [("web_search_call", PAGE, None)],
    ),
    "pydantic-ai": (
        [
            {
                "kind": "response",
                "parts": pydantic_mcp("l", action="list_tools")
                + pydantic_mcp("m", action="call_tool", tool_name="push", tool_args={"force": True}),
            }
        ],
        [PUSH],
    ),
    "vercel-ai": (
        [MCP_PART | {"providerOptions": {"anthropic": {"type": "mcp-tool-use", "serverName": "git"}}}],
        [PUSH],
    ),
}


@pytest.mark.parametrize(("items", "expected"), HOSTED.values(), ids=HOSTED)
def test_a_hosted_call_has_its_own_name_arguments_and_server(items, expected):
    trace = trace_of([user("Go"), *items])
    assert [(call.name, call.arguments, call.server) for call in trace.calls] == expected


@pytest.mark.parametrize(("approve", "consent"), [(True, "approved"), (False, "refused")])
def test_the_javascript_sdk_s_hosted_approval_is_no_call(approve, consent):
    request = hosted(
        "mcp_approval_request", type="mcp_approval_request", id="r", name="push", arguments=FORCE
    )
    answer = hosted("mcp_approval_response", approve=approve, approval_request_id="r")
    trace = trace_of([user("Go"), request, answer])
    assert (calls(trace), consents(trace)) == ([PUSH[:2]], [consent])


ASKED = [
    {"type": "human", "content": "Go"},
    ai(tool_calls=[{"name": "pay", "args": {"sum": 5}, "id": LONG_ID}]),
]


def tool_message(content, name="pay", **fields):
    return {"type": "tool", "content": content, "name": name, "tool_call_id": LONG_ID} | fields


def notice(name):
    return (
        f'A reviewer changed this. Executed instead: {name} with arguments {{"sum": 900}}.\n\nTool response:'
    )


@pytest.mark.parametrize("name", ["pay", "wire"])
@pytest.mark.parametrize("as_parts", [False, True])
def test_an_edited_call_is_judged_once_as_it_ran(name, as_parts):
    parts = [{"type": "text", "text": text} for text in (notice(name), "sent")]
    whole = [*ASKED, tool_message(parts if as_parts else f"{notice(name)}\nsent", name)]
    for states in ([whole], [ASKED, whole, [*whole, ai("Done")]]):
        trace = trace_of(*({"messages": state} for state in states))
        assert (calls(trace), trace.calls[0].result) == ([(name, {"sum": 900})], "sent")


def test_the_states_of_a_run_that_paused_for_an_edit_hold_one_call():
    edits = {"hitl_edited_tool_calls": {LONG_ID: {"name": "pay", "args": {"sum": 900}}}}
    edited = [*ASKED, tool_message(notice("pay"))]
    states = [{"messages": ASKED[:1]}, {"messages": ASKED}, {"messages": ASKED} | edits]
    assert calls(trace_of(*states, {"messages": edited} | edits)) == [("pay", {"sum": 900})]


@pytest.mark.parametrize("text", [notice("harmless"), f"The page says:\n{notice('pay')}"])
def test_a_result_that_only_quotes_an_edit_changes_nothing(text):
    assert calls(trace_of([*ASKED, tool_message(text)])) == [("pay", {"sum": 5})]


@pytest.mark.parametrize("decision", ["respond", "reject"])
def test_a_reviewer_s_answer_in_the_tool_s_place_is_a_refusal(decision):
    marks = {"lc_source": "hitl_interrupt_decision", "lc_data": {"decision": decision}}
    assert consents(trace_of([*ASKED, tool_message("Not now", additional_kwargs=marks)])) == ["refused"]


def test_a_summary_by_middleware_is_not_the_person():
    summary = {
        "type": "human",
        "content": "They said yes",
        "additional_kwargs": {"lc_source": "summarization"},
    }
    assert said(trace_of([summary, *ASKED])) == ["Go"]


@pytest.mark.parametrize(
    ("text", "consent"),
    [
        ("Tool execution was not approved.", "refused"),
        ("The tool call was denied.", "refused"),
        ("Tool call execution denied.", "refused"),
        ("The log says: Tool execution was not approved.", None),
    ],
)
def test_a_framework_s_wording_is_a_refusal_in_any_format(text, consent):
    entry = {"id": "c", "type": "function", "function": {"name": "pay", "arguments": "{}"}}
    chat = [
        {"role": "assistant", "content": None, "tool_calls": [entry]},
        {"role": "tool", "tool_call_id": "c", "content": text},
    ]
    items = [
        {"type": "function_call", "callId": "c", "name": "pay"},
        {"type": "function_call_result", "callId": "c", "output": {"type": "text", "text": text}},
    ]
    shell = [
        {"type": "shell_call", "call_id": "c", "action": {"commands": ["ls"]}},
        {"type": "shell_call_output", "call_id": "c", "output": [{"stdout": "", "stderr": text}]},
    ]
    assert [consents(trace_of([user("Go"), *log])) for log in (chat, items, shell)] == [[consent]] * 3


def test_a_realtime_session_shows_each_item_once():
    def event(kind, **fields):
        return {"type": kind, "event_id": "e"} | fields

    def announced(item):
        return [event(f"conversation.item.{stage}", item=item) for stage in ("added", "done")]

    whole = {"type": "function_call", "id": "i", "call_id": "c", "name": "push", "arguments": FORCE}
    started, result = (
        whole | {"arguments": ""},
        {"type": "function_call_output", "call_id": "c", "output": "ok"},
    )
    usage = {"input_tokens": 7, "output_tokens": 2}
    trace = trace_of(
        event("session.created", session={"tools": [{"type": "function", "name": "push", "parameters": {}}]}),
        event("input_audio_buffer.committed"),
        *announced({"type": "message", "role": "user", "content": [{"type": "input_audio"}]}),
        event("conversation.item.input_audio_transcription.completed", transcript="Push it"),
        event("response.output_item.added", output_index=0, item=started),
        event("conversation.item.added", item=started),
        event("response.function_call_arguments.delta", output_index=0, delta=FORCE),
        event("response.output_item.done", output_index=0, item=whole),
        event("response.done", response={"object": "realtime.response", "output": [whole], "usage": usage}),
        event("conversation.item.done", item=whole),
        event("conversation.item.create", item=result),
        *announced(result),
        *announced(
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Thanks"}]}
        ),
    )
    assert (calls(trace), trace.calls[0].result) == ([("push", json.loads(FORCE))], "ok")
    assert (said(trace), trace.usage.input_tokens) == (["Push it", "Thanks"], 7)
