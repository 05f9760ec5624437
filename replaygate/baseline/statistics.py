"""Exact one-sided tests of whether the candidate's trials have something more often than the baseline's.

With no real change, an id's hits fall on its trials at random, so the candidate's share of them is
hypergeometric. The statistic is the sum of those shares: Fisher's test for one id, and the sign test
for many ids with one trial a side.
"""

import math
from collections.abc import Hashable, Mapping
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple, TypeAlias, TypeVar

from replaygate.baseline.tails import upper_tail

MAX_RATIONAL_SPAN = 200
"""A sum with no more outcomes than this is worked in whole numbers, so that 1/20 is exactly 0.05."""

Test = TypeVar("Test", bound=Hashable)


class Table(NamedTuple):
    """One id's trials, and how many of them have the thing tested."""

    baseline_hits: int
    baseline_trials: int
    candidate_hits: int
    candidate_trials: int

    @property
    def hits(self) -> int:
        return self.baseline_hits + self.candidate_hits

    @property
    def outcomes(self) -> range:
        """What `candidate_hits` could be with the same totals."""
        return range(max(0, self.hits - self.baseline_trials), min(self.hits, self.candidate_trials) + 1)

    @property
    def rose(self) -> bool:
        return self.candidate_hits * self.baseline_trials > self.baseline_hits * self.candidate_trials

    @property
    def fell(self) -> bool:
        return self.candidate_hits * self.baseline_trials < self.baseline_hits * self.candidate_trials


Tables: TypeAlias = Mapping[Table, int]
"""How many ids have each table."""


def p_value(tables: Tables) -> Fraction:
    return _chance_of_at_least(_excess(tables), tables)


def p_value_of_more(tables: Tables) -> Fraction:
    """The p-value if one more of the same hits had fallen on the candidate, or 0 if none could."""
    excess = _excess(tables) + 1
    return _chance_of_at_least(excess, tables) if excess <= _span(tables) else Fraction(0)


def smallest_p_value(tables: Tables) -> Fraction:
    """The p-value if the same hits had all fallen on the candidate."""
    return _chance_of_at_least(_span(tables), tables)


def could_ever_reach(alpha: Fraction, tables: Tables) -> bool:
    """Whether this many trials would show the plainest change: from none of them to all."""
    arrangements = 1
    for table, ids in tables.items():
        ways = math.comb(table.baseline_trials + table.candidate_trials, table.candidate_trials)
        for _ in range(ids):
            arrangements *= ways
            if arrangements * alpha >= 1:
                return True
    return False


def holm(tests: Mapping[Test, tuple[Fraction, int]]) -> dict[Test, Fraction]:
    """Adjusted p-values. Each key has a p-value, and the number of tests that it stands for."""
    left = sum(count for _, count in tests.values())
    adjusted, highest = {}, Fraction(0)
    for test, (p, count) in sorted(tests.items(), key=lambda item: item[1][0]):
        adjusted[test] = highest = min(max(highest, p * left), Fraction(1))
        left -= count
    return adjusted


def _excess(tables: Tables) -> int:
    return sum(ids * (table.candidate_hits - table.outcomes[0]) for table, ids in tables.items())


def _span(tables: Tables) -> int:
    return sum(ids * (len(table.outcomes) - 1) for table, ids in tables.items())


def _chance_of_at_least(excess: int, tables: Tables) -> Fraction:
    """`excess` counts the candidate's hits beyond the fewest that the totals allow."""
    if excess == 0:
        return Fraction(1)
    # Sorted, so that rounding cannot depend on the order of the rows.
    strata = [(_odds(table), ids) for table, ids in sorted(tables.items()) if len(table.outcomes) > 1]
    if _span(tables) > MAX_RATIONAL_SPAN:
        log_weights = [(list(accumulate(map(math.log, odds), initial=0.0)), ids) for odds, ids in strata]
        return Fraction(upper_tail(log_weights, excess))
    ways = [1]
    for odds, ids in strata:
        weights = _whole_weights(odds)
        for _ in range(ids):
            ways = _convolved(ways, weights)
    return Fraction(sum(ways[excess:]), sum(ways))


def _odds(table: Table) -> list[Fraction]:
    """How many times as likely each outcome is as the one before it."""
    hits, before, now = table.hits, table.baseline_trials, table.candidate_trials
    return [Fraction((hits - k) * (now - k), (k + 1) * (before - hits + k + 1)) for k in table.outcomes[:-1]]


def _whole_weights(odds: list[Fraction]) -> list[int]:
    first = math.prod(step.denominator for step in odds)
    weights = list(accumulate(odds, lambda last, step: int(last * step), initial=first))
    common = math.gcd(*weights)
    return [weight // common for weight in weights]


def _convolved(first: list[int], second: list[int]) -> list[int]:
    sums = [0] * (len(first) + len(second) - 1)
    for shift, weight in enumerate(second):
        for total, ways in enumerate(first, shift):
            sums[total] += ways * weight
    return sums
