"""`replaygate convert`."""

import sys
from contextlib import nullcontext

import click

from replaygate.cli import options, reporting
from replaygate.engine import Gate
from replaygate.errors import InputError, ReplaygateError
from replaygate.files import atomic_writer
from replaygate.inspectors.secrets import Redactor, SecretScanner
from replaygate.output.console import tell
from replaygate.report.render.escaping import json_line
from replaygate.runner.inputs import find_inputs, read_inputs
from replaygate.traces import to_row


@click.command("convert")
@options.required_paths(type=options.PATH_OR_STDIN)
@options.out
@options.masking_policy
@options.input_format
def command(paths: tuple[str, ...], out: str | None, policy: str | None, input_format: str | None) -> int:
    """Write logs of any known format as native rows, to show what the gate sees.

    A PATH is a file, a folder, or - for stdin. Secrets become <secret:KIND:N>.
    """
    scanner = Gate.load(policy).scanner if policy else SecretScanner()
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
                file.write(json_line(Redactor(scanner).redact(to_row(outcome))) + "\n")
        # A file that lacks the unreadable traces would pass a check that its source fails.
        if status and out is not None:
            raise ReplaygateError(f"{out} was not written, because some of the input cannot be read")
    return status
