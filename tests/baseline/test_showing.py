from pathlib import Path

import pytest

from replaygate.output.reports import detail_for
from replaygate.report.registry import FORMATS
from tests.baseline.rows import DROP, NOISY, SEARCH, SHELL, ids, trace, trials
from tests.support import call


def search(query, **rest):
    return call("search", {**rest, "q": query})


def squeezed(result):
    return [" ".join(line.split()) for line in result.out.splitlines()]


def text(compare, base, new, **sections):
    return squeezed(compare(base, new, command=["check"], **sections))


def test_what_changed_comes_before_the_findings(compare):
    base = [trace("a", search("same"), search("old"), call("pay"))]
    assert text(compare, base, [trace("a", search("same"), search("new"), SHELL)])[:7] == [
        "FAIL a new.jsonl:1",
        "baseline this run",
        '1 search(q="same") = 1 search(q="same")',
        '2 search(q="old") ~ 2 search(q="new")',
        "3 pay() -",
        "+ 3 shell()",
        "tool_not_allowed:shell at call 3 (shell)",
    ]


def test_idle_and_missing_traces_show_what_was_lost(compare):
    lines = text(compare, [trace("a", search("x")), trace("b", search("y"))], [trace("a")])
    assert lines[2:4] == ["(no call)", '1 search(q="x") -']
    assert lines[lines.index("FAIL b base.jsonl:2") + 2 :][:2] == ["(missing)", '1 search(q="y") -']


def test_a_long_trace_keeps_its_failing_call_in_view(compare):
    base, new = ([search(f"{word}{n}") for n in range(300)] for word in ("old", "new"))
    lines = text(compare, [trace("a", *base)], [trace("a", *new, SHELL)])
    assert "+ 301 shell()" in lines
    assert "… 281 calls not shown" in lines


def test_the_changed_argument_of_a_long_call_is_not_cut_off(compare):
    base, new = (
        [trace("a", search(query, padding="x" * 400), *rest)] for query, *rest in (["old"], ["new", DROP])
    )
    assert 'search(q="old"' in text(compare, base, new)[2]


def test_the_baseline_trial_shown_is_one_without_the_failure(compare):
    assert text(compare, trials("a", 1), trials("a", 10), regression=NOISY)[2:4] == [
        "1 search() -",
        "+ 1 shell()",
    ]


def test_the_baselines_text_is_masked_and_inert(compare):
    password = "Zk8" + "pQ2vX9mL4rT7"
    base = [trace("a", search(f"\x1b[2J##[error] https://u:{password}@example.com"))]
    for command in (["check"], ["explain"]):
        out = compare(base, [trace("a", SHELL)], command=command).out
        assert "search(q=" in out
        assert not any(part in out for part in ("\x1b", "##[", password[:6], password[-6:]))


@pytest.mark.parametrize("name", FORMATS)
def test_a_report_does_not_depend_on_the_others(compare, name, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    base, new = ids(2), [trace("id0", SHELL, DROP), *ids(2)[1:3], trace("id3"), *ids(0)[5:]]
    alone = compare(base, new, command=["check", "--format", name])
    every = [word for each in FORMATS for word in ("--report", f"{each}={each}.out")]
    assert alone.status == compare(base, new, *every, "--jobs", "2").status == 1
    assert Path(f"{name}.out").read_text() == alone.out


def test_only_a_comparison_for_a_person_pays_for_steps():
    assert detail_for("text", []).steps == detail_for("jsonl", [], "base.jsonl").steps == "never"


def explain(compare, base, new, *options):
    result = compare(base, new, *options, command=["explain"])
    heads = [line for line in squeezed(result) if line.startswith(("BASELINE ", "PASS ", "FAIL "))]
    return result.status, heads


def test_explain_shows_a_trace_both_ways(compare):
    base, new = [trace("a", SHELL), trace("b", SEARCH)], [trace("c", SEARCH), trace("a", SEARCH)]
    assert explain(compare, base, new, "--id", "a") == (0, ["BASELINE a base.jsonl:1", "PASS a new.jsonl:2"])
    assert explain(compare, base, new, "--id", "b") == (1, ["BASELINE b base.jsonl:2", "FAIL b base.jsonl:2"])
    assert explain(compare, base, new, "--id", "c") == (0, ["PASS c new.jsonl:1"])
    assert explain(compare, base, new, "--id", "d") == (2, [])
    assert explain(compare, base, new, "--id", "a", "--trial", "4") == (2, [])


def test_explain_shows_the_baselines_own_findings(compare):
    lines = squeezed(compare([trace("a", SHELL, DROP)], [trace("a", SHELL)], command=["explain"]))
    assert "tool_not_allowed:drop at call 2 (drop) [known]" in lines
    assert "Findings against the baseline base.jsonl: 0 new, 1 known, 1 fixed, 0 tolerated." in lines


def test_explain_pairs_trials_by_number(compare):
    assert explain(compare, trials("a", 0), trials("a", 0), "--id", "a", "--trial", "2")[1] == [
        "BASELINE a (trial 2) base.jsonl:3",
        "PASS a (trial 2) new.jsonl:3",
    ]
