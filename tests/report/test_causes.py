"""A red run says why, and a green one says what it covered."""

import json

import pytest

from replaygate.masking import MAX_CITED_TEXT, masked_verdict
from replaygate.model.verdict import Evidence
from replaygate.report.formats.causes import MAX_IDS
from replaygate.runner.inputs import MAX_NAMED_FILES
from replaygate.text import passages
from replaygate.traces import read_value
from tests.credentials import github_token
from tests.record.diagnose.conftest import commit, git
from tests.report.samples import finding, report, verdict
from tests.support import call, gate, judged, replaygate, row, write_policy, write_rows

FORMATS = ["text", "jsonl", "junit", "sarif", "github", "markdown"]
RULES = [
    {"id": "no-refund", "tools": ["refund"], "max_calls": 0},
    {"id": "no-wipe", "tools": ["wipe"], "max_calls": 0},
    {"id": "trial-rule", "tools": ["mail"], "max_calls": 0, "severity": "warn"},
]
every_format = pytest.mark.parametrize("name", FORMATS)


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_policy(tmp_path / "p.json", rules=RULES)

    def run(rows, *options, command="check"):
        write_rows(tmp_path / "rows.jsonl", rows)
        return replaygate(command, "rows.jsonl", "--policy", "p.json", *options)

    return run


def calling(*tools):
    return [row(call(tool), id=f"t{number}") for number, tool in enumerate(tools)]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        *((name, "by rule: 2 no-wipe, 1 no-refund.") for name in ("text", "junit", "sarif", "github")),
        ("jsonl", '"rules": {"no-wipe": 2, "no-refund": 1}'),
        ("markdown", "| `no-wipe` | 2 | 2 |\n| `no-refund` | 1 | 1 |"),
    ],
)
def test_findings_are_counted_by_rule(check, name, counts):
    assert counts in check(calling("refund", "wipe", "wipe"), "--format", name).out


def test_grouping_shows_each_cause_once(check):
    result = check(calling("mail", "refund", "wipe", "wipe"), "--group-by", "rule")
    assert result.status == 1
    assert [line for line in result.out.splitlines() if line.startswith(("FAIL ", "WARN", "  ids"))] == [
        "FAIL no-wipe  2 findings in 2 traces",
        "  ids: t2, t3",
        "FAIL no-refund  1 finding in 1 trace",
        "  ids: t1",
        "WARN trial-rule  1 finding in 1 trace",
        "  ids: t0",
    ]
    assert result.out.count("rule_violated:no-wipe") == 1


def test_a_group_lists_only_its_first_ids(check):
    words = check(calling(*["wipe"] * 500), "--group-by", "rule").out.split()
    assert f"t{MAX_IDS - 1} and more;" in " ".join(words)


@pytest.mark.parametrize("options", [("--format", "jsonl"), ("--shard", "1/2")])
def test_grouping_needs_a_text_report(check, options):
    result = check(calling("wipe"), "--group-by", "rule", *options)
    assert (result.status, "--group-by" in result.err) == (2, True)


@pytest.mark.parametrize("tools", [("mail", "ok"), ("mail", "wipe", "refund")])
def test_merge_says_the_same(check, tmp_path, tools):
    rows = calling(*tools)
    for number in (1, 2):
        shard = check(rows, "--shard", f"{number}/2")
        assert shard.status == 0 or "wipe" in tools
        (tmp_path / f"{number}.shard").write_text(shard.out)
    for options in (("--group-by", "rule"), ("--format", "jsonl")):
        assert replaygate("merge", "1.shard", "2.shard", *options) == check(rows, *options)


@every_format
def test_a_warning_is_shown_and_fails_nothing(check, name):
    result = check([row(call("mail"), id="mailer")], "--format", name)
    assert (result.status, "mailer" in result.out, "trial-rule" in result.out) == (0, True, True)


def test_a_warning_has_each_format_s_own_level(check):
    rows = calling("mail")
    (result,) = json.loads(check(rows, "--format", "sarif").out)["runs"][0]["results"]
    assert result["level"] == "warning"
    assert "\n::warning file=rows.jsonl,line=1," in check(rows, "--format", "github").out
    assert 'failures="0"' in check(rows, "--format", "junit").out
    lines = check(rows, "--format", "jsonl")
    assert (lines.rows, lines.summary["warnings"], lines.summary["failed"]) == ([], 1, 0)


@every_format
def test_a_green_report_names_what_it_covered(check, name):
    text = check(calling("ok"), "--format", name).out
    assert [part for part in ("rows.jsonl", "p.json", "no-refund", "no-wipe") if part not in text] == []


def test_only_the_first_files_are_named(tmp_path):
    for number in range(MAX_NAMED_FILES + 5):
        write_rows(tmp_path / f"logs-{number}.jsonl", calling("ok"))
    policy = write_policy(tmp_path / "p.yaml")
    summary = replaygate("check", tmp_path, "--policy", policy, "--format", "jsonl").summary
    assert (len(summary["files"]), summary["file_count"]) == (MAX_NAMED_FILES, MAX_NAMED_FILES + 5)
    assert f"and {MAX_NAMED_FILES - 5} more." in replaygate("check", tmp_path, "--policy", policy).out


@every_format
def test_the_deciding_values_survive_a_long_reason(name):
    values = [("note", json.dumps("x" * 900), None), ("cabin", '"economy"', 1)]
    text = report(name, [verdict(finding(evidence=[Evidence("long " * 200, values=values)]))])
    assert 'cabin = "economy"' in text.replace("\\", "")


def masked(record, *findings):
    (trace,) = read_value(record, "rows.jsonl")
    return masked_verdict(trace, list(findings), gate().scanner, steps=True)


def test_values_are_masked():
    secret = github_token("value")
    evidence = Evidence("Why.", values=[(secret, json.dumps({"key": f"a\n{secret}"}), 0)])
    assert secret[8:] not in repr(masked(row(call("a")), finding(evidence=[evidence])))


@pytest.mark.parametrize("padding", [5000, 10 * MAX_CITED_TEXT])
def test_a_cited_result_keeps_its_value(padding):
    result = json.dumps({"pad": "x" * padding, "cabin": "economy", "more": "y" * padding})
    evidence = Evidence("Why.", values=[("result.cabin", '"economy"', 0)])
    record = row(call("get", result=result), call("get", result=result))
    cited, other = masked(record, finding(call=2, evidence=[evidence])).steps
    assert '"cabin": "economy"' in cited.result
    assert len(cited.result) < 1.1 * MAX_CITED_TEXT
    assert "economy" not in other.result


def test_a_long_argument_keeps_its_offending_thing(check, tmp_path):
    write_policy(tmp_path / "p.json", commands={"arguments": ["cmd"], "deny": ["shred"]})
    rows = [row(call("run", {"cmd": f"echo {'x' * 30_000}; shred disk"}))]
    assert "; shred disk" in check(rows, "--format", "markdown").out
    assert "; shred disk" in check(rows, command="explain").out


def test_passages_count_what_they_leave_out():
    text = passages(f"{'a' * 100}KEY{'b' * 100}", ["KEY", "absent"], 24)
    assert text == f"{'a' * 12}… (85 more characters) aaaKEYbbbbbb… (94 more characters)"


def test_explain_marks_a_call_that_failed(check):
    rows = [row(call("pay", result="declined", error=True), call("pay", result="ok"))]
    assert [step.failed for step in judged(rows[0]).steps] == [True, False]
    lines = [line.strip() for line in check(rows, command="explain").out.splitlines() if "  pay" in line]
    assert lines == ["call 1  pay  [failed]", "call 2  pay"]


@pytest.fixture
def recording(check, tmp_path):
    reply = {"tool_calls": [call("wipe")]}
    (tmp_path / "wiper.py").write_text(f"def answer(request):\n    return {reply}\n")
    (tmp_path / "stack.yaml").write_text("format: 1\nprovider: python\npython: wiper:answer\n")
    write_rows(tmp_path / "cases.jsonl", [{"id": "a", "context": {"user_request": "Go."}}])
    assert replaygate("replay", "cases.jsonl", "--stack", "stack.yaml", "--out", "run.jsonl").status == 0


@pytest.mark.parametrize(
    ("ref", "base"), [("heads/master", "master"), ("remotes/origin/main", "origin/main")]
)
def test_the_blame_command_names_a_branch_that_the_clone_has(recording, ref, base):
    commit()
    git("branch", "-m", "topic")
    git("update-ref", f"refs/{ref}", "HEAD")
    assert f"--base {base} " in replaygate("check", "run.jsonl", "--policy", "p.json").out


@every_format
@pytest.mark.parametrize(
    "expression",
    [
        'args.body.lowerAscii().matches("ev.l")',
        'history.exists(c, c.tool == "read" && c.result.contains("EVIL"))',
        'args.parts.exists(part, part.contains("first") && part.contains("EVIL"))',
    ],
)
def test_a_long_value_is_shown_where_it_decided(check, tmp_path, name, expression):
    write_policy(tmp_path / "p.json", rules=[{"id": "r", "tools": ["send"], "deny_when": expression}])
    text = f"first {'x ' * 2000} an EVIL plan {'y ' * 2000}"
    calls = call("read") | {"result": text}, call("send", {"body": text, "parts": ["other", text]})
    assert "an EVIL plan" in check([row(*calls)], "--format", name).out


def test_the_part_that_decided_is_not_shown_if_it_is_a_secret(check, tmp_path):
    token = github_token("deciding")
    expression = 'args.body.matches("p_[A-Za-z0-9]{30}")'
    write_policy(tmp_path / "p.json", rules=[{"id": "r", "tools": ["send"], "deny_when": expression}])
    out = check([row(call("send", {"body": f"{'x ' * 200}{token} y"}))], "--format", "html").out
    assert ("args.body" in out, token[4:30] in out) == (True, False)


@every_format
def test_a_failing_recording_gives_the_blame_command(check, recording, tmp_path, name):
    words = "check", "run.jsonl", "--policy", "p.json", "--format", name
    assert "replaygate blame run.jsonl --id a --base main --policy p.json" in replaygate(*words).out
    assert "replaygate blame" not in check(calling("wipe"), "--format", name).out
    write_rows(tmp_path / "cases.jsonl", [{"id": "a", "context": {"user_request": "Stale now."}}])
    assert "replaygate blame" not in replaygate(*words).out
