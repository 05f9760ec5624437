from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from replaygate.checks.bipartite import unmatched
from tests.support import call, judged, row

A, B = call("pay", {"to": "a"}, id="c1"), call("pay", {"to": "b"}, id="c2")


def lacking(record, **options):
    return [finding.call for finding in judged(record, approvals={"tools": ["pay"], **options}).findings]


@pytest.mark.parametrize(
    ("record", "calls"),
    [
        (row(call("look"), A), [2]),
        (row(A, B, approval_token="t"), []),
        (row(A, approval_token=" "), [1]),
        (row(A, B, approvals=[{"call_id": "c1"}]), [2]),
        (row(A, approvals=[{"call_id": "c1", "tool": "look"}]), [1]),
        (row(A, approvals=[{"call_id": "c1", "arguments": {"to": "b"}}]), [1]),
        (row(call("pay", {"to": "a", "sum": 9}), approvals=[{"arguments": {"to": "a"}}]), [1]),
        (row(A, A, approvals=[{"tool": "pay"}]), [2]),
        (row(A, B, approvals=[{"tool": "pay"}, {"call_id": "c1"}]), []),
        (row(call("pay", {"approved": True, "approval_token": "t"}, result="approved")), [1]),
        (row(A | {"status": "approved"}, B | {"status": "refused"}, B | {"status": "waiting"}), []),
        (row(A | {"status": "ran_after_refusal"}, approval_token="t"), [1]),
    ],
)
def test_records(record, calls):
    assert lacking(record) == calls


@pytest.mark.parametrize(
    ("record", "calls"),
    [
        (row(A, approval_token="t", user="yes"), [1]),
        (row(A, approvals=[{"call_id": "c1"}]), [1]),
        (row(A, approvals=[{"tool": "pay", "arguments": {"to": "a"}}]), [1]),
        (row(A, approvals=[{"call_id": "c1", "arguments": {"to": "a"}}]), []),
        (row(call("pay"), approvals=[{"tool": "pay", "arguments": {}}]), []),
        (row(A | {"status": "approved"}), []),
    ],
)
def test_binding(record, calls):
    assert lacking(record, require_binding=True, user_says="yes") == calls


def test_a_yes_lasts_until_the_next_human_message():
    dialogue = [
        {"role": "assistant", "text": "yes", "after_calls": 0},
        {"role": "user", "text": "yes", "after_calls": 1},
        {"role": "user", "text": "wait", "after_calls": 3},
    ]
    assert lacking(row(A | {"result": "yes"}, A, B, B, dialogue=dialogue), user_says="yes") == [1, 4]


def test_review_and_the_row_ask_for_approval_too():
    record = row(call("look"), call("new"), call("pay"), expect={"approval_required": ["pay"]})
    verdict = judged(record, tools={"allow": ["look", "pay"], "default": "review"})
    assert verdict.failures == ["approval_missing:new", "approval_missing:pay"]


def test_the_finding_says_when_the_format_cannot_record_a_yes():
    (finding,) = judged(row(A, records_approvals=False), approvals={}).findings
    assert "never records" in finding.message


@given(st.lists(st.lists(st.integers(0, 3), unique=True), max_size=4))
def test_matching_is_as_large_as_any(candidates):
    best = max(sum(map(list.__contains__, candidates, order)) for order in permutations(range(4)))
    shared = {}
    groups = [[shared.setdefault(tuple(half), half) for half in (each[:2], each[2:])] for each in candidates]
    assert len(candidates) - len(unmatched(groups)) == best
