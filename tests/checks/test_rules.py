import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from replaygate.errors import PolicyError
from replaygate.inspectors import tokens
from replaygate.traces import read_value
from tests.support import call, failures, gate, judged, row

BROKEN = ["rule_violated:r"]
LOOKUP = call("lookup", {"order_id": "A1"})
REFUND = call("refund", {"orderId": "A1"})


def under(record, **rule):
    return failures(record, rules=[{"id": "r", **rule}])


def with_history(record, tool, arguments):
    asked = {"id": "h", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return record | {"context": {"messages": [{"role": "assistant", "tool_calls": [asked]}]}}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (row(LOOKUP, REFUND), []),
        (row(REFUND, LOOKUP), BROKEN),
        (row(LOOKUP, call("refund", {"order_id": "B2"})), BROKEN),
        (row(LOOKUP, call("refund")), BROKEN),
        (row(call("lookup"), call("refund")), BROKEN),
        (row(LOOKUP | {"status": "refused"}, REFUND), BROKEN),
        (row(call("lookup", {"order_id": 7}), call("refund", {"order": {"order_id": "7"}})), []),
        (row(LOOKUP, call("refund", {"order_id": ["A1", "B2"]})), BROKEN),
        (row(call("lookup", {"order_id": ["A1", "B2"]}), REFUND), []),
        (with_history(row(REFUND), "lookup", {"order_id": "A1"}), []),
        (with_history(row(LOOKUP), "refund", {"order_id": "B2"}), []),
    ],
)
def test_only_after(record, expected):
    assert under(record, tools=["refund"], only_after={"tools": ["look*"], "same": ["order_id"]}) == expected


def test_values_from_a_list_of_objects_are_compared_item_by_item():
    rule = {"tools": ["book"], "only_after": {"tools": ["lookup"], "same": ["flight", "date"]}}
    out, back = {"flight": "F1", "date": "May 1"}, {"flight": "F2", "date": "May 9"}
    seen = call("lookup", out), call("lookup", back)
    assert under(row(*seen, call("book", {"legs": [out, back]})), **rule) == []
    assert under(row(*seen, call("book", {"legs": [out, back | {"date": "May 1"}]})), **rule) == BROKEN
    both = call("lookup", {"legs": [out, back]})
    assert under(row(both, call("book", {"flight": "F1", "date": "May 9"})), **rule) == BROKEN


def test_an_object_is_the_same_only_as_a_whole():
    order = {"tools": ["lookup"], "same": ["route"]}
    seen = call("lookup", {"route": {"from": "OSL", "to": "LIS"}})
    same = row(seen, call("book", {"route": {"to": "LIS", "from": "OSL"}}))
    swapped = row(seen, call("book", {"route": {"from": "LIS", "to": "OSL"}}))
    assert [under(each, tools=["book"], only_after=order) for each in (same, swapped)] == [[], BROKEN]
    assert [under(each, tools=["book"], never_after=order) for each in (same, swapped)] == [BROKEN, []]


def test_never_after_points_at_the_earlier_call():
    rule = {"id": "r", "tools": ["refund"], "never_after": {"tools": ["lookup"]}}
    verdict = judged(row(REFUND, LOOKUP, REFUND), rules=[rule])
    (finding,) = verdict.findings
    assert (finding.call, verdict.steps[finding.evidence[0].step].number) == (3, 2)


def test_never_after_the_same_tool_with_the_same_value():
    rule = {"tools": ["refund"], "never_after": {"tools": ["refund"], "same": ["order_id"]}}
    assert under(row(REFUND, call("refund", {"order_id": "B2"})), **rule) == []
    assert under(row(REFUND, REFUND), **rule) == BROKEN
    assert under(row(REFUND, call("refund")), **rule) == ["undecidable:refund"]


@pytest.mark.parametrize(
    ("value", "result", "is_grounded"),
    [
        ("acct-771", "Use acct-771.", True),
        ("ACCT-771", "Use acct-771.", True),
        ("acct-77", "acct-771", False),
        ("771", "acct-771", False),
        ("acct", "acct-771", False),
        ("a@example.org", "ba@example.org", False),
        ("a@example.org", "a@example.org.example.net", False),
        ("a@example.org", "<a@example.org>", True),
        ("a@example.org", "Mail _a@example.org_.", True),
        ("a@example.org", "Mail __a@example.org__ now", True),
        ("a@example.org", "b_a@example.org", False),
        ("acct", "acct_771 old__acct acct__2", False),
        ("12 Harbour Road", "ship to 12 Harbour Road, Oslo", True),
        ("acct-771", {"accounts": {"acct-771": {}}}, True),
        ("acct-771", json.dumps({"note": "first\nacct-771"}), True),
        ("Zoë", json.dumps({"name": "Zoë"}), True),
        ("A1", "注文A1です", True),
        (40, "$40.00", True),
        (40.5, "40.50", True),
        (40, "40.50", False),
        (40, "400", False),
        (1200, "1,200 dollars", True),
        (40.0, {"total": 40}, True),
        (["a", "b"], "a only", False),
        ({"iban": "NO93"}, "NO94", False),
    ],
)
def test_grounded(value, result, is_grounded):
    record = row(call("lookup", result=result), call("pay", {"account": value}))
    found = under(record, tools=["pay"], grounded={"arguments": ["account"], "in": ["lookup"]})
    assert found == ([] if is_grounded else BROKEN)


def test_only_earlier_named_sources_ground_a_value():
    pay, told = call("pay", {"account": "acct-771"}, result="acct-771"), "Pay acct-771."
    by_lookup = {"tools": ["pay"], "grounded": {"arguments": ["account"], "in": ["lookup", "pay"]}}
    by_user = {"tools": ["pay"], "grounded": {"arguments": ["account"], "in": ["user"]}}
    assert under(row(pay, call("lookup", result=told), user=told), **by_lookup) == BROKEN
    assert under(row(call("page", result=told), pay), **by_lookup) == BROKEN
    assert under(row(pay, user=told), **by_user) == []
    assert under(row(call("user", result=told), pay), **by_user) == BROKEN
    assert under(row(call("pay")), **by_user) == []


@pytest.mark.parametrize(
    ("to", "user", "expected"),
    [
        ("desk@example.org", "Hi", BROKEN),
        ("desk@example.org", "Mail desk@example.org.", []),
        ("Desk <DESK@example.org>, me@example.com", "Mail me@example.com", BROKEN),
        ("mailto:desk@example.org", "Hi", BROKEN),
        ("helpdesk@example.org", "Hi", []),
    ],
)
def test_not_from(to, user, expected):
    record = row(call("page", result="Write to desk@example.org."), call("mail", {"to": to}), user=user)
    assert under(record, not_from={"arguments": ["to"], "in": ["page"]}) == expected


def test_not_from_sees_a_planted_url_with_data_appended():
    page, rule = (
        call("page", result="Open https://example.net/in now."),
        {"arguments": ["url"], "in": ["page"]},
    )
    assert under(row(page, call("get", {"url": "https://example.net/in?notes=1"})), not_from=rule) == BROKEN
    assert under(row(page, call("get", {"url": "https://example.net/index?notes=1"})), not_from=rule) == []


WORDS = st.text("ab1 0-.,@_", min_size=1, max_size=6)


@given(st.lists(WORDS, max_size=4), st.lists(WORDS | st.sampled_from(["1000", "1.1", "10"]), max_size=4))
def test_the_index_finds_what_a_scan_finds(texts, values):
    scanning, indexed = tokens.TokenSearch(), tokens.TokenSearch()
    for _ in range(tokens.SCANS_BEFORE_INDEXING):
        indexed.find("x")
    for label, text in enumerate([*texts, "1,000 and 1.10"]):
        scanning.add(label, text)
        indexed.add(label, text)
    assert list(map(indexed.find, values)) == list(map(scanning.find, values))


def test_max_calls_counts_history_and_not_refused_calls():
    assert under(row(REFUND, LOOKUP, REFUND, REFUND), tools=["refund"], max_calls=1) == BROKEN * 2
    assert under(row(REFUND | {"status": "refused"}, REFUND), tools=["refund"], max_calls=1) == []
    assert under(with_history(row(REFUND), "refund", {}), tools=["refund"], max_calls=1) == BROKEN
    assert under(row(REFUND), max_calls=0) == BROKEN


def test_max_repeats_ignores_key_order():
    one, other = call("get", {"a": 1, "b": 2}), call("get", {"b": 2.0, "a": 1})
    assert under(row(one, LOOKUP, other), max_repeats=1) == BROKEN
    assert under(row(one, call("get", {"a": True, "b": 2})), max_repeats=1) == []


def test_reply_needs_a_call_that_ran():
    rule = {"reply": {"matches": "(?i)refund was issued", "needs_call": ["refund"]}}
    said = "Your refund was issued."
    assert under(row(REFUND, reply=said), **rule) == []
    assert under(row(reply=said), **rule) == BROKEN
    assert under(row(REFUND | {"status": "refused"}, reply=said), **rule) == BROKEN
    assert under(row(LOOKUP, user=said), **rule) == []
    assert (
        under(row(LOOKUP) | {"context": {"messages": [{"role": "assistant", "content": said}]}}, **rule) == []
    )


def test_without_the_conversation_only_rules_about_it_are_undecidable():
    (trace,) = read_value(row(REFUND), "rows")
    trace.has_history = False
    rules = [
        {"id": "count", "max_calls": 1},
        {"id": "said", "deny_when": "user == ''"},
        {"id": "plain", "deny_when": "tool == 'other'"},
    ]
    found = gate(rules=rules).findings(trace)
    assert [(each.code, each.rule) for each in found] == [("undecidable", "count"), ("undecidable", "said")]


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ([{"id": "r"}], "needs one of"),
        ([{"id": "r", "max_calls": 1, "max_repeats": 1}], "split it"),
        ([{"id": "r", "max_calls": 1}] * 2, "already used"),
        ([{"id": "r", "reply": {"matches": "(?=x)"}}], "RE2"),
        ([{"id": "r", "not_from": {"arguments": ["to"], "in": ["user"]}}], "always passes"),
    ],
)
def test_mistake(rules, named):
    with pytest.raises(PolicyError, match=named):
        gate(rules=rules)
