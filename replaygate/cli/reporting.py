"""`--format` and `--report`: sends a run's verdicts to its reports."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import reduce
from operator import or_

import click

from replaygate.errors import ReplaygateError
from replaygate.files import atomic_writer
from replaygate.model.summary import Summary
from replaygate.model.verdict import Detail, Verdict
from replaygate.report.base import Reporter
from replaygate.report.registry import FORMATS, reporter_class
from replaygate.traces import is_trace_file

ReportFile = tuple[str, str]


def _parse_reports(
    _context: click.Context, _option: click.Parameter, values: Sequence[str]
) -> list[ReportFile]:
    reports = [(name, path) for name, _, path in (value.partition("=") for value in values)]
    if not all(name in FORMATS and path for name, path in reports):
        raise click.BadParameter(f"write FORMAT=FILE, where FORMAT is one of {', '.join(FORMATS)}.")
    if len({os.path.realpath(path) for _, path in reports}) < len(reports):
        raise click.BadParameter("two reports cannot go to one file.")
    return reports


format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(list(FORMATS)),
    default="text",
    help="The report on stdout.",
)
report_option = click.option(
    "--report",
    "reports",
    metavar="FORMAT=FILE",
    multiple=True,
    callback=_parse_reports,
    help="Also write a report to a file. Repeatable.",
)


def detail_for(output_format: str, reports: Sequence[ReportFile], baseline: str | None = None) -> Detail:
    names = (output_format, *dict(reports))
    # The text report shows calls only beside a baseline's, and a plain run must not pay for them.
    compares = Detail(steps="with_findings" if baseline is not None and "text" in names else "never")
    return reduce(or_, (reporter_class(name).detail for name in names), compares)


def refuse_overwriting(inputs: Iterable[str | None], reports: Sequence[ReportFile]) -> None:
    existing = {os.path.realpath(path): path for _, path in reports if os.path.isfile(path)}
    for source in filter(None, inputs) if existing else ():
        real = os.path.realpath(source)
        for target, report in existing.items():
            if target == real or (target.startswith(real + os.sep) and is_trace_file(target)):
                raise ReplaygateError(f"{report} is an input of this run, so a report must not replace it")


@contextmanager
def open_reporters(output_format: str, reports: Sequence[ReportFile]) -> Iterator[list[Reporter]]:
    """Files are opened before any work is done, and appear only once they are whole."""
    with ExitStack() as files:
        in_files = [reporter_class(name)(files.enter_context(atomic_writer(path))) for name, path in reports]
        yield [*in_files, reporter_class(output_format)(sys.stdout)]


def write_reports(reporters: Sequence[Reporter], verdicts: Iterable[Verdict], summary: Summary) -> None:
    for verdict in verdicts:
        for reporter in reporters:
            if verdict.findings or reporter.detail.clean_traces:
                reporter.add(verdict)
    for reporter in reporters:
        reporter.finish(summary)
        # A full disk must show before stdout, which comes last, says that the run passed.
        reporter.out.flush()
