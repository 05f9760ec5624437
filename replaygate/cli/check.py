"""`replaygate check`."""

import click

from replaygate.cli import options, reporting
from replaygate.cli.console import tell
from replaygate.cli.progress import with_progress
from replaygate.engine import Gate
from replaygate.runner.compare.run_rules import conclude
from replaygate.runner.run import Run, RunOptions
from replaygate.traces import Source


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
    reports: list[reporting.ReportFile],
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
    paths = paths or (options.DEFAULT_TRACES,)
    asked = RunOptions(paths, policy, trace_id, baseline, stack, no_stack, input_format, jobs, scheduler)
    run = Run(Gate.load(policy), asked, reporting.detail_for(output_format, reports, baseline), tell)
    run.watch = with_progress
    sources = run.sources(asked.paths)
    inputs = [policy, baseline, stack, *(source.path for source in sources if isinstance(source, Source))]
    reporting.refuse_overwriting(inputs, reports)
    if shard is not None:
        from replaygate.cli.sharding import write_shard

        write_shard(run, sources, shard, output_format, reports)
        return run.summary.exit_status
    with reporting.open_reporters(output_format, reports) as reporters:
        reporting.write_reports(reporters, conclude(run, run.judge(sources, run.request)), run.summary)
    return run.summary.exit_status
