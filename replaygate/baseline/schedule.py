"""Chooses the ids for the next round of retrials. `alpha` holds whatever is chosen here."""

import math
from collections.abc import Collection, Iterator

from replaygate.baseline.betting import suspect_score
from replaygate.baseline.noise import NoiseTests
from replaygate.baseline.suspects import RetrialTests

_LEAST_BUDGET, _BUDGET_PER_ID = 100, 3
_MARGIN = 3
"""A suspect goes on past the score that it needs, as `check` may see the suspects of other recordings too."""
_PATIENCE = 3
"""Pairs before a suspect is dropped, while there are so few suspects that this is cheap."""
_LEAST_ROUND = 5
_LEAST_HOPE = 0.08


def default_budget(ids: int) -> int:
    """In trials, of which a pair takes two."""
    return max(_LEAST_BUDGET, _BUDGET_PER_ID * ids)


def next_round(tests: NoiseTests, keys: Collection[str], spent: int, budget: int) -> list[str]:
    """Those of `keys` that get one more pair. None, once every answer is clear or the budget is spent."""
    if (pairs_left := (budget - spent) // 2) <= 0:
        return []
    unclear = {name: each for name, each in tests.retrials.items() if not tests.rose_without_retrials(name)}
    chosen = [
        key
        for entry, each in unclear.items()
        for key in _open_suspects(each)
        if key in keys and not tests.fails_alone(entry, each.ids[key].table)
    ]
    # The less budget is left, the closer the run's score must be to be worth more of it.
    least_score = _LEAST_HOPE ** math.sqrt(1 - spent / budget)
    if not chosen and (close := [each for each in unclear.values() if least_score <= each.run_score < 1]):
        chosen = _least_tried(close[0], keys)
    return list(dict.fromkeys(chosen))[:pairs_left]


def _open_suspects(tests: RetrialTests) -> Iterator[str]:
    spare = max(_PATIENCE, len(tests.ids) // 10)
    for key, pairs in sorted(tests.suspects.items()):
        is_early = pairs.size < min(_PATIENCE, spare // len(tests.suspects))
        if suspect_score(pairs) < tests.needed * _MARGIN and (is_early or tests.outcome(key) != "dropped"):
            yield key


def _least_tried(tests: RetrialTests, keys: Collection[str]) -> list[str]:
    """Keys are digests, so their order is unrelated to that of the fixtures."""
    ranked = sorted((each.pairs.size, key) for key, each in tests.ids.items() if key in keys)
    return [key for _, key in ranked[: max(_LEAST_ROUND, len(ranked) // 10)]]
