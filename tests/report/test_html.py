"""What needs no browser. The tests in page/ open the report in Chromium."""

import json
import re
from importlib.resources import files

from replaygate.model.verdict import Evidence, Step
from replaygate.report.formats import html
from tests.report.samples import call_step, finding, report, verdict


def steps_in(text, number=1):
    return json.loads(re.search(f"^{number} (.*)", text, re.MULTILINE)[1])["steps"]


def test_the_content_policy_allows_only_the_pages_own_script_and_style():
    policy = re.search('Content-Security-Policy" content="(.*?)"', report("html", []))[1]
    assert re.match(r"default-src 'none'; script-src( 'sha256-\S+'){2}; style-src 'sha256-\S+';", policy)


def test_a_long_conversation_keeps_the_steps_near_its_finding():
    steps = [call_step(number=number) for number in range(1, 1001)]
    text = report("html", [verdict(finding(call=500), steps=steps)])
    shown = steps_in(text)
    gap, other_gap = "494 steps left out", "495 steps left out"
    expected = [1, 2, 3, gap, 498, 499, 500, 501, 502, other_gap, 998, 999, 1000]
    assert [step.get("number", step["text"]) for step in shown] == expected


def test_a_step_with_a_deciding_value_is_neither_left_out_nor_cut_short(monkeypatch):
    monkeypatch.setattr(html, "_UNABRIDGED_TRACES", 0)
    steps = [Step("call", "get", number, (), "x" * 500) for number in range(1, 1001)]
    evidence = [Evidence("It decided.", values=[("x", "1", 199)])]
    shown = steps_in(report("html", [verdict(finding(call=500, evidence=evidence), steps=steps)]))
    lengths = {step["number"]: len(step["result"]) for step in shown if "number" in step}
    assert (lengths[199], lengths[200]) == (120, 500)


def test_every_script_and_style_is_in_the_page():
    text, folder = report("html", []), files("replaygate.report.formats.page")
    assets = [*(folder / "scripts").iterdir(), *(folder / "styles").iterdir()]
    assert [each.name for each in assets if each.read_text(encoding="utf-8") not in text] == []
