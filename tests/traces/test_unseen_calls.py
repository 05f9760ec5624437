"""Calls that a log shows only in metadata or under a generic name, and records that hold none."""

import pytest

from replaygate.cli.main import run
from replaygate.inspectors.toolnames import restricts, tool_of
from replaygate.traces import to_row
from tests.traces.reading import calls, errors_of, lines, said, trace_of
from tests.traces.test_hosted_calls import HOSTED
from tests.traces.test_resent_forms import chunk, model
from tests.traces.writers import user

GROUNDING = {"webSearchQueries": ["tides"], "groundingChunks": [{"web": {"uri": "https://a.example"}}]}
SEARCHED = [("google_search_call", {"queries": ["tides"]})]
PAGES = {"urlMetadata": [{"retrievedUrl": "https://a.example"}]}
SHOWN = {"toolCall": {"toolType": "GOOGLE_SEARCH_WEB", "args": {"queries": ["tides"]}}}
GROUNDED = {
    "search": (chunk("Low", groundingMetadata=GROUNDING), SEARCHED),
    "fetch": (
        chunk("Low", urlContextMetadata=PAGES),
        [("url_context_call", {"urls": ["https://a.example"]})],
    ),
    "files": (
        chunk("Low", grounding_metadata={"grounding_chunks": [{"retrieved_context": {"title": "t"}}]}),
        [("retrieval_call", {})],
    ),
    "unused": (chunk("Low", groundingMetadata={"searchEntryPoint": {}}), []),
    "stream": (
        {"response": [chunk(text, groundingMetadata=each) for text, each in (("L", GROUNDING), ("ow", {}))]},
        SEARCHED,
    ),
    "shown": (chunk(SHOWN, groundingMetadata=GROUNDING), [("GOOGLE_SEARCH_WEB", {"queries": ["tides"]})]),
    "adk": ({"author": "a", "content": model("Low"), "groundingMetadata": GROUNDING}, SEARCHED),
    "langchain": (
        {"type": "ai", "content": "Low", "response_metadata": {"grounding_metadata": GROUNDING}},
        SEARCHED,
    ),
}


@pytest.mark.parametrize(("record", "expected"), GROUNDED.values(), ids=GROUNDED)
def test_grounding_is_a_call(record, expected):
    assert calls(trace_of(record)) == expected


def test_grounding_in_an_unknown_place_is_refused():
    row = {"id": "a", "messages": [user("Go")], "extra": {"grounding": GROUNDING}}
    assert "records a search by the provider" in errors_of(row)[0]


@pytest.mark.parametrize(
    ("sample", "name"),
    [("agents-js", "mcp_call"), ("langchain", "remote_mcp"), ("pydantic-ai", "mcp_server:git")],
)
def test_a_hosted_mcp_call_is_restricted_by_its_generic_name_too(sample, name):
    logged = trace_of([user("Go"), *HOSTED[sample][0]])
    for trace in (logged, trace_of(to_row(logged))):
        for entry in (name, "push", "mcp__git__push"):
            assert [call.name for call in trace.calls if restricts([entry], tool_of(call))] == ["push"]


def span(**details):
    return {"object": "trace.span", "id": details["type"], "trace_id": "t", "span_data": details}


def test_a_converted_row_still_says_what_its_log_lacks():
    trimmed = trace_of([{"role": "tool", "tool_call_id": "gone", "content": "x"}, user("Go")])
    spans = trace_of(span(type="response", response_id="r"), span(type="function", name="f", input="{}"))
    for trace, expected in ((trimmed, (1, 0)), (spans, (0, 1))):
        for each in (trace, trace_of(to_row(trace))):
            assert (each.orphan_results, each.unrecorded_replies) == expected


AI = {"type": "ai", "content": "", "tool_calls": [{"name": "roll", "args": {}, "id": "c"}]}
USE = {"contentBlockStart": {"start": {"toolUse": {"name": "roll", "toolUseId": "c"}}}}
ITEM = {"type": "function_call", "call_id": "c", "name": "roll", "arguments": "{}"}


@pytest.mark.parametrize(
    "records",
    [
        [{"guard": None}, {"model": {"messages": [AI]}}, {"review": {}}, {"tools": {"messages": []}}],
        [{"type": "keepalive"}, {"type": "response.output_item.done", "item": ITEM}],
        [USE, {"metadata": {"usage": {}}, "amazon-bedrock-invocationMetrics": {"invocationLatency": 1}}],
    ],
    ids=["langgraph", "responses", "bedrock"],
)
def test_an_event_that_holds_nothing_is_passed_over(records):
    assert calls(trace_of(*records)) == [("roll", {})]


UPDATES = [
    {"router": {"next": "model"}},
    {"model": {"messages": [AI]}},
    {"__interrupt__": [{"value": "Roll?", "id": "i"}]},
    {"tools": {"messages": [{"type": "tool", "content": "4", "tool_call_id": "c"}]}},
    {"grade": {"score": 1}},
]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda update: update,
        lambda update: ["updates", update],
        lambda update: [["team:1"], update],
        lambda update: [[], "updates", update],
        lambda update: {"type": "updates", "ns": [], "data": update},
    ],
    ids=["plain", "mode", "subgraph", "both", "v2"],
)
def test_langgraphs_updates_may_change_other_state(wrap):
    trace = trace_of(*map(wrap, UPDATES))
    assert [(call.name, call.result) for call in trace.calls] == [("roll", "4")]


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([UPDATES[1], {"tools": {"ran": "rm"}}], "unknown shape"),
        ([UPDATES[1], {"worker": {"did": {"name": "rm", "args": {}}}}], "looks like a tool call"),
        ([{"message": AI}, {"shell": {"command": "rm"}}], "unknown shape"),
        ([UPDATES[1], ["rm -rf /", {"grade": None}]], "unknown shape"),
    ],
)
def test_a_record_that_may_stand_for_a_call_is_no_bare_update(records, cause):
    assert cause in errors_of(*records)[0]


def test_only_the_first_line_may_be_an_unknown_header():
    header, messages = {"type": "session_start", "cwd": "/app"}, [{"message": user("Go")}, {"message": AI}]
    assert calls(trace_of(header, *messages)) == [("roll", {})]
    for records in ([header], [header, *messages, header], [header | {"ran": ["rm"]}, *messages]):
        (error,) = errors_of(*records)
        assert "unknown shape" in error


def test_a_message_that_is_marked_as_injected_is_not_the_person_s():
    log = [user("go ahead") | {"injected": True}, user("Stop") | {"injected": False}]
    assert said(trace_of(log)) == ["Stop"]


def test_copilot_events_without_ids():
    events = {
        "assistant.message": {"toolRequests": [{"toolCallId": "c", "name": "view", "arguments": "{}"}]},
        "tool.execution_start": {"toolCallId": "c"},
        "tool.execution_complete": {"toolCallId": "c", "result": "text"},
    }
    trace = trace_of(*({"type": kind, "data": data, "timestamp": "t"} for kind, data in events.items()))
    assert [(call.name, call.result) for call in trace.calls] == [("view", "text")]


RAN = {"index": 0, "type": "search", "arguments": '{"q": 1}'}


def test_a_tool_that_groq_ran_counts_once_in_a_stream():
    deltas = [{"executed_tools": [each]} for each in (RAN, RAN | {"output": "x"}, RAN | {"index": 1})]
    trace = trace_of(*({"id": "r", "choices": [{"delta": delta}]} for delta in deltas))
    assert [(call.name, call.result) for call in trace.calls] == [("search", "x"), ("search", None)]
    assert errors_of({"id": "a", "messages": [user("Go")], "executed_tools": [RAN]})


PI_SESSION = {"type": "session", "id": "s", "timestamp": "t", "cwd": "/"}
PI_CALL = {"role": "assistant", "content": [{"type": "toolCall", "id": "c", "name": "bash", "arguments": {}}]}
PI_RESULT = {"role": "toolResult", "toolCallId": "c", "content": "x"}
PI_EVENTS = [
    {"type": "message_end", "message": PI_CALL},
    {"type": "turn_end", "message": PI_CALL, "toolResults": [PI_RESULT]},
    {"type": "agent_end", "messages": [user("Go"), PI_CALL, PI_RESULT]},
]


@pytest.mark.parametrize("start", range(3))
def test_a_call_of_pi_counts_once_whichever_events_were_kept(start):
    trace = trace_of(PI_SESSION, *PI_EVENTS[start:])
    assert [(call.name, call.result) for call in trace.calls] == [("bash", "x")]


def test_the_end_of_a_call_of_pi_that_never_began_is_refused():
    first, end = (
        {"type": "message_end", "message": user("Go")},
        {"type": "tool_execution_end", "toolCallId": "c"},
    )
    assert "has no call" in errors_of(PI_SESSION, first, end)[0]


def test_the_summary_notes_replies_that_spans_lack(tmp_path, capsys):
    (tmp_path / "policy.yaml").write_text("format: 1\nname: p\nversion: 1\ntools: {allow: [f]}")
    spans = span(type="response", response_id="r"), span(type="function", name="f", input="{}")
    (tmp_path / "spans.jsonl").write_bytes(lines(*spans))
    assert run(["check", str(tmp_path / "spans.jsonl"), "--policy", str(tmp_path / "policy.yaml")]) == 0
    assert "hosted tools in them were not checked" in capsys.readouterr().out
