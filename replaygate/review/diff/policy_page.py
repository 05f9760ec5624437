"""Words a policy diff for a reviewer."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from replaygate.inspectors.jsontext import as_json
from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.summary import PolicyStamp
from replaygate.model.trace import Json, JsonObject
from replaygate.model.verdict import Finding
from replaygate.report.render.wording import counted, finding_location, trace_name
from replaygate.review.diff.acceptance import Outcome
from replaygate.review.diff.flips import Flip, Flips
from replaygate.review.diff.policy import KINDS, Change, PolicyDiff
from replaygate.review.examples import Example
from replaygate.review.pages import Group, Item, Line, Page, Verbatim

_COLOURS = {"looser": "red", "unclassified": "yellow", "tighter": "green"}
_FLIP_HEADINGS = {
    "now_passing": "Traces that now pass",
    "now_failing": "Traces that now fail",
    "still_failing": "Traces that still fail, with other findings",
}
_FINDING_FIELDS = ("failure", "code", "tool", "call", "argument", "message")


def policy_diff_page(
    diff: PolicyDiff, flips: Flips | None, accepted: Sequence[str], scanners: Sequence[SecretScanner]
) -> Page:
    outcome = Outcome(_objections(diff), diff.new.digest, accepted)
    groups = []
    for kind in KINDS:
        items = [_item(change, scanners) for change in diff.changes if change.kind == kind]
        groups.append(Group(kind.title(), items, colour=_COLOURS.get(kind)))
    closing = outcome.lines("nothing is looser" if diff.changes else "the policies mean the same")
    data: JsonObject = outcome.data() | {
        "old": _stamp_data(diff.old),
        "new": _stamp_data(diff.new),
        "keeps_version": diff.keeps_version,
        "changes": [_change_data(change, scanners) for change in diff.changes],
    }
    if flips is not None:
        closing = [*_flip_summary(diff, flips), *closing]
        data["traces"] = {"total": flips.total}
        for name, flipped in flips.by_kind.items():
            groups.append(Group(_FLIP_HEADINGS[name], list(map(_flip_item, flipped))))
            data["traces"][name] = list(map(_flip_data, flipped))
    title = f"Policy {diff.new.name}: version {diff.old.version} to {diff.new.version}"
    return Page(title, groups, closing, outcome.passed, data, scanners)


def _objections(diff: PolicyDiff) -> list[str]:
    counts = {"loosening": diff.count("looser"), "unclassified change": diff.count("unclassified")}
    objections = [counted(number, noun) for noun, number in counts.items() if number]
    return objections + ([f"the version is still {diff.new.version}"] if diff.keeps_version else [])


def _item(change: Change, scanners: Sequence[SecretScanner]) -> Item:
    details = [Line(change.text)]
    if change.example is not None:
        details += _example_lines(change.example, scanners)
        details.append(Line("NEW passes it. OLD stops it with", ", ".join(change.old_failures)))
    elif change.kind == "looser" and change.explains is not None:
        details.append(Line("No example was found. Another check may still stop such a call."))
    if change.traces is not None:
        traces = counted(change.traces, "trace") if change.traces else "no trace"
        details.append(Line(f"Exercised by {traces}."))
    location = "" if change.line is None else f"({change.line})"
    return Item(change.setting, f"{change.edit} {location}".strip(), details)


def _example_lines(example: Example, scanners: Sequence[SecretScanner]) -> Iterator[Line]:
    def shown(value: Json) -> str:
        return as_json(_masked_tree(value, scanners))

    steps = [] if example.user is None else [("a human says", shown(example.user))]
    for call, equal in groupby(example.calls):
        times = len(list(equal))
        result = "" if call.result is None else f" -> {shown(call.result)}"
        label = f"{times:,} times" if times > 1 else ""
        outcome = f"{result}, which fails" if call.error else result
        steps.append((label, f"{call.name} {shown(call.arguments)}{outcome}"))
    extras = {"the agent says": example.reply, "egress_domain": example.egress_domain}
    steps += [(label, shown(value)) for label, value in extras.items() if value is not None]
    approval = "approved" if example.approvals else "with an approval_token"
    notes = [approval] if example.approvals or example.approval_token else []
    notes += [f"with {example.tokens:,} as its count of tokens"] if example.tokens else []
    notes += [] if example.id == "example" else ["in that trace"]
    for index, (label, code) in enumerate(steps):
        opening = "then:" if index else f"{', '.join(['Example', *notes])}:"
        yield Line(f"{opening} {label}".strip(), code)


def _masked_tree(value: Json, scanners: Sequence[SecretScanner]) -> Json:
    """As a tree, because the key that a value sits under can be what makes it a secret."""
    for scanner in scanners:
        value = scanner.mask_json(value)
    return value


def _stamp_data(stamp: PolicyStamp) -> JsonObject:
    return {"name": stamp.name, "version": stamp.version, "digest": Verbatim(stamp.digest)}


def _change_data(change: Change, scanners: Sequence[SecretScanner]) -> JsonObject:
    return {
        "kind": Verbatim(change.kind),
        "setting": change.setting,
        "edit": change.edit,
        "message": change.text,
        "source": change.line and str(change.line),
        "example": change.example and _masked_tree(change.example.row(), scanners),
        "old_failures": change.old_failures,
        "traces": change.traces,
    }


def _flip_item(flip: Flip) -> Item:
    findings = [("gone", each) for each in flip.gone.findings] + [("new", each) for each in flip.new.findings]
    labels = ((", ".join(filter(None, (way, finding_location(each)))), each) for way, each in findings)
    details = [Line(f"{label}:", each.failure) for label, each in labels]
    return Item(trace_name(flip.gone), f"({flip.gone.source})", details)


def _flip_summary(diff: PolicyDiff, flips: Flips) -> Iterator[Line]:
    passing, failing = len(flips.by_kind["now_passing"]), len(flips.by_kind["now_failing"])
    judged = counted(flips.total, "trace")
    yield Line(f"{judged} judged under both: {passing:,} now pass, {failing:,} now fail.")
    if unexercised := [change.setting for change in diff.changes if change.traces == 0]:
        yield Line("No trace exercises:", ", ".join(dict.fromkeys(unexercised)))


def _flip_data(flip: Flip) -> JsonObject:
    trace = {"id": flip.gone.id, "trial": flip.gone.trial, "source": flip.gone.source}
    gone, new = (list(map(_finding_data, verdict.findings)) for verdict in (flip.gone, flip.new))
    return trace | {"gone": gone, "new": new}


def _finding_data(finding: Finding) -> JsonObject:
    return {name: getattr(finding, name) for name in _FINDING_FIELDS}
