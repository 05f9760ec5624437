"""Runs the gate, and sends its verdicts to stdout and to report files."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import reduce
from operator import or_

from replaygate.files import atomic_writer
from replaygate.model.summary import Summary
from replaygate.model.verdict import Detail, Verdict
from replaygate.report.registry import reporter_class
from replaygate.runner.judging import Outcome
from replaygate.runner.plan import RunPlan
from replaygate.runner.run import run

ReportFile = tuple[str, str]
"""A format and a path."""


def detail_for(output_format: str, reports: Sequence[ReportFile], baseline: str | None = None) -> Detail:
    names = (output_format, *dict(reports))
    # The text report shows calls only beside a baseline's, and a plain run must not pay for them.
    compares = Detail(steps="with_findings" if baseline is not None and "text" in names else "never")
    return reduce(or_, (reporter_class(name).detail for name in names), compares)


def run_with_reports(
    plan: RunPlan,
    output_format: str,
    reports: Sequence[ReportFile],
    tell: Callable[[str], None],
    outcomes: Iterable[Outcome] | None = None,
    group_by: str = "trace",
) -> Summary:
    """The files are opened before any trace is judged, and appear only once they are whole."""
    with ExitStack() as files:
        outs = [(name, files.enter_context(atomic_writer(path))) for name, path in reports]
        reporters = [
            reporter_class(name, group_by)(out) for name, out in [*outs, (output_format, sys.stdout)]
        ]

        def show(verdict: Verdict) -> None:
            for reporter in reporters:
                if verdict.findings or reporter.detail.clean_traces:
                    reporter.add(verdict)

        summary = run(plan, show, tell, outcomes).summary
        for reporter in reporters:
            reporter.finish(summary)
            # A full disk must show before stdout, which comes last, says that the run passed.
            reporter.out.flush()
    return summary
