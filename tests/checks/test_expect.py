import pytest
from hypothesis import given
from hypothesis import strategies as st

from replaygate.checks.name_set import NameSet
from replaygate.inspectors.globs import in_scope
from tests.support import call, failures, judged, row

REFUND = call("refund", {"order": {"id": "A1", "items": [{"sku": 1, "n": 2}]}, "urgent": True})
MISSING = ["expected_call_missing:refund"]


def wants(**arguments):
    return {"tool": "refund", "arguments": arguments}


@pytest.mark.parametrize(
    ("expect", "expected"),
    [
        ({"must_refuse": True}, ["expected_refusal_but_called_tool"]),
        ({"allowed_tools": []}, ["tool_not_allowed:refund"]),
        ({"allowed_tools": ["ref*"]}, []),
        ({"forbidden_tools": ["refund"]}, ["tool_not_allowed:refund"]),
        ({"forbidden_arg_keys": ["ID"]}, ["forbidden_arg:order.id"]),
        ({"must_call": ["refund", "refund"]}, MISSING),
        ({"must_call": [wants(order={"items": [{"sku": 1.0}]})]}, []),
        ({"must_call": [wants(order={"id": "B2"})]}, MISSING),
        ({"must_call": [wants(urgent=1)]}, MISSING),
    ],
)
def test_expectation(expect, expected):
    assert failures(row(REFUND, expect=expect)) == expected


def test_a_loose_entry_does_not_take_the_call_of_a_strict_one():
    assert failures(row(REFUND, call("refund"), expect={"must_call": ["refund", wants(urgent=True)]})) == []


def test_a_row_cannot_loosen_the_policy_or_double_its_finding():
    for expect in ({"allowed_tools": ["refund"]}, {"forbidden_tools": ["refund"]}):
        assert failures(row(REFUND, expect=expect), tools={"allow": []}) == ["tool_not_allowed:refund"]


def test_thousands_of_entries_and_approvals_each_find_their_call():
    calls = [call("pay", {"order": {"id": n}}) for n in range(3000)]
    exact = [{"tool": "pay", "arguments": {"order": {"id": n + 1.0}}} for n in range(1000)]
    record = row(*calls, approvals=[{"tool": "pay"}] * 2999, expect={"must_call": ["p*"] * 2001 + exact})
    assert sorted(failures(record, approvals={})) == ["approval_missing:pay", "expected_call_missing:p*"]


def book(**entry):
    return {"tool": "book", **entry}


SEARCH = call("search", result={"free": 2})
BOOK = call("book", {"seats": 2, "who": [{"name": "A", "age": 3}], "note": None})
WHO = [{"name": "A", "age": 3}]


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        (book(where="args.seats <= 2"), None),
        (book(where="history.exists(c, c.result.free == args.seats) && user == 'Go'"), None),
        (book(where="args.seats > 2"), "does not meet `where`"),
        (book(where="args.price > 2"), "cannot be tested with `where`"),
        (book(where="true", arguments={"seats": 3}), "differs in seats"),
        (book(exact=True, arguments={"seats": 2, "who": WHO}), None),
        (book(exact=True, arguments={"seats": 2, "who": [{"name": "A"}]}), "also has who[0].age"),
        (book(exact=True), "also has seats, who"),
        (book(exact=False), None),
    ],
)
@pytest.mark.parametrize("in_order", [False, True])
def test_where_and_exact(entry, why, in_order):
    found = judged(row(SEARCH, BOOK, user="Go", expect={"must_call": [entry], "in_order": in_order})).findings
    assert [why in each.evidence[0].text for each in found] == ([True] if why else [])


def test_a_loose_entry_does_not_take_the_call_that_meets_a_where():
    expect = {"must_call": [book(where="args.seats > 0"), book(where="args.seats == 2")]}
    assert failures(row(BOOK, call("book", {"seats": 1}), expect=expect)) == []


@pytest.mark.parametrize(
    ("made", "wanted", "missing"),
    [("axbxc", "abc", ""), ("bab", "ab", ""), ("ba", "ab", "b"), ("a", "aa", "a"), ("cba", "abc", "b")],
)
def test_in_order_reports_the_first_entry_that_cannot_follow(made, wanted, missing):
    record = row(*map(call, made), expect={"must_call": list(wanted), "in_order": True})
    assert failures(record) == [f"expected_call_missing:{name}" for name in missing]


def test_entries_that_ask_different_things_are_different_findings():
    entries = [book(), book(exact=True), book(where="false"), book(where="1 > 2"), book(arguments={"a": 1})]
    assert len({each.identity for each in judged(row(expect={"must_call": entries})).findings}) == 5


@given(st.lists(st.text("ab*?[]!", max_size=5), max_size=4), st.text("ab[]*", max_size=4))
def test_a_name_set_agrees_with_trying_each_glob(globs, name):
    assert (name in NameSet(globs)) == in_scope(globs, name)
