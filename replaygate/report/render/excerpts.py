"""Plain text of bounded length, for the reports that have a size limit. It is still to be escaped."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from replaygate.model.summary import Summary
from replaygate.model.verdict import Finding, Verdict
from replaygate.report.render import wording
from replaygate.text import fit

MAX_LINE = 500
NOISE_COLUMNS = ("Noisy entry", "Baseline trials", "Trials now", "p", "Outcome")
_MAX_UNUSED_WAIVERS = 10


class CheckCount(NamedTuple):
    code: str
    baseline: int
    now: int
    failing: int


class NoiseRow(NamedTuple):
    entry: str
    baseline: str
    now: str
    p_value: str
    regressed: bool
    explanation: str


def clipped(text: str) -> str:
    return fit(text, MAX_LINE)


def trace_title(verdict: Verdict) -> str:
    return wording.trace_name(replace(verdict, id=fit(verdict.id, 200)))


def outcome(summary: Summary) -> str:
    """A few words that answer "what changed?"."""
    if summary.errors:
        return f"The gate could not do its job: {wording.counted(summary.errors, 'error')}"
    if summary.baseline is not None:
        return f"{wording.counted(summary.failed, 'trace')} regressed" if summary.failed else "No regression"
    return f"{wording.counted(summary.failed, 'trace')} failed" if summary.failed else "Every trace passed"


def remarks(summary: Summary, *, noise: bool = True) -> list[str]:
    """The comparison with the baseline comes first; then noise, waivers and notes."""
    if summary.baseline and not noise:
        summary = replace(summary, baseline=replace(summary.baseline, noise=[]))
    unused = summary.unused_waivers[:_MAX_UNUSED_WAIVERS]
    lines = [] if summary.baseline else ["No baseline: every finding fails, unless it is waived."]
    lines += wording.summary_details(replace(summary, unused_waivers=unused))
    if more := len(summary.unused_waivers) - len(unused):
        lines.append(f"Not listed: {wording.counted(more, 'more unused waiver')}.")
    return [fit(line, 2 * MAX_LINE) for line in lines]


def summary_lines(summary: Summary) -> list[str]:
    """The remarks, with what a report that has no tables would otherwise lack."""
    lists = wording.fixed_findings(summary) + wording.what_was_checked(summary)
    return [*wording.rule_counts(summary), *remarks(summary), *lists]


def noise_rows(summary: Summary) -> list[NoiseRow]:
    """The entries that regressed come first."""
    results = summary.baseline.noise if summary.baseline else []
    return [
        NoiseRow(
            fit(noise.entry, 200),
            f"{noise.baseline_hits:,} of {noise.baseline_trials:,}",
            f"{noise.candidate_hits:,} of {noise.candidate_trials:,}",
            f"{noise.p_value:.3g}" if noise.p_value > 1e-300 else "< 1e-300",
            noise.regressed,
            fit(noise.explanation, 2 * MAX_LINE),
        )
        for noise in sorted(results, key=lambda noise: not noise.regressed)
    ]


def errors(summary: Summary) -> list[str]:
    lines = [clipped(message) for message in summary.error_messages]
    if more := summary.errors - len(lines):
        lines.append(f"Not listed: {wording.counted(more, 'more error')}. Each is on stderr.")
    return lines


def check_counts(summary: Summary, failing: Counter[str]) -> list[CheckCount]:
    """Each code that either side has, with the most failures first."""
    before = summary.baseline.baseline_codes if summary.baseline else {}
    now = summary.codes
    return _counts(before, now, failing)


def rule_counts(summary: Summary, failing: Counter[str]) -> list[CheckCount]:
    """The same for each rule id."""
    return _counts(summary.baseline.baseline_rules if summary.baseline else {}, summary.rules, failing)


def _counts(before: dict[str, int], now: dict[str, int], failing: Counter[str]) -> list[CheckCount]:
    counts = (CheckCount(code, before.get(code, 0), now.get(code, 0), failing[code]) for code in before | now)
    return sorted(counts, key=lambda count: (-count.failing, -count.now, count.code))


def leading_findings(verdict: Verdict, most: int) -> list[Finding]:
    """The failing ones first, then warnings."""
    return sorted(verdict.findings, key=lambda each: (each.status != "new", each.status != "warning"))[:most]


def findings_left_out(verdict: Verdict, most: int) -> list[str]:
    more = len(verdict.findings) - most
    return [f"Not listed: {wording.counted(more, 'more finding')} of this trace."] if more > 0 else []


def finding_lines(verdict: Verdict, most: int) -> list[str]:
    lines = []
    for finding in leading_findings(verdict, most):
        lines.append(f"[{finding.status}] {wording.located(finding.failure, finding)}")
        lines += [f"  {line}" for line in wording.finding_details(finding, MAX_LINE)]
    return lines + findings_left_out(verdict, most)
