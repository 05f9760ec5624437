"""Delta debugging with a test that is noisy and costly. It knows nothing of stacks or fixtures."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import TypeAlias

from msgspec import Struct

Subset: TypeAlias = frozenset[int]
Test: TypeAlias = Callable[[Subset], bool | None]
"""Runs one trial with these items, and says whether it fails. None if it gives no answer."""

NOTHING: Subset = frozenset()
MAX_ROUNDS = 5
"""Each round that ends without a confirmed result is followed by one that asks for more evidence."""
MAX_ERRORS = 3
TRIALS_TO_REPRODUCE = 12

# The log-odds that each round adds. While no noise has been seen, one trial gives that much.
_EVIDENCE_PER_ROUND = 1.5
_MAX_TRIALS_PER_ROUND = 8
_FEW = 3


class Counts(Struct):
    failures: int = 0
    trials: int = 0
    errors: int = 0
    """Runs that gave no answer. They are not among the trials."""

    def add(self, failed: bool | None) -> None:
        self.errors += failed is None
        self.trials += failed is not None
        self.failures += bool(failed)

    @property
    def rate(self) -> float:
        """An estimate that is never 0 or 1."""
        return (self.failures + 0.5) / (self.trials + 1)

    @property
    def is_mixed(self) -> bool:
        return 0 < self.failures < self.trials

    @property
    def cannot_run(self) -> bool:
        return self.errors >= MAX_ERRORS * (self.trials + 1)


class Search:
    """Looks for a small subset of `size` items that fails, given that all of them together do."""

    def __init__(self, size: int, test: Test) -> None:
        self.everything: Subset = frozenset(range(size))
        self.counts: defaultdict[Subset, Counts] = defaultdict(Counts)
        self._test = test

    @property
    def is_noisy(self) -> bool:
        return any(counts.is_mixed for counts in self.counts.values())

    def sample(self, subset: Subset, trials: int, fresh: Counts | None = None) -> Counts:
        """Runs trials until there are this many, in all or in `fresh`, or until the subset cannot run."""
        counts = self.counts[subset] if fresh is None else fresh
        while counts.trials < trials and not counts.cannot_run:
            self._run(subset, fresh)
        return counts

    def reproduces(self) -> bool:
        counts = self.sample(self.everything, 2)
        while not counts.failures and counts.trials < TRIALS_TO_REPRODUCE and not counts.cannot_run:
            self._run(self.everything)
        return counts.failures > 0

    def fails(self, subset: Subset, care: int, fresh: Counts | None = None) -> bool:
        """A sequential test of whether the subset fails as often as the whole does, or only by chance."""
        counts = self.counts[subset] if fresh is None else fresh
        care += self.is_noisy
        while True:
            if counts.errors >= care * (counts.trials + 1):
                return False
            evidence = self._log_odds(counts)
            if abs(evidence) >= care * _EVIDENCE_PER_ROUND or counts.trials >= care * _MAX_TRIALS_PER_ROUND:
                return evidence > 0
            self._run(subset, fresh)

    def minimize(self, care: int, least: int = 0) -> Subset:
        """A failing subset from which no one item can be dropped. With `least` 1, it is never empty."""

        def fails(items: Iterable[int]) -> bool:
            subset = frozenset(items)
            return len(subset) >= least and self.fails(subset, care)

        found = _needed(sorted(self.everything), fails)
        # Bisection alone is exact when each answer is right, and more items never fail less.
        has_errors = any(counts.errors for counts in self.counts.values())
        if len(found) <= _FEW or care > 1 or self.is_noisy or has_errors:
            while (smaller := next(filter(fails, self._reductions(found)), None)) is not None:
                found = smaller
        return found

    def _reductions(self, found: Subset) -> Iterator[Subset]:
        yield from (found - {item} for item in sorted(found))
        # Items that run only together, such as a renamed function and its caller, can only go together.
        bound = [item for item in sorted(found) if self._never_ran(found - {item})]
        if len(bound) > 1:
            yield found.difference(bound)
            yield from (found.difference(pair) for pair in combinations(bound, 2))

    def _never_ran(self, subset: Subset) -> bool:
        return self.counts[subset].errors > 0 and not self.counts[subset].trials

    def _run(self, subset: Subset, fresh: Counts | None = None) -> None:
        failed = self._test(subset)
        self.counts[subset].add(failed)
        if fresh is not None:
            fresh.add(failed)

    def _log_odds(self, counts: Counts) -> float:
        high, background = self.counts[self.everything].rate, self.counts[NOTHING]
        low = min(background.rate, high / 2) if background.failures else high / 8
        passes = counts.trials - counts.failures
        return counts.failures * math.log(high / low) + passes * math.log((1 - high) / (1 - low))


def _needed(items: list[int], fails: Callable[[list[int]], bool]) -> Subset:
    """The last item of the shortest failing prefix is needed. The search goes on among those before it."""
    needed: list[int] = []
    step = len(items)
    while items:
        passing, failing = -1, len(items)
        while failing - passing > 1:
            length = max(failing - step, 0) if passing < 0 else (passing + failing) // 2
            if fails(needed + items[:length]):
                failing, step = length, step * 2
            else:
                passing = length
        if not failing:
            break
        needed.append(items[failing - 1])
        # Once several are needed, the next is likely to be near, and bisection would waste trials.
        step = failing if len(needed) < _FEW else max(len(items) - failing, 1)
        items = items[: failing - 1]
    return frozenset(needed)
