"""A JSON line for each failing trace, then one for the summary."""

import msgspec

from replaygate.model.summary import Summary
from replaygate.model.trace import JsonObject
from replaygate.model.verdict import Finding, Verdict
from replaygate.report.base import Reporter
from replaygate.report.render.escaping import json_line


class JsonlReporter(Reporter):
    def add(self, verdict: Verdict) -> None:
        if not (failing := verdict.failing):
            return
        row: JsonObject = {
            "id": verdict.id,
            "trial": verdict.trial,
            "source": verdict.source,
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
        self.out.write(f"{json_line(leading_keys | msgspec.to_builtins(summary))}\n")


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
        "evidence": [evidence.text for evidence in finding.evidence],
        "remedy": finding.remedy,
    }
