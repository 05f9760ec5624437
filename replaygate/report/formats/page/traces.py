"""The data that the HTML report's script gets for a trace. Empty fields are left out."""

from collections import Counter, defaultdict
from itertools import groupby

from replaygate.model.trace import Json, JsonObject
from replaygate.model.verdict import Evidence, Finding, Step, Verdict
from replaygate.report.formats.page.comparison import comparison
from replaygate.report.render import excerpts, wording
from replaygate.report.render.escaping import visible
from replaygate.text import fit

MAX_FINDINGS = 100
MAX_STEPS = 300
_MAX_ID = 200
_ABRIDGED_TEXT = 120
_NEARBY_STEPS = 2


def trace(verdict: Verdict, number: int) -> JsonObject:
    findings = excerpts.leading_findings(verdict, len(verdict.findings))
    return _filled(
        number=number,
        id=visible(fit(verdict.id, _MAX_ID)),
        trial=str(verdict.trial or ""),
        source=visible(verdict.source),
        absent=verdict.absent,
        rerun=visible(verdict.rerun or ""),
        blame=visible(verdict.blame or ""),
        findings=[_finding(finding) for finding in findings[:MAX_FINDINGS]],
        unlisted=_counted_by_kind(findings[MAX_FINDINGS:]),
        notes=excerpts.findings_left_out(verdict, MAX_FINDINGS),
    )


def timeline(verdict: Verdict, *, abridged: bool) -> JsonObject:
    at_call: defaultdict[int | None, list[Finding]] = defaultdict(list)
    cited_by: defaultdict[int | None, list[int]] = defaultdict(list)
    for index, finding in enumerate(excerpts.leading_findings(verdict, MAX_FINDINGS)):
        at_call[finding.call].append(finding)
        for cited in _cited_steps(finding):
            cited_by[cited].append(index)
    wanted = {i for i, step in enumerate(verdict.steps) if step.number in at_call or i in cited_by}
    shown = _shown(len(verdict.steps), wanted)
    steps: list[Json] = []
    for is_shown, group in groupby(enumerate(verdict.steps), lambda pair: pair[0] in shown):
        if not is_shown:
            steps.append({"kind": "gap", "text": f"{wording.counted(len(list(group)), 'step')} left out"})
            continue
        steps += [
            _step(step, at_call.get(step.number, []), cited_by.get(i, []), abridged and i not in wanted)
            | {"index": i}
            for i, step in group
        ]
    return _filled(steps=steps, comparison=comparison(verdict))


def _cited_steps(finding: Finding) -> set[int | None]:
    of_values = {step for evidence in finding.evidence for _, _, step in evidence.values}
    return of_values | {evidence.step for evidence in finding.evidence}


def _shown(count: int, wanted: set[int]) -> set[int]:
    """A long conversation keeps its two ends, and the steps around each finding."""
    if count <= MAX_STEPS:
        return set(range(count))
    nearby = range(-_NEARBY_STEPS, _NEARBY_STEPS + 1)
    return {index + offset for index in (0, count - 1, *wanted) for offset in nearby}


def _counted_by_kind(findings: list[Finding]) -> list[JsonObject]:
    """Findings that are not listed still count, and still answer the filters."""
    kinds = Counter((each.code, each.rule or "", each.tool or "", each.status) for each in findings)
    return [
        _filled(code=code, rule=visible(rule), tool=visible(tool), status=status, count=count)
        for (code, rule, tool, status), count in kinds.items()
    ]


def _finding(finding: Finding) -> JsonObject:
    return _filled(
        code=finding.code,
        rule=visible(finding.rule or ""),
        subject=visible(finding.subject or ""),
        status=finding.status,
        tool=visible(finding.tool or ""),
        call=finding.call,
        argument=visible(finding.argument or ""),
        thing=visible(finding.thing),
        message=_lines(finding.message),
        evidence=[_evidence(evidence) for evidence in finding.evidence],
        policy=finding.policy and [visible(str(finding.policy)), visible(finding.policy.text)],
        remedy=_lines(finding.remedy),
    )


def _evidence(evidence: Evidence) -> JsonObject:
    def at(step: int | None) -> JsonObject:
        return {} if step is None else {"step": step}

    values = [
        {"name": visible(name), "value": _lines(value)}
        | _filled(words=[_lines(word) for word in evidence.words if word in value])
        | at(step)
        for name, value, step in evidence.values
    ]
    return _filled(text=_lines(evidence.text), values=values) | at(evidence.step)


def _step(step: Step, findings: list[Finding], cited_by: list[int], abridged: bool) -> JsonObject:
    def shown(text: str) -> str:
        return _lines(fit(text, _ABRIDGED_TEXT) if abridged else text)

    def argument(path: str, value: str) -> list[str]:
        statuses = [each.status for each in findings if wording.points_at(each, path)]
        return [visible(path), shown(value), *statuses[:1]]

    return _filled(
        kind=step.kind,
        text=shown(step.text),
        number=step.number,
        arguments=[argument(*pair) for pair in step.arguments],
        result=step.result and shown(step.result),
        consent=step.consent,
        failed=step.failed,
        citedBy=cited_by,
    )


def _lines(text: str) -> str:
    """The page shows line breaks and tabs as they are, and spells out other controls."""
    if text.isprintable():
        return text
    return "\n".join(visible(line.removesuffix("\r").expandtabs(4)) for line in text.split("\n"))


def _filled(**fields: Json) -> JsonObject:
    return {name: value for name, value in fields.items() if value}
