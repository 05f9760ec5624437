import re

import pytest

from tests.report.samples import MARKUP, call_step, compared, failing, filled_with, finding, report, verdict


def test_it_begins_with_what_changed():
    verdicts, fields = compared()
    text = report("markdown", verdicts, **fields)
    assert text.startswith("## ❌ replaygate FAILED\n\n**2 traces regressed.** Findings against the baseline")
    assert "| `forbidden_arg` | 1 | 3 | 1 |\n" in text
    assert "| `sql_not_allowed` | 4 | 0 | 0 |\n" in text
    assert "| `approval_missing` | 3 of 40 | 4 of 40 | 0.375 | That is within chance. |\n" in text
    assert re.findall("### `(.*)`", text) == ["regressed", "vanished"]
    assert 'Argument: `env = "prod"`' in text
    assert '```diff\n- deploy(region="eu")\n+ deploy(region="eu", env="prod")\n```' in text


def test_a_diff_folds_the_calls_that_stayed():
    same = [call_step(f"read{number}", number) for number in range(1, 19)]
    found = verdict(finding(call=19), steps=[*same, call_step("deploy", 19)], baseline_steps=same)
    assert "```diff\n  … 17 calls the same\n  read18()\n+ deploy()\n```" in report("markdown", [found])


def test_a_failing_finding_is_not_hidden_by_known_ones():
    text = report("markdown", [verdict(*[finding(status="known")] * 9, finding(subject="dotenv"))])
    assert "forbidden_arg:dotenv" in text
    assert "5 more findings" in text


def test_many_failures_are_folded_and_counted():
    text = report("markdown", failing(300))
    assert "<summary>45 more failing traces</summary>" in text
    assert "Left out for size: 250 failing traces." in text


@pytest.mark.parametrize("filler", ["😀", "`", "\u202e", "@ "])
def test_it_fits_a_comment_whatever_the_input(filler):
    found, fields = filled_with(filler * 2000)
    found.findings *= 10
    fields |= {name: fields[name] * 20 for name in ("error_messages", "notes", "unused_waivers")}
    text = report("markdown", [found] * 55, **fields | {"errors": 50})
    assert len(text.encode()) < 60_000
    assert "### " in text
    assert "Left out for size" in text


@pytest.mark.slow
def test_github_renders_no_markup_from_the_input():
    import cmarkgfm

    def tags(text):
        found, fields = filled_with(text)
        page = cmarkgfm.github_flavored_markdown_to_html(report("markdown", [found], **fields))
        assert not re.search(r"@\w|#\d", re.sub("<code.*?</code>", "", page, flags=re.S))
        return [tag for tag in re.findall(r"<([\w!]+)", page) if tag != "code"]

    assert tags(MARKUP) == tags("plain")
