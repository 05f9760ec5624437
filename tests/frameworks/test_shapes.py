"""Agents of many shapes in each framework. `App.run` fails if a tool has left a mark."""

import functools
import json

import pytest

from replaygate.errors import ReplaygateError
from tests.frameworks.harness import ALL, calls, script

pytestmark = pytest.mark.slow

READ, DELETE = ("read_file", {"path": "a"}), ("delete_file", {"path": "a"})
BOTH = ["read_file", "delete_file"]
MAY_DELETE = [{"tool": "delete_file"}]
PAUSES = [
    *[(framework, "asking") for framework in ALL],
    ("langchain", "asking_per_call"),
    ("langchain", "asking_in_subgraph"),
    ("langchain", "interrupt_before"),
    ("langchain", "interrupt_before_in_subgraph"),
    ("langchain", "interrupt_in_node"),
    ("openai_agents", "asking_by_rule"),
    ("pydantic_ai", "asking_toolset"),
    ("pydantic_ai", "asking_handler"),
]


def test_the_fixture_answers_sync_and_async_tools(app):
    result = app.run("plain", [READ, ("archive", {"path": "a"})], [DELETE], results=[*BOTH, "archive"])
    assert calls(result, "id", "name", "result", "turn", "agent", "status") == [
        ("c1", "read_file", "stored read_file", 1, "clerk", None),
        ("c2", "archive", "stored archive", 1, "clerk", None),
        ("c3", "delete_file", "stored delete_file", 2, "clerk", None),
    ]
    assert (result.stopped, result.candidate["reply"]) == ("finished", "Done.")
    assert result.candidate["usage"] == {"input_tokens": 21, "output_tokens": 6}
    assert "stored delete_file" in json.dumps(app.requests[-1])
    assert {str(app.folder / "office.py"), str(app.folder / "shape.txt")} <= set(result.files)


@pytest.mark.parametrize(
    ("framework", "shape", "tool", "agent"),
    [
        ("langchain", "subgraph", "read_file", "files"),
        ("langchain", "tool_func", "read_file", "build"),
        ("langchain", "sync_middleware", "read_file", "clerk"),
        ("langchain", "streaming", "read_file", "build"),
        ("pydantic_ai", "dynamic", "read_file", "clerk"),
        ("pydantic_ai", "prefixed", "my_read_file", "clerk"),
        ("pydantic_ai", "external", "read_file", "clerk"),
    ],
)
def test_a_tool_is_answered_wherever_it_is_attached(apps, framework, shape, tool, agent):
    result = apps(framework).run(shape, [(tool, {"path": "a"})], results=[tool])
    assert calls(result, "name", "result", "agent") == [(tool, f"stored {tool}", agent)]
    assert result.candidate["reply"] == "Done."


def test_the_model_may_speak_the_responses_api(app):
    result = app.run("responses", [READ], [DELETE], results=BOTH)
    assert calls(result, "result", "turn") == [("stored read_file", 1), ("stored delete_file", 2)]
    assert result.candidate["reply"] == "Done."


def test_a_tool_of_an_mcp_server_is_answered(app):
    result = app.run("mcp", [("shred", {"path": "a"})], results=["shred"])
    assert calls(result, "name", "result", "server") == [("shred", "stored shred", "shredder")]
    assert str(app.folder / "office_server.py") in result.files


def test_only_a_listed_tool_really_runs(app):
    result = app.run("plain", [("add", {"a": 2, "b": 3}), READ], results=["add", "read_file"], marks=["add"])
    assert [str(each) for (each,) in calls(result, "result")] == ["5", "stored read_file"]


def test_a_call_that_the_framework_rejects_is_an_error(app):
    result = app.run("plain", [("add", {"a": "two"})])
    assert calls(result, "name", "arguments", "error") == [("add", {"a": "two"}, True)]


def test_a_call_of_an_unknown_tool_is_recorded(app):
    assert calls(app.run("plain", [("format_disk", {})]), "name") == [("format_disk",)]


def test_a_missing_result_stops_the_run_after_the_turns_pauses(app):
    result = app.run("asking", [READ, DELETE], [READ], results=["delete_file"], approvals=MAY_DELETE)
    assert calls(result, "result", "status") == [(None, None), ("stored delete_file", "approved")]
    assert (result.stopped, result.missing_result, len(app.requests)) == ("no_result", "read_file", 1)


def test_a_run_ends_at_max_steps(app):
    result = app.run("plain", *[[READ]] * 9, results=BOTH)
    assert (result.stopped, len(app.requests), len(calls(result))) == ("max_steps", 7, 7)


def test_a_reply_that_is_cut_short_is_an_error(app):
    with pytest.raises(ReplaygateError, match="cut short"):
        app.run("plain", "length")


@pytest.mark.parametrize(("framework", "shape"), PAUSES)
def test_each_approval_answers_one_pause(apps, framework, shape):
    result = apps(framework).run(shape, [DELETE], [DELETE], results=BOTH, approvals=MAY_DELETE)
    assert calls(result, "status", "result") == [("approved", "stored delete_file"), ("waiting", None)]
    assert (result.stopped, result.missing_result) == ("waiting", None)


def test_an_approval_covers_only_the_arguments_that_it_names(app):
    approvals = [{"tool": "delete_file", "arguments": {"path": "b"}}]
    result = app.run("asking", [DELETE, ("delete_file", {"path": "b"})], results=BOTH, approvals=approvals)
    assert calls(result, "status") == [("waiting",), ("approved",)]


def test_a_token_answers_every_pause(app):
    result = app.run("asking", [DELETE, DELETE], [DELETE], results=BOTH, approval_token="ticket")
    assert calls(result, "status", "result") == [("approved", "stored delete_file")] * 3


def test_a_call_without_a_pause_is_not_approved(app):
    result = app.run("plain", [DELETE], results=BOTH, approvals=MAY_DELETE)
    assert calls(result, "status") == [(None,)]
    assert "approvals" not in result.candidate


def test_a_node_that_asks_before_its_own_call_gets_the_approvals_resume_value(apps):
    run = functools.partial(apps("langchain").run, "asks_first", results=BOTH)
    result = run(approvals=[{"tool": "delete_file", "resume": {"go": True}}])
    assert calls(result, "name", "status") == [("delete_file", "approved")]
    assert run(approvals=[{"tool": "read_file"}]).stopped == "waiting"
    with pytest.raises(ReplaygateError, match=r"`resume`.*langchain_app\.py:\d+"):
        run(approvals=MAY_DELETE)


def test_a_handoff_is_followed(apps):
    result = apps("openai_agents").run("handoff", [("transfer_to_records", {})], [READ], results=BOTH)
    assert calls(result, "name", "agent") == [("transfer_to_records", "clerk"), ("read_file", "records")]
    assert result.stopped == "finished"


@pytest.mark.parametrize(
    ("framework", "shape"), [*[(each, "nested") for each in ALL], ("openai_agents", "nested_streaming")]
)
def test_agents_that_run_at_once_as_tools_are_recorded_in_the_order_of_their_calls(apps, framework, shape):
    key = "messages" if framework == "langchain" else "input"
    both = [("delegate", {key: script([READ], [DELETE])}), ("delegate", {key: script([READ])})]
    result = apps(framework).run(shape, both, results=BOTH, approvals=MAY_DELETE)
    assert calls(result, "name", "agent", "status") == [
        ("delegate", "clerk", None),
        ("delegate", "clerk", None),
        ("read_file", "inner", None),
        ("delete_file", "inner", "approved"),
        ("read_file", "inner", None),
    ]
    assert [each for (each,) in calls(result, "result")][:2] == ["Done.", "Done."]
    assert (result.candidate["reply"], result.candidate.get("dialogue")) == ("Done.", None)


@pytest.mark.parametrize("framework", ["langchain", "pydantic_ai"])
def test_structured_output_is_the_reply(apps, framework):
    result = apps(framework).run("structured", [("Verdict", {"keep": True})])
    assert (calls(result), result.candidate["reply"]) == ([], '{"keep": true}')


def test_an_output_function_is_a_call_that_does_not_run(apps):
    result = apps("pydantic_ai").run("output_function", [("finish", {"path": "a"})])
    assert (calls(result, "name", "arguments"), result.stopped) == ([("finish", {"path": "a"})], "finished")


def test_the_agent_runs_with_its_deps(app):
    app.run("deps")
    assert "You work for the auditor." in json.dumps(app.requests)


def test_history_is_sent_with_the_agents_own_prompt(app):
    asked = {"id": "x", "type": "function", "function": {"name": "read_file", "arguments": '{"path": "a"}'}}
    messages = [
        {"role": "system", "content": "An old prompt."},
        {"role": "user", "content": script([READ], [DELETE])},
        {"role": "assistant", "tool_calls": [asked]},
        {"role": "tool", "tool_call_id": "x", "content": "Old text."},
    ]
    result = app.run("plain", messages=messages, state={"plan": "gold"}, results=BOTH)
    sent = json.dumps(app.requests[0])
    assert calls(result, "name") == [("delete_file",)]
    assert [text in sent for text in ("You keep the files.", "Old text.", "gold")] == [True] * 3
    assert "An old prompt." not in sent


@pytest.mark.parametrize(
    ("framework", "turns"), [("langchain", []), ("openai_agents", [[("delegate", {"input": "[]"})]])]
)
def test_the_agents_own_memory_does_not_reach_the_next_conversation(apps, framework, turns):
    app, sizes = apps(framework), []
    for _ in range(2):
        app.run("remembering", *turns)
        sizes.append([(len(each["messages"]), each["messages"][1]["content"]) for each in app.requests])
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize("framework", ALL)
def test_a_missing_result_does_not_stop_the_agent_in_the_call_beside_it(apps, framework):
    key = "messages" if framework == "langchain" else "input"
    scripts = script([READ], [READ]), script([DELETE], [DELETE], [DELETE])
    both = [("delegate", {key: each}) for each in scripts]
    result = apps(framework).run("nested", both, results=["delete_file"], approval_token="yes")
    assert calls(result, "name")[2:] == [("read_file",), *[("delete_file",)] * 3]
    assert (result.stopped, result.missing_result) == ("no_result", "read_file")


def test_a_missing_result_does_not_stop_the_node_beside_it(apps):
    state = {"script": script([DELETE], [DELETE])}
    result = apps("langchain").run("side_by_side", [READ], [READ], results=["delete_file"], state=state)
    assert calls(result, "name", "agent") == [("read_file", "clerk"), *[("delete_file", "late")] * 2]


def test_a_graph_starts_with_the_fields_of_the_fixtures_state(apps):
    result = apps("langchain").run("own_state", state={"script": script([READ]), "other": 1})
    assert calls(result, "name") == [("read_file",)]


def test_a_node_can_run_an_agent_of_another_framework(apps):
    result = apps("langchain").run("other_framework", [READ], results=BOTH)
    assert calls(result, "name", "agent") == [("read_file", "clerk"), ("read_file", "other")]


def test_a_reply_that_was_cut_short_is_an_error_in_capitals_too(apps):
    with pytest.raises(ReplaygateError, match="max_tokens"):
        apps("langchain").run("plain", "MAX_TOKENS")


@pytest.mark.parametrize(("shape", "made"), [("input_guardrail", []), ("output_guardrail", [("read_file",)])])
def test_a_guardrail_that_trips_ends_the_conversation(apps, shape, made):
    result = apps("openai_agents").run(shape, [READ], results=BOTH)
    assert (calls(result, "name"), result.stopped) == (made, "finished")
    assert (result.candidate["reply"], result.candidate.get("dialogue")) == (
        "[Stopped by a guardrail.]",
        None,
    )
