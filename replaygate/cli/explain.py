"""`replaygate explain`."""

import os
import sys
from typing import Any

import click
from msgspec.structs import replace

from replaygate.cli import options
from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.model.verdict import Verdict, key_of
from replaygate.output.console import tell
from replaygate.report.formats.timeline import TimelineReporter
from replaygate.runner.judging import judge_stream
from replaygate.runner.options import RunOptions
from replaygate.runner.plan import RunPlan
from replaygate.runner.run import run
from replaygate.runner.select_traces import select_traces


@click.command("explain")
@click.argument("location", metavar="PATH[:LINE]", type=options.PATH_OR_STDIN)
@options.trace_ids
@click.option("--trial", metavar="N", type=int, help="Only this trial of the id.")
@options.policy
@options.baseline
@options.input_format
@options.file(
    "--ask-model",
    metavar="STACK",
    help="Add a guess at the cause, by this stack file's model. It changes no verdict.",
)
def command(location: str, trial: int | None, ask_model: str | None, **given: Any) -> int:
    """Show one trace, call by call, with each finding, its policy line and its remedy.

    Name the trace with --id, or by the line that it starts on. A file of one trace needs neither.
    With --baseline, the baseline's trace of the same id is shown too.
    """
    path, line = _split_location(location)
    asked = RunOptions([path], **given)
    gate = Gate.load(asked.policy)
    verdicts: list[Verdict] = []
    try:
        traces, errors = select_traces(asked, line, trial, lambda text: tell(text, gate.scanner))
        asked = replace(asked, trace_ids=asked.trace_ids or [traces[0].id])
        plan = RunPlan(gate, asked, TimelineReporter.detail, is_excerpt=True, earlier_errors=errors)
        outcomes = judge_stream(gate, traces, replace(plan.request, keys=None))
        result = run(plan, verdicts.append, tell, outcomes)
        shown = {verdict.key for verdict in verdicts}
        unknown = [each for each in asked.trace_ids if key_of(each) not in shown]
        if unknown and not result.summary.errors:
            raise ReplaygateError(f"neither {path} nor its baseline has the id {', '.join(unknown)}")
    except ReplaygateError as error:
        # It may quote ids, in which only the policy's own patterns can find a secret.
        raise ReplaygateError(gate.scanner.mask(str(error))) from None
    reporter = TimelineReporter(sys.stdout, result.baseline_verdicts)
    for verdict in verdicts:
        reporter.add(verdict)
    reporter.finish(result.summary)
    if ask_model is not None:
        from replaygate.cli.ask_model import write_likely_cause

        write_likely_cause(ask_model, verdicts, gate.scanner, asked.baseline)
    return result.summary.exit_status


def _split_location(location: str) -> tuple[str, int | None]:
    path, _, line = location.rpartition(":")
    has_line = path and line.isdecimal() and not os.path.exists(location)
    return (path, int(line)) if has_line else (location, None)
