"""Finds the smallest set of changes since a git ref that makes a fixture fail."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Literal, TypeAlias

from msgspec import Struct

from replaygate.baseline.pairing import IDLE
from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.model.verdict import Finding
from replaygate.providers.base import Tokens
from replaygate.record.diagnose.change import Change
from replaygate.record.diagnose.changes import StackChanges
from replaygate.record.diagnose.comparison import changes_since
from replaygate.record.diagnose.failure import Failure, Symptom, read_failure, why_stale
from replaygate.record.diagnose.isolate import Cause, Obstacle, isolate
from replaygate.record.diagnose.search import NOTHING, Counts, Search, Subset, Test
from replaygate.record.diagnose.trials import BudgetSpentError, Limits, Trials
from replaygate.stack.loading import Stack, read_stack

Outcome: TypeAlias = Literal["found", "no_failure", "no_changes", "budget_spent"] | Obstacle

_TRIALS_OF_THE_REST = 2


class Blame(Struct, kw_only=True):
    outcome: Outcome
    id: str
    ref: str
    stale: str | None = None
    """What has changed since the recording was made."""
    finding: Finding | None = None
    other_findings: list[Finding] = []
    changes: int = 0
    causes: list[tuple[Change, Counts]] = []
    """Each with the trials that lacked only it."""
    with_causes: Counts | None = None
    rest: Counts | None = None
    """The trials with every change but the causes."""
    base: Counts | None = None
    now: Counts | None = None
    requests: int = 0
    tokens: Tokens | None = None


def blame(
    path: str,
    trace_id: str,
    ref: str,
    gate: Gate,
    limits: Limits,
    only: str | None = None,
    advance: Callable[[], None] = lambda: None,
) -> Blame:
    """`only` names the finding. Without it, the first that the base lacks is taken."""
    failure = read_failure(path, trace_id, gate, only)
    now = read_stack(failure.stack_file)
    result = Blame(outcome="no_failure", id=trace_id, ref=ref, stale=why_stale(failure, now))
    with changes_since(ref, now, failure.recording, path) as changes:
        result.changes = len(changes.changes)
        if not failure.findings:
            return result
        if not changes.changes:
            result.outcome, result.finding = "no_changes", next(iter(failure.findings.values()))
            return result
        with Trials(gate, failure.recording, limits, advance) as trials:
            # What keeps either stack from running at all is reported before anything is paid for.
            for subset in (range(result.changes), NOTHING):
                trials.check(changes.stack_with(subset), failure.fixture)
            _search(result, failure, _Runs(changes, failure, trials))
    result.requests, result.tokens = trials.requests, trials.tokens
    return result


class _Runs:
    """Keeps each trial's findings, so that the search for a second finding starts from those of the first."""

    def __init__(self, changes: StackChanges, failure: Failure, trials: Trials) -> None:
        self.changes, self.trials, self._fixture = changes, trials, failure.fixture
        self._results: defaultdict[Subset, list[Collection[Symptom] | None]] = defaultdict(list)
        self._current: tuple[Subset, Stack] | None = None
        self.errors: dict[Subset, str] = {}

    def test_for(self, symptom: Symptom) -> Test:
        earlier: dict[Subset, Iterator[Collection[Symptom] | None]]
        earlier = {subset: iter(list(results)) for subset, results in self._results.items()}

        def test(subset: Subset) -> bool | None:
            try:
                found = next(earlier[subset])
            except (KeyError, StopIteration):
                found = self._run(subset)
            return None if found is None else symptom in found

        return test

    def _run(self, subset: Subset) -> Collection[Symptom] | None:
        if self._current is None or self._current[0] != subset:
            self.trials.close_agent()
            self._current = subset, self.changes.stack_with(subset)
        found = self.trials.run(self._current[1], self._fixture)
        if found is None:
            self.errors[subset] = self.trials.last_error
        if real := {*self.trials.files, *self._current[1].settings.command}.intersection(self.changes.files):
            raise ReplaygateError(
                f"the agent uses {os.path.relpath(min(real))} by an absolute path, so a copy cannot show "
                "what its changes do. Name it relative to the stack file, or to __file__"
            )
        self._results[subset].append(found)
        return found


def _search(result: Blame, failure: Failure, runs: _Runs) -> None:
    """Tries each finding in turn, since some may be old. If none has a cause, the first says why."""
    for symptom, finding in failure.findings.items():
        search = Search(result.changes, runs.test_for(symptom))
        try:
            found: Cause | Outcome = isolate(search)
        except BudgetSpentError:
            found = "budget_spent"
        for subset, which in ((search.everything, "as it is now"), (NOTHING, f"at {result.ref}")):
            if search.counts[subset].cannot_run:
                raise ReplaygateError(f"the stack {which} cannot be run: {runs.errors[subset]}")
        if result.finding is None or isinstance(found, Cause) or found == "budget_spent":
            result.outcome = "found" if isinstance(found, Cause) else found
            result.finding, result.base, result.now = (
                finding,
                search.counts[NOTHING],
                search.counts[search.everything],
            )
        if isinstance(found, Cause):
            result.causes = [(runs.changes.changes[item], counts) for item, counts in found.without.items()]
            result.with_causes = found.with_all
            others = {each.failure: each for each in failure.findings.values() if each.code != IDLE}
            result.other_findings = [each for name, each in others.items() if name != finding.failure]
            if rest := search.everything - found.items:
                with suppress(BudgetSpentError):
                    search.fails(rest, care=1)
                    result.rest = search.sample(rest, _TRIALS_OF_THE_REST)
        if result.outcome in ("found", "budget_spent"):
            return
