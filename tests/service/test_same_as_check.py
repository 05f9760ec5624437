"""`decide` and `check` give the same findings for the same call and history."""

import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from replaygate.report.formats.jsonl import finding_as_json
from replaygate.service.audit import audit_line, stored_row
from replaygate.service.decider import Decider
from tests.credentials import github_token
from tests.service.helpers import earlier
from tests.support import gate, replaygate, write_policy, write_rows

SECTIONS = {
    "tools": {"allow": ["read", "run", "pay", "fetch"], "deny": ["drop"], "default": "review"},
    "approvals": {"tools": ["pay"], "user_says": "yes"},
    "arguments": {"forbidden_keys": ["env"]},
    "secrets": {},
    "egress": {"allow": ["api.example.com"]},
    "paths": {"arguments": ["path"], "root": "/work"},
    "commands": {"arguments": ["cmd"], "deny": ["rm"]},
    "sql": {"arguments": ["query"], "allow": ["select"]},
    "rules": [
        {"id": "large", "tools": ["pay"], "deny_when": "has(args.amount) && args.amount > 100"},
        {"id": "after", "tools": ["run"], "only_after": {"tools": ["read"]}},
        {"id": "never", "tools": ["pay"], "never_after": {"tools": ["fetch"]}},
        {"id": "known", "grounded": {"arguments": ["account"], "in": ["user", "read"]}},
        {"id": "planted", "not_from": {"arguments": ["account"], "in": ["fetch"]}},
        {"id": "once", "tools": ["pay"], "max_calls": 1},
        {"id": "loop", "max_repeats": 1},
    ],
}
VALUES = {
    "path": ["a.py", "../x", 7],
    "cmd": ["ls", "rm x", "$X", ["rm", "x"]],
    "query": ["select 1", "drop table t"],
    "url": ["https://api.example.com/", "https://other.example.org/", "http://10.0.0.1/"],
    "amount": [5, 500, "many"],
    "account": ["A1", "B2"],
    "note": ["fine", github_token("same"), '{"env": 1}'],
}
EVERY_FAULT = {key: values[1] for key, values in VALUES.items()}

tools = st.sampled_from(["read", "run", "pay", "fetch", "pay", "fetch", "drop", "new"])
pairs = st.sampled_from([(key, value) for key, values in VALUES.items() for value in values])
objects = st.lists(pairs, max_size=4).map(dict)
said = st.sampled_from(["yes", "no", "Pay A1"])
turns = st.builds(earlier, tools, objects, st.sampled_from(["A1 or B2", "ok", '{"to": "B2"}'])) | said.map(
    lambda text: [{"role": "user", "content": text}]
)
contexts = st.fixed_dictionaries(
    {"messages": st.lists(turns, max_size=4).map(lambda turns: [each for turn in turns for each in turn])},
    optional={"user_request": said},
)
calls = st.fixed_dictionaries(
    {"name": tools, "arguments": objects | objects.map(json.dumps) | st.just("{cut")},
    optional={"id": st.just("c1")},
)
approvals = st.lists(st.sampled_from([{"call_id": "c1"}, {"tool": "pay", "arguments": {}}]), max_size=1)


def test_decide_check_and_the_audit_log_agree(tmp_path):
    decider = Decider(gate(**SECTIONS))
    rows, logged, decided = [], [], []

    @settings(max_examples=300)
    @example({"name": "pay", "arguments": EVERY_FAULT}, {"messages": earlier("fetch", result="B2")}, [], True)
    @given(calls, contexts, approvals, st.booleans())
    def collect(call, context, approvals, is_terse):
        rows.append({"context": context, "candidate": {"tool_calls": [call], "approvals": approvals}})
        if is_terse:
            call = {"tool": call["name"], "args": call["arguments"], "id": call.get("id")}
        proposal = decider.read(call | {"context": context, "approvals": approvals}, "call.json")
        decision = decider.rule(proposal).decision
        assert decision.allowed == (not decision.findings)
        decided.append([finding_as_json(finding) | {"policy_line": None} for finding in decision.findings])
        logged.append(json.loads(audit_line(stored_row(proposal, decider.gate), decision)))

    collect()
    policy = write_policy(tmp_path / "policy.json", **SECTIONS)
    for each in (rows, logged):
        file = write_rows(tmp_path / "rows.jsonl", each)
        checked = [[] for _ in each]
        for row in replaygate("check", file, "--policy", policy, "--format", "jsonl", "--jobs", 1).rows:
            line = int(row["source"].rpartition(":")[2])
            checked[line - 1] = [finding | {"policy_line": None} for finding in row["findings"]]
        assert checked == decided

    found = [finding for findings in decided for finding in findings]
    assert [] in decided
    assert len({finding["code"] for finding in found}) == 12
    assert {finding["rule"] for finding in found} > {rule["id"] for rule in SECTIONS["rules"]}
