import re

import pytest

from tests.report.page.reading import AGAINST_BASELINE, chosen_finding, is_in_view, row, title

pytestmark = pytest.mark.slow

PHONE = {"width": 390, "height": 760}
# A row of the list has a fixed height, and shortens its names; the pane gives them whole.
CUT_OFF = """() => [...document.querySelectorAll("main :not(.row *, .unseen, option, select, rect)")]
  .filter((node) => node.checkVisibility() && node.clientWidth > 0)
  .filter((node) => node.scrollWidth > node.clientWidth + 1
    || node.getBoundingClientRect().right > innerWidth)
  .map((node) => node.outerHTML.slice(0, 80))"""


def is_dark(page):
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    return int(re.search(r"\d+", colour)[0]) < 128


def test_the_theme_follows_the_system_until_one_is_chosen_and_is_then_kept(page):
    assert not is_dark(page)
    page.emulate_media(color_scheme="dark")
    assert is_dark(page)
    page.click("#theme")
    assert not is_dark(page)
    page.reload()
    assert not is_dark(page)


def test_nothing_is_cut_on_a_phone(check, tab):
    tab.set_viewport_size(PHONE)
    page = check(*AGAINST_BASELINE, fragment="#id=113")
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    assert page.is_visible("#noise td >> nth=3")
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_phone_opens_at_the_finding_with_the_outcome_in_view(check, tab):
    tab.set_viewport_size(PHONE)
    page = check("now.jsonl")
    assert is_in_view(chosen_finding(page))
    assert is_in_view(page.locator("#bar", has_text="FAILED"))
    page.click("#to-list")
    row(page, "25 (trial 1)").click()
    assert (title(page), is_in_view(chosen_finding(page))) == ("25 (trial 1)", True)
    page.click("#to-summary")
    assert is_in_view(page.locator("h1"))
