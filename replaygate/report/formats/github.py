"""For GitHub Actions: the text report for the log, annotations, and a step summary."""

import os
import re
from collections.abc import Iterable
from typing import TextIO

from replaygate.model.summary import Summary
from replaygate.model.verdict import Verdict
from replaygate.report.base import Reporter
from replaygate.report.formats.markdown import MarkdownReporter
from replaygate.report.formats.text import TextReporter
from replaygate.report.render import excerpts, wording
from replaygate.report.render.escaping import inert
from replaygate.report.render.repository import Repository
from replaygate.report.render.shortlist import Shortlist
from replaygate.text import fit

# GitHub keeps ten annotations of a level from a step.
MAX_ANNOTATIONS = 10
# GitHub drops a larger summary whole.
MAX_SUMMARY_BYTES = 1 << 20
_MAX_SUMMARY_TRACES = 200
_MAX_ERROR_ANNOTATIONS = 5
_MAX_MESSAGE = 4000
_MAX_FINDINGS = 5
_ERROR_LOCATION = re.compile(r"(.+?):(\d+): ")


class GithubReporter(Reporter):
    detail = MarkdownReporter.detail | TextReporter.detail

    def __init__(self, out: TextIO) -> None:
        super().__init__(out)
        self._log = TextReporter(out)
        self._annotations = Shortlist(MAX_ANNOTATIONS, MAX_SUMMARY_BYTES)
        self._warnings: list[str] = []
        self._page = MarkdownReporter(out, _MAX_SUMMARY_TRACES, MAX_SUMMARY_BYTES)
        self._repository = Repository()

    def add(self, verdict: Verdict) -> None:
        self._log.add(verdict)
        self._page.add(verdict)
        if not verdict.passed:
            self._annotations.offer(verdict.findings, lambda: self._trace_annotation(verdict, "error"))
        elif len(self._warnings) < MAX_ANNOTATIONS and wording.warnings(verdict):
            self._warnings.append(self._trace_annotation(verdict, "warning"))

    def finish(self, summary: Summary) -> None:
        errors = excerpts.errors(summary)[:_MAX_ERROR_ANNOTATIONS]
        choice = self._annotations.choose(reserved_entries=len(errors))
        self.out.writelines(map(self._error_annotation, errors))
        self.out.writelines(choice.entries)
        self.out.writelines(self._warnings)
        lines = [wording.headline(summary)]
        if left_out := choice.failing_left_out + max(summary.errors - len(errors), 0):
            lines.append(f"No room to annotate {wording.counted(left_out, 'more failure')}: see the log.")
        lines += [wording.policy_name(summary.policy), *excerpts.summary_lines(summary)]
        self.out.write(_command("notice", lines, title=f"replaygate: {excerpts.outcome(summary)}"))
        if path := os.environ.get("GITHUB_STEP_SUMMARY"):
            self._append_summary(path, summary)
        self._log.finish(summary)

    def _append_summary(self, path: str, summary: Summary) -> None:
        """A summary that cannot be written is a warning, as no report changes the exit status."""
        try:
            with open(path, "ab") as file:
                used = os.fstat(file.fileno()).st_size
                page = (b"\n" if used else b"") + self._page.render(summary, reserved_bytes=used).encode()
                if used + len(page) <= MAX_SUMMARY_BYTES:
                    file.write(page)
                    return
            cause = "this step has already filled it"
        except OSError as error:
            cause = error.strerror or "it cannot be opened"
        self.out.write(_command("warning", [f"No step summary was written: {cause}."], title="replaygate"))

    def _trace_annotation(self, verdict: Verdict, level: str) -> str:
        (first,) = excerpts.leading_findings(verdict, 1)
        title = fit(f"{excerpts.trace_title(verdict)}: {first.failure}", 250)
        lines = excerpts.finding_lines(verdict, _MAX_FINDINGS)
        location = self._location(verdict.file, first.line or verdict.line)
        return _command(level, lines if location else [verdict.source, *lines], **location, title=title)

    def _error_annotation(self, message: str) -> str:
        found = _ERROR_LOCATION.match(message)
        location = self._location(found[1], int(found[2])) if found and os.path.isfile(found[1]) else {}
        return _command("error", [message], **location, title="replaygate could not do its job")

    def _location(self, file: str, line: int) -> dict[str, str]:
        path = self._repository.path(file)
        return {} if path is None else {"file": path, "line": str(max(line, 1))}


def _command(level: str, lines: Iterable[str], **properties: str) -> str:
    message = fit("\n".join(map(inert, lines)), _MAX_MESSAGE)
    pairs = (f"{name}={_encoded(inert(value), '%:,')}" for name, value in properties.items())
    data = _encoded(message, "%\n")
    return f"::{level} {','.join(pairs)}::{data}\n"


def _encoded(text: str, characters: str) -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in characters})
