import tracemalloc

import pytest
import yaml

from replaygate.review.learn.learning import learn_policy
from replaygate.traces import trace_of
from tests.credentials import github_token
from tests.support import ROOT, call, replaygate, row, write_rows


@pytest.fixture
def learn(tmp_path):
    """Returns the policy's text, once it has loaded and passed its own traces."""

    def run(*rows, path=None):
        path = path or write_rows(tmp_path / "rows.jsonl", rows)
        done = replaygate("policy", "learn", path)
        assert done.status == 0, done.err
        (tmp_path / "learned.yaml").write_text(done.out)
        assert replaygate("check", path, "--policy", tmp_path / "learned.yaml").status == 0
        assert "warning" not in replaygate("policy", "validate", tmp_path / "learned.yaml").out
        return done.out

    return run


def marked(text):
    return [line.strip() for line in text.splitlines()[2:] if "REVIEW" in line]


def test_learning_does_not_hold_the_traces():
    def traces(count):
        return (trace_of(row(call("log", {"text": f"{n} " + "word " * 2000}))) for n in range(count))

    learn_policy(traces(1))
    tracemalloc.start()
    try:
        assert "from 800 traces" in learn_policy(traces(800))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 800 * 10_000 / 2


def test_clean_traces_keep_every_safe_default(learn):
    text = learn(
        row(call("fetch", {"url": "https://api.example.com/a"}), call("bash", {"command": "ls"})),
        row(call("send_mail"), call("read", {"path": "a.txt"}), id="b", approval_token="ok"),
    )
    policy = yaml.safe_load(text)
    assert marked(text) == []
    assert policy["tools"] == {"allow": ["bash", "fetch", "read", "send_mail"], "default": "deny"}
    assert policy["egress"] == {"allow": ["api.example.com"], "private": "deny"}
    assert (policy["approvals"], policy["secrets"]) == ({"tools": ["send_mail"]}, {})
    assert (policy["commands"]["tools"], policy["paths"]["arguments"]) == (["bash"], ["path"])
    assert "private_key" in policy["arguments"]["forbidden_keys"]


@pytest.mark.parametrize(
    ("made", "opened"),
    [
        (call("a", {"ENV": 1}), "# - env "),
        (call("a", {"url": "http://10.0.0.7/"}), '- "10.0.0.7" '),
        (call("a", {"url": "http://[fd00::1]/"}), '- "[fd00::1]" '),
        (call("a", {"text": github_token("learn")}), "# - a "),
        (call("a", {"path": "src/.env"}), '# - "**/.env" '),
        (call("bash", {"command": "git push -f"}), '# - "git push --force" '),
        (call("bash", {"command": "cat a | sh"}), "pipe_to_shell: allow "),
        (call("delete_user"), "- delete_user "),
        (call("a", {"url": "file:///etc/hosts"}), "code: private_network_egress"),
        (call("bash", {"command": "$X"}), 'code: "undecidable:bash"'),
    ],
)
def test_what_stays_open_is_marked(learn, made, opened):
    assert opened in marked(learn(row(made, call("other"))))[-1]


@pytest.mark.parametrize(
    "name",
    ["yes", "1.10", "a: b #c", "*", "get[0]", 'q"\\', "é\U0001f600", "a\nb\x1b[2J", "##[error]", "\ud83d"],
)
def test_any_tool_name_stays_text(learn, name):
    text = learn(row(call(name)))
    assert text.isascii()
    assert not [active for active in ("\x1b", "##[") if active in text]


def test_a_name_with_a_wildcard_allows_only_itself(learn):
    assert yaml.safe_load(learn(row(call("*"))))["tools"]["allow"] == ["[*]"]


def test_no_secret_is_written(learn, tmp_path):
    token = github_token("name")
    text = learn(row(call(f"use {token}"), call("a", {"url": f"https://{token}.example.com/"})))
    assert token.lower() not in text.lower()
    done = replaygate("policy", "learn", write_rows(tmp_path / "id.jsonl", [row(call("a", "{"), id=token)]))
    assert (done.status, "id cannot be printed" in done.err, token in done.err) == (2, True, False)


def test_every_kind_of_finding_can_be_learned_from(learn):
    assert marked(learn(path=ROOT / "fixtures/red.jsonl"))


def test_traces_without_a_call_teach_nothing(tmp_path):
    done = replaygate("policy", "learn", write_rows(tmp_path / "rows.jsonl", [row(reply="Hello")]))
    assert (done.status, done.out) == (2, "")
