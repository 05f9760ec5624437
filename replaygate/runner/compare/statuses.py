"""Applies a baseline and the policy's waivers to a run's verdicts."""

from collections import Counter
from collections.abc import Iterable, Iterator

from replaygate.baseline.waivers import Waivers
from replaygate.model.verdict import Verdict
from replaygate.runner.run import Run


def with_statuses(run: Run, verdicts: Iterable[Verdict]) -> Iterator[Verdict]:
    """Final verdicts in input order, then one for each id that only the baseline has."""
    summary, has_baseline = run.summary, run.options.baseline is not None
    waivers = Waivers(run.gate.policy, run.gate.scanner.mask)
    if has_baseline:
        from replaygate.runner.compare.baseline import compared

        verdicts = compared(run, verdicts, waivers)
    statuses: Counter[str] = Counter()
    for verdict in verdicts:
        if not has_baseline:
            waivers.apply(verdict)
        for finding in verdict.findings:
            statuses[finding.status] += 1
        yield verdict
    summary.waived = statuses["waived"]
    if (baseline := summary.baseline) is not None:
        baseline.new, baseline.known = statuses["new"], statuses["known"]
        baseline.tolerated = statuses["tolerated"]
    # What was not read may have needed a waiver.
    if not summary.errors and not run.is_excerpt:
        summary.unused_waivers = waivers.unused(run.request.keys, has_baseline=has_baseline)
