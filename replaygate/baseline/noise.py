"""Decides which `regression.noisy` entries became more common, and says so in plain words."""

from collections.abc import Mapping
from fractions import Fraction

from replaygate.baseline.power import detectable_alone, detectable_rise
from replaygate.baseline.statistics import Table, Tables, could_ever_reach, holm, p_value, smallest_p_value
from replaygate.model.summary import NoiseResult

_MORE_TRIALS = "more trials would sharpen the test"


class NoiseTests:
    """Each entry is tested over the run and for each id. One Holm correction spans all of those tests."""

    def __init__(self, tables: Mapping[str, Tables], alpha: float) -> None:
        self._tables = tables
        self._alpha = Fraction(str(alpha))
        self.too_small = {entry for entry, ids in tables.items() if not could_ever_reach(self._alpha, ids)}
        self._over_the_run = {entry: p_value(ids) for entry, ids in tables.items()}
        family: dict[tuple[str, Table | None], tuple[Fraction, int]] = {}
        for entry, ids in tables.items():
            varying = {table: count for table, count in ids.items() if len(table.outcomes) > 1}
            # With one id that varies, the run's test is that id's own, and must not count twice.
            if sum(varying.values()) > 1 and smallest_p_value(varying) <= self._alpha:
                family[entry, None] = self._over_the_run[entry], 1
            for table, count in varying.items():
                if smallest_p_value({table: 1}) <= self._alpha:
                    family[entry, table] = p_value({table: 1}), count
        self._family_size = sum(count for _, count in family.values())
        self._adjusted = holm(family)
        self._rejected = {test for test, p in self._adjusted.items() if p <= self._alpha}

    def fails_alone(self, entry: str, table: Table) -> bool:
        return table.rose and (entry, table) in self._rejected

    def fails(self, entry: str, table: Table) -> bool:
        """When an entry rose over the run, the ids in which it rose are the ones that fail."""
        return self.fails_alone(entry, table) or (table.rose and (entry, None) in self._rejected)

    def result(self, entry: str) -> NoiseResult:
        tables = self._tables[entry]
        totals = Table(*(sum(table[part] * ids for table, ids in tables.items()) for part in range(4)))
        regressed = any(self.fails(entry, table) for table in tables)
        corrected = min((p for (name, _), p in self._adjusted.items() if name == entry), default=Fraction(1))
        if entry in self.too_small:
            cause = f"Too few trials for any outcome to reach alpha = {float(self._alpha):g}"
            explanation = f"{cause}, so nothing is tolerated; {_MORE_TRIALS}."
        elif regressed:
            explanation = self._what_rose(entry, corrected)
        else:
            explanation = f"Within noise. {self._what_could_be_missed(entry, totals)}; {_MORE_TRIALS}."
        p = _rounded(self._over_the_run[entry])
        return NoiseResult(entry, *totals, p, regressed, explanation, _rounded(corrected))

    def _what_rose(self, entry: str, corrected: Fraction) -> str:
        alone = sum(ids for table, ids in self._tables[entry].items() if self.fails_alone(entry, table))
        scopes = ["over the whole run"] if (entry, None) in self._rejected else []
        scopes += [f"in {alone:,} id{'s' * (alone > 1)} tested alone"] if alone else []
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
        if least is not None:
            alone = f"one id going from none to {least.candidate_hits - 1:,} of {least.candidate_trials:,}"
        return f"This run could have missed a rise of {rise}, or {alone}"


def _rounded(p: Fraction) -> float:
    """The last digits of a float depend on the machine's maths library."""
    return float(f"{float(p):.6g}")
