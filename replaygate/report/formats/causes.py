"""The text report under `--group-by rule`: each cause once, with its count, one example and the ids."""

import textwrap
from typing import TextIO

from msgspec import Struct

from replaygate.model.summary import Summary
from replaygate.model.verdict import Finding, Verdict
from replaygate.report.formats.text import TextReporter, write_finding
from replaygate.report.render import excerpts, wording
from replaygate.text import fit

MAX_IDS = 50
_WIDTH = 110


class _Cause(Struct):
    example: Finding
    where: str
    ids: dict[str, None]
    """The first `MAX_IDS`, so that memory does not grow with the run."""
    has_more_ids: bool = False
    findings: int = 0
    traces: int = 0


class CausesReporter(TextReporter):
    def __init__(self, out: TextIO) -> None:
        super().__init__(out)
        self._causes: dict[tuple[bool, str, str], _Cause] = {}
        """By whether it only warns, its rule or check, and its code."""

    def add(self, verdict: Verdict) -> None:
        counted = set()
        for finding in verdict.failing + wording.warnings(verdict):
            key = finding.status == "warning", wording.cause_of(finding), finding.code
            if (cause := self._causes.get(key)) is None:
                where = f"{excerpts.trace_title(verdict)}  {verdict.source}"
                cause = self._causes[key] = _Cause(finding, where, {})
            cause.findings += 1
            cause.traces += key not in counted
            counted.add(key)
            if len(cause.ids) < MAX_IDS:
                cause.ids[verdict.id] = None
            cause.has_more_ids |= verdict.id not in cause.ids

    def finish(self, summary: Summary) -> None:
        ranked = sorted(self._causes.items(), key=lambda item: (item[0][0], -item[1].findings, item[0]))
        for (only_warns, name, code), cause in ranked:
            label = name if code in (name, "rule_violated") else f"{name} ({code})"
            self._write(f"{'WARN' if only_warns else 'FAIL'} {label}", cause)
        super().finish(summary)

    def _write(self, title: str, cause: _Cause) -> None:
        line = self._terminal.line
        counts = f"{wording.counted(cause.findings, 'finding')} in {wording.counted(cause.traces, 'trace')}"
        line(f"{title}  {counts}", bold=True)
        ids = ", ".join(fit(each, 200) for each in cause.ids)
        ids += " and more; run without --group-by to see them all" if cause.has_more_ids else ""
        for part in textwrap.wrap(f"ids: {ids}", _WIDTH, break_long_words=False, break_on_hyphens=False):
            line(part, indent=2)
        line(f"example: {cause.where}", indent=2)
        write_finding(self._terminal, cause.example, 4)
        line()
