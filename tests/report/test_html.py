import json
import re
import shutil

import pytest

from replaygate.model.verdict import Evidence, Step
from replaygate.report.formats import html
from tests.report.samples import MARKUP, call_step, compared, failing, filled_with, finding, report, verdict


@pytest.fixture(scope="module")
def tab():
    """One for all the tests, as each new one starts a process."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report. The page must log nothing, and ask for nothing but itself."""
    path = tmp_path / "report.html"
    complaints, requests = [], set()
    listeners = {
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error),
        "request": lambda request: requests.add(request.url.partition("#")[0]),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.emulate_media(color_scheme="light")

    def opened(verdicts, **fields):
        path.write_text(report("html", verdicts, **fields), encoding="utf-8")
        tab.goto(path.as_uri())
        return tab

    yield opened
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (complaints, requests) == ([], {path.as_uri()})


@pytest.fixture
def page(show):
    verdicts, fields = compared()
    return show(verdicts, **fields)


def listed(page):
    return page.locator(".row b").all_inner_texts()


def title(page):
    return page.inner_text("#trace h2")


def test_the_content_policy_allows_only_the_pages_own_script_and_style():
    policy = re.search('Content-Security-Policy" content="(.*?)"', report("html", []))[1]
    assert re.match(r"default-src 'none'; script-src 'sha256-\S+'; style-src 'sha256-\S+';", policy)


def test_a_long_conversation_keeps_the_steps_near_its_finding():
    steps = [call_step(number=number) for number in range(1, 1001)]
    text = report("html", [verdict(finding(call=500), steps=steps)])
    shown = json.loads(re.search('id="timeline-lines">\n1 (.*)', text)[1])["steps"]
    gap, other_gap = "494 steps left out", "495 steps left out"
    expected = [1, 2, 3, gap, 498, 499, 500, 501, 502, other_gap, 998, 999, 1000]
    assert [step.get("number", step["text"]) for step in shown] == expected


@pytest.mark.slow
class TestInChromium:
    def test_the_chart_has_the_baseline_beside_the_candidate(self, page):
        row = page.locator("#chart tr", has_text="forbidden_arg")
        assert row.locator("td").all_text_contents() == ["1", "3", "1"]
        before, now = (row.locator(f"rect.{kind}").get_attribute("width") for kind in ("before", "accepted"))
        assert (before, now) == ("25.0%", "75.0%")

    def test_the_argument_is_marked_with_its_policy_line_beside_it(self, page):
        argument, setting = page.locator(".offending"), page.locator(".step .setting")
        assert argument.locator("dd").inner_text() == '"prod"'
        assert setting.inner_text() == "policy.yaml:7\nforbidden_keys: [env]"
        box = argument.bounding_box()
        assert setting.bounding_box()["x"] > box["x"] + box["width"]
        assert page.inner_text(".changes del") == '- deploy(region="eu")'

    def test_a_noisy_entry_explains_itself(self, page):
        assert page.locator("#noise td").all_inner_texts() == ["3 of 40", "4 of 40", "0.375", "no regression"]
        page.click("#noise summary")
        assert "within chance" in page.inner_text("#noise")

    def test_filters_and_search(self, page):
        assert listed(page) == ["regressed", "vanished", "old-fault", "flaky", "excused"]
        page.click("#chart button[value=forbidden_arg]")
        assert listed(page) == ["regressed", "old-fault", "excused"]
        page.select_option("#status", "waived")
        assert (listed(page), title(page), page.inner_text("#count")) == (["excused"], "excused", "1 of 5")
        page.select_option("#status", "")
        page.fill("#search", "PROD old")
        assert listed(page) == ["old-fault"]
        page.fill("#search", "nowhere")
        assert page.inner_text("#trace") == "No trace matches."

    def test_the_keyboard_is_enough(self, page):
        def after(*keys):
            for key in keys:
                page.keyboard.press(key)
            return page.evaluate("document.activeElement.id"), title(page)

        assert after("Tab", "Enter", "ArrowDown") == ("list", "vanished")
        assert "not in the run" in page.inner_text("#trace")
        assert after("End", "k", "Enter") == ("trace", "flaky")
        assert after("Escape", "Home") == ("list", "regressed")
        assert after("/", *"flak") == ("search", "flaky")
        assert after("Enter") == ("list", "flaky")

    def test_the_address_remembers_the_trace(self, page):
        page.click(".row:has-text('excused')")
        page.reload()
        assert title(page) == "excused"

    def test_light_and_dark(self, page):
        def is_dark():
            colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
            return int(re.search(r"\d+", colour)[0]) < 128

        assert not is_dark()
        page.emulate_media(color_scheme="dark")
        assert is_dark()
        page.click("#theme")
        assert not is_dark()

    def test_it_fits_a_phone(self, page):
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 380

    def test_evidence_is_marked_where_it_was_said(self, show):
        page = show([verdict(finding(evidence=[Evidence("A human gave it.", 0)]))])
        assert page.inner_text(".cited .text") == "Deploy it."

    def test_markup_stays_text(self, show):
        found, fields = filled_with(MARKUP)
        page = show([found], **fields)
        assert page.locator("img, a").count() == 0
        for part in (".errors", ".row", "#trace h2", ".user .text", ".offending dd", ".setting", ".rerun"):
            assert "</script><img src=x>" in page.inner_text(part)

    def test_a_clean_run_has_no_list(self, show):
        page = show([verdict()])
        assert page.title().startswith("PASSED")
        assert page.is_hidden("#browser")

    def test_ten_thousand_failures_draw_only_what_is_in_view(self, show):
        verdicts = failing(10_000)
        verdicts[7777].steps = [Step("user", "A needle."), call_step()]
        page = show(verdicts)
        assert page.inner_text("#count") == "10,000 of 10,000"
        page.press("#list", "End")
        assert (title(page), listed(page)[-1], page.locator(".step").count()) == ("t9999", "t9999", 2)
        assert len(listed(page)) < 50
        page.fill("#search", "needle")
        assert listed(page) == ["t7777"]

    def test_it_says_what_it_left_out(self, show, monkeypatch):
        monkeypatch.setattr(html, "MAX_TRACES", 3)
        monkeypatch.setattr(html, "MAX_TIMELINE_BYTES", 300)
        page = show(failing(5))
        assert "2 failing traces" in page.inner_text(".left-out")
        assert "without their conversation, for size: 2 traces" in page.inner_text(".left-out")
        page.press("#list", "End")
        assert "policy.yaml:7" in page.inner_text("#trace")
        assert "Left out for size" in page.inner_text("#trace")
