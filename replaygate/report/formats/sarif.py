"""SARIF 2.1.0, as GitHub code scanning reads it: a rule for each code, and new findings and warnings."""

import json
import os
import re
from collections import Counter
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

import msgspec

from replaygate.locations import Location
from replaygate.model.codes import CODES, Code
from replaygate.model.summary import Summary
from replaygate.model.trace import JsonObject
from replaygate.model.verdict import Finding, Verdict, key_of
from replaygate.report.base import Reporter
from replaygate.report.render import excerpts, markup, wording
from replaygate.report.render.escaping import json_line, visible
from replaygate.report.render.repository import Repository
from replaygate.report.render.shortlist import Shortlist

# GitHub shows 5,000 results, and refuses a file over 10 MB.
MAX_RESULTS = 5000
MAX_BYTES = 9_000_000
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub's upload fills in `primaryLocationLineHash` itself, and warns of one that differs from its own.
_FINGERPRINT = "replaygateFinding/v1"


class SarifReporter(Reporter):
    def __init__(self, out: TextIO) -> None:
        super().__init__(out)
        self._results = Shortlist(MAX_RESULTS, MAX_BYTES)
        self._repository = Repository()
        self._fingerprints: Counter[str] = Counter()

    def add(self, verdict: Verdict) -> None:
        # Code scanning ignores `suppressions`, so a known or waived finding would open an alert.
        for finding in verdict.failing + wording.warnings(verdict):
            self._results.offer([finding], partial(self._result, verdict, finding))

    def finish(self, summary: Summary) -> None:
        properties = json_line(_properties(summary))
        choice = self._results.choose(reserved_bytes=len(properties))
        rules = [_rule(name, code) for name, code in CODES.items()]
        driver = {"name": "replaygate", "version": version("replaygate"), "rules": rules}
        self.out.write(
            f'{{"$schema": "{_SCHEMA}", "version": "2.1.0", "runs": [{{\n'
            f'"invocations": {json_line([_invocation(summary, choice.left_out("finding"))])},\n'
            f'"properties": {properties},\n'
            f'"tool": {json_line({"driver": driver})},\n'
            '"results": ['
        )
        self.out.writelines(f"{',' if index else ''}\n{entry}" for index, entry in enumerate(choice.entries))
        self.out.write("\n]}]}\n")

    def _result(self, verdict: Verdict, finding: Finding) -> str:
        message, *details = wording.finding_details(finding, excerpts.MAX_LINE)
        where = wording.located(f"{finding.failure} in {excerpts.trace_title(verdict)}", finding)
        result: JsonObject = {
            "ruleId": finding.code,
            # A warning is not compared with the baseline.
            **(
                {"level": "error", "baselineState": "new"}
                if finding.status == "new"
                else {"level": "warning"}
            ),
            "message": _message(message, f"{where}.", *details),
            "locations": [self._location(verdict.file, finding.line or verdict.line)],
            "partialFingerprints": {_FINGERPRINT: self._fingerprint(verdict, finding)},
            "properties": {
                "trace": excerpts.clipped(verdict.id),
                "trial": verdict.trial,
                "failure": finding.failure,
                "status": finding.status,
                "rule": finding.rule,
            },
        }
        if finding.policy is not None and self._repository.path(finding.policy.file):
            setting = self._location(finding.policy.file, finding.policy.line)
            result["relatedLocations"] = [setting | {"id": 1, "message": _message(finding.policy.text)}]
        return json_line(result)

    def _fingerprint(self, verdict: Verdict, finding: Finding) -> str:
        """It holds no position, so an alert survives when rows or calls move."""
        digest = key_of(json.dumps([verdict.key, verdict.trial, *finding.identity]))
        self._fingerprints[digest] += 1
        return f"{digest}:{self._fingerprints[digest]}"

    def _location(self, file: str, line: int) -> JsonObject:
        if (path := self._repository.path(file)) is not None:
            artifact = {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}
        elif file.startswith("git:"):
            # The line is one of another commit.
            artifact, line = {"uri": quote(os.fsencode(Location.parse(file).path))}, 1
        else:
            artifact = {"uri": Path(file).as_uri() if os.path.isabs(file) else quote(os.fsencode(file))}
        return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": max(line, 1)}}}


def _rule(name: str, code: Code) -> JsonObject:
    markdown = f"{markup.bold(f'{code.title}.')}\n\n{markup.text(code.advice)}"
    return {
        "id": name,
        "name": name.title().replace("_", ""),
        "shortDescription": {"text": code.title},
        "fullDescription": {"text": f"{code.title}. {code.advice}"},
        "help": {"text": code.advice, "markdown": markdown},
        "defaultConfiguration": {"level": "error"},
        "properties": {"tags": ["ai-agent"]},
    }


def _invocation(summary: Summary, left_out: list[str]) -> JsonObject:
    notes = [f"{excerpts.outcome(summary)}. {wording.headline(summary)}", *excerpts.summary_lines(summary)]
    levels = {"error": excerpts.errors(summary), "warning": left_out, "note": notes}
    return {
        "executionSuccessful": not summary.errors,
        "exitCode": summary.exit_status,
        "toolExecutionNotifications": [
            {"level": level, "message": _message(line)} for level, lines in levels.items() for line in lines
        ],
    }


def _properties(summary: Summary) -> JsonObject:
    names = ("policy", "total", "failed", "calls", "errors", "codes", "waived", "baseline", "rerun")
    more: tuple[str, ...] = ("incomplete", "missing_results", "skipped_files", "rules", "warnings", "absent")
    more += ("files", "file_count", "policy_path", "checks", "blame")
    return {name: msgspec.to_builtins(getattr(summary, name)) for name in names + more}


def _message(*lines: str) -> JsonObject:
    """Even in SARIF's plain text, brackets make a link and braces a placeholder."""
    text = re.sub(r"[\\\[\]]", r"\\\g<0>", "\n".join(map(visible, lines)))
    return {"text": text.replace("{", "{{").replace("}", "}}")}
