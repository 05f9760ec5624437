"""What the commands that ask a model share: their options, a progress bar and token totals."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from replaygate.cli import options
from replaygate.providers.base import Tokens
from replaygate.record.access import RETRIES, TIMEOUT
from replaygate.record.replay.options import JOBS

paths = options.required_paths(type=options.PATH)
stack = options.file("--stack", required=True, help="The stack file.")
out = options.file("--out", required=True, help="The file to write.")
ids = options.repeatable("--id", "ids", "ID", "Only this fixture.")
jobs = options.number("--jobs", "Requests at a time.", 1, 256, default=JOBS)
retries = options.number(
    "--retries", "After a time-out, a rate limit or a server error.", 0, 20, default=RETRIES
)
timeout = click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=TIMEOUT,
    show_default=True,
    help="For one request, or one run of your own agent.",
)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives the function that counts one step. The bar is drawn only on a terminal."""
    if not total or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True, markup=False), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)


def token_totals(tokens: Tokens) -> str:
    if not (tokens.input or tokens.output):
        return "Tokens: none reported."
    return f"Tokens: {tokens.input:,} in, {tokens.output:,} out."
