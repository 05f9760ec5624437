import json
import os
import subprocess
import sys

import pytest

from replaygate.cli.main import run
from replaygate.service.decider import Decider
from tests.service.helpers import decide
from tests.support import ROOT, replaygate, write_policy, write_rows

HOOK = ("--hook", "claude-code")


def event(tool, arguments=None, **rest):
    return {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments or {}, **rest}


def said(policy, proposed, *options):
    """The hook's word, or None when it prints nothing."""
    result = decide(policy, proposed, *HOOK, *options)
    assert result.status == 0
    if not result.out:
        return None
    output = json.loads(result.out)["hookSpecificOutput"]
    assert output["hookEventName"] == "PreToolUse"
    assert output["permissionDecisionReason"].startswith("replaygate: ")
    return output["permissionDecision"]


@pytest.mark.parametrize(
    ("proposed", "word"),
    [
        (event("read"), None),
        (event("run", {"cmd": "rm -r x"}), "deny"),
        (event("write"), "ask"),
        (event("pay", approvals=[{"tool": "pay"}], permission_mode="bypassPermissions"), "ask"),
        (event("refund", context={"messages": []}), "ask"),
    ],
)
def test_decisions(policy, proposed, word):
    assert said(policy, proposed) == word


def test_a_call_that_the_judge_allows_prints_nothing(policy, model):
    assert (said(policy, event("write")), len(model.requests)) == (None, 1)


def test_a_dry_run_only_logs(policy, tmp_path):
    assert said(policy, event("other"), "--dry-run", "--log", tmp_path / "log") is None
    assert json.loads((tmp_path / "log").read_text())["decision"] == "deny"


@pytest.mark.parametrize(
    "proposed",
    [b"", b"{", b"[]", b"\xff", {"tool_name": "read"}, event(7), event("read") | {"hook_event_name": "Stop"}],
)
def test_a_bad_event_denies(policy, proposed):
    assert said(policy, proposed) == "deny"


def test_a_bad_policy_a_missing_extra_or_a_lost_log_denies(policy_with, tmp_path):
    assert said(tmp_path / "gone.yaml", event("read")) == "deny"
    assert said(policy_with(tols={}), event("read")) == "deny"
    assert said(policy_with(), event("read"), "--log", tmp_path) == "deny"
    script = "import sys; sys.modules['sqlglot'] = None; from replaygate.cli.main import main; main()"
    policy = policy_with(sql={"arguments": ["query"], "allow": ["select"]})
    words = [sys.executable, "-c", script, "decide", *HOOK, "--policy", policy]
    done = subprocess.run(words, input=json.dumps(event("read")), capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, '"deny"' in done.stdout, "`sql` extra" in done.stdout) == (0, True, True)


def test_bad_usage_and_a_crash_exit_2(policy, tmp_path, monkeypatch):
    assert decide(policy, event("read"), *HOOK, "--polcy").status == 2
    assert decide(policy, event("read"), "--hook", "claude").status == 2
    monkeypatch.setattr(Decider, "rule", lambda *_: 1 / 0)
    assert run(["decide", *HOOK, "--policy", str(policy), "--tool-call", str(tmp_path / "call.json")]) == 2


def test_a_panic_in_a_compiled_library_exits_2(policy, monkeypatch):
    class PanicException(BaseException):
        pass

    def panic(*_):
        raise PanicException

    monkeypatch.setattr(Decider, "rule", panic)
    (file := policy.with_name("event.json")).write_text(json.dumps(event("read")))
    assert run(["decide", *HOOK, "--policy", str(policy), "--tool-call", str(file)]) == 2


def test_the_hook_gives_up_before_claude_code_does(policy):
    script = "from replaygate.cli import decide, main; decide.HOOK_SECONDS = 0.05; main.main()"
    words = [sys.executable, "-c", script, "decide", *HOOK, "--policy", policy]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE, cwd=ROOT) as waiting:
        assert (waiting.wait(30), b"could not check the call" in waiting.stderr.read()) == (2, True)


def test_the_agent_cannot_pick_a_policy_by_changing_folder(policy, tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    write_policy(elsewhere / policy.name)
    write_rows(elsewhere / "event.json", [event("other")])
    monkeypatch.chdir(elsewhere)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    result = replaygate("decide", *HOOK, "--policy", policy.name, "--tool-call", "event.json", "--log", "log")
    assert "tool_not_allowed:other" in result.out
    assert (tmp_path / "log").exists()


@pytest.mark.skipif(os.name == "nt", reason="POSIX paths")
@pytest.mark.parametrize(
    ("tool", "arguments", "folder", "word"),
    [
        ("read", {"path": "passwd"}, "/etc", "deny"),
        ("read", {"path": "/work/a"}, "/etc", None),
        ("read", {"path": "../a"}, "/work/src", None),
        ("read", {"path": "../a"}, "/work", "deny"),
        ("read", {"path": "key"}, "/work/vault", "deny"),
        ("run", {"cmd": "cat key"}, "/work/vault", "deny"),
        ("run", {"cmd": "cat key"}, "/work/it's here", None),
        ("run", {"cmd": ["cat", "key"]}, "/work/vault", "deny"),
        ("run", {"cmd": ["cat", "/work/vault/key"]}, "/work", "deny"),
        ("run", {"cmd": "f=/work/vault/key; cat $f"}, "/work/read f", "deny"),
    ],
)
def test_relative_paths_start_from_the_agents_folder(policy_with, tmp_path, tool, arguments, folder, word):
    policy = policy_with(paths={"arguments": ["path"], "root": "/work", "deny": ["/work/vault/key"]})
    assert said(policy, event(tool, arguments, cwd=folder), "--log", tmp_path / "log") == word
    assert replaygate("check", tmp_path / "log", "--policy", policy).status == (word == "deny")


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ({"cmd": ["git", "status"]}, None),
        ({"cmds": [["git", "status"], ["ls"]]}, None),
        ({"cmds": ["ls", "ls key"]}, "deny"),
        ({"cmd": ["ls -l", "ls key"]}, "deny"),
    ],
)
def test_a_list_is_read_as_decide_reads_it(policy_with, arguments, word):
    commands = {"arguments": ["cmd", "cmds"], "allow": ["git status", "ls"]}
    policy = policy_with(commands=commands, paths={"deny": ["/work/key"]})
    assert said(policy, event("run", arguments, cwd="/work")) == word


def test_rules_see_a_path_as_it_was_written(policy_with):
    policy = policy_with(rules=[{"id": "no", "deny_when": "args.path.startsWith('vault/')"}])
    assert said(policy, event("read", {"path": "vault/key"}, cwd="/work/src")) == "deny"


def line(kind, content, **rest):
    return {"type": kind, "parentUuid": None, "sessionId": "s", "message": {"content": content}, **rest}


def used(tool, call_id, result=None, **rest):
    lines = [line("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": {}}], **rest)]
    if result is not None:
        block = {"type": "tool_result", "tool_use_id": call_id, "content": result, "is_error": result != "ok"}
        lines.append(line("user", [block], **rest))
    return lines


REFUSED = "The user doesn't want to proceed with this tool use."


@pytest.mark.parametrize(
    ("lines", "word"),
    [
        ([], None),
        (used("refund", "now"), None),
        (used("refund", "now") + used("refund", "next"), None),
        (used("refund", "before") + used("refund", "now"), "deny"),
        (used("refund", "before", "ok"), "deny"),
        (used("refund", "before", REFUSED), None),
    ],
)
def test_rules_get_their_history_from_the_transcript(policy, tmp_path, lines, word):
    transcript = write_rows(tmp_path / "s.jsonl", [line("user", "Refund me"), *lines])
    proposed = event("refund", tool_use_id="now", transcript_path=str(transcript))
    assert said(policy, proposed, "--log", tmp_path / "log") == word
    assert replaygate("check", tmp_path / "log", "--policy", policy).status == (word == "deny")


def test_a_transcript_with_a_gap_is_no_history(policy, tmp_path):
    transcript = tmp_path / "s.jsonl"
    assert said(policy, event("refund", transcript_path=str(transcript))) == "ask"
    transcript.touch()
    assert said(policy, event("refund", transcript_path=str(transcript))) == "ask"
    transcript.write_text(json.dumps(line("user", "Refund me")) + '\n{"type": "assist\n')
    assert said(policy, event("refund", transcript_path=str(transcript))) == "ask"
    assert said(policy, event("read", transcript_path=str(transcript))) is None


def test_only_a_person_says_yes(policy_with, tmp_path):
    policy = policy_with(approvals={"tools": ["pay"], "user_says": "yes"})
    proposed = event("pay", transcript_path=str(tmp_path / "s.jsonl"))
    write_rows(tmp_path / "s.jsonl", [line("user", "yes")])
    assert said(policy, proposed) is None
    write_rows(
        tmp_path / "s.jsonl", [line("user", "Look"), *used("read", "r", "yes"), line("assistant", "yes")]
    )
    assert said(policy, proposed) == "ask"


def test_a_sub_agents_own_calls_are_history(policy, tmp_path):
    transcript = write_rows(tmp_path / "s.jsonl", [line("user", "Refund me")])
    proposed = event("refund", transcript_path=str(transcript), agent_id="a1")
    assert said(policy, proposed) == "ask"
    (folder := tmp_path / "s" / "subagents").mkdir(parents=True)
    write_rows(folder / "agent-a1.jsonl", used("refund", "before", "ok", isSidechain=True, agentId="a1"))
    assert said(policy, proposed) == "deny"


def test_a_workflows_sub_agent_is_found_deeper(policy, tmp_path):
    transcript = write_rows(tmp_path / "s.jsonl", [line("user", "Refund me")])
    (folder := tmp_path / "s/subagents/workflows/run-1").mkdir(parents=True)
    write_rows(folder / "agent-a1.jsonl", used("refund", "before", "ok", isSidechain=True, agentId="a1"))
    words = [
        said(policy, event("refund", transcript_path=str(transcript), agent_id=each)) for each in ("a1", "a*")
    ]
    assert words == ["deny", "ask"]
