"""`check --shard`: writes a shard in the place of a report."""

import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack

import click
from msgspec.structs import replace

from replaygate.files import atomic_writer
from replaygate.model.summary import Summary
from replaygate.model.trace import JsonObject
from replaygate.model.verdict import Detail
from replaygate.output.console import tell
from replaygate.output.reports import ReportFile
from replaygate.report.render.escaping import json_line
from replaygate.report.render.wording import counted
from replaygate.runner.inputs import Sources
from replaygate.runner.parallel.shards import run_shard
from replaygate.runner.plan import RunPlan


def write_shard(
    plan: RunPlan,
    sources: Sources,
    skipped: Sequence[str],
    shard: str,
    output_format: str,
    reports: Sequence[ReportFile],
) -> Summary:
    number, _, of = shard.partition("/")
    if not (re.fullmatch(r"\d{1,9}/\d{1,9}", shard) and 1 <= int(number) <= int(of) <= 10_000):
        raise click.BadParameter("write I/N, from 1/N to N/N, as in 2/4.", param_hint="--shard")
    if output_format not in ("text", "jsonl") or any(name != "jsonl" for name, _ in reports):
        raise click.UsageError("a shard is always JSON Lines. Ask `replaygate merge` for the other reports.")
    plan = replace(plan, detail=Detail(clean_traces=True, steps="with_findings"))  # Enough for any report.
    with ExitStack() as files:
        outs = [files.enter_context(atomic_writer(path)) for _, path in reports] or [sys.stdout]

        def write(line: JsonObject) -> None:
            for out in outs:
                out.write(f"{json_line(line)}\n")

        summary = run_shard(plan, sources, skipped, int(number), int(of), write, tell)
    tell(f"Shard {shard} holds {counted(summary.total, 'trace')}. `replaygate merge` gives the verdict.")
    return summary
