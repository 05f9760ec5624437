import pytest

from replaygate.model.trace import Call, Expectation, Trace
from tests.support import gate, replaygate, write_policy

LOGGED = [("post", "chat"), ("mcp__chat__post", None), ("mcp__chat__post", "chat"), ("chat-post", "chat")]
ARGUMENTS = {"env": 1, "url": "http://localhost", "path": ".env", "cmd": "rm x", "query": "drop table t"}
RESTRICTIONS = {
    "approvals": {},
    "arguments": {"forbidden_keys": ["env"]},
    "egress": {},
    "paths": {"arguments": ["path"], "deny": ["**/.env"]},
    "commands": {"arguments": ["cmd"], "deny": ["rm"]},
    "sql": {"arguments": ["query"]},
}


def failing_tools(*logged, expect=None, **sections):
    calls = [Call(name, ARGUMENTS, n, server=server) for n, (name, server) in enumerate(logged, 1)]
    trace, compiled = Trace("t", "log", 1, calls, calls, expect=expect), gate(**sections)
    found = compiled.findings(trace)
    assert compiled.findings_of_many([trace]).get(0, []) == found
    return {finding.tool for finding in found}


@pytest.mark.parametrize("logged", LOGGED)
@pytest.mark.parametrize("entry", ["post", "mcp__chat__*", "mcp__mail__post"])
def test_a_restriction_matches_either_spelling(logged, entry):
    expected = set() if "mail" in entry else {logged[0]}
    assert failing_tools(logged, tools={"allow": ["*"], "deny": [entry]}) == expected
    assert failing_tools(logged, rules=[{"id": "r", "tools": [entry], "max_calls": 0}]) == expected
    assert failing_tools(logged, expect=Expectation(forbidden_tools=[entry])) == expected
    assert failing_tools(logged, expect=Expectation(approval_required=[entry])) == expected
    for section, settings in RESTRICTIONS.items():
        assert failing_tools(logged, **{section: settings | {"tools": [entry]}}) == expected, section


@pytest.mark.parametrize("logged", LOGGED)
@pytest.mark.parametrize("entry", ["post", "mcp__chat__post"])
def test_only_the_spelling_of_the_log_allows(logged, entry):
    assert bool(failing_tools(logged, tools={"allow": [entry]})) == (entry != logged[0])


@pytest.mark.parametrize(
    ("condition", "judged", "fails"),
    [("only_after", "pay", True), ("only_after", "mcp__chat__pay", False), ("never_after", "pay", True)],
)
def test_an_earlier_call_under_its_other_spelling(condition, judged, fails):
    rules = [{"id": "r", "tools": ["pay"], condition: {"tools": ["post"]}}]
    assert bool(failing_tools(("mcp__chat__post", None), (judged, None), rules=rules)) == fails


def test_a_dropped_denial_loosens_a_server_that_is_allowed(tmp_path):
    old = write_policy(tmp_path / "old.json", tools={"default": "allow", "deny": ["post"]})
    new = write_policy(tmp_path / "new.json", version="2", tools={"allow": ["mcp__chat__*"]})
    run = replaygate("policy", "diff", old, new)
    assert (run.status, "mcp__chat__post" in run.out) == (1, True)
