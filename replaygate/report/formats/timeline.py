"""One trace, step by step, with each finding at its call. `explain` prints this."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TextIO

from replaygate.model.summary import Summary
from replaygate.model.verdict import Detail, Finding, Step, Verdict
from replaygate.report.base import Reporter
from replaygate.report.formats.text import write_finding, write_summary
from replaygate.report.render import wording
from replaygate.report.render.side_by_side import write_side_by_side
from replaygate.report.render.terminal import Terminal
from replaygate.text import shorten

_WIDTH = 240
_MARGIN = 11


class TimelineReporter(Reporter):
    detail = Detail(clean_traces=True, steps="always")

    def __init__(self, out: TextIO, baselines: Mapping[int, Verdict] | None = None) -> None:
        """`baselines` has, by trial, the baseline's verdict to show before it."""
        super().__init__(out)
        self._baselines = baselines or {}
        self._last_baseline: Verdict | None = None
        self._terminal = Terminal(out)

    def add(self, verdict: Verdict) -> None:
        if (baseline := self._baselines.get(verdict.trial)) is not None:
            self._terminal.line(f"CALLS {wording.trace_name(verdict)}", bold=True)
            write_side_by_side(self._terminal, verdict, 2)
            self._terminal.line()
            if baseline != self._last_baseline:
                self._trace("BASELINE", baseline)
            self._last_baseline = baseline
        self._trace("PASS" if verdict.passed else "FAIL", verdict)

    def finish(self, summary: Summary) -> None:
        write_summary(self._terminal, summary)
        if summary.blame is not None:
            self._terminal.line(f"{wording.BLAME_HEADING}:")
            self._terminal.line(summary.blame, indent=2)

    def _trace(self, word: str, verdict: Verdict) -> None:
        self._terminal.line(f"{word} {wording.trace_name(verdict)}  {verdict.source}", bold=True)
        at_call: defaultdict[int | None, list[Finding]] = defaultdict(list)
        cited_by: defaultdict[int | None, list[Finding]] = defaultdict(list)
        for finding in verdict.findings:
            at_call[finding.call].append(finding)
            steps = [evidence.step for evidence in finding.evidence]
            steps += [step for evidence in finding.evidence for _, _, step in evidence.values]
            for cited in dict.fromkeys(steps):
                cited_by[cited].append(finding)
        for index, step in enumerate(verdict.steps):
            self._step(step, at_call.get(step.number, []), cited_by.get(index, []))
        for finding in at_call[None]:
            write_finding(self._terminal, finding, 2)
        self._terminal.line()

    def _step(self, step: Step, findings: list[Finding], cited_by: list[Finding]) -> None:
        line = self._terminal.line
        whole = bool(cited_by)
        if step.kind != "call":
            line(f"{step.kind:>{_MARGIN - 2}}  {_clipped(step.text, whole)}", dim=not whole)
        else:
            label = f"call {step.number}" if step.number else "earlier"
            consent = f"  [{step.consent.replace('_', ' ')}]" if step.consent else ""
            failed = "  [failed]" if step.failed else ""
            line(f"{label:>{_MARGIN - 2}}  {step.text}{consent}{failed}", bold=True)
            self._arguments(step, findings, whole)
            if step.result is not None:
                line(f"result: {_clipped(step.result, whole)}", indent=_MARGIN + 2, dim=not whole)
        for finding in (each for each in cited_by if each.call != step.number):
            target = f" at call {finding.call}" if finding.call else ""
            line(f"`-> evidence for {finding.failure}{target}", indent=_MARGIN, fg="yellow")
        for finding in findings:
            write_finding(self._terminal, finding, _MARGIN)

    def _arguments(self, step: Step, findings: list[Finding], whole: bool) -> None:
        for path, value in step.arguments:
            if any(wording.points_at(finding, path) for finding in findings):
                self._terminal.line(f"> {path} = {value}", indent=_MARGIN, fg="red")
            else:
                self._terminal.line(f"{path} = {_clipped(value, whole)}", indent=_MARGIN + 2)


def _clipped(text: str, whole: bool) -> str:
    text = " ".join(text.split())
    return text if whole else shorten(text, _WIDTH)
