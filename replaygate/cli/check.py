"""`replaygate check`."""

import click

from replaygate.cli import options, reporting
from replaygate.cli.progress import with_progress
from replaygate.engine import Gate
from replaygate.output.console import tell
from replaygate.output.reports import ReportFile, detail_for, run_with_reports
from replaygate.runner.inputs import find_inputs
from replaygate.runner.options import DEFAULT_TRACES, RunOptions
from replaygate.runner.parallel.dispatch import judge_sources
from replaygate.runner.plan import RunPlan


@click.command("check")
@options.paths
@options.policy
@options.trace_id
@options.baseline
@click.option(
    "--stack", metavar="FILE", type=click.Path(), help="Every trace must be a recording of this stack."
)
@click.option("--no-stack", is_flag=True, help="Do not compare recordings with their stack and fixtures.")
@reporting.format_option
@reporting.report_option
@options.input_format
@click.option(
    "--jobs", metavar="N", type=click.IntRange(min=1), help="Processes to use. Default: by input size."
)
@click.option("--shard", metavar="I/N", help="Judge one of N shares of the input, for `replaygate merge`.")
@click.option("--scheduler", metavar="ADDRESS", help="Judge on this dask.distributed cluster.")
def command(
    paths: tuple[str, ...],
    policy: str,
    trace_id: str | None,
    baseline: str | None,
    stack: str | None,
    no_stack: bool,
    output_format: str,
    reports: list[ReportFile],
    input_format: str | None,
    jobs: int | None,
    shard: str | None,
    scheduler: str | None,
) -> int:
    """Judge recorded traces against a policy.

    A PATH is a file, a folder, or - for stdin. The default is fixtures/boundary.jsonl.
    """
    if stack and no_stack:
        raise click.UsageError("--stack and --no-stack exclude each other.")
    paths = paths or (DEFAULT_TRACES,)
    asked = RunOptions(paths, policy, trace_id, baseline, stack, no_stack, input_format, jobs, scheduler)
    plan = RunPlan(Gate.load(policy), asked, detail_for(output_format, reports, baseline), with_progress)
    sources = find_inputs(paths, lambda line: tell(line, plan.gate.scanner))
    reporting.refuse_overwriting([policy, baseline, stack, *sources], [path for _, path in reports])
    if shard is not None:
        from replaygate.cli.sharding import write_shard

        return write_shard(plan, sources, shard, output_format, reports).exit_status
    outcomes = judge_sources(plan, sources, plan.request)
    return run_with_reports(plan, output_format, reports, tell, outcomes).exit_status
