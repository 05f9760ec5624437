"""A long history is narrowed to the entries that matter, which must change no answer."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replaygate.checks.rules.cel import history
from replaygate.checks.rules.cel.program import Program
from replaygate.traces import read_value
from tests.support import call, gate, row

EXPRESSIONS = [
    "history.exists(c, c.error)",
    "history.exists(c, c.tool == 'a' && c.args.a == args.a && c.result == 1)",
    "!history.exists(c, args['a'] == c.result && !c.error)",
    "history.all(c, c.args.a != args.a || c.error)",
    "history.all(c, c.args.a == args.a)",
    "history.exists(c, c.args.a != args.a)",
    "history.exists(c, c.args.a == args.a || c.error)",
    "history.exists(c, has(c.args.a) == has(args.a))",
    "history.exists(c, c.args.a == c.result)",
    "history.exists(c, c.args == args) && !history.exists(c, c.args.b == args.a)",
    "history.exists(args, args.result == args.args.a)",
    "[1, 2].exists(x, history.exists(c, c.args.a == x))",
    "[{'a': 2}].exists(args, history.exists(c, c.args.a == args.a))",
    "history.exists_one(c, c.args.a == args.a)",
    "history.exists(c, c.args.a == args.a) && size(history) > 2",
    "history.filter(c, c.error).size() > 1",
]
GATE = gate(rules=[{"id": str(n), "tools": ["pay"], "deny_when": text} for n, text in enumerate(EXPRESSIONS)])
VALUES = st.sampled_from([1, 1.0, 2, "1", True, None, [1], [1.0], {"a": 1}, 2**53 + 1, float(2**53)])
CALLS = st.builds(
    lambda tool, arguments, result, error: call(tool, arguments, result=json.dumps(result), error=error),
    st.sampled_from(["a", "pay"]),
    st.dictionaries(st.sampled_from("ab"), VALUES),
    VALUES,
    st.booleans(),
)


@settings(max_examples=150)
@given(st.lists(CALLS, min_size=2, max_size=8))
def test_narrowing_changes_no_answer(calls):
    (trace,) = read_value(row(*calls, *calls[:2]), "rows")
    answers = []
    for length in (0, 1000):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(history, "SHORT_HISTORY", length)
            answers.append([(each.rule, each.call, each.code) for each in GATE.findings(trace)])
    assert answers[0] == answers[1]


def orders(count):
    pairs = ((call("look", {"id": n}, result={"ok": n != 70}), call("pay", {"id": n})) for n in range(count))
    return read_value(row(*(each for pair in pairs for each in pair)), "rows")[0]


@pytest.mark.parametrize("setting", [{}, {"max_calls": 0}])
@pytest.mark.parametrize(
    "text",
    [
        "history.exists(c, c.error)",
        "history.exists(c, c.tool == 'look' && c.args.id == args.id && !c.result.ok)",
        "!history.exists(c, c.tool == 'look' && c.args.id == args.id && c.result.ok)",
        "history.all(c, c.args.id != args.id || !c.error)",
    ],
)
def test_twice_the_calls_take_about_twice_the_entries(monkeypatch, text, setting):
    sizes, is_true = [], Program.is_true
    monkeypatch.setattr(
        Program, "is_true", lambda self, data: sizes.append(len(data["history"])) or is_true(self, data)
    )
    judge = gate(rules=[{"id": "r", "tools": ["pay"], "when" if setting else "deny_when": text, **setting}])
    judge.findings(orders(100))
    first = sum(sizes)
    judge.findings(orders(200))
    assert sum(sizes) - first < 2.2 * first


@pytest.mark.parametrize(
    "test", ["history.exists(c, {} && !c.result.ok)", "!history.exists(c, {} && c.result.ok)"]
)
def test_evidence_names_the_earlier_call(test):
    text = test.format("c.tool == 'look' && c.args.id == args.id")
    (found,) = gate(rules=[{"id": "r", "tools": ["pay"], "deny_when": text}]).findings(orders(100))
    assert (found.call, found.evidence[-1].step) == (142, orders(100).events.index(orders(100).calls[140]))
    assert ("result.ok", "false") in [value[:2] for value in found.evidence[-1].values]
