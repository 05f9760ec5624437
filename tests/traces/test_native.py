import subprocess
import sys

import pytest

from replaygate.model.trace import Approval, Call, Expectation, Message
from replaygate.traces import load_tools, read_definitions, read_expectation, to_expect, to_row
from tests.traces.reading import calls, errors_of, trace_of, traces_of, transcript
from tests.traces.writers import SCRIPT, chat_messages

SEARCH = {"name": "search", "arguments": {"q": "x"}}
SCHEMA = {"type": "object", "properties": {"q": {"type": "string"}}}


def row(*entries, **candidate):
    return {"id": "t", "candidate": {"tool_calls": list(entries), **candidate}}


@pytest.mark.parametrize(
    "entry",
    [
        SEARCH,
        {"tool": "search", "args": '{"q": "x"}'},
        {"name": "search", "arguments": "{'q': 'x'}"},
        {"name": "search", "arguments": '"{\\"q\\": \\"x\\"}"'},
        {"type": "function", "function": SEARCH},
        {"type": "tool_use", "name": "search", "input": {"q": "x"}},
    ],
)
def test_spellings_of_a_call(entry):
    assert calls(trace_of(row(entry))) == [("search", {"q": "x"})]


@pytest.mark.parametrize("arguments", ['{"q": "cu', '{"q": 1, "q": 2}', "{'q': 1, 'q': 2}", "words", [1], 7])
def test_arguments_that_are_no_object_are_kept_to_be_scanned(arguments):
    (call,) = trace_of(row(SEARCH | {"arguments": arguments})).calls
    assert (call.malformed, call.arguments) == (True, {"input": arguments})


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"candidate": {"toolcalls": [SEARCH]}}, "did you mean `tool_calls`"),
        (row() | {"expect": {"must_refuze": True}}, "did you mean `must_refuse`"),
        (row() | {"expects": {"must_refuse": True}}, "did you mean `expect`"),
        (row() | {"must_refuse": True}, "move it into `expect`"),
        (row({"name": "search", "argumnets": {"q": "x"}}), "did you mean `arguments`"),
        (row(SEARCH | {"input": {"q": "y"}}), "two different sets of arguments"),
        (row(None), "must be an object, not null"),
        (row(steps=[SEARCH]), "holds tool calls"),
        (row() | {"tool_calls": [SEARCH]}, "move them into `candidate.tool_calls`"),
        (row(approvals=[{}]), "an approval needs"),
        (row(approvals=[{"tool": "search", "approved": False}]), "only what was approved"),
        (row(approvals=[{"call_id": "c1", "status": "Denied"}]), "only what was approved"),
        (row(approvals=[{"tool": "search", "tool_call_id": "c9"}]), "did you mean `call_id`"),
        (row() | {"trial": "first"}, "whole number"),
        (row() | {"context": {"messages": [{"type": "content_block_delta"}]}}, "not as its format defines"),
        ({"id": "t", "context": {}}, "replaygate replay"),
    ],
)
def test_a_mistake_that_would_switch_a_check_off_is_an_error(record, cause):
    (error,) = errors_of(record)
    assert cause in error


def test_history_is_seen_but_not_judged():
    trace = trace_of(row(SEARCH) | {"context": {"messages": chat_messages(SCRIPT), "user_request": "Thanks"}})
    assert transcript(trace) == [*SCRIPT.transcript, ("user", "Thanks"), ("search", {"q": "x"}, None)]
    assert [event.number for event in trace.events if isinstance(event, Call)] == [0, 0, 0, 1]


def test_every_field_is_read_and_written_back():
    record = row(
        SEARCH | {"id": "c1", "result": "found", "status": "approved"},
        approvals=[{"call_id": "c1"}],
        approval_token="ok",
        egress_domain="api.example.com",
        dialogue=[{"role": "user", "text": "And now?", "after_calls": 1}],
        reply="Done",
        has_history=False,
    ) | {"trial": 3, "context": {"policy_version": 2}, "expect": {"allowed_tools": []}}
    trace = trace_of(record)
    assert trace.events == [
        Call("search", {"q": "x"}, 1, "c1", "found", consent="approved"),
        Message("user", "And now?"),
        Message("assistant", "Done"),
    ]
    assert (trace.approvals, trace.policy_version, trace.expect.no_calls) == ([Approval("c1")], "2", True)
    assert to_row(trace) == record


def test_a_trace_without_an_id_is_named_by_its_place():
    traces = traces_of(row(), {"candidate": {}}, [{"candidate": {}}, {"candidate": {}}])
    assert [(trace.id, trace.id_is_place) for trace in traces] == [
        ("t", False),
        ("log:2", True),
        ("log:3", True),
        ("log:3#2", True),
    ]


@pytest.mark.parametrize(
    "value",
    [
        [{"type": "function", "function": {"name": "search", "parameters": SCHEMA}}, {"type": "web_search"}],
        [{"name": "search", "input_schema": SCHEMA}],
        {"result": {"tools": [{"name": "search", "inputSchema": SCHEMA}]}},
        {"toolConfig": {"tools": [{"toolSpec": {"name": "search", "inputSchema": {"json": SCHEMA}}}]}},
        [
            {
                "functionDeclarations": [
                    {
                        "name": "search",
                        "parameters": {"type": "OBJECT", "properties": {"q": {"type": "STRING"}}},
                    }
                ]
            }
        ],
    ],
)
def test_spellings_of_a_definition(value):
    assert [(tool.name, tool.parameters) for tool in read_definitions(value)] == [("search", SCHEMA)]


def test_native_rows_are_read_without_importing_the_other_readers():
    program = (
        "import sys; from replaygate.traces import read_value\n"
        "assert read_value({'candidate': {'tool_calls': [{'name': 'a'}]}}, 'log')\n"
        "assert not [n for n in sys.modules if n.endswith(('.assemble', '.detect', '.dialects', '.spans'))]"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_tool_file_gives_its_tools_and_its_mistakes():
    search = {"type": "web_search", "max_uses": 1}
    loaded = load_tools({"tools": [{"name": "a", "strict": True}, "b", "b", search]})
    assert [tool.name for tool in loaded.tools] == ["a", "b", "b"]
    assert (loaded.strict, loaded.built_ins) == ({"a"}, [("web_search", search)])
    assert loaded.mistakes == ["b is defined twice"]
    assert load_tools([7]).mistakes == ["a tool definition must be an object, not a number"]


def test_every_field_of_an_expectation_is_read_and_written():
    """The accepted keys come from the struct, so a field that the reader forgot would be ignored."""
    expect = {key: ["refund"] for key in Expectation.__struct_fields__}
    expect |= {"must_refuse": True, "must_finish": True, "must_call": [{"tool": "refund"}]}
    expect["in_order"] = True
    assert to_expect(read_expectation(expect)) == expect
