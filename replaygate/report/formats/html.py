"""One offline page. The summary is plain HTML; a script shows the traces, which are embedded as JSON."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import TextIO

from replaygate.model.summary import Summary
from replaygate.model.trace import Json
from replaygate.model.verdict import Detail, Verdict
from replaygate.report.base import Reporter
from replaygate.report.formats.page.chart import chart
from replaygate.report.formats.page.counts import FindingCounts
from replaygate.report.formats.page.markup import code, plain_list, text
from replaygate.report.formats.page.sections import sections
from replaygate.report.formats.page.statuses import status_list
from replaygate.report.formats.page.traces import timeline, trace
from replaygate.report.render import excerpts, wording
from replaygate.report.render.escaping import json_line
from replaygate.report.render.shortlist import Choice, Shortlist

MAX_TRACES = 20_000
MAX_LIST_BYTES = 32_000_000
MAX_TIMELINE_BYTES = 80_000_000
# Later failures have their uncited messages cut short, so that ten thousand conversations fit.
_UNABRIDGED_TRACES = 500

# A page on disk cannot import modules, so these are joined in order and share one scope.
STYLES = ("base", "summary", "browser", "conversation", "narrow")
SCRIPTS = (
    *("dom", "traces", "statuses", "search", "selection", "address", "filters", "list"),
    *("marking", "finding", "conversation", "panels", "pane", "keys", "main"),
)


class HtmlReporter(Reporter):
    detail = Detail(steps="with_findings", commands=True, all_comparisons=True)

    def __init__(self, out: TextIO) -> None:
        super().__init__(out)
        self._traces = Shortlist(MAX_TRACES, MAX_LIST_BYTES)
        self._timelines = Shortlist(MAX_TRACES, MAX_TIMELINE_BYTES)
        self._counts = FindingCounts()
        self._seen = {True: 0, False: 0}

    def add(self, verdict: Verdict) -> None:
        self._counts.add(verdict)
        self._seen[verdict.passed] += 1
        number = sum(self._seen.values())
        abridged = self._seen[verdict.passed] > _UNABRIDGED_TRACES
        self._traces.offer(verdict.findings, lambda: f"{_json(trace(verdict, number))}\n")
        self._timelines.offer(
            verdict.findings, lambda: f"{number} {_json(timeline(verdict, abridged=abridged))}\n"
        )

    def finish(self, summary: Summary) -> None:
        traces, timelines = self._traces.choose(), self._timelines.choose()
        sources = {
            "style": "".join(_asset(f"styles/{name}.css") for name in STYLES),
            "theme": _script("theme"),
            "script": _script(*SCRIPTS),
        }
        fields = sources | {f"{name}_hash": _hash(source) for name, source in sources.items()}
        fields |= _summary(summary, self._counts)
        fields["left_out"] = plain_list("left-out", self._left_out(traces, timelines))
        top, bottom = _asset("report.html").split("$data")
        self.out.write(Template(top).substitute(fields))
        for name, choice in (("trace-lines", traces), ("timeline-lines", timelines)):
            self.out.write(f'<script type="text/plain" id="{name}">\n')
            self.out.writelines(choice.entries)
            self.out.write("</script>\n")
        self.out.write(Template(bottom).substitute(fields))

    def _left_out(self, traces: Choice, timelines: Choice) -> list[str]:
        lines = traces.left_out("trace")
        if (bare := traces.failing + traces.passing - timelines.failing - timelines.passing) > 0:
            lines.append(f"Listed without their conversation, for size: {wording.counted(bare, 'trace')}.")
        if max(self._seen.values()) > _UNABRIDGED_TRACES:
            lines.append(
                f"After the first {_UNABRIDGED_TRACES} traces, text that no finding cites is cut short. "
                "replaygate explain shows more."
            )
        return lines


def _summary(summary: Summary, counts: FindingCounts) -> dict[str, str]:
    comparison, *remarks = excerpts.remarks(summary, noise=False)
    return {
        "word": wording.outcome_word(summary),
        "outcome": text(excerpts.outcome(summary)),
        "headline": text(wording.headline(summary)),
        "comparison": text(comparison),
        "policy": text(wording.policy_name(summary.policy)),
        "errors": plain_list("errors", excerpts.errors(summary)),
        "statuses": status_list(summary, counts.statuses),
        "remarks": plain_list("remarks", remarks),
        "commands": "".join(
            f"<p>{code(command)}</p>" for command in (summary.rerun, summary.blame) if command
        ),
        "chart": chart(summary, counts),
        "sections": sections(summary),
    }


def _json(value: Json) -> str:
    """Without `<`, nothing in it can end its script element."""
    return json_line(value).replace("<", "\\u003c")


def _script(*names: str) -> str:
    return "\n".join(['"use strict";', *(_asset(f"scripts/{name}.js") for name in names)])


def _asset(path: str) -> str:
    return (files("replaygate.report.formats.page") / path).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
