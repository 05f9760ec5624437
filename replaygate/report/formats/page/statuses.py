"""The number of findings of each status, with what the status means. The script reads the meanings here."""

from collections import Counter

from replaygate.model.summary import Summary
from replaygate.report.formats.page.markup import filter_button

MEANINGS = {
    "new": "Only these fail the gate.",
    "warning": "Its rule has severity: warn, so it never fails the gate.",
    "known": "The baseline has it too, for the same id.",
    "tolerated": "The baseline lacks it for this id, but it is listed as noisy and stayed within chance.",
    "waived": "A waiver in the policy covers it.",
    "fixed": "The baseline has it, and no trial of the same id has it now.",
}
_NEW_SINCE_BASELINE = "Only these fail: absent from the baseline, risen past chance, or never excused."
_TONES = {"new": "failing", "warning": "warning", "fixed": "fixed"}


def status_list(summary: Summary, statuses: Counter[str]) -> str:
    counts, meanings = {"new": 0} | statuses, MEANINGS
    if summary.baseline:
        counts = {"known": 0, "tolerated": 0, "fixed": summary.baseline.fixed} | counts
        meanings = MEANINGS | {"new": _NEW_SINCE_BASELINE}
    rows = [_row(status, counts[status], meaning) for status, meaning in meanings.items() if status in counts]
    return f'<dl class="statuses">{"".join(rows)}</dl>'


def _row(status: str, count: int, meaning: str) -> str:
    noun = status if status == "warning" else f"{status} finding"
    label = f"<b>{count:,}</b> {noun}{'' if count == 1 else 's'}"
    if status == "fixed":
        button = f'<button type="button" id="show-fixed"{"" if count else " disabled"}>{label}</button>'
    else:
        button = filter_button("status", status, label)
    tone = _TONES.get(status, "accepted") if count else "plain"
    return f'<div class="{tone}" data-status="{status}"><dt>{button}</dt><dd>{meaning}</dd></div>\n'
