"""What `blame` and `shrink` found, as text and as JSON."""

from collections.abc import Iterator
from itertools import chain, repeat

from msgspec import to_builtins

from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.trace import JsonObject
from replaygate.record.diagnose.blame import Blame
from replaygate.record.diagnose.change import MaskedChange, masked
from replaygate.record.diagnose.search import Counts
from replaygate.report.render.wording import counted
from replaygate.text import from_difference, shorten

MAX_DIFF_LINES = 40
MAX_DIFF_WIDTH = 2000
BUDGET_SPENT = "--max-requests is spent. Raise it, and run again."

_CONTEXT = 80
_KINDS = {"tool_order": "the order of the tools", "prompt": "the prompt", "model": "the model"}


def failed_in(counts: Counts | None) -> str:
    if counts is None or not counts.trials:
        return "it cannot be run" if counts and counts.errors else "not tried"
    return f"{counts.failures:,} of {counted(counts.trials, 'trial')} failed"


def masked_causes(found: Blame, scanner: SecretScanner) -> Iterator[tuple[MaskedChange, Counts]]:
    shown = masked((change for change, _ in found.causes), scanner)
    return zip(shown, (without for _, without in found.causes), strict=True)


def heading(change: MaskedChange) -> str:
    named = change.name if change.kind == "file" else f"the {change.kind} {change.name}"
    what = _KINDS.get(change.kind, named)
    return f"{change.file}:{change.line}" + (f" ({what})" if what else "")


def diff_lines(
    change: MaskedChange, limit: int = MAX_DIFF_LINES, width: int = MAX_DIFF_WIDTH
) -> Iterator[str]:
    for sign, lines, others in (("-", change.removed, change.added), ("+", change.added, change.removed)):
        for line, other in zip(lines[:limit], chain(others, repeat("")), strict=False):
            yield f"{sign} {shorten(from_difference(line, other, width, _CONTEXT), width, counted=True)}"
        if len(lines) > limit:
            yield f"{sign} … and {counted(len(lines) - limit, 'more line')}"


def conclusion(found: Blame) -> str:
    finding = found.finding
    what = f"{found.id} has {finding.failure}" if finding else ""
    changes = f"{counted(found.changes, 'change')} since {found.ref}"
    counts = f"At {found.ref}, {failed_in(found.base)}. Now, {failed_in(found.now)}."
    together = ", which fail only together" if len(found.causes) > 1 else ""
    is_only_one = found.changes == 1
    causes = f"the {changes}" if is_only_one else f"{len(found.causes):,} of the {changes}"
    suspects = f"the {changes}" if is_only_one else f"any of the {changes}"
    return {
        "found": f"{what} because of {causes}{together}.",
        "no_failure": f"No cause: {found.id} has no failing finding in this recording.",
        "no_changes": f"No cause: {what}, but the stack has not changed since {found.ref}.",
        "not_reproduced": f"No cause: {what}, but the failure does not come back: {failed_in(found.now)}.",
        "base_fails": f"No cause: {what}, but the base fails too. {counts}",
        "unconfirmed": f"No cause: {what}, but too seldom to confirm {suspects}. {counts}",
        "budget_spent": f"No cause: {BUDGET_SPENT}",
    }[found.outcome]


def as_json(found: Blame, scanner: SecretScanner) -> JsonObject:
    causes = [to_builtins(change) | {"without": without} for change, without in masked_causes(found, scanner)]
    document: JsonObject = to_builtins(
        {
            "id": scanner.mask(found.id),
            "base": scanner.mask(found.ref),
            "finding": found.finding and found.finding.failure,
            "outcome": found.outcome,
            "message": scanner.mask(conclusion(found)),
            "stale": found.stale and scanner.mask(found.stale),
            "changes": found.changes,
            "causes": causes,
            "counts": {"causes": found.with_causes, "rest": found.rest, "base": found.base, "now": found.now},
            "requests": found.requests,
        }
    )
    return document
