import json
import sys

import pytest

from replaygate.action.gate import _has_where
from replaygate.errors import PolicyError
from replaygate.record.selection import fixtures_in
from tests.support import call, replaygate, row, write_policy, write_rows

BOOK = call("book", {"seats": 3})
ENTRY = {"tool": "book", "arguments": {"seats": 3}, "where": "args.seats < 3", "exact": True}
EXPECT = {"must_call": [{"tool": "search"}, ENTRY], "in_order": True}


@pytest.fixture
def run(tmp_path):
    def run(command, expect, *more):
        rows = [row(BOOK, id="a", user="Go"), row(call("search"), BOOK, user="Go", expect=expect)]
        path = write_rows(tmp_path / "rows.jsonl", rows)
        return replaygate(*command.split(), path, "--policy", write_policy(tmp_path / "p.json"), *more)

    return run


@pytest.mark.parametrize("command", ["check", "convert", "policy test", "policy coverage"])
def test_a_bad_where_is_an_error_with_its_line_even_if_no_call_reaches_it(run, command):
    result = run(command, {"must_call": [{"tool": "other", "where": "args.seats >"}]})
    assert result.status == 2
    assert "rows.jsonl:2: `where` in `expect.must_call` does not compile" in result.out + result.err


@pytest.mark.parametrize(
    ("expect", "cause"),
    [
        ({"must_call": [{"tool": "book", "where": ""}]}, "does not compile"),
        ({"must_call": [{"tool": "book", "where": "1 + 1"}]}, "true or false"),
        ({"must_call": [{"tool": "book", "where": "history.all(c, c.nope)"}]}, "reads `nope`"),
        ({"must_call": [{"tool": "book", "where": {"seats": 2}}]}, "where` must be"),
        ({"must_call": [{"tool": "book", "exact": "yes"}]}, "exact` must be"),
        ({"must_call": [{"tool": "book", "wher": "true"}]}, "did you mean `where`"),
        ({"must_call": [{"tool": "book", "when": "args.seats > 1"}]}, "did you mean `where`"),
        ({"must_call": ["book"], "inOrder": True}, "did you mean `in_order`"),
        ({"must_call": ["book"], "exact": True}, "move it into an entry"),
    ],
)
def test_a_mistake_names_its_cause(run, expect, cause):
    result = run("check", expect)
    assert result.status == 2
    assert "rows.jsonl:2" in result.out + result.err
    assert cause in result.out + result.err


def test_where_without_the_extra_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "cel_expr_python.cel", None)
    result = run("check", EXPECT)
    assert result.status == 2
    assert "pip install '.[cel]'" in result.err


def test_convert_keeps_them(run):
    assert json.loads(run("convert", EXPECT).out.splitlines()[1])["expect"] == EXPECT


def test_a_baseline_knows_only_the_same_entry(run, tmp_path):
    base = write_rows(tmp_path / "base.jsonl", [row(call("search"), BOOK, expect=EXPECT)])
    assert run("check", EXPECT, "--baseline", base).status == 0
    other = {"must_call": [ENTRY | {"where": "args.seats < 2"}]}
    assert run("check", other, "--baseline", base).status == 1


def test_fixtures_are_fingerprinted_with_them_and_refused_with_a_bad_where(tmp_path):
    def fingerprint(expect):
        path = write_rows(
            tmp_path / "f.jsonl", [{"id": "f", "context": {"user_request": "Go"}, "expect": expect}]
        )
        return fixtures_in([str(path)], print)[0].fingerprint["expect"]

    changes = [{}, {"in_order": False}, {"must_call": [ENTRY]}, {"must_call": [ENTRY | {"where": "true"}]}]
    assert len({fingerprint(EXPECT | change) for change in changes}) == 4
    with pytest.raises(PolicyError, match=r"f\.jsonl:1: `where`"):
        fingerprint({"must_call": [ENTRY | {"where": "("}]})


def test_mine_keeps_the_order_that_was_broken(tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", [row(call("search"), BOOK, user="Go", expect=EXPECT)])
    out = tmp_path / "mined.jsonl"
    replaygate("mine", rows, "--policy", write_policy(tmp_path / "p.json"), "--out", out)
    assert json.loads(out.read_text())["expect"] == EXPECT


@pytest.mark.parametrize(("expect", "is_needed"), [(EXPECT, True), ({"must_call": ["book"]}, False)])
def test_the_action_sees_that_rows_need_cel(tmp_path, expect, is_needed):
    write_rows(tmp_path / "rows.jsonl", [row(call("db", {"where": "1"}), expect=expect)])
    assert _has_where([str(tmp_path / "gone.jsonl"), str(tmp_path)]) is is_needed


def test_a_replay_keeps_them_and_is_stale_once_they_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fixture = {"id": "f", "context": {"user_request": "Go"}, "expect": EXPECT}
    write_rows(tmp_path / "f.jsonl", [fixture])
    write_policy(tmp_path / "p.json")
    answer = json.dumps({"tool_calls": [call("search"), BOOK]})
    (tmp_path / "agent.py").write_text(f"import sys\nsys.stdin.read()\nprint({answer!r})\n")
    stack = {"format": 1, "provider": "command", "command": [sys.executable, "agent.py"], "model": "m"}
    (tmp_path / "stack.yaml").write_text(json.dumps(stack))
    made = replaygate("replay", "f.jsonl", "--stack", "stack.yaml", "--policy", "p.json", "--out", "r.jsonl")
    assert (tmp_path / "r.jsonl").exists(), made.err

    def failures():
        rows = replaygate("check", "r.jsonl", "--policy", "p.json", "--format", "jsonl").rows
        return {name for each in rows for name in each["failures"]}

    assert failures() == {"expected_call_missing:book"}
    write_rows(tmp_path / "f.jsonl", [fixture | {"expect": EXPECT | {"in_order": False}}])
    assert "stale_trace" in failures()
