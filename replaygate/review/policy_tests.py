"""`policy test`: compares each row's findings with those that its `should_fail` names."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from replaygate.baseline.waivers import Waivers
from replaygate.engine import Gate
from replaygate.errors import InputError, PolicyError, ReplaygateError
from replaygate.model.codes import CODES, NEED_A_BASELINE, NEED_THE_WHOLE_RUN
from replaygate.model.trace import Trace
from replaygate.model.verdict import Finding, Verdict
from replaygate.report.render.wording import counted
from replaygate.review.pages import Group, Item, Line, Page
from replaygate.traces import should_fail

_NEVER_FOUND = NEED_A_BASELINE | NEED_THE_WHOLE_RUN


class Difference(Struct):
    id: str
    source: str
    kind: Literal["missing", "unexpected", "warning"]
    """A `warning` is unexpected too, but fails nothing."""
    name: str
    message: str


def policy_test_page(gate: Gate, traces: Iterable[Trace]) -> Page:
    waivers = Waivers(gate.policy, gate.scanner.mask)
    rules = [rule.id for rule in gate.policy.rules]
    differences: list[Difference] = []
    mistakes: list[InputError] = []
    tripped: set[str | None] = set()
    total = failed = 0
    has_substance = False
    for trace in traces:
        try:
            expected = should_fail(trace)
        except InputError as error:
            mistakes.append(InputError(error.file, error.line, gate.scanner.mask(error.cause)))
            continue
        verdict = gate.judge(trace)
        waivers.apply(verdict)
        found = list(_differences(verdict, expected, rules))
        differences += found
        tripped.update(map(_broken_rule, verdict.findings))
        total += 1
        failed += any(each.kind != "warning" for each in found)
        has_substance |= bool(verdict.calls or verdict.findings or verdict.expects_no_calls or expected)
    if mistakes:
        raise PolicyError(mistakes)
    if not has_substance:
        raise ReplaygateError("no row has a tool call or a `should_fail`, so nothing was tested")
    return _page(gate, differences, [rule for rule in rules if rule not in tripped], total, failed)


def _broken_rule(finding: Finding) -> str | None:
    """A rule that could not be decided is not shown to work."""
    return None if finding.code == "undecidable" else finding.rule


def _differences(verdict: Verdict, expected: list[str], rules: list[str]) -> Iterator[Difference]:
    met: set[str] = set()
    waived: set[str] = set()
    for finding in verdict.findings:
        names = {finding.code, finding.failure, _broken_rule(finding)}
        named = [name for name in expected if name in names]
        (waived if finding.status == "waived" else met).update(named)
        if not named and finding.status != "waived":
            message = f"Call {finding.call}: {finding.message}" if finding.call else finding.message
            kind: Literal["warning", "unexpected"] = (
                "warning" if finding.status == "warning" else "unexpected"
            )
            yield Difference(verdict.id, verdict.source, kind, finding.failure, message)
    for name in expected:
        if name not in met:
            message = "A waiver excuses it." if name in waived else _why_missing(name, rules)
            yield Difference(verdict.id, verdict.source, "missing", name, message)


def _why_missing(name: str, rules: list[str]) -> str:
    code, _, subject = name.partition(":")
    if name not in rules:
        if code in _NEVER_FOUND:
            return "Only `check` finds this, as it takes a baseline or a stack."
        if code not in CODES or (code == "rule_violated" and subject not in ("", *rules)):
            close = get_close_matches(subject if code in CODES else code, [*rules, *CODES], n=1)
            return f"No finding code or rule has this name{f'; did you mean {close[0]}?' if close else '.'}"
    return "The row has no such finding."


def _page(gate: Gate, differences: list[Difference], untripped: list[str], total: int, failed: int) -> Page:
    def items(kind: str) -> list[Item]:
        of_kind = (each for each in differences if each.kind == kind)
        return [Item(each.id, f"({each.source})", [Line(f"{each.name}: {each.message}")]) for each in of_kind]

    groups = [
        Group("Expected, but not found", items("missing"), colour="red"),
        Group("Found, but not expected", items("unexpected"), colour="red"),
        Group("Warnings", items("warning"), colour="yellow"),
        Group("Rules that no row trips", [Item(rule) for rule in untripped], colour="yellow"),
    ]
    rows = counted(total, "row")
    outcome = f"FAILED: {failed:,} of {rows} not as expected." if failed else f"PASSED: {rows} as expected."
    data = {
        "passed": not failed,
        "rows": total,
        "failed": failed,
        "differences": [asdict(each) for each in differences if each.kind != "warning"],
        "warnings": [asdict(each) for each in differences if each.kind == "warning"],
        "untripped_rules": untripped,
    }
    title = f"Tests of the policy {gate.policy.stamp.name}"
    return Page(title, groups, [Line(outcome)], not failed, data, [gate.scanner])
