"""What the commands that ask a model share: their options, a progress bar and token totals."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from replaygate.engine import Gate
from replaygate.inspectors.secrets import SecretScanner
from replaygate.providers.base import Tokens
from replaygate.record.access import RETRIES, TIMEOUT
from replaygate.record.replay.options import JOBS

_FILE = click.Path(readable=False)

paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=_FILE)
stack = click.option("--stack", metavar="FILE", type=_FILE, required=True, help="The stack file.")
out = click.option("--out", metavar="FILE", type=_FILE, required=True, help="The file to write.")
ids = click.option("--id", "ids", metavar="ID", multiple=True, help="Only this fixture. Repeatable.")
policy = click.option("--policy", metavar="FILE", help="Hide secrets as this policy defines them.")
jobs = click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 256),
    default=JOBS,
    show_default=True,
    help="Requests at a time.",
)
timeout = click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=TIMEOUT,
    show_default=True,
    help="For one request, or one run of your own agent.",
)
retries = click.option(
    "--retries",
    metavar="N",
    type=click.IntRange(0, 20),
    default=RETRIES,
    show_default=True,
    help="After a time-out, a rate limit or a server error.",
)


def scanner_for(policy: str | None) -> SecretScanner:
    return Gate.load(policy).scanner if policy else SecretScanner()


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
