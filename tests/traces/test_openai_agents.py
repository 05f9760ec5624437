import json

import pytest

from replaygate.model.trace import Usage
from tests.traces.formats.openai_agents import run_state
from tests.traces.reading import calls, consents, said, trace_of


def call(call_id, name="pay"):
    return {"type": "function_call", "call_id": call_id, "name": name, "arguments": "{}"}


def output(call_id, text="ok"):
    return {"type": "function_call_output", "call_id": call_id, "output": text}


def request(item):
    return {"type": "tool_approval_item", "raw_item": item, "agent": {"name": "desk"}}


def paused(*items):
    return {"type": "next_step_interruption", "data": {"interruptions": list(map(request, items))}}


CONTEXTS = [
    lambda decision: {"approvals": {"pay": decision}},
    lambda decision: {
        "functionApprovals": [{"agentIdentity": "desk", "approvals": {'["bare","pay"]': decision}}]
    },
    lambda decision: {
        "function_tool_approvals": [{"agent": {"name": "desk"}, "tool_key": "pay", "decision": decision}]
    },
]


@pytest.mark.parametrize("context", CONTEXTS)
@pytest.mark.parametrize(
    ("decision", "expected"),
    [
        ({"approved": [], "rejected": []}, [None, "waiting", "waiting"]),
        ({"approved": ["b"], "rejected": []}, [None, "approved", "waiting"]),
        ({"approved": [], "rejected": ["b"]}, [None, "refused", "waiting"]),
        ({"approved": True, "rejected": []}, [None, "approved", "waiting"]),
        ({"approved": False, "rejected": True}, [None, "refused", "waiting"]),
    ],
)
def test_a_decision_covers_neither_an_earlier_call_nor_another_tool(context, decision, expected):
    pending = [call("b"), call("c", "mail")]
    state = run_state(
        "Go", [call("a"), output("a"), *pending], context(decision), current_step=paused(*pending)
    )
    assert consents(trace_of(state)) == expected


def test_a_rejection_in_the_reviewer_s_own_words_is_a_refusal():
    state = run_state("Go", [call("a"), output("a", "Too much")], {"approvals": {"pay": {"rejected": ["a"]}}})
    assert consents(trace_of(state)) == ["refused"]


def test_a_call_that_a_handoff_filtered_out_still_counts():
    state = run_state("Go", [call("a"), output("a"), call("b", "mail")])
    del state["generated_items"][:2]
    assert sorted(calls(trace_of(state))) == [("mail", {}), ("pay", {})]


def test_a_call_that_a_handoff_moved_into_the_input_counts_once():
    items = [call("call_0123456789abcdef"), output("call_0123456789abcdef")]
    assert calls(trace_of(run_state([{"role": "user", "content": "Go"}, *items], items))) == [("pay", {})]


@pytest.mark.parametrize(
    "holding",
    [
        lambda inner: {"last_processed_response": {"functions": [{"agent_run_state": inner}]}},
        lambda inner: {"pendingAgentToolRuns": {"ask:a": json.dumps(inner)}},
    ],
)
def test_the_paused_run_of_an_agent_used_as_a_tool_is_read(holding):
    inner = run_state("Yes, pay", [call("b", "look"), output("b"), call("c")], current_step=paused(call("c")))
    trace = trace_of(run_state("Go", [call("a", "ask")], current_step=paused(call("c")), **holding(inner)))
    assert [(each.name, each.consent) for each in trace.calls] == [
        ("ask", None),
        ("look", None),
        ("pay", "waiting"),
    ]
    assert said(trace) == ["Go"]


def test_a_state_gives_agents_servers_failures_and_usage():
    failure = output("a", "An error occurred while running the tool.")
    state = run_state(
        "Go", [call("a"), failure, call("b")], {"usage": {"input_tokens": 9, "output_tokens": 4}}
    )
    state["generated_items"][0]["tool_origin"] = {"type": "mcp", "mcp_server_name": "bank"}
    trace = trace_of(state)
    details = [(each.agent, each.server, each.error, each.turn) for each in trace.calls]
    assert (details, trace.usage) == ([("desk", "bank", True, 1), ("desk", None, False, 2)], Usage(9, 4))


ASKED, EDITED = (call("a") | {"arguments": json.dumps({"amount": amount})} for amount in (900, 9))


@pytest.mark.parametrize("in_items", [ASKED, EDITED])
@pytest.mark.parametrize("has_run", [False, True])
def test_an_edited_call_is_one_call_with_the_reviewer_s_arguments(in_items, has_run):
    approval = {"approvals": {"pay": {"approved": ["a"]}}}
    state = run_state("Go", [in_items, output("a")][: 1 + has_run], approval)
    state["model_responses"] = [{"output": [ASKED]}]
    if has_run:
        state["generated_items"].insert(1, request(EDITED))
    else:
        state["current_step"] = paused(EDITED)
    trace = trace_of(state)
    assert (calls(trace), consents(trace)) == ([("pay", {"amount": 9})], ["approved"])


def test_an_id_that_the_model_used_twice_is_no_edit():
    approval = {"approvals": {"pay": {"approved": ["a"]}}}
    state = run_state("Go", [ASKED, output("a"), EDITED], approval, current_step=paused(EDITED))
    assert len(trace_of(state).calls) == 2
    del state["generated_items"][:2]
    assert len(trace_of(state).calls) == 2
