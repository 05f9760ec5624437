import json
import re
import subprocess
from pathlib import Path

import pytest

from replaygate.action import extras
from replaygate.action.page import summary_page
from replaygate.action.parts import Part
from replaygate.report.formats.github import MAX_SUMMARY_BYTES
from tests import credentials
from tests.action.files import BASE, LOOSER, POLICY, REGRESSED, TRACES, WORKFLOW, policy, tools, traces
from tests.action.runner import ACTION, Origin, git, workflow
from tests.support import call, replaygate, row


def digest_asked_for(outcome, name):
    (digest,) = re.findall(rf"^::error .*`accept-{name}: (\S+)`", outcome.log, re.MULTILINE)
    assert f"`accept-{name}: {digest}`" in outcome.summary
    return digest


def test_a_known_finding_passes_and_the_reports_are_written(origin, gate):
    outcome = gate(origin.pull_request({"README": "text"}))
    assert (outcome.status, outcome.results) == (0, {"Policy": "passed", "Traces": "passed"})
    assert outcome.outputs["base"] == git(origin.folder, "rev-parse", "main")
    assert outcome.outputs.keys() == ACTION["outputs"].keys()
    written = {path.name for path in Path(outcome.outputs["reports"]).iterdir() if path.stat().st_size}
    checks = {"check.md", "check.html", "check.sarif", "check.jsonl", "junit.xml"}
    assert written == checks | {"summary.md"}
    assert "::error" not in outcome.log


def test_every_part_runs_and_an_error_outranks_a_finding(origin, gate):
    origin.commit({"tools.json": tools("search")})
    outcome = gate(origin.pull_request({POLICY: LOOSER, "tools.json": "["}), tools="tools.json")
    assert outcome.results == {"Policy": "failed", "Tools": "error", "Traces": "passed"}
    assert outcome.status == 2
    assert "tools.json:1" in outcome.summary


def test_a_digest_admits_the_reviewed_policy_and_no_other(origin, gate):
    job = origin.pull_request({POLICY: LOOSER})
    outcome = gate(job)
    assert "1 now pass" in Path(outcome.outputs["reports"], "policy-diff.md").read_text()
    digest = digest_asked_for(outcome, "policy")
    assert outcome.summary.startswith("# replaygate: ❌ failed")
    assert not re.search("replaygate PASSED|--accept", outcome.summary)
    assert outcome.log.endswith("replaygate: policy failed, traces passed.\n")
    assert gate(job, accept_policy=digest).status == 0
    assert gate(origin.pull_request({POLICY: policy(2, deny=["more"])}), accept_policy=digest).status == 1


def test_a_digest_admits_a_removed_tool(origin, gate):
    origin.commit({"tools.json": tools("search", "fetch")})
    job = origin.pull_request({"tools.json": tools("search")})
    digest = digest_asked_for(gate(job, tools="tools.json"), "tools")
    assert gate(job, tools="tools.json", accept_tools=digest).status == 0


@pytest.mark.parametrize(("tool", "status"), [("search", 0), ("shell", 1)])
def test_a_first_pull_request_is_judged_without_a_baseline(tmp_path, gate, tool, status):
    origin = Origin(tmp_path / "origin")
    origin.commit({"README": "text"})
    files = BASE | {TRACES: traces(only=tool), "tools.json": tools("search")}
    outcome = gate(origin.pull_request(files), tools="tools.json")
    assert outcome.status == status
    assert outcome.log.count("There is no earlier") == 2
    assert "There is no baseline" in outcome.summary


def test_base_files_that_do_not_load_need_the_new_ones_digests(origin, gate):
    origin.commit({POLICY: policy(egres={}), "tools.json": "["})
    job = origin.pull_request({POLICY: policy(2), "tools.json": tools("search")})
    outcome = gate(job, tools="tools.json")
    assert outcome.results == {"Policy": "failed", "Tools": "failed", "Traces": "passed"}
    digests = {f"accept_{name}": digest_asked_for(outcome, name) for name in ("policy", "tools")}
    assert gate(job, tools="tools.json", **digests).status == 0


def test_files_that_git_does_not_hold_are_never_taken_for_the_first(origin, gate):
    (origin.folder / "linked").symlink_to("policies")
    origin.commit({WORKFLOW: workflow(inputs := {"policy": "linked/boundary.yaml", "tools": "made.json"})})
    job = origin.pull_request({POLICY: LOOSER})
    (job.workspace / "made.json").write_text(tools("search"))
    outcome = gate(job, **inputs)
    assert outcome.results == {"Policy": "failed", "Tools": "failed", "Traces": "passed"}
    digests = {f"accept_{name}": digest_asked_for(outcome, name) for name in ("policy", "tools")}
    assert gate(job, **inputs, **digests).status == 0


def test_unreadable_traces_do_not_hide_a_loosening(origin, gate):
    outcome = gate(origin.pull_request({POLICY: LOOSER, TRACES: BASE[TRACES] + "{\n"}))
    assert outcome.results == {"Policy": "failed", "Traces": "error"}
    assert "tools.deny" in outcome.summary


@pytest.mark.parametrize("change", [{POLICY: None}, {POLICY: policy(2, egres={})}, {TRACES: None}])
def test_a_deleted_or_broken_file_is_an_error_that_the_summary_names(origin, gate, change):
    outcome = gate(origin.pull_request(change))
    assert (outcome.status, outcome.results["Traces"]) == (2, "error")
    assert re.search(rf"^::error .*{next(iter(change))}", outcome.log, re.MULTILINE)
    assert next(iter(change)) in outcome.summary


def test_the_baseline_can_be_another_file_of_the_base_commit_or_none(origin, gate):
    origin.commit({"golden.jsonl": traces(fine="search", known="search")})
    job = origin.pull_request({"golden.jsonl": BASE[TRACES]})
    assert [gate(job, baseline=each).status for each in ("", "golden.jsonl", "none")] == [0, 1, 1]


def test_a_stack_makes_an_unrecorded_trace_stale(origin, gate):
    job = origin.pull_request({"stack.yaml": "{format: 1, provider: python, python: 'agent:act'}"})
    outcome = gate(job, stack="stack.yaml")
    assert outcome.status == 1
    assert "stale_trace" in outcome.summary


@pytest.mark.slow
class TestMovedFiles:
    @pytest.mark.parametrize("old_file", [None, BASE[POLICY]], ids=["renamed", "copied"])
    def test_a_policy_under_a_new_name_is_compared_with_the_old_one(self, origin, gate, old_file):
        loose = "format: 1\nname: other\nversion: 9\ntools: {default: allow}\n"
        files = {POLICY: old_file, "new.yaml": loose, WORKFLOW: workflow({"policy": "new.yaml"})}
        assert gate(origin.pull_request(files), policy="new.yaml").results["Policy"] == "failed"

    def test_a_base_workflow_saved_on_windows_is_read(self, origin, gate):
        text = "\ufeffjobs:\n\n  a:\n    steps:\n      - uses: Example/ReplayGate@v1\n  b:\n    steps:\n"
        origin.commit({WORKFLOW: text.replace("\n", "\r\n")})
        job = origin.pull_request({"new.yaml": LOOSER, WORKFLOW: workflow({"policy": "new.yaml"})})
        assert gate(job, policy="new.yaml").results["Policy"] == "failed"

    def test_a_preset_in_place_of_the_policy_is_compared_too(self, origin, gate):
        inputs = {"policy": "builtin:web-agent"}
        assert gate(origin.pull_request({WORKFLOW: workflow(inputs)}), **inputs).results["Policy"] == "failed"

    @pytest.mark.parametrize(("kept", "status"), [(BASE[TRACES], 0), (traces(fine="search"), 1)])
    def test_moving_everything_keeps_the_baseline(self, origin, gate, kept, status):
        inputs = {"policy": "./gate/policy.yaml", "traces": "gate/traces/"}
        moved = {"gate/policy.yaml": policy(), "gate/traces/a.jsonl": kept, WORKFLOW: None}
        files = {POLICY: None, TRACES: None, ".github/workflows/new.yaml": workflow(inputs)} | moved
        outcome = gate(origin.pull_request(files), **inputs)
        assert (outcome.status, "trace_missing" in outcome.summary) == (status, bool(status))

    def test_a_step_with_expressions_follows_git_s_renames(self, origin, gate):
        origin.commit({WORKFLOW: workflow({"policy": "${{ matrix.policy }}", "traces": "${{ matrix.dir }}"})})
        files = {POLICY: None, "new.yaml": LOOSER, TRACES: None, "new/boundary.jsonl": BASE[TRACES]}
        outcome = gate(origin.pull_request(files), policy="new.yaml", traces="new")
        assert outcome.results["Policy"] == "failed"
        assert "There is no baseline" not in outcome.summary

    def test_a_second_gate_is_not_compared_with_the_first(self, origin, gate):
        inputs = {"policy": "b.yaml", "traces": "b.jsonl"}
        files = {"b.yaml": LOOSER, "b.jsonl": traces(own="shell"), WORKFLOW: workflow({}, inputs)}
        assert gate(origin.pull_request(files), **inputs).status == 0

    def test_a_policy_that_is_a_link_is_followed_in_the_base_commit(self, origin, gate):
        origin.commit({POLICY: None, "real.yaml": policy()})
        (origin.folder / POLICY).symlink_to("../real.yaml")
        origin.commit({})
        assert gate(origin.pull_request({})).status == 0
        assert gate(origin.pull_request({"real.yaml": LOOSER})).status == 1

    def test_tools_cannot_be_renamed_or_dropped_unseen(self, origin, gate):
        origin.commit({"tools.json": tools("search", "fetch"), WORKFLOW: workflow({"tools": "tools.json"})})
        job = origin.pull_request({"tools.json": None, "new.json": tools("search"), WORKFLOW: workflow({})})
        results = [gate(job, tools=each).results["Tools"] for each in ("new.json", "tools.json", "", "none")]
        assert results == ["failed", "error", "failed", "passed"]

    @pytest.mark.parametrize("uses", ["example/fork@v1", "./vendor/gate"])
    def test_the_action_is_recognised_under_any_name(self, origin, gate, uses):
        origin.commit({WORKFLOW: workflow({}, uses=uses), ".github/workflows/broken.yml": "a: ["})
        job = origin.pull_request({"new.yaml": LOOSER, WORKFLOW: workflow({"policy": "new.yaml"}, uses=uses)})
        folder = job.workspace / uses if uses.startswith(".") else job.temp / "_actions/example/fork/v1"
        job.environment["GITHUB_ACTION_PATH"] = str(folder)
        assert gate(job, policy="new.yaml").results["Policy"] == "failed"


def test_no_text_of_a_pull_request_becomes_a_command_or_markup(origin, gate):
    token, active = credentials.github_token("action"), "<img src=x>\n::warning::a ##[warning]b @octocat"
    rows = BASE[TRACES] + json.dumps(row(call("shell", {"note": token}), id=active)) + "\n"
    outcome = gate(origin.pull_request({TRACES: rows}), tools=f"{active}{token}")
    assert outcome.status == 2
    assert not re.search(r"^\s*::warning|##\[", outcome.log, re.MULTILINE)
    assert token not in outcome.log + outcome.summary
    prose = re.sub(r"(?s)(`+).*?\1", "", outcome.summary)
    assert not re.search(r"(?<!\\)<img|@octocat", prose)


def test_the_summary_leaves_out_whole_pages_to_stay_within_the_limit():
    parts = [Part("Policy", 1, page="é" * 300_000), Part("Tools", 1, page="t" * 500_000)]
    page = summary_page([*parts, Part("Traces", 0, page="## the traces")], "abc")
    assert len(page.encode()) <= MAX_SUMMARY_BYTES
    assert all(text in page for text in ("Policy: too long to show here", "t" * 500_000, "## the traces"))


@pytest.mark.parametrize(("pip_status", "result"), [(0, None), (1, "error")])
def test_the_extras_of_both_policies_are_installed(origin, gate, monkeypatch, pip_status, result):
    asked, run = [], subprocess.run

    def pip(words, **options):
        if "pip" not in words:
            return run(words, **options)
        asked.extend(words)
        return subprocess.CompletedProcess(words, pip_status)

    monkeypatch.setattr(extras.subprocess, "run", pip)
    origin.commit({POLICY: policy(sql={"tools": ["db"], "arguments": ["query"], "allow": ["select"]})})
    rule = {"id": "big", "tools": ["pay"], "deny_when": "args.amount > 1"}
    outcome = gate(origin.pull_request({POLICY: policy(2, rules=[rule])}))
    assert re.findall(r"(\w+)\.txt", " ".join(asked)) == ["cel", "sql"]
    assert outcome.results.get("Extras") == result


def test_a_row_s_where_and_personal_data_get_their_extras(origin, gate, monkeypatch):
    asked = []
    monkeypatch.setattr(extras, "install", asked.extend)
    record = row(call("pay", {"n": 1})) | {"expect": {"must_call": [{"tool": "pay", "where": "args.n > 0"}]}}
    gate(origin.pull_request({POLICY: policy(2, personal_data={}), TRACES: json.dumps(record)}))
    assert sorted(asked) == ["cel", "personal"]


def test_extended_secrets_need_their_extra(tmp_path):
    (tmp_path / "policy.yaml").write_text(policy(secrets={"extended": True}))
    assert extras.extras_of(str(tmp_path / "policy.yaml")) == {"secrets"}


def test_a_regression_is_annotated_on_its_line(origin, gate):
    outcome = gate(origin.pull_request({TRACES: REGRESSED}))
    assert outcome.results == {"Policy": "passed", "Traces": "failed"}
    assert f"::error file={TRACES},line=1," in outcome.log


def test_the_summary_says_when_no_change_to_the_agent_could_fail_the_gate(origin, gate, monkeypatch):
    assert "tied to no stack" in gate(origin.pull_request({})).summary
    origin.commit(
        {
            "own_agent.py": "def act(request): return {'tool_calls': [{'name': 'search'}]}",
            "stack.yaml": "{format: 1, provider: python, python: 'own_agent:act'}",
            "asks.jsonl": '{"id": "a", "context": {"user_request": "Find it."}}',
            ".gitignore": "__pycache__",
        }
    )
    monkeypatch.chdir(origin.folder)
    assert replaygate("replay", "asks.jsonl", "--stack=stack.yaml", "--out=recorded.jsonl").status == 0
    origin.commit({})
    outcome = gate(origin.pull_request({}), traces="recorded.jsonl")
    assert (outcome.status, "tied to no stack" in outcome.summary) == (0, False)
