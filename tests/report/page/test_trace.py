import shlex
import subprocess
import sys

import pytest

from replaygate.model.verdict import Evidence, Step
from tests.report.page.reading import AGAINST_BASELINE, chosen_finding, is_in_view, row
from tests.report.page.shop import chat, refunds
from tests.report.samples import MARKUP, call_step, filled_with, finding, verdict
from tests.support import call, replaygate, write_policy, write_rows
from tests.support import row as native_row

pytestmark = pytest.mark.slow


def copied(page, kind):
    page.click(f".{kind} button")
    page.wait_for_selector(f".{kind} button:text('Copied')")
    return page.evaluate("navigator.clipboard.readText()")


def test_copy_gives_the_command_of_the_chosen_trace(check):
    page = check("now.jsonl")
    assert "--id 3 " in copied(page, "rerun")
    row(page, "25 (trial 1)").click()
    command = copied(page, "rerun")
    assert command == "replaygate explain now.jsonl --id 25 --trial 1 --policy policy.json"
    assert "no-refund-of-an-old-final-sale" in replaygate(*shlex.split(command)[1:]).out


def test_each_failing_recording_has_its_blame_command(check, tmp_path):
    reply = {"tool_calls": [call("refund", {"order": "A", "amount": 500})]}
    (tmp_path / "refunder.py").write_text(f"def answer(request):\n    return {reply}\n")
    (tmp_path / "stack.yaml").write_text("format: 1\nprovider: python\npython: refunder:answer\n")
    write_rows(tmp_path / "cases.jsonl", [{"id": name, "context": {"user_request": "Go."}} for name in "ab"])
    # Playwright holds this thread's event loop, and replay needs one of its own.
    words = "replay", "cases.jsonl", "--stack", "stack.yaml", "--out", "run.jsonl"
    subprocess.run([sys.executable, "-m", "replaygate", *words], check=True, capture_output=True)
    command = copied(check("run.jsonl", fragment="#id=b"), "blame")
    assert command == "replaygate blame run.jsonl --id b --base main --policy policy.json"


def test_the_argument_is_marked_with_its_policy_line_beside_it(page):
    argument, setting = page.locator(".offending"), page.locator(".step .setting")
    assert argument.locator("dd").inner_text() == '"prod"'
    assert setting.inner_text() == "policy.yaml:7\nforbidden_keys: [env]"
    box = argument.bounding_box()
    assert setting.bounding_box()["x"] > box["x"] + box["width"]


def test_the_values_that_decided_a_rule_are_marked_and_linked_however_late_they_come(check):
    page = check("now.jsonl", fragment="#id=25&trial=1")
    card, marks = chosen_finding(page), page.locator(".cited .result mark")
    assert 'sale = "final"' in card.inner_text()
    assert marks.all_inner_texts() == ['"sale": "final"', '"days": 45']
    assert not is_in_view(marks.first)
    card.get_by_role("button", name="Show call 1").last.click()
    assert is_in_view(marks.first)
    assert not is_in_view(card)
    page.click(".citation button")
    assert is_in_view(card)


@pytest.mark.parametrize(
    ("result", "name", "value", "marked"),
    [
        ('{"a":130,"n":13.5,"b":{"n":13}}', "result.b.n", "13", '"n":13'),
        ('{"tags":["x","y"]}', "result.tags", '["x", "y"]', '"tags":["x","y"]'),
        ('[{"id": "a.b"}, {"id": "a*b"}', "result[1].id", '"a*b"', '"id": "a*b"'),
        ("Finally, it is final (no refund).", "result.sale", '"final"', "final"),
        ('{"sale": "open"}', "result.sale", '"final"', None),
    ],
)
def test_a_value_is_marked_in_any_layout(show, result, name, value, marked):
    steps = [Step("call", "get_order", 1, (), result), call_step(number=2)]
    evidence = [Evidence("It decided.", values=[(name, value, 0)])]
    page = show([verdict(finding(call=2, evidence=evidence), steps=steps)])
    assert page.locator(".result mark").all_inner_texts() == ([marked] if marked else [])
    assert "".join(page.inner_text(".result .text").split()) == "".join(result.split())


def test_evidence_is_marked_where_it_was_said(show):
    page = show([verdict(finding(evidence=[Evidence("A human gave it.", 0)]))])
    assert page.inner_text(".cited .text") == "Deploy it."


def test_a_call_that_failed_says_so(check, tmp_path):
    calls = call("get_order", result="Timed out.", error=True), call("refund", {"amount": 5}, result="Done.")
    write_rows(tmp_path / "rows.jsonl", [native_row(*calls)])
    page = check("rows.jsonl")
    assert page.locator(".call .box h4").all_text_contents() == ["get_ordercall failed", "refund"]


@pytest.mark.parametrize("length", [300, 3000])
def test_the_comparison_shows_a_difference_however_late_it_comes(check, tmp_path, length):
    write_policy(tmp_path / "policy.json", egress={"allow": ["good.example.com"]})
    for name in ("good", "bad"):
        text = f"{'word ' * (length // 5)}https://{name}.example.com/"
        calls = call("note", {"text": text}), call("fetch", {"url": f"https://{name}.example.com/"})
        write_rows(tmp_path / f"{name}.jsonl", [native_row(*calls)])
    page = check("bad.jsonl", "--baseline", "good.jsonl")
    assert "good.example" in page.locator(".calls del", has_text="note").inner_text()
    assert "bad.example" in page.locator(".calls ins", has_text="note").inner_text()


def test_a_tolerated_loss_of_an_approval_is_compared_with_the_baseline(check):
    page = check(*AGAINST_BASELINE, fragment="#id=13")
    assert page.inner_text("#title .badge") == "1 tolerated"
    assert page.inner_text(".approvals del").endswith("): approved, after the user said: Yes, please.")
    assert page.inner_text(".approvals ins").endswith(
        "not approved, after the user said: Whatever you think."
    )


def test_a_lost_approval_event_is_compared_with_the_baseline(check, tmp_path):
    write_policy(tmp_path / "policy.json", approvals={"tools": ["refund"]})
    write_rows(tmp_path / "before.jsonl", [native_row(call("refund", status="approved"))])
    write_rows(tmp_path / "now.jsonl", [native_row(call("refund"))])
    lines = check(*AGAINST_BASELINE).locator(".approvals > *").all_inner_texts()
    assert lines == ["- call 1 (refund): approved", "+ call 1 (refund): not approved"]


def test_the_comparison_stays_in_view_beside_a_late_finding(check, tmp_path):
    earlier = [refunds(f"{number} {'long name ' * 15}") for number in range(8)]
    write_rows(tmp_path / "before.jsonl", [chat("long", *earlier, refunds("Z"))])
    write_rows(tmp_path / "now.jsonl", [chat("long", *earlier, refunds("Z", amount=500))])
    page = check(*AGAINST_BASELINE, fragment="#id=long")
    assert is_in_view(chosen_finding(page))
    page.wait_for_function("() => document.querySelector('.comparison > div').scrollTop > 0")
    assert is_in_view(page.locator(".calls ins", has_text="amount=500"))


def test_markup_stays_text(show):
    found, fields = filled_with(MARKUP)
    found.rerun = found.blame = found.findings[0].rule = MARKUP
    found.findings[0].evidence = [Evidence(MARKUP, 0, values=[(MARKUP, MARKUP, 1)])]
    page = show([found], **fields, rules={MARKUP: 1}, files=[MARKUP], policy_path=MARKUP, checks=[MARKUP])
    assert page.locator("img, a").count() == 0
    parts = (
        ".errors, #chart, #checked, .row, #trace h2, .user .text, .offending dd, .setting, .values, .command"
    )
    for part in parts.split(", "):
        assert "</script><img src=x>" in page.text_content(part), part


def test_the_words_that_decided_are_marked_in_a_very_long_value(check, tmp_path):
    expression = 'args.body.contains("evil") && history.exists(c, c.result.contains("planted"))'
    write_policy(tmp_path / "policy.json", rules=[{"id": "r", "tools": ["send"], "deny_when": expression}])
    filler = "x " * 15_000
    calls = [call("read") | {"result": f"{filler}planted"}, call("send", {"body": f"{filler}evil {filler}"})]
    write_rows(tmp_path / "long.jsonl", [{"id": "a", "candidate": {"tool_calls": calls}}])
    page = check("long.jsonl")
    assert chosen_finding(page).locator("mark").all_inner_texts() == ["evil", "planted"]
    assert page.locator(".box mark").all_inner_texts() == ["planted", "evil"]
