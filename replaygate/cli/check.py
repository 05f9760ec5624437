"""`replaygate check`."""

from itertools import chain
from typing import Any

import click

from replaygate.cli import options, reporting
from replaygate.cli.progress import with_progress
from replaygate.engine import Gate
from replaygate.output.console import tell
from replaygate.output.reports import ReportFile, detail_for, run_with_reports
from replaygate.runner.inputs import opening_tally, skipped_line
from replaygate.runner.options import DEFAULT_TRACES, RunOptions
from replaygate.runner.parallel.dispatch import judge_sources
from replaygate.runner.plan import RunPlan
from replaygate.traces import find_sources


@click.command("check")
@options.paths
@options.policy
@options.trace_ids
@options.baseline
@options.file("--stack", type=click.Path(), help="Every trace must be a recording of this stack.")
@click.option("--no-stack", is_flag=True, help="Do not compare recordings with their stack and fixtures.")
@reporting.format_option
@reporting.report_option
@reporting.group_option
@options.input_format
@options.number("--jobs", "Processes to use. Default: by input size.", 1)
@click.option("--shard", metavar="I/N", help="Judge one of N shares of the input, for `replaygate merge`.")
@click.option("--scheduler", metavar="ADDRESS", help="Judge on this dask.distributed cluster.")
def command(
    paths: tuple[str, ...],
    output_format: str,
    reports: list[ReportFile],
    shard: str | None,
    group_by: str,
    **given: Any,
) -> int:
    """Judge recorded traces against a policy.

    A PATH is a file, a folder, or - for stdin. The default is fixtures/boundary.jsonl.
    """
    asked = RunOptions(paths or (DEFAULT_TRACES,), **given)
    if asked.stack and asked.no_stack:
        raise click.UsageError("--stack and --no-stack exclude each other.")
    if shard is not None and group_by == "rule":
        raise click.UsageError("a shard is no report. Give --group-by to `replaygate merge`.")
    reporting.require_text(group_by, output_format, reports)
    gate = Gate.load(asked.policy)
    plan = RunPlan(gate, asked, detail_for(output_format, reports, asked.baseline), with_progress)
    skipped: list[str] = []
    sources = list(find_sources(asked.paths, skipped.append))
    for path in skipped:
        tell(skipped_line(path), gate.scanner)
    inputs = asked.policy, asked.baseline, asked.stack, *sources
    reporting.refuse_overwriting(inputs, [path for _, path in reports])
    if shard is not None:
        from replaygate.cli.sharding import write_shard

        return write_shard(plan, sources, skipped, shard, output_format, reports).exit_status
    outcomes = chain([opening_tally(sources, skipped)], judge_sources(plan, sources, plan.request))
    return run_with_reports(plan, output_format, reports, tell, outcomes, group_by).exit_status
