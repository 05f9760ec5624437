"""`replaygate explain`."""

import os
import sys

import click
from msgspec.structs import replace

from replaygate.cli import options
from replaygate.cli.console import tell
from replaygate.cli.reporting import write_reports
from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.report.formats.timeline import TimelineReporter
from replaygate.runner.compare.run_rules import conclude
from replaygate.runner.judging import judge_stream
from replaygate.runner.run import Run, RunOptions
from replaygate.runner.select_traces import pick_traces


@click.command("explain")
@click.argument("place", metavar="PATH[:LINE]", type=click.Path(readable=False, allow_dash=True))
@options.trace_id
@click.option("--trial", metavar="N", type=int, help="Only this trial of the id.")
@options.policy
@options.baseline
@options.input_format
@click.option(
    "--ask-model",
    metavar="STACK",
    type=click.Path(readable=False),
    help="Add a guess at the cause, by this stack file's model. It changes no verdict.",
)
def command(
    place: str,
    trace_id: str | None,
    trial: int | None,
    policy: str,
    baseline: str | None,
    input_format: str | None,
    ask_model: str | None,
) -> int:
    """Show one trace, call by call, with each finding, its policy line and its remedy.

    Name the trace with --id, or by the line that it starts on. A file of one trace needs neither.
    With --baseline, the baseline's trace of the same id is shown too.
    """
    path, line = _split_place(place)
    asked = RunOptions([path], policy, trace_id, baseline, input_format=input_format)
    run = Run(Gate.load(policy), asked, TimelineReporter.detail, tell)
    traces = pick_traces(run, line, trial)
    run.options = replace(asked, trace_id=traces[0].id if traces else trace_id)
    run.is_excerpt = True
    verdicts = conclude(run, judge_stream(run.gate, traces, replace(run.request, keys=None)))
    shown = list(verdicts)
    if not shown and not run.summary.errors:
        raise ReplaygateError(run.gate.scanner.mask(f"neither {path} nor its baseline has the id {trace_id}"))
    write_reports([TimelineReporter(sys.stdout, run.counterparts)], shown, run.summary)
    if ask_model is not None:
        from replaygate.cli.ask_model import write_guess

        write_guess(ask_model, shown, run.gate.scanner)
    return run.summary.exit_status


def _split_place(place: str) -> tuple[str, int | None]:
    path, _, line = place.rpartition(":")
    return (path, int(line)) if path and line.isdecimal() and not os.path.exists(place) else (place, None)
