"""Finds what the baseline did for the traces that a report shows beside it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from replaygate.baseline.pairing import IDLE
from replaygate.errors import InputError
from replaygate.model.verdict import Detail, Verdict
from replaygate.runner.compare.spool import Spool
from replaygate.runner.judging import Request
from replaygate.runner.run import Run
from replaygate.traces import Source


class _Trial(NamedTuple):
    number: int
    faults: frozenset[tuple[str, str | None]]
    place: int


class Counterparts:
    """Reads the baseline a second time, with the steps of the ids in `keys`."""

    def __init__(
        self, run: Run, sources: Sequence[Source | InputError], keys: frozenset[str], spool: Spool
    ) -> None:
        self._spool = spool
        self._trials: defaultdict[str, list[_Trial]] = defaultdict(list)
        request = Request(Detail(clean_traces=True, steps="always"), keys, run.options.input_format)
        # Errors were reported by the first reading.
        for outcome in run.judge(sources, request) if keys else ():
            if isinstance(outcome, Verdict) and not outcome.id_is_place:
                faults = {(finding.code, finding.rule) for finding in outcome.findings}
                faults |= set() if outcome.calls else {(IDLE, None)}
                self._trials[outcome.key].append(_Trial(outcome.trial, frozenset(faults), spool.add(outcome)))

    def of(self, verdict: Verdict) -> Verdict | None:
        """A trial that is free of this trace's failures shows the change best; then the same trial number."""
        failures = {(finding.code, finding.rule) for finding in verdict.failing}
        best = min(
            self._trials.get(verdict.key, ()),
            key=lambda trial: (len(trial.faults & failures), trial.number != verdict.trial),
            default=None,
        )
        return None if best is None else self._spool.at(best.place)
