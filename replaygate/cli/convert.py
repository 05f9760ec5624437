"""`replaygate convert`."""

import sys
from collections.abc import Iterator
from typing import TextIO

import click

from replaygate.cli import options, reporting
from replaygate.engine import Gate
from replaygate.errors import InputError, ReplaygateError
from replaygate.files import atomic_writer
from replaygate.inspectors.secrets import Redactor, SecretScanner
from replaygate.model.trace import Trace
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
    outcomes = read_inputs(sources, input_format)
    if out is None or out == "-":
        return 2 if _write_rows(outcomes, scanner, sys.stdout) else 0
    reporting.refuse_overwriting([policy, *sources], [out])
    with atomic_writer(out) as file:
        # A file that lacks the unreadable traces would pass a check that its source fails.
        if _write_rows(outcomes, scanner, file):
            raise ReplaygateError(f"{out} was not written, because some of the input cannot be read")
    return 0


def _write_rows(outcomes: Iterator[Trace | InputError], scanner: SecretScanner, out: TextIO) -> int:
    """Returns the number of errors."""
    errors = 0
    for outcome in outcomes:
        if isinstance(outcome, InputError):
            errors += 1
            tell(f"error: {outcome}")
        else:
            out.write(json_line(Redactor(scanner).redact(to_row(outcome))) + "\n")
    return errors
