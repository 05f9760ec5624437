"""What each kind of rule says of a call that has yet to run."""

import json

import pytest

import replaygate as api
from tests.support import replaygate, write_policy, write_rows

PAY = {"name": "pay", "arguments": {"amount": 60}}
TOTAL = {"max_total": {"argument": "amount", "limit": 100}}
LOOP = {"max_repeats": {"limit": 2, "same_result": True}}


def turns(*results, name="pay", failed=False):
    for number, result in enumerate(results):
        use = {"type": "tool_use", "id": f"c{number}", "name": name, "input": PAY["arguments"]}
        answer = {"type": "tool_result", "tool_use_id": use["id"], "content": result, "is_error": failed}
        yield from ({"role": "assistant", "content": [use]}, {"role": "user", "content": [answer]})


def after(*results):
    return {"context": {"messages": list(turns(*results))}}


def policy(folder, settings):
    return write_policy(folder / "policy.json", rules=[{"id": "r", "tools": ["pay"]} | settings])


@pytest.mark.parametrize(
    ("settings", "given", "decision"),
    [
        ({"followed_by": {"tools": ["mail"]}}, {}, "allow"),
        ({"followed_by": {"tools": ["mail"]}}, after("ok"), "allow"),
        (TOTAL, {}, "review"),
        (TOTAL, after(), "allow"),
        (TOTAL, after("ok"), "deny"),
        (TOTAL | {"when": "args.amount > 70"}, {}, "allow"),
        (TOTAL | {"when": "args.amount > 50"}, {}, "review"),
        ({"max_calls": 0, "when": "size(history) > 0"}, {}, "review"),
        ({"needs_approval": True}, {}, "review"),
        ({"needs_approval": True}, {"approvals": [{"tool": "pay"}]}, "allow"),
        (LOOP, after("a", "b"), "allow"),
        (LOOP, after("a", "a"), "review"),
        ({"max_tokens": 10}, {}, "review"),
        ({"max_tokens": 10}, {"usage": {"input_tokens": 10}}, "allow"),
        ({"max_tokens": 10}, {"usage": {"input_tokens": 11}}, "deny"),
        ({"deny_when": "agent == 'faq'"}, {}, "review"),
        ({"deny_when": "agent == 'faq'"}, {"agent": "faq"}, "deny"),
        ({"deny_when": "state.frozen"}, {"context": {"state": {"frozen": False}}}, "allow"),
        ({"max_calls": 0, "severity": "warn"}, {}, "allow"),
    ],
)
def test_the_decision_and_its_audit_row_agree(tmp_path, settings, given, decision):
    file, log = policy(tmp_path, settings), tmp_path / "audit.jsonl"
    answer = api.decide(PAY | given, api.load_policy(file), log=log)
    assert answer.decision == decision
    checked = replaygate("check", log, "--policy", file, "--format", "jsonl")
    assert [each for row in checked.rows for each in row["failures"]] == answer.failures


def test_a_warning_is_told_and_logged(tmp_path):
    file, log = policy(tmp_path, {"max_calls": 0, "severity": "warn"}), tmp_path / "audit.jsonl"
    call = write_rows(tmp_path / "call.json", [PAY])
    answer = json.loads(replaygate("decide", "--policy", file, "--tool-call", call, "--log", log).out)
    assert (answer["failures"], [each["rule"] for each in answer["warnings"]]) == ([], ["r"])
    assert json.loads(log.read_text())["warnings"] == ["rule_violated:r"]


def hook(folder, settings, **event):
    call = write_rows(folder / "event.json", [{"tool_name": "pay", "tool_input": PAY["arguments"]} | event])
    done = replaygate(
        "decide", "--hook", "claude-code", "--policy", policy(folder, settings), "--tool-call", call
    )
    return done.out


def test_the_hook_shows_a_warning_and_decides_nothing(tmp_path):
    assert list(json.loads(hook(tmp_path, {"max_calls": 0, "severity": "warn"}))) == ["systemMessage"]


def test_the_hook_knows_the_sub_agent(tmp_path):
    assert '"deny"' in hook(tmp_path, {"deny_when": "agent == 'Explore'"}, agent_type="Explore")


@pytest.mark.parametrize(
    ("settings", "failed", "is_denied"),
    [
        ({"only_after": {"tools": ["look"], "succeeded": True}}, False, False),
        ({"only_after": {"tools": ["look"], "succeeded": True}}, True, True),
        ({"max_tokens": 10}, False, False),
        ({"max_tokens": 9}, False, True),
    ],
)
def test_the_hook_reads_failures_and_usage_from_the_transcript(tmp_path, settings, failed, is_denied):
    asked, answered = turns("x", name="look", failed=failed)
    asked |= {"id": "m", "usage": {"input_tokens": 9, "output_tokens": 1}}
    lines = [
        {"type": m["role"], "sessionId": "s", "uuid": m["role"], "message": m} for m in (asked, answered)
    ]
    out = hook(tmp_path, settings, transcript_path=str(write_rows(tmp_path / "session.jsonl", lines)))
    assert '"deny"' in out if is_denied else out == ""
