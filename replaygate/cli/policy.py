"""`replaygate policy`."""

import sys
from typing import Any

import click

from replaygate.cli import options, reviewing
from replaygate.engine import Gate
from replaygate.errors import InputError, PolicyError
from replaygate.output.console import tell
from replaygate.report.render.terminal import Terminal
from replaygate.report.render.wording import counted
from replaygate.review.corpus import read_traces
from replaygate.review.dead_entries import warnings_for
from replaygate.review.learn.learning import learn_policy
from replaygate.review.reviews import review_coverage, review_policy, review_tests
from replaygate.runner.options import DEFAULT_POLICY, DEFAULT_TRACES


@click.group("policy")
def command() -> None:
    """Validate, test, compare, learn and measure policies."""


@command.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=options.PATH)
def validate(files: tuple[str, ...]) -> int:
    """List a policy's mistakes, and warn of entries that can never apply.

    The default FILE is policies/boundary.yaml. A mistake exits 2; warnings alone exit 0.
    """
    terminal = Terminal(sys.stdout)
    mistakes: list[InputError] = []
    for file in files or (DEFAULT_POLICY,):
        try:
            gate = Gate.load(file)
        except PolicyError as error:
            mistakes += error.mistakes
            continue
        warnings = warnings_for(gate.policy)
        for warning in warnings:
            terminal.line(gate.scanner.mask(f"warning: {warning}"), fg="yellow")
        state = f"valid, with {counted(len(warnings), 'warning')}" if warnings else "valid"
        stamp = gate.policy.stamp
        outcome = gate.scanner.mask(f"{file} is {state}: {stamp.name}, version {stamp.version}")
        terminal.line(f"{outcome}, {stamp.digest}")
    if mistakes:
        raise PolicyError(mistakes)
    return 0


@command.command()
@reviewing.old
@reviewing.new
@options.repeatable(
    "--traces", "traces", "PATH", "Also judge these traces under both policies.", type=options.PATH_OR_STDIN
)
@reviewing.accept
@reviewing.output_format
@options.input_format
def diff(output_format: str, **given: Any) -> int:
    """Show what a policy change lets through.

    OLD and NEW are files, git:REF:PATH or builtin:NAME.

    Exits 1 on a loosening, on a change that cannot be classified, and on a change that keeps the version.
    """
    return reviewing.finish(review_policy(**given, warn=tell), output_format)


@command.command()
@options.paths
@options.input_format
def learn(paths: tuple[str, ...], input_format: str | None) -> int:
    """Print a starter policy that known-good traces pass.

    What had to stay open for them to pass is marked REVIEW. The default PATH is fixtures/boundary.jsonl.
    """
    traces = read_traces(paths or (DEFAULT_TRACES,), tell, input_format)
    sys.stdout.write(learn_policy(traces))
    return 0


@command.command()
@options.paths
@options.policy
@click.option(
    "--fail-under",
    metavar="PERCENT",
    type=click.FloatRange(0, 100),
    help="Exit 1 if a smaller share of the entries is exercised.",
)
@reviewing.output_format
@options.input_format
def coverage(paths: tuple[str, ...], output_format: str, **given: Any) -> int:
    """Count the traces that reach and trip each policy entry.

    An entry that stops things is exercised once a trace trips it, and one that lets things through once a
    trace reaches it. The default PATH is fixtures/boundary.jsonl.
    """
    page = review_coverage(traces=paths or (DEFAULT_TRACES,), **given, warn=tell)
    return reviewing.finish(page, output_format)


@command.command()
@options.paths
@options.policy
@reviewing.output_format
@options.input_format
def test(paths: tuple[str, ...], output_format: str, **given: Any) -> int:
    """Test a policy on rows that say how they should fail.

    A row with `should_fail` must have exactly the findings that it lists, by code or rule id. Any other row
    must pass. Exits 1 on a difference. The default PATH is fixtures/boundary.jsonl.
    """
    page = review_tests(traces=paths or (DEFAULT_TRACES,), **given, warn=tell)
    return reviewing.finish(page, output_format)
