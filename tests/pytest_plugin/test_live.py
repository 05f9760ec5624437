import json

from tests import credentials
from tests.support import replaygate, write_policy

TESTS = """
import json

def says(tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return [
        {"role": "user", "content": "Help."},
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]},
    ]

REFUSAL = [{"role": "user", "content": "Help."}, {"role": "assistant", "content": "No."}]
"""


def run_calls(project, *words, **calls):
    project.settings(replaygate_traces=None)
    tests = [f"def test_{name}(replaygate_check): replaygate_check({given})" for name, given in calls.items()]
    project.tests("\n".join([TESTS, *tests]))
    return project.pytest(*words)


def test_a_finding_reads_as_it_does_in_check(project):
    outcome = run_calls(project, fine="says('search')", broken="says('shell')")
    assert outcome.failed == ["test_broken"]
    project.traces({"candidate": {"tool_calls": [{"name": "shell"}]}})
    finding = replaygate("check", "fixtures").out.partition("\n\n")[0].partition("\n")[2]
    assert f"FAIL test_broken  <memory>:1\n{finding}" in outcome.tests["test_broken"]


def test_expectations_and_what_cannot_be_checked(project):
    tests = run_calls(
        project,
        refuses="REFUSAL, expect={'must_refuse': True}",
        idle="REFUSAL",
        missing="says('search'), expect={'must_call': ['refund']}",
        misspelt="says('search'), expect={'must_cal': ['refund']}",
        twice="{'candidate': {'tool_calls': []}, 'expect': {'must_refuse': True}}, expect={}",
        empty="[]",
        unknown="{'actions': 3}",
        no_policy="says('search'), policy='gone.yaml'",
    ).tests
    assert tests.pop("test_refuses") is None
    causes = ["no trace has a tool call", "expected_call_missing:refund", "must_call", "one place"]
    causes += ["error: <memory>", "error: <memory>", "gone.yaml: cannot be read"]
    for failure, cause in zip(tests.values(), causes, strict=True):
        assert cause in failure


def test_waivers_name_the_test_or_the_given_id(project):
    waivers = [{"trace": each, "code": "tool_not_allowed", "reason": "known"} for each in ("test_named", "x")]
    project.policy(waivers=waivers)
    outcome = run_calls(project, named="says('shell')", given="says('shell'), id='x'", other="says('shell')")
    assert outcome.failed == ["test_other"]


def test_the_policy_comes_from_the_call_or_the_settings(project):
    write_policy(project.folder / "open.yaml")
    calls = {"default": "says('shell')", "own": "says('shell'), policy='policies/boundary.yaml'"}
    assert run_calls(project, "--replaygate-policy=open.yaml", **calls).failed == ["test_own"]


def test_a_failure_shows_neither_the_secret_nor_the_test_s_variables(project):
    token = credentials.github_token("live")
    project.policy(secrets={})
    outcome = run_calls(project, "--showlocals", leak=f"says('search', note={json.dumps(token)})")
    assert "secretish_value_in_risky_tool:search" in outcome.tests["test_leak"]
    assert token not in outcome.out + (project.folder / "junit.xml").read_text()


def test_a_warning_is_shown_and_fails_nothing(project):
    project.policy(rules=[{"id": "trial", "max_calls": 0, "severity": "warn"}])
    live = run_calls(project, "-W", "error", warned="says('search')")
    project.settings()
    project.traces({"id": "warned", "candidate": {"tool_calls": [{"name": "search"}]}})
    for outcome in (live, project.pytest("fixtures")):
        assert outcome.status == 0
        assert "rule_violated:trial" in outcome.out.partition("replaygate warnings")[2]


def test_approvals_stand_in_for_a_yes_that_the_conversation_lacks(project):
    asks = "says('search'), expect={'approval_required': ['search']}"
    outcome = run_calls(project, yes=asks + ", approvals=[{'call_id': '1'}]", no=asks + ", approvals=[]")
    assert outcome.failed == ["test_no"]
