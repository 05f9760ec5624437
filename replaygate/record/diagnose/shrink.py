"""Finds the smallest fixture that still gives a finding on the current stack."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from replaygate.baseline.pairing import IDLE
from replaygate.engine import Gate
from replaygate.errors import ReplaygateError
from replaygate.model.trace import JsonObject
from replaygate.model.verdict import Finding
from replaygate.providers.base import Tokens
from replaygate.record.diagnose.failure import Failure, Symptom
from replaygate.record.diagnose.reductions import Reduction, fewer_messages, shorter_texts
from replaygate.record.diagnose.search import MAX_ROUNDS, Counts, Search, Subset
from replaygate.record.diagnose.trials import BudgetSpentError, Limits, Trials
from replaygate.stack.fixtures import Fixture
from replaygate.stack.loading import Stack

_CONFIRMING_TRIALS = 4
_CONFIRMING_CARE = 3


class Shrunk(Struct, kw_only=True):
    outcome: Literal["found", "no_failure", "not_reproduced", "unconfirmed", "budget_spent"]
    finding: Finding | None = None
    row: JsonObject | None = None
    """The smallest fixture that was confirmed. There may be one even if the search did not finish."""
    before: Counts | None = None
    after: Counts | None = None
    requests: int = 0
    tokens: Tokens | None = None


def shrink(
    failure: Failure, stack: Stack, gate: Gate, limits: Limits, advance: Callable[[], None] = lambda: None
) -> Shrunk:
    # Making no call is a finding only against a baseline, which a new fixture does not have.
    symptom = next((each for each, finding in failure.findings.items() if finding.code != IDLE), None)
    if symptom is None:
        return Shrunk(outcome="no_failure")
    result = Shrunk(outcome="found", finding=failure.findings[symptom])
    with Trials(gate, failure.recording, limits, advance) as trials:
        trials.check(stack, failure.fixture)
        try:
            _reduce(result, failure.fixture, symptom, stack, trials)
        except BudgetSpentError:
            result.outcome = "budget_spent"
    result.requests, result.tokens = trials.requests, trials.tokens
    return result


def smallest(search: Search) -> tuple[Subset, Counts] | None:
    """With the fresh trials that confirm it."""
    for care in range(1, MAX_ROUNDS + 1):
        kept, seemed_steady = search.minimize(care), not search.is_noisy
        fresh = search.sample(kept, _CONFIRMING_TRIALS, Counts())
        # A search that trusted single trials has kept too much if the model turns out to be noisy.
        if search.fails(kept, _CONFIRMING_CARE, fresh) and not (seemed_steady and search.is_noisy):
            return kept, fresh
    return None


def _reduce(result: Shrunk, fixture: Fixture, symptom: Symptom, stack: Stack, trials: Trials) -> None:
    def search_of(reduction: Reduction) -> Search:
        def test(kept: Subset) -> bool | None:
            found = trials.run(
                stack, replace(fixture, row=fixture.row | {"context": reduction.context_with(kept)})
            )
            return None if found is None else symptom in found

        return Search(reduction.size, test)

    context = fixture.row["context"]
    for stage in (fewer_messages, shorter_texts):
        reduction = stage(context)
        search = search_of(reduction)
        if result.after is None:
            result.before = search.counts[search.everything]
            if not search.reproduces():
                if result.before.cannot_run:
                    raise ReplaygateError(f"the stack cannot be run: {trials.last_error}")
                result.outcome = "not_reproduced"
                return
        elif reduction.size:
            search.counts[search.everything] = replace(result.after)
        else:
            return
        if (found := smallest(search)) is None:
            result.outcome = "unconfirmed"
            return
        context = reduction.context_with(found[0])
        result.row, result.after = fixture.row | {"context": context}, found[1]
