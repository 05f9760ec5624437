"""Finds what the baseline did for the traces that a report shows beside it."""

from collections import defaultdict
from typing import NamedTuple

from replaygate.baseline.pairing import IDLE
from replaygate.model.verdict import Detail, Verdict
from replaygate.runner.inputs import Sources
from replaygate.runner.judging import Request
from replaygate.runner.parallel.dispatch import judge_sources
from replaygate.runner.plan import RunPlan
from replaygate.runner.spool import Spool


class _Trial(NamedTuple):
    number: int
    failures: frozenset[tuple[str, str | None]]
    offset: int


class BaselineSteps:
    """Reads the baseline a second time, with the steps of the ids in `keys`."""

    def __init__(self, plan: RunPlan, sources: Sources, keys: frozenset[str], spool: Spool[Verdict]) -> None:
        self._spool = spool
        self._trials: defaultdict[str, list[_Trial]] = defaultdict(list)
        request = Request(Detail(clean_traces=True, steps="always"), keys, plan.options.input_format)
        # Errors were reported by the first reading.
        for outcome in judge_sources(plan, sources, request) if keys else ():
            if isinstance(outcome, Verdict) and not outcome.id_is_place:
                failures = {(finding.code, finding.rule) for finding in outcome.findings}
                failures |= set() if outcome.calls else {(IDLE, None)}
                trial = _Trial(outcome.trial, frozenset(failures), spool.add(outcome))
                self._trials[outcome.key].append(trial)

    def best_match(self, verdict: Verdict) -> Verdict | None:
        """Prefers a trial without this trace's findings, which shows the change, then the same number."""
        if not (trials := self._trials.get(verdict.key)):
            return None
        failures = {(finding.code, finding.rule) for finding in verdict.failing or verdict.findings}
        best = min(trials, key=lambda trial: (len(trial.failures & failures), trial.number != verdict.trial))
        return self._spool.at(best.offset)
