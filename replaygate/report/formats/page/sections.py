"""The sections that fold out below the summary: the noise tests, the fixed findings, and what was checked."""

from replaygate.model.summary import BaselineSummary, FixedFinding, Summary
from replaygate.report.formats.page.markup import code, plain_list, table, text
from replaygate.report.render import excerpts
from replaygate.report.render.wording import counted

_NOISE_COLUMNS = ("Noisy entry", "Baseline", "Now", "p", "Outcome")
_FIXED_COLUMNS = ("Id", "Check or rule", "About", "Findings")
_NOISE_UNIT = (
    "These count trials, not findings, of the ids that both runs have. One trial can have several findings."
)
_IDLE_UNIT = (
    " agent_went_idle counts each trial without a call. Unless their number rose by more than chance, "
    "such a trial is a finding only if every baseline trial of its id made an allowed call."
)


def sections(summary: Summary) -> str:
    return _noise(summary) + (_fixed(summary.baseline) if summary.baseline else "") + _checked(summary)


def _noise(summary: Summary) -> str:
    results = excerpts.noise_rows(summary)
    if not results:
        return ""
    rows = [
        (
            code(row.entry),
            f"{row.baseline} trials",
            f"{row.now} trials",
            text(row.p_value),
            ('<b class="failing">Regressed.</b> ' if row.regressed else "") + text(row.explanation),
        )
        for row in results
    ]
    unit = _NOISE_UNIT + (_IDLE_UNIT if any(row.entry == "agent_went_idle" for row in results) else "")
    regressed = sum(row.regressed for row in results)
    gist = f"{counted(len(results), 'test')}, of which {regressed:,} found a regression"
    body = f'<p class="aside">{unit}</p>{table(_NOISE_COLUMNS, rows)}'
    return _section("noise", "Noise", gist, body, is_open=regressed > 0)


def _fixed(baseline: BaselineSummary) -> str:
    if not baseline.fixed:
        return ""
    rows = [
        (text(each.id), code(each.rule or each.code), _about(each), f"{each.count:,}")
        for each in baseline.fixed_findings
    ]
    body = table(_FIXED_COLUMNS, rows)
    if more := baseline.fixed - sum(each.count for each in baseline.fixed_findings):
        body += f'<p class="aside">Not listed: {counted(more, "more finding")}.</p>'
    return _section("fixed", "Fixed", f"{counted(baseline.fixed, 'finding')} of the baseline", body)


def _about(fixed: FixedFinding) -> str:
    return ", ".join(code(part) for part in dict.fromkeys((fixed.tool, fixed.thing)) if part)


def _checked(summary: Summary) -> str:
    more = summary.file_count - len(summary.files)
    facts = {
        "Files": plain_list("files", [*summary.files, *([f"and {more:,} more"] if more > 0 else [])]),
        "Baseline": summary.baseline and code(summary.baseline.name),
        "Policy": code(summary.policy_path),
        "Checks": plain_list("checks-run", summary.checks),
    }
    body = "".join(f"<dt>{name}</dt><dd>{fact}</dd>" for name, fact in facts.items() if fact)
    gist = f"{counted(summary.file_count, 'file')}, with {counted(len(summary.checks), 'check')}"
    return _section("checked", "Checked", gist, f"<dl>{body}</dl>", is_open=summary.exit_status == 0)


def _section(name: str, title: str, gist: str, body: str, *, is_open: bool = False) -> str:
    heading = f"<summary><b>{title}:</b> {gist}</summary>"
    return f'<details id="{name}"{" open" if is_open else ""}>{heading}{body}</details>\n'
