"""A JSON line for each failing trace, then one for the summary."""

from typing import TextIO

import msgspec

from replaygate.model.summary import Summary
from replaygate.model.trace import JsonObject
from replaygate.model.verdict import Finding, Verdict
from replaygate.report.base import Reporter
from replaygate.report.render import wording
from replaygate.report.render.escaping import json_line

MAX_WARNINGS = 1000


class JsonlReporter(Reporter):
    def __init__(self, out: TextIO) -> None:
        super().__init__(out)
        self._warnings: list[JsonObject] = []

    def add(self, verdict: Verdict) -> None:
        # A line of their own would read as a failing trace, so warnings go in the summary.
        for finding in wording.warnings(verdict)[: MAX_WARNINGS - len(self._warnings)]:
            self._warnings.append(_place(verdict) | finding_as_json(finding))
        if not (failing := verdict.failing):
            return
        row = _place(verdict) | {
            "failures": [finding.failure for finding in failing],
            "findings": [finding_as_json(finding) for finding in failing],
        }
        if excused := [finding for finding in verdict.findings if finding.status != "new"]:
            row["excused"] = [finding_as_json(finding) | {"status": finding.status} for finding in excused]
        if verdict.absent:
            row["absent"] = True
        self.out.write(f"{json_line(row)}\n")

    def finish(self, summary: Summary) -> None:
        leading_keys = dict.fromkeys(("total", "failed", "calls", "errors"))
        line = leading_keys | msgspec.to_builtins(summary) | {"warning_findings": self._warnings}
        self.out.write(f"{json_line(line)}\n")


def _place(verdict: Verdict) -> JsonObject:
    return {"id": verdict.id, "trial": verdict.trial, "source": verdict.source}


def finding_as_json(finding: Finding) -> JsonObject:
    return {
        "code": finding.code,
        "tool": finding.tool,
        "call": finding.call,
        "argument": finding.argument,
        "message": finding.message,
        "rule": finding.rule,
        "line": finding.line,
        "policy_line": None if finding.policy is None else str(finding.policy),
        "evidence": [wording.evidence_text(evidence) for evidence in finding.evidence],
        "values": [
            {"name": name, "value": value} for each in finding.evidence for name, value, _ in each.values
        ],
        "remedy": finding.remedy,
    }
