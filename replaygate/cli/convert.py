"""`replaygate convert`."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext

import click
from msgspec.structs import replace

from replaygate.cli import options, reporting
from replaygate.engine import Gate
from replaygate.errors import InputError, ReplaygateError
from replaygate.files import atomic_writer
from replaygate.inspectors.secrets import SecretScanner
from replaygate.inspectors.secrets.rows import redacted_row
from replaygate.model.trace import JsonObject, Trace
from replaygate.output.console import tell
from replaygate.report.render.escaping import json_line
from replaygate.report.render.wording import located
from replaygate.runner.inputs import find_inputs, read_inputs
from replaygate.traces import to_row, trace_of


@click.command("convert")
@options.required_paths(type=options.PATH_OR_STDIN)
@options.out
@options.masking_policy
@options.input_format
def command(paths: tuple[str, ...], out: str | None, policy: str | None, input_format: str | None) -> int:
    """Write logs of any known format as native rows, to show what the gate sees.

    A PATH is a file, a folder, or - for stdin. Secrets become <secret:KIND:N>.
    """
    gate = Gate.load(policy) if policy else None
    scanner = gate.scanner if gate else SecretScanner()
    sources = find_inputs(paths, tell)
    out = None if out == "-" else out
    if out is not None:
        reporting.refuse_overwriting([policy, *sources], [out])
    status = 0
    with nullcontext(sys.stdout) if out is None else atomic_writer(out) as file:
        for outcome in read_inputs(sources, input_format):
            if isinstance(outcome, InputError):
                status = 2
                tell(f"error: {outcome}")
            else:
                row = to_row(outcome)
                masked = redacted_row(row, scanner)
                file.write(json_line(masked) + "\n")
                for warning in _changed_findings(gate, outcome, masked) if gate and masked != row else ():
                    tell(warning, scanner)
        # A file that lacks the unreadable traces would pass a check that its source fails.
        if status and out is not None:
            raise ReplaygateError(f"{out} was not written, because some of the input cannot be read")
    return status


def _changed_findings(gate: Gate, trace: Trace, masked: JsonObject) -> Iterator[str]:
    """A check may read a value that is now masked."""
    verdicts = gate.judge(trace), gate.judge(trace_of(masked))
    before, after = (
        Counter(located(each.failure, replace(each, line=None)) for each in verdict.findings)
        for verdict in verdicts
    )
    for change, findings in (("gains", after - before), ("loses", before - after)):
        for name in findings:
            yield f"warning: {verdicts[0].source}: with its secrets masked, {verdicts[0].id} {change} {name}"
