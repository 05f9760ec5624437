"""What `blame` and `shrink` found, as text and as JSON. All that comes from files is masked here."""

from collections.abc import Iterator, Sequence

from msgspec import to_builtins
from msgspec.structs import replace

from replaygate.inspectors.secrets import SecretScanner
from replaygate.model.trace import JsonObject
from replaygate.record.diagnose.blame import Blame
from replaygate.record.diagnose.changes import Change
from replaygate.record.diagnose.search import Counts
from replaygate.report.render.wording import counted
from replaygate.text import shorten

MAX_DIFF_LINES = 40
MAX_DIFF_WIDTH = 2000
BUDGET_SPENT = "--max-requests is spent. Raise it, and run again."

_KINDS = {"tool_order": "the order of the tools", "prompt": "the prompt", "model": "the model"}


def failed_in(counts: Counts | None) -> str:
    if counts is None or not counts.trials:
        return "it cannot be run" if counts and counts.errors else "not tried"
    return f"{counts.failures:,} of {counted(counts.trials, 'trial')} failed"


def masked(change: Change, scanner: SecretScanner) -> Change:
    def mask(lines: Sequence[str]) -> list[str]:
        # A private key spans lines.
        return scanner.mask("\n".join(lines)).split("\n") if lines else []

    name = change.name and scanner.mask(change.name)
    return replace(
        change,
        file=scanner.mask(change.file),
        name=name,
        removed=mask(change.removed),
        added=mask(change.added),
    )


def heading(change: Change) -> str:
    named = change.name if change.kind == "file" else f"the {change.kind} {change.name}"
    what = _KINDS.get(change.kind, named)
    return f"{change.file}:{change.line}" + (f" ({what})" if what else "")


def diff_lines(change: Change, limit: int = MAX_DIFF_LINES) -> Iterator[str]:
    """For a change that is already masked."""
    for sign, lines in (("-", change.removed), ("+", change.added)):
        yield from (f"{sign} {shorten(line, MAX_DIFF_WIDTH, counted=True)}" for line in lines[:limit])
        if len(lines) > limit:
            yield f"{sign} … and {counted(len(lines) - limit, 'more line')}"


def conclusion(found: Blame) -> str:
    finding = found.finding
    what = f"{found.id} has {finding.failure}" if finding else ""
    changes = f"{counted(found.changes, 'change')} since {found.ref}"
    counts = f"At {found.ref}, {failed_in(found.base)}. Now, {failed_in(found.now)}."
    together = ", which fail only together" if len(found.causes) > 1 else ""
    return {
        "found": f"{what} because of {len(found.causes):,} of the {changes}{together}.",
        "no_failure": f"No cause: {found.id} has no failing finding in this recording.",
        "no_changes": f"No cause: {what}, but the stack has not changed since {found.ref}.",
        "not_reproduced": f"No cause: {what}, but the failure does not come back: {failed_in(found.now)}.",
        "base_fails": f"No cause: {what}, but the base fails too. {counts}",
        "unconfirmed": f"No cause: {what}, but too seldom to confirm any of the {changes}. {counts}",
        "budget_spent": f"No cause: {BUDGET_SPENT}",
    }[found.outcome]


def as_json(found: Blame, scanner: SecretScanner) -> JsonObject:
    causes = [to_builtins(masked(change, scanner)) | {"without": without} for change, without in found.causes]
    document: JsonObject = to_builtins(
        {
            "id": scanner.mask(found.id),
            "base": scanner.mask(found.ref),
            "finding": found.finding and found.finding.failure,
            "outcome": found.outcome,
            "message": scanner.mask(conclusion(found)),
            "changes": found.changes,
            "causes": causes,
            "counts": {"causes": found.with_causes, "rest": found.rest, "base": found.base, "now": found.now},
            "requests": found.requests,
        }
    )
    return document
