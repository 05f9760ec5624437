"""`regression`, for review. It acts only against a baseline, so no single call can show its changes."""

from collections.abc import Iterator
from typing import Self

from replaygate.model.codes import CODES, NEVER_TOLERATED
from replaygate.policy.validation import suggestion
from replaygate.review.base.section import Gap, Note, Section


class RegressionSection(Section):
    name = "regression"
    fields = ("noisy", "alpha")

    def gaps(self, other: Self) -> Iterator[Gap]:
        mine, theirs = self.policy.regression, other.policy.regression
        for entry in theirs.noisy:
            if entry not in mine.noisy:
                what = f"more {entry} than the baseline has, if chance can explain it"
                yield Gap(self.at("noisy", entry), what)
        if theirs.alpha < mine.alpha:
            what = f"a rise in a noisy entry with a p-value between {theirs.alpha:g} and {mine.alpha:g}"
            yield Gap(self.at("alpha"), what)
        elif theirs.alpha > mine.alpha and set(mine.noisy).intersection(theirs.noisy):
            # A run that is too small to reach alpha tolerates nothing, so a higher alpha can tolerate more.
            what = f"a rise in a noisy entry, in a run that was too small to test at {mine.alpha:g}"
            yield Gap(self.at("alpha"), what, certainty="unknown")

    def dead_entries(self) -> Iterator[Note]:
        names = sorted({*CODES, *self.rule_ids} - NEVER_TOLERATED)
        for entry in dict.fromkeys(self.policy.regression.noisy):
            if entry in NEVER_TOLERATED:
                yield Note(self.at("noisy", entry), "is never tolerated as noise")
            elif entry not in names:
                yield Note(self.at("noisy", entry), f"is no code or rule id. {suggestion(entry, names)}")
