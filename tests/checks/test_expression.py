import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replaygate.checks.rules.cel import history
from replaygate.checks.rules.cel.program import Program
from replaygate.errors import PolicyError
from replaygate.traces import read_value
from tests.support import call, failures, gate, judged, row

BROKEN, UNKNOWN = ["rule_violated:r"], ["undecidable:pay"]


def rule(text):
    return [{"id": "r", "tools": ["pay"], "deny_when": text}]


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        ("args.amount > 100", {"amount": 100}, []),
        ("args.amount > 100", {"amount": 100.5}, BROKEN),
        ("args.amount > 100", {"amount": "101"}, UNKNOWN),
        ("args.amount > 100", {}, UNKNOWN),
        ("args.amount > 100", {"amount": float("nan")}, UNKNOWN),
        ("args.amount > 100", {"amount": 10**30}, UNKNOWN),
        ("args.amount > 100", {"amount": 1, "score": float("nan"), "note": "a\0b"}, []),
        ("has(args.amount) && args.amount > 100", {}, []),
        ("args.note.contains('wire')", {"note": "a\0wire"}, UNKNOWN),
        ("args.note.lowerAscii() == 'wire'", {"note": "WIRE"}, BROKEN),
        ("args.flag", {"flag": True}, BROKEN),
        ("args.flag", {"flag": "yes"}, UNKNOWN),
        ("args.flag", {"flag": None}, UNKNOWN),
        ("args.flag", {"flag": [True]}, UNKNOWN),
        ("args['x-y'] == 1", {"x-y": 1}, BROKEN),
        ("size(args) > 1", {"a": 1, "b": 2}, BROKEN),
        ("'b' in args", {"a": 1, "b": 2}, BROKEN),
        ("args.exists(key, args[key] == 2)", {"a": 1, "b": 2}, BROKEN),
        ("args.map(key, key).size() == 2", {"a": 1, "b": 2}, BROKEN),
        ("'a' in args.map(key, key)", {"a": 1, "b": 2}, BROKEN),
        ("args.map(key, key)[0] == 'a'", {"a": 1, "b": 2}, UNKNOWN),
        ("args.filter(key, true) == ['a', 'b']", {"a": 1, "b": 2}, UNKNOWN),
        ("args.map(key, key).map(key, key).join(',') == 'a,b'", {"a": 1, "b": 2}, UNKNOWN),
        ("args.all.exists(m, m.map(key, key)[0] == 'a')", {"all": [{"a": 1, "b": 2}]}, UNKNOWN),
        ("args.legs.map(leg, leg.to)[0] == 'OSL'", {"legs": [{"to": "OSL"}, {"to": "BGO"}]}, BROKEN),
        ("args.items.all(item, item > 0)", {"items": [1] * 20_000}, UNKNOWN),
        ("tool == 'pay' && user.contains('now')", {}, BROKEN),
    ],
)
def test_outcome(text, arguments, expected):
    record = row(call("pay", arguments), user="Pay now.")
    assert failures(record, rules=rule(text)) == expected
    together = gate(rules=rule(text)).findings_of_many(read_value([record, record], "rows"))
    assert [each.failure for each in together.get(1, [])] == expected


@pytest.mark.parametrize("setting", [{}, {"when": "args.urgent"}])
@pytest.mark.parametrize("odd", [101, "1", None, float("nan")])
def test_calls_that_are_evaluated_together_get_the_findings_that_each_gets_alone(odd, setting):
    compiled = gate(rules=[rule("args.amount > 100 // the limit")[0] | setting])
    amounts = [odd if n in (23, 24, 70) else 100 for n in range(100)]
    calls = [
        call("pay", {"amount": amount, "urgent": n == 5 or amount != 100}) for n, amount in enumerate(amounts)
    ]
    del calls[90]["arguments"]["urgent"]
    traces = read_value([row(*calls[n : n + 2], call("other")) for n in range(0, 100, 2)], "rows")
    alone = {index: found for index, trace in enumerate(traces) if (found := compiled.findings(trace))}
    assert list(alone) == [11, 12, 35, *([45] if setting else [])]
    assert compiled.findings_of_many(traces) == alone


def test_passing_calls_are_not_evaluated_one_by_one(monkeypatch):
    seen, is_true = [], Program.is_true
    monkeypatch.setattr(Program, "is_true", lambda self, data: seen.append(data) or is_true(self, data))
    traces = read_value([row(call("pay", {"amount": n})) for n in range(50)], "rows")
    assert list(gate(rules=rule("args.amount == 30")).findings_of_many(traces)) == [30]
    assert seen == [{"args": {"amount": 30}}]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("args.amount >", "column 14"),
        ("arg.amount > 1", "the variables are"),
        ("size(args)", "true or false"),
        ("history.exists(c, c.name == 'x')", "only tool, args, result and error"),
        ("{'a': 1, 'b': 2}.map(key, key)[0] == 'a'", "order"),
    ],
)
def test_a_mistake_names_its_line(text, named):
    with pytest.raises(PolicyError, match=named) as raised:
        gate(rules=rule(text))
    assert raised.value.mistakes[0].line == 14


def test_history_has_parsed_results_and_evidence_names_the_deciding_call():
    calls = [call("look", result=text) for text in ("plain", '{"risk": 1}', '{"risk": 9}', None)]
    text = "history.exists(c, type(c.result) == map && c.result.risk > 5)"
    verdict = judged(row(*calls, call("pay")), rules=rule(text))
    assert verdict.steps[verdict.findings[0].evidence[-1].step].number == 3
    assert failures(row(calls[3], call("pay")), rules=rule("history[0].result == null")) == BROKEN


def test_a_result_is_parsed_only_if_the_rule_can_read_it(monkeypatch):
    parsed = []
    monkeypatch.setattr(history, "_parsed", lambda text: parsed.append(text) or json.loads(text))
    record = row(call("look", result="1"), call("other", result="2"), call("pay"))
    assert failures(record, rules=rule("history.exists(c, c.tool == 'other')")) == BROKEN
    assert failures(record, rules=rule("history.exists(c, c.tool == 'look' && c.result == 1)")) == BROKEN
    assert parsed == ["1"]


def test_an_earlier_call_about_something_else_is_not_read(monkeypatch):
    parsed = []
    monkeypatch.setattr(history, "_parsed", lambda text: parsed.append(text) or json.loads(text))
    looks = [call("look", {"id": n}, result=text) for n, text in enumerate(("NaN", "1", "2"))]
    tied = rule("history.exists(c, c.tool == 'look' && c.args.id == args.id && c.result == 1)")
    assert failures(row(*looks, call("pay", {"id": 1})), rules=tied) == BROKEN
    assert parsed == ["1"]
    assert failures(row(*looks, call("pay", {"id": 0})), rules=tied) == ["undecidable:pay"]


@pytest.mark.parametrize("value", ["a\0", 10**400, float("nan")], ids=["NUL", "long", "NaN"])
def test_a_tie_to_a_value_that_cel_would_misread_is_undecidable(value):
    record = row(call("look", {"id": value}), call("pay", {"id": "a"}))
    assert failures(record, rules=rule("history.exists(c, c.args.id == args.id)")) == ["undecidable:pay"]


def test_evidence_leaves_out_an_unneeded_call_that_cannot_be_read():
    record = row(call("look", {"id": 0}, result="NaN"), call("pay", {"id": 1}))
    text = "!history.exists(c, c.args.id == args.id && c.result == 1)"
    (found,) = judged(record, rules=rule(text)).findings
    assert found.code == "rule_violated"
    assert [name for each in found.evidence for name, _, _ in each.values] == ["args.id"]


def test_an_error_inside_a_map_is_worded_the_same_whatever_the_order():
    verdict = judged(row(call("pay", {"a": {}, "b": 1})), rules=rule("args.exists(key, args[key].x)"))
    assert "an entry of a map" in verdict.findings[0].message


EXPRESSIONS = [
    "args.a == args.b",
    "size(args.a) > 1",
    "args.a[0] == 1",
    "args.a.b == 1 || has(args.b.a)",
    "args[args.a] == 1 && args.b == 1",
    "(args.a == 1 ? args.a : args.b).a == 1",
    "(args.a + args.b).exists(x, x.a == 1)",
    "[args.a, args.b].exists(x, x.a == 1)",
    "{'k': args.a}.k.a == 1",
    "args.a.filter(x, has(x.a)).exists(x, x.b == 1)",
    "type(args.a) == list && 1 in args.a",
    "history.exists(c, c.tool == 'a' && c.result.a == 1)",
    "history.exists(c, c.args == args && c.tool in ['a'])",
    "history.exists(c, c.tool == 'a' || c.result == 1)",
    "history.all(c, c.tool == 'a' && c.result == 1)",
    "history.exists_one(c, c.tool == 'a') && size(history) == 2",
    "history.filter(c, c.tool == 'a' && has(c.args.a)).map(c, c.result) == [1]",
    "history.map(c, c.tool == 'a') == [true, false]",
]
KEYS = st.sampled_from("ab")
VALUES = st.recursive(
    st.sampled_from([1, 2, "a", "b", None, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
    max_leaves=4,
)
ARGUMENTS = st.dictionaries(KEYS, VALUES)
RULES = [{"id": str(place), "tools": ["pay"], "deny_when": text} for place, text in enumerate(EXPRESSIONS)]
GATE = gate(rules=RULES)


@settings(max_examples=200)
@given(ARGUMENTS, st.lists(st.tuples(KEYS, ARGUMENTS, VALUES), max_size=3))
def test_handing_over_only_what_is_read_changes_no_answer(arguments, earlier):
    calls = [call(tool, given, result=json.dumps(result)) for tool, given, result in earlier]
    (trace,) = read_value(row(*calls, call("pay", arguments)), "rows")
    found = {finding.rule: finding.code for finding in GATE.findings(trace)}
    history = [{"tool": tool, "args": given, "result": result} for tool, given, result in earlier]
    for compiled in next(check.rules for check in GATE.checks if hasattr(check, "rules")):
        value = compiled._expression.program._compiled.eval(
            data={"args": arguments, "history": history}
        ).value()
        assert found.get(compiled.id) == {True: "rule_violated", False: None}.get(value, "undecidable")
