"""`--format` and `--report`: the options that choose a run's reports."""

import os
from collections.abc import Iterable, Sequence

import click

from replaygate.cli import options
from replaygate.errors import InputError, ReplaygateError
from replaygate.report.registry import FORMATS
from replaygate.traces import Source, is_trace_file


def _parse_reports(_context: object, _option: object, values: Sequence[str]) -> list[tuple[str, str]]:
    reports = [(name, path) for name, _, path in (value.partition("=") for value in values)]
    if not all(name in FORMATS and path for name, path in reports):
        raise click.BadParameter(f"write FORMAT=FILE, where FORMAT is one of {', '.join(FORMATS)}.")
    if len({os.path.realpath(path) for _, path in reports}) < len(reports):
        raise click.BadParameter("two reports cannot go to one file.")
    return reports


format_option = options.output_format(*FORMATS)
report_option = options.repeatable(
    "--report", "reports", "FORMAT=FILE", "Also write a report to a file.", callback=_parse_reports
)
group_option = click.option(
    "--group-by",
    type=click.Choice(("trace", "rule")),
    default="trace",
    help="With rule, the text report shows each cause once: its count, an example and the ids.",
)


def require_text(group_by: str, output_format: str, reports: Iterable[tuple[str, str]]) -> None:
    if group_by == "rule" and "text" not in (output_format, *dict(reports)):
        raise click.UsageError("--group-by rule arranges the text report, and this run writes none.")


def refuse_overwriting(inputs: Iterable[Source | InputError | str | None], outputs: Iterable[str]) -> None:
    existing = {os.path.realpath(path): path for path in outputs if os.path.isfile(path)}
    paths = (each.path if isinstance(each, Source) else each for each in inputs)
    for source in (path for path in paths if path and isinstance(path, str)) if existing else ():
        real = os.path.realpath(source)
        for target, report in existing.items():
            if target == real or (target.startswith(real + os.sep) and is_trace_file(target)):
                raise ReplaygateError(f"{report} is an input of this run, so a report must not replace it")
