"""The data that the HTML report's script gets for a trace. Empty fields are left out."""

from collections import defaultdict
from itertools import groupby

from replaygate.model.trace import Json, JsonObject
from replaygate.model.verdict import Finding, Step, Verdict
from replaygate.report.render import excerpts, wording
from replaygate.report.render.escaping import visible
from replaygate.report.render.side_by_side import call_changes
from replaygate.text import fit

MAX_FINDINGS = 100
MAX_STEPS = 300
_ABRIDGED_TEXT = 120
_NEARBY_STEPS = 2


def trace(verdict: Verdict, number: int) -> JsonObject:
    return _filled(
        number=number,
        name=visible(excerpts.trace_title(verdict)),
        source=visible(verdict.source),
        absent=verdict.absent,
        findings=[_finding(finding) for finding in excerpts.leading_findings(verdict, MAX_FINDINGS)],
        notes=excerpts.findings_left_out(verdict, MAX_FINDINGS),
    )


def timeline(verdict: Verdict, *, abridged: bool) -> JsonObject:
    at_call: defaultdict[int | None, list[Finding]] = defaultdict(list)
    cited_by: defaultdict[int | None, list[int]] = defaultdict(list)
    for index, finding in enumerate(excerpts.leading_findings(verdict, MAX_FINDINGS)):
        at_call[finding.call].append(finding)
        for cited in dict.fromkeys(evidence.step for evidence in finding.evidence):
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
            for i, step in group
        ]
    return _filled(steps=steps, changes=call_changes(verdict))


def _shown(count: int, wanted: set[int]) -> set[int]:
    """A long conversation keeps its two ends, and the steps around each finding."""
    if count <= MAX_STEPS:
        return set(range(count))
    nearby = range(-_NEARBY_STEPS, _NEARBY_STEPS + 1)
    return {index + offset for index in (0, count - 1, *wanted) for offset in nearby}


def _finding(finding: Finding) -> JsonObject:
    return _filled(
        code=finding.code,
        subject=visible(finding.subject or ""),
        status=finding.status,
        tool=visible(finding.tool or ""),
        call=finding.call,
        argument=visible(finding.argument or ""),
        thing=visible(finding.thing),
        message=_lines(finding.message),
        evidence=[_lines(evidence.text) for evidence in finding.evidence],
        policy=finding.policy and [visible(str(finding.policy)), visible(finding.policy.text)],
        remedy=_lines(finding.remedy),
    )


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
        history=step.history,
        citedBy=cited_by,
    )


def _lines(text: str) -> str:
    """The page shows line breaks and tabs as they are, and spells out other controls."""
    if text.isprintable():
        return text
    return "\n".join(visible(line.removesuffix("\r").expandtabs(4)) for line in text.split("\n"))


def _filled(**fields: Json) -> JsonObject:
    return {name: value for name, value in fields.items() if value}
