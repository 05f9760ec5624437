"""`regression`, for review. It acts only against a baseline, so no single call can show its changes."""

from collections.abc import Iterator
from typing import Self

from replaygate.model.codes import CODES
from replaygate.policy.validation import suggestion
from replaygate.review.base.section import Gap, Note, Section

DEFAULT_ALPHA = 0.05
NEVER_NOISY = frozenset({"undecidable", "stale_trace", "trace_missing"})


class RegressionSection(Section):
    name = "regression"
    settings = ("noisy", "alpha")

    @property
    def _noisy(self) -> list[str]:
        return list(dict.fromkeys(self.policy.settings.get(self.name, {}).get("noisy", ())))

    @property
    def _alpha(self) -> float:
        return float(self.policy.settings.get(self.name, {}).get("alpha", DEFAULT_ALPHA))

    def gaps(self, other: Self) -> Iterator[Gap]:
        for entry in other._noisy:
            if entry not in self._noisy:
                yield Gap(
                    self.at("noisy", entry), f"more {entry} than the baseline has, if chance can explain it"
                )
        if other._alpha < self._alpha:
            what = f"a rise in a noisy entry with a p-value between {other._alpha:g} and {self._alpha:g}"
            yield Gap(self.at("alpha"), what)
        elif other._alpha > self._alpha and set(self._noisy).intersection(other._noisy):
            # A run that no outcome could bring down to alpha tolerates nothing.
            what = f"a rise in a noisy entry, in a run that was too small to test at {self._alpha:g}"
            yield Gap(self.at("alpha"), what, certainty="unknown")

    def dead_entries(self) -> Iterator[Note]:
        names = sorted({*CODES, *self.rule_ids} - NEVER_NOISY)
        for entry in self._noisy:
            if entry in NEVER_NOISY:
                yield Note(self.at("noisy", entry), "is never tolerated as noise")
            elif entry not in names:
                yield Note(self.at("noisy", entry), f"is no code or rule id. {suggestion(entry, names)}")
