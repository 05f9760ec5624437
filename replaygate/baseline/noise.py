"""Decides which `regression.noisy` entries became more common, and says so in plain words."""

from collections.abc import Mapping
from fractions import Fraction

from replaygate.baseline.power import detectable_alone, detectable_rise
from replaygate.baseline.statistics import Table, Tables, could_ever_reach, holm, p_value, smallest_p_value
from replaygate.baseline.suspects import SUSPECTS_SHARE, RetrialTests, Retried
from replaygate.model.summary import NoiseResult, RetrialResult, SuspectResult

_MORE_TRIALS = "more trials would sharpen the test"
_OUTCOME_ORDER = ("confirmed", "undecided", "dropped")


class NoiseTests:
    """Each entry is tested over the run and for each id. One Holm correction spans all of those tests.

    With `retried`, which has each entry's ids by key, a share of `alpha` goes to the suspects, and half of
    the level of each test over the run is kept for the retrials.
    """

    def __init__(
        self,
        tables: Mapping[str, Tables],
        alpha: float,
        retried: Mapping[str, Mapping[str, Retried]] | None = None,
    ) -> None:
        self._tables = tables
        self._whole_alpha = Fraction(str(alpha))
        self._alpha = self._whole_alpha * (1 - SUSPECTS_SHARE if retried else 1)
        """For the tests of the recorded trials."""
        self.too_small = {entry for entry, ids in tables.items() if not could_ever_reach(self._alpha, ids)}
        self._over_the_run = {entry: p_value(ids) for entry, ids in tables.items()}
        family: dict[tuple[str, Table | None], tuple[Fraction, int]] = {}
        for entry, ids in tables.items():
            varying = {table: count for table, count in ids.items() if len(table.outcomes) > 1}
            # With one id that varies, the run's test is that id's own, and must not count twice.
            if sum(varying.values()) > 1 and smallest_p_value(varying) <= self._alpha:
                family[entry, None] = self._over_the_run[entry] * (2 if retried else 1), 1
            for table, count in varying.items():
                if smallest_p_value({table: 1}) <= self._alpha:
                    family[entry, table] = p_value({table: 1}), count
        self._family_size = sum(count for _, count in family.values())
        self._adjusted = holm(family)
        self._rejected = {test for test, p in self._adjusted.items() if p <= self._alpha}
        self.retrials = self._test_retrials(retried or {})

    def fails_alone(self, entry: str, table: Table) -> bool:
        return table.rose and (entry, table) in self._rejected

    def fails(self, entry: str, table: Table) -> bool:
        """When an entry rose over the run, the ids in which it rose are the ones that fail."""
        return self.fails_alone(entry, table) or (table.rose and self._rose_over_the_run(entry))

    def rose_without_retrials(self, entry: str) -> bool:
        return (entry, None) in self._rejected

    def is_confirmed(self, entry: str, key: str) -> bool:
        return self._outcome(entry, key) == "confirmed"

    def can_decide(self, entry: str, key: str) -> bool:
        """In a run that is too small, only retrials that came to an answer can."""
        return entry not in self.too_small or self._outcome(entry, key) in ("confirmed", "dropped")

    def result(self, entry: str) -> NoiseResult:
        tables = self._tables[entry]
        totals = Table(*(sum(table[part] * ids for table, ids in tables.items()) for part in range(4)))
        regressed = any(self.fails(entry, table) for table in tables) or bool(self._confirmed(entry))
        corrected = self._corrected_p_value(entry)
        if regressed:
            explanation = self._what_rose(entry, corrected)
        elif entry in self.too_small:
            cause = f"Too few trials for any outcome to reach alpha = {float(self._whole_alpha):g}"
            exception = " but what retrials did not confirm" if self.retrials else ""
            explanation = f"{cause}, so nothing is tolerated{exception}; {_MORE_TRIALS}."
        else:
            explanation = f"Within noise. {self._what_could_be_missed(entry, totals)}; {_MORE_TRIALS}."
        p = _rounded(self._over_the_run[entry])
        return NoiseResult(entry, *totals, p, regressed, explanation, _rounded(corrected))

    def retrial_results(self) -> list[RetrialResult]:
        results = []
        for entry, tests in self.retrials.items():
            suspects = [
                SuspectResult(tests.ids[key].id, pairs.size, pairs.now, pairs.before, outcome)
                for key, pairs in tests.suspects.items()
                if (outcome := tests.outcome(key))
            ]
            suspects.sort(key=lambda each: (_OUTCOME_ORDER.index(each.outcome), each.id))
            if suspects and (total := tests.all_pairs).size:
                results.append(RetrialResult(entry, total.size, total.now, total.before, suspects))
        return results

    def _test_retrials(self, retried: Mapping[str, Mapping[str, Retried]]) -> dict[str, RetrialTests]:
        suspects = sum(each.table.rose for ids in retried.values() for each in ids.values())
        needed = max(suspects, 1) / (self._whole_alpha * SUSPECTS_SHARE)
        level = self._alpha / max(self._family_size, 1)
        return {
            entry: RetrialTests(
                ids, self._tables[entry], needed, level if (entry, None) in self._adjusted else None
            )
            for entry, ids in retried.items()
        }

    def _outcome(self, entry: str, key: str) -> str | None:
        return self.retrials[entry].outcome(key) if self.retrials else None

    def _confirmed(self, entry: str) -> int:
        suspects = self.retrials[entry].suspects if self.retrials else ()
        return sum(self.is_confirmed(entry, key) for key in suspects)

    def _rose_over_the_run(self, entry: str) -> bool:
        is_sharpened = bool(self.retrials) and self.retrials[entry].run_score >= 1
        return is_sharpened or self.rose_without_retrials(entry)

    def _corrected_p_value(self, entry: str) -> Fraction:
        """The least of the entry's tests, each scaled so that it rejects at the whole `alpha`."""
        ratios = [p / self._alpha for (name, _), p in self._adjusted.items() if name == entry]
        if tests := self.retrials.get(entry):
            ratios += [1 / score for score in (tests.best_score / tests.needed, tests.run_score) if score]
        return min([Fraction(1), *(ratio * self._whole_alpha for ratio in ratios)])

    def _what_rose(self, entry: str, corrected: Fraction) -> str:
        alone = sum(ids for table, ids in self._tables[entry].items() if self.fails_alone(entry, table))
        scopes = ["over the whole run"] if self._rose_over_the_run(entry) else []
        scopes += [f"in {alone:,} id{'s' * (alone > 1)} tested alone"] if alone else []
        if confirmed := self._confirmed(entry):
            scopes.append(f"in the retrials of {confirmed:,} id{'s' * (confirmed > 1)}")
        p = f"= {float(corrected):.3g}" if corrected > 1e-300 else "< 1e-300"
        return f"Regressed: more than noise explains, {' and '.join(scopes)} (corrected p {p})."

    def _what_could_be_missed(self, entry: str, totals: Table) -> str:
        tables = self._tables[entry]
        # A real change would bring its own test into the family.
        run_level = self._alpha / (self._family_size + ((entry, None) not in self._adjusted))
        before = totals.baseline_hits / totals.baseline_trials
        share = detectable_rise(tables, run_level)
        rise = f"up to about {share * 100:.2g} percentage points" if before + share < 0.99 else "any size"
        least = detectable_alone(tables, self._alpha / (self._family_size + 1))
        alone = "any change in a single id"
        if self.retrials:
            alone = "one id that fails only now and then"
        elif least is not None:
            alone = f"one id going from none to {least.candidate_hits - 1:,} of {least.candidate_trials:,}"
        return f"This run could have missed a rise of {rise}, or {alone}"


def _rounded(p: Fraction) -> float:
    """The last digits of a float depend on the machine's maths library."""
    return float(f"{float(p):.6g}")
