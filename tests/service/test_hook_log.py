"""The hook's log stores a conversation once, however many of its calls need it."""

import json

import pytest

from replaygate.service import audit, history
from replaygate.traces import NeedsWholeFileError, Source, read_piece, read_source, split_source
from replaygate.traces.native import shared_history
from tests.credentials import github_token
from tests.service.test_hook import event, line, said, used
from tests.support import replaygate, write_rows

RULES = [{"id": "few-refunds", "tools": ["refund"], "max_calls": 3}]


@pytest.fixture
def policy(policy_with):
    return policy_with(rules=RULES)


def session(policy, folder, steps, name="s", text="Next"):
    """Proposes one refund after another, and yields the hook's word on each."""
    lines = [line("user", f"Refund all of {name}")]
    for step in range(steps):
        lines += [line("assistant", f"{text} {step} " + "and so on " * 100), *used("refund", f"c{step}")]
        path = write_rows(folder / f"{name}.jsonl", lines)
        proposed = event("refund", tool_use_id=f"c{step}", transcript_path=str(path))
        yield said(policy, proposed, "--log", folder / "log")
        lines += used("refund", f"c{step}", "ok")[1:]


def checked(policy, log):
    done = replaygate("check", log, "--policy", policy, "--format", "jsonl")
    assert done.err == ""
    failed = {each["id"]: each["failures"] for each in done.rows}
    return [failed.get(json.loads(each)["id"]) for each in log.read_text().splitlines()]


def as_failures(words):
    return [word and ["rule_violated:few-refunds"] for word in words]


def test_rows_do_not_grow_and_are_judged_as_the_hook_judged_them(policy, tmp_path):
    words = list(session(policy, tmp_path, 20))
    assert words == [None] * 3 + ["deny"] * 17
    sizes = list(map(len, (tmp_path / "log").read_bytes().splitlines()))
    assert sizes[-1] < 1.1 * sizes[4]
    assert checked(policy, tmp_path / "log") == as_failures(words)


def test_another_policy_sees_the_whole_history(policy, policy_with, tmp_path):
    list(session(policy, tmp_path, 6))
    looser = policy_with(rules=[RULES[0] | {"max_calls": 5}])
    assert checked(looser, tmp_path / "log") == as_failures([None] * 5 + ["deny"])


def test_sessions_can_share_a_log(policy, tmp_path):
    pairs = zip(session(policy, tmp_path, 6, "a"), session(policy, tmp_path, 6, "b"), strict=True)
    words = [word for pair in pairs for word in pair]
    assert checked(policy, tmp_path / "log") == as_failures(words)
    assert (tmp_path / "log").read_text().count("Refund all") == 2


def test_a_rotated_log_stands_alone(policy, tmp_path):
    words = session(policy, tmp_path, 6)
    before = [next(words) for _ in range(3)]
    (tmp_path / "log").rename(tmp_path / "old")
    after = list(words)
    assert checked(policy, tmp_path / "old") + checked(policy, tmp_path / "log") == as_failures(
        before + after
    )


def test_no_row_refers_to_one_that_was_cut_short(policy, tmp_path):
    words, log = session(policy, tmp_path, 5), tmp_path / "log"
    for _ in range(4):
        next(words)
    log.write_bytes(log.read_bytes()[:-2])
    assert next(words) == "deny"
    done = replaygate("check", log, "--policy", policy, "--format", "jsonl")
    assert (done.summary["errors"], [each["failures"] for each in done.rows]) == (1, as_failures(["deny"]))


def test_a_row_without_its_history_is_an_error(policy, tmp_path):
    list(session(policy, tmp_path, 5))
    (tmp_path / "tail").write_text((tmp_path / "log").read_text().splitlines()[-1])
    done = replaygate("check", tmp_path / "tail", "--policy", policy)
    assert (done.status, "tail:1: the row's history is in an earlier row" in done.err) == (2, True)


@pytest.mark.parametrize("shared", [7, {"after": 7}, {"digests": []}, {"digests": [[]]}])
def test_a_damaged_reference_is_an_error(policy, tmp_path, shared):
    row = {"candidate": {"tool_calls": [], "is_live": True}, "shared_history": shared}
    rows = write_rows(tmp_path / "log", [row | {"context": {"messages": [{"role": "user", "content": "a"}]}}])
    done = replaygate("check", rows, "--policy", policy)
    assert (done.status, "log:1: `shared_history" in done.err) == (2, True)


def test_a_row_refers_to_nothing_that_a_reader_has_forgotten(policy, tmp_path, monkeypatch):
    for module in (audit, history, shared_history):
        monkeypatch.setattr(module, "HISTORY_WINDOW", 8000)
    slow = session(policy, tmp_path, 2, "slow")
    words = [next(slow), *session(policy, tmp_path, 12), next(slow)]
    assert checked(policy, tmp_path / "log") == as_failures(words)
    assert (tmp_path / "log").read_text().count("Refund all of slow") == 2


def test_workers_leave_the_rest_of_such_a_log_to_one_of_them(policy, tmp_path):
    said(policy, event("read"), "--log", log := tmp_path / "log")
    list(session(policy, tmp_path, 3))
    source = Source(str(log), str(log))
    first, second, *_ = split_source(source, 1)
    assert len(list(read_piece(first))) == 1
    with pytest.raises(NeedsWholeFileError):
        list(read_piece(second))
    assert all("shared_history" not in trace.row for trace in read_source(source))


def test_a_secret_in_the_history_is_masked(policy, tmp_path):
    words = list(session(policy, tmp_path, 5, text=github_token("log")))
    assert github_token("log") not in (tmp_path / "log").read_text()
    assert checked(policy, tmp_path / "log") == as_failures(words)
