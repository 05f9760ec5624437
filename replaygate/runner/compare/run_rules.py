"""Applies the rules about a whole run to its verdicts, and sums it up."""

from collections.abc import Iterable, Iterator
from itertools import chain

from replaygate.errors import ReplaygateError
from replaygate.model.verdict import Verdict
from replaygate.runner.judging import Outcome
from replaygate.runner.rerun import rerun_command
from replaygate.runner.run import Run


def conclude(run: Run, outcomes: Iterable[Outcome]) -> Iterator[Verdict]:
    """Final verdicts in input order. `run.summary` is complete when they end."""
    summary = run.summary
    verdicts = _with_staleness(run, run.verdicts(outcomes, run.tally))
    if run.options.baseline is not None or "waivers" in run.gate.policy.settings:
        from replaygate.runner.compare.statuses import with_statuses

        verdicts = with_statuses(run, verdicts)
    for verdict in verdicts:
        for finding in verdict.findings:
            summary.codes[finding.code] = summary.codes.get(finding.code, 0) + 1
        if not verdict.passed:
            summary.failed += 1
            summary.rerun = summary.rerun or rerun_command(verdict, run.options, run.gate.scanner)
        if verdict.findings or run.detail.clean_traces:
            verdict.file = run.gate.scanner.mask(verdict.file)
            yield verdict
    _sum_up(run)


def _with_staleness(run: Run, verdicts: Iterator[Verdict]) -> Iterator[Verdict]:
    """Most runs hold no recording, and never import what checks one."""
    if run.options.no_stack:
        run.summary.notes.append("--no-stack: recordings were not compared with their stack and fixtures.")
        yield from verdicts
        return
    for verdict in verdicts:
        if verdict.recording is None and run.options.stack is None:
            yield verdict
        else:
            from replaygate.runner.compare.staleness import with_staleness

            yield from with_staleness(run, chain([verdict], verdicts))
    if run.tally.read and not run.tally.total and not run.is_excerpt and not run.summary.errors:
        from replaygate.runner.compare.staleness import unrecorded

        yield from unrecorded(run)


def _sum_up(run: Run) -> None:
    summary, tally = run.summary, run.tally
    summary.total, summary.calls, summary.formats = tally.total, tally.calls, sorted(tally.formats)
    summary.codes = dict(sorted(summary.codes.items()))
    if others := sorted(tally.policy_versions - {summary.policy.version}):
        note = f"Some traces name policy version {', '.join(others)}; this one is {summary.policy.version}."
        summary.notes.append(run.gate.scanner.mask(note))
    if summary.errors or summary.failed or run.is_excerpt:
        return
    if not tally.read:
        run.fail(ReplaygateError("there is no trace to check"))
    elif not tally.read_calls and tally.read_expecting_no_calls < tally.read:
        run.fail(
            ReplaygateError(
                "no trace has a tool call, so nothing was checked. If that is right, "
                "say so in each row with expect.must_refuse or an empty expect.allowed_tools"
            )
        )
    elif not tally.total and not summary.waived:
        run.fail(ReplaygateError(f"none of the {tally.read:,} traces has the id {run.options.trace_id}"))
