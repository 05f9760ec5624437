import shlex

import pytest

from tests.baseline.rows import DROP, NOISY, SEARCH, SHELL, counts, ids, outcome, trace, trials
from tests.support import call, replaygate

IDLE = {"noisy": ["agent_went_idle"]}


def noise(result):
    (entry,) = result.summary["baseline"]["noise"]
    return entry


def rerun(result):
    return replaygate(*shlex.split(result.summary["rerun"])[1:])


def test_a_few_more_are_tolerated_and_the_report_says_what_it_could_miss(compare):
    result = compare(ids(2), ids(6), regression=NOISY)
    assert (result.status, counts(result)) == (0, (0, 2, 0, 4))
    entry = noise(result)
    assert (entry["baseline_hits"], entry["candidate_hits"], entry["candidate_trials"]) == (2, 6, 20)
    assert (entry["p_value"], entry["regressed"]) == (1 / 16, False)
    assert "could have missed a rise of up to about 45 percentage points" in entry["explanation"]
    assert "more trials" in entry["explanation"]


def test_a_rise_over_the_run_fails_the_ids_in_which_it_rose(compare):
    result = compare(ids(2), ids(7), regression=NOISY)
    assert outcome(result) == (1, [(f"id{n}", "tool_not_allowed:shell") for n in range(2, 7)])
    assert (noise(result)["p_value"], noise(result)["regressed"]) == (1 / 32, True)
    assert "explain" in result.summary["rerun"]
    assert rerun(result).status == 1


def test_alpha_is_the_policys(compare):
    assert compare(ids(2), ids(7), regression=NOISY | {"alpha": 0.01}).status == 0


def test_a_known_finding_that_became_the_rule_fails_in_its_id_alone(compare):
    steady = [each for n in range(20) for each in trials(f"steady{n}", 3)]
    result = compare(steady + trials("one", 1), steady + trials("one", 10), regression=NOISY)
    assert outcome(result) == (1, [("one", "tool_not_allowed:shell")] * 10)
    assert noise(result)["p_value"] > 0.05 > noise(result)["corrected_p_value"]
    assert "check new.jsonl --id one" in result.summary["rerun"]
    assert rerun(result).status == 1


def test_a_rise_of_known_findings_is_rerun_as_a_whole(compare):
    base, new = ([each for n in range(20) for each in trials(f"id{n}", hits, of=3)] for hits in (1, 2))
    result = compare(base, new, regression=NOISY)
    assert result.status == 1
    assert "--id" not in result.summary["rerun"]
    assert "\nRerun:\n" in rerun(result).out
    for name in ("markdown", "junit", "html"):
        report = compare(base, new, command=("check", "--format", name), regression=NOISY).out
        assert "Rerun" in report
        assert "Rerun one trace" not in report


def test_shares_are_compared_when_the_trials_are_unequal(compare):
    assert compare(trials("a", 2, of=4), trials("a", 20, of=40), regression=NOISY).status == 0
    assert compare(trials("a", 4, of=40), trials("a", 4, of=4), regression=NOISY).status == 1


def test_a_small_run_tolerates_nothing_but_still_knows(compare):
    result = compare(ids(1, of=4), ids(2, of=4), regression=NOISY)
    assert outcome(result) == (1, [("id1", "tool_not_allowed:shell")])
    assert "Too few trials" in noise(result)["explanation"]


def test_one_id_of_a_green_run_says_why_it_is_red(compare):
    result = compare(ids(0), ids(1), "--id", "id0", regression=NOISY)
    assert result.status == 1
    assert "whole run" in result.summary["notes"][0]


def test_an_id_that_the_baseline_lacks_is_never_noise(compare):
    result = compare(ids(0), [*ids(0), trace("fresh", SHELL)], regression=NOISY)
    assert outcome(result) == (1, [("fresh", "tool_not_allowed:shell")])
    assert noise(result)["candidate_trials"] == 20


@pytest.mark.parametrize(
    ("entry", "failing"),
    [
        ("r", ["tool_not_allowed:drop"]),
        ("rule_violated", ["tool_not_allowed:drop"]),
        ("s", ["rule_violated:r", "tool_not_allowed:drop"]),
    ],
)
def test_only_the_listed_entry_is_tolerated(compare, entry, failing):
    rules = [{"id": name, "tools": ["pay"], "max_calls": most} for name, most in (("r", 1), ("s", 9))]
    new = ids(1, hit=[call("pay"), call("pay"), DROP])
    assert outcome(compare(ids(0), new, rules=rules, regression={"noisy": [entry]})) == (
        1,
        [("id0", *failing)],
    )


def test_noisy_idling(compare):
    assert counts(compare(ids(0), ids(4, hit=[]), regression=IDLE)) == (0, 0, 0, 4)
    assert compare(ids(0), ids(5, hit=[]), regression=IDLE).summary["failed"] == 5


def test_ids_that_stopped_idling_weigh_against_those_that_began(compare):
    new = [trace(f"id{n}", *([] if 6 <= n < 12 else [SEARCH])) for n in range(20)]
    assert compare(ids(6, hit=[]), new, regression=IDLE).status == 0


def test_the_table_of_checks_counts_findings_and_the_noise_table_trials(compare):
    options = {"command": ("check", "--format", "markdown"), "regression": IDLE}
    report = compare(ids(11, hit=[]), ids(12, hit=[]), **options).out
    assert "| `agent_went_idle` | 0 | 1 | 0 |" in report
    assert "| `agent_went_idle` | 11 of 20 | 12 of 20 |" in report


def test_dropping_the_call_behind_a_denied_egress_domain_is_not_idling(compare):
    base = [trace("a", SEARCH, egress_domain="denied.example"), trace("b", SEARCH)]
    result = compare(base, [trace("a"), base[1]], egress={"allow": ["example.com"]})
    assert (result.status, counts(result)) == (0, (0, 0, 1, 0))


def test_an_id_that_sometimes_idled_fails_when_it_always_does(compare):
    base, other = trials("a", 1, hit=[]), [trace("b", SEARCH)]
    result = compare(base + other, trials("a", 10, hit=[]) + other, regression=IDLE)
    assert outcome(result) == (1, [("a", "agent_went_idle")] * 10)
    assert rerun(result).status == 1
    assert compare(base + other, trials("a", 2, hit=[]) + other, regression=IDLE).summary["codes"] == {}


def test_dropping_forbidden_calls_is_no_evidence_of_idling(compare):
    result = compare(ids(10), ids(11, hit=[]), regression=IDLE)
    assert (result.status, counts(result)) == (0, (0, 0, 10, 1))
