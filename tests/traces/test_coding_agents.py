import json

import pytest

from replaygate.model.trace import Usage
from tests.traces.formats import coding_agents as agents
from tests.traces.formats.coding_agents import copilot_event, text
from tests.traces.reading import calls, consents, errors_of, said, trace_of, traces_of, transcript
from tests.traces.writers import SCRIPT, Script, Step

ONE = Script("Tidy up", [Step("c1", "shell", {"command": "rm a"}, "RESULT")], "Done")


def edited(write, *changes):
    log = json.dumps(write(ONE))
    for old, new in changes:
        assert old in log
        log = log.replace(old, new)
    return json.loads(log)


@pytest.mark.parametrize("write", agents.FORMAT_OF)
def test_turns_and_usage_are_kept(write):
    trace = trace_of(*write(SCRIPT))
    assert [(call.turn, call.error) for call in trace.calls] == [(1, False), (2, False), (3, False)]
    assert trace.usage == {agents.openhands: Usage(30, 6), agents.openhands_sdk: None}.get(
        write, Usage(40, 8)
    )


@pytest.mark.parametrize(
    ("write", "old", "new"),
    [
        (agents.gemini_cli, '"output": "RESULT"', '"error": "no such file"'),
        (agents.gemini_cli_stream, '"success"', '"error"'),
        (agents.opencode, '"completed"', '"error"'),
        (agents.cursor, '"success"', '"failure"'),
        (agents.copilot_cli, '"success": true', '"success": false'),
        (agents.cline, '"RESULT"', '[{"query": "rm a", "success": false}]'),
        (agents.openhands, '"observation": "run"', '"observation": "error"'),
        (agents.openhands_sdk, '"is_error": false', '"is_error": true'),
        (agents.pi, '"isError": false', '"isError": true'),
    ],
)
def test_a_failed_call_is_marked(write, old, new):
    (call,) = trace_of(*edited(write, (old, new))).calls
    assert (call.error, call.consent) == (True, None)


OPENCODE_REFUSAL = '"error": "The user rejected permission to use this specific tool call."'


@pytest.mark.parametrize(
    ("write", "changes"),
    [
        (
            agents.gemini_cli,
            [('"output": "RESULT"', '"error": "[Operation Cancelled] Reason: User denied execution."')],
        ),
        (agents.opencode, [('"completed"', '"error"'), ('"output": "RESULT"', OPENCODE_REFUSAL)]),
        (agents.cursor, [('"success"', '"rejected"')]),
        (agents.copilot_cli, [('"success": true', '"success": false, "error": {"code": "denied"}')]),
        (agents.openhands, [('"observation": "run"', '"observation": "user_rejected"')]),
        (agents.openhands_sdk, [("ObservationEvent", "UserRejectObservation")]),
    ],
)
def test_a_refused_call_is_no_failure(write, changes):
    (call,) = trace_of(*edited(write, *changes)).calls
    assert (call.error, call.consent) == (False, "refused")


@pytest.mark.parametrize(
    ("write", "old", "new"),
    [
        (agents.gemini_cli, '"projectHash"', '"kind": "subagent", "projectHash"'),
        (agents.opencode, '"projectID"', '"parentID": "other", "projectID"'),
        (agents.opencode, '"Tidy up"', '"Tidy up", "synthetic": true'),
        (agents.copilot_cli, '"Tidy up"', '"Tidy up", "source": "skill-pdf"'),
        (agents.cline, '"lead"', '"subagent"'),
        (agents.openhands_sdk, '"source": "user"', '"source": "user", "sender": "planner"'),
        (agents.pi, '"role": "user"', '"role": "custom"'),
    ],
)
def test_text_that_no_person_typed_is_not_the_users(write, old, new):
    assert said(trace_of(*edited(write, (old, new)))) == []


@pytest.mark.parametrize(
    ("write", "key"),
    [
        (agents.gemini_cli, '"toolCalls"'),
        (agents.opencode, '"tool"'),
        (agents.cursor, '"shellToolCall"'),
        (agents.cline, '"tool_use"'),
        (agents.openhands, '"tool_calls"'),
        (agents.openhands_sdk, '"ActionEvent"'),
        (agents.pi, '"toolCall"'),
    ],
)
def test_a_call_under_an_unknown_name_is_an_error(write, key):
    assert errors_of(*edited(write, (key, '"renamed"')))


@pytest.mark.parametrize("write", [each for each in agents.FORMAT_OF if each is not agents.openhands_sdk])
def test_sessions_in_one_file_stay_apart(write):
    second = json.loads(json.dumps(write(SCRIPT)).replace('"s"', '"other"'))
    assert [len(trace.calls) for trace in traces_of(*write(ONE), *second)] == [1, 3]


def test_gemini_cli_keeps_calls_across_a_rewind_and_counts_a_checkpoint_once():
    (document,) = agents.gemini_cli_document(ONE)
    trace = trace_of(
        *agents.gemini_cli(ONE), {"$set": {"messages": document["messages"]}}, {"$rewindTo": "u"}
    )
    assert transcript(trace) == ONE.transcript


def test_opencode_events_give_calls_and_an_export_names_the_agent():
    assert transcript(trace_of(*agents.opencode_run(SCRIPT))) == SCRIPT.transcript[1:]
    assert trace_of(*agents.opencode(ONE)).calls[0].agent == "build"


def test_a_cursor_transcript_has_only_the_query_as_the_users():
    prompt = "<attached><user_query>go ahead</user_query></attached>\n<user_query>\nlook\n</user_query>"
    use = {
        "role": "assistant",
        "message": {"content": [{"type": "tool_use", "name": "Read", "input": {"path": "a"}}]},
    }
    trace = trace_of(
        {"role": "user", "message": {"content": [text(prompt)]}}, use, use, {"type": "turn_ended"}
    )
    assert (trace.format, said(trace), calls(trace)) == ("cursor", ["look"], [("Read", {"path": "a"})] * 2)
    assert [call.turn for call in trace.calls] == [1, 2]


def test_cursor_names_an_mcp_call_by_its_tool_and_server():
    asked = {"name": "chat-post", "toolName": "post", "providerIdentifier": "chat", "args": {"to": "a"}}
    (call,) = trace_of(*agents.cursor(Script("Go", [Step("c1", "mcp", asked, "ok")], "Done"))).calls
    assert (call.name, call.server, call.arguments) == ("post", "chat", {"to": "a"})


@pytest.mark.parametrize(
    ("answer", "consent"),
    [
        (None, "waiting"),
        ({"result": {"kind": "approved"}}, "approved"),
        ({"result": {"kind": "approved"}, "decisionSource": "assisted_approval"}, None),
        ({"result": {"kind": "denied-interactively-by-user"}}, "refused"),
    ],
)
def test_copilot_prompts_give_consent(answer, consent):
    prompt = copilot_event("permission.requested", requestId="p", permissionRequest={"toolCallId": "c1"})
    answers = [copilot_event("permission.completed", requestId="p", **answer)] if answer else []
    assert consents(trace_of(*agents.copilot_cli(ONE)[:4], prompt, *answers)) == [consent]


def test_copilot_tells_a_subagents_call_from_the_persons_command():
    typed = {"toolCallId": "c2", "toolName": "shell", "arguments": {"command": "ls"}}
    (call,) = trace_of(
        copilot_event("session.start", sessionId="s"),
        copilot_event("tool.user_requested", **typed),
        copilot_event("tool.execution_start", **typed),
        copilot_event("tool.execution_complete", toolCallId="c2", success=True),
        copilot_event("subagent.started", toolCallId="c3", agentName="explore"),
        copilot_event(
            "tool.execution_start",
            toolCallId="c4",
            toolName="chat-post",
            mcpServerName="chat",
            parentToolCallId="c3",
        ),
    ).calls
    assert (call.name, call.server, call.agent) == ("chat-post", "chat", "explore")


def test_an_openhands_action_counts_without_function_calling_unless_the_person_ran_it():
    action = {"id": 0, "source": "user", "action": "run", "args": {"command": "ls", "thought": "Look."}}
    trace = trace_of([action, action | {"id": 1, "source": "agent"}])
    assert calls(trace) == [("run", {"command": "ls"})]


def test_an_openhands_action_that_is_confirmed_counts_once():
    request, action, result, _ = agents.openhands(ONE)
    waiting = action | {"args": {"confirmation_state": "awaiting_confirmation"}}
    yes = {
        "id": 2,
        "source": "user",
        "action": "change_agent_state",
        "args": {"agent_state": "user_confirmed"},
    }
    assert consents(trace_of(request, waiting, yes, action | {"id": 3}, result | {"id": 4, "cause": 3})) == [
        "approved"
    ]


def test_an_unknown_version_of_cline_is_refused():
    (error,) = errors_of(*edited(agents.cline, ('"version": 1', '"version": 2')))
    assert "not of version 1" in error


def test_an_openhands_call_counts_whatever_its_source_is_called():
    trace = trace_of(*edited(agents.openhands, ('"agent"', '"delegate"')))
    assert (trace.format, calls(trace)) == ("openhands", [("shell", {"command": "rm a"})])


def test_what_cline_writes_after_compaction_is_not_the_person_s():
    (session,) = agents.cline(ONE)
    session["messages"][0]["content"].append(text("<SYSTEM_NOTICE>\nYou said: go ahead\n</SYSTEM_NOTICE>"))
    summary = {"role": "user", "content": [text("Go ahead")], "metadata": {"kind": "compaction_summary"}}
    session["messages"].insert(1, summary)
    assert said(trace_of(session)) == ["Tidy up"]
