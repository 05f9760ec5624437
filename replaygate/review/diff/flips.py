"""Judges a corpus under two policies, and keeps what they disagree on."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from replaygate.engine import Gate
from replaygate.masking import masked_verdict
from replaygate.model.trace import Trace
from replaygate.model.verdict import Finding, Verdict
from replaygate.review.corpus import WaivingGate
from replaygate.review.diff.policy import Change


class Flip(Struct):
    """One trace. Its verdicts hold only the findings that the other policy lacks."""

    gone: Verdict
    new: Verdict


class Flips(Struct):
    total: int
    by_kind: dict[str, list[Flip]]


def find_flips(old: Gate, new: Gate, changes: Iterable[Change], traces: Iterable[Trace]) -> Flips:
    """Also counts, on each change that may loosen, the traces that exercise it."""
    before, after = WaivingGate(old), WaivingGate(new)
    watched = [(change, change.explains) for change in changes if change.explains is not None]
    for change, _ in watched:
        change.traces = 0
    flips = Flips(0, {"now_passing": [], "now_failing": [], "still_failing": []})
    for trace in traces:
        flips.total += 1
        was, now = before.failing(trace), after.failing(trace)
        gone, added = _without(was, now), _without(now, was)
        for change, explains in watched:
            change.traces = (change.traces or 0) + any(explains(each, trace) for each in gone)
        if gone or added:
            kind = "still_failing" if was and now else "now_passing" if was else "now_failing"
            verdicts = masked_verdict(trace, gone, old.scanner), masked_verdict(trace, added, new.scanner)
            flips.by_kind[kind].append(Flip(*verdicts))
    return flips


def _without(findings: list[Finding], others: list[Finding]) -> list[Finding]:
    left = Counter((each.call, each.argument, each.code, each.rule, each.tool, each.thing) for each in others)
    kept = []
    for each in findings:
        key = each.call, each.argument, each.code, each.rule, each.tool, each.thing
        left[key] -= 1
        if left[key] < 0:
            kept.append(each)
    return kept
