import re

import pytest

from tests.report.page.reading import AGAINST_BASELINE, chart_row, is_in_view, listed, row
from tests.report.page.shop import POLICY
from tests.report.samples import finding, verdict
from tests.support import write_policy

pytestmark = pytest.mark.slow

CLICK_EACH_COUNT = """() => [...document.querySelectorAll("button[data-filter]:enabled")].map((each) => {
  each.click();
  const figure = each.querySelector("b") ?? each.closest("tr").querySelector("td:nth-child(3) b");
  return [each.value, [figure, document.getElementById("count")].map((node) => parseInt(node.textContent))];
})"""


def test_the_chart_has_the_baseline_beside_this_run(page):
    line = chart_row(page, "forbidden_arg")
    assert line.locator("td").all_text_contents() == ["1", "3", "1"]
    before, now = (line.locator(f"rect.{kind}").get_attribute("width") for kind in ("before", "accepted"))
    assert (before, now) == ("25.0%", "75.0%")


def test_each_count_in_the_summary_is_the_count_of_the_list_that_it_opens(check):
    page = check(*AGAINST_BASELINE)
    counts = page.evaluate(CLICK_EACH_COUNT)
    assert {"agent_went_idle", "trace_missing", "small-refunds", "tolerated"} <= dict(counts).keys()
    assert [name for name, (figure, in_list) in counts if figure != in_list] == []


def test_idle_trials_and_idle_findings_each_have_their_unit(check):
    page = check(*AGAINST_BASELINE)
    page.click("#noise summary")
    noise = page.locator("#noise tr", has_text="agent_went_idle").locator("td").all_inner_texts()
    assert noise[:2] == ["1 of 21 trials", "2 of 21 trials"]
    assert chart_row(page, "agent_went_idle").locator("td").all_text_contents() == ["n/a", "1", "0"]
    assert "Findings now" in page.text_content("#chart")
    chart_row(page, "agent_went_idle").locator("button").click()
    assert (page.inner_text("#count"), listed(page)) == ("1 finding in 1 trace", ["quiet"])


def test_a_missing_trace_is_not_counted_among_those_checked(check):
    headline = check(*AGAINST_BASELINE).inner_text("#headline")
    assert re.match(r"21 traces .* checked.*: 0 failed\. 1 .*missing", headline)


def test_fixed_findings_are_listed(check):
    page = check(*AGAINST_BASELINE)
    page.get_by_role("button", name="2 fixed findings").click()
    (fixed,) = page.locator("#fixed tbody tr").all()
    assert fixed.locator("th, td").all_inner_texts() == ["mended", "small-refunds", "refund", "2"]
    assert is_in_view(fixed)


def test_a_row_shows_all_its_statuses_and_each_is_explained(check):
    page = check(*AGAINST_BASELINE)
    assert row(page, "mixed").locator(".badge").all_inner_texts() == ["2 known", "1 tolerated"]
    meanings = {status: page.inner_text(f"[data-status={status}] dd") for status in ("known", "tolerated")}
    assert "baseline has it too" in meanings["known"]
    assert "noisy" in meanings["tolerated"]
    row(page, "mixed").click()
    assert "Passes the gate" in page.inner_text("#title")
    assert set(page.locator(".meaning").all_inner_texts()) == {f"Passes {each}" for each in meanings.values()}


def test_a_warning_is_counted_and_explained_and_does_not_fail(check, tmp_path):
    write_policy(tmp_path / "policy.json", rules=[POLICY["rules"][1] | {"severity": "warn"}])
    page = check("now.jsonl")
    assert page.title().startswith("PASSED")
    page.get_by_role("button", name="4 warnings").click()
    assert page.inner_text("#count") == "4 findings in 3 traces"
    assert "severity: warn" in page.inner_text(".finding.warning .meaning")


def test_findings_past_the_limit_of_a_trace_still_count(show):
    late = finding("rule_violated", rule="late", status="known")
    page = show([verdict(*[finding()] * 120, late)], rules={"late": 1})
    assert page.locator(".row .badge").all_inner_texts() == ["120 new", "1 known"]
    chart_row(page, "late").locator("button").click()
    assert page.inner_text("#count") == "1 finding in 1 trace"
    assert "Not listed: 21 more findings" in page.inner_text("#trace")


def test_a_noisy_entry_explains_itself(page):
    page.click("#noise summary")
    cells = page.locator("#noise td").all_inner_texts()
    assert cells == ["3 of 40 trials", "4 of 40 trials", "0.375", "That is within chance."]


def test_a_green_report_names_its_files_its_policy_and_its_checks(check):
    page = check("steady.jsonl")
    assert page.title().startswith("PASSED")
    assert page.is_hidden("#browser")
    checked = page.inner_text("#checked")
    assert [
        each for each in ("steady.jsonl", "policy.json", "approvals", "small-refunds") if each not in checked
    ] == []
    assert "egress" not in checked
