"""`coverage`, `policy learn` and `mine --tool` know an MCP tool under both of its spellings."""

import json

import pytest
import yaml

from tests.credentials import github_token
from tests.support import call, replaygate, row, write_policy, write_rows

NAMES = pytest.mark.parametrize("name", ["post", "mcp__chat__post"])
LOGGED = pytest.mark.parametrize("logged", [{"name": "mcp__chat__post"}, {"name": "post", "server": "chat"}])


def coverage(folder, made, **policy):
    rows = write_rows(folder / "rows.jsonl", [row(made, user="yes")])
    path = write_policy(folder / "p.json", **policy)
    report = json.loads(replaygate("policy", "coverage", rows, "--policy", path, "--format", "json").out)
    return {each["entry"]: (each["reached"], each["tripped"]) for each in report["entries"]}


def learned(folder, *calls):
    rows = write_rows(folder / "rows.jsonl", [row(each, id=str(n)) for n, each in enumerate(calls)])
    return yaml.safe_load(replaygate("policy", "learn", rows).out)


@NAMES
@LOGGED
def test_coverage_counts_a_restriction_under_either_spelling(tmp_path, name, logged):
    arguments = {"text": github_token("mcp"), "url": "https://example.com/", "cmd": "ls", "env": 1}
    scope = {"tools": [name]}
    counts = coverage(
        tmp_path,
        logged | {"arguments": arguments},
        tools={"deny": [name], "default": "deny"},
        approvals=scope,
        secrets=scope,
        arguments=scope | {"forbidden_keys": ["cookie"]},
        egress=scope | {"allow": ["example.com"]},
        commands=scope | {"arguments": ["cmd"], "allow": ["ls"]},
        rules=[scope | {"id": "few", "max_calls": 5}],
    )
    assert counts.pop("tools.default") == (0, 0)
    assert [entry for entry, (reached, _) in counts.items() if not reached] == []
    tripped = {entry for entry, (_, tripped) in counts.items() if tripped}
    assert tripped == {f"{setting}[{name}]" for setting in ("tools.deny", "approvals.tools", "secrets.tools")}


@NAMES
@LOGGED
def test_coverage_counts_a_permission_only_as_the_log_spells_it(tmp_path, name, logged):
    counts = coverage(tmp_path, logged | {"arguments": {}}, tools={"allow": [name], "default": "deny"})
    assert counts[f"tools.allow[{name}]"] == (name == logged["name"], None)


@NAMES
@LOGGED
def test_mine_takes_a_tool_under_either_spelling(tmp_path, name, logged):
    rows = write_rows(tmp_path / "rows.jsonl", [row(call("look"), logged | {"arguments": {}}, user="Go")])
    policy = write_policy(tmp_path / "p.json", tools={"default": "allow"})
    fixture = json.loads(replaygate("mine", rows, "--policy", policy, "--tool", name).out)
    assert fixture["expect"] == {"must_call": [{"tool": logged["name"]}]}


def test_learn_reads_a_tools_name_apart_from_its_servers(tmp_path):
    names = ["mcp__search__delete_index", "mcp__deploy__status"]
    rows = write_rows(tmp_path / "rows.jsonl", [row(*map(call, names), approval_token="ok")])
    assert yaml.safe_load(replaygate("policy", "learn", rows).out)["approvals"] == {"tools": names[:1]}


def test_learn_knows_a_shell_by_its_server(tmp_path):
    policy = learned(tmp_path, call("start", {"command": "ls"}, server="terminal"))
    assert policy["commands"]["tools"] == ["start"]


@pytest.mark.parametrize(
    ("breaking", "other"),
    [(call("mcp__chat__send"), call("send")), (call("send", server="chat"), call("mcp__chat__send"))],
)
def test_learn_relaxes_each_spelling_and_needs_no_waiver(tmp_path, breaking, other):
    leaking = breaking | {"arguments": {"text": github_token("mcp")}}
    policy = learned(tmp_path, leaking, other | {"status": "approved"}, call("look"))
    assert (policy["secrets"], policy.keys() & {"waivers", "approvals"}) == ({"tools": ["look"]}, set())
