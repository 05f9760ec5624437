"""Tests one noisy entry on its retrials. A suspect is an id in whose recorded trials it rose."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from replaygate.baseline.betting import Pairs, head_start, pooled, run_score, run_stake, suspect_score
from replaygate.baseline.statistics import Table, Tables
from replaygate.model.summary import SuspectOutcome

SUSPECTS_SHARE = Fraction(1, 10)
"""Of `alpha`. It can be small, as each pair nearly quadruples the score of an id that is broken."""


class Retried(NamedTuple):
    """One id's recorded trials, and its retrials, of which there may be none."""

    id: str
    table: Table
    pairs: Pairs


class RetrialTests:
    """A suspect's score leaves out the recorded trials, as they are why it was chosen.

    `needed` is the score that confirms a suspect. `run_level` is None if the run has no test of its own.
    """

    def __init__(
        self, ids: Mapping[str, Retried], tables: Tables, needed: Fraction, run_level: Fraction | None
    ) -> None:
        self.ids, self.needed = ids, needed
        self.suspects = {key: each.pairs for key, each in ids.items() if each.table.rose}
        self.all_pairs = pooled(each.pairs for each in ids.values())
        self.best_score = max(map(suspect_score, self.suspects.values()), default=Fraction(0))
        self.run_score = Fraction(0)
        """At 1, the entry rose over the run."""
        # A confirmed suspect explains a rise in all the pairs, and the others must not fail with it.
        if run_level is not None and self.best_score < needed and (stake := run_stake(tables)):
            self.run_score = head_start(tables, run_level) * run_score(self.all_pairs, stake)

    def outcome(self, key: str) -> SuspectOutcome | None:
        """None for an id that is no suspect."""
        if (pairs := self.suspects.get(key)) is None:
            return None
        if (score := suspect_score(pairs)) >= self.needed:
            return "confirmed"
        # A fixture that slipped before and always fails now may well begin with hits on both stacks.
        least = Fraction(1, 4) if pairs.now == pairs.size else 1
        return "dropped" if score < least else "undecided"
