"""One offline page. The summary is plain HTML; a script shows the traces, which are embedded as JSON."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import TextIO

from replaygate.model.codes import CODES
from replaygate.model.summary import Summary
from replaygate.model.trace import Json
from replaygate.model.verdict import Detail, Verdict
from replaygate.report.base import Reporter
from replaygate.report.formats import html_data
from replaygate.report.render import excerpts, wording
from replaygate.report.render.escaping import inert, json_line
from replaygate.report.render.shortlist import Shortlist

MAX_TRACES = 20_000
MAX_LIST_BYTES = 32_000_000
MAX_TIMELINE_BYTES = 80_000_000
# Later failures have their uncited messages cut short, so that ten thousand conversations fit.
_UNABRIDGED_TRACES = 500
_REGRESSED = '<details class="failing" open><summary>regressed</summary>'
_STEADY = "<details><summary>no regression</summary>"


class HtmlReporter(Reporter):
    detail = Detail(steps="with_findings")

    def __init__(self, out: TextIO) -> None:
        super().__init__(out)
        self._traces = Shortlist(MAX_TRACES, MAX_LIST_BYTES)
        self._timelines = Shortlist(MAX_TRACES, MAX_TIMELINE_BYTES)
        self._failing: Counter[str] = Counter()
        self._seen = {True: 0, False: 0}

    def add(self, verdict: Verdict) -> None:
        self._failing.update(finding.code for finding in verdict.failing)
        self._seen[verdict.passed] += 1
        number = sum(self._seen.values())
        abridged = self._seen[verdict.passed] > _UNABRIDGED_TRACES
        self._traces.offer(verdict.findings, lambda: f"{_json(html_data.trace(verdict, number))}\n")
        self._timelines.offer(
            verdict.findings, lambda: f"{number} {_json(html_data.timeline(verdict, abridged=abridged))}\n"
        )

    def finish(self, summary: Summary) -> None:
        traces, timelines = self._traces.choose(), self._timelines.choose()
        left_out = traces.left_out("trace")
        if (bare := traces.failing + traces.passing - timelines.failing - timelines.passing) > 0:
            left_out.append(f"Listed without their conversation, for size: {wording.counted(bare, 'trace')}.")
        if max(self._seen.values()) > _UNABRIDGED_TRACES:
            left_out.append(
                f"After the first {_UNABRIDGED_TRACES} traces, text that no finding cites is cut short. "
                "replaygate explain shows more."
            )
        style, script = _asset("report.css"), _asset("timeline.js") + _asset("report.js")
        top, bottom = _asset("report.html").split("$data")
        chart = _chart(excerpts.check_counts(summary, self._failing), summary)
        fields = _summary(summary, left_out) | {"chart": chart, "noise": _noise(excerpts.noise_rows(summary))}
        hashes = {"style_hash": _hash(style), "script_hash": _hash(script)}
        self.out.write(Template(top).substitute(fields | hashes, style=style))
        for name, choice in (("trace-lines", traces), ("timeline-lines", timelines)):
            self.out.write(f'<script type="text/plain" id="{name}">\n')
            self.out.writelines(choice.entries)
            self.out.write("</script>\n")
        self.out.write(Template(bottom).substitute(script=script))


def _summary(summary: Summary, left_out: list[str]) -> dict[str, str]:
    comparison, *remarks = excerpts.remarks(summary, noise=False)
    figures = {"traces": summary.total, "calls": summary.calls, "failing traces": summary.failed}
    if baseline := summary.baseline:
        figures = {name: getattr(baseline, name) for name in ("new", "known", "fixed", "tolerated")}
    figures |= {"waived": summary.waived} if summary.waived or not baseline else {}
    heading = wording.rerun_heading(summary.rerun or "")
    rerun = f'<code>{_text(summary.rerun)}</code><button id="copy" type="button">Copy</button>'
    return {
        "word": wording.outcome_word(summary),
        "outcome": _text(excerpts.outcome(summary)),
        "headline": _text(wording.headline(summary)),
        "comparison": _text(comparison),
        "policy": _text(wording.policy_name(summary.policy)),
        "figures": "".join(
            f'<div data-figure="{name if number else "none"}"><dt>{name}</dt><dd>{number:,}</dd></div>'
            for name, number in figures.items()
        ),
        "errors": _list("errors", excerpts.errors(summary)),
        "remarks": _list("remarks", remarks),
        "left_out": _list("left-out", left_out),
        "rerun": f'<div class="rerun"><h2>{heading}</h2>{rerun}</div>' if summary.rerun else "",
    }


def _chart(counts: list[excerpts.CheckCount], summary: Summary) -> str:
    if not counts:
        return '<p class="empty">No findings.</p>'
    top = max(max(count.baseline, count.now) for count in counts)

    def bar(*parts: tuple[str, int]) -> str:
        shapes = "".join(
            f'<rect class="{kind}" width="{max(100 * number / top, 1):.1f}%" height="100%" rx="2"/>'
            for kind, number in parts
            if number
        )
        return f'<td><div class="bar"><b>{parts[0][1]:,}</b><svg aria-hidden="true">{shapes}</svg></div></td>'

    rows = [
        f'<tr><th scope="row"><button type="button" value="{code}" title="{_text(CODES[code].title)}" '
        f'aria-pressed="false">{code}</button></th>{bar(("before", before)) if summary.baseline else ""}'
        f'{bar(("accepted", now), ("failing", failing))}<td class="count">{failing:,}</td></tr>\n'
        for code, before, now, failing in counts
    ]
    columns = ["Check", *(["Baseline", "Candidate"] if summary.baseline else ["Findings"]), "Failing"]
    return _table("chart", columns, rows)


def _noise(results: list[excerpts.NoiseRow]) -> str:
    rows = [
        f'<tr><th scope="row"><code>{_text(row.entry)}</code></th><td>{row.baseline}</td><td>{row.now}</td>'
        f"<td>{_text(row.p_value)}</td><td>{_REGRESSED if row.regressed else _STEADY}"
        f"<p>{_text(row.explanation)}</p></details></td></tr>\n"
        for row in results
    ]
    return _table("noise", excerpts.NOISE_COLUMNS, rows) if rows else ""


def _table(name: str, columns: Iterable[str], rows: list[str]) -> str:
    header = "".join(f'<th scope="col">{column}</th>' for column in columns)
    return f'<table id="{name}"><thead><tr>{header}</tr></thead><tbody>\n{"".join(rows)}</tbody></table>'


def _list(kind: str, lines: Iterable[str]) -> str:
    items = "".join(f"<li>{_text(line)}</li>" for line in lines)
    return items and f'<ul class="{kind}">{items}</ul>'


def _text(plain: str | None) -> str:
    return escape(inert(plain or ""))


def _json(value: Json) -> str:
    """Without `<`, nothing in it can end its script element."""
    return json_line(value).replace("<", "\\u003c")


def _asset(name: str) -> str:
    return (files("replaygate.report.formats") / "page" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
