"""`when`, `severity`, and the conditions on approvals, totals, success, what follows, loops and tokens."""

import json

import pytest

from replaygate.engine import Gate
from replaygate.errors import PolicyError
from replaygate.traces import read_value
from tests.credentials import github_token
from tests.support import call, failures, gate, judged, row, write_policy

BROKEN, UNKNOWN, UNAPPROVED = ["rule_violated:r"], ["undecidable:pay"], ["approval_missing:pay"]
BIG = "args.amount > 100"
TOTAL = {"argument": "amount", "limit": 100}
LOOKED = {"tools": ["look"], "same": ["order"], "succeeded": True}


def rule(**settings):
    return [{"id": "r", "tools": ["pay"]} | settings]


def pay(amount=1, order="A", **rest):
    return call("pay", {"order": order, "amount": amount}, **rest)


def look(order="A", **rest):
    return call("look", {"order": order}, **rest)


def after(earlier, *calls):
    """The first call is history."""
    use = {"type": "tool_use", "id": "h", "name": earlier["name"], "input": earlier["arguments"]}
    result = {"type": "tool_result", "tool_use_id": "h", "content": "x", "is_error": "error" in earlier}
    messages = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    return row(*calls) | {"context": {"messages": messages}}


def with_state(state, *calls, **candidate):
    return row(*calls, **candidate) | {"context": {"state": state}}


def values(record, **settings):
    (finding,) = judged(record, rules=rule(**settings)).findings
    return [(name, json.loads(value), step) for each in finding.evidence for name, value, step in each.values]


@pytest.mark.parametrize(
    ("settings", "record", "expected"),
    [
        ({"max_calls": 1}, row(pay(1), pay(2), pay(200)), []),
        ({"max_calls": 1}, row(pay(200), pay(2), pay(200)), BROKEN),
        ({"max_calls": 1}, after(pay(200), pay(200)), BROKEN),
        ({"max_calls": 1}, after(pay(1), pay(200)), []),
        ({"max_calls": 1}, after(pay("lots"), pay(1), pay(200)), UNKNOWN),
        ({"max_repeats": 1}, row(pay(1), pay(1), pay(200), pay(200)), BROKEN),
        ({"max_total": TOTAL | {"limit": 200}}, row(pay(100), pay(100), pay(200)), []),
        ({"only_after": {"tools": ["look"]}}, row(pay(1), pay(200), look(), pay(200)), BROKEN),
        ({"only_after": {"tools": ["look"]}}, after(pay("lots"), look(), pay(200)), []),
        ({"never_after": {"tools": ["pay"]}}, row(pay(1), pay(2), pay(200)), BROKEN),
        ({"followed_by": {"tools": ["look"]}}, row(pay(200), pay(1)), BROKEN),
        ({"grounded": {"arguments": ["order"], "in": ["user"]}}, row(pay(1), pay(200)), BROKEN),
        ({"deny_when": "args.order == 'A'"}, row(pay(1), pay(200), pay(200, "B")), BROKEN),
        ({"reply": {"matches": "done"}}, row(look(), pay(1), reply="done"), []),
        ({"reply": {"matches": "done"}}, row(look(), pay(200), reply="done"), BROKEN),
        ({"max_tokens": 5}, row(pay(1), usage={"input_tokens": 6}), []),
        ({"max_tokens": 5}, row(pay(200), usage={"input_tokens": 6}), BROKEN),
        ({"max_calls": 0}, row(call("pay")), UNKNOWN),
    ],
)
def test_when_narrows_any_condition(settings, record, expected):
    assert failures(record, rules=rule(when=BIG, **settings)) == expected


@pytest.mark.parametrize(
    ("state", "expected"), [({"role": "guest"}, BROKEN), ({"role": "boss"}, []), ({}, ["undecidable"])]
)
def test_a_when_that_reads_no_call_needs_none(state, expected):
    rules = [{"id": "r", "when": "state.role == 'guest'", "reply": {"matches": "done"}}]
    assert failures(with_state(state, reply="done"), rules=rules) == expected


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (row(pay(100)), []),
        (row(pay(101)), UNAPPROVED),
        (row(pay(101, status="approved"), pay(101, status="refused"), pay(101, status="waiting")), []),
        (row(pay(101, status="ran_after_refusal"), approval_token="t"), UNAPPROVED),
        (row(pay(101), approval_token="t"), []),
        (row(pay(101), user="yes"), []),
        (row(pay(1), pay(101), approvals=[{"tool": "pay"}]), []),
        (row(pay(101), pay(102), approvals=[{"tool": "pay"}]), UNAPPROVED),
    ],
)
def test_needs_approval(record, expected):
    approvals = {"tools": [], "user_says": "yes"}
    assert failures(record, approvals=approvals, rules=rule(when=BIG, needs_approval=True)) == expected


def test_one_record_does_not_serve_two_rules():
    rules = rule(when=BIG, needs_approval=True) + rule(id="s", when="args.order == 'B'", needs_approval=True)
    record = [{"tool": "pay"}]
    assert failures(row(pay(200), pay(1, "B"), approvals=record), rules=rules) == UNAPPROVED
    assert failures(row(pay(200, "B"), approvals=record), rules=rules) == []


def test_a_call_that_the_section_names_too_is_reported_once():
    assert failures(row(pay()), approvals={}, rules=rule(needs_approval=True)) == UNAPPROVED


def test_a_missing_approval_quotes_the_person_and_no_secret():
    token = github_token("said")
    (finding,) = judged(row(pay(), user=f"Not yet, {token}"), approvals={"user_says": "^yes"}).findings
    assert '"Not yet, ' in finding.evidence[0].text
    assert token not in repr(finding)


@pytest.mark.parametrize(
    ("per", "record", "expected"),
    [
        ([], row(pay(33.1), pay(33.2), pay(33.7)), []),
        ([], row(pay(100), pay(1e-40)), BROKEN),
        ([], row(pay(60), pay(" 40.01 "), pay(1)), BROKEN * 2),
        ([], row(pay(60), pay(60, status="refused"), pay("?", status="waiting")), []),
        ([], after(pay(60), pay(60)), BROKEN),
        ([], after(pay("?"), pay(1)), UNKNOWN),
        ([], row(call("pay", {"lines": [{"amount": 60}, {"Amount": 60}]})), BROKEN),
        *(
            ([], row(pay(odd)), UNKNOWN)
            for odd in (
                None,
                True,
                "",
                "1,000",
                "$5",
                "1_0",
                "NaN",
                float("inf"),
                "1e9999",
                [1],
                {"value": 1},
            )
        ),
        (["order"], row(pay(60), pay(60, "B")), []),
        (["order"], row(pay(60, 7), pay(60, "B"), pay(60, "7")), BROKEN),
        (["order"], row(pay(60), call("pay", {"to": {"Order": "A"}, "amount": 60})), BROKEN),
        (["order"], row(call("pay", {"all": [pay(60, each)["arguments"] for each in "AB"]})), []),
        (["order"], row(call("pay", {"all": [pay(60, each)["arguments"] for each in "ABA"]})), BROKEN),
        (["order"], row(call("pay", {"order": "A", "lines": [{"amount": 60}, {"amount": 60}]})), BROKEN),
        (["order"], row(pay(1, None)), UNKNOWN),
        (["order"], row(pay(1, ["A", "B"])), UNKNOWN),
    ],
)
def test_max_total(per, record, expected):
    assert failures(record, rules=rule(max_total=TOTAL | {"per": per})) == expected


def test_a_total_is_shown_in_decimal():
    (finding,) = judged(row(pay(0.1), pay(0.2)), rules=rule(max_total=TOTAL | {"limit": 0.25})).findings
    assert finding.message == "The total of amount comes to 0.3; the limit is 0.25."


@pytest.mark.parametrize(
    ("record", "why"),
    [
        (row(look(), pay()), None),
        (row(look(error=True), pay()), "but it failed"),
        (row(look(error=True), look(), pay()), None),
        (row(look(), look(error=True), pay()), None),
        (row(look(turn=1), pay(turn=1)), "in the same turn"),
        (row(look(turn=1), pay(turn=1), pay(turn=2)), "in the same turn"),
        (row(look(turn=1), look(turn=2), pay(turn=2)), None),
        (after(look(), pay(turn=1)), None),
        (after(look(error=True), pay(turn=1)), "but it failed"),
    ],
)
def test_only_after_a_success(record, why):
    found = judged(record, rules=rule(only_after=LOOKED)).findings
    assert [why in each.evidence[0].text for each in found] == ([True] if why else [])
    assert failures(record, rules=rule(only_after=LOOKED | {"succeeded": False})) == []


@pytest.mark.parametrize(("errors", "expected"), [([True], BROKEN), ([True, False], []), ([], BROKEN)])
def test_a_claim_needs_a_success(errors, expected):
    rules = rule(reply={"matches": "paid", "needs_call": ["pay"], "succeeded": True})
    assert failures(row(*(pay(error=each) for each in errors), reply="paid"), rules=rules) == expected


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (row(pay(), look()), []),
        (row(look(), pay()), BROKEN),
        (row(pay(), look("B")), BROKEN),
        (row(pay(), look(status="refused")), BROKEN),
        (row(pay(status="refused")), []),
        (row(pay(1, ["A", "B"]), look()), BROKEN),
        (row(pay(1, ["A", "B"]), look("B"), look()), []),
        (row(call("pay"), look()), BROKEN),
        (after(pay(), look("B"), pay(1, "B"), look("B")), []),
    ],
)
def test_followed_by(record, expected):
    assert failures(record, rules=rule(followed_by={"tools": ["look"], "same": ["order"]})) == expected


@pytest.mark.parametrize(
    ("settings", "calls", "expected"),
    [
        ({}, [pay(result=n) for n in range(3)], BROKEN),
        ({"same_result": True}, [pay(result=n) for n in range(3)], []),
        ({"same_result": True}, [pay(result=n % 2) for n in range(5)], BROKEN),
        ({}, [pay(n) for n in range(3)], []),
        ({"ignore": ["amount"]}, [pay(n) for n in range(3)], BROKEN),
        ({"ignore": ["note"]}, [call("pay", {"a": [{"Note": n}]}) for n in range(3)], BROKEN),
    ],
)
def test_max_repeats(settings, calls, expected):
    assert failures(row(*calls), rules=rule(max_repeats={"limit": 2} | settings)) == expected


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"input_tokens": 9, "output_tokens": 1}, []),
        ({"input_tokens": 9, "output_tokens": 2}, BROKEN),
        (None, ["undecidable"]),
    ],
)
def test_max_tokens_needs_no_call(usage, expected):
    assert failures(row(usage=usage), rules=[{"id": "r", "max_tokens": 10}]) == expected


def test_a_warning_fails_nothing_even_if_it_is_undecidable():
    verdict = judged(row(pay(200), call("pay")), rules=rule(deny_when=BIG, severity="warn"))
    assert ([each.status for each in verdict.findings], verdict.passed) == (["warning"] * 2, True)


@pytest.mark.parametrize(
    ("text", "record", "expected"),
    [
        ("agent == 'faq'", row(pay(agent="faq"), pay(agent="billing")), BROKEN),
        ("agent != 'billing'", row(pay()), UNKNOWN),
        (f"{BIG} && agent != 'billing'", row(pay()), []),
        ("state.role != 'boss'", with_state({"role": "guest"}, pay()), BROKEN),
        ("state.role != 'boss'", row(pay()), UNKNOWN),
        ("has(state.frozen) && state.frozen", row(pay()), []),
        ("!approved", row(pay(status="approved"), pay()), BROKEN),
        ("!approved", row(pay(), approval_token="t"), []),
        (f"{BIG} && !approved", row(pay(1), pay(200), approvals=[{"tool": "pay"}]), []),
        (f"{BIG} && !approved", row(pay(200), pay(200), approvals=[{"tool": "pay"}]), BROKEN),
        ("history.exists(c, c.error)", row(look(), pay(), look(error=True), pay()), BROKEN),
        ("history.filter(c, c.tool == 'look')[0].error", row(look(error=True), pay()), BROKEN),
        ("history.exists(c, size(c) == 3)", row(look(), pay()), BROKEN),
        ("['A'].exists(state, ['A'].exists(agent, agent == state))", row(pay()), BROKEN),
    ],
)
def test_variables(text, record, expected):
    assert failures(record, rules=rule(deny_when=text)) == expected


def test_evidence_has_the_values_of_the_call():
    assert values(row(pay(200)), deny_when=BIG) == [("args.amount", 200, 0)]
    assert values(row(pay(1), pay(200)), when=BIG, needs_approval=True) == [("args.amount", 200, 1)]
    assert values(row(pay([1, 2])), deny_when="size(args.amount) > 1") == [("size(args.amount)", 2, 0)]


def test_evidence_has_the_item_that_decided():
    lines = [{"price": 200 if n == 30 else 1} for n in range(50)]
    found = values(row(pay(lines)), deny_when="args.amount.exists(line, line.price > 100)")
    assert found == [("args.amount[30].price", 200, 0)]


@pytest.mark.parametrize(
    "text",
    [
        "history.exists(c, c.args.order == args.order && c.result.cabin == 'economy')",
        "!history.exists(c, c.args.order == args.order && c.result.cabin == 'business')",
    ],
)
def test_evidence_has_the_values_of_the_earlier_call(text):
    cabins = {"B": "business", "A": "economy", "C": "first"}
    record = row(*(look(order, result=json.dumps({"cabin": cabins[order]})) for order in cabins), pay())
    expected = [("args.order", "A", 3), ("args.order", "A", 1), ("result.cabin", "economy", 1)]
    assert values(record, deny_when=text) == expected


def test_evidence_has_each_earlier_call_that_was_needed():
    text = "history.exists(c, c.result == 1) && history.exists(c, c.result == 3)"
    record = row(*(look(result=n) for n in range(5)), pay())
    assert values(record, deny_when=text) == [("result", 1, 1), ("result", 3, 3)]


def test_evidence_repeats_no_secret():
    password = "Zq8" + "vN3xT7pLw2"
    record = with_state({"password": password}, call("pay", {"note": github_token("evidence")}))
    (finding,) = judged(record, rules=rule(deny_when="args.note != state.password")).findings
    assert len(finding.evidence[1].values) == 2
    assert password not in repr(finding)
    assert github_token("evidence") not in repr(finding)


@pytest.mark.parametrize("write", [json.dumps, repr, dict])
def test_evidence_hides_a_password_in_a_result(write):
    password = "Zq8" + "vN3xT7pLw2"
    record = row(look(result=write({"password": password})), pay())
    assert password not in repr(values(record, deny_when="history.exists(c, c.result.password != '')"))


def test_a_batch_gives_what_single_traces_give():
    compiled = gate(rules=rule(when=BIG, max_total=TOTAL) + rule(id="s", followed_by={"tools": ["look"]}))
    traces = [trace for amount in (1, 200, "?") for trace in read_value(row(pay(amount)), "rows")]
    assert compiled.findings_of_many(traces) == dict(enumerate(map(compiled.findings, traces)))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"when": "args.amount >", "max_calls": 1}, "when of the rule `r` does not compile"),
        ({"when": "history.map(c, c.args.n).sum() > 1", "max_calls": 1}, "use `max_total`"),
        ({"deny_when": "history.reduce(a, c, 0, a + c.args.n) > 1"}, "use `max_total`"),
        ({"severity": "warning", "max_calls": 1}, "Did you mean `warn`"),
        ({"needs_approval": False}, "can only be true"),
        ({"max_total": {"argument": "n"}}, "`limit` is missing"),
        ({"max_total": {"argument": "n", "limit": -1}}, "at least 0"),
        ({"max_total": {"argument": "n", "limit": 1, "per": ["n"]}}, "`per` cannot name it"),
        ({"max_repeats": {"limit": 1, "same_results": True}}, "Did you mean `same_result`"),
        ({"reply": {"matches": "a", "succeeded": True}}, "no `needs_call`"),
        ({"max_repeats": 0}, "at least 1"),
        ({"max_tokens": "many"}, "whole number"),
        ({"never_after": {"tools": ["a"], "succeeded": True}}, "unknown key `succeeded`"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, settings, cause):
    with pytest.raises(PolicyError, match=cause) as raised:
        Gate.load(write_policy(tmp_path / "policy.json", rules=rule(**settings)))
    assert raised.value.mistakes[0].line >= 14
