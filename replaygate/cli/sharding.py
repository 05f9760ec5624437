"""`check --shard`: writes a shard in the place of a report."""

import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack

import click

from replaygate.cli.reporting import ReportFile
from replaygate.errors import InputError
from replaygate.files import atomic_writer
from replaygate.model.verdict import Detail
from replaygate.report.render.escaping import json_line
from replaygate.report.render.wording import counted
from replaygate.runner.parallel.shards import shard_lines
from replaygate.runner.run import Run
from replaygate.traces import Source

ENOUGH_FOR_ANY_REPORT = Detail(clean_traces=True, steps="with_findings")


def write_shard(
    run: Run,
    sources: Sequence[Source | InputError],
    shard: str,
    output_format: str,
    reports: Sequence[ReportFile],
) -> None:
    number, _, of = shard.partition("/")
    if not (re.fullmatch(r"\d{1,9}/\d{1,9}", shard) and 1 <= int(number) <= int(of) <= 10_000):
        raise click.BadParameter("write I/N, from 1/N to N/N, as in 2/4.", param_hint="--shard")
    if output_format not in ("text", "jsonl") or any(name != "jsonl" for name, _ in reports):
        raise click.UsageError("a shard is always JSON Lines. Ask `replaygate merge` for the other reports.")
    run.detail = ENOUGH_FOR_ANY_REPORT
    with ExitStack() as files:
        outs = [files.enter_context(atomic_writer(path)) for _, path in reports] or [sys.stdout]
        for line in shard_lines(run, sources, int(number), int(of)):
            for out in outs:
                out.write(f"{json_line(line)}\n")
    run.tell(
        f"Shard {shard} holds {counted(run.summary.total, 'trace')}. `replaygate merge` gives the verdict."
    )
