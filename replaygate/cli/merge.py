"""`replaygate merge`."""

from contextlib import ExitStack

import click
from msgspec.structs import replace

from replaygate.cli import options, reporting
from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.output.console import tell
from replaygate.output.reports import ReportFile, detail_for, run_with_reports
from replaygate.runner.parallel.shards import Shards
from replaygate.runner.plan import RunPlan


@click.command("merge")
@options.required_paths(metavar="SHARD...", type=options.PATH)
@options.file("--policy", help="Default: the shards' own.")
@options.baseline
@reporting.format_option
@reporting.report_option
@reporting.group_option
def command(
    paths: tuple[str, ...], output_format: str, reports: list[ReportFile], group_by: str, **given: str | None
) -> int:
    """Join the output of every `check --shard I/N` into the report of a single run.

    It applies the baseline, waivers and stack that the shards were given, so run it in the same checkout.
    """
    reporting.require_text(group_by, output_format, reports)
    with ExitStack() as files:
        shards = Shards(paths, files)
        overrides = {name: value for name, value in given.items() if value}
        asked, stamp = replace(shards.header.options, **overrides), shards.header.policy
        plan = RunPlan(Gate.load(asked.policy), asked, detail_for(output_format, reports, asked.baseline))
        if plan.gate.policy.stamp.digest != stamp.digest:
            raise ReplaygateError(f"{asked.policy} is not the policy that judged the shards ({stamp.digest})")
        inputs = [*paths, *asked.paths, asked.policy, asked.baseline]
        reporting.refuse_overwriting(inputs, [path for _, path in reports])
        return run_with_reports(plan, output_format, reports, tell, shards.outcomes(), group_by).exit_status
