"""JUnit XML: a test case for each trace, and one for each error."""

from collections.abc import Iterable
from html import escape
from typing import TextIO

from replaygate.model.summary import Summary
from replaygate.model.verdict import Detail, Verdict
from replaygate.report.base import Reporter
from replaygate.report.render import excerpts, wording
from replaygate.report.render.escaping import inert
from replaygate.report.render.repository import Repository
from replaygate.report.render.shortlist import Shortlist

# GitLab reads no file of 30 MB or more.
MAX_BYTES = 28_000_000
MAX_CASES = 250_000
_MAX_FINDINGS = 50


class JunitReporter(Reporter):
    detail = Detail(clean_traces=True)

    def __init__(self, out: TextIO) -> None:
        super().__init__(out)
        self._cases = Shortlist(MAX_CASES, MAX_BYTES)
        self._repository = Repository()
        self._names: set[int] = set()

    def add(self, verdict: Verdict) -> None:
        self._cases.offer(verdict.findings, lambda: self._case(verdict))

    def finish(self, summary: Summary) -> None:
        errors, choice = excerpts.errors(summary), self._cases.choose()
        left_out = choice.left_out("trace")
        outcomes = {"failures": choice.failing, "errors": len(errors), "skipped": len(left_out)}
        tests = choice.passing + sum(outcomes.values())
        counts = _attributes(name="replaygate", tests=tests, **outcomes, time=0)
        self.out.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites{counts}>\n<testsuite{counts}>\n')
        self.out.write(_properties(summary))
        for number, error in enumerate(errors, 1):
            self.out.write(_run_case(f"error {number}", "error", error))
        self.out.writelines(choice.entries)
        self.out.writelines(_run_case("traces left out", "skipped", sentence) for sentence in left_out)
        lines = [f"{excerpts.outcome(summary)}.", wording.headline(summary), *excerpts.summary_lines(summary)]
        lines += [*left_out, wording.policy_name(summary.policy)]
        lines += [f"{heading}: {command}" for heading, command in wording.commands(summary)]
        self.out.write(f"{_element('system-out', lines)}\n</testsuite>\n</testsuites>\n")

    def _case(self, verdict: Verdict) -> str:
        file = self._repository.path(verdict.file) or verdict.file
        name = self._unique_name(file, verdict)
        start = f"<testcase{_attributes(classname=file, name=name, file=file, line=verdict.line, time=0)}"
        if not verdict.findings:
            return f"{start}/>\n"
        lines = [verdict.source, *excerpts.finding_lines(verdict, _MAX_FINDINGS)]
        if verdict.passed:
            return f"{start}>{_element('system-out', lines)}</testcase>\n"
        message = excerpts.clipped(", ".join(dict.fromkeys(verdict.failures)))
        failure = _element("failure", lines, message=message, type=verdict.failing[0].code)
        return f"{start}>{failure}</testcase>\n"

    def _unique_name(self, file: str, verdict: Verdict) -> str:
        """GitLab drops a case whose name it has seen, so a pass could hide a failure."""
        name = excerpts.trace_title(verdict)
        if hash((file, name)) in self._names:
            name = f"{name} (line {verdict.line}, case {len(self._names) + 1})"
        self._names.add(hash((file, name)))
        return name


def _properties(summary: Summary) -> str:
    values = {
        "policy.name": summary.policy.name,
        "policy.version": summary.policy.version,
        "policy.digest": summary.policy.digest,
        "policy.path": summary.policy_path,
        "baseline": summary.baseline and summary.baseline.name,
        "rerun": summary.rerun,
        "blame": summary.blame,
    }
    lines = [f"<property{_attributes(name=name, value=value)}/>\n" for name, value in values.items() if value]
    return f"<properties>\n{''.join(lines)}</properties>\n"


def _run_case(name: str, result: str, message: str) -> str:
    start = f"<testcase{_attributes(classname='replaygate', name=name, time=0)}>"
    return f"{start}{_element(result, [message], message=message)}</testcase>\n"


def _element(tag: str, lines: Iterable[str], **attributes: object) -> str:
    text = escape("\n".join(map(inert, lines)), quote=False)
    return f"<{tag}{_attributes(**attributes)}>{text}</{tag}>"


def _attributes(**values: object) -> str:
    return "".join(f' {name}="{escape(inert(str(value)))}"' for name, value in values.items())
