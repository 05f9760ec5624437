"""Scores for retrials: fresh trials that are run in pairs, one on each stack, for as long as they are needed.

A score is an e-value: the wealth of a bet, placed pair by pair, that the new stack is worse. If it is not
worse, no pair raises the expected score. So the score reaches 1/p with a chance of at most p, however the
pairs were chosen and whenever they were stopped. docs/cost.md has the reasoning.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from replaygate.baseline.statistics import Tables, p_value, p_value_of_more

# Each bet is a stake, and the rates that it expects now and before.
_BETS = (
    (Fraction(1, 2), Fraction(49, 50), Fraction(1, 50)),
    (Fraction(1, 4), Fraction(3, 5), Fraction(1, 50)),
    (Fraction(1, 4), Fraction(49, 50), Fraction(2, 5)),
)


class Pairs(NamedTuple):
    """Pairs of retrials, and how many have the thing tested: now, before, and on both stacks."""

    size: int = 0
    now: int = 0
    before: int = 0
    both: int = 0

    def __str__(self) -> str:
        return f"{self.now:,} of {self.size:,} now, {self.before:,} of {self.size:,} before"


def pooled(pairs: Iterable[Pairs]) -> Pairs:
    return Pairs(*map(sum, zip(*pairs, strict=True)))


@lru_cache(1024)
def suspect_score(pairs: Pairs) -> Fraction:
    """For one id: how much likelier its pairs are at a bet's two rates than at their mean."""

    def ratio(hits: int, rate: Fraction, mean: Fraction) -> Fraction:
        return (rate / mean) ** hits * ((1 - rate) / (1 - mean)) ** (pairs.size - hits)

    return sum(
        (
            stake
            * ratio(pairs.now, now, (now + before) / 2)
            * ratio(pairs.before, before, (now + before) / 2)
            for stake, now, before in _BETS
        ),
        Fraction(0),
    )


def run_stake(tables: Tables) -> Fraction:
    """The share of the run's score that is bet on each pair: more, the more the recorded trials lean."""
    rose = sum(ids for table, ids in tables.items() if table.rose)
    fell = sum(ids for table, ids in tables.items() if table.fell)
    return Fraction(max(rose - fell, 0), rose + fell + 2)


def run_score(pairs: Pairs, stake: Fraction) -> Fraction:
    """For the pairs of any ids, whose rates may differ. A pair that agrees changes nothing."""
    return (1 + stake) ** (pairs.now - pairs.both) * (1 - stake) ** (pairs.before - pairs.both)


def head_start(tables: Tables, level: Fraction) -> Fraction:
    """What the recorded trials give towards a run's score of 1. With no change, its mean is under `level`.

    A p-value up to `level / 2` gives 1, and a larger one the square of their ratio. An outcome stands for
    all p-values down to that of the next outcome, and so gets their mean.
    """
    enough, low, high = level / 2, p_value_of_more(tables), p_value(tables)
    if high <= enough:
        return Fraction(1)
    if low >= enough:
        return enough**2 / (low * high)
    return (level - enough**2 / high - low) / (high - low)
