"""What a comparison with the baseline says beyond its verdicts."""

import pytest

from replaygate.engine import Gate
from replaygate.model.verdict import Detail
from replaygate.runner.options import RunOptions
from replaygate.runner.plan import RunPlan
from replaygate.runner.run import run
from tests.baseline.rows import SEARCH, SHELL, counts, ids, outcome, trace
from tests.support import call

WARN = [{"id": "no-pay", "tools": ["pay"], "max_calls": 0, "severity": "warn"}]
PAY = call("pay")
TEXT, MARKDOWN = ["check"], ["check", "--format", "markdown"]


@pytest.mark.parametrize("command", [TEXT, MARKDOWN])
@pytest.mark.parametrize(
    "arguments",
    [
        lambda word: {"q": "x" * 300 + word},
        lambda word: {"q": "x" * 5000 + word + "y" * 5000},
        lambda word: {f"key{n}": n for n in range(100)} | {"last": word},
        lambda word: {"a": word[0] + "x" * 900, "b": "y" * 900 + word},
    ],
)
def test_the_part_that_differs_is_shown(compare, command, arguments):
    base, new = (call("search", arguments(word)) for word in ("OLD", "NEW"))
    text = compare([trace("a", base)], [trace("a", new, SHELL)], command=command).out
    assert ("OLD" in text, "NEW" in text) == (True, True)


def test_a_lost_approval_is_a_change(compare):
    base = [trace("a", PAY, approvals=[{"tool": "pay"}])]
    text = compare(base, [trace("a", PAY)], command=MARKDOWN, approvals={"tools": ["pay"]}).out
    assert "- pay() [approved]\n+ pay() [no approval]\n" in text


def test_fixed_findings_are_listed(compare):
    base, new = [trace("a", SHELL, SHELL, SEARCH)], [trace("a", SEARCH)]
    (fixed,) = compare(base, new).summary["baseline"]["fixed_findings"]
    assert (fixed["id"], fixed["code"], fixed["tool"], fixed["count"]) == (
        "a",
        "tool_not_allowed",
        "shell",
        2,
    )
    assert "Fixed: 2 tool_not_allowed (shell) in id a." in compare(base, new, command=TEXT).out


def test_a_missing_trace_is_counted_apart_from_those_checked(compare):
    base, new = ids(0, of=3), ids(0, of=2)
    assert [compare(base, new).summary[key] for key in ("total", "failed", "absent")] == [2, 1, 1]
    assert "(native): 0 failed. 1 more trace failed by being missing" in compare(base, new, command=TEXT).out


@pytest.mark.parametrize(("before", "now"), [(0, 20), (20, 20), (20, 0)])
def test_a_warning_is_never_new_known_or_fixed(compare, before, now):
    base, new = ids(before, hit=[PAY]), ids(now, hit=[PAY])
    result = compare(base, new, rules=WARN, regression={"noisy": ["no-pay", "rule_violated"]})
    assert (outcome(result), counts(result)) == ((0, []), (0, 0, 0, 0))
    assert (result.summary["baseline"]["baseline_warnings"], result.summary["warnings"]) == (before, now)


def test_a_call_with_a_warning_still_counts_as_work(compare):
    assert outcome(compare([trace("a", PAY)], [trace("a")], rules=WARN)) == (1, [("a", "agent_went_idle")])


def test_fixtures_that_miss_their_expect_on_both_sides_are_named(compare):
    def fixtures(**made):
        return [trace(name, each, expect={"must_call": ["pay"]}) for name, each in made.items()]

    base = fixtures(never=SEARCH, lost=PAY, mended=SEARCH, steady=PAY) + ids(1, of=1)
    new = fixtures(never=SEARCH, lost=SEARCH, mended=PAY, steady=PAY) + ids(1, of=1)
    (note,) = compare(base, new).summary["notes"]
    assert note.startswith("1 of 5 fixtures misses its `expect` on both sides")
    assert ": never." in note


def test_a_report_can_ask_for_every_comparison_and_command(compare):
    compare([trace("a", SHELL, trial=3)], [trace("a", SHELL)])
    options = RunOptions(["new.jsonl"], "policy.json", baseline="base.jsonl")
    detail, shown = Detail(steps="with_findings", commands=True, all_comparisons=True), []
    run(RunPlan(Gate.load("policy.json"), options, detail), shown.append)
    (known,) = shown
    assert (known.passed, known.baseline_trial, len(known.baseline_steps)) == (True, 3, 1)
    assert known.rerun.startswith("replaygate explain new.jsonl --id a ")
