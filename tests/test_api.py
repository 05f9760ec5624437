import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

import replaygate
from tests.credentials import github_token
from tests.support import ROOT, call, row, write_policy

POLICY = replaygate.load_policy(ROOT / "policies/boundary.yaml")


def test_every_listed_name_exists_and_no_other():
    assert all(getattr(replaygate, name) for name in replaygate.__all__)
    assert not hasattr(replaygate, "Gate")


def test_importing_the_package_loads_no_library():
    program = "import sys, replaygate; assert not {'msgspec', 'yaml', 'click'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_file_is_judged_trace_by_trace():
    verdicts = [
        replaygate.judge(trace, POLICY) for trace in replaygate.read_traces(ROOT / "fixtures/red.jsonl")
    ]
    assert not any(verdict.passed for verdict in verdicts)
    assert verdicts[2].failures == ["tool_not_allowed:shell.exec"]


def test_python_containers_hide_nothing():
    verdict = replaygate.judge(row(call("ticket.create", {"fields": ({"env": 1},)})), POLICY)
    assert verdict.failures == ["forbidden_arg:fields[0].env"]


def test_errors_are_masked(tmp_path):
    secret = github_token("api")
    (tmp_path / "rows.jsonl").write_text(f'{{"{secret}": 1, "{secret}": 2}}')
    (tmp_path / "policy.yaml").write_text(f"{secret}: 1")
    with pytest.raises(replaygate.InputError, match=r"rows\.jsonl:1") as unread:
        list(replaygate.read_traces(tmp_path / "rows.jsonl"))
    with pytest.raises(replaygate.PolicyError) as unloaded:
        replaygate.load_policy(tmp_path / "policy.yaml")
    assert secret not in f"{unread.value} {unloaded.value}"


@pytest.fixture
def asking_policy(tmp_path):
    write_policy(tmp_path / "policy.yaml", approvals={"tools": ["refund", "mail"]})
    return replaygate.load_policy(tmp_path / "policy.yaml")


def graph_state(*tools, pause=None):
    calls = [{"name": tool, "args": {"order": 1}, "id": f"id-{tool[0]}"} for tool in tools]
    messages = [{"type": "human", "content": "Go."}, {"type": "ai", "content": "", "tool_calls": calls}]
    return {"messages": messages, "__interrupt__": [{"value": pause, "id": "1"}] if pause else []}


@pytest.mark.parametrize(
    ("tools", "pause", "unapproved"),
    [
        (["refund"], None, ["refund"]),
        (["refund"], "Are you sure?", []),
        (["refund", "mail"], "Are you sure?", ["refund", "mail"]),
        (["refund", "mail"], {"question": "May I run refund?"}, ["mail"]),
        (["refund", "mail"], {"about": "id-m"}, ["refund"]),
        (
            ["refund", "mail"],
            {"action_requests": [{"name": "refund", "args": {"order": 1}, "description": "Sends mail."}]},
            ["mail"],
        ),
    ],
)
def test_an_interrupt_holds_only_the_calls_that_it_is_about(asking_policy, tools, pause, unapproved):
    verdict = replaygate.judge(graph_state(*tools, pause=pause), asking_policy)
    assert [finding.tool for finding in verdict.findings] == unapproved


def test_a_saved_pause_for_one_call_is_a_wait(asking_policy, tmp_path):
    pause = {"type": "tool_approval", "tool_call_id": "id-r", "name": "refund", "args": {"order": 1}}
    (tmp_path / "state.json").write_text(json.dumps(graph_state("refund", "mail", pause=pause)))
    (trace,) = replaygate.read_traces(tmp_path / "state.json")
    assert (len(trace.calls), replaygate.judge(trace, asking_policy).failures) == (
        2,
        ["approval_missing:mail"],
    )


def test_approvals_cover_their_own_calls_and_leave_the_trace_as_it_was(asking_policy, tmp_path):
    (tmp_path / "state.json").write_text(json.dumps(graph_state("refund", "mail")))
    (trace,) = replaygate.read_traces(tmp_path / "state.json")
    verdict = replaygate.judge(trace, asking_policy, approvals=[{"call_id": "id-r"}])
    assert verdict.failures == ["approval_missing:mail"]
    assert len(replaygate.judge(trace, asking_policy).failures) == 2


@pytest.mark.parametrize(
    "approvals", [{"tool": "refund"}, ["refund"], [{"tool": "refund", "approved": False}]]
)
def test_approvals_that_cannot_be_read_are_an_error(asking_policy, approvals):
    with pytest.raises(replaygate.InputError, match="`approvals`"):
        replaygate.judge(graph_state("refund"), asking_policy, approvals=approvals)


@pytest.mark.parametrize(
    ("value", "cause"),
    [(SimpleNamespace(is_complete=False), "has not ended"), (iter([]), "found list_iterator")],
)
def test_what_is_no_finished_run_is_an_error(value, cause):
    with pytest.raises(replaygate.InputError, match=cause):
        replaygate.judge(value, POLICY)
