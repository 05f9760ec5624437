"""GitHub Markdown, fit for a pull-request comment. The step summary is the same, with more room."""

from collections import Counter
from itertools import islice
from typing import TextIO

from replaygate.model.summary import Summary
from replaygate.model.verdict import Detail, Finding, Verdict
from replaygate.report.base import Reporter
from replaygate.report.render import excerpts, markup, wording
from replaygate.report.render.excerpts import clipped
from replaygate.report.render.shortlist import Shortlist
from replaygate.report.render.side_by_side import call_changes
from replaygate.text import fit, passages

MAX_BYTES = 59_000
MAX_TRACES = 50
_UNFOLDED_TRACES = 5
_MAX_FINDINGS = 5
_MAX_REASONS = 6
_MAX_LIST_BYTES = 8000
_MAX_TRACE_BYTES = 10_000
_FOLD_AND_NOTICE_BYTES = 400


class MarkdownReporter(Reporter):
    detail = Detail(steps="with_findings")

    def __init__(self, out: TextIO, max_traces: int = MAX_TRACES, max_bytes: int = MAX_BYTES) -> None:
        super().__init__(out)
        self._traces = Shortlist(max_traces, max_bytes)
        self._failing: Counter[str] = Counter()
        self._failing_rules: Counter[str] = Counter()

    def add(self, verdict: Verdict) -> None:
        if not verdict.passed or wording.warnings(verdict):
            self._failing.update(finding.code for finding in verdict.failing)
            self._failing_rules.update(finding.rule for finding in verdict.failing if finding.rule)
            self._traces.offer(verdict.findings, lambda: _trace(verdict))

    def finish(self, summary: Summary) -> None:
        self.out.write(self.render(summary))

    def render(self, summary: Summary, *, reserved_bytes: int = 0) -> str:
        head, foot = markup.blocks(self._head(summary)), markup.blocks(_foot(summary))
        reserved_bytes += markup.size(head + foot) + _FOLD_AND_NOTICE_BYTES
        choice = self._traces.choose(reserved_bytes=reserved_bytes)
        body = "".join(islice(choice.entries, _UNFOLDED_TRACES))
        if folded := "".join(choice.entries):
            noun = "more trace" if choice.passing else "more failing trace"
            label = wording.counted(choice.failing + choice.passing - _UNFOLDED_TRACES, noun)
            body += markup.blocks([markup.folded(label, folded)])
        return head + body + markup.blocks(map(markup.bold, choice.left_out("trace"))) + foot

    def _head(self, summary: Summary) -> list[str]:
        comparison, *remarks = excerpts.remarks(summary, noise=False)
        remarks += wording.fixed_findings(summary) + wording.what_was_checked(summary)
        errors = (f"{markup.bold('Error:')} {markup.text(line)}" for line in excerpts.errors(summary))
        return [
            markup.heading(2, f"replaygate {wording.outcome_word(summary)}", status=summary.exit_status),
            f"{markup.bold(f'{excerpts.outcome(summary)}.')} {markup.text(comparison)}",
            markup.text(wording.headline(summary)),
            _lines([markup.bullet(line) for line in errors]),
            _counts(summary, "Check", excerpts.check_counts(summary, self._failing)),
            _counts(summary, "Rule", excerpts.rule_counts(summary, self._failing_rules)),
            _noise(summary),
            _lines([markup.bullet(markup.text(remark)) for remark in remarks]),
        ]


def _counts(summary: Summary, title: str, counts: list[excerpts.CheckCount]) -> str:
    header = ["Baseline findings", "Findings now"] if summary.baseline else ["Findings"]
    header.append("Failing")
    rows = [
        [markup.code(fit(name, 200)), *(f"{number:,}" for number in numbers[-len(header) :])]
        for name, *numbers in counts
    ]
    return _lines(markup.table([title, *header], rows).split("\n")) if rows else ""


def _noise(summary: Summary) -> str:
    rows = [
        [markup.code(row.entry), row.baseline, row.now, row.p_value, markup.text(row.explanation)]
        for row in excerpts.noise_rows(summary)
    ]
    table = markup.table(excerpts.NOISE_COLUMNS, rows)
    return _lines(table.split("\n")) if rows else ""


def _foot(summary: Summary) -> list[str]:
    policy = summary.policy
    name, version = (markup.code(fit(part, 200)) for part in (policy.name, policy.version))
    stamp = f"Policy {name}, version {version}, {markup.code(policy.digest)}"
    blocks = []
    for heading, command in wording.commands(summary):
        fenced = markup.fenced(command, "sh")
        fits = len(fenced) <= _MAX_LIST_BYTES // 4
        blocks += [
            f"{heading}:",
            fenced if fits else "The command is too long to show. The text report has it.",
        ]
    return [*blocks, stamp]


def _trace(verdict: Verdict) -> str:
    title = markup.heading(3, markup.code(excerpts.trace_title(verdict)))
    findings = [_finding(verdict, finding) for finding in excerpts.leading_findings(verdict, _MAX_FINDINGS)]
    findings = markup.within(findings, _MAX_TRACE_BYTES)
    blocks = [title, markup.code(clipped(verdict.source)), "\n".join(findings)]
    blocks += excerpts.findings_left_out(verdict, len(findings))
    # Another report may have asked for the comparison of a trace that did not regress.
    if any(each.code != "stale_trace" for each in verdict.failing) and (changes := call_changes(verdict)):
        shown = markup.within(changes, _MAX_LIST_BYTES)
        shown += ["  … later calls are not shown"] if len(shown) < len(changes) else []
        blocks += ["Calls, from the baseline to now:", markup.fenced("\n".join(shown), "diff")]
    return markup.blocks(blocks)


def _finding(verdict: Verdict, finding: Finding) -> str:
    location = f" at call {finding.call}, {markup.code(finding.tool or '')}" if finding.call else ""
    status = "" if finding.status == "new" else f" ({finding.status}, so it does not fail)"
    first = f"{markup.code(finding.failure)}{location}{status}: {markup.text(clipped(finding.message))}"
    arguments = (pair for step in verdict.steps if step.number == finding.call for pair in step.arguments)
    marked = (f"{path} = {value}" for path, value in arguments if wording.points_at(finding, path))
    shown = (passages(argument, [finding.thing], excerpts.MAX_LINE) for argument in islice(marked, 1))
    details = [f"Argument: {markup.code(argument)}" for argument in shown]
    reasons = (
        wording.evidence_text(evidence, excerpts.MAX_LINE) for evidence in finding.evidence[:_MAX_REASONS]
    )
    details += [f"Why: {markup.text(reason)}" for reason in reasons]
    if finding.policy is not None:
        details.append(f"Policy: {markup.code(finding.policy.text)} at {markup.code(str(finding.policy))}")
    details.append(f"Fix: {markup.text(clipped(finding.remedy))}")
    return "\n".join([markup.bullet(first), *(markup.bullet(line, nested=True) for line in details)])


def _lines(lines: list[str]) -> str:
    shown = markup.within(lines, _MAX_LIST_BYTES)
    if more := len(lines) - len(shown):
        shown.append(f"\nNot listed: {wording.counted(more, 'more line')}.")
    return "\n".join(shown)
