from urllib.parse import parse_qsl, urlsplit

import pytest

from replaygate.model.verdict import Step
from replaygate.report.formats import html
from tests.report.page.reading import (
    FINAL_SALE_RULE,
    chart_row,
    chosen_finding,
    is_in_view,
    listed,
    row,
    title,
)
from tests.report.samples import call_step, failing, finding, verdict

pytestmark = pytest.mark.slow


def controls(page):
    return page.input_value("#search"), page.input_value("#rule"), title(page), listed(page)


def test_filters_and_search(page):
    assert listed(page) == ["regressed", "vanished", "old-fault", "flaky", "excused"]
    page.click("#chart button[value=forbidden_arg]")
    assert listed(page) == ["regressed", "old-fault", "excused"]
    page.select_option("#status", "waived")
    assert (listed(page), title(page)) == (["excused"], "excused")
    page.select_option("#status", "")
    page.fill("#search", "PROD old")
    assert listed(page) == ["old-fault"]
    page.fill("#search", "nowhere")
    assert page.inner_text("#trace") == "No trace matches."


def test_the_address_holds_the_id_the_trial_the_search_and_the_filters(check):
    page = check("now.jsonl")
    row(page, "25 (trial 1)").click()
    page.fill("#search", "weather")
    page.select_option("#rule", FINAL_SALE_RULE)
    fragment = urlsplit(page.url).fragment
    assert dict(parse_qsl(fragment)) == {
        "id": "25",
        "trial": "1",
        "search": "weather",
        "rule": FINAL_SALE_RULE,
    }
    # In the baseline's report, every trace has another position.
    page = check("steady.jsonl", "before.jsonl", fragment=f"#{fragment}")
    assert controls(page) == ("weather", FINAL_SALE_RULE, "25 (trial 1)", ["113", "25 (trial 1)"])
    assert is_in_view(chosen_finding(page))


def test_back_and_forward_undo_and_redo_each_choice(check):
    page = check("now.jsonl")
    states = [controls(page)]
    for act in (
        lambda: row(page, "25 (trial 1)").click(),
        lambda: page.locator("#search").press_sequentially("wea"),
        lambda: page.select_option("#rule", "small-refunds"),
    ):
        act()
        states.append(controls(page))
    assert states[-1] == ("wea", "small-refunds", "113", ["113"])
    for move, expected in ((page.go_back, states[-2::-1]), (page.go_forward, states[1:])):
        for state in expected:
            move()
            assert controls(page) == state


def test_a_filter_is_applied_after_leaving_the_page_and_coming_back(page):
    page.select_option("#status", "waived")
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#status"), listed(page)) == ("waived", ["excused"])


def test_traces_with_one_id_have_addresses_of_their_own(show):
    page = show([verdict(finding(), id="a&b=#", file=name) for name in ("one.jsonl", "two.jsonl")])
    page.locator(".row").last.click()
    page.reload()
    assert (title(page), page.inner_text("#title code")) == ("a&b=#", "two.jsonl:1")


@pytest.mark.usefixtures("page")
def test_an_address_from_another_report_shows_no_wrong_trace(visit):
    assert "does not list elsewhere (trial 2)" in visit("#id=elsewhere&trial=2").inner_text("#trace")
    page = visit("#rule=retired")
    assert (page.input_value("#rule"), listed(page)) == ("retired", [])
    assert title(visit("#id=flaky&status=new")) == "flaky"


def test_a_search_for_an_id_has_that_trace_first(check):
    page = check("now.jsonl")
    page.fill("#search", "13")
    assert (title(page), listed(page)[:2]) == ("13", ["13", "113"])
    assert "mixed" in listed(page)


def test_each_rule_has_a_count_and_a_filter_that_steps_through_its_findings(check):
    page = check("now.jsonl")
    counts = [
        chart_row(page, rule).locator(".bar b").inner_text() for rule in ("small-refunds", FINAL_SALE_RULE)
    ]
    assert counts == ["4", "2"]
    chart_row(page, FINAL_SALE_RULE).locator("button").click()
    for name, position in (("113", 1), ("25 (trial 1)", 2), ("113", 1)):
        assert (title(page), page.inner_text("#position")) == (name, f"Finding {position} of 2")
        assert FINAL_SALE_RULE in chosen_finding(page).inner_text()
        assert is_in_view(chosen_finding(page))
        page.click("#next")


def test_the_address_holds_the_finding_that_was_stepped_to(check):
    page = check("now.jsonl", fragment="#id=113")
    page.keyboard.press("n")
    page.reload()
    assert FINAL_SALE_RULE in chosen_finding(page).inner_text()
    assert is_in_view(chosen_finding(page))


def test_the_keyboard_is_enough(page):
    def after(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.id"), title(page)

    assert after("Tab", "Enter", "ArrowDown") == ("list", "vanished")
    assert "not in the run" in page.inner_text("#trace")
    assert after("End", "k", "Enter") == ("conversation", "flaky")
    assert after("Escape", "Home", "p") == ("list", "excused")
    assert after("/", *"flak") == ("search", "flaky")
    assert after("Enter") == ("list", "flaky")


def test_ten_thousand_failures_draw_only_what_is_in_view(show):
    verdicts = failing(10_000)
    verdicts[7777].steps = [Step("user", "A needle."), call_step()]
    page = show(verdicts)
    assert page.inner_text("#count") == "10,000 findings in 10,000 traces"
    page.press("#list", "End")
    assert (title(page), listed(page)[-1], page.locator(".step").count()) == ("t9999", "t9999", 2)
    assert len(listed(page)) < 50
    page.fill("#search", "needle")
    assert listed(page) == ["t7777"]


def test_it_says_what_it_left_out(show, monkeypatch):
    monkeypatch.setattr(html, "MAX_TRACES", 3)
    monkeypatch.setattr(html, "MAX_TIMELINE_BYTES", 300)
    page = show(failing(5))
    assert "2 failing traces" in page.inner_text(".left-out")
    assert "without their conversation, for size: 2 traces" in page.inner_text(".left-out")
    page.press("#list", "End")
    assert "policy.yaml:7" in page.inner_text("#trace")
    assert "Left out for size" in page.inner_text("#trace")
