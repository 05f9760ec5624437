"""The chart of findings by check and by rule. Every number in it counts findings."""

from replaygate.model.codes import CODES
from replaygate.model.summary import Summary
from replaygate.report.formats.page.counts import FindingCounts
from replaygate.report.formats.page.markup import filter_button, header_row, text
from replaygate.report.render.excerpts import CheckCount, check_counts, rule_counts

_NOT_IN_A_BASELINE = '<td class="aside" title="Only a comparison finds it, so a baseline has none.">n/a</td>'


def chart(summary: Summary, counts: FindingCounts) -> str:
    baseline = summary.baseline
    groups = {
        "check": check_counts(summary, counts.failing_codes),
        "rule": rule_counts(summary, counts.failing_rules),
    }
    if not groups["check"]:
        return '<p class="empty">No findings.</p>'
    top = max(max(row.baseline, row.now) for rows in groups.values() for row in rows)
    columns = [*(["Baseline findings", "Findings now"] if baseline else ["Findings"]), "Failing"]
    bodies = "".join(
        f"<tbody>{header_row([kind.title(), *columns])}"
        f"{''.join(_drawn(kind, row, top, compared=baseline is not None) for row in rows)}</tbody>"
        for kind, rows in groups.items()
        if rows
    )
    return f'<table id="chart" class="{"compared" if baseline else ""}">{bodies}</table>'


def _drawn(kind: str, row: CheckCount, top: int, *, compared: bool) -> str:
    code = CODES[row.code] if kind == "check" else None
    button = filter_button(kind, row.code, text(row.code), code.title if code else "")
    before = _NOT_IN_A_BASELINE if code and code.needs_baseline else _bar(top, ("before", row.baseline))
    now = _bar(top, ("accepted", row.now), ("failing", row.failing))
    cells = f'{before if compared else ""}{now}<td class="count">{row.failing:,}</td>'
    return f'<tr><th scope="row">{button}</th>{cells}</tr>\n'


def _bar(top: int, *parts: tuple[str, int]) -> str:
    """The later parts are drawn over the first, whose number is shown."""
    shapes = "".join(
        f'<rect class="{kind}" width="{max(100 * number / top, 1):.1f}%" height="100%" rx="2"/>'
        for kind, number in parts
        if number
    )
    return f'<td><div class="bar"><b>{parts[0][1]:,}</b><svg aria-hidden="true">{shapes}</svg></div></td>'
