"""Options that several commands share."""

import click

from replaygate.runner.options import DEFAULT_POLICY
from replaygate.traces import FORMAT_NAMES

policy = click.option(
    "--policy",
    metavar="FILE",
    type=click.Path(readable=False),
    default=DEFAULT_POLICY,
    show_default=True,
    help="The policy: a file, git:REF:PATH or builtin:NAME.",
)
trace_id = click.option("--id", "trace_id", metavar="ID", help="Only the traces with this id.")
baseline = click.option(
    "--baseline",
    metavar="PATH",
    type=click.Path(readable=False),
    help="The last known-good traces, or git:REF:PATH. Only regressions fail.",
)
input_format = click.option(
    "--input-format",
    metavar="NAME",
    type=click.Choice(FORMAT_NAMES),
    help=f"Read this format, and skip detection: {', '.join(FORMAT_NAMES)}.",
)
paths = click.argument(
    "paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False, allow_dash=True)
)
