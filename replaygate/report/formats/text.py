"""The default report: failing traces and warnings, for a person to read."""

from typing import TextIO

from replaygate.model.summary import Summary
from replaygate.model.verdict import Finding, Verdict
from replaygate.report.base import Reporter
from replaygate.report.render import wording
from replaygate.report.render.terminal import Terminal


class TextReporter(Reporter):
    def __init__(self, out: TextIO) -> None:
        super().__init__(out)
        self._terminal = Terminal(out)

    def add(self, verdict: Verdict) -> None:
        failing, warnings = verdict.failing, wording.warnings(verdict)
        if not (failing or warnings):
            return
        word = "FAIL" if failing else "WARN"
        self._terminal.line(f"{word} {wording.trace_name(verdict)}  {verdict.source}", bold=True)
        if verdict.baseline_steps is not None and any(each.code != "stale_trace" for each in failing):
            from replaygate.report.render.side_by_side import write_side_by_side

            write_side_by_side(self._terminal, verdict, 2)
        for finding in failing + warnings:
            write_finding(self._terminal, finding, 2)
        self._terminal.line()

    def finish(self, summary: Summary) -> None:
        write_summary(self._terminal, summary)
        for heading, command in wording.commands(summary):
            self._terminal.line(f"{heading}:")
            self._terminal.line(command, indent=2)


def write_finding(terminal: Terminal, finding: Finding, indent: int) -> None:
    location = wording.finding_location(finding)
    heading = f"{finding.failure}  at {location}" if location else finding.failure
    if finding.status == "new":
        terminal.line(heading, indent=indent, fg="red")
    else:
        terminal.line(f"{heading}  [{finding.status}]", indent=indent, fg="yellow")
    message, *rest = wording.finding_details(finding)
    terminal.line(message, indent=indent + 2)
    for line in rest:
        terminal.line(line, indent=indent + 2, dim=True)


def write_summary(terminal: Terminal, summary: Summary) -> None:
    colour = "red" if summary.exit_status else "green"
    terminal.line(f"{wording.outcome_word(summary)}  {wording.headline(summary)}", bold=True, fg=colour)
    if summary.codes:
        terminal.line(f"Findings: {', '.join(f'{count:,} {code}' for code, count in summary.codes.items())}.")
    lists = wording.fixed_findings(summary) + wording.what_was_checked(summary)
    for line in [*wording.rule_counts(summary), *wording.summary_details(summary), *lists]:
        terminal.line(line)
    terminal.line(wording.policy_name(summary.policy), dim=True)
