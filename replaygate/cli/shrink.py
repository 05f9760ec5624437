"""`replaygate shrink`."""

from collections.abc import Iterator
from typing import Any

import click

from replaygate.cli import asking, diagnosing, options
from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.files import atomic_writer
from replaygate.inspectors.secrets import Redactor
from replaygate.model.trace import JsonObject
from replaygate.output.console import tell
from replaygate.record.diagnose.failure import read_failure
from replaygate.record.diagnose.reductions import events_in
from replaygate.record.diagnose.shrink import Shrunk, shrink
from replaygate.record.diagnose.trials import Limits
from replaygate.record.diagnose.wording import BUDGET_SPENT, failed_in
from replaygate.record.selection import refuse_unsafe_output
from replaygate.report.render.escaping import json_line
from replaygate.report.render.wording import counted
from replaygate.stack.loading import read_stack


@click.command("shrink")
@diagnosing.recording
@diagnosing.trace_id
@options.policy
@asking.out
@diagnosing.finding
@diagnosing.max_requests
@asking.timeout
@asking.retries
def command(recording: str, trace_id: str, policy: str, out: str, finding: str | None, **given: Any) -> int:
    """Write the smallest fixture that still gives the same finding on the current stack.

    It drops messages, each call with its result, and then parts of long texts, and confirms the result with
    repeated trials. Your own agent runs as it does in replay.

    Exit status: 0 if it finds the smallest, 1 if it cannot.
    """
    gate, limits = Gate.load(policy), Limits(**given)
    try:
        failure = read_failure(recording, trace_id, gate, finding)
        stack = read_stack(failure.stack_file)
        refuse_unsafe_output(out, [recording, policy, *failure.fixture_paths], stack)
        with asking.progress("Requests, at most", limits.max_requests) as advance:
            result = shrink(failure, stack, gate, limits, advance)
    except ReplaygateError as error:
        # It may quote the agent, in whose words only the policy's own patterns can find a secret.
        raise ReplaygateError(gate.scanner.mask(str(error))) from None
    if result.row is not None:
        with atomic_writer(out) as file:
            file.write(json_line(Redactor(gate.scanner).redact(result.row)) + "\n")
    for line in _summary(result, failure.fixture.row, out):
        tell(line, gate.scanner)
    tell(diagnosing.cost(result.requests, result.tokens))
    return 0 if result.outcome == "found" else 1


def _summary(result: Shrunk, original: JsonObject, out: str) -> Iterator[str]:
    reason = {
        "no_failure": f"{original['id']} has no failing finding in this recording.",
        "not_reproduced": f"the failure does not come back: {failed_in(result.before)}.",
        "unconfirmed": "the failure is too rare to confirm a smaller fixture.",
        "budget_spent": BUDGET_SPENT,
    }.get(result.outcome)
    if result.row is None or result.finding is None:
        yield f"{out} was not written: {reason}"
        return
    yield f"Wrote {out}: {_size(result.row)}, from {_size(original)}."
    yield f"It gives {result.finding.failure}: {failed_in(result.after)}."
    if result.finding.call is None:
        yield "This finding is about no one call. Check that the fixture still asks for what it expects."
    if reason:
        yield f"Its long texts are still whole: {reason}"


def _size(row: JsonObject) -> str:
    context = row["context"]
    return f"{counted(len(events_in(context)), 'message')} in {counted(len(json_line(context)), 'character')}"
