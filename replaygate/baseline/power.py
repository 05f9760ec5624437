"""How large a change a run could have missed. These are estimates for a reader, and decide nothing."""

import math
from bisect import bisect_left
from collections import Counter
from fractions import Fraction
from statistics import NormalDist

from replaygate.baseline.statistics import Table, Tables, p_value

POWER = 0.8


def detectable_rise(tables: Tables, level: Fraction) -> float:
    """The rise in the share of trials, spread over the ids, that a test at `level` catches 4 times in 5."""
    weight = noise = added = 0.0
    for table, ids in sorted(tables.items()):
        trials = table.baseline_trials + table.candidate_trials
        share = ids * table.baseline_trials * table.candidate_trials / trials
        weight += share
        noise += share * table.hits * (trials - table.hits) / (trials * (trials - 1))
        added += share * table.candidate_trials / trials
    normal = NormalDist()
    z = normal.inv_cdf(POWER) - normal.inv_cdf(float(level))
    # The larger root of: rise * weight = z * sqrt(noise + rise * added).
    half = z * z * added / 2
    return (half + math.sqrt(half * half + (z * weight) ** 2 * noise)) / weight**2


def detectable_alone(tables: Tables, level: Fraction) -> Table | None:
    """The least that fails one id with a clean baseline and the usual number of trials, if anything does."""
    sizes: Counter[tuple[int, int]] = Counter()
    for table, ids in sorted(tables.items()):
        sizes[table.baseline_trials, table.candidate_trials] += ids
    before, now = max(sizes, key=sizes.__getitem__)
    hits = bisect_left(range(now + 1), True, key=lambda n: p_value({Table(0, before, n, now): 1}) <= level)
    return Table(0, before, hits, now) if hits <= now else None
