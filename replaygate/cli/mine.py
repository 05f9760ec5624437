"""`replaygate mine`."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext

import click

from replaygate.cli import options, reporting
from replaygate.engine import Gate
from replaygate.errors import InputError, ReplaygateError
from replaygate.files import atomic_writer
from replaygate.model.trace import Trace
from replaygate.output.console import tell
from replaygate.record.mine.anonymize import Anonymizer
from replaygate.record.mine.run import Choice, Mined, mine
from replaygate.report.render.escaping import json_line
from replaygate.report.render.wording import counted
from replaygate.runner.inputs import Sources, find_inputs, read_inputs


@click.command("mine")
@options.required_paths(type=options.PATH_OR_STDIN)
@options.policy
@options.out
@options.repeatable("--tool", "tools", "GLOB", "Also take this tool's good calls.")
@options.trace_ids
@options.repeatable("--call", "calls", "N", "Take only call N, as explain counts.", type=click.IntRange(1))
@options.number("--limit", "The most fixtures for each finding or tool.", 1)
@click.option("--anonymize", is_flag=True, help="Replace e-mail addresses, and the policy's personal data.")
@options.repeatable("--anonymize-pattern", "patterns", "REGEX", "Replace these matches too.")
@options.input_format
def command(
    paths: tuple[str, ...],
    policy: str,
    out: str | None,
    tools: tuple[str, ...],
    trace_ids: tuple[str, ...],
    calls: tuple[int, ...],
    limit: int | None,
    anonymize: bool,
    patterns: tuple[str, ...],
    input_format: str | None,
) -> int:
    """Turn logs into small fixtures: one for each call that has a finding, or that you choose.

    A PATH is a file, a folder, or - for stdin. Secrets become <secret:KIND:N>.
    """
    if tools and calls:
        raise click.UsageError("--tool and --call exclude each other.")
    gate = Gate.load(policy)
    anonymizer = Anonymizer(patterns, json.dumps(gate.policy.settings)) if anonymize or patterns else None
    sources = find_inputs(paths, tell)
    out = None if out == "-" else out
    if out is not None:
        reporting.refuse_overwriting([policy, *sources], [out])
    errors: list[InputError] = []
    traces = (
        each for each in _traces(sources, input_format, errors) if not trace_ids or each.id in trace_ids
    )
    mined = mine(traces, gate, Choice(tools, calls, limit), anonymizer)
    _sum_up(mined, gate.scanner.mask)
    if anonymizer is None and gate.scanner.without_personal_data(mined.fixtures) != mined.fixtures:
        tell("The fixtures hold personal data. To replace it, add --anonymize.")
    if errors and out is not None:
        raise ReplaygateError(f"{out} was not written, because some of the input cannot be read")
    if not mined.fixtures and not errors:
        raise ReplaygateError(_why_none(mined, trace_ids, bool(tools or calls)))
    with nullcontext(sys.stdout) if out is None else atomic_writer(out) as file:
        file.writelines(json_line(fixture) + "\n" for fixture in mined.fixtures)
    return 2 if errors else 0


def _traces(sources: Sources, input_format: str | None, errors: list[InputError]) -> Iterator[Trace]:
    for outcome in read_inputs(sources, input_format):
        if isinstance(outcome, Trace):
            yield outcome
        else:
            errors.append(outcome)
            tell(f"error: {outcome}")


def _sum_up(mined: Mined, mask: Callable[[str], str]) -> None:
    kept = f"Kept {counted(len(mined.fixtures), 'fixture')} from {counted(mined.traces, 'trace')}"
    for heading, reasons in ((kept, mined.kept), (f"Dropped {mined.dropped.total():,}", mined.dropped)):
        if reasons:
            tell(f"{heading}:")
        for reason, count in reasons.most_common():
            tell(f"{count:7,}  {mask(reason)}")


def _why_none(mined: Mined, trace_ids: tuple[str, ...], chose: bool) -> str:
    if not mined.traces:
        return f"no trace has the id {' or '.join(trace_ids)}" if trace_ids else "there is no trace to mine"
    if mined.dropped:
        return "no fixture is left to write"
    if chose:
        return f"no call in the {counted(mined.traces, 'trace')} is one that you chose"
    return f"no finding in {counted(mined.traces, 'trace')}. To keep good calls as fixtures, add --tool '*'"
